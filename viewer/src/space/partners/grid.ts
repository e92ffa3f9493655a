/**
 * Finds a grid, of any number of dimensions and with or without wrapping around, in who talks to whom.
 *
 * Most programs number their grid row by row, so every way to factor the number of units is tried.
 * For any other numbering the dimensions come from the squares in the graph. Opposite sides of a
 * square run along the same dimension, and so do two pairs that meet without spanning a square, for
 * they lie in a line. Leaving out one dimension's pairs then splits the grid into that dimension's
 * layers, which the pairs left out put in order.
 */
import { type Graph, graphOf, type Pair, Sets } from "./graph";

const MOST_DIMENSIONS = 6;
const MOST_NUMBERED_DIMENSIONS = 4;
/** Enough pairs to tell the factorings apart. */
const SAMPLED_PAIRS = 400;

export interface Grid {
  /** The last dimension varies fastest, as in MPI. */
  readonly sizes: number[];
  /** For each dimension, each unit's coordinate. */
  readonly coordinates: Int32Array[];
}

type Coordinate = (unit: number, dimension: number) => number;

/**
 * `touching` is the share of the pairs that lie side by side or corner to corner, also around an
 * edge. `fit` is that times the share of the grid's own neighbours that are pairs.
 */
function rate(
  sizes: readonly number[],
  coordinate: Coordinate,
  pairs: readonly Pair[],
  total: number,
): { touching: number; fit: number } {
  let [touching, sideBySide] = [0, 0];
  for (const { a, b } of pairs) {
    let [steps, near] = [0, true];
    for (let dimension = 0; near && dimension < sizes.length; dimension++) {
      const apart = Math.abs(coordinate(a, dimension) - coordinate(b, dimension));
      near = apart <= 1 || apart === sizes[dimension] - 1;
      steps += apart;
    }
    touching += Number(near);
    sideBySide += Number(near && steps === 1);
  }
  const cells = sizes.reduce((a, b) => a * b);
  const neighbours = sizes.reduce((sum, size) => sum + (cells / size) * (size - 1), 0);
  touching /= pairs.length;
  return {
    touching,
    fit: touching * Math.min(1, (sideBySide * total) / pairs.length / neighbours),
  };
}

export function rateGrid(
  { sizes, coordinates }: Grid,
  pairs: readonly Pair[],
): ReturnType<typeof rate> {
  return rate(sizes, (unit, dimension) => coordinates[dimension][unit], pairs, pairs.length);
}

function factorings(count: number, most: number): number[][] {
  const ways = [[count]];
  for (let factor = 2; most > 1 && 2 * factor <= count; factor++)
    if (count % factor === 0)
      ways.push(...factorings(count / factor, most - 1).map((rest) => [factor, ...rest]));
  return ways;
}

function rowByRow(sizes: readonly number[]): Coordinate {
  const strides = sizes.map((_, dimension) =>
    sizes.slice(dimension + 1).reduce((a, b) => a * b, 1),
  );
  return (unit, dimension) => Math.floor(unit / strides[dimension]) % sizes[dimension];
}

/** The grids numbered row by row that suit `pairs` best, those with fewer dimensions first. */
export function numberedGrids(units: number, pairs: readonly Pair[]): Grid[] {
  const GOLDEN_RATIO = 0.6180339887;
  const sample = pairs.filter((_, i) => (i * GOLDEN_RATIO) % 1 < SAMPLED_PAIRS / pairs.length);
  return factorings(units, MOST_NUMBERED_DIMENSIONS)
    .map((sizes) => ({ sizes, ...rate(sizes, rowByRow(sizes), sample, pairs.length) }))
    .sort((a, b) => b.fit - a.fit || a.sizes.length - b.sizes.length)
    .slice(0, MOST_DIMENSIONS)
    .sort((a, b) => a.sizes.length - b.sizes.length)
    .map(({ sizes }) => {
      const coordinate = rowByRow(sizes);
      const along = (dimension: number): Int32Array =>
        Int32Array.from({ length: units }, (_, unit) => coordinate(unit, dimension));
      return { sizes, coordinates: sizes.map((_, dimension) => along(dimension)) };
    });
}

