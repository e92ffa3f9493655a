import { rounded } from "../core/dom";
import {
  distinctLabels,
  formatBytes,
  formatCount,
  formatDuration,
  formatExact,
  formatPercent,
} from "../core/format";
import type { Unit, Value } from "./types";

/** From this growth on, a factor reads better than a percentage. */
const MANY_TIMES = 10;

export function formatValue(value: Value | undefined, unit: Unit, digits = 3): string {
  if (value === null || value === undefined) return "unknown";
  if (typeof value === "string") return value;
  if (unit === "seconds") return formatDuration(value, digits);
  if (unit === "bytes") return formatBytes(value, digits);
  if (unit === "bytes_per_s") return `${formatBytes(value, digits)}/s`;
  if (unit === "change" && value >= MANY_TIMES) return `${formatCount(value + 1)} times`;
  if (unit === "ratio" || unit === "change")
    return digits > 3 ? `${Number((100 * value).toPrecision(digits))}%` : formatPercent(value);
  if (unit === "id") return String(Math.floor(value));
  if (digits === 3 && (unit === "count" || Math.abs(value) >= 1000)) return formatCount(value);
  return formatExact(Number(value.toPrecision(digits + 1)));
}

const SYMBOLS: Partial<Record<Unit, string>> = { seconds: " s", bytes: " B", bytes_per_s: " B/s" };

/** A value with all of its digits; empty if it is no number. */
export function exactValue(value: Value | undefined, unit: Unit): string {
  if (typeof value !== "number" || unit === "id") return "";
  return unit === "ratio" || unit === "change"
    ? `${formatExact(100 * value)}%`
    : formatExact(value) + (SYMBOLS[unit] ?? "");
}

/** A value that shows all of its digits when pointed at. */
export function valueElement(value: Value | undefined, unit: Unit): HTMLElement {
  return rounded(formatValue(value, unit), exactValue(value, unit));
}

export function axisLabels(values: readonly number[], unit: Unit): string[] {
  return distinctLabels(values, (value, digits) => formatValue(value, unit, digits));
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
