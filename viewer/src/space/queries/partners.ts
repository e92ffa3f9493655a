/** Reads who talks to whom, within a budget, and finds the arrangement that this suggests. */
import type { QueryContext } from "../../data/host";
import { type Box, EVERYTHING, type Source, type TileRef } from "../../data/model";
import { batches, findTiles, readTiles } from "../../data/tiles";
import { cellsOf, type Grain } from "../cells";
import { arrange, type Arrangement } from "../partners/arrange";
import type { Pair } from "../partners/graph";

const BUDGET = { usual: 1e6, asked: 3e7 };
/** More pairs would take too much memory and time. */
const MOST_PAIRS = 5e5;
/** What a message weighs beside its bytes. */
const ENVELOPE_BYTES = 64;

export interface Partners {
  /** Null if there is none, and then `problem` says why. */
  readonly arrangement: Arrangement | null;
  readonly problem: string;
  /** Whether it comes from the middle of the run only. */
  readonly sampled: boolean;
}

/** All messages, or their sums by pair, or else those of as much of the run's middle as fits. */
async function chooseTiles(
  source: Source,
  budget: number,
  signal: AbortSignal,
): Promise<{ refs: TileRef[]; sampled: boolean } | null> {
  const [begin, end] = ["begin", "end"].map((name) => source.directory.exact(name));
  const sums = source.levels("flows").findLast((level) => level.rowShift === 0);
  const within = async (box: Box): Promise<TileRef[] | null> => {
    const [summed, lone] = await Promise.all([
      sums && source.find(sums, box, budget, signal),
      findTiles(source, "unmatched", box, budget / 2, signal),
    ]);
    const matched = summed ?? (await findTiles(source, "messages", box, budget, signal));
    return matched && lone && [...matched, ...lone];
  };
  const all = await within(EVERYTHING);
  if (all) return { refs: all, sampled: false };
  const middle = (begin + end) / 2n;
  for (let reach = (end - begin) / 4n; reach > 0n; reach /= 4n) {
    const refs = await within({ ...EVERYTHING, begin: middle - reach, end: middle + reach });
    if (refs) return { refs, sampled: true };
  }
  return null;
}

export async function partners(
  context: QueryContext,
  args: { file: number; grain: Grain; asked: boolean },
): Promise<Partners> {
  const { source, info } = context.file(args.file);
  const none = (problem: string): Partners => ({ arrangement: null, problem, sampled: false });
  const chosen = await chooseTiles(
    source,
    args.asked ? BUDGET.asked : BUDGET.usual,
    context.signal,
  );
  if (!chosen) return none("The messages are too many to read.");
  const { units, unitStarts, firstRow, endRow } = cellsOf(info.rows, args.grain);
  const unitOf = new Int32Array(info.rows.count).fill(-1);
  for (let unit = 0; unit < units; unit++)
    unitOf.fill(unit, firstRow[unitStarts[unit]], endRow[unitStarts[unit + 1] - 1]);

  const pairs = new Map<number, Pair>();
  for (const batch of batches(chosen.refs, BUDGET.usual)) {
    for (const tile of await readTiles(source, batch, context.signal)) {
      const { table } = tile;
      const count = Math.max(...table.names().map((name) => table.count(name)));
      const ends = tile.level.name === "unmatched" ? ["row", "peer"] : ["sender", "receiver"];
      const [from, to, bytes, messages] = [...ends, "bytes", "count"].map((name) =>
        table.numbers(name, count),
      );
      for (let i = 0; i < count; i++) {
        const [a, b] = [
          Math.min(unitOf[from[i]], unitOf[to[i]]),
          Math.max(unitOf[from[i]], unitOf[to[i]]),
        ];
        if (!(a >= 0 && a < b)) continue;
        const pair = pairs.get(a * units + b) ?? { a, b, weight: 0 };
        if (pair.weight === 0) pairs.set(a * units + b, pair);
        pair.weight += bytes[i] + ENVELOPE_BYTES * (messages[i] || 1);
      }
      source.forget?.(tile);
    }
    if (pairs.size > MOST_PAIRS) return none("Too many pairs of ranks exchange messages.");
  }
  const arrangement = arrange(units, [...pairs.values()]);
  return arrangement
    ? { arrangement, problem: "", sampled: chosen.sampled }
    : none("The messages suggest no arrangement.");
}