/** For each pair, a number that those along the same dimension share. */
function directionsOf(graph: Graph, pairs: readonly Pair[]): number[] {
  // Each unit's pairs, in the order of its neighbours.
  const pairsOf = graph.map((): number[] => []);
  pairs.forEach(({ a, b }, i) => [a, b].forEach((unit) => pairsOf[unit].push(i)));
  const directions = new Sets(pairs.length);
  graph.forEach((around, unit) => {
    for (let i = 0; i < around.length; i++) {
      for (let j = 0; j < around.length; j++) {
        if (i === j) continue;
        const [one, other] = [around[i], around[j]];
        const opposite = graph[one].includes(other)
          ? -1
          : graph[other].findIndex((far) => far !== unit && graph[one].includes(far));
        directions.join(
          pairsOf[unit][i],
          opposite < 0 ? pairsOf[unit][j] : pairsOf[other][opposite],
        );
      }
    }
  });
  return pairs.map((_, i) => directions.find(i));
}

/** Each unit's layer along the pairs `across`; null unless the layers form a line or a ring. */
function layersOf(
  units: number,
  across: readonly Pair[],
  within: readonly Pair[],
): Int32Array | null {
  const layers = new Sets(units);
  for (const { a, b } of within) layers.join(a, b);
  const beside = new Map<number, Set<number>>();
  for (const { a, b } of across) {
    for (const [from, to] of [
      [a, b],
      [b, a],
    ].map((ends) => ends.map((unit) => layers.find(unit))))
      beside.set(from, (beside.get(from) ?? new Set<number>()).add(to));
  }
  if ([...beside].some(([layer, others]) => others.size > 2 || others.has(layer))) return null;
  const places = new Map<number, number>();
  let layer: number | undefined =
    [...beside].find(([, others]) => others.size === 1)?.[0] ?? layers.find(0);
  for (
    ;
    layer !== undefined;
    layer = [...(beside.get(layer) ?? [])].find((other) => !places.has(other))
  )
    places.set(layer, places.size);
  const coordinates = Int32Array.from(
    { length: units },
    (_, unit) => places.get(layers.find(unit)) ?? -1,
  );
  return coordinates.includes(-1) ? null : coordinates;
}

/** The grid that `pairs` are exactly, however its units are numbered; null if there is none. */
export function exactGrid(units: number, pairs: readonly Pair[]): Grid | null {
  const graph = graphOf(units, pairs);
  if (graph.some(({ length }) => length === 0 || length > 2 * MOST_DIMENSIONS)) return null;
  const directions = directionsOf(graph, pairs);
  const kinds = [...new Set(directions)];
  if (kinds.length > 2 * MOST_DIMENSIONS) return null;
  const dimensions: { size: number; values: Int32Array }[] = [];
  for (const kind of kinds) {
    const [across, within] = [true, false].map((own) =>
      pairs.filter((_, i) => (directions[i] === kind) === own),
    );
    const values = layersOf(units, across, within);
    if (!values) return null;
    dimensions.push({ size: values.reduce((a, b) => Math.max(a, b)) + 1, values });
  }
  dimensions.sort((a, b) => a.size - b.size);
  // A ring of four is a square, so it came apart into two dimensions of two.
  while (dimensions.length > 3 && dimensions[1].size === 2) {
    const [one, other] = dimensions.splice(0, 2);
    dimensions.push({
      size: 4,
      values: one.values.map((bit, unit) => 2 * bit + (bit ^ other.values[unit])),
    });
  }
  const sizes = dimensions.map(({ size }) => size);
  const cellOf = (unit: number): number =>
    dimensions.reduce((cell, { size, values }) => cell * size + values[unit], 0);
  const fills =
    sizes.reduce((a, b) => a * b) === units &&
    new Set(graph.map((_, unit) => cellOf(unit))).size === units;
  return fills && sizes.length <= MOST_DIMENSIONS
    ? { sizes, coordinates: dimensions.map(({ values }) => values) }
    : null;
}
