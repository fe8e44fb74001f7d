// The Wall, Door and Road tools, and Undo.

import { attempt } from "./activity.js";
import { problem } from "./alerts.js";
import { byId, offer, reveal } from "./elements.js";
import { LEAST_EDIT_PIXELS } from "./inspector.js";
import * as words from "./words.js";

export class Editor {
  #latest = Promise.resolve(); // of the edits, which are sent one by one

  constructor({ api, map, view, stage }, mayEdit) {
    Object.assign(this, { api, map, view, stage, camera: stage.camera });
    this.history = new History(map);
    for (const control of document.querySelectorAll(".edits")) control.hidden = !mayEdit;
    view.set({ isByEdge: map.shape === "plane" && !map.srid }); // a board's walls are its edges
    this.#offerOptions();
    this.#offerTargets();

    byId("finish").onclick = () => this.#finish(view.draft);
    byId("cancel").onclick = () => this.cancel();
    byId("undo").onclick = () => this.undo();
    view.watch(["tool", "isByEdge"], () => view.set({ draft: [], notice: null }));
    view.watch(["draft", "editCount"], () => {
      byId("finish").hidden = view.draft.length < 2;
      byId("cancel").hidden = !view.draft.length;
      byId("undo").ariaDisabled = String(!view.draft.length && !this.history.latest);
      this.hover(null);
    });
  }

  get prompt() {
    const { tool, target, draft, notice, isEditingEdges } = this.view;
    const thing = target ? `${tool} in “${target}”` : tool;
    if (draft.length) return "Go on, or pick the last point again to finish.";
    if (notice) return notice;
    return isEditingEdges
      ? `Pick an edge to add or delete a ${thing}.`
      : `Pick the first point of a ${thing}.`;
  }

  hover(pixel) {
    const { draft, tool } = this.view;
    if (!draft.length && !this.stage.scene.draft) return;
    const next = pixel && this.camera.placeAt(...pixel);
    this.stage.show({ draft: draft.length ? { kind: tool, points: draft, next } : null });
  }

  click(place, pixel) {
    const { view } = this;
    const { draft } = view;
    const isHere = (point) => this.camera.isAt(point, pixel);
    if (view.isEditingEdges) this.#toggle(place);
    else if (draft.length && isHere(draft.at(-1))) this.#finish(draft);
    else if (draft.length > 2 && isHere(draft[0])) this.#finish([...draft, draft[0]]);
    else view.set({ draft: [...draft, this.#junctions.find(isHere) ?? place] });
  }

  /** Whether there was a line to give up. */
  cancel() {
    const wasDrawing = this.view.draft.length > 0;
    this.view.set({ draft: [] });
    return wasDrawing;
  }

  /** The last point of the line that is being drawn, or else the last edit. */
  undo() {
    const { view, history } = this;
    if (view.draft.length) return view.set({ draft: view.draft.slice(0, -1) });
    this.#inTurn(async () => {
      if (!history.latest) return;
      await this.api.post("/undo", history.latest);
      history.pop();
      view.set({ editCount: view.editCount + 1, notice: "Undone." });
    });
  }

  /** Roads join only where they share a point, so a new one is drawn to the others' ends. */
  get #junctions() {
    if (this.view.tool !== "road") return [];
    return this.stage.scene.roads.flatMap(({ lines }) => [lines[0][0], lines.at(-1).at(-1)]);
  }

