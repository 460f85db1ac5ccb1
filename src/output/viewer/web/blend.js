// Shapes between two frames, so that slow or thinned playback stays smooth.

import { axesAlong, cross, dot, mix, norm, scale, unit } from "./vector.js";

/** @typedef {import("./picture.js").Shape} Shape */

/**
 * The shapes of one frame, moved `part` of the way to the next.
 * @param {Shape[]} shapes @param {Shape[]} later @param {number} part
 */
export function blend(shapes, later, part) {
  const byIndex = new Map(later.map((shape) => [shape.index, shape]));
  return shapes.map((from) => {
    const to = byIndex.get(from.index);
    if (!to || to.points.length !== from.points.length) return from;
    const points = from.points.map((point, index) => mix(point, to.points[index], part));
    const shape = { ...from, points, position: mix(from.position, to.position, part), size: mix(from.size, to.size, part) };
    if (from.isRod && to.isRod) {
      // Its ends move in straight lines, so they stay on the knots.
      const span = mix(scale(from.axes[2], from.size[2]), scale(to.axes[2], to.size[2]), part);
      [shape.axes, shape.size[2]] = [axesAlong(span), norm(span)];
    } else if (from.axes.every((axis, index) => dot(axis, to.axes[index]) > 0)) {
      // Past a quarter turn there is no telling which way it went.
      const z = unit(mix(from.axes[2], to.axes[2], part));
      const x = unit(cross(mix(from.axes[1], to.axes[1], part), z));
      shape.axes = [x, cross(z, x), z];
    }
    return shape;
  });
}
