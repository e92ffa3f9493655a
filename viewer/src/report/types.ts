/** The JSON form of a report, as docs/reports.md describes it. */

import type { Cut } from "../core/cut";

export type Unit =
  "text" | "id" | "count" | "number" | "seconds" | "bytes" | "bytes_per_s" | "ratio" | "change";
export type Value = number | string | null;

export interface Column {
  title: string;
  unit: Unit;
}

export interface Fact extends Column {
  value: Value;
}

export interface Moment {
  begin_s: number;
  end_s: number;
  rank: number;
}

export interface Source {
  file: string;
  line: number;
  /** Where the file was at hand, the lines around `line`. */
  first_line?: number;
  lines?: string[];
}

export interface Finding {
  id: string;
  level: "high" | "warn" | "info" | "ok";
  seconds: number | null;
  summary: string;
  advice: string;
  example?: string;
  evidence: string[];
  moment?: Moment;
  source?: Source;
}

export interface Table {
  type: "table";
  title?: string;
  columns: Column[];
  rows: Value[][];
}

export interface Series {
  name: string;
  x?: (number | null)[];
  y: (number | null)[];
}

export interface Chart {
  type: "chart";
  title?: string;
  style: "bars" | "stacked" | "columns" | "lines" | "points";
  x: Column;
  y: Column;
  labels: string[];
  series: Series[];
}

export interface Axis extends Column {
  cells: number;
  from: number;
  to: number;
}

export interface Heatmap {
  type: "heatmap";
  title?: string;
  x: Axis;
  y: Axis;
  value: Column;
  values: (number | null)[];
}

export interface Flame {
  type: "flame";
  title?: string;
  unit: Unit;
  frames: [depth: number, name: string, value: number, group?: number][];
}

export type Block = { cut?: Cut } & (
  | { type: "note"; title?: string; text: string }
  | { type: "facts"; title?: string; facts: Fact[] }
  | Table
  | Chart
  | Heatmap
  | Flame
);

export interface Report {
  kind: string;
  complete: boolean;
  title: string;
  findings: Finding[];
  headline: Fact[];
  by_rank?: { cost_s: (number | null)[] };
  steps?: { step: number; begin_s: number | null }[];
  /** The ledger of a trace. */
  total_s?: number;
  time_s?: Partial<Record<string, number | null>>;
  sections: { id: string; title: string; blocks: Block[] }[];
}
