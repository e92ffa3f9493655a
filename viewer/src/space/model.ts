/** A layout as one instanced mesh. It is centred on the origin and has radius 1. */
import {
  Box3,
  BoxGeometry,
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  DynamicDrawUsage,
  FrontSide,
  InstancedBufferAttribute,
  InstancedBufferGeometry,
  MathUtils,
  Matrix4,
  Mesh,
  PlaneGeometry,
  type Ray,
  ShaderMaterial,
  Vector3,
} from "three";
import { rgb } from "../core/palette";
import type { Layout } from "./layouts/layout";
import type { Picture } from "./modes";
import { FRAGMENT, SMALLEST, THINNEST, VERTEX } from "./shaders";
import { isShown, type Shot } from "./shot";

/** With more cells along an axis, gaps between them would only shimmer. */
const MOST_WITH_GAPS = 100;

/** Each vertex has its distances from four edges of its face. */
function boxWithEdges(box: BufferGeometry): BufferGeometry {
  const uv = box.getAttribute("uv");
  const edges = Array.from({ length: uv.count }, (_, i) => [
    uv.getX(i),
    1 - uv.getX(i),
    uv.getY(i),
    1 - uv.getY(i),
  ]);
  return box.setAttribute("edges", new BufferAttribute(Float32Array.from(edges.flat()), 4));
}

/** Vertices 0 to 2 are the corners of a triangle, as weights; 3 to 5 lie under them. */
function prism(): BufferGeometry {
  const vertices = [
    0,
    1,
    2,
    ...[0, 1, 2].flatMap((i) => [i, i + 3, (i + 1) % 3, (i + 1) % 3, i + 3, ((i + 1) % 3) + 3]),
  ];
  const weights = (vertex: number): number[] =>
    [0, 1, 2].map((corner) => Number(corner === vertex % 3));
  const attribute = (size: number, of: (vertex: number, i: number) => number[]): BufferAttribute =>
    new BufferAttribute(Float32Array.from(vertices.flatMap(of)), size);
  return new BufferGeometry()
    .setAttribute("position", attribute(3, weights))
    .setAttribute(
      "outer",
      attribute(1, (vertex) => [Number(vertex < 3)]),
    )
    .setAttribute(
      "edges",
      attribute(4, (vertex, i) =>
        i < 3 ? [...weights(vertex).map((weight) => 1.3 * weight), 1] : [1, 1, 1, 1],
      ),
    );
}

export class Model {
  readonly mesh: Mesh<InstancedBufferGeometry, ShaderMaterial>;
  /** The room that the cells may take, in the layout's units. */
  readonly bounds = new Box3();
  private readonly fill: number;
  private readonly rise: number;
  private readonly colours: InstancedBufferAttribute;
  private readonly marks: InstancedBufferAttribute;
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

    const cell = corners
      ? prism()
      : boxWithEdges(shape === "flat" && !relief ? new PlaneGeometry() : new BoxGeometry());
    const geometry = new InstancedBufferGeometry();
    geometry.index = cell.index;
    geometry.attributes = cell.attributes;
    geometry.instanceCount = count;
    this.colours = new InstancedBufferAttribute(new Uint8Array(4 * count), 4, true).setUsage(
      DynamicDrawUsage,
    );
    this.marks = new InstancedBufferAttribute(new Float32Array(count), 1).setUsage(
      DynamicDrawUsage,
    );
    geometry.setAttribute("centre", new InstancedBufferAttribute(centres, 3));
    geometry.setAttribute("colour", this.colours).setAttribute("marks", this.marks);
    for (const [corner, name] of corners ? ["cornerA", "cornerB", "cornerC"].entries() : []) {
      const values = centres.map(
        (_, i) => corners?.[9 * Math.floor(i / 3) + 3 * corner + (i % 3)] ?? 0,
      );
      geometry.setAttribute(name, new InstancedBufferAttribute(values, 3));
    }
    const material = new ShaderMaterial({
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      defines: { [shape.toUpperCase()]: "" },
      side: shape === "flat" && !relief ? DoubleSide : FrontSide,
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
      this.colours.set(picture.colours).needsUpdate = true;
      this.marks.set(frame.marks).needsUpdate = true;
    }
    const [right, up] = look.light.map(MathUtils.degToRad);
    const cut = (end: number): number[] =>
      look.cuts.map((range, axis) => this.layout.planes[axis][range[end]]);
    const values = {
      fill: this.fill,
      rise: this.rise,
      cutFrom: cut(0),
      cutTo: cut(1),
      chosen: [...selected, hovered],
      light: new Vector3().setFromSphericalCoords(1, Math.PI / 2 - up, right),
      waits: rgb(colours.waits),
      path: rgb(colours.criticalPath),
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
  }

  private weightOf(cell: number): number {
    return this.colours.getW(cell);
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
      return ray.intersectTriangle(a, b, c, true, new Vector3());
    }
    const weight = this.relief && this.marks.getX(cell) === 0 ? this.weightOf(cell) : 1;
    const size = shape === "flat" ? 1 : this.fill * MathUtils.lerp(SMALLEST, 1, weight);
    const box = new Box3().setFromCenterAndSize(centre, new Vector3().setScalar(size));
    if (shape === "flat") [box.min.z, box.max.z] = [-this.heightOf(cell), 1e-3];
    return ray.intersectBox(box, new Vector3());
  }
}
