/** Draws pictures, boxes and lines with WebGL. Coordinates are CSS pixels. */
import { rgb } from "../core/palette";
import type { Rect } from "./layout";
import { BOX_SIZE, type Picture } from "./queries/painter";

const PRELUDE = `#version 300 es
precision highp float;
uniform vec2 screen;
uniform float density;
`;

const VERTEX = `${PRELUDE}
vec2 corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1); }
vec4 project(vec2 point) { return vec4((point / screen * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0); }
`;

const SHADERS = {
  picture: [
    `uniform vec4 area, part;
    out vec2 texel;
    void main() {
      texel = mix(part.xy, part.zw, corner());
      gl_Position = project(mix(area.xy, area.zw, corner()));
    }`,
    `uniform sampler2D image;
    uniform vec4 under;
    uniform float lineHeight, gap, hatch;
    in vec2 texel;
    out vec4 colour;
    void main() {
      // Blends two lines only in the pixel that their border crosses.
      float border = round(texel.y);
      float y = border + clamp((texel.y - border) * lineHeight * density, -0.5, 0.5);
      colour = texture(image, vec2(texel.x, y) / vec2(textureSize(image, 0)));
      colour *= step(fract(texel.y + 0.01 / lineHeight) * lineHeight, lineHeight - gap);
      colour *= 1.0 - hatch * step(3.0, mod((gl_FragCoord.x - gl_FragCoord.y) / density, 6.0));
      colour += under * (1.0 - colour.a);
    }`,
  ],
  boxes: [
    `uniform vec4 place;
    uniform float gap;
    layout(location = 0) in vec3 box;
    layout(location = 1) in vec3 tint;
    out float inset;
    flat out vec3 fill;
    void main() {
      vec2 from = place.xy + place.zw * box.xz;
      vec2 to = place.xy + place.zw * vec2(box.y, box.z + 1.0) - vec2(0.0, gap);
      vec2 point = clamp(mix(from, to, corner()), vec2(-8.0), screen + 8.0);
      point.y -= 0.01;
      inset = point.x - from.x;
      fill = tint;
      gl_Position = project(point);
    }`,
    `uniform vec4 under;
    in float inset;
    flat in vec3 fill;
    out vec4 colour;
    void main() { colour = vec4(mix(fill, under.rgb, inset < 1.0 ? 0.55 : 0.0), 1.0); }`,
  ],
  lines: [
    `layout(location = 0) in vec4 ends;
    out float aside;
    void main() {
      vec2 along = normalize(ends.zw - ends.xy + 1e-4);
      aside = (corner().y - 0.5) * 2.4;
      gl_Position = project(mix(ends.xy, ends.zw, corner().x) + vec2(-along.y, along.x) * aside);
    }`,
    `uniform vec4 ink;
    in float aside;
    out vec4 colour;
    void main() { colour = ink * clamp((0.55 - abs(aside)) * density + 0.5, 0.0, 1.0); }`,
  ],
} as const;

interface Program {
  readonly program: WebGLProgram;
  readonly places: Map<string, WebGLUniformLocation | null>;
}

type Uniforms = Record<string, number | readonly number[]>;

/** Where a whole picture would lie; it may reach far outside the canvas. */
export interface Placement {
  readonly left: number;
  readonly right: number;
  readonly top: number;
  readonly lineHeight: number;
  /** Left empty under each line. */
  readonly gap: number;
  /** Lets what is already drawn show through, in stripes where the lines have gaps. */
  readonly overlay?: boolean;
}

export class Renderer {
  private readonly gl: WebGL2RenderingContext;
  private programs = new Map<keyof typeof SHADERS, Program>();
  private uploads = new Map<
    Picture,
    { texture: WebGLTexture; boxes: WebGLBuffer; used: boolean }
  >();
  private lineBuffer: WebGLBuffer | null = null;
  private screen = [1, 1];
  private background = [0, 0, 0, 1];

