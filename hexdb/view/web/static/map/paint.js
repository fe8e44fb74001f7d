// A tile's values, turned into one color for each part.

import { clamp } from "./vectors.js";

export const REACH_COLORS = ["#fff07a", "#fdc24f", "#f98e4a", "#e8586b", "#b03a94"];

const REACH_OPACITY = 0.8;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
const SHADE = 0.26;
const PLAIN_CELL = [233, 236, 240];

/**
 * RGBA images, one after the other: the cells, and then each slot of an edge or corner layer.
 * Alpha is 0 for a cell outside the map, and for an edge or corner with no value. Where a layer
 * hides the terrain, it is a half for water, so that the coast can be drawn.
 */
export function paint(tile, { map, legend, reach }) {
  const { stored, values, land, costs } = tile.arrays;
  const count = stored.length;
  const isOfCells = (legend.kind ?? "cell") === "cell";
  const pixels = new Uint8ClampedArray(4 * (count + (isOfCells ? 0 : values.length)));
  const isTerrain = legend.type === "terrain";
  const colorOf = isTerrain ? terrain(tile, map, legend) : layer(values, legend);
  const noData = rgb(legend.no_data);
  const bands = REACH_COLORS.map(rgb);
  const put = (place, color, alpha = 255) => pixels.set([...color, alpha], 4 * place);

  for (let k = 0; k < count; k++) {
    if (!stored[k]) continue;
    let color = isOfCells ? (colorOf(k) ?? noData) : PLAIN_CELL;
    if (costs?.[k] >= 0) {
      const band = Math.ceil((bands.length * costs[k]) / reach.max_cost) - 1 || 0;
      color = mix(color, bands[clamp(band, 0, bands.length - 1)], REACH_OPACITY);
    }
    put(k, color, !isTerrain && land[k] < 0.5 ? 128 : 255);
  }
  for (let k = 0; !isOfCells && k < values.length; k++) {
    const color = colorOf(k);
    if (color) put(count + k, color);
  }
  return pixels;
}

function terrain({ arrays, stride }, map, legend) {
  const { values, land, relief } = arrays;
  const [landColor, waterColor] = [ramp(legend.land), ramp(legend.water, 1)];
  // Height differences grow about as the root of the distance, so relief shows at any detail.
  const range = legend.land.high - (legend.water.low || legend.land.low);
  const share = (stride * map.spacing_m) / (map.area?.radius_m ?? map.unit_m);
  const steep = 0.4 * range * Math.sqrt(share) || 1;
  return (k) => {
    const isWater = land[k] < 0.5;
    if (Number.isNaN(values[k])) return isWater ? waterColor(0) : null;
    const facing = Math.tanh(relief[k] / steep);
    const light = 1 + (isWater || facing > 0 ? SHADE / 2 : SHADE) * facing;
    return (isWater ? waterColor : landColor)(values[k]).map((c) => c * light);
  };
}

function layer(values, legend) {
  if (legend.type === "ramp") {
    const colorOf = ramp(legend.ramp);
    return (k) => (Number.isNaN(values[k]) ? null : colorOf(values[k]));
  }
  const colors = new Map(legend.classes.map(({ value, color }) => [value, rgb(color)]));
  return (k) => (Number.isNaN(values[k]) ? null : (colors.get(values[k]) ?? unlisted(values[k])));
}

/** A color of its own for a class that the legend has no room for. */
function unlisted(value) {
  const angle = 2 * Math.PI * ((value * GOLDEN_RATIO) % 1);
  return [0, 1, 2].map((third) => 165 + 70 * Math.cos(angle + (2 * Math.PI * third) / 3));
}

/** A function from values to colors. If the ramp has no length, all lie at `level`, 0 to 1. */
function ramp({ low, high, colors }, level = 0) {
  const stops = colors.map(rgb);
  return (value) => {
    const place =
      (high > low ? clamp((value - low) / (high - low), 0, 1) : level) * (stops.length - 1);
    const stop = Math.min(Math.floor(place), stops.length - 2);
    return mix(stops[stop], stops[stop + 1], place - stop);
  };
}

const rgb = (hex) => [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
const mix = (from, to, share) => from.map((value, k) => value + (to[k] - value) * share);
