/** An open file as queries see it: layers of tiles, as in docs/pv3d-extensions.md. */
import type { Clock, Span, Time } from "../core/time";
import type { Table } from "./table";

/** Ticks from `begin` and rows from `firstRow`; both ends are excluded. */
export interface Box {
  readonly begin: bigint;
  readonly end: bigint;
  readonly firstRow: number;
  readonly endRow: number;
}

export interface TileRef extends Box {
  /** With `size`, where it lies in the file. */
  readonly offset: number;
  readonly size: number;
  readonly level: Level;
}

export interface Tile extends TileRef {
  readonly table: Table;
}

/** One of the layers that share a name. */
export interface Level {
  readonly name: string;
  readonly timeShift: number;
  readonly rowShift: number;
  /** Calls shorter than this many ticks are missing; only in files without the extensions. */
  readonly omitsBelow?: number;
}

export interface Source {
  /** The directory's columns that have one value, and `gap_quantiles`. */
  readonly directory: Table;
  /** Finest first. A plain version 3 file has only calls, context, rows, row_names and regions. */
  levels(name: string): readonly Level[];
  /** The tiles that meet `box`, by time and then row. Null if they take more than `budget` bytes. */
  find(level: Level, box: Box, budget: number, signal: AbortSignal): Promise<TileRef[] | null>;
  /** Cached. Reads begun together share a request where they are adjacent. */
  read(tile: TileRef, signal: AbortSignal): Promise<Table>;
  /** Whether reading it would fetch nothing. */
  holds?(tile: TileRef): boolean;
  /** Makes room in the cache, for one who keeps the tile in another form. */
  forget?(tile: TileRef): void;
}

/** The type of a row with the work of a GPU. */
export const STREAM = 2;
/** The type of a row that has counters and no calls. */
export const METER = 3;

/** The list `rows`, whole. */
export interface Rows {
  readonly count: number;
  /** The index of its definition in the input. */
  readonly location: Int32Array;
  readonly process: Int32Array;
  /** -1 without MPI. */
  readonly rank: Int32Array;
  readonly thread: Int32Array;
  readonly type: Int32Array;
  /** -1 if unknown. */
  readonly node: Int32Array;
}

export interface Counter {
  readonly name: string;
  readonly unit: string;
  readonly accumulated: boolean;
  readonly scale: number;
  /** The tracer called it a running total, but its readings are not. */
  readonly misdeclared: boolean;
  /** The rows that sample it lie among these. */
  readonly firstRow: number;
  readonly endRow: number;
}

export interface Region {
  readonly id: number;
  readonly name: string;
  readonly group: number;
  /** 0 not MPI, 1 send, 2 receive, 3 wait, 4 other. */
  readonly mpi: number;
  /** The key of its role, such as "mpi_wait"; empty in a file that has none. */
  readonly meaning: string;
  /** Its calls were not recorded, but made up from samples of the stack. */
  readonly sampled: boolean;
  readonly file: string;
  readonly line: number;
  /** Over the whole run; 0 in a plain version 3 file. */
  readonly calls: number;
  readonly exclusive: number;
}

/** What the input lacks, and what was repaired in it. */
export interface Gaps {
  /** For each damaged or absent row, the time from which nothing is known of it. */
  readonly lost: ReadonlyMap<number, Time>;
  /** The rows that only stand for ranks that were not recorded. */
  readonly absent: ReadonlySet<number>;
  /** Calls whose end was not recorded. */
  readonly guessedEnds: number;
  /** Messages of which one end was not recorded. */
  readonly unmatched: number;
  /** Sentences on what the input says that it lacks. */
  readonly missing: string;
  /** Sentences on what was repaired or assumed when the input was read. */
  readonly notes: string;
  /** Seconds between the smallest and the largest correction of a clock. */
  readonly clockSpread: number;
}

/** What the page knows of a file without asking the worker. */
export interface FileInfo {
  readonly kind: string;
  readonly incomplete: boolean;
  /** Made from a file that had dropped short calls or rounded times. */
  readonly lossy: boolean;
  /** False for a plain version 3 file. */
  readonly extended: boolean;
  readonly clock: Clock;
  /** From the first to the last event, on the common axis. */
  readonly span: Span;
  readonly rows: Rows;
  readonly ranks: number;
  readonly events: number;
  readonly messages: number;
  readonly counters: readonly Counter[];
  readonly gaps: Gaps;
  /** What the legend calls each group. */
  readonly groupNames: readonly string[];
  /** The rows before this one only stand for ranks that were not recorded. */
  readonly firstRecordedRow: number;
  /** Whether MPI-IO read or wrote collectively; null if the file does not tell. */
  readonly collectiveIo: boolean | null;
}

/** Whether `row` is damaged, so that nothing is known of it at `time`. */
export function isLost({ gaps }: FileInfo, row: number, time: Time): boolean {
  return time >= (gaps.lost.get(row) ?? time + 1n);
}

/** The first row of the process that `row` belongs to, and the row after its last. */
export function rowsOfProcess({ process }: Rows, row: number): [number, number] {
  let [first, end] = [row, row + 1];
  while (process[first - 1] === process[row]) first--;
  while (process[end] === process[row]) end++;
  return [first, end];
}

export function meets(a: Box, b: Box): boolean {
  return a.begin < b.end && b.begin < a.end && a.firstRow < b.endRow && b.firstRow < a.endRow;
}

export function intersection(a: Box, b: Box): Box {
  return {
    begin: a.begin > b.begin ? a.begin : b.begin,
    end: a.end < b.end ? a.end : b.end,
    firstRow: Math.max(a.firstRow, b.firstRow),
    endRow: Math.min(a.endRow, b.endRow),
  };
}

export function byTimeAndRow(a: Box, b: Box): number {
  return Number(a.begin - b.begin) || a.firstRow - b.firstRow;
}

export function sizeOf(tiles: readonly TileRef[]): number {
  return tiles.reduce((sum, tile) => sum + tile.size, 0);
}

export const EVERYTHING: Box = { begin: 0n, end: 1n << 65n, firstRow: 0, endRow: Infinity };

export function damaged(what: string): Error {
  return new Error(`The file is damaged: ${what}. Convert the trace again.`);
}
