/** An icosahedron whose edges are cut in v parts, blown up to a sphere of 20 v² triangles. */
import { IcosahedronGeometry, Vector3 } from "three";
import type { Places } from "./layout";

const FACES = 20;

/** The parts per edge that come nearest to `count` triangles. */
export function edgeParts(count: number): number {
  return Math.max(1, Math.round(Math.sqrt(count / FACES)));
}

export function trianglesFor(parts: number): number {
  return FACES * parts ** 2;
}

/** Triangles go face by face, and in a face row by row from a corner. */
export function onSphere(parts: number): Places {
  const base = new IcosahedronGeometry().getAttribute("position");
  const radius = 1.3 * parts;
  const corners = new Float32Array(9 * trianglesFor(parts));
  const point = new Vector3();
  let filled = 0;
  for (let face = 0; face < FACES; face++) {
    const [a, b, c] = [0, 1, 2].map((i) => new Vector3().fromBufferAttribute(base, 3 * face + i));
    const add = (row: number, place: number): void => {
      point
        .copy(a)
        .multiplyScalar(parts - row)
        .addScaledVector(b, row - place)
        .addScaledVector(c, place);
      point.setLength(radius).toArray(corners, 3 * filled++);
    };
    for (let row = 0; row < parts; row++) {
      for (let place = 0; place <= row; place++) {
        add(row, place);
        add(row + 1, place);
        add(row + 1, place + 1);
        if (place === row) break;
        add(row, place);
        add(row + 1, place + 1);
        add(row, place + 1);
      }
    }
  }
  const centres = Float32Array.from({ length: corners.length / 3 }, (_, i) => {
    const first = 9 * Math.floor(i / 3) + (i % 3);
    return (corners[first] + corners[first + 3] + corners[first + 6]) / 3;
  });
  return { title: "Sphere", centres, corners };
}
