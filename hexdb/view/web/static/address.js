// The view as it is kept in the URL, after the #. What cannot be read is passed over.

const text = (value) => value || null;
const number = (value) => (value && Number.isFinite(+value) ? +value : null);
const flag = (value) => value === "true" || null;

function place(value) {
  const numbers = value?.split(",").map(number);
  return numbers?.length === 2 && !numbers.includes(null) ? numbers : null;
}

const READERS = {
  map: text,
  at: place,
  span_m: number,
  heading: number,
  layer: text,
  low: number,
  high: number,
  mode: (value) => (value === "reach" ? value : null),
  profile: text,
  scenario: text,
  start: place,
  end: place,
  smooth: flag,
  max_cost: number,
};

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(
    Object.entries(READERS).map(([name, read]) => [name, read(given.get(name))]),
  );
}

export function writeAddress(view) {
  const names = Object.keys(READERS).filter((name) => view[name] != null);
  const query = new URLSearchParams(names.map((name) => [name, view[name]]));
  history.replaceState(null, "", `#${query}`.replaceAll("%2C", ","));
}
