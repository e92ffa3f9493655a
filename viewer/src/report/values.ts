import { formatBytes, formatCount, formatDuration, formatPercent } from "../core/format";
import type { Unit, Value } from "./types";

/** From this growth on, a factor reads better than a percentage. */
const MANY_TIMES = 10;

export function formatValue(value: Value | undefined, unit: Unit): string {
  if (value === null || value === undefined) return "unknown";
  if (typeof value === "string") return value;
  if (unit === "seconds") return formatDuration(value);
  if (unit === "bytes") return formatBytes(value);
  if (unit === "bytes_per_s") return `${formatBytes(value)}/s`;
  if (unit === "change" && value >= MANY_TIMES) return `${formatCount(value + 1)} times`;
  if (unit === "ratio" || unit === "change") return formatPercent(value);
  if (unit === "id") return String(Math.floor(value));
  if (unit === "count" || Math.abs(value) >= 1000) return formatCount(value);
  return String(Number(value.toPrecision(4)));
}

export function largest(values: Iterable<Value | undefined>): number {
  let most = 0;
  for (const value of values) if (typeof value === "number" && value > most) most = value;
  return most;
}

export function share(value: number | null | undefined, whole: number): string {
  return `${whole > 0 ? (100 * Math.max(value ?? 0, 0)) / whole : 0}%`;
}

/** After Okabe and Ito: distinct with red-green colour blindness, on light and dark. */
const SERIES = [
  "#2f7fd1",
  "#e2701b",
  "#009e73",
  "#cc79a7",
  "#e0b400",
  "#56b4e9",
  "#7a5cc7",
  "#8b929c",
];

export function seriesColour(index: number): string {
  return SERIES[index % SERIES.length];
}
