/** What the lines above the views say of a file's damage, gaps and repairs. */
import type { OpenFile } from "../app/view";
import { formatDuration, formatList, plural } from "../core/format";
import { type FileInfo, METER, rowsOfProcess } from "../data/model";

const NAMED_RANKS = 8;

function damageOf({ gaps, rows }: FileInfo): string {
  const lost = [...gaps.lost.keys()].filter((row) => !gaps.absent.has(row));
  if (lost.length === 0)
    return "Part of it was damaged or missing; what is shown is what could be read.";
  const ranked = lost.every((row) => rows.rank[row] >= 0);
  const numbers = [...new Set(ranked ? lost.map((row) => rows.rank[row]) : lost)];
  const who = `${ranked ? "rank" : "row"}${numbers.length > 1 ? "s" : ""} ${formatList(numbers, NAMED_RANKS)}`;
  const whole = (row: number): boolean => {
    const [first, end] = rowsOfProcess(rows, row);
    return rows.type
      .subarray(first, end)
      .every((type, i) => type === METER || gaps.lost.has(first + i));
  };
  const some =
    ranked && !lost.slice(0, NAMED_RANKS).every(whole)
      ? `${plural(lost.length, "thread")} of `
      : "";
  return `The events of ${some}${who} end early; what follows is hatched as "No data".`;
}

/** `warn` is for what makes the picture incomplete, `info` for what is marked where it occurs. */
export function caveatsOf({ name, info }: OpenFile): Record<"warn" | "info", string | null> {
  if (!info) return { warn: null, info: null };
  const { guessedEnds, unmatched, missing, notes, clockSpread } = info.gaps;
  const lacks = [info.incomplete && damageOf(info), missing].filter(Boolean);
  const repairs = [
    info.lossy &&
      "It lacks its shortest calls, and its times are rounded; open the trace itself to see all of it.",
    guessedEnds > 0 &&
      `The end of ${plural(guessedEnds, "call")} was not recorded, and is marked as unknown.`,
    unmatched > 0 && `Only one end of ${plural(unmatched, "message")} was recorded.`,
    clockSpread > 0 &&
      `Its clocks were up to ${formatDuration(clockSpread)} apart, and are corrected.`,
    notes,
  ].filter(Boolean);
  return {
    warn: lacks.length > 0 ? `${name} is incomplete. ${lacks.join(" ")}` : null,
    info: repairs.length > 0 ? `${name}: ${repairs.join(" ")}` : null,
  };
}
