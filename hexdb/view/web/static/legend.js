// What the colors mean.

import { byId, element, note, swatches } from "./elements.js";
import * as words from "./words.js";

const MOST_TICK_LETTERS = 36;

/** It has the fields of the server's answer. `ramp` may be changed, while `fullRamp` stays. */
export class Legend {
  #lowest = Infinity;
  #highest = -Infinity;
  #hasOtherClasses = false;

  /** `field` is the layer's description. The terrain has none. */
  constructor(answer, field, as_classes) {
    Object.assign(this, answer, { field, as_classes, fullRamp: answer.ramp });
    if (this.ramp && !this.is_empty)
      [this.#lowest, this.#highest] = [this.ramp.low, this.ramp.high];
  }

  get isEmpty() {
    return this.type === "ramp" && this.#lowest > this.#highest;
  }

  isFor({ layer, as_classes }) {
    return layer === (this.field?.name ?? null) && as_classes === this.as_classes;
  }

  /** A large map's legend is made from a sample, so a tile may bring values that it lacks. */
  notice(values) {
    const known = values.filter((value) => !Number.isNaN(value));
    if (this.classes && !this.#hasOtherClasses) {
      const listed = new Set(this.classes.map(({ value }) => value));
      this.#hasOtherClasses = known.some((value) => !listed.has(value));
      if (this.#hasOtherClasses) this.show();
    } else if (this.ramp && known.some((value) => value < this.#lowest || value > this.#highest)) {
      this.#lowest = Math.min(this.#lowest, ...known);
      this.#highest = Math.max(this.#highest, ...known);
      this.show();
    }
  }

  show() {
    const parts = !this.field ? this.#terrain() : this.classes ? this.#classes() : this.#ramp();
    byId("legend").replaceChildren(...parts.filter(Boolean));
    byId("limits").hidden = !this.ramp || this.isEmpty;
  }

  get #missing() {
    return this.kind === "cell" ? [[this.no_data, "no value"]] : [];
  }

  #terrain() {
    const { water, land } = this;
    const ramps = [water, land].filter(({ low, high }) => high > low);
    if (!ramps.length) {
      return [
        swatches([
          [land.colors[0], "land"],
          [water.colors.at(-1), "water"],
        ]),
      ];
    }
    const heights = [ramps[0].low, ...ramps.map(({ high }) => high)];
    const digits = words.digitsFor(heights[0], heights.at(-1));
    const ticks = heights.map((meters) => `${words.number(meters, digits)} m`);
    return [scale(ramps, ticks)];
  }

  #classes() {
    return [
      swatches([...this.classes.map(({ color, name }) => [color, name]), ...this.#missing]),
      this.#hasOtherClasses && note("There are more classes. Look at a cell to see its own."),
    ];
  }

  #ramp() {
    const { name, unit } = this.field;
    if (this.isEmpty) return [note(`${name} has no values. Fill it with 'hexdb ingest'.`)];
    const { low, high, colors } = this.ramp;
    const spell = (value) => words.number(value, words.digitsFor(low, high));
    const withUnit = (value) => `${spell(value)} ${unit ?? ""}`.trim();
    const [isBelow, isAbove] = [this.#lowest < low, this.#highest > high];
    const range = `Values run from ${spell(this.#lowest)} to ${withUnit(this.#highest)}.`;
    const beyond = (isBelow || isAbove) && note(range);
    if (low === high) return [swatches([[colors[0], withUnit(low)], ...this.#missing]), beyond];

    const ticks = [
      (isBelow ? "≤ " : "") + spell(low),
      spell(low / 2 + high / 2),
      (isAbove ? "≥ " : "") + withUnit(high),
    ];
    if (ticks.join("").length > MOST_TICK_LETTERS) ticks.splice(1, 1);
    return [scale([this.ramp], ticks, isBelow, isAbove), beyond, swatches(this.#missing)];
  }
}

function scale(ramps, ticks, isBelow = false, isAbove = false) {
  const bars = element("div", "ramps", ...ramps.map(bar));
  bars.classList.toggle("below", isBelow);
  bars.classList.toggle("above", isAbove);
  const labels = ticks.map((text) => element("span", "", text));
  return element("div", "", bars, element("div", "ticks", ...labels));
}

function bar({ colors }) {
  const made = element("div", "");
  made.style.background = `linear-gradient(to right, ${colors})`;
  return made;
}
