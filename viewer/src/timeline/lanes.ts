/** A lane is one line of the timeline: a row, or the adjacent rows of a process or a node. */
import { METER, type Rows } from "../data/model";

export type Grouping = "threads" | "processes" | "nodes";

export interface Lanes {
  readonly count: number;
  /** The lanes before those at the end that have only meters, and so no calls. At least 1. */
  readonly calling: number;
  /** Each lane's first row; one more value ends the last lane. */
  readonly firstRow: Uint32Array;
  readonly ofRow: Uint32Array;
}

const known = new WeakMap<Rows, Partial<Record<Grouping, Lanes>>>();

function group(rows: Rows, keys: Int32Array | null): Lanes {
  const firstRow = new Uint32Array(rows.count + 1);
  const ofRow = new Uint32Array(rows.count);
  let count = 0;
  for (let row = 0; row < rows.count; row++) {
    if (!keys || row === 0 || keys[row] !== keys[row - 1]) firstRow[count++] = row;
    ofRow[row] = count - 1;
  }
  firstRow[count] = rows.count;
  const last = Math.max(
    0,
    rows.type.findLastIndex((type) => type !== METER),
  );
  return { count, calling: ofRow[last] + 1, firstRow: firstRow.subarray(0, count + 1), ofRow };
}

export function lanesOf(rows: Rows, grouping: Grouping): Lanes {
  const groupings = known.get(rows) ?? {};
  known.set(rows, groupings);
  return (groupings[grouping] ??= group(
    rows,
    { threads: null, processes: rows.process, nodes: rows.node }[grouping],
  ));
}
