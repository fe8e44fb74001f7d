// Where the labels of roads go: each once, beside its road, and as many as fit.

const MOST_LABELS = 40;
const HEIGHT = 14;
const GAP = 4;
const LEAST_ROAD_PIXELS = 20; // a road that looks any shorter goes without

export function placeLabels(roads, pen, widthOf) {
  const { width, height } = pen.camera;
  const isInView = ([x, y]) => x > 0 && x < width && y > 0 && y < height;
  const placed = new Map();
  for (const { label: text, lines } of roads) {
    if (!text || placed.has(text) || placed.size === MOST_LABELS) continue;
    const pixels = lines.flatMap((line) => pen.pixels(line)).filter(isInView);
    const label = pixels.length > 1 && beside(pixels, widthOf(text));
    if (label && ![...placed.values()].some((other) => overlap(label, other))) {
      placed.set(text, { text, ...label });
    }
  }
  return placed.values();
}

/** A box that is off a line's middle, by just enough to clear it. */
function beside(pixels, width) {
  const [[firstX, firstY], [lastX, lastY]] = [pixels[0], pixels.at(-1)];
  if (Math.hypot(lastX - firstX, lastY - firstY) < LEAST_ROAD_PIXELS) return null;
  const middle = pixels.length >> 1;
  const [[fromX, fromY], [toX, toY]] = pixels.slice(middle - 1, middle + 1);
  const slope = Math.atan((toY - fromY) / (toX - fromX)) || 0;
  const [sine, cosine] = [Math.sin(slope), Math.cos(slope)];
  const away = GAP + (width * Math.abs(sine) + HEIGHT * cosine) / 2;
  return { x: (fromX + toX) / 2 + away * sine, y: (fromY + toY) / 2 - away * cosine, width };
}

function overlap(a, b) {
  return Math.abs(a.x - b.x) < (a.width + b.width) / 2 + GAP && Math.abs(a.y - b.y) < HEIGHT;
}
