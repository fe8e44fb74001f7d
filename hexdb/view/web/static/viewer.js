// One map on the page: what the user has chosen, and what must be fetched when that changes.

import { hideError, latestOnly, pause, problem, track } from "./activity.js";
import { writeAddress } from "./address.js";
import { byId } from "./elements.js";
import { Gestures } from "./gestures.js";
import { showPart } from "./inspector.js";
import { showKey, showLegend } from "./legend.js";
import { Panel } from "./panel.js";
import { Stage } from "./stage.js";

const LEAST_PICK_PIXELS = 16; // below this width of a cell, nobody can aim at its edges
const LEAST_EDIT_PIXELS = 8;
const PIN_PIXELS = 12;
const SETTLE_MS = 150;
const LEGEND_FIELDS = ["layer", "low", "high"];
const JOURNEY_FIELDS = ["mode", "profile", "scenario", "start", "end", "smooth", "max_cost"];

export class Viewer {
  #style = { layer: null, legend: null, reach: null };
  #pointer = null;
  #changedAt = 0;

  /** `view` has the fields of address.js. */
  constructor(server, api, map, view) {
    this.api = api;
    this.view = { ...view, map: map.name, tool: view.mode ?? "route" };
    this.stage = new Stage(api, map);
    this.camera = this.stage.camera;
    this.panel = new Panel(server, map, this.view, (fields) => this.change(fields));
    if (view.at) this.camera.lookAt(view.at, view.heading ?? 0);
    if (view.span_m) this.camera.setSpan(view.span_m);
    this.#listen();
    this.change(this.view);
  }

  change(fields) {
    const { view } = this;
    hideError();
    if (fields.profile && fields.profile !== view.profile) view.max_cost = null; // another unit
    if ("layer" in fields && fields.layer !== view.layer) view.low = view.high = null;
    Object.assign(view, fields);
    const mode = { route: null, reach: "reach" }[view.tool];
    if (mode !== undefined && mode !== view.mode) return this.change({ ...fields, mode });

    this.panel.showView(view);
    this.stage.show({ pins: this.#pins.map((name) => view[name]) });
    if (LEGEND_FIELDS.some((name) => name in fields)) this.#fetchLegend();
    if (JOURNEY_FIELDS.some((name) => name in fields)) this.#fetchJourney();
    this.#settleSoon();
  }

  get #pins() {
    const names = this.view.mode === "reach" ? ["start"] : ["start", "end"];
    return this.view.start ? names.filter((name) => this.view[name]) : [];
  }

  get #isEditing() {
    return this.view.tool === "wall" || this.view.tool === "door";
  }

