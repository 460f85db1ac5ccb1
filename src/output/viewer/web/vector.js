// Vectors of three numbers.

/** @typedef {number[]} Vector */

/** `a + factor * b`. @param {Vector} a @param {Vector} b */
export const add = (a, b, factor = 1) => [a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]];
/** @param {Vector} a @param {Vector} b */
export const subtract = (a, b) => add(a, b, -1);
/** @param {Vector} a @param {number} factor */
export const scale = (a, factor) => [a[0] * factor, a[1] * factor, a[2] * factor];
/** @param {Vector} a @param {Vector} b */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @param {Vector} a @param {Vector} b */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @param {Vector} a */
export const norm = (a) => Math.sqrt(dot(a, a));
/** @param {Vector} a */
export const unit = (a) => scale(a, 1 / (norm(a) || 1));
/** @param {Vector} a @param {Vector} b */
export const middle = (a, b) => scale(add(a, b), 0.5);
/** `part` of the way from `a` to `b`. @param {Vector} a @param {Vector} b @param {number} part */
export const mix = (a, b, part) => add(a, subtract(b, a), part);

/** The axes that a quaternion (x, y, z, w) of any length turns the world's into. @param {number[]} quaternion */
export function axesOf([x, y, z, w]) {
  const s = 2 / (x * x + y * y + z * z + w * w);
  return [
    [1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)],
    [s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)],
    [s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)],
  ];
}

/** Right-handed axes whose third lies along `span`. @param {Vector} span */
export function axesAlong(span) {
  const z = norm(span) > 0 ? unit(span) : [0, 0, 1];
  const x = unit(cross(Math.abs(z[2]) < 0.9 ? [0, 0, 1] : [0, 1, 0], z));
  return [x, cross(z, x), z];
}
