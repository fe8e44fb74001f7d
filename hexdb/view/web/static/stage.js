// The two canvases and what they show. They are drawn when something has changed, and only then.

import { latestOnly, nextFrame } from "./activity.js";
import { cameraFor } from "./camera.js";
import { byId } from "./elements.js";
import { Overlay } from "./overlay.js";
import { Renderer } from "./renderer.js";
import { Tiles } from "./tiles.js";
import * as words from "./words.js";

const MOST_PIXEL_RATIO = 2;
const SCALE_BAR_PIXELS = 130;

export class Stage {
  #scene = { marks: [], route: null, pins: [], part: null, hasCrosshair: false };
  #isSurfaceStale = true;

  constructor(api, map) {
    this.camera = cameraFor(map);
    this.renderer = new Renderer(byId("surface"));
    this.overlay = new Overlay(byId("overlay"), this.camera);
    this.tiles = new Tiles(api, this.camera, this.renderer, () => this.redraw());
    this.fit();
  }

  /** Take on the size that the layout gives. */
  fit() {
    const { clientWidth, clientHeight } = byId("surface");
    Object.assign(this.camera, { width: clientWidth || 1, height: clientHeight || 1 });
    this.redraw();
  }

  /** Change some of what lies over the cells. */
  show(changes) {
    Object.assign(this.#scene, changes);
    this.#draw();
  }

  recolor(style) {
    this.tiles.setStyle({ map: this.camera.map, ...style });
    this.redraw();
  }

  redraw() {
    this.#isSurfaceStale = true;
    this.#draw();
  }

  #draw = latestOnly(async () => {
    await nextFrame();
    const { camera } = this;
    if (this.#isSurfaceStale) {
      this.#isSurfaceStale = false;
      this.#sizeCanvases();
      this.renderer.draw(camera, this.tiles.update());
      this.#showBearings();
    }
    this.overlay.draw(this.#scene);
  });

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
    byId("north").firstChild.style.rotate = `${-heading}deg`;
  }
}
