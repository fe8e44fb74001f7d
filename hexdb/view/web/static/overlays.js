// The marks and the roads in view, and the key to them.

import { byId, note, swatch } from "./elements.js";
import { COLORS, markColor } from "./map/overlay.js";

const ODD_NAMES = { 3: "triangle", 4: "square", 5: "pentagon" };
const MARGIN = 1.2;
const FIELDS = [
  "at",
  "radius_m",
  "profile",
  "scenario",
  "editCount",
  "isOnLattice",
  "isEditingEdges",
];

export function showOverlays({ api, map, view, stage }) {
  view.follow(FIELDS, async () => {
    const { at, profile, scenario } = view;
    const circle = { at, radius_m: MARGIN * view.radius_m, profile, scenario };
    // A wall is shown where it acts: over the ground on its own line, and else on its edges.
    const own_lines = !view.isOnLattice && !view.isEditingEdges;
    const [marked, laid] = await Promise.all([
      api.get("/marks", { ...circle, own_lines }),
      api.get("/roads", circle),
    ]).catch((error) => {
      view.set({ showsAllMarks: false });
      throw error;
    });
    stage.show({ marks: marked.marks, roads: laid.roads });
    view.set({ showsAllMarks: marked.is_complete && !own_lines });

    const [odd] = map.odd_cells;
    const key = [
      odd && swatch(COLORS.odd, ODD_NAMES[odd.sides]),
      laid.roads.length && swatch(COLORS.road, "road"),
      ...marked.marks.map(({ kind }) => swatch(markColor(kind), kind)),
      !marked.is_complete && note("Zoom in to see every mark."),
      !laid.is_complete && note("Zoom in to see every road."),
    ];
    byId("key").replaceChildren(...key.filter(Boolean));
  });
}