  #listen() {
    const canvas = byId("overlay");
    const moved = () => {
      this.stage.redraw();
      this.#settleSoon();
    };
    const gestures = new Gestures(canvas, this.camera, {
      moved,
      hover: (pixel) => this.#hover(pixel),
      click: (pixel) => this.#click(pixel),
      grab: (pixel) => this.#grab(pixel),
    });
    byId("zoom-in").onclick = () => gestures.zoom(2);
    byId("zoom-out").onclick = () => gestures.zoom(1 / 2);
    byId("north").onclick = () => gestures.turnNorth();
    byId("home").onclick = () => gestures.goHome();
    for (const type of ["keydown", "focus", "blur", "pointerdown"]) {
      const hasCrosshair = () =>
        type === "keydown" || (type === "focus" && canvas.matches(":focus-visible"));
      canvas.addEventListener(type, () => this.stage.show({ hasCrosshair: hasCrosshair() }));
    }
    addEventListener(
      "keydown",
      ({ key }) => key === "Escape" && this.change({ start: null, end: null }),
    );
    new ResizeObserver(() => {
      this.stage.fit();
      moved();
    }).observe(canvas);
  }

  #hover(pixel) {
    this.#pointer = pixel;
    this.#fetchPart();
  }

  #click(pixel) {
    const { view } = this;
    const place = this.camera.placeAt(...pixel);
    if (!place) return;
    if (this.#isEditing) track(this.#toggle(place));
    else if (view.mode !== "reach" && view.start && !view.end) this.change({ end: place });
    else this.change({ start: place, end: null });
  }

  /** If a pin is at the pixel, a function that moves it. */
  #grab([x, y]) {
    const { camera } = this;
    const name = this.#pins.findLast((pin) => {
      const [pinX, pinY, depth] = camera.project(camera.pointOf(this.view[pin]));
      return depth > 0 && Math.hypot(pinX - x, pinY - y) < PIN_PIXELS;
    });
    return (
      name && ((pixel) => this.change({ [name]: camera.placeAt(...pixel) ?? this.view[name] }))
    );
  }

  async #toggle(at) {
    const { tool: kind, profile, scenario } = this.view;
    hideError();
    if (this.camera.cellPixels < LEAST_EDIT_PIXELS) {
      throw problem("The edges are too small to aim at.", "Zoom in until the cells show.");
    }
    const edge = await this.api.get("/part", { at, kind: "edge" });
    if (!edge) return;
    await this.api.post("/toggle", { edge: edge.id, kind, profile, scenario });
    this.#fetchMarks();
    this.#fetchJourney();
    this.#fetchPart();
  }

  #recolor(changes) {
    Object.assign(this.#style, changes);
    if (this.#style.legend) this.stage.recolor(this.#style);
  }

  #fetchLegend = latestOnly(async () => {
    const { layer, low, high } = this.view;
    const legend = await this.api.get("/legend", { layer });
    const asked = legend.ramp && {
      ...legend.ramp,
      low: low ?? legend.ramp.low,
      high: high ?? legend.ramp.high,
    };
    const isBackward = asked && asked.low > asked.high;
    if (asked && !isBackward) legend.ramp = asked;
    showLegend(legend);
    this.#recolor({ layer, legend });
    if (isBackward)
      throw problem("The scale's low end is above its high end.", "Change or clear one.");
  });

  #fetchJourney = latestOnly(async () => {
    const { mode, start, end, profile, scenario, smooth, max_cost } = this.view;
    let route = null;
    let reach = null;
    try {
      if (start && mode === "reach") {
        reach = await this.api.get("/reach", { start, profile, scenario, max_cost });
      } else if (start && end) {
        route = await this.api.get("/route", { start, end, profile, scenario, smooth });
      }
    } finally {
      // After an error too, so that an old answer never passes for the new one.
      if (profile !== this.view.profile) route = reach = null;
      if (route) this.panel.showRoute(route);
      else if (reach) this.panel.showReach(reach);
      else this.panel.hideResult();
      this.stage.show({ route: route?.lines });
      if (reach || this.#style.reach) this.#recolor({ reach });
    }
  });

  #fetchPart = latestOnly(async () => {
    const { camera } = this;
    const pixel = this.#pointer;
    const at = pixel && camera.placeAt(...pixel);
    const canAim = camera.cellPixels >= (this.#isEditing ? LEAST_EDIT_PIXELS : LEAST_PICK_PIXELS);
    const kind = !canAim ? "cell" : this.#isEditing ? "edge" : null;
    const part = at && (await this.api.get("/part", { at, kind, reach: this.#style.reach?.key }));
    showPart(part, pixel, camera, this.panel.unit);
    this.stage.show({ part });
  });

  #fetchMarks = latestOnly(async () => {
    const { at, radius_m, map } = this.camera;
    const { profile, scenario } = this.view;
    const found = await this.api.get("/marks", { at, radius_m: 1.2 * radius_m, profile, scenario });
    showKey(map, found);
    this.stage.show({ marks: found.marks });
  });

  #settleSoon() {
    this.#changedAt = performance.now();
    this.#settle();
  }

  /** What is done once the view has come to rest. */
  #settle = latestOnly(async () => {
    while (performance.now() < this.#changedAt + SETTLE_MS) await pause(SETTLE_MS / 3);
    const { camera } = this;
    writeAddress({
      ...this.view,
      at: camera.rounded(camera.at),
      span_m: Number(camera.span_m.toPrecision(5)),
      heading: Number(camera.heading.toFixed(2)) || null,
    });
    this.#fetchMarks();
    this.#fetchPart();
  });
}
