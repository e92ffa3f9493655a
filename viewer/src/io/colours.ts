/** The colours of requests, and their legend. */
import { formatBytes } from "../core/format";
import type { Colours } from "../core/palette";
import { type ChartKind, SIZE_LIMITS } from "./model";

export const OPERATIONS = ["Read", "Write"] as const;

/** Small requests are the costly ones, so they get the warm end. */
const SIZES = [
  "#b2182b",
  "#e0502a",
  "#f58a3c",
  "#f7bf4f",
  "#b9d36b",
  "#62c29a",
  "#2fa3b5",
  "#2c7fc0",
  "#3f57b5",
  "#7a4fb5",
];

export function operationColours({ dark }: Colours): string[] {
  return dark ? ["#5aa9f0", "#ff9a3c"] : ["#2270c4", "#e2571b"];
}

/** Names and colours, in the order of operations or size bins. */
export function legendOf(kind: ChartKind, colours: Colours): [string, string][] {
  if (kind.colour === "operation")
    return operationColours(colours).map((colour, i) => [OPERATIONS[i], colour]);
  return SIZES.map((colour, bin) => [
    bin < SIZE_LIMITS.length ? `≤ ${formatBytes(SIZE_LIMITS[bin])}` : "more",
    colour,
  ]);
}
