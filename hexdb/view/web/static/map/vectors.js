// Points in space, as [x, y, z].

export const dot = (p, q) => p[0] * q[0] + p[1] * q[1] + p[2] * q[2];
export const minus = (p, q) => [p[0] - q[0], p[1] - q[1], p[2] - q[2]];
export const distance = (p, q) => Math.hypot(...minus(p, q));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** a·p + b·q */
export function combine(a, p, b, q) {
  return [a * p[0] + b * q[0], a * p[1] + b * q[1], a * p[2] + b * q[2]];
}
