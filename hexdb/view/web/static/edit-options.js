// The panel's section for edits: which scenario they go into, and what a road is like.

import { byId, offer, reveal } from "./elements.js";
import * as words from "./words.js";

export function offerEditOptions({ map, view }) {
  view.set({ isByEdge: map.shape === "plane" && !map.srid }); // a board's walls are its edges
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
  offerTargets(view);
}

/** The options of a line, as the server takes them. Null, and the user is told, if one is bad. */
export function lineOptions({ tool: kind, profile, target: scenario, unit }) {
  const common = { kind, scenario, label: byId("label").value || null };
  if (kind !== "road") return common;
  if (!byId("rate").reportValidity()) return null;
  return {
    ...common,
    profile,
    [words.SECONDS.has(unit) ? "speed_kmh" : "cost_per_m"]: byId("rate").valueAsNumber,
    one_way: byId("one-way").checked,
    access: byId("ends-only").checked ? "ends" : "anywhere",
  };
}

/** Edits go into a scenario that is on, so that they show: at first, the latest of those. */
function offerTargets(view) {
  let countBefore = 0;
  view.watch(["scenario"], () => {
    const { scenario, target } = view;
    const isKept = scenario.length < countBefore && (!target || scenario.includes(target));
    countBefore = scenario.length;
    if (!isKept) view.set({ target: scenario.at(-1) ?? null });
  });
  view.watch(["scenario", "target"], () => {
    offer(byId("target"), [["", "the map itself"], ...view.scenario], view.target);
  });
  byId("target").onchange = ({ target }) => view.set({ target: target.value || null });
  byId("new-scenario").onsubmit = (event) => {
    const name = byId("scenario-name").value.trim();
    event.preventDefault();
    event.target.reset();
    if (!name) return;
    view.set({ scenario: [...new Set([...view.scenario, name])] });
    view.set({ target: name });
  };
}
