// The controls beside the map, and the result of a route or a reach.

import { track } from "./activity.js";
import { byId, element, facts, offer } from "./elements.js";
import { swatches } from "./legend.js";
import { REACH_COLORS } from "./paint.js";
import * as words from "./words.js";

const FAILURES = {
  unreachable: ["No way", "Nothing that this profile can use joins the two places."],
  off_map: ["Off the map", "A place has no cell near it that this profile can use."],
};

export class Panel {
  /** `change` is called with the fields of the view that the user sets. */
  constructor({ maps, may_edit }, map, view, change) {
    this.map = map;
    document.title = `${map.name} · hexdb`;
    byId("access").textContent = may_edit ? "editing" : "read-only";
    byId("access").classList.toggle("editing", may_edit);
    for (const tool of document.querySelectorAll(".edits")) tool.hidden = !may_edit;
    const apart = words.length(Number(map.spacing_m.toPrecision(3)));
    byId("summary").textContent =
      `${words.count(map.cell_count, "cell")}, ${apart} apart · ${map.shape}`;

    const layers = map.layers.map(({ name, kind }) => [
      name,
      kind === "cell" ? name : `${name} (${kind}s)`,
    ]);
    offer(
      byId("map"),
      maps.map((name) => [name]),
      map.name,
    );
    offer(byId("layer"), [["", "terrain"], ...layers], view.layer);
    offer(
      byId("profile"),
      map.profiles.map(({ name }) => [name]),
      view.profile,
    );
    const scenarios = [...new Set([...map.scenarios, view.scenario])].filter(Boolean);
    offer(byId("scenario"), [["", "none"], ...scenarios.map((name) => [name])], view.scenario);
    byId("scenario").parentElement.hidden = !scenarios.length;

    for (const name of ["layer", "profile", "scenario"]) {
      byId(name).onchange = ({ target }) => change({ [name]: target.value || null });
    }
    for (const name of ["low", "high"]) {
      byId(name).onchange = ({ target }) =>
        change({ [name]: target.value ? target.valueAsNumber : null });
    }
    byId("map").onchange = ({ target }) => (location.hash = `map=${target.value}`);
    byId("tools").onchange = ({ target }) => change({ tool: target.value });
    byId("smooth").onchange = ({ target }) => change({ smooth: target.checked || null });
    byId("limit").onchange = ({ target }) => {
      if (!target.reportValidity()) return;
      change({ max_cost: target.value ? target.valueAsNumber * this.#limitUnit[1] : null });
    };
    byId("clear").onclick = () => change({ start: null, end: null });
    byId("copy").onclick = () => track(copySql());
  }

  /** The name and the size of the unit in which a limit is typed. */
  get #limitUnit() {
    const isFine = this.map.spacing_m < 100;
    const units = { m: isFine ? ["m", 1] : ["km", 1000], s: isFine ? ["min", 60] : ["h", 3600] };
    return units[this.unit] ?? [this.unit, 1];
  }

  showView(view) {
    this.unit = this.map.profiles.find(({ name }) => name === view.profile).unit;
    const isReach = view.mode === "reach";
    const [unitName, unitSize] = this.#limitUnit;
    document.querySelector(`#tools [value=${view.tool}]`).checked = true;
    byId("prompt").textContent = prompt(view);
    for (const name of ["low", "high"]) byId(name).value = view[name] ?? "";
    byId("smooth").checked = view.smooth;
    byId("smooth").parentElement.hidden = isReach;
    byId("limit").parentElement.hidden = !isReach;
    byId("limit").value =
      view.max_cost === null ? "" : Number((view.max_cost / unitSize).toPrecision(12));
    byId("limit-name").textContent = unitName ? `Limit (${unitName})` : "Limit";
  }

  showRoute(route) {
    if (route.status !== "ok") {
      const [headline, reason] = FAILURES[route.status];
      return this.#showResult(headline, route.sql, element("p", "note", reason));
    }
    const rows = [
      ["cost", words.number(route.cost) + (this.unit ? ` ${this.unit}` : "")],
      ["length", words.length(route.length_m)],
      ["cells", words.number(route.cell_count)],
    ];
    if (route.snap_m) rows.push(["a place moved by", words.length(route.snap_m)]);
    // Smoothing shortens the line, but the cost stays that of the path from cell to cell.
    const headline =
      this.unit === "m" ? words.length(route.length_m) : words.cost(route.cost, this.unit);
    this.#showResult(headline, route.sql, facts(rows));
  }

  showReach({ cell_count, max_cost, sql }) {
    const bands = REACH_COLORS.map((color, k) => {
      return [color, `≤ ${words.cost((max_cost * (k + 1)) / REACH_COLORS.length, this.unit)}`];
    });
    this.#showResult(words.count(cell_count, "cell"), sql, swatches(bands));
  }

  hideResult() {
    byId("result").hidden = true;
  }

  #showResult(headline, sql, details) {
    byId("headline").textContent = headline;
    byId("details").replaceChildren(details);
    byId("sql").textContent = sql;
    byId("copy").textContent = "Copy";
    byId("result").hidden = false;
  }
}

function prompt({ tool, start, end }) {
  if (tool === "wall" || tool === "door") return `Click an edge to add or remove a ${tool}.`;
  if (tool === "reach") return "Click a place to see how far you get from it.";
  if (!start) return "Click where the route starts.";
  return end ? "Drag A or B, or click to start again." : "Now click where it ends.";
}

async function copySql() {
  await navigator.clipboard.writeText(byId("sql").textContent);
  byId("copy").textContent = "Copied";
}
