/** Where cells lie. Neighbours are 1 apart; x runs right, y down and z away from the viewer. */

import type { Partners } from "../queries/partners";

export interface Topology {
  readonly name: string;
  readonly sizes: readonly number[];
  readonly rows: Int32Array;
  /** For each dimension, a value for each of `rows`. */
  readonly coordinates: readonly Int32Array[];
}

/** What the trace says of where its ranks are. */
export interface Site {
  readonly topologies: readonly Topology[];
  readonly nodes: readonly { readonly name: string; readonly parent: number }[];
  /** Whether the run is known to make no MPI calls. */
  readonly withoutMpi: boolean;
  /** What its messages suggest, if they were read. */
  readonly partners?: Partners | null;
}

export type Triple = [number, number, number];

/** Where a cell without a place is put: beyond every cut plane. */
export const NOWHERE = 1e9;

/** A name for the block of cells from `from` to `to`, which are their centres. */
export interface Label {
  readonly text: string;
  readonly from: Triple;
  readonly to: Triple;
}

/** The places of ranks, or of the cells that they are split into. */
export interface Places {
  readonly title: string;
  /** How it was found, if the trace did not state it. */
  readonly origin?: string;
  /** Three numbers for each. */
  readonly centres: Float32Array;
  /** Only on a sphere: nine numbers for each triangle. */
  readonly corners?: Float32Array;
  readonly labels?: readonly Label[];
  /** Only in a box: the whole-number place of each along the three axes. */
  readonly slots?: Int32Array;
  /** For a tooltip. */
  coordinatesOf?(unit: number): number[];
}

export interface Layout extends Places {
  readonly shape: "flat" | "solid" | "sphere";
  /** For each axis, the distinct positions of cells, ascending. */
  readonly planes: readonly Float32Array[];
  /** Why it is not quite what was asked for. */
  readonly note: string;
}

/** Sizes of a nearly square grid, the greater first; a full one if that is not too long. */
export function nearSquare(count: number): [number, number] {
  for (let short = Math.floor(Math.sqrt(count)); short > 0 && count <= 2.5 * short ** 2; short--)
    if (count % short === 0) return [count / short, short];
  const long = Math.max(1, Math.ceil(Math.sqrt(count)));
  return [long, Math.max(1, Math.ceil(count / long))];
}
