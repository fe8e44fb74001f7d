// What is drawn over the cells, on a 2D canvas.

import { placeLabels } from "./labels.js";
import { REACH_COLORS } from "./paint.js";
import { Pen } from "./pen.js";
import { clamp } from "./vectors.js";

export const COLORS = { route: "#ffd166", road: "#eef6ff", odd: "#ff5fd2", blamed: "#ff8787" };

const MARK_COLORS = new Map([
  ["wall", "#f03e3e"],
  ["door", "#20e3a2"],
  ["one_way", "#ff922b"],
  ["blocked", "#f03e3e"],
  ["factor", "#b197fc"],
]);
const INK = "#0b111b";
const CASING = `${INK}cc`;
const BAND_OPACITY = "b8";
const MOST_BOLD_ROADS = 300;
const GRATICULE = graticule(30);

export const markColor = (kind) => MARK_COLORS.get(kind) ?? "#ffffff";

export class Overlay {
  constructor(canvas, camera) {
    this.context = canvas.getContext("2d");
    this.camera = camera;
    this.pen = new Pen(camera);
  }

  clear() {
    const { context, camera } = this;
    const ratio = context.canvas.width / camera.width;
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, camera.width, camera.height);
  }

  draw({ isochrones, roads, route, part, marks, draft, pins, blamed, hasCross }) {
    const { context, camera, pen } = this;
    this.clear();
    context.lineCap = context.lineJoin = "round";
    context.textAlign = "center";
    context.textBaseline = "middle";

    if (isochrones) this.#drawBands(isochrones.bands);
    if (camera.isGlobe) this.#drawGlobe();
    camera.map.odd_cells.forEach((cell) => this.#drawOddCell(cell));
    this.#drawRoads(roads);
    if (route) this.#stroke(pen.lines(route), COLORS.route, 3);
    if (part) this.#drawPart(part);
    marks.forEach((group) => this.#drawMarks(group)); // on top, so that a new wall shows at once
    this.#drawLabels(roads);
    if (draft) this.#drawDraft(draft);
    pins.forEach((place, k) => this.#drawPin(place, "AB"[k], blamed.includes(place)));
    if (hasCross) {
      const middle = `M${camera.width / 2} ${camera.height / 2}`;
      this.#stroke(new Path2D(`${middle}m-7 0h14 ${middle}m0 -7v14`), "#fff", 1);
    }
  }

  #drawBands(bands) {
    const { context, pen } = this;
    bands.forEach(({ rings }, band) => {
      context.fillStyle = REACH_COLORS[band] + BAND_OPACITY;
      context.fill(pen.area(rings), "evenodd");
    });
    this.#stroke(pen.outline(bands.flatMap(({ rings }) => rings)), "#ffffff80", 1, false);
  }

  /** They have no dark casing where they are many, or where the whole globe shows. */
  #drawRoads(roads) {
    const { camera, pen } = this;
    const isFine = roads.length > MOST_BOLD_ROADS || camera.span_m > 1e7;
    const path = pen.lines(roads.flatMap(({ lines }) => lines));
    this.#stroke(path, COLORS.road, isFine ? 1.3 : 1.6, !isFine);
  }

  #drawLabels(roads) {
    const { context } = this;
    context.font = "11px system-ui, sans-serif";
    Object.assign(context, { lineWidth: 3, strokeStyle: CASING, fillStyle: COLORS.road });
    const widthOf = (text) => context.measureText(text).width;
    for (const { text, x, y } of placeLabels(roads, this.pen, widthOf)) {
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    }
  }

  #drawDraft({ kind, points, next }) {
    const { pen } = this;
    const color = kind === "road" ? COLORS.road : markColor(kind);
    if (next) this.#stroke(pen.through([points.at(-1), next]), color, 1);
    this.#stroke(pen.through(points), color, 2.5);
    this.#stroke(pen.dots(points, 2), "#fff", 4);
  }

  #drawGlobe() {
    const { context, camera } = this;
    const { width, height, scale, map } = camera;
    const [x, y] = [width / 2, height / 2];
    if (scale < 4 * Math.max(width, height)) {
      context.lineWidth = 1;
      context.strokeStyle = "#ffffff1c";
      context.stroke(this.pen.lines(GRATICULE));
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
      this.#stroke(this.pen.dots([map.area.center], 12), "#fff", 1.5); // or it could not be found
    }
  }

  #drawOddCell({ center, lines, sides }) {
    if (this.camera.cellPixels > 12) return this.#stroke(this.pen.lines(lines), COLORS.odd, 2.5);
    const path = new Path2D();
    for (const [x, y] of this.pen.pixels([center])) {
      for (let k = 0; k <= sides; k++) {
        const angle = (2 * Math.PI * k) / sides;
        path.lineTo(x + 7 * Math.sin(angle), y - 7 * Math.cos(angle));
      }
    }
    this.#stroke(path, COLORS.odd, 2);
  }

  #drawMarks({ kind, lines, points }) {
    const { cellPixels } = this.camera;
    const width = clamp(cellPixels / 9, kind === "door" ? 3 : 2, 5);
    const radius = clamp(cellPixels / 6, 0.5, 9);
    const path = this.pen.lines(lines);
    if (kind === "blocked") {
      for (const [x, y] of this.pen.pixels(points)) {
        for (const rise of [radius, -radius]) {
          path.moveTo(x - radius, y - rise);
          path.lineTo(x + radius, y + rise);
        }
      }
    } else {
      path.addPath(this.pen.dots(points, radius / 2));
    }
    this.#stroke(path, markColor(kind), width, cellPixels > 8);
  }

  #drawPart({ kind, center, lines }) {
    const { cellPixels } = this.camera;
    const path =
      kind === "corner" || cellPixels < 6 ? this.pen.dots([center], 5) : this.pen.lines(lines);
    this.#stroke(path, "#fff", kind === "edge" ? clamp(cellPixels / 9, 3, 6) + 4 : 2);
  }

  #drawPin(place, letter, isBlamed) {
    const { context, pen } = this;
    const disc = pen.dots([place], 9);
    context.fillStyle = isBlamed ? COLORS.blamed : COLORS.route;
    this.#stroke(disc, context.fillStyle, 1);
    context.fill(disc);
    context.fillStyle = INK;
    context.font = "bold 11px system-ui, sans-serif";
    for (const [x, y] of pen.pixels([place])) context.fillText(letter, x, y + 1);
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