  #offerOptions() {
    const { view } = this;
    byId("by-edge").onchange = ({ target }) => view.set({ isByEdge: target.checked });
    view.watch(["tool", "isByEdge"], () => {
      const isRoad = view.tool === "road";
      byId("editing").hidden = !view.isEditing;
      byId("by-edge").checked = view.isByEdge;
      reveal("by-edge", !isRoad);
      reveal("label", !view.isEditingEdges);
      for (const id of ["rate", "one-way", "ends-only"]) reveal(id, isRoad);
    });
    view.watch(["unit"], () => {
      const hasSpeed = words.SECONDS.has(view.unit);
      byId("rate-name").textContent = hasSpeed ? "Speed (km/h)" : "Cost a meter";
      byId("rate").value = hasSpeed ? 50 : 1;
    });
  }

  /** Edits go into a scenario that is on, so that they show: at first, the latest of those. */
  #offerTargets() {
    const { view } = this;
    let before = [];
    view.watch(["scenario"], () => {
      const { scenario, target } = view;
      const isKept = scenario.length < before.length && (!target || scenario.includes(target));
      before = scenario;
      view.set({ target: isKept ? target : (scenario.at(-1) ?? null) });
    });
    view.watch(["scenario", "target"], () => {
      offer(byId("target"), [["", "the map itself"], ...view.scenario], view.target);
      view.set({ notice: null });
    });
    byId("target").onchange = ({ target }) => view.set({ target: target.value || null });
    byId("new-scenario").onsubmit = (event) => {
      event.preventDefault();
      const name = byId("scenario-name").value.trim();
      if (name) view.set({ scenario: [...new Set([...view.scenario, name])] });
      if (name) view.set({ target: name });
      event.target.reset();
    };
  }

  #toggle(at) {
    const { tool: kind, profile, scenario: scenarios, target: scenario } = this.view;
    const { cellPixels } = this.camera;
    this.#inTurn(async () => {
      if (cellPixels < LEAST_EDIT_PIXELS) {
        throw problem(
          "The edges are too small to aim at.",
          "Zoom in, or switch off “Edge by edge”.",
        );
      }
      if (!this.view.showsAllMarks) {
        throw problem("Not every mark is in view, so a click might delete one unseen.", "Zoom in.");
      }
      const edge = await this.api.get("/part", { at, kind: "edge" });
      if (edge) await this.#save("/toggle", { edge: edge.id, kind, profile, scenario, scenarios });
    });
  }

  #finish(points) {
    const { view } = this;
    const { tool: kind, profile, target: scenario } = view;
    if (points.length < 2 || (kind === "road" && !byId("rate").reportValidity())) return;
    const road = {
      [words.SECONDS.has(view.unit) ? "speed_kmh" : "cost_per_m"]: byId("rate").valueAsNumber,
      one_way: byId("one-way").checked,
      access: byId("ends-only").checked ? "ends" : "anywhere",
    };
    const line = { kind, points, profile, scenario, label: byId("label").value || null };
    view.set({ draft: [] });
    this.#inTurn(async () => {
      try {
        await this.#save("/draw", kind === "road" ? { ...line, ...road } : line);
      } catch (error) {
        view.set({ draft: points }); // so that it need not be drawn again
        throw error;
      }
    });
  }

  async #save(path, edit) {
    const { added, removed, undo, warnings } = await this.api.post(path, edit);
    const done = added.length
      ? `Added the ${edit.kind}.`
      : removed.length
        ? `Deleted the ${undo.removed[0].kind}.`
        : "";
    if (done) this.history.push(undo);
    this.view.set({ editCount: this.view.editCount + 1, notice: [done, ...warnings].join(" ") });
  }

  #inTurn(edit) {
    const earlier = this.#latest;
    this.#latest = attempt(() => earlier.then(edit), { topic: "edit" });
  }
}

/** What undoes each edit of a map. It lasts as long as the browser's tab, through reloads too. */
class History {
  constructor({ name, loaded_at }) {
    this.key = `edits of ${name} ${loaded_at}`;
    this.changes = JSON.parse(sessionStorage.getItem(this.key)) ?? [];
  }

  get latest() {
    return this.changes.at(-1);
  }

  push(change) {
    this.changes.push(change);
    sessionStorage.setItem(this.key, JSON.stringify(this.changes));
  }

  pop() {
    this.changes.pop();
    sessionStorage.setItem(this.key, JSON.stringify(this.changes));
  }
}
