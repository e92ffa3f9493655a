/** Reports from the server: of a whole file, and of what is selected in it. */
import type { State } from "../core/state";
import { secondsText } from "../core/time";
import { requestJson } from "../data/bytes";
import type { Report } from "../report/types";
import type { OpenFile } from "./view";

export async function fetchReport(url: string, signal?: AbortSignal): Promise<Report> {
  return (await requestJson(url, signal)) as Report;
}

export type ReportScope = Partial<Record<"begin" | "end" | "ranks", string>>;

/** The selection as the keys of a request. */
export function scopeOf({ range, rows }: State, { index, info, offset }: OpenFile): ReportScope {
  const seconds = (time: bigint): string => `${secondsText(time > offset ? time - offset : 0n)}s`;
  const ranks =
    rows?.file === index
      ? info?.rows.rank.subarray(rows.begin, rows.end).filter((rank) => rank >= 0)
      : undefined;
  return {
    ...(range && { begin: seconds(range.begin), end: seconds(range.end) }),
    ...(ranks?.length && { ranks: [...new Set([ranks[0], ranks[ranks.length - 1]])].join("-") }),
  };
}

export function scopedUrl({ reportUrl }: OpenFile, scope: ReportScope): string {
  const query = new URLSearchParams(scope).toString();
  return `${reportUrl ?? ""}${query && `?${query}`}`;
}

export function describeRanks({ ranks }: ReportScope): string {
  if (ranks === undefined) return "All ranks";
  return ranks.includes("-") ? `Ranks ${ranks.replace("-", " to ")}` : `Rank ${ranks}`;
}
