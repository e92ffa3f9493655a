/** Grids, cuboids and Cartesian topologies. Dimensions after the third repeat the box as blocks. */
import { type Cells, cellsIn, countBelow } from "../cells";
import { NOWHERE, type Places, type Topology } from "./layout";

/** Room between the blocks of a box with more than three dimensions. */
const BLOCK_GAP = 1.5;

/** A kind of hardware: how many cells one piece spans along each axis, and the gap between pieces. */
export interface Spacing {
  readonly extents: readonly number[];
  readonly gap: number;
}

export interface BoxOptions {
  /** The axis (0 width, 1 height, 2 depth) of the first, second and third index. */
  readonly axes: readonly number[];
  readonly spacings: readonly Spacing[];
}

/** `indexOf` is negative for a unit without a place. Dimension 0 is the one that varies fastest. */
function boxPlaces(
  units: number,
  sizes: readonly number[],
  indexOf: (unit: number, dimension: number) => number,
  { axes, spacings }: BoxOptions,
): Pick<Places, "centres" | "slots"> {
  const centres = new Float32Array(3 * units);
  const slots = new Int32Array(3 * units);
  const [lengths, counts] = [
    [1, 1, 1],
    [1, 1, 1],
  ];
  sizes.forEach((size, dimension) => {
    const axis = axes[dimension % 3];
    const pitch = dimension < 3 ? 1 : lengths[axis] + BLOCK_GAP * Math.floor(dimension / 3);
    for (let unit = 0; unit < units; unit++) {
      const index = indexOf(unit, dimension);
      centres[3 * unit + axis] += index < 0 ? NOWHERE : index * pitch;
      slots[3 * unit + axis] += Math.max(0, index) * counts[axis];
    }
    lengths[axis] += (size - 1) * pitch;
    counts[axis] *= size;
  });
  for (const { extents, gap } of spacings) {
    extents.slice(0, 3).forEach((extent, axis) => {
      for (let i = axis; i < centres.length; i += 3)
        centres[i] += Math.floor(slots[i] / extent) * gap;
    });
  }
  return { centres, slots };
}

/** Rank r has the indices r mod a, floor(r / a) mod b, and so on. */
export function inOrder(
  units: number,
  sizes: readonly number[],
  options: BoxOptions,
): Omit<Places, "title"> {
  const strides = sizes.map((_, dimension) => sizes.slice(0, dimension).reduce((a, b) => a * b, 1));
  const indexOf = (unit: number, dimension: number): number =>
    Math.floor(unit / strides[dimension]) % sizes[dimension];
  return {
    ...boxPlaces(units, sizes, indexOf, options),
    coordinatesOf: (unit) => sizes.map((_, dimension) => indexOf(unit, dimension)),
  };
}

/** For each unit, its first entry in the topology, or -1. */
export function entriesOf(topology: Topology, cells: Cells): Int32Array {
  const entries = new Int32Array(cells.units).fill(-1);
  topology.rows.forEach((row, entry) => {
    const [cell, end] = cellsIn(cells, row, row + 1);
    const unit = countBelow(cells.unitStarts, cell + 1) - 1;
    if (cell < end && entries[unit] < 0) entries[unit] = entry;
  });
  return entries;
}

/** MPI's last dimension varies fastest, so it becomes the first index. */
export function inTopology(topology: Topology, cells: Cells, options: BoxOptions): Places {
  const entries = entriesOf(topology, cells);
  const used = topology.sizes.flatMap((size, dimension) => (size > 1 ? dimension : [])).reverse();
  if (used.length === 0) used.push(0);
  const indexOf = (unit: number, dimension: number): number =>
    entries[unit] < 0 ? -1 : topology.coordinates[used[dimension]][entries[unit]];
  return {
    title: `${topology.sizes.join(" × ")} topology`,
    ...boxPlaces(
      cells.units,
      used.map((dimension) => topology.sizes[dimension]),
      indexOf,
      options,
    ),
    coordinatesOf: (unit) => topology.coordinates.map((values) => values[entries[unit]]),
  };
}

/** The extents of a node in cells, if the nodes are equal blocks of the box. */
export function nodeExtents(slots: Int32Array, nodeOf: (unit: number) => number): number[] | null {
  const units = slots.length / 3;
  const extents = [1, 1, 1];
  for (let i = 0; i < slots.length; i++) {
    if (nodeOf(Math.floor(i / 3)) === nodeOf(0))
      extents[i % 3] = Math.max(extents[i % 3], slots[i] + 1);
  }
  const nodes = new Map<string, number>();
  for (let unit = 0; unit < units; unit++) {
    const block = extents.map((extent, axis) => Math.floor(slots[3 * unit + axis] / extent)).join();
    if ((nodes.get(block) ?? nodeOf(unit)) !== nodeOf(unit)) return null;
    nodes.set(block, nodeOf(unit));
  }
  return nodes.size > 1 ? extents : null;
}
