/** Finds how units are arranged from who talks to whom: a ring, a grid, the sphere, or else a graph. */
import { nearSquare } from "../layouts/layout";
import { graphOf, heavyPairs, type Pair, withoutHubs } from "./graph";
import { exactGrid, type Grid, numberedGrids, rateGrid } from "./grid";
import { findSphere } from "./sphere";
import { spread } from "./spread";

/** A shape is taken if nearly all pairs touch in it, and nearly all that touch in it are pairs. */
const LEAST_FIT = 0.8;
/** Pairs lighter than these parts of their units' heaviest are left out in turn: stray messages, then a stencil's corners. */
const LIGHT = [0.01, 0.4];
/** A longer ring is folded, or its cells would be tiny. */
const LONGEST_OPEN_RING = 80;

export interface Arrangement extends Grid {
  /** A sphere has one dimension: each unit's triangle. */
  readonly shape: "grid" | "ring" | "line" | "sphere" | "graph";
  /** The share of all pairs that touch; in a grid, also around its edges. */
  readonly touching: number;
}

type Cell = [x: number, y: number];

function run(count: number, cell: (i: number) => Cell): Cell[] {
  return Array.from({ length: count }, (_, i) => cell(i));
}

/** An even number of cells, each beside the next and the last beside the first. */
function loopOf(count: number): Cell[] {
  if (count <= LONGEST_OPEN_RING) {
    const height = Math.max(1, Math.floor(count / 5));
    const width = count / 2 - height;
    return [
      ...run(width, (i) => [i, 0]),
      ...run(height, (i) => [width, i]),
      ...run(width, (i) => [width - i, height]),
      ...run(height, (i) => [0, height - i]),
    ];
  }
  // Teeth of two rows go out and back, and the first column leads home.
  const teeth = Math.round(Math.sqrt(count) / 2.4);
  const cells = Array.from({ length: teeth }, (_, tooth) => {
    const length = Math.ceil((count / 2 - tooth) / teeth) - 1;
    return [
      ...run(length, (i) => [1 + i, 2 * tooth]),
      ...run(length, (i) => [length - i, 2 * tooth + 1]),
    ];
  });
  return [[0, 0], ...cells.flat(), ...run(2 * teeth - 1, (i) => [0, 2 * teeth - 1 - i])];
}

/** Lays a grid of one dimension in the plane. */
function folded(places: Int32Array, isRing: boolean): Grid {
  const count = places.length;
  const [width] = nearSquare(count);
  const cells = isRing
    ? loopOf(count + (count % 2)).slice(count % 2)
    : run(count, (i) => [
        Math.floor(i / width) % 2 ? width - 1 - (i % width) : i % width,
        Math.floor(i / width),
      ]);
  const coordinates = [1, 0].map((axis) => places.map((place) => cells[place][axis]));
  return {
    sizes: coordinates.map((values) => values.reduce((a, b) => Math.max(a, b)) + 1),
    coordinates,
  };
}

function touchingInPlane({ coordinates }: Grid, pairs: readonly Pair[]): number {
  return (
    pairs.filter(({ a, b }) => coordinates.every((values) => Math.abs(values[a] - values[b]) <= 1))
      .length / pairs.length
  );
}

function fromGrid(grid: Grid, pairs: readonly Pair[]): Arrangement {
  if (grid.sizes.length > 1)
    return { ...grid, shape: "grid", touching: rateGrid(grid, pairs).touching };
  const [places] = grid.coordinates;
  const isRing =
    places.length > 2 &&
    pairs.some(({ a, b }) => Math.abs(places[a] - places[b]) === places.length - 1);
  const plane = folded(places, isRing);
  return { ...plane, shape: isRing ? "ring" : "line", touching: touchingInPlane(plane, pairs) };
}

/** The shape that fits `chosen` best, if one fits well. Its share is that of `all` pairs. */
function regularShape(
  units: number,
  chosen: readonly Pair[],
  all: readonly Pair[],
): Arrangement | null {
  const sphere = findSphere(units, chosen);
  if (sphere && sphere.fit >= LEAST_FIT) {
    const touching = (sphere.touching * chosen.length) / all.length;
    return { shape: "sphere", sizes: [units], coordinates: [sphere.triangles], touching };
  }
  const rated = numberedGrids(units, chosen).map((grid) => ({
    grid,
    fit: rateGrid(grid, chosen).fit,
  }));
  const best = rated.reduce((a, b) => (b.fit > a.fit ? b : a));
  const grid = (best.fit < 1 && exactGrid(units, chosen)) || (best.fit >= LEAST_FIT && best.grid);
  return grid ? fromGrid(grid, all) : null;
}

/** Null if who talks to whom says nothing of places: nobody does, or all do with all. */
export function arrange(units: number, pairs: readonly Pair[]): Arrangement | null {
  const regular = withoutHubs(units, pairs);
  if (units < 3 || regular.length === 0) return null;
  const choices = LIGHT.map((part) => heavyPairs(units, regular, part));
  if (units > 3 && choices[1].length === (units * (units - 1)) / 2) return null;
  // A hub is also somebody's neighbour, and its heavy pairs may be what completes a shape.
  const withHubs = regular.length < pairs.length ? [heavyPairs(units, pairs, LIGHT[1])] : [];
  for (const chosen of [
    choices[0],
    ...withHubs,
    ...(choices[1].length < choices[0].length ? [choices[1]] : []),
  ]) {
    const found = regularShape(units, chosen, pairs);
    if (found) return found;
  }
  const plane = spread(graphOf(units, choices[0]));
  return { ...plane, shape: "graph", touching: touchingInPlane(plane, pairs) };
}
