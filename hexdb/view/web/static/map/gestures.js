// Mouse, touch and keyboard, turned into moves of the camera and into clicks.

import { attempt, nextFrame } from "../activity.js";
import { clamp } from "./vectors.js";

const CLICK_PIXELS = 5;
const KEY_PIXELS = 40;
const EASE_MS = 70;
const COAST_MS = 220;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Gestures {
  #pointers = new Map();
  #drag = null;
  #motion = null;

  /**
   * `on` has moved(), hover(pixel | null), click(pixel) and grab(pixel). If grab returns
   * a function, a drag calls that with each pixel and leaves the camera alone.
   */
  constructor(canvas, camera, signal, on) {
    Object.assign(this, { canvas, camera, on });
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#release(event);
    canvas.onpointerleave = (event) => event.pointerType === "mouse" && on.hover(null);
    canvas.onkeydown = (event) => this.#key(event);
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false, signal });
    signal.addEventListener("abort", () => (this.#motion = null));
  }

  zoom(factor) {
    this.#ease(EASE_MS, (share) => this.camera.zoom(factor ** share));
  }

  turnNorth() {
    const { camera } = this;
    const heading = camera.heading;
    this.#ease(EASE_MS, (share) => camera.lookAt(camera.at, camera.heading - share * heading));
  }

  goHome() {
    this.#motion = null;
    this.camera.goHome();
    this.on.moved();
  }

  #press(event) {
    if (event.button !== 0) return;
    const pixel = pixelOf(event);
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, pixel);
    this.#motion = null;
    const isAlone = this.#pointers.size === 1;
    this.#drag = {
      isClick: isAlone,
      carry: isAlone && this.on.grab(pixel),
      speed: [0, 0],
      time: event.timeStamp,
    };
  }

  #move(event) {
    const pixel = pixelOf(event);
    const before = this.#pointers.get(event.pointerId);
    if (!before) return this.on.hover(pixel);
    const drag = this.#drag;
    const [dx, dy] = [pixel[0] - before[0], pixel[1] - before[1]];
    if (drag.isClick && Math.hypot(dx, dy) < CLICK_PIXELS) return;
    drag.isClick = false;
    this.canvas.classList.add("dragging");
    this.#pointers.set(event.pointerId, pixel);
    if (drag.carry) return drag.carry(pixel);

    const [, other] = [...this.#pointers].find(([id]) => id !== event.pointerId) ?? [];
    if (other) {
      const apart = (from) => Math.hypot(from[0] - other[0], from[1] - other[1]) || 1;
      const middle = [(pixel[0] + other[0]) / 2, (pixel[1] + other[1]) / 2];
      this.camera.pan(dx / 2, dy / 2);
      this.camera.zoom(apart(pixel) / apart(before), ...middle);
    } else {
      const ms = Math.max(event.timeStamp - drag.time, 8);
      drag.speed = [(drag.speed[0] + dx / ms) / 2, (drag.speed[1] + dy / ms) / 2];
      drag.time = event.timeStamp;
      this.camera.pan(dx, dy);
    }
    this.on.hover(null);
    this.on.moved();
  }

  #release(event) {
    if (!this.#pointers.delete(event.pointerId) || this.#pointers.size) return;
    this.canvas.classList.remove("dragging");
    if (event.type === "pointercancel") return;
    const { isClick, speed, time } = this.#drag;
    if (isClick) {
      if (event.pointerType === "mouse") this.on.hover(pixelOf(event));
      this.on.click(pixelOf(event));
    } else if (event.timeStamp - time < 50 && !prefersStillness()) {
      const [dx, dy] = speed.map((value) => clamp(value, -2, 2) * COAST_MS);
      this.#ease(COAST_MS, (share) => this.camera.pan(share * dx, share * dy));
    }
  }

  #wheel(event) {
    event.preventDefault();
    // A wheel may count in lines, and a touchpad's pinch comes as small steps with Ctrl.
    const pixels = event.deltaY * (event.deltaMode ? 33 : 1) * (event.ctrlKey ? 4 : 1);
    this.#motion = null;
    this.camera.zoom(2 ** clamp(-pixels / 250, -1, 1), ...pixelOf(event));
    this.on.moved();
    this.on.hover(pixelOf(event));
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const middle = [this.camera.width / 2, this.camera.height / 2];
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (key in ARROWS) {
      const pixels = event.shiftKey ? KEY_PIXELS / 8 : KEY_PIXELS;
      this.camera.pan(...ARROWS[key].map((sign) => sign * pixels));
      this.on.moved();
    } else if (key === "+" || key === "=") this.zoom(2);
    else if (key === "-") this.zoom(1 / 2);
    else if (key === "n") this.turnNorth();
    else if (key === "h" || key === "Home") this.goHome();
    else if (key === "Enter") this.on.click(middle);
    else return;
    event.preventDefault();
    this.on.hover(middle);
  }

  /** Make a move in shares that add up to 1 and die away. Moves that overlap add up too. */
  #ease(ms, step) {
    const motion = (this.#motion ??= Symbol());
    const run = async () => {
      const start = performance.now();
      for (let left = 1; left > 0;) {
        await nextFrame();
        if (this.#motion !== motion) return;
        const fading = prefersStillness() ? 0 : Math.exp((start - performance.now()) / ms);
        const next = fading < 0.005 ? 0 : fading;
        step(left - next);
        left = next;
        this.on.moved();
      }
    };
    attempt(run);
  }
}

const pixelOf = (event) => [event.offsetX, event.offsetY];
const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