  constructor(
    private readonly canvas: HTMLCanvasElement,
    redraw: () => void,
  ) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl)
      throw new Error(
        "The timeline needs WebGL 2, which this browser has turned off. rankscope export --to png draws it without a browser.",
      );
    this.gl = gl;
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => {
      [this.programs, this.uploads, this.lineBuffer] = [new Map(), new Map(), null];
      redraw();
    });
  }

  /** Starts a frame, and frees the pictures that the last one neither drew nor kept. */
  begin(width: number, height: number, background: string): void {
    const { gl, canvas } = this;
    for (const [picture, upload] of this.uploads) {
      if (!upload.used) {
        gl.deleteTexture(upload.texture);
        gl.deleteBuffer(upload.boxes);
        this.uploads.delete(picture);
      }
      upload.used = false;
    }
    const [wide, high] = [
      Math.round(width * devicePixelRatio),
      Math.round(height * devicePixelRatio),
    ];
    if (canvas.width !== wide || canvas.height !== high)
      [canvas.width, canvas.height] = [wide, high];
    this.screen = [width, height];
    const [red, green, blue] = (this.background = [...rgb(background), 1]);
    gl.viewport(0, 0, wide, high);
    gl.disable(gl.SCISSOR_TEST);
    gl.clearColor(red, green, blue, 1);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.enable(gl.SCISSOR_TEST);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** Compiles the shaders. Call it while the worker is busy with the first picture. */
  prepare(): void {
    if (!this.gl.isContextLost())
      for (const name of ["picture", "boxes", "lines"] as const) this.compiled(name);
  }

  keep(picture: Picture): void {
    const upload = this.uploads.get(picture);
    if (upload) upload.used = true;
  }

  picture(picture: Picture, at: Placement, clip: Rect): void {
    const { gl } = this;
    const { lineHeight, gap } = at;
    const [left, right] = [Math.max(clip.left, at.left), Math.min(clip.right, at.right)];
    const [top, bottom] = [
      Math.max(clip.top, at.top),
      Math.min(clip.bottom, at.top + picture.lines * lineHeight),
    ];
    if (left >= right || top >= bottom || gl.isContextLost()) return;
    const upload = this.upload(picture);
    const pixelWidth = (at.right - at.left) / picture.width;
    const part = [
      (left - at.left) / pixelWidth,
      (top - at.top) / lineHeight,
      (right - at.left) / pixelWidth,
      (bottom - at.top) / lineHeight,
    ];
    const under = at.overlay ? [0, 0, 0, 0] : this.background;
    this.use("picture", clip, {
      area: [left, top, right, bottom],
      part,
      lineHeight,
      gap,
      under,
      hatch: at.overlay && gap ? 0.65 : 0,
    });
    gl.bindTexture(gl.TEXTURE_2D, upload.texture);
    this.drawQuads(1, null, []);
    if (picture.boxes.length === 0 || gap === 0) return;
    this.use(
      "boxes",
      { left, top, right, bottom },
      { place: [at.left, at.top, pixelWidth, lineHeight], gap, under },
    );
    this.drawQuads(picture.boxes.length / BOX_SIZE, upload.boxes, [3, 3]);
  }

  /** `ends` has x and y of both ends of each line. */
  lines(ends: readonly number[], colour: string, opacity: number, clip: Rect): void {
    const { gl } = this;
    if (ends.length === 0 || gl.isContextLost()) return;
    this.use("lines", clip, { ink: [...rgb(colour), 1].map((value) => value * opacity) });
    gl.bindBuffer(gl.ARRAY_BUFFER, (this.lineBuffer ??= gl.createBuffer()));
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(ends), gl.STREAM_DRAW);
    this.drawQuads(ends.length / 4, this.lineBuffer, [4]);
  }

  private upload(picture: Picture): { texture: WebGLTexture; boxes: WebGLBuffer } {
    const { gl } = this;
    let upload = this.uploads.get(picture);
    if (!upload) {
      this.uploads.set(
        picture,
        (upload = { texture: gl.createTexture(), boxes: gl.createBuffer(), used: true }),
      );
      gl.bindTexture(gl.TEXTURE_2D, upload.texture);
      gl.texImage2D(
        gl.TEXTURE_2D,
        0,
        gl.RGBA,
        picture.width,
        picture.lines,
        0,
        gl.RGBA,
        gl.UNSIGNED_BYTE,
        picture.pixels,
      );
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
      for (const side of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T])
        gl.texParameteri(gl.TEXTURE_2D, side, gl.CLAMP_TO_EDGE);
      gl.bindBuffer(gl.ARRAY_BUFFER, upload.boxes);
      gl.bufferData(gl.ARRAY_BUFFER, picture.boxes, gl.STATIC_DRAW);
    }
    upload.used = true;
    return upload;
  }

  /** `sizes` are the floats of each attribute of a quad in `buffer`. */
  private drawQuads(count: number, buffer: WebGLBuffer | null, sizes: readonly number[]): void {
    const { gl } = this;
    const stride = 4 * sizes.reduce((sum, size) => sum + size, 0);
    let offset = 0;
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    sizes.forEach((size, index) => {
      gl.enableVertexAttribArray(index);
      gl.vertexAttribPointer(index, size, gl.FLOAT, false, stride, offset);
      gl.vertexAttribDivisor(index, 1);
      offset += 4 * size;
    });
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, count);
    sizes.forEach((_, index) => gl.disableVertexAttribArray(index));
  }

  private use(name: keyof typeof SHADERS, clip: Rect, uniforms: Uniforms): void {
    const { gl } = this;
    const compiled = this.compiled(name);
    gl.useProgram(compiled.program);
    const [left, top, right, bottom] = [clip.left, clip.top, clip.right, clip.bottom].map((edge) =>
      Math.round(edge * devicePixelRatio),
    );
    gl.scissor(
      left,
      this.canvas.height - bottom,
      Math.max(0, right - left),
      Math.max(0, bottom - top),
    );
    for (const [key, value] of Object.entries<Uniforms[string]>({
      screen: this.screen,
      density: devicePixelRatio,
      ...uniforms,
    })) {
      if (!compiled.places.has(key))
        compiled.places.set(key, gl.getUniformLocation(compiled.program, key));
      const place = compiled.places.get(key) ?? null;
      if (typeof value === "number") gl.uniform1f(place, value);
      else if (value.length === 2) gl.uniform2fv(place, value);
      else gl.uniform4fv(place, value);
    }
  }

  private compiled(name: keyof typeof SHADERS): Program {
    const compiled = this.programs.get(name) ?? {
      program: this.link(SHADERS[name]),
      places: new Map(),
    };
    this.programs.set(name, compiled);
    return compiled;
  }

  private link([vertex, fragment]: readonly [string, string]): WebGLProgram {
    const { gl } = this;
    const program = gl.createProgram();
    for (const [kind, text] of [
      [gl.VERTEX_SHADER, VERTEX + vertex],
      [gl.FRAGMENT_SHADER, PRELUDE + fragment],
    ] as const) {
      const shader = gl.createShader(kind);
      if (!shader) break;
      gl.shaderSource(shader, text);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS))
      throw new Error(
        `The graphics driver refused a shader: ${gl.getProgramInfoLog(program) ?? ""}`,
      );
    return program;
  }
}
