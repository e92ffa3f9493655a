/**
 * Lays any graph on a nearly square grid, with partners close together.
 *
 * Each unit first gets a point in the plane from its distances to a few units far apart (pivot MDS, after
 * Brandes and Pich). Halving the grid and the points together, again and again, gives each unit a cell.
 * Last, a unit trades places with another wherever that brings partners closer.
 */
import { nearSquare } from "../layouts/layout";
import { distancesFrom, type Graph } from "./graph";
import type { Grid } from "./grid";

const PIVOTS = 16;
const POWER_STEPS = 100;
/** The trades that may be tried in all. */
const MOST_TRIALS = 3e6;
const MOST_ROUNDS = 12;

function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** For each pivot the squared distances to all units, centred over both. */
function centredDistances(graph: Graph): Float64Array[] {
  const nearest = new Float64Array(graph.length).fill(Infinity);
  const columns: Float64Array[] = [];
  for (let pivot = 0; columns.length < Math.min(PIVOTS, graph.length);) {
    const steps = distancesFrom(graph, pivot);
    const beyond = steps.reduce((a, b) => Math.max(a, b)) + 2;
    const squares = Float64Array.from(steps, (count) => (count < 0 ? beyond : count) ** 2);
    const mean = squares.reduce((a, b) => a + b) / graph.length;
    columns.push(squares.map((square) => square - mean));
    squares.forEach((square, unit) => (nearest[unit] = Math.min(nearest[unit], square)));
    pivot = nearest.indexOf(nearest.reduce((a, b) => Math.max(a, b)));
  }
  graph.forEach((_, unit) => {
    const mean = columns.reduce((sum, column) => sum + column[unit], 0) / columns.length;
    for (const column of columns) column[unit] -= mean;
  });
  return columns;
}

/** The units' places along the two directions in which their distances differ most. */
function pointsOf(graph: Graph): number[][] {
  const columns = centredDistances(graph);
  const products = columns.map((one) => columns.map((other) => dot(one, other)));
  const axes: number[][] = [];
  while (axes.length < 2) {
    let axis = columns.map((_, i) => Math.sin(1 + i * (axes.length + 1)));
    for (let step = 0; step < POWER_STEPS; step++) {
      axis = products.map((row) => dot(row, axis));
      for (const earlier of axes) {
        const along = dot(axis, earlier);
        axis = axis.map((value, i) => value - along * earlier[i]);
      }
      const length = Math.hypot(...axis) || 1;
      axis = axis.map((value) => value / length);
    }
    axes.push(axis);
  }
  return axes.map((axis) =>
    graph.map((_, unit) => columns.reduce((sum, column, i) => sum + axis[i] * column[unit], 0)),
  );
}

/** Fills `places` for the `units` that go in the box with the corner `from` and these `sizes`. */
function distribute(
  units: number[],
  points: number[][],
  from: number[],
  sizes: number[],
  places: Int32Array[],
): void {
  if (units.length === 0) return;
  if (sizes[0] * sizes[1] === 1)
    return places.forEach((values, axis) => (values[units[0]] = from[axis]));
  const axis = sizes[0] >= sizes[1] ? 0 : 1;
  const half = sizes[axis] >> 1;
  const first = Math.round((units.length * half) / sizes[axis]);
  units.sort((a, b) => points[axis][a] - points[axis][b]);
  distribute(units.slice(0, first), points, from, sizes.with(axis, half), places);
  distribute(
    units.slice(first),
    points,
    from.with(axis, from[axis] + half),
    sizes.with(axis, sizes[axis] - half),
    places,
  );
}

function trade(graph: Graph, [xs, ys]: Int32Array[], [width, height]: number[]): void {
  const owners = new Int32Array(width * height).fill(-1);
  graph.forEach((_, unit) => (owners[ys[unit] * width + xs[unit]] = unit));
  // Partners that touch cost nothing, and the others more the farther apart they are.
  const costAt = (unit: number, x: number, y: number, ignored: number): number => {
    let cost = 0;
    for (const other of graph[unit] ?? []) {
      const apart = Math.max(Math.abs(xs[other] - x), Math.abs(ys[other] - y));
      if (other !== ignored && apart > 1) cost += apart;
    }
    return cost;
  };
  let trials = 0;
  for (let round = 0, traded = true; traded && round < MOST_ROUNDS; round++) {
    traded = false;
    for (let unit = 0; unit < graph.length && trials < MOST_TRIALS; unit++) {
      const around = graph[unit];
      if (costAt(unit, xs[unit], ys[unit], -1) === 0) continue;
      const [middleX, middleY] = [xs, ys].map((values) =>
        Math.round(around.reduce((sum, other) => sum + values[other], 0) / around.length),
      );
      for (let y = Math.max(0, middleY - 2); y < Math.min(height, middleY + 3); y++) {
        for (let x = Math.max(0, middleX - 2); x < Math.min(width, middleX + 3); x++) {
          const [other, ownX, ownY] = [owners[y * width + x], xs[unit], ys[unit]];
          const before = costAt(unit, ownX, ownY, other) + costAt(other, x, y, unit);
          trials += around.length;
          if (costAt(unit, x, y, other) + costAt(other, ownX, ownY, unit) >= before) continue;
          [xs[unit], ys[unit], owners[y * width + x], owners[ownY * width + ownX]] = [
            x,
            y,
            unit,
            other,
          ];
          if (other >= 0) [xs[other], ys[other]] = [ownX, ownY];
          traded = true;
        }
      }
    }
  }
}

export function spread(graph: Graph): Grid {
  const sizes = nearSquare(graph.length);
  const places = sizes.map(() => new Int32Array(graph.length));
  distribute([...graph.keys()], pointsOf(graph), [0, 0], sizes, places);
  trade(graph, places, sizes);
  return { sizes: sizes.toReversed(), coordinates: places.toReversed() };
}
