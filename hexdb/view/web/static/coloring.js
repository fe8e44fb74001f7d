// What the cells are colored by, and on what scale.

import { mend, problem, report } from "./alerts.js";
import { byId, offer, reveal } from "./elements.js";
import { Legend } from "./legend.js";

const TERRAIN = { layer: null, time: null, low: null, high: null, as_classes: false };

export function colorMap({ api, map, view, stage }) {
  let legend = null;
  let painted = null; // the fields of the view that the map now shows

  offerLayers(map, view);
  view.follow(["layer", "as_classes"], fetchLegend);
  view.watch(["time", "low", "high"], paint);

  async function fetchLegend() {
    const { layer, as_classes } = view;
    if (legend?.isFor(view)) return paint();
    try {
      const answer = await api.get("/legend", { layer, as_classes, all_slices: true });
      const field = map.layers.find(({ name }) => name === layer);
      legend = new Legend(answer, field, as_classes);
      paint();
    } catch (error) {
      if (error.name === "AbortError" || (!layer && !painted)) throw error;
      // Go back to what is shown, so that the colors keep their own name.
      report(error, { topic: "layer" });
      if (layer === view.layer) view.set(painted ?? TERRAIN);
    }
  }

  function paint() {
    if (!legend?.isFor(view)) return;
    const { layer, as_classes, time, low, high } = view;
    painted = { layer, as_classes, time, low, high };
    legend.ramp = chosenRamp(legend.fullRamp, low, high);
    legend.show();
    reveal("classes", layer && !legend.field.is_categorical && !legend.isEmpty);
    stage.recolor({ layer, time, legend });
  }
}

function offerLayers(map, view) {
  const label = ({ name, kind }) => (kind === "cell" ? name : `${name} (${kind}s)`);
  offer(byId("layer"), [["", "terrain"], ...map.layers.map((field) => [field.name, label(field)])]);
  byId("layer").onchange = ({ target }) => {
    mend("layer");
    view.set({ ...TERRAIN, layer: target.value || null });
  };
  byId("classes").onchange = ({ target }) => view.set({ as_classes: target.checked });
  for (const end of ["low", "high"]) {
    byId(end).onchange = ({ target }) => view.set({ [end]: target.value ? +target.value : null });
  }
  view.watch(["layer", "as_classes", "low", "high"], () => {
    byId("layer").value = view.layer ?? "";
    byId("classes").checked = view.as_classes;
    for (const end of ["low", "high"]) byId(end).value = view[end] ?? "";
  });
}

/** With the ends that the user typed, if they make a scale. */
function chosenRamp(ramp, low, high) {
  mend("scale");
  if (!ramp || (low === null && high === null)) return ramp;
  const chosen = { ...ramp, low: low ?? ramp.low, high: high ?? ramp.high };
  if (chosen.low < chosen.high) return chosen;
  const fault = chosen.low > chosen.high ? "low end is above its high end" : "ends are equal";
  report(problem(`The scale's ${fault}.`, "Change or clear one."), { topic: "scale" });
  return ramp;
}
