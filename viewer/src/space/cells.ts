/** Which files can be laid out, and which of their rows each cell stands for. */
import type { OpenFile } from "../app/view";
import { type FileInfo, METER, type Rows } from "../data/model";

export type Grain = "ranks" | "threads";

/** Cells are in the order of rows. A unit is a rank, or a process without one. */
export interface Cells {
  readonly count: number;
  readonly firstRow: Int32Array;
  readonly endRow: Int32Array;
  readonly units: number;
  /** The first cell of each unit; one more value gives `count`. */
  readonly unitStarts: Int32Array;
}

const known = { ranks: new WeakMap<Rows, Cells>(), threads: new WeakMap<Rows, Cells>() };

function collect(rows: Rows, grain: Grain): Cells {
  const [firstRow, endRow, unitStarts]: number[][] = [[], [], []];
  const ranksOnly = grain === "ranks" && rows.rank.some((rank) => rank >= 0);
  let before = NaN;
  for (let row = 0; row < rows.count; row++) {
    const rank = rows.rank[row];
    if (rows.type[row] === METER || (ranksOnly && rank < 0)) continue;
    const unit = rank >= 0 ? rank : -1 - rows.process[row];
    if (unit !== before) unitStarts.push(firstRow.length);
    if (unit !== before || grain === "threads") firstRow.push(row);
    endRow[firstRow.length - 1] = row + 1;
    before = unit;
  }
  return {
    count: firstRow.length,
    firstRow: Int32Array.from(firstRow),
    endRow: Int32Array.from(endRow),
    units: unitStarts.length,
    unitStarts: Int32Array.from([...unitStarts, firstRow.length]),
  };
}

export function cellsOf(rows: Rows, grain: Grain): Cells {
  const cells = known[grain].get(rows) ?? collect(rows, grain);
  known[grain].set(rows, cells);
  return cells;
}

/** How many of the ascending `values` are less than `limit`. */
export function countBelow(values: ArrayLike<number>, limit: number): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The cells that have any of the rows from `begin` up to `end`, in the same form. */
export function cellsIn(cells: Cells, begin: number, end: number): [number, number] {
  return [countBelow(cells.endRow, begin + 1), countBelow(cells.firstRow, end)];
}

export interface Subject {
  readonly index: number;
  readonly name: string;
  readonly info: FileInfo;
}

/** The files with something to lay out. */
export function subjectsOf(files: readonly OpenFile[]): Subject[] {
  return files.flatMap(({ index, name, info }) =>
    info && cellsOf(info.rows, "threads").count > 1 ? { index, name, info } : [],
  );
}
