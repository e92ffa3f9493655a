/** Where the time of a selection goes. */
import { GROUP_COUNT } from "../../core/palette";
import { type Span, tickAt } from "../../core/time";
import { readCalls } from "../../data/calls";
import type { QueryContext } from "../../data/host";
import type { Box, Region, Source, TileRef } from "../../data/model";
import { choosePlan, walkPlan } from "../../data/plan";
import { batches, findTiles, itemsOf, readRegion, readTiles } from "../../data/tiles";

const BUDGET = 2.5e6;

export interface Profile {
  /** False if it comes from sums that reach over the selection's edges. */
  readonly exact: boolean;
  /** Exclusive seconds, summed over the rows. */
  readonly groups: number[];
  /** The costliest first. Empty if a selection of some rows is too long to tell. */
  readonly regions: { region: Region; seconds: number; calls: number }[];
  /** How many regions there are, of which those are the first. */
  readonly regionCount: number;
  /** The calls that were counted up to an end that is only guessed, and lies in the selection. */
  readonly guessedEnds: number;
}

type Tally = (region: number, ticks: number, calls: number) => void;

/** Returns the number of guessed ends in `box`. */
async function tallyCalls(
  source: Source,
  refs: TileRef[],
  box: Box,
  tally: Tally,
  signal: AbortSignal,
): Promise<number> {
  const size = Number(box.end - box.begin);
  let guessedEnds = 0;
  for (const batch of batches(refs, BUDGET)) {
    for (const tile of (await readCalls(source, batch, signal)).tiles) {
      const guessed = new Set(tile.guessed);
      tile.exclusive(box.begin, box.firstRow, box.endRow, (_, begin, end, region) => {
        if (end > 0 && begin < size) tally(region, Math.min(end, size) - Math.max(begin, 0), 0);
      });
      for (
        let row = Math.max(box.firstRow, tile.tile.firstRow);
        row < Math.min(box.endRow, tile.tile.endRow);
        row++
      ) {
        tile.inclusive(box.begin, row, ({ enter, leave, begin, end, region }) => {
          if (enter >= 0 && begin >= 0 && begin < size) tally(region, 0, 1);
          if (end > 0 && end <= size && guessed.has(leave)) guessedEnds++;
        });
      }
    }
  }
  return guessedEnds;
}

async function tallyUsage(
  source: Source,
  box: Box,
  tally: Tally,
  signal: AbortSignal,
): Promise<void> {
  const refs = await findTiles(source, "usage", { ...box, endRow: Infinity }, BUDGET / 2, signal);
  const size = Number(box.end - box.begin);
  for (const { table } of await readTiles(source, refs ?? [], signal)) {
    for (let i = 0; i < table.count("length"); i++) {
      const [begin, length] = [
        Number(table.exact("begin", i) - box.begin),
        table.number("length", i),
      ];
      const part = (Math.min(begin + length, size) - Math.max(begin, 0)) / length;
      if (part > 0)
        tally(
          table.number("region", i),
          part * table.number("exclusive", i),
          part * table.number("calls", i),
        );
    }
  }
}

export async function profile(
  context: QueryContext,
  args: {
    file: number;
    span: Span;
    firstRow: number;
    endRow: number;
    listed: number;
    readAll: boolean;
  },
): Promise<Profile> {
  const { source, info } = context.file(args.file);
  const { signal } = context;
  const box = {
    begin: tickAt(info.clock, args.span.begin),
    end: tickAt(info.clock, args.span.end),
    firstRow: args.firstRow,
    endRow: args.endRow,
  };
  const perTick = 1 / Number(info.clock.ticksPerSecond);
  const sums = new Map<number, { ticks: number; calls: number }>();
  const tally: Tally = (region, ticks, calls) => {
    const sum = sums.get(region) ?? { ticks: 0, calls: 0 };
    if (!sums.has(region)) sums.set(region, sum);
    sum.ticks += ticks;
    sum.calls += calls;
  };
  const refs = await findTiles(
    source,
    "calls",
    box,
    info.extended && !args.readAll ? BUDGET : Infinity,
    signal,
  );
  const guessedEnds = refs ? await tallyCalls(source, refs, box, tally, signal) : 0;
  if (!refs && box.endRow - box.firstRow === info.rows.count)
    await tallyUsage(source, box, tally, signal);

  const named = await itemsOf(source, "regions", sums.keys(), readRegion, signal);
  const regions = [...named.values()].map((region) => {
    const { ticks = 0, calls = 0 } = sums.get(region.id) ?? {};
    return { region, seconds: ticks * perTick, calls };
  });
  const groups = new Array<number>(GROUP_COUNT).fill(0);
  if (refs) for (const { region, seconds } of regions) groups[region.group] += seconds;
  else {
    const grain = {
      ticks: Number(box.end - box.begin) / 1024,
      rows: Math.max(1, (box.endRow - box.firstRow) / 64),
    };
    await walkPlan(source, await choosePlan(source, box, grain, BUDGET / 2, signal), box, signal, {
      call: (_, begin, end, region) => (groups[region.group] += (end - begin) * perTick),
      cell(firstRow, endRow, begin, end, shares) {
        const seconds =
          (Math.min(endRow, box.endRow) - Math.max(firstRow, box.firstRow)) *
          (end - begin) *
          perTick;
        shares.forEach((share, group) => (groups[group] += share * seconds));
      },
    });
  }
  return {
    exact: refs !== null && !refs[0]?.level.omitsBelow,
    groups,
    regions: regions.sort((a, b) => b.seconds - a.seconds).slice(0, args.listed),
    regionCount: regions.length,
    guessedEnds,
  };
}
