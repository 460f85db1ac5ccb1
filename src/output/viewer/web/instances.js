// Sorts shapes into batches of unit solids.

import { add, axesAlong, dot, middle, norm, subtract } from "./vector.js";

/** An instance is three scaled axes, a centre and a colour. */
export const INSTANCE_LENGTH = 16;

/** @typedef {{solid: string, instances: number[]}} Batch */

/**
 * The opaque solids as a batch for each kind, and the translucent ones singly with their depth.
 * @param {import("./picture.js").Shape[]} shapes
 * @param {import("./camera.js").View} view
 * @param {number} pixelAngle The angle that a pixel covers.
 */
export function batchesOf(shapes, view, pixelAngle) {
  /** @type {Map<string, Batch>} */ const opaque = new Map();
  /** @type {(Batch & {depth: number})[]} */ const translucent = [];

  /** @param {string} solid @param {number[]} position @param {number[][]} axes @param {number[]} size @param {number[]} colour */
  function put(solid, position, axes, size, colour) {
    const centre = subtract(position, view.target);
    const depth = view.distance - dot(centre, view.back);
    /** @type {Batch} */
    const batch = (colour[3] === 1 && opaque.get(solid)) || { solid, instances: [] };
    if (colour[3] === 1) opaque.set(solid, batch);
    else translucent.push({ ...batch, depth });
    // A long cable is far thinner than a pixel, and must still be seen.
    const pixel = Math.abs(depth) * pixelAngle;
    const least = solid === "sphere" ? 4 * pixel : solid === "box" ? 0.01 * pixel : 1.8 * pixel;
    axes.forEach(([x, y, z], axis) => {
      const length = Math.max(size[axis], axis === 2 && solid !== "sphere" ? 0.01 * pixel : least);
      batch.instances.push(x * length, y * length, z * length);
    });
    batch.instances.push(...centre, ...colour);
  }

  for (const { kind, position, axes, size, colour, points } of shapes) {
    const [width, breadth, length] = size;
    if (kind === "line") {
      for (let end = 1; end < points.length; end++) {
        const span = subtract(points[end], points[end - 1]);
        put("cylinder", middle(points[end], points[end - 1]), axesAlong(span), [0, 0, norm(span)], colour);
      }
    } else if (kind === "arrow" && length > 0) {
      const head = Math.min(6 * width, 0.5 * length);
      put("cylinder", add(position, axes[2], -head / 2), axes, [width, breadth, length - head], colour);
      put("cone", add(position, axes[2], (length - head) / 2), axes, [2.8 * width, 2.8 * breadth, head], colour);
    } else if (kind !== "arrow" && kind !== "mesh" && norm(size) > 0) {
      put(kind, position, axes, size, colour);
    }
  }
  return { opaque: [...opaque.values()], translucent };
}
