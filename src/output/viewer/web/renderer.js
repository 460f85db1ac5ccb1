// Draws a picture with WebGL2.

import { HALF_FIELD } from "./camera.js";
import { matchScreen } from "./dom.js";
import { meshGeometry, solids } from "./geometry.js";
import { batchesOf, INSTANCE_LENGTH } from "./instances.js";
import { GRID, SOLID } from "./shaders.js";
import { dot, subtract } from "./vector.js";

/** @typedef {{vertices: WebGLBuffer, indices: WebGLBuffer, count: number}} Model */

/** A batch of more solids than this gets coarse ones and no shadows. */
const CROWD = 300;
const UNMOVED = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0];

/** The side of a cell of the grid: 1, 2 or 5 times a power of ten. @param {number} distance */
export function gridSpacing(distance) {
  const power = 10 ** Math.floor(Math.log10(distance / 14));
  return power * ([5, 2].find((step) => step * power <= distance / 14) ?? 1);
}

export class Renderer {
  /** @param {HTMLCanvasElement} canvas @param {WebGL2RenderingContext} gl */
  constructor(canvas, gl) {
    this.canvas = canvas;
    this.gl = gl;
    this.solidProgram = this.link(SOLID);
    this.gridProgram = this.link(GRID);
    this.layout = gl.createVertexArray();
    this.instances = gl.createBuffer();
    this.mesh = this.load({ vertices: [], indices: [] });
    /** @param {number} sides */
    const models = (sides) => Object.fromEntries(Object.entries(solids(sides)).map(([name, it]) => [name, this.load(it)]));
    this.fine = models(32);
    this.coarse = models(8);
  }

  /** @param {import("./picture.js").Shape[]} shapes @param {import("./camera.js").View} view */
  draw(shapes, view) {
    const { gl, canvas } = this;
    matchScreen(canvas);
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);

    const { opaque, translucent } = batchesOf(shapes, view, (2 * HALF_FIELD) / canvas.clientHeight);
    const meshes = shapes.filter((shape) => shape.kind === "mesh" && shape.triangles.length > 0);
    const drawOpaque = () => {
      for (const batch of opaque) this.drawBatch(batch);
      for (const mesh of meshes) if (mesh.colour[3] === 1) this.drawMesh(mesh, view);
    };

    // The ground hides nothing, so it goes first and leaves no depth.
    gl.disable(gl.DEPTH_TEST);
    this.drawGrid(view);
    this.use(this.solidProgram, view);
    gl.bindVertexArray(this.layout);
    if (shapes.length < CROWD && !shapes.some((shape) => shape.isBackdrop)) this.asShadow(drawOpaque);
    gl.enable(gl.DEPTH_TEST);
    drawOpaque();

