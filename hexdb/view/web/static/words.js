// Numbers as people read them.

const digits = (count) => new Intl.NumberFormat("en-US", { maximumSignificantDigits: count });
const [FOUR_DIGITS, WHOLE] = [
  digits(4),
  new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }),
];

export function number(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size && size < 1e-4)) return value.toExponential(2);
  return (size >= 1000 ? WHOLE : FOUR_DIGITS).format(value + 0).replace("-", "−");
}

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function length(meters) {
  return meters >= 1000 ? `${number(meters / 1000)} km` : `${number(meters)} m`;
}

export function duration(seconds) {
  if (seconds < 60) return `${number(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (!hours) return `${minutes} min`;
  return minutes % 60 && hours < 100
    ? `${hours} h ${minutes % 60} min`
    : `${number(Math.round(minutes / 60))} h`;
}

/** In a profile's unit, which is null for one of the user's own. */
export function cost(value, unit) {
  if (unit === "m") return length(value);
  if (unit === "s") return duration(value);
  return unit === "steps" ? count(value, "step") : number(value);
}
