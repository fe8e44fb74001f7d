// The answer to a route or a reach, with the SQL that gives it.

import { attempt } from "./activity.js";
import { byId, element, facts, note, swatches } from "./elements.js";
import { REACH_COLORS } from "./map/paint.js";
import * as words from "./words.js";

export function showRoute(route) {
  const { failure, cost, length_m, unit, snap_m, roads, depart_at, arrive_at } = route;
  if (failure) {
    return show(route, "No way", element("p", "", failure.message), note(failure.hint));
  }
  // On the lattice, smoothing shortens the line, but the cost stays that of its cells.
  const isLength = route.isOnLattice && unit === "m";
  const headline = isLength ? words.length(length_m) : words.cost(cost, unit);
  const inFull = `${words.number(cost)} ${unit ?? ""}`.trim();
  const rows = [
    inFull !== headline && ["cost", inFull],
    words.length(length_m) !== headline && ["length", words.length(length_m)],
    depart_at && ["departs", words.moment(depart_at)],
    arrive_at && ["arrives", words.moment(arrive_at)],
    roads?.length && ["by", roads.join(", ")],
    ["cells", words.number(route.cell_count)],
    snap_m && ["a place moved by", words.length(snap_m)],
  ];
  show(route, headline, facts(rows));
}

export function showReach(reach) {
  const { cell_count, max_cost, snap_m, unit, bands, depart_at } = reach;
  const key = REACH_COLORS.map((color, band) => {
    return [color, `≤ ${words.limit((max_cost * (band + 1)) / REACH_COLORS.length, unit)}`];
  });
  const rows = [
    depart_at && ["departs", words.moment(depart_at)],
    bands && ["cells", words.number(cell_count)],
    snap_m && ["the start moved by", words.length(snap_m)],
  ];
  const headline = bands
    ? `Within ${words.limit(max_cost, unit)}`
    : words.count(cell_count, "cell");
  show(reach, headline, swatches(key), facts(rows));
}

export function hideAnswer() {
  byId("result").hidden = true;
}

function show({ sql, warnings, failure }, headline, ...details) {
  byId("result").hidden = false;
  byId("result").classList.toggle("failed", Boolean(failure));
  byId("headline").textContent = headline;
  byId("details").replaceChildren(...details, ...warnings.map(note));
  byId("sql").textContent = sql;
  byId("copy").textContent = "Copy";
}

async function copySql() {
  await navigator.clipboard.writeText(byId("sql").textContent);
  byId("copy").textContent = "Copied";
}

byId("copy").onclick = () => attempt(copySql);
byId("query").open = matchMedia("(min-width: 641px) and (min-height: 740px)").matches;
