/** A layout as one mesh. It is centred on the origin and has radius 1. */
import {
  Box3,
  BufferGeometry,
  DataTexture,
  DoubleSide,
  FloatType,
  FrontSide,
  MathUtils,
  Matrix4,
  Mesh,
  type Ray,
  RedFormat,
  RGBAFormat,
  ShaderMaterial,
  Vector3,
} from "three";
import { rgb } from "../core/palette";
import type { Layout } from "./layouts/layout";
import type { Picture } from "./modes";
import { FRAGMENT, SMALLEST, TEXTURE_WIDTH, THINNEST, VERTEX } from "./shaders";
import { CUBE, PRISM, SQUARE } from "./shapes";
import { isShown, type Shot } from "./shot";

/** With more cells along an axis, gaps between them would only shimmer. */
const MOST_WITH_GAPS = 100;
/** The shader rounds a triangle's centre in its own way. */
const SLACK = 1e-3;

/** Room for `count` texels of `size` values each. */
function texels<Values>(Kind: new (length: number) => Values, count: number, size: number): Values {
  return new Kind(size * TEXTURE_WIDTH * Math.ceil(count / TEXTURE_WIDTH));
}

function textureOf(values: Float32Array | Uint8Array, size: 1 | 4): DataTexture {
  const texture = new DataTexture(
    values,
    TEXTURE_WIDTH,
    values.length / size / TEXTURE_WIDTH,
    size === 1 ? RedFormat : RGBAFormat,
  );
  if (values instanceof Float32Array) texture.type = FloatType;
  texture.needsUpdate = true;
  return texture;
}

function pointTexture(points: Float32Array): DataTexture {
  const values = texels(Float32Array, points.length / 3, 4);
  points.forEach((value, i) => (values[i + Math.floor(i / 3)] = value));
  return textureOf(values, 4);
}

export class Model {
  readonly mesh: Mesh<BufferGeometry, ShaderMaterial>;
  /** The room that the cells may take, in the layout's units. */
  readonly bounds = new Box3();
  private readonly fill: number;
  private readonly rise: number;
  private readonly colours: Uint8Array;
  private readonly marks: Uint8Array;
  private readonly textures: Record<"points" | "colours" | "markings", DataTexture>;
  private picture: Picture | null = null;

  constructor(
    readonly layout: Layout,
    readonly relief: boolean,
  ) {
    const { shape, planes, centres, corners } = layout;
    const count = centres.length / 3;
    const { min, max } = this.bounds;
    min.fromArray(planes.map((positions) => positions[0]));
    max.fromArray(planes.map((positions) => positions[positions.length - 1]));
    const across = Math.max(max.x - min.x, max.y - min.y) + 1;
    this.fill = shape === "solid" ? 0.8 : across > MOST_WITH_GAPS ? 1 : 0.9;
    this.rise = relief ? Math.max(0.35, across * (shape === "sphere" ? 0.05 : 0.07)) : 0;
    if (corners) {
      const radius = Math.hypot(...corners.subarray(0, 3)) + this.rise;
      this.bounds.set(new Vector3().setScalar(-radius), new Vector3().setScalar(radius));
    } else this.bounds.expandByScalar(this.fill / 2);
    if (shape === "flat") [min.z, max.z] = [relief ? -THINNEST - this.rise : 0, 0];

    const square = shape === "flat" && !relief;
    const { vertices, edges } = corners ? PRISM : square ? SQUARE : CUBE;
    const geometry = new BufferGeometry();
    geometry.setDrawRange(0, (count * vertices.length) / 4);
    this.colours = texels(Uint8Array, count, 4);
    this.marks = texels(Uint8Array, count, 1);
    this.textures = {
      points: pointTexture(corners ?? centres),
      colours: textureOf(this.colours, 4),
      markings: textureOf(this.marks, 1),
    };
    const constants = { ...this.textures, vertices, edges, fill: this.fill, rise: this.rise };
    const material = new ShaderMaterial({
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      defines: { [shape.toUpperCase()]: "", VERTICES: vertices.length / 4 },
      uniforms: Object.fromEntries(
        Object.entries(constants).map(([name, value]) => [name, { value }]),
      ),
      side: square ? DoubleSide : FrontSide,
    });
    this.mesh = new Mesh(geometry, material);
    this.mesh.frustumCulled = false;
    // The layout's y runs down and its z away.
    const scale = 2 / this.bounds.getSize(new Vector3()).length();
    this.mesh.applyMatrix4(
      new Matrix4()
        .makeScale(scale, -scale, -scale)
        .multiply(new Matrix4().makeTranslation(this.bounds.getCenter(new Vector3()).negate())),
    );
  }

