// The view as it is kept in the URL, after the #. What cannot be read is passed over.

import { queryOf } from "./api.js";

const text = (value) => value || null;
const number = (value) => (value && Number.isFinite(+value) ? +value : null);
const flag = (value) => value === "true";
const oneOf = (choices) => (value) => (choices.includes(value) ? value : choices[0]);

function place(value) {
  const numbers = value?.split(",").map(number);
  return numbers?.length === 2 && !numbers.includes(null) ? numbers : null;
}

/** In UTC, unless it names a zone. */
function time(value) {
  const inUtc = /T[\d:.]+$/.test(value) ? `${value}Z` : value;
  return Number.isNaN(Date.parse(inUtc)) ? null : inUtc;
}

const READERS = {
  map: text,
  at: place,
  span_m: number,
  heading: number,
  layer: text,
  time,
  low: number,
  high: number,
  as_classes: flag,
  mode: oneOf([null, "reach"]),
  search: oneOf([null, "ground", "lattice"]),
  profile: text,
  start: place,
  end: place,
  depart_at: time,
  smooth: flag,
  max_cost: number,
};

export const BOOKMARKED = [...Object.keys(READERS), "scenario"];

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const fields = Object.fromEntries(
    Object.entries(READERS).map(([name, read]) => [name, read(given.get(name))]),
  );
  fields.scenario = [...new Set(given.getAll("scenario"))].filter(Boolean);
  // A bookmark with a start and no `search` is from a release that had only the lattice.
  fields.search ??= fields.start ? "lattice" : "ground";
  return fields;
}

export function writeAddress(view) {
  const query = queryOf(Object.fromEntries(BOOKMARKED.map((name) => [name, view[name]])));
  history.replaceState(null, "", `#${query}`.replaceAll("%2C", ",").replaceAll("%3A", ":"));
}
