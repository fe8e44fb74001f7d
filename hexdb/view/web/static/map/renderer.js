// Tiles on the GPU.

import { problem } from "../alerts.js";
import { FRAGMENT_SHADER, VERTEX_SHADER } from "./shaders.js";
import { clamp } from "./vectors.js";

export const MESH_STEPS = 32;

const SPACE = [11, 17, 27].map((value) => value / 255);
const BARE_GLOBE = [0.13, 0.17, 0.23];

export class Renderer {
  #uniforms = {};

  constructor(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl) {
      throw problem(
        "This browser has no WebGL 2.",
        "Turn on its hardware acceleration, or use 'hexdb plot'.",
      );
    }
    this.gl = gl;
    // The URL holds the view, so a new start loses nothing.
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => location.reload());

    const program = compile(gl);
    gl.useProgram(program);
    for (let k = 0; k < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); k++) {
      const { name } = gl.getActiveUniform(program, k);
      this.#uniforms[name] = gl.getUniformLocation(program, name);
    }
    const { shares, triangles } = meshLayout();
    this.#buffer(gl.ELEMENT_ARRAY_BUFFER, triangles);
    this.#buffer(gl.ARRAY_BUFFER, shares);
    gl.vertexAttribPointer(1, 2, gl.FLOAT, false, 0, 0);
    gl.enableVertexAttribArray(0);
    gl.enableVertexAttribArray(1);
    gl.enable(gl.CULL_FACE); // hides the far side of a globe, with no need for a depth buffer
  }

  /** A sprite: all that it takes to draw a tile that is `span` lattice steps wide. */
  upload({ origin, size, stride, rows, columns, arrays }, span, pixels) {
    const { gl } = this;
    const texture = gl.createTexture();
    const shape = [columns, rows, pixels.length / (4 * rows * columns)];
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, texture);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texImage3D(gl.TEXTURE_2D_ARRAY, 0, gl.RGBA8, ...shape, 0, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    return {
      origin,
      size,
      stride,
      span,
      texture,
      mesh: this.#buffer(gl.ARRAY_BUFFER, arrays.mesh),
    };
  }

  free({ texture, mesh }) {
    this.gl.deleteTexture(texture);
    this.gl.deleteBuffer(mesh);
  }

  clear() {
    const { gl } = this;
    gl.clearColor(...SPACE, 1);
    gl.clear(gl.COLOR_BUFFER_BIT);
  }

  draw(camera, sprites) {
    const { gl } = this;
    const uniforms = this.#uniforms;
    const { width, height, scale, right, up, toward, cellPixels } = camera;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    this.clear();
    gl.uniformMatrix3fv(uniforms.view, true, [
      ...right.map((value) => (2 * scale * value) / width),
      ...up.map((value) => (2 * scale * value) / height),
      ...toward,
    ]);
    gl.uniform3fv(uniforms.outside, camera.isGlobe ? BARE_GLOBE : SPACE);
    gl.uniform1f(uniforms.pixelRatio, gl.drawingBufferWidth / width);

    for (const { origin, size, stride, span, texture, mesh } of sprites) {
      const [x, y, depth] = camera.project(origin);
      // A tile that skips cells is blurred: hexagons there would be false ones.
      const pixels = stride === 1 ? cellPixels : 0;
      gl.uniform3f(uniforms.origin, (2 * x) / width - 1, 1 - (2 * y) / height, depth);
      gl.uniform1f(uniforms.span, span / stride);
      gl.uniform2f(uniforms.size, size[0] / stride, size[1] / stride);
      gl.uniform1f(uniforms.crispness, clamp((pixels - 2) / 3, 0, 1));
      gl.uniform1f(uniforms.outline, 0.3 * clamp((pixels - 5) / 14, 0, 1));
      gl.bindTexture(gl.TEXTURE_2D_ARRAY, texture);
      gl.bindBuffer(gl.ARRAY_BUFFER, mesh);
      gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
      gl.drawElements(gl.TRIANGLES, 6 * MESH_STEPS ** 2, gl.UNSIGNED_SHORT, 0);
    }
  }

  #buffer(target, data) {
    const buffer = this.gl.createBuffer();
    this.gl.bindBuffer(target, buffer);
    this.gl.bufferData(target, data, this.gl.STATIC_DRAW);
    return buffer;
  }
}

function compile(gl) {
  const program = gl.createProgram();
  const sources = [
    [gl.VERTEX_SHADER, VERTEX_SHADER],
    [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
  ];
  for (const [type, source] of sources) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    const logs = gl.getAttachedShaders(program).map((shader) => gl.getShaderInfoLog(shader));
    throw problem("The graphics driver refused the shaders.", logs.join(" "));
  }
  return program;
}

/** Squares are cut along the lattice's own diagonal, which is also where a diamond folds. */
function meshLayout() {
  const [shares, triangles] = [[], []];
  for (let row = 0; row <= MESH_STEPS; row++) {
    for (let column = 0; column <= MESH_STEPS; column++) {
      const here = shares.length / 2;
      const above = here + MESH_STEPS + 1;
      shares.push(column / MESH_STEPS, row / MESH_STEPS);
      if (row < MESH_STEPS && column < MESH_STEPS) {
        triangles.push(here, here + 1, above + 1, here, above + 1, above);
      }
    }
  }
  return { shares: new Float32Array(shares), triangles: new Uint16Array(triangles) };
}
