/** The list `metrics`: which counters a sample holds. */
import { startsOf } from "./calls";
import { EVERYTHING, METER, type Rows, type Source, type Tile } from "./model";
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

/** The rows that have a sample of one of `metrics` in these tiles of `samples`, ascending. */
export function rowsSampling(tiles: readonly Tile[], metrics: ReadonlySet<number>): number[] {
  const rows: number[] = [];
  for (const { table, firstRow, endRow } of tiles) {
    const starts = startsOf(table.numbers("count", endRow - firstRow), endRow - firstRow);
    const entries = table.numbers("metric", starts[endRow - firstRow]);
    for (let i = 0; i < endRow - firstRow; i++)
      if (entries.subarray(starts[i], starts[i + 1]).some((metric) => metrics.has(metric)))
        rows.push(firstRow + i);
  }
  return rows;
}

/** Gives for any row the meter among `sampling` that reads for it: its process's, else its node's. */
export function meterFinder(
  rows: Rows,
  sampling: readonly number[],
): (row: number) => number | undefined {
  const meters = sampling.filter((row) => rows.type[row] === METER).reverse();
  const ofProcess = new Map(meters.map((row) => [rows.process[row], row]));
  const ofNode = new Map(meters.map((row) => [rows.node[row], row]));
  return (row) => ofProcess.get(rows.process[row]) ?? ofNode.get(rows.node[row]);
}
