/** What rows can be sorted by, and the functions that get colours of their own. */
import { readCalls } from "../../data/calls";
import type { QueryContext } from "../../data/host";
import { EVERYTHING, sizeOf, type TileRef } from "../../data/model";
import { batches, findTiles, listOf, readRegion, tilesIn } from "../../data/tiles";
import { matching, slices } from "./search";

const BUDGET = 2.5e6;
const KEPT_RANKINGS = 8;

/** A value for each row, under a key that pictures name. */
export interface Ranking {
  readonly key: string;
  readonly values: Float64Array;
}

const rankings = new Map<string, Float64Array>();

export function keepRanking(_: QueryContext, { key, values }: Ranking): Promise<void> {
  rankings.delete(key);
  rankings.set(key, values);
  for (const old of [...rankings.keys()].slice(0, -KEPT_RANKINGS)) rankings.delete(old);
  return Promise.resolve();
}

export function rankingOf(key: string | null): Float64Array | undefined {
  return key === null ? undefined : rankings.get(key);
}

/** The slices of `calls` in which one of the regions has time of its own. */
async function slicesWith(
  context: QueryContext,
  file: number,
  ids: ReadonlySet<number>,
): Promise<TileRef[][]> {
  const { source } = context.file(file);
  const all = slices(
    (await findTiles(source, "calls", EVERYTHING, Infinity, context.signal)) ?? [],
    1,
  );
  if (source.levels("usage").length === 0) return all;
  const sorted = Float64Array.from(ids).sort();
  const box = { ...EVERYTHING, firstRow: sorted[0], endRow: sorted[sorted.length - 1] + 1 };
  const periods = new Map<bigint, bigint>();
  for (const { table } of await tilesIn(source, "usage", box, context.signal)) {
    table.numbers("exclusive").forEach((ticks, i) => {
      const begin = table.exact("begin", i);
      if (ticks > 0 && ids.has(table.number("region", i)))
        periods.set(begin, begin + table.exact("length", i));
    });
  }
  let until = 0n;
  const starts = [...periods.keys()].sort((a, b) => Number(b - a));
  return all.filter(([{ begin, end }]) => {
    while (starts.length > 0 && starts[starts.length - 1] < end)
      until = periods.get(starts.pop() ?? 0n) ?? until;
    return begin < until;
  });
}

/** Each row's own seconds in a function over the whole run, from `read` of the `total` slices that have it. */
export async function timeIn(
  context: QueryContext,
  args: { file: number; name: string; readAll: boolean },
): Promise<{ values: Float64Array; read: number; total: number }> {
  const { source, info } = context.file(args.file);
  const ids = (await matching(context, args.file, args.name))?.ids ?? new Set();
  const all = ids.size > 0 ? await slicesWith(context, args.file, ids) : [];
  const affordable = args.readAll
    ? Infinity
    : Math.floor((all.length * BUDGET) / sizeOf(all.flat()));
  const read = all.length > 0 ? Math.max(1, Math.min(all.length, affordable)) : 0;
  const chosen = Array.from(
    { length: read },
    (_, i) => all[Math.floor(((i + 0.5) * all.length) / read)],
  );
  const values = new Float64Array(info.rows.count);
  for (const batch of batches(chosen.flat(), BUDGET)) {
    for (const calls of (await readCalls(source, batch, context.signal)).tiles) {
      calls.exclusive(calls.tile.begin, 0, info.rows.count, (row, begin, end, region) => {
        if (ids.has(region)) values[row] += end - begin;
      });
    }
  }
  const perTick = all.length / Math.max(1, read) / Number(info.clock.ticksPerSecond);
  return { values: context.give(values.map((ticks) => ticks * perTick)), read, total: all.length };
}

/** The names with most time of their own over all of `files`, so that a name has one colour in each. */
export async function leadingFunctions(
  context: QueryContext,
  args: { files: number[]; count: number },
): Promise<{ names: string[]; total: number }> {
  const seconds = new Map<string, number>();
  for (const { source, info } of args.files.map((file) => context.file(file))) {
    for (const { name, calls, exclusive } of await listOf(
      source,
      "regions",
      readRegion,
      context.signal,
    )) {
      if (calls > 0 || !info.extended)
        seconds.set(name, (seconds.get(name) ?? 0) + exclusive / Number(info.clock.ticksPerSecond));
    }
  }
  const names = [...seconds].sort(([, a], [, b]) => b - a).map(([name]) => name);
  return { names: names.slice(0, args.count), total: names.length };
}
