/** A lane is one line of the timeline: a row, or the adjacent rows of a process or a node. */
import { METER, type Rows } from "../data/model";

export type Grouping = "threads" | "processes" | "nodes";

export interface Lanes {
  readonly count: number;
  /** The lanes before those at the end that have only meters, and so no calls. At least 1. */
  readonly calling: number;
  /** Each lane's first row, and the row after its last. */
  readonly firstRow: Uint32Array;
  readonly endRow: Uint32Array;
  readonly ofRow: Uint32Array;
  /** What the lanes are sorted by, greatest first. Null while they are in the order of their rows. */
  readonly values: Float64Array | null;
}

const known = new WeakMap<Rows | Float64Array, Partial<Record<Grouping, Lanes>>>();

function callingOf(rows: Rows, ofRow: Uint32Array): number {
  return rows.type.reduce(
    (most, type, row) => (type === METER ? most : Math.max(most, ofRow[row] + 1)),
    1,
  );
}

function group(rows: Rows, keys: Int32Array | null): Lanes {
  const starts = new Uint32Array(rows.count + 1);
  const ofRow = new Uint32Array(rows.count);
  let count = 0;
  for (let row = 0; row < rows.count; row++) {
    if (!keys || row === 0 || keys[row] !== keys[row - 1]) starts[count++] = row;
    ofRow[row] = count - 1;
  }
  starts[count] = rows.count;
  const [firstRow, endRow] = [starts.subarray(0, count), starts.subarray(1, count + 1)];
  return { count, calling: callingOf(rows, ofRow), firstRow, endRow, ofRow, values: null };
}

/** A lane's value is that of its greatest row. */
function sort(rows: Rows, lanes: Lanes, ofEachRow: Float64Array): Lanes {
  const values = new Float64Array(lanes.count);
  lanes.ofRow.forEach((lane, row) => (values[lane] = Math.max(values[lane], ofEachRow[row])));
  const order = Uint32Array.from(values.keys()).sort((a, b) => values[b] - values[a] || a - b);
  const places = new Uint32Array(lanes.count);
  order.forEach((lane, place) => (places[lane] = place));
  const ofRow = lanes.ofRow.map((lane) => places[lane]);
  return {
    count: lanes.count,
    calling: callingOf(rows, ofRow),
    firstRow: order.map((lane) => lanes.firstRow[lane]),
    endRow: order.map((lane) => lanes.endRow[lane]),
    ofRow,
    values: Float64Array.from(order, (lane) => values[lane]),
  };
}

/** `sortedBy` has a value for each row. */
export function lanesOf(rows: Rows, grouping: Grouping, sortedBy?: Float64Array): Lanes {
  const groupings = known.get(sortedBy ?? rows) ?? {};
  known.set(sortedBy ?? rows, groupings);
  return (groupings[grouping] ??= sortedBy
    ? sort(rows, lanesOf(rows, grouping), sortedBy)
    : group(rows, { threads: null, processes: rows.process, nodes: rows.node }[grouping]));
}

/** The least range of rows that holds those of the lanes from `first` up to `end`. */
export function rowsOf(
  { firstRow, endRow, values }: Lanes,
  first: number,
  end: number,
): [number, number] {
  if (!values) return [firstRow[first], endRow[end - 1]];
  return [
    firstRow.subarray(first, end).reduce((a, b) => Math.min(a, b)),
    endRow.subarray(first, end).reduce((a, b) => Math.max(a, b)),
  ];
}
