/** What the page and the worker both know about I/O requests. */
import type { Span } from "../core/time";

export const LAYERS = ["MPI-IO", "POSIX"] as const;
export const POSIX = 1;

/** What an axis shows. */
export type Measure = "time" | "rank" | "offset" | "ost" | "bytes";

export interface ChartKind {
  readonly label: string;
  readonly x: Measure;
  /** Null for a chart with one line. */
  readonly y: Measure | null;
  readonly colour: "operation" | "size";
  /** A panel for each layer, for each operation of POSIX, or one for all of POSIX. */
  readonly panels: "layers" | "operations" | "posix";
}

export const CHARTS = {
  operation: { label: "Operations", x: "time", y: "rank", colour: "operation", panels: "layers" },
  size: { label: "Transfer sizes", x: "time", y: "rank", colour: "size", panels: "layers" },
  "offset-time": {
    label: "Offset by time",
    x: "time",
    y: "offset",
    colour: "operation",
    panels: "layers",
  },
  "offset-rank": {
    label: "Offset by rank",
    x: "offset",
    y: "rank",
    colour: "size",
    panels: "operations",
  },
  phases: { label: "Phases", x: "time", y: null, colour: "operation", panels: "layers" },
  ost: { label: "OST operations", x: "time", y: "ost", colour: "operation", panels: "posix" },
  "ost-bytes": {
    label: "OST load",
    x: "bytes",
    y: "ost",
    colour: "operation",
    panels: "operations",
  },
} as const satisfies Record<string, ChartKind>;

export type ChartName = keyof typeof CHARTS;

/** The upper ends of Darshan's size bins, which the report uses too; a last bin holds the rest. */
export const SIZE_LIMITS = [
  100,
  2 ** 10,
  10 * 2 ** 10,
  100 * 2 ** 10,
  2 ** 20,
  4 * 2 ** 20,
  10 * 2 ** 20,
  100 * 2 ** 20,
  2 ** 30,
];

export function sizeBin(size: number): number {
  let bin = 0;
  while (size > SIZE_LIMITS[bin]) bin++;
  return bin;
}

export interface Request {
  /** Its rank's place among the file's processes. */
  readonly lane: number;
  /** In ticks. */
  readonly begin: number;
  readonly end: number;
  readonly layer: number;
  /** 0 for a read, 1 for a write. */
  readonly operation: number;
  /** -1 if the log does not say. */
  readonly offset: number;
  readonly size: number;
  readonly file: string;
  /** Null outside Lustre. */
  readonly stripes: readonly Component[] | null;
}

/** A part of a Lustre file, from the offset `begin` to the next component's. */
export interface Component {
  readonly begin: number;
  readonly stripeSize: number;
  readonly osts: readonly number[];
}

/** The requests that a query is about: those under way in `span`. */
export interface Scope {
  readonly file: number;
  readonly span: Span;
  /** A file's whole name, or a part of the names to keep. */
  readonly filter: string;
  /** Whether to read every request, whatever that costs. */
  readonly readAll: boolean;
}

/** The values at the two ends of an axis. */
export type Range = readonly [number, number];
