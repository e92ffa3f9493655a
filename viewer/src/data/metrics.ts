/** The list `metrics`: which counters a sample holds. */
import { startsOf } from "./calls";
import { EVERYTHING, type Source } from "./model";
import { tilesIn } from "./tiles";

export async function metricsWith(
  source: Source,
  counter: number,
  signal: AbortSignal,
): Promise<Set<number>> {
  const metrics = new Set<number>();
  for (const { table, firstRow, endRow } of await tilesIn(source, "metrics", EVERYTHING, signal)) {
    const starts = startsOf(table.numbers("count", endRow - firstRow), endRow - firstRow);
    const members = table.numbers("counter", starts[endRow - firstRow]);
    for (let i = 0; i < endRow - firstRow; i++)
      if (members.subarray(starts[i], starts[i + 1]).includes(counter)) metrics.add(firstRow + i);
  }
  return metrics;
}
