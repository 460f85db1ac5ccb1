// Turns a frame's tracks into shapes and HUD rows, as `capture.rs` describes.

import { add, axesAlong, axesOf, middle, norm, subtract } from "./vector.js";

/**
 * @typedef {object} Shape
 * @property {number} index Its place in the scene, which it keeps.
 * @property {string} kind
 * @property {boolean} isRod Whether it was told by its ends.
 * @property {boolean} isBackdrop
 * @property {number[]} colour Red, green, blue and opacity, from 0 to 1.
 * @property {number[]} position
 * @property {number[][]} axes
 * @property {number[]} size
 * @property {number[][]} points In the world's axes.
 * @property {number[]} triangles
 *
 * @typedef {{corner: number, style: number, isValue: boolean, text: string}} Row
 * @typedef {{shapes: Shape[], hasShapes: boolean, rows: Row[], background: number[]}} Picture
 */

const KINDS = ["sphere", "box", "cylinder", "arrow", "line", "mesh"];
const [VISIBLE, BACKDROP, ROD] = [1, 2, 4];
const BACKDROP_COARSENESS = 8;

const bits = new Uint32Array(1);
const float = new Float32Array(bits.buffer);
/** @param {number} code */
function floatOf(code) {
  bits[0] = code;
  return float[0];
}

/** @param {number} code */
const colourOf = (code) => [24, 16, 8, 0].map((shift) => ((code >>> shift) & 255) / 255);

/** @param {number[][]} tracks @returns {Picture} */
export function readPicture(tracks) {
  const [exponent, count, background] = tracks[0] ?? [0, 0, 0];
  const unit = 2 ** exponent;
  /** @type {number[][]} */ const places = [];
  /** @param {number[]} track @param {number} at */
  const place = (track, at) => {
    const own = [track[at + 1] * unit, track[at + 2] * unit, track[at + 3] * unit];
    places.push(track[at] > 0 ? places[places.length - track[at]] : own);
    return places[places.length - 1];
  };

  /** @type {Shape[]} */ const shapes = [];
  let next = 1;
  for (let index = 0; index < count; index++) {
    const track = tracks[next++];
    const [kind, flags, size] = [KINDS[track[0]], track[1], track.slice(3, 6).map(floatOf)];
    const [isBackdrop, isRod] = [(flags & BACKDROP) !== 0, (flags & ROD) !== 0];
    let position = place(track, 6);
    let axes;
    if (isRod) {
      const end = place(track, 10);
      const span = subtract(end, position);
      [position, axes, size[2]] = [middle(position, end), axesAlong(span), norm(span)];
    } else {
      axes = axesOf(track.slice(10));
    }
    /** @type {Shape} */
    const shape = { index, kind, isRod, isBackdrop, colour: colourOf(track[2]), position, axes, size, points: [], triangles: [] };
    if (kind === "line" || kind === "mesh") {
      const [xs, ys, zs, triangles] = tracks.slice(next, (next += 4));
      const step = isBackdrop ? unit * BACKDROP_COARSENESS : unit;
      const [x, y, z] = axes;
      shape.points = xs.map((_, i) => add(add(add(position, x, xs[i] * step), y, ys[i] * step), z, zs[i] * step));
      shape.triangles = triangles;
    }
    if (flags & VISIBLE) shapes.push(shape);
  }

  const rows = tracks.slice(next).map(([corner, style, isValue, ...text]) => (
    { corner, style, isValue: isValue === 1, text: String.fromCharCode(...text).replace(/[\n\r]/g, " ") }
  ));
  return { shapes, hasShapes: count > 0, rows, background: colourOf(background) };
}
