/** The triangles of one cell, as the vertex shader takes them. */
import { BoxGeometry, type BufferGeometry, PlaneGeometry } from "three";

/** Four numbers for each vertex in each list. */
export interface Shape {
  /** A position, and 1 on a face towards or away from the viewer. */
  readonly vertices: number[];
  /** The distances from the edges of its face. */
  readonly edges: number[];
}

function shapeOf({ index, attributes: { position, normal, uv } }: BufferGeometry): Shape {
  const order = Array.from(index?.array ?? []);
  return {
    vertices: order.flatMap((i) => [
      position.getX(i),
      position.getY(i),
      position.getZ(i),
      Math.abs(normal.getZ(i)),
    ]),
    edges: order.flatMap((i) => [uv.getX(i), 1 - uv.getX(i), uv.getY(i), 1 - uv.getY(i)]),
  };
}

export const SQUARE = shapeOf(new PlaneGeometry());
export const CUBE = shapeOf(new BoxGeometry());

/** 0 to 2 are the corners of a sphere's triangle, and 3 to 5 lie under them, where a cut sphere shows them. */
const PRISM_ORDER = [0, 1, 2, 0, 3, 1, 1, 3, 4, 1, 4, 2, 2, 4, 5, 2, 5, 0, 0, 5, 3, 3, 5, 4];
const weightsOf = (vertex: number): number[] =>
  [0, 1, 2].map((corner) => Number(corner === vertex % 3));

/** A vertex is a weight for each corner of the triangle, and 1 on the outer face. */
export const PRISM: Shape = {
  vertices: PRISM_ORDER.flatMap((vertex) => [...weightsOf(vertex), Number(vertex < 3)]),
  edges: PRISM_ORDER.flatMap((vertex, i) =>
    i < 3 || i >= PRISM_ORDER.length - 3 ? [...weightsOf(vertex), 1] : [1, 1, 1, 1],
  ),
};