  show({ frame, look, colours, selected, hovered }: Shot, pane: number): void {
    const picture = frame.pictures[pane];
    if (picture !== this.picture) {
      this.picture = picture;
      this.colours.set(picture.colours);
      this.marks.set(frame.marks);
      this.textures.colours.needsUpdate = this.textures.markings.needsUpdate = true;
    }
    const [right, up] = look.light.map(MathUtils.degToRad);
    const cut = (end: number): number[] =>
      look.cuts.map((range, axis) => this.layout.planes[axis][range[end]] + (end ? SLACK : -SLACK));
    const values = {
      cutFrom: cut(0),
      cutTo: cut(1),
      chosen: [...selected, hovered],
      light: new Vector3().setFromSphericalCoords(1, Math.PI / 2 - up, right),
      waits: rgb(colours.waits),
      path: rgb(colours.criticalPath),
      damage: rgb(colours.damage),
      accent: rgb(colours.accent),
      outlines: Number(look.outlines),
    };
    const { uniforms } = this.mesh.material;
    for (const [name, value] of Object.entries(values))
      (uniforms[name] ??= { value }).value = value;
  }

  /** The middle of a cell's outer face, or of its cube, in the layout's units. */
  topOf(cell: number, top = new Vector3()): Vector3 {
    top.fromArray(this.layout.centres, 3 * cell);
    if (this.layout.shape === "flat") return top.setZ(-this.heightOf(cell));
    return this.layout.corners ? top.multiplyScalar(this.swellOf(cell)) : top;
  }

  /** The nearest cell that a ray in the world meets, or -1. */
  pick(worldRay: Ray, shot: Shot): number {
    const ray = worldRay.clone().applyMatrix4(this.mesh.matrixWorld.clone().invert());
    const [point, reach] = [new Vector3(), (1.5 + this.rise) ** 2];
    let [nearest, distance] = [-1, Infinity];
    for (let cell = 0; cell < shot.cells.count; cell++) {
      if (ray.distanceSqToPoint(point.fromArray(this.layout.centres, 3 * cell)) > reach) continue;
      const hit = isShown(shot, cell) && this.meet(ray, cell, point)?.distanceTo(ray.origin);
      if (hit && hit < distance) [nearest, distance] = [cell, hit];
    }
    return nearest;
  }

  dispose(): void {
    this.mesh.removeFromParent();
    this.mesh.geometry.dispose();
    this.mesh.material.dispose();
    for (const texture of Object.values(this.textures)) texture.dispose();
  }

  private weightOf(cell: number): number {
    return this.colours[4 * cell + 3] / 255;
  }

  private heightOf(cell: number): number {
    return this.relief ? THINNEST + this.rise * this.weightOf(cell) : 0;
  }

  private swellOf(cell: number): number {
    return 1 + (this.rise * this.weightOf(cell)) / (this.bounds.max.x - this.rise);
  }

  private meet(ray: Ray, cell: number, centre: Vector3): Vector3 | null {
    const { corners, shape } = this.layout;
    if (corners) {
      const [a, b, c] = [0, 3, 6].map((at) =>
        new Vector3().fromArray(corners, 9 * cell + at).multiplyScalar(this.swellOf(cell)),
      );
      return ray.intersectTriangle(a, b, c, false, new Vector3());
    }
    const weight = this.relief && this.marks[cell] === 0 ? this.weightOf(cell) : 1;
    const size = shape === "flat" ? 1 : this.fill * MathUtils.lerp(SMALLEST, 1, weight);
    const box = new Box3().setFromCenterAndSize(centre, new Vector3().setScalar(size));
    if (shape === "flat") [box.min.z, box.max.z] = [-this.heightOf(cell), 1e-3];
    return ray.intersectBox(box, new Vector3());
  }
}
