/**
 * Finds the sphere in who talks to whom, however its ranks are numbered.
 *
 * Five triangles meet at each of its twelve corners, and the sphere looks the same from all of them.
 * So three triangles at one corner are given colours of their own, both in the graph and on the sphere.
 * Then every triangle's colour is mixed with its neighbours', again and again, until no two are alike.
 * Equal colours then pair each unit with its triangle.
 */
import { edgeParts, sphereNeighbours, trianglesFor } from "../layouts/sphere";
import { type Graph, graphOf, type Pair } from "./graph";

/** Three units in a row on a circle of five. */
function startOfPentagon(graph: Graph): number[] | null {
  for (const [middle, around] of graph.entries()) {
    for (const [i, first] of around.entries()) {
      const last = around[(i + 1) % around.length];
      const closes = graph[first].some(
        (one) =>
          one !== middle &&
          graph[last].some((other) => other !== middle && graph[one].includes(other)),
      );
      if (closes) return [first, middle, last];
    }
  }
  return null;
}

/** The colours are numbered by what tells them apart, so that two equal graphs get the same numbers. */
function refinedColours(graph: Graph, start: number[]): number[] {
  let colours = graph.map((_, unit) => start.indexOf(unit) + 1);
  for (let count = 0; ;) {
    const before = colours;
    const keys = graph.map((around, unit) =>
      [before[unit], ...around.map((other) => before[other]).sort()].join(),
    );
    const numbers = new Map([...new Set(keys)].sort().map((key, i) => [key, i]));
    colours = keys.map((key) => numbers.get(key) ?? 0);
    if (numbers.size === count || numbers.size === graph.length) return colours;
    count = numbers.size;
  }
}

function sphereOf(units: number): Graph | null {
  const parts = edgeParts(units);
  return trianglesFor(parts) === units
    ? graphOf(
        units,
        sphereNeighbours(parts).map(([a, b]) => ({ a, b })),
      )
    : null;
}

function shareTouching(sphere: Graph, triangles: Int32Array, pairs: readonly Pair[]): number {
  return (
    pairs.filter(({ a, b }) => sphere[triangles[a]].includes(triangles[b])).length / pairs.length
  );
}

/** Each unit's triangle, and the share of `pairs` that share an edge. Null if no sphere has so many units. */
export function findSphere(
  units: number,
  pairs: readonly Pair[],
): { triangles: Int32Array; touching: number; fit: number } | null {
  const sphere = sphereOf(units);
  if (!sphere) return null;
  const graph = graphOf(units, pairs);
  let triangles = Int32Array.from(graph.keys());
  const renumbered =
    graph.every(({ length }) => length === 3) && shareTouching(sphere, triangles, pairs) < 1;
  const [ours, theirs] = renumbered ? [graph, sphere].map(startOfPentagon) : [];
  if (ours && theirs) {
    const ofColour = new Map(
      refinedColours(sphere, theirs).map((colour, triangle) => [colour, triangle]),
    );
    const found = Int32Array.from(
      refinedColours(graph, ours),
      (colour) => ofColour.get(colour) ?? 0,
    );
    if (new Set(found).size === units) triangles = found;
  }
  const touching = shareTouching(sphere, triangles, pairs);
  return {
    triangles,
    touching,
    fit: touching * Math.min(1, (touching * pairs.length) / (1.5 * units)),
  };
}
