/** An icosahedron whose edges are cut in v parts, blown up to a sphere of 20 v² triangles. */
import type { Places, Triple } from "./layout";

/** The corners of each face, in the order in which ParaViz3D's sphere code numbers its ranks. */
// prettier-ignore
const FACES = [
  [0, 1, 2], [0, 3, 1], [0, 4, 3], [0, 5, 4], [0, 2, 5],
  [2, 1, 6], [1, 3, 7], [3, 4, 8], [4, 5, 9], [5, 2, 10],
  [8, 9, 11], [9, 10, 11], [10, 6, 11], [6, 7, 11], [7, 8, 11],
  [4, 9, 8], [5, 10, 9], [2, 6, 10], [1, 7, 6], [3, 8, 7],
];
/** Corners 0 and 11 are the poles. The others lie in two rings, and follow each other so, zigzag. */
const AROUND = [1, 6, 2, 10, 5, 9, 4, 8, 3, 7];

function cornerAt(corner: number): Triple {
  const place = AROUND.indexOf(corner);
  if (place < 0) return [0, corner === 0 ? -1 : 1, 0];
  const [angle, height] = [(Math.PI * place) / 5, (place % 2 ? 1 : -1) / Math.sqrt(5)];
  return [2 * Math.abs(height) * Math.cos(angle), height, 2 * Math.abs(height) * Math.sin(angle)];
}

/** The parts per edge that come nearest to `count` triangles. */
export function edgeParts(count: number): number {
  return Math.max(1, Math.round(Math.sqrt(count / FACES.length)));
}

export function trianglesFor(parts: number): number {
  return FACES.length * parts ** 2;
}

/**
 * Visits the three points of each triangle, as weights of its face's corners. Triangles go face by
 * face, and in a face row by row from its first corner.
 */
function eachPoint(parts: number, visit: (face: number[], weights: Triple) => void): void {
  for (const face of FACES) {
    const add = (row: number, place: number): void =>
      visit(face, [parts - row, row - place, place]);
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
}

/** The pairs of triangles that share an edge. */
export function sphereNeighbours(parts: number): [number, number][] {
  const points: string[] = [];
  eachPoint(parts, (face, weights) => {
    points.push(
      face
        .flatMap((corner, i) => (weights[i] > 0 ? `${corner}:${weights[i]}` : []))
        .sort()
        .join(),
    );
  });
  const sideOf = new Map<string, number>();
  return points.flatMap((point, i): [number, number][] => {
    const next = points[i % 3 === 2 ? i - 2 : i + 1];
    const other = sideOf.get(`${next} ${point}`);
    sideOf.set(`${point} ${next}`, Math.floor(i / 3));
    return other === undefined ? [] : [[other, Math.floor(i / 3)]];
  });
}

/** Cell i lies on the triangle `triangleOf[i]`, or else on triangle i. */
export function onSphere(parts: number, triangleOf?: Int32Array): Places {
  const radius = 1.3 * parts;
  const base = Array.from({ length: 12 }, (_, corner) => cornerAt(corner));
  const inOrder = new Float32Array(9 * trianglesFor(parts));
  let filled = 0;
  eachPoint(parts, (face, weights) => {
    const point = [0, 1, 2].map((axis) =>
      face.reduce((sum, corner, i) => sum + weights[i] * base[corner][axis], 0),
    );
    const scale = radius / Math.hypot(...point);
    for (const value of point) inOrder[filled++] = scale * value;
  });
  const corners = triangleOf
    ? inOrder.map((_, i) => inOrder[9 * triangleOf[Math.floor(i / 9)] + (i % 9)])
    : inOrder;
  const centres = Float32Array.from({ length: corners.length / 3 }, (_, i) => {
    const first = 9 * Math.floor(i / 3) + (i % 3);
    return (corners[first] + corners[first + 3] + corners[first + 6]) / 3;
  });
  return { title: "Sphere", centres, corners };
}
