// Numbers and times as people read them.

export const SECONDS = new Map([
  ["s", 1],
  ["min", 60],
  ["h", 3600],
]);

/** To so many significant digits, but never rounded before the point. */
export function number(value, digits = 4) {
  const size = Math.abs(value);
  const isExtreme = size >= 1e16 || (size && size < 1e-4);
  const whole = isExtreme ? 0 : String(Math.floor(size)).length;
  const style = {
    notation: isExtreme ? "scientific" : "standard",
    maximumSignificantDigits: Math.max(digits, whole),
  };
  return (value + 0).toLocaleString("en-US", style).replaceAll("-", "−").replace("E", "e");
}

/** The digits that tell apart the values from low to high. */
export function digitsFor(low, high) {
  const fineness = Math.max(Math.abs(low), Math.abs(high)) / (high - low);
  return high > low ? Math.min(Math.max(Math.ceil(Math.log10(fineness)) + 2, 4), 17) : 7;
}

export const count = (value, noun, digits) =>
  `${number(value, digits)} ${noun}${value === 1 ? "" : "s"}`;

export function length(meters, digits) {
  return meters >= 1000 ? `${number(meters / 1000, digits)} km` : `${number(meters, digits)} m`;
}

/** In two units at most. */
export function duration(seconds) {
  if (seconds < 59.5) return `${number(seconds)} s`;
  if (seconds < 100 * 3600) return exactDuration(roundTo(seconds < 3600 ? 1 : 60, seconds));
  const hours = Math.round(seconds / 3600);
  return spell({ d: Math.floor(hours / 24), h: hours % 24 });
}

function exactDuration(given) {
  const seconds = Number(given.toPrecision(12));
  const [h, min] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return spell({ h, min, s: seconds % 60 }) || "0 s";
}

/** In a profile's unit, which may be null. */
export function cost(value, unit, digits) {
  if (unit === "m") return length(value, digits);
  if (SECONDS.has(unit)) return duration(value * SECONDS.get(unit));
  if (unit === "steps") return count(value, "step", digits);
  return `${number(value, digits)} ${unit ?? ""}`.trim();
}

/** A cost that bounds a band, and so is not rounded. */
export function limit(value, unit) {
  return SECONDS.has(unit) ? exactDuration(value * SECONDS.get(unit)) : cost(value, unit, 12);
}

/** A function that writes moments in UTC, as finely as some given ones need. */
export function clockFor(moments) {
  const isEvery = (ms) => moments.every((moment) => Date.parse(moment) % ms === 0);
  const end = isEvery(86_400_000) ? -14 : isEvery(60_000) ? -8 : isEvery(1000) ? -5 : -1;
  return (moment) => {
    const text = new Date(moment).toISOString().slice(0, end);
    return text.replace(/T(.+)/, " $1 UTC");
  };
}

/** To the minute. */
export function moment(time) {
  const minute = roundTo(60_000, Date.parse(time));
  return `${new Date(minute).toISOString().slice(0, -8).replace("T", " ")} UTC`;
}

const roundTo = (step, value) => step * Math.round(value / step);

function spell(amounts) {
  const parts = Object.entries(amounts).filter(([, amount]) => amount);
  return parts.map(([unit, amount]) => `${number(amount, 6)} ${unit}`).join(" ");
}
