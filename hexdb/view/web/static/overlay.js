// What is drawn over the cells, on a 2D canvas: marks, the route, odd cells and the picked part.

import { clamp } from "./vectors.js";

export const ODD_COLOR = "#ff5fd2";

const ROUTE_COLOR = "#ffd166";
const CASING = "#0b111bcc";
const MARK_COLORS = new Map([
  ["wall", "#f03e3e"],
  ["door", "#20e3a2"],
  ["one_way", "#ff922b"],
  ["blocked", "#f03e3e"],
  ["factor", "#b197fc"],
]);
const GRATICULE = graticule(30);

export const markColor = (kind) => MARK_COLORS.get(kind) ?? "#ffffff";

export class Overlay {
  #points = new WeakMap(); // of each line, so that trigonometry is not done again for each frame

  constructor(canvas, camera) {
    this.context = canvas.getContext("2d");
    this.camera = camera;
  }

  draw({ marks, route, pins, part, hasCrosshair }) {
    const { context, camera } = this;
    const ratio = context.canvas.width / camera.width;
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, camera.width, camera.height);
    context.lineCap = context.lineJoin = "round";

    if (camera.isGlobe) this.#drawGlobe();
    camera.map.odd_cells.forEach((cell) => this.#drawOddCell(cell));
    if (route) this.#stroke(this.#path(route), ROUTE_COLOR, 3);
    if (part) this.#drawPart(part);
    marks.forEach((group) => this.#drawMarks(group)); // on top, so that a new wall shows at once
    pins.forEach((place, k) => this.#drawPin(place, "AB"[k]));
    if (hasCrosshair) {
      const middle = `M${camera.width / 2} ${camera.height / 2}`;
      this.#stroke(new Path2D(`${middle}m-7 0h14 ${middle}m0 -7v14`), "#fff", 1);
    }
  }

  #drawGlobe() {
    const { context, camera } = this;
    const { width, height, scale, map } = camera;
    const [x, y] = [width / 2, height / 2];
    if (scale < 4 * Math.max(width, height)) {
      context.lineWidth = 1;
      context.strokeStyle = "#ffffff1c";
      context.stroke(this.#path(GRATICULE));
    }
    if (scale < Math.hypot(x, y)) {
      // The air also covers the rim, where the mesh is not quite round.
      const air = context.createRadialGradient(x, y, scale - 3, x, y, 1.07 * scale);
      air.addColorStop(0, "#8fc1ec00");
      air.addColorStop(3 / (0.07 * scale + 3), "#6fa5d6d0");
      air.addColorStop(0.4 + 1.8 / (0.07 * scale + 3), "#3f76b033");
      air.addColorStop(1, "#3f76b000");
      context.fillStyle = air;
      context.fillRect(0, 0, width, height);
    }
    if (map.area && map.area.radius_m < 8 * camera.metersPerPixel) {
      this.#stroke(this.#dots([map.area.center], 12), "#fff", 1.5); // or it could not be found
    }
  }

  #drawOddCell({ center, lines, sides }) {
    if (this.camera.cellPixels > 12) return this.#stroke(this.#path(lines), ODD_COLOR, 2.5);
    const path = new Path2D();
    for (const [x, y] of this.#pixels([center])) {
      for (let k = 0; k <= sides; k++) {
        const angle = (2 * Math.PI * k) / sides;
        path.lineTo(x + 7 * Math.sin(angle), y - 7 * Math.cos(angle));
      }
    }
    this.#stroke(path, ODD_COLOR, 2);
  }

  #drawMarks({ kind, lines, points }) {
    const { cellPixels } = this.camera;
    const width = clamp(cellPixels / 9, kind === "door" ? 3 : 1.5, 6);
    const radius = clamp(cellPixels / 6, 0.5, 9);
    const path = this.#path(lines);
    if (kind === "blocked") {
      for (const [x, y] of this.#pixels(points)) {
        for (const rise of [radius, -radius]) {
          path.moveTo(x - radius, y - rise);
          path.lineTo(x + radius, y + rise);
        }
      }
    } else {
      path.addPath(this.#dots(points, radius / 2));
    }
    this.#stroke(path, markColor(kind), width, cellPixels > 8);
  }

  #drawPart({ kind, center, lines }) {
    const { cellPixels } = this.camera;
    const path = kind === "corner" || cellPixels < 6 ? this.#dots([center], 5) : this.#path(lines);
    this.#stroke(path, "#fff", kind === "edge" ? clamp(cellPixels / 9, 3, 6) + 4 : 2);
  }

  #drawPin(place, letter) {
    const { context } = this;
    const disc = this.#dots([place], 8);
    this.#stroke(disc, ROUTE_COLOR, 1);
    context.fillStyle = ROUTE_COLOR;
    context.fill(disc);
    context.fillStyle = "#0b111b";
    context.font = "bold 11px system-ui, sans-serif";
    context.textAlign = "center";
    for (const [x, y] of this.#pixels([place])) context.fillText(letter, x, y + 4);
  }

  #stroke(path, color, width, isCased = true) {
    const { context } = this;
    if (isCased) {
      context.lineWidth = width + 2;
      context.strokeStyle = CASING;
      context.stroke(path);
    }
    context.lineWidth = width;
    context.strokeStyle = color;
    context.stroke(path);
  }

  #dots(places, radius) {
    const path = new Path2D();
    for (const [x, y] of this.#pixels(places)) {
      path.moveTo(x + radius, y);
      path.arc(x, y, radius, 0, 2 * Math.PI);
    }
    return path;
  }

  /** Of the places on the near side. */
  #pixels(places) {
    return this.#project(places).filter(([, , depth]) => depth > 0);
  }

  /** Lines, cut where they pass behind a globe. */
  #path(lines) {
    const path = new Path2D();
    for (const line of lines) {
      let before = null;
      for (const pixel of this.#project(line)) {
        const [x, y, depth] = pixel;
        if (before && before[2] > 0 !== depth > 0) {
          const share = before[2] / (before[2] - depth);
          const rim = [before[0] + share * (x - before[0]), before[1] + share * (y - before[1])];
          path[depth > 0 ? "moveTo" : "lineTo"](...rim);
        }
        if (depth > 0) path[before ? "lineTo" : "moveTo"](x, y);
        before = pixel;
      }
    }
    return path;
  }

  #project(places) {
    const { camera } = this;
    if (!this.#points.has(places)) {
      this.#points.set(
        places,
        places.map((place) => camera.pointOf(place)),
      );
    }
    return this.#points.get(places).map((point) => camera.project(point));
  }
}

function graticule(degrees) {
  const range = (from, to, step) =>
    Array.from({ length: (to - from) / step + 1 }, (_, k) => from + k * step);
  return [
    ...range(degrees, 360, degrees).map((lon) => range(-90, 90, 2).map((lat) => [lon, lat])),
    ...range(degrees - 90, 90 - degrees, degrees).map((lat) =>
      range(0, 360, 2).map((lon) => [lon, lat]),
    ),
  ];
}
