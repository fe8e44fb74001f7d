// The two canvases and what they show. They are drawn when something has changed, and only then.

import { latestOnly, nextFrame, pause } from "../activity.js";
import { byId } from "../elements.js";
import * as words from "../words.js";
import { cameraFor } from "./camera.js";
import { Overlay } from "./overlay.js";
import { Tiles } from "./tiles.js";

const MOST_PIXEL_RATIO = 2;
const POLL_MS = 30;
const SCALE_BAR_PIXELS = 130;

export class Stage {
  /** What lies over the cells. overlay.js draws it. */
  scene = { marks: [], roads: [], pins: [], blamed: [] };
  /** How the cells are colored: by a `layer` at a `time`, with its `legend`, and by a `reach`. */
  style = {};
  #isSurfaceStale = true;
  #draw;

  constructor(api, map, renderer, signal) {
    this.camera = cameraFor(map);
    this.renderer = renderer;
    this.#draw = latestOnly(async () => {
      await nextFrame();
      if (!signal.aborted) this.#drawNow();
    }, signal);
    this.overlay = new Overlay(byId("overlay"), this.camera);
    this.tiles = new Tiles(api, this.camera, this.renderer, () => this.redraw());
    this.fit();
    this.redraw();

    // The cross shows where Enter clicks, to those who use the keyboard.
    const canvas = byId("overlay");
    for (const type of ["keydown", "focus", "blur", "pointerdown"]) {
      const hasCross = () =>
        type === "keydown" || (type === "focus" && canvas.matches(":focus-visible"));
      canvas.addEventListener(type, () => this.show({ hasCross: hasCross() }), { signal });
    }
    signal.addEventListener("abort", () => {
      this.tiles.close();
      this.renderer.clear();
      this.overlay.clear();
    });
  }

  /** Take on the size that the layout gives, and say whether that is another. */
  fit() {
    const { camera } = this;
    const [width, height] = [byId("surface").clientWidth || 1, byId("surface").clientHeight || 1];
    const isResized = width !== camera.width || height !== camera.height;
    Object.assign(camera, { width, height });
    return isResized;
  }

  show(changes) {
    Object.assign(this.scene, changes);
    this.#draw();
  }

  recolor(changes) {
    Object.assign(this.style, changes);
    if (this.style.legend) this.tiles.setStyle({ map: this.camera.map, ...this.style });
    this.redraw();
  }

  /** Wait until the tiles in view have come. */
  async painted() {
    do await nextFrame().then(() => pause(POLL_MS));
    while (this.tiles.isLoading);
  }

  redraw() {
    this.#isSurfaceStale = true;
    this.#draw();
  }

  #drawNow() {
    const { camera } = this;
    if (this.#isSurfaceStale) {
      this.#isSurfaceStale = false;
      this.#sizeCanvases();
      this.renderer.draw(camera, this.tiles.update());
      this.#showBearings();
    }
    this.overlay.draw(this.scene);
  }

  #sizeCanvases() {
    const ratio = Math.min(devicePixelRatio, MOST_PIXEL_RATIO);
    for (const canvas of [byId("surface"), byId("overlay")]) {
      for (const side of ["width", "height"]) {
        const pixels = Math.round(this.camera[side] * ratio);
        if (canvas[side] !== pixels) canvas[side] = pixels;
      }
    }
  }

  #showBearings() {
    const { metersPerPixel, heading, isGlobe } = this.camera;
    const most = SCALE_BAR_PIXELS * metersPerPixel;
    const power = 10 ** Math.floor(Math.log10(most));
    const meters = power * [5, 2, 1].find((digit) => digit === 1 || digit * power <= most);
    byId("scale").textContent = words.length(meters);
    byId("scale").style.width = `${meters / metersPerPixel}px`;
    byId("north").hidden = !isGlobe;
    byId("north").firstElementChild.style.rotate = `${-heading}deg`;
  }
}
