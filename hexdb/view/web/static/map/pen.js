// Lines and areas in the map's coordinates, turned into paths on the screen.

import { combine } from "./vectors.js";

const ARC_STEPS = 32;

export class Pen {
  #points = new WeakMap(); // of each line, so that trigonometry is not done again for each frame

  constructor(camera) {
    this.camera = camera;
  }

  /** Of the places on the near side. */
  pixels(places) {
    return this.#project(places).filter(([, , depth]) => depth > 0);
  }

  dots(places, radius) {
    const path = new Path2D();
    for (const [x, y] of this.pixels(places)) {
      path.moveTo(x + radius, y);
      path.arc(x, y, radius, 0, 2 * Math.PI);
    }
    return path;
  }

  /** Cut where they pass behind a globe. `isGap(from, to)` may leave out pieces. */
  lines(lines, isGap = () => false) {
    const path = new Path2D();
    for (const line of lines) {
      this.#project(line).forEach((pixel, k, pixels) => {
        const [x, y, depth] = pixel;
        const before = k && !isGap(line[k - 1], line[k]) && pixels[k - 1];
        if (before && before[2] > 0 !== depth > 0) {
          path[depth > 0 ? "moveTo" : "lineTo"](...horizon(before, pixel));
        }
        if (depth > 0) path[before ? "lineTo" : "moveTo"](x, y);
      });
    }
    return path;
  }

  /** Rings, without the seams where they were cut at 180°. */
  outline(rings) {
    const isOnSeam = ([lon, lat]) =>
      this.camera.isGlobe && (Math.abs(lon) === 180 || Math.abs(lat) === 90);
    return this.lines(rings, (from, to) => isOnSeam(from) && isOnSeam(to));
  }

  /**
   * Rings, to be filled by the even-odd rule. What is behind a globe is pushed out onto its rim.
   * That turns an area inside out if it holds the very back, so then the whole disc is added.
   */
  area(rings) {
    const { width, height, scale, isGlobe, at } = this.camera;
    const path = new Path2D();
    const rim = (from, to) => {
      const [start, end] = [from, to].map(([x, y]) => Math.atan2(y - height / 2, x - width / 2));
      path.arc(width / 2, height / 2, scale, start, end, Math.sin(end - start) < 0);
    };
    for (const ring of rings) {
      const pixels = this.#project(ring);
      path.moveTo(...(pixels[0][2] > 0 ? pixels[0] : this.#onRim(pixels[0])));
      pixels.reduce((before, pixel) => {
        const [wasNear, isNear] = [before[2] > 0, pixel[2] > 0];
        if (!wasNear || !isNear) {
          const turn = wasNear || isNear ? horizon(before, pixel) : null;
          rim(wasNear ? turn : before, isNear ? turn : pixel);
        }
        if (isNear) path.lineTo(pixel[0], pixel[1]);
        return pixel;
      });
      path.closePath();
    }
    if (isGlobe && isWithin([(((at[0] % 360) + 360) % 360) - 180, -at[1]], rings)) {
      path.moveTo(width / 2 + scale, height / 2);
      path.arc(width / 2, height / 2, scale, 0, 2 * Math.PI);
    }
    return path;
  }

  /** The line that takes the shortest way from each of some places to the next. */
  through(places) {
    const { camera } = this;
    const points = places.map((place) => camera.pointOf(place));
    const between = (from, to) =>
      Array.from({ length: ARC_STEPS + 1 }, (_, k) =>
        camera.coordinatesOf(combine(1 - k / ARC_STEPS, from, k / ARC_STEPS, to)),
      );
    return this.lines(points.slice(1).map((point, k) => between(points[k], point)));
  }

  #onRim([x, y]) {
    const { width, height, scale } = this.camera;
    const angle = Math.atan2(y - height / 2, x - width / 2);
    return [width / 2 + scale * Math.cos(angle), height / 2 + scale * Math.sin(angle)];
  }

  #project(places) {
    const { camera } = this;
    if (!this.#points.has(places)) {
      const points = places.map((place) => camera.pointOf(place));
      this.#points.set(places, points);
    }
    return this.#points.get(places).map((point) => camera.project(point));
  }
}

/** Whether a place is within some rings, by the even-odd rule. */
export function isWithin([x, y], rings) {
  let isInside = false;
  for (const ring of rings) {
    for (let k = 1; k < ring.length; k++) {
      const [[fromX, fromY], [toX, toY]] = [ring[k - 1], ring[k]];
      if (fromY > y === toY > y) continue;
      if (x < fromX + ((toX - fromX) * (y - fromY)) / (toY - fromY)) isInside = !isInside;
    }
  }
  return isInside;
}

/** Where the way between two pixels, one on each side of a globe, meets its rim. */
function horizon(from, to) {
  const share = from[2] / (from[2] - to[2]);
  return combine(1 - share, from, share, to).slice(0, 2);
}
