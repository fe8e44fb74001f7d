// Where the user looks, without perspective. Points are unit vectors on a globe and (x, y, 0) on
// a plane. All of this is in 64-bit floats; the GPU gets only offsets from the middle of the view.

import { clamp, combine, dot, minus } from "./vectors.js";

const DEGREE = Math.PI / 180;
const POLAR_LATITUDE = 70;
const MARGIN = 1.08;
const AIM_PIXELS = matchMedia("(pointer: coarse)").matches ? 20 : 10;

export const cameraFor = (map) => (map.shape === "plane" ? new Flat(map) : new Globe(map));

class Camera {
  width = 1;
  height = 1;

  constructor(map) {
    this.map = map;
    this.goHome();
  }

  /** Pixels in one unit of space. `span_m` is the ground across the shorter side of the view. */
  get scale() {
    return (Math.min(this.width, this.height) * this.map.unit_m) / this.span_m;
  }

  get metersPerPixel() {
    return this.map.unit_m / this.scale;
  }

  get cellPixels() {
    return this.map.spacing_m / this.metersPerPixel;
  }

  setSpan(span_m) {
    this.span_m = clamp(
      span_m,
      Math.min(1.5 * this.map.spacing_m, this.widest_m / 8),
      this.widest_m,
    );
  }

  /** Pixels from the top left, and a depth that is negative on the far side of a globe. */
  project(point) {
    const offset = minus(point, this.center);
    return [
      this.width / 2 + this.scale * dot(offset, this.right),
      this.height / 2 - this.scale * dot(offset, this.up),
      1 + dot(offset, this.toward),
    ];
  }

  /** The coordinates under a pixel, with no more digits than it takes; null off the globe. */
  placeAt(x, y) {
    const point = this.unproject(x, y);
    return point && this.rounded(this.coordinatesOf(point));
  }

  /** Whether a place shows at a pixel, as nearly as one can aim. */
  isAt(place, [x, y]) {
    const [placeX, placeY, depth] = this.project(this.pointOf(place));
    return depth > 0 && Math.hypot(placeX - x, placeY - y) < AIM_PIXELS;
  }

  rounded(coordinates) {
    const digits = clamp(Math.ceil(Math.log10(4 * this.pixelsPerCoordinate)), 0, 15);
    return coordinates.map((value) => Number(value.toFixed(digits)));
  }

  /** Zoom so that what lies under a pixel stays there. */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const held = this.unproject(x, y);
    this.setSpan(this.span_m / factor);
    // Near the rim of a globe, holding a point would send it spinning.
    for (let tries = 0; held && tries < 4 && this.project(held)[2] > 0.4; tries++) {
      const [nowX, nowY] = this.project(held);
      this.pan(x - nowX, y - nowY);
    }
  }

  /** Whether any of a patch may show, given points all over it that are `gap` apart at most. */
  sees({ points, gap }) {
    const projected = points.map((point) => this.project(point));
    const margin = 0.15 * gap * this.scale;
    const reaches = (axis, size) =>
      projected.some((p) => p[axis] > -margin) && projected.some((p) => p[axis] < size + margin);
    return (
      projected.some((p) => p[2] > -gap / 4) && reaches(0, this.width) && reaches(1, this.height)
    );
  }

  /** From the middle of the view to a pixel, in units of space. */
  offsetTo(x, y) {
    const [across, down] = [x - this.width / 2, y - this.height / 2];
    return combine(across / this.scale, this.right, -down / this.scale, this.up);
  }
}

class Globe extends Camera {
  get isGlobe() {
    return true;
  }

  get widest_m() {
    return 5 * this.map.unit_m;
  }

  get pixelsPerCoordinate() {
    return this.scale * DEGREE;
  }

  /** How far the ground in view reaches from its middle. */
  get radius_m() {
    const sine = Math.hypot(this.width, this.height) / 2 / this.scale;
    return this.map.unit_m * Math.asin(Math.min(sine, 1));
  }

