// Which tiles the view needs: a quadtree over each diamond of the lattice, walked where it shows.
// The page knows no projection. A tile's mesh tells where its four children lie.

import { attempt } from "../activity.js";
import { mend } from "../alerts.js";
import { unpack } from "../api.js";
import { paint } from "./paint.js";
import { MESH_STEPS } from "./renderer.js";
import { distance } from "./vectors.js";

const FULL_DETAIL_LEVEL = 6; // a tile this small has a sample for every cell
const MOST_SAMPLE_PIXELS = 5;
const MOST_REQUESTS = 3;
const MOST_TILES = 800;
const RETRY_MS = 3000;
const EXACT_ARRAYS = ["values", "costs"];
const QUADRANTS = [
  [0, 0],
  [1, 0],
  [0, 1],
  [1, 1],
];

export class Tiles {
  #loaded = new Set(); // the least recently seen first
  #seen = new Set(); // in the latest update
  #failedAt = new Map();
  #requests = 0;
  #style = null;

  constructor(api, camera, renderer, onLoad) {
    Object.assign(this, { api, camera, renderer, onLoad });
    this.roots = camera.map.roots.map((address) => ({ address }));
  }

  get isLoading() {
    return this.#requests > 0;
  }

  /** Tiles keep their old colors until the new have come. */
  setStyle(style) {
    this.#style = style;
    this.#failedAt.forEach((_, tile) => mend(tile));
    this.#failedAt.clear();
  }

  /** Give the GPU's memory back. */
  close() {
    this.#loaded.forEach((tile) => this.#forget(tile));
  }

  /** What to draw, each tile before its children; and fetch what is missing. */
  update() {
    const { camera } = this;
    const level = levelFor(camera.cellPixels);
    const [drawn, wanted] = [[], []];
    const isSeen = (tile) => !tile.patch || camera.sees(tile.patch);
    const visit = (tile) => {
      if (!tile.sprite) return wanted.push(tile);
      this.#loaded.delete(tile);
      this.#loaded.add(tile);
      this.#seen.add(tile);
      const isLeaf = tile.address[1] <= level;
      const children = isLeaf ? [] : tile.children.filter(isSeen);
      if (isLeaf && tile.style !== this.#style) wanted.push(tile);
      if (isLeaf || children.some((child) => !child.sprite)) drawn.push(tile);
      children.forEach(visit);
    };
    this.#seen.clear();
    this.roots.filter(isSeen).forEach(visit);
    this.#request(wanted);
    // Once a tile has failed, old colors must not pass for those of the new layer, time or reach.
    const mayShow = (tile) => tile.style === this.#style || !this.#failedAt.size;
    return drawn.filter(mayShow).map((tile) => tile.sprite);
  }

  #request(wanted) {
    if (!this.#style) return;
    const away = (tile) => (tile.patch ? distance(tile.patch.middle, this.camera.center) : 0);
    const isDue = (tile) =>
      !tile.isLoading && !(performance.now() < this.#failedAt.get(tile) + RETRY_MS);
    const retry = () => {
      this.#failedAt.clear();
      this.onLoad();
    };
    wanted
      .filter(isDue)
      .sort((a, b) => b.address[1] - a.address[1] || away(a) - away(b))
      .slice(0, MOST_REQUESTS - this.#requests)
      .forEach((tile) => attempt(() => this.#load(tile), { topic: tile, retry }));
  }

  async #load(tile) {
    const style = this.#style;
    tile.isLoading = true;
    this.#requests += 1;
    try {
      const { layer, time, reach } = style;
      const parameters = { layer, time, reach: reach?.key, exact: true };
      const data = await this.api.get(`/tiles/${tile.address.join("/")}`, parameters);
      for (const [name, text] of Object.entries(data.arrays)) {
        data.arrays[name] = unpack(text, EXACT_ARRAYS.includes(name) ? Float64Array : Float32Array);
      }
      if (style === this.#style) style.legend.notice(data.arrays.values);
      this.#forget(tile);
      this.#failedAt.delete(tile);
      tile.style = style;
      tile.sprite = this.renderer.upload(data, 2 ** tile.address[1], paint(data, style));
      tile.patch = patchOf(data, 0, 0, MESH_STEPS);
      tile.children ??= childrenOf(tile.address, data);
      this.#loaded.add(tile);
    } catch (error) {
      if (style === this.#style) {
        this.#fail(tile);
        throw error;
      }
    } finally {
      tile.isLoading = false;
      this.#requests -= 1;
    }
    this.api.signal.throwIfAborted();
    this.update();
    this.#evict();
    this.onLoad();
  }

  /** Only the first failure redraws, so a server that is down is left alone until the user moves. */
  #fail(tile) {
    if (!this.#failedAt.size) this.onLoad();
    this.#failedAt.set(tile, performance.now());
  }

  /** Let go of the tiles that have been out of view the longest, leaves first. */
  #evict() {
    for (const tile of this.#loaded) {
      if (this.#loaded.size <= MOST_TILES || this.#seen.has(tile)) return;
      if (tile.children.some((child) => child.sprite || child.isLoading)) continue;
      this.#forget(tile);
      tile.children = null;
    }
  }

  #forget(tile) {
    if (this.#loaded.delete(tile)) this.renderer.free(tile.sprite);
    tile.sprite = null;
  }
}

function levelFor(cellPixels) {
  const level = FULL_DETAIL_LEVEL + Math.floor(Math.log2(MOST_SAMPLE_PIXELS / cellPixels));
  // Past full detail, a smaller tile brings only a finer mesh, which is in no hurry.
  return level >= FULL_DETAIL_LEVEL ? level : Math.max(0, Math.min(level + 2, FULL_DETAIL_LEVEL));
}

function childrenOf([diamond, level, i, j], data) {
  const [half, steps] = [2 ** (level - 1), MESH_STEPS / 2];
  return QUADRANTS.filter(([a, b]) => a * half < data.size[0] && b * half < data.size[1]).map(
    ([a, b]) => ({
      address: [diamond, level - 1, 2 * i + a, 2 * j + b],
      patch: patchOf(data, a * steps, b * steps, steps),
    }),
  );
}

/** Five by five points of a square of the mesh, and the widest gap between them. */
function patchOf({ origin, arrays }, firstColumn, firstRow, steps) {
  const points = [];
  let gap = 0;
  for (let row = 0; row <= 4; row++) {
    for (let column = 0; column <= 4; column++) {
      const vertex =
        (firstRow + (row * steps) / 4) * (MESH_STEPS + 1) + firstColumn + (column * steps) / 4;
      const point = origin.map((value, axis) => value + arrays.mesh[3 * vertex + axis]);
      if (column) gap = Math.max(gap, distance(point, points.at(-1)));
      if (row) gap = Math.max(gap, distance(point, points.at(-5)));
      points.push(point);
    }
  }
  return { points, gap, middle: points[12] };
}
