// The unit solids, and meshes made ready to draw.

import { add, cross, subtract, unit } from "./vector.js";

/** A position and a normal for each vertex. @typedef {{vertices: number[], indices: number[]}} Geometry */

/**
 * Turns a profile about the z axis.
 * @param {number[][]} profile The radius and z of each ring, and those of its normal.
 * @param {number} sides
 * @returns {Geometry}
 */
function lathe(profile, sides) {
  /** @type {Geometry} */ const geometry = { vertices: [], indices: [] };
  profile.forEach(([radius, z, outward, along], ring) => {
    const [lastRadius, lastZ] = profile[ring - 1] ?? [radius, z];
    for (let side = 0; side < sides; side++) {
      const [cos, sin] = [Math.cos((2 * Math.PI * side) / sides), Math.sin((2 * Math.PI * side) / sides)];
      geometry.vertices.push(radius * cos, radius * sin, z, outward * cos, outward * sin, along);
      const [a, b] = [ring * sides + side, ring * sides + ((side + 1) % sides)];
      if (lastRadius !== radius || lastZ !== z) geometry.indices.push(a - sides, b - sides, b, a - sides, b, a);
    }
  });
  return geometry;
}

function box() {
  /** @type {Geometry} */ const geometry = { vertices: [], indices: [] };
  for (let face = 0; face < 6; face++) {
    const sign = face < 3 ? 1 : -1;
    /** @param {number[]} vector */
    const turned = (vector) => vector.map((_, axis) => vector[(axis + face) % 3]);
    for (const [u, v] of [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]) {
      geometry.vertices.push(...turned([sign * u, v, sign / 2]), ...turned([0, 0, sign]));
    }
    geometry.indices.push(...[0, 1, 2, 0, 2, 3].map((corner) => 4 * face + corner));
  }
  return geometry;
}

/** Solids that fill a unit cube. @param {number} sides @returns {Record<string, Geometry>} */
export function solids(sides) {
  const meridian = Array.from({ length: sides / 2 + 1 }, (_, ring) => {
    const [outward, along] = [Math.sin((2 * Math.PI * ring) / sides), -Math.cos((2 * Math.PI * ring) / sides)];
    return [outward / 2, along / 2, outward, along];
  });
  const base = [[0, -0.5, 0, -1], [0.5, -0.5, 0, -1]];
  return {
    sphere: lathe(meridian, sides),
    box: box(),
    cylinder: lathe([...base, [0.5, -0.5, 1, 0], [0.5, 0.5, 1, 0], [0.5, 0.5, 0, 1], [0, 0.5, 0, 1]], sides),
    cone: lathe([...base, [0.5, -0.5, 1, 0.5], [0, 0.5, 1, 0.5]], sides),
  };
}

/**
 * A mesh measured from `origin`. A backdrop has smooth normals; the rest have none, and are faceted.
 * @param {import("./picture.js").Shape} shape
 * @param {number[]} origin
 * @returns {Geometry}
 */
export function meshGeometry({ points, triangles, isBackdrop }, origin) {
  const normals = points.map(() => [0, 0, 0]);
  for (let at = 0; isBackdrop && at < triangles.length; at += 3) {
    const [a, b, c] = [triangles[at], triangles[at + 1], triangles[at + 2]];
    const normal = cross(subtract(points[b], points[a]), subtract(points[c], points[a]));
    // Triangles may wind either way, so each normal is taken upward.
    for (const corner of [a, b, c]) normals[corner] = add(normals[corner], normal, normal[2] > 0 ? -1 : 1);
  }
  /** @type {number[]} */ const vertices = [];
  points.forEach((point, index) => vertices.push(...subtract(point, origin), ...unit(normals[index])));
  return { vertices, indices: triangles };
}
