// What the colors mean.

import { byId, element, swatch } from "./elements.js";
import { markColor, ODD_COLOR } from "./overlay.js";
import * as words from "./words.js";

const ODD_NAMES = { 3: "triangle", 4: "square", 5: "pentagon" };

export function showLegend(legend) {
  byId("legend").replaceChildren(...(legend.type === "terrain" ? terrain(legend) : layer(legend)));
  byId("limits").hidden = legend.type !== "ramp";
}

/** The key to what is drawn over the cells. */
export function showKey(map, { marks, is_complete }) {
  const [odd] = map.odd_cells;
  byId("key").replaceChildren(
    ...(odd ? [swatch(ODD_COLOR, ODD_NAMES[odd.sides])] : []),
    ...marks.map(({ kind }) => swatch(markColor(kind), kind)),
    ...(is_complete ? [] : [element("span", "note", "Zoom in to see every mark.")]),
  );
}

function terrain({ water, land }) {
  const meters = (value) => `${words.number(Number(value.toPrecision(3)))} m`;
  const ramps = [water, land].filter(({ low, high }) => high > low);
  if (!ramps.length) {
    return [
      swatches([
        [land.colors[0], "land"],
        [water.colors.at(-1), "water"],
      ]),
    ];
  }
  const ticks = [ramps[0].low, ...ramps.map(({ high }) => high)];
  return [scale(ramps, ticks.map(meters))];
}

function layer({ type, classes, ramp, no_data, kind }) {
  const missing = kind === "cell" ? [[no_data, "no value"]] : [];
  if (type === "classes") {
    return [swatches([...classes.map(({ color, name }) => [color, name]), ...missing])];
  }
  const { low, high, colors } = ramp;
  if (low === high) return [swatches([[colors[0], words.number(low)], ...missing])];
  return [scale([ramp], [low, (low + high) / 2, high].map(words.number)), swatches(missing)];
}

function scale(ramps, ticks) {
  const bars = ramps.map(({ colors }) => {
    const bar = element("div", "bar");
    bar.style.background = `linear-gradient(to right, ${colors})`;
    return bar;
  });
  const labels = ticks.map((text) => element("span", "", text));
  return element("div", "", element("div", "ramps", ...bars), element("div", "ticks", ...labels));
}

export function swatches(entries) {
  return element("div", "swatches", ...entries.map((entry) => swatch(...entry)));
}
