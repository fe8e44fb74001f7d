// The card that tells of a part. It follows the pointer, until the Look tool pins it to a place.

import { abandon } from "./activity.js";
import { byId, facts, note, thenToMap } from "./elements.js";
import { isWithin } from "./map/pen.js";
import * as words from "./words.js";

const LEAST_PICK_PIXELS = 16; // below this width of a cell, nobody can aim at its edges
export const LEAST_EDIT_PIXELS = 8;
const ID_COLUMNS = ["cell_a", "cell_b", "corner_a", "corner_b"];
const CLEARANCE_PIXELS = 40;

export class Inspector {
  prompt = "Pick a place to see its values.";
  #pointer = null;
  #pinned = null;

  constructor({ api, map, view, stage }) {
    Object.assign(this, { api, map, view, stage, camera: stage.camera });
    this.refresh = view.follow(["at", "span_m", "time", "editCount"], () => this.#fetch());
    view.watch(["tool"], () => this.cancel());
    byId("unpin").onclick = thenToMap(() => this.cancel());
  }

  hover(pixel) {
    if (this.#pinned) return;
    this.#pointer = pixel;
    this.refresh();
  }

  click(at) {
    this.#pinned = { at, kind: this.#kind };
    this.refresh();
  }

  /** Whether there was a pinned card to close. */
  cancel() {
    const wasPinned = Boolean(this.#pinned);
    this.#pinned = null;
    this.hover(null);
    return wasPinned;
  }

  /** Of the parts that can be aimed at; null for all. */
  get #kind() {
    const { cellPixels } = this.camera;
    if (this.view.isEditingEdges) return cellPixels < LEAST_EDIT_PIXELS ? "cell" : "edge";
    return cellPixels < LEAST_PICK_PIXELS ? "cell" : null;
  }

  async #fetch() {
    const { view, stage } = this;
    const isDrawing = view.isEditing && !view.isEditingEdges;
    const pointed = this.#pointer && !isDrawing && this.camera.placeAt(...this.#pointer);
    const { at, kind } = this.#pinned ?? { at: pointed, kind: this.#kind };
    const { reach } = stage.style;
    let part = null;
    try {
      if (!at) abandon(); // moving off the map mends no error
      part = await this.api.get("/part", { at, kind, time: view.time, reach: reach?.key });
    } finally {
      byId("inspector").hidden = !part;
      stage.show({ part });
    }
    if (!part) return;
    this.#fill(part, part.cost === null ? this.#bandAt(at) : words.cost(part.cost, reach.unit));
    this.#keepClearOf(at);
  }

  #bandAt(place) {
    const { bands, unit } = this.stage.scene.isochrones ?? {};
    const band = bands?.find(({ rings }) => isWithin(place, rings));
    return band && `≤ ${words.limit(band.max_cost, unit)}`;
  }

  #fill({ kind, id, center, values, marks }, cost) {
    const { layer } = this.stage.style;
    const rows = Object.entries(values)
      .sort(([a], [b]) => (b === layer) - (a === layer))
      .map(([name, value]) => [name, this.#spell(name, value)]);
    byId("inspector").classList.toggle("pinned", Boolean(this.#pinned));
    byId("inspector").querySelector("h2").textContent = `${kind} ${id}`;
    byId("values").replaceChildren(
      note(this.camera.rounded(center).join(", ")),
      facts([cost && ["cost to reach", cost], ...marks.map(describeMark), ...rows]),
    );
  }

  #spell(name, value) {
    if (value === null) return "no value";
    const field = this.map.layers.find((layer) => layer.name === name);
    const isCode = ID_COLUMNS.includes(name) || field?.is_categorical;
    if (isCode || typeof value !== "number") return String(value);
    const { layer, legend } = this.stage.style;
    const digits =
      name === layer && legend.ramp ? words.digitsFor(legend.ramp.low, legend.ramp.high) : 0;
    return `${words.number(value, Math.max(digits, 6))} ${field?.unit ?? ""}`;
  }

  #keepClearOf(place) {
    const card = byId("inspector");
    const [x, y] = this.camera.project(this.camera.pointOf(place));
    card.classList.remove("aside");
    const bottom = card.offsetTop + card.offsetHeight;
    card.classList.toggle(
      "aside",
      x > card.offsetLeft - CLEARANCE_PIXELS &&
        y < bottom + CLEARANCE_PIXELS &&
        x > this.camera.width / 2,
    );
  }
}

const when = (scenario) => `in ${scenario}`.replace(/^in unless:/, "unless ");

function describeMark({ kind, value, profile, scenario, label }) {
  const terms = [value, profile && `for ${profile}`, scenario && when(scenario)];
  return [[kind, ...terms.filter((term) => term !== null)].join(" "), label ?? ""];
}