  goHome() {
    const { area, unit_m } = this.map;
    const angle = Math.min(area ? area.radius_m / unit_m : Infinity, Math.PI / 2);
    this.setSpan(2 * MARGIN * unit_m * Math.sin(angle));
    this.lookAt(area?.center ?? [20, 25], 0);
  }

  /** The heading is the compass direction of the top of the view. */
  lookAt([lon, lat], heading) {
    this.at = [lon, clamp(lat, -90, 90)];
    this.heading = heading;
    this.center = this.toward = this.pointOf(this.at);
    const [east, north] = compassAt(this.at);
    const [sine, cosine] = [Math.sin(heading * DEGREE), Math.cos(heading * DEGREE)];
    this.right = combine(cosine, east, -sine, north);
    this.up = combine(sine, east, cosine, north);
  }

  /** Roll the globe under the pointer. It passes over the poles, and elsewhere rights itself. */
  pan(dx, dy) {
    const pixels = Math.hypot(dx, dy);
    if (!pixels) return;
    const angle = pixels / this.scale;
    const way = combine(-dx / pixels, this.right, dy / pixels, this.up);
    const at = this.coordinatesOf(combine(Math.cos(angle), this.center, Math.sin(angle), way));
    if (Math.abs(at[1]) < POLAR_LATITUDE) {
      this.lookAt(at, this.heading * Math.exp(-pixels / 400));
      return;
    }
    const turnOfWay = combine(Math.cos(angle) - 1, way, -Math.sin(angle), this.center);
    const up = combine(1, this.up, dy / pixels, turnOfWay);
    const [east, north] = compassAt(at);
    this.lookAt(at, Math.atan2(dot(up, east), dot(up, north)) / DEGREE);
  }

  unproject(x, y) {
    const offset = this.offsetTo(x, y);
    const squared = dot(offset, offset);
    return squared < 1 ? combine(1, offset, Math.sqrt(1 - squared), this.center) : null;
  }

  pointOf([lon, lat]) {
    const across = Math.cos(lat * DEGREE);
    return [
      across * Math.cos(lon * DEGREE),
      across * Math.sin(lon * DEGREE),
      Math.sin(lat * DEGREE),
    ];
  }

  coordinatesOf([x, y, z]) {
    return [Math.atan2(y, x) / DEGREE, Math.atan2(z, Math.hypot(x, y)) / DEGREE];
  }
}

function compassAt([lon, lat]) {
  const [sine, cosine] = [Math.sin(lon * DEGREE), Math.cos(lon * DEGREE)];
  const east = [-sine, cosine, 0];
  const north = combine(
    -Math.sin(lat * DEGREE),
    [cosine, sine, 0],
    Math.cos(lat * DEGREE),
    [0, 0, 1],
  );
  return [east, north];
}

class Flat extends Camera {
  right = [1, 0, 0];
  up = [0, 1, 0];
  toward = [0, 0, 1];
  heading = 0;

  get widest_m() {
    return 8 * this.map.area.radius_m;
  }

  get pixelsPerCoordinate() {
    return this.scale;
  }

  get radius_m() {
    return (Math.hypot(this.width, this.height) / 2) * this.metersPerPixel;
  }

  goHome() {
    this.setSpan(2 * MARGIN * this.map.area.radius_m);
    this.lookAt(this.map.area.center);
  }

  /** The view stays near the map, which could otherwise be lost on the endless plane. */
  lookAt(at) {
    const { center, radius_m } = this.map.area;
    const room = (1.5 * radius_m) / this.map.unit_m;
    this.at = at.map((value, axis) => clamp(value, center[axis] - room, center[axis] + room));
    this.center = this.pointOf(this.at);
  }

  pan(dx, dy) {
    this.lookAt([this.at[0] - dx / this.scale, this.at[1] + dy / this.scale]);
  }

  unproject(x, y) {
    return combine(1, this.center, 1, this.offsetTo(x, y));
  }

  pointOf([x, y]) {
    return [x, y, 0];
  }

  coordinatesOf([x, y]) {
    return [x, y];
  }
}
