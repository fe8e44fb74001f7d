// One map on the page: its parts put together, and which of them a click is for.

import { pause } from "./activity.js";
import { BOOKMARKED, writeAddress } from "./address.js";
import { colorMap } from "./coloring.js";
import { Editor } from "./editor.js";
import { byId } from "./elements.js";
import { Inspector } from "./inspector.js";
import { Gestures } from "./map/gestures.js";
import { Stage } from "./map/stage.js";
import { showOverlays } from "./overlays.js";
import { Search } from "./search.js";
import { offerTimeline } from "./timeline.js";
import { offerProfiles, offerScenarios } from "./traveler.js";
import * as words from "./words.js";

const REST_MS = 150;
const CAMERA_FIELDS = ["at", "span_m", "heading"];

export class Viewer {
  #changedAt = -Infinity;
  #restsAt = 0;

  constructor(api, map, view, renderer, mayEdit) {
    const stage = new Stage(api, map, renderer, view.signal);
    Object.assign(this, { view, stage });
    if (view.at) stage.camera.lookAt(view.at, view.heading ?? 0);
    if (view.span_m) stage.camera.setSpan(view.span_m);
    this.#noteCamera();
    describe(map);

    const context = { api, map, view, stage };
    offerProfiles(context);
    offerScenarios(context);
    colorMap(context);
    offerTimeline(context);
    showOverlays(context);
    this.search = new Search(context);
    this.inspector = new Inspector(context);
    this.editor = new Editor(context, mayEdit);
    this.#offerTools();
    this.#listen();
  }

  /** It has `prompt`, and `click(place, pixel)`. */
  get #tool() {
    const { view } = this;
    return view.isEditing ? this.editor : view.tool === "look" ? this.inspector : this.search;
  }

  #offerTools() {
    const { view } = this;
    const modes = { route: { mode: null }, reach: { mode: "reach" } }; // the rest keep the answer
    for (const button of byId("tools").children) {
      const tool = button.value;
      button.onclick = () => view.set({ tool, ...modes[tool] });
      view.watch(["tool"], () => (button.ariaPressed = String(view.tool === tool)));
    }
    view.watch(["tool", "start", "end", "isByEdge", "target", "draft", "notice"], () => {
      byId("prompt").textContent = (!view.draft.length && view.notice) || this.#tool.prompt;
    });
  }

  #listen() {
    const { view, stage } = this;
    const { camera } = stage;
    const canvas = byId("overlay");
    const settle = view.follow([], () => this.#settle());
    const settleSoon = () => {
      const now = performance.now();
      this.#restsAt = now < this.#changedAt + REST_MS ? now + REST_MS : now;
      this.#changedAt = now;
      settle();
    };
    const moved = () => {
      stage.redraw();
      settleSoon();
    };
    const chosen = BOOKMARKED.filter((name) => !CAMERA_FIELDS.includes(name));
    view.watch(chosen, settleSoon);

    const gestures = new Gestures(canvas, camera, view.signal, {
      moved,
      hover: (pixel) => [this.inspector, this.editor].forEach((part) => part.hover(pixel)),
      click: (pixel) => {
        const place = camera.placeAt(...pixel);
        if (place) this.#tool.click(place, pixel);
      },
      grab: (pixel) => this.search.grab(pixel),
    });
    byId("zoom-in").onclick = () => gestures.zoom(2);
    byId("zoom-out").onclick = () => gestures.zoom(1 / 2);
    byId("north").onclick = () => gestures.turnNorth();
    byId("home").onclick = () => gestures.goHome();
    document.onkeydown = (event) => this.#key(event);

    const resizes = new ResizeObserver(() => stage.fit() && moved());
    resizes.observe(canvas);
    view.signal.addEventListener("abort", () => resizes.disconnect());
  }

  #key(event) {
    if (event.target.matches("input:not([type=checkbox], [type=range])")) return; // it is typing
    if (event.key === "Escape") {
      [this.editor, this.inspector, this.search].some((part) => part.cancel());
    } else if (event.key === "z" && (event.ctrlKey || event.metaKey)) {
      this.editor.undo();
    }
  }

  /** What is done at once after a lone change, and after a run of them once it has ended. */
  async #settle() {
    while (performance.now() < this.#restsAt) await pause(this.#restsAt - performance.now());
    this.view.signal.throwIfAborted();
    this.#noteCamera();
    writeAddress(this.view);
  }

  #noteCamera() {
    const { camera } = this.stage;
    this.view.set({
      at: camera.rounded(camera.at),
      span_m: Number(camera.span_m.toPrecision(5)),
      heading: Number(camera.heading.toFixed(2)) || null,
      radius_m: camera.radius_m,
    });
  }
}

function describe({ name, cell_count, spacing_m, shape }) {
  const apart = words.length(spacing_m, 3);
  document.title = `${name} · hexdb`;
  byId("summary").textContent = `${words.count(cell_count, "cell")}, ${apart} apart · ${shape}`;
}