    gl.depthMask(false);
    /** @param {import("./picture.js").Shape} mesh */
    const depthOf = (mesh) => (mesh.isBackdrop ? -Number.MAX_VALUE : view.distance - dot(subtract(mesh.position, view.target), view.back));
    const layers = [
      ...translucent.map((batch) => ({ depth: batch.depth, draw: () => this.drawBatch(batch) })),
      ...meshes.filter((mesh) => mesh.colour[3] < 1).map((mesh) => ({ depth: depthOf(mesh), draw: () => this.drawMesh(mesh, view) })),
    ];
    for (const layer of layers.sort((a, b) => b.depth - a.depth)) layer.draw();
  }

  /** Flattens what `draw` draws onto the ground, darkening each pixel once. @param {() => void} draw */
  asShadow(draw) {
    const { gl } = this;
    const isShadow = gl.getUniformLocation(this.solidProgram, "isShadow");
    gl.enable(gl.STENCIL_TEST);
    gl.stencilFunc(gl.EQUAL, 0, 255);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.INCR);
    gl.uniform1f(isShadow, 1);
    draw();
    gl.uniform1f(isShadow, 0);
    gl.disable(gl.STENCIL_TEST);
  }

  /** @param {import("./camera.js").View} view */
  drawGrid(view) {
    const { gl } = this;
    const spacing = gridSpacing(view.distance);
    this.use(this.gridProgram, view);
    const [north, east] = view.target.map((length) => (length / spacing) % 5);
    gl.uniform3f(gl.getUniformLocation(this.gridProgram, "grid"), north, east, view.distance / spacing);
    gl.bindVertexArray(null);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }

  /** @param {import("./instances.js").Batch} batch */
  drawBatch({ solid, instances }) {
    const models = instances.length > CROWD * INSTANCE_LENGTH ? this.coarse : this.fine;
    this.gl.enable(this.gl.CULL_FACE);
    this.drawModel(models[solid], instances);
    this.gl.disable(this.gl.CULL_FACE);
  }

  /** @param {import("./picture.js").Shape} mesh @param {import("./camera.js").View} view */
  drawMesh(mesh, view) {
    const water = this.gl.getUniformLocation(this.solidProgram, "water");
    if (mesh.isBackdrop && mesh.colour[3] < 1) {
      const [[north, length], [east, width]] = [0, 1].map((axis) => {
        const low = mesh.points.reduce((least, point) => Math.min(least, point[axis]), Infinity);
        const high = mesh.points.reduce((most, point) => Math.max(most, point[axis]), -Infinity);
        return [((low + high) / 2 - view.target[axis]) / view.distance, (high - low) / 2 / view.distance];
      });
      if (width > 0) this.gl.uniform4f(water, north, east, length, width);
    }
    this.drawModel(this.load(meshGeometry(mesh, view.target), this.mesh), [...UNMOVED, ...mesh.colour]);
    this.gl.uniform4f(water, 0, 0, 0, 0);
  }

  /** @param {Model} model @param {number[]} instances */
  drawModel(model, instances) {
    const { gl } = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, model.vertices);
    for (const slot of [0, 1]) {
      gl.enableVertexAttribArray(slot);
      gl.vertexAttribPointer(slot, 3, gl.FLOAT, false, 24, 12 * slot);
    }
    gl.bindBuffer(gl.ARRAY_BUFFER, this.instances);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(instances), gl.STREAM_DRAW);
    [3, 3, 3, 3, 4].forEach((width, column) => {
      gl.enableVertexAttribArray(2 + column);
      gl.vertexAttribPointer(2 + column, width, gl.FLOAT, false, 4 * INSTANCE_LENGTH, 12 * column);
      gl.vertexAttribDivisor(2 + column, 1);
    });
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, model.indices);
    gl.drawElementsInstanced(gl.TRIANGLES, model.count, gl.UNSIGNED_INT, 0, instances.length / INSTANCE_LENGTH);
  }

  /** @param {import("./geometry.js").Geometry} geometry @param {Model} [reused] @returns {Model} */
  load(geometry, reused) {
    const { gl } = this;
    const { vertices, indices } = reused ?? { vertices: gl.createBuffer(), indices: gl.createBuffer() };
    const usage = reused ? gl.STREAM_DRAW : gl.STATIC_DRAW;
    gl.bindBuffer(gl.ARRAY_BUFFER, vertices);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(geometry.vertices), usage);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, indices);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, new Uint32Array(geometry.indices), usage);
    return { vertices, indices, count: geometry.indices.length };
  }

  /** @param {WebGLProgram} program @param {import("./camera.js").View} view */
  use(program, view) {
    const { gl, canvas } = this;
    /** @param {string} name */
    const uniform = (name) => gl.getUniformLocation(program, name);
    gl.useProgram(program);
    gl.uniformMatrix3fv(uniform("camera"), false, [...view.right, ...view.up, ...view.back]);
    gl.uniform2f(uniform("lens"), canvas.height / canvas.width / HALF_FIELD, 1 / HALF_FIELD);
    gl.uniform1f(uniform("perLength"), 1 / view.distance);
    gl.uniform1f(uniform("ground"), (view.ground - view.target[2]) / view.distance);
  }

  /** @param {string[]} sources Of the vertex shader and the fragment shader. */
  link(sources) {
    const { gl } = this;
    const program = gl.createProgram();
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, index) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(type));
      gl.shaderSource(shader, sources[index]);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`${gl.getShaderInfoLog(shader)}`);
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`${gl.getProgramInfoLog(program)}`);
    return program;
  }
}
