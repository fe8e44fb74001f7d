// The Wall, Door and Road tools, and Undo.

import { attempt } from "./activity.js";
import { problem } from "./alerts.js";
import { lineOptions, offerEditOptions } from "./edit-options.js";
import { byId, thenToMap } from "./elements.js";
import { History } from "./history.js";
import { LEAST_EDIT_PIXELS } from "./inspector.js";

export class Editor {
  #latest = Promise.resolve(); // of the edits, which are sent one by one

  constructor({ api, map, view, stage }, mayEdit) {
    Object.assign(this, { api, view, stage, camera: stage.camera });
    this.history = new History(map);
    for (const control of document.querySelectorAll(".edits")) control.hidden = !mayEdit;
    offerEditOptions({ map, view });

    byId("finish").onclick = thenToMap(() => this.#finish(view.draft));
    byId("cancel").onclick = thenToMap(() => this.cancel());
    byId("undo").onclick = () => this.undo();
    view.watch(["tool", "isByEdge"], () => view.set({ draft: [], notice: null }));
    view.watch(["target", "start", "end"], () => view.set({ notice: null }));
    view.watch(["draft", "editCount"], () => {
      byId("finish").hidden = view.draft.length < 2;
      byId("cancel").hidden = !view.draft.length;
      byId("undo").ariaDisabled = String(!view.draft.length && !this.history.latest);
      this.hover(null);
    });
  }

  get prompt() {
    const { tool, target, draft, isEditingEdges } = this.view;
    const thing = describe({ kind: tool, scenario: target });
    if (draft.length) return "Go on, or pick the last point again to finish.";
    return isEditingEdges
      ? `Pick an edge to add or delete ${thing}.`
      : `Pick the first point of ${thing}.`;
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
    else view.set({ draft: [...draft, this.#junctions.find(isHere) ?? place], notice: null });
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
      const { undo, notice } = history.latest;
      await this.api.post("/undo", undo);
      history.pop();
      view.set({ editCount: view.editCount + 1, notice });
    });
  }

  /** Roads join only where they share a point, so a new one is drawn to the others' ends. */
  get #junctions() {
    if (this.view.tool !== "road") return [];
    return this.stage.scene.roads.flatMap(({ lines }) => [lines[0][0], lines.at(-1).at(-1)]);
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
        throw problem(
          "Not every mark is drawn, so a click might delete one unseen.",
          "Zoom in, or wait for them.",
        );
      }
      const edge = await this.api.get("/part", { at, kind: "edge" });
      if (edge) await this.#save("/toggle", { edge: edge.id, kind, profile, scenario, scenarios });
    });
  }

  #finish(points) {
    const { view } = this;
    const options = points.length > 1 && lineOptions(view);
    if (!options) return;
    view.set({ draft: [] });
    this.#inTurn(async () => {
      try {
        await this.#save("/draw", { ...options, points });
      } catch (error) {
        view.set({ draft: points }); // so that it need not be drawn again
        throw error;
      }
    });
  }

  async #save(path, edit) {
    const { undo, warnings } = await this.api.post(path, edit);
    const [isAdded, [deleted]] = [undo.added.length > 0, undo.removed];
    const notices = [...warnings];
    if (isAdded || deleted) {
      const thing = describe(isAdded ? edit : deleted);
      notices.unshift(`${isAdded ? "Added" : "Deleted"} ${thing}.`);
      this.history.push({ undo, notice: `${isAdded ? "Took back" : "Put back"} ${thing}.` });
    }
    this.view.set({ editCount: this.view.editCount + 1, notice: notices.join(" ") || null });
  }

  #inTurn(edit) {
    const earlier = this.#latest;
    this.#latest = attempt(() => earlier.then(edit), { topic: "edit" });
  }
}

const describe = ({ kind, scenario }) => `a ${kind}${scenario ? ` in “${scenario}”` : ""}`;
