/** Finds the steps of a training job in its calls, for a file that has no report to list them. */
import { type Time, timeOf } from "../../core/time";
import { readCalls } from "../../data/calls";
import type { QueryContext } from "../../data/host";
import { EVERYTHING, sizeOf } from "../../data/model";
import { batches, findTiles, listOf, readRegion } from "../../data/tiles";
import { attributesOf } from "./inspect";
import { periods } from "./search";

/** Such a file lies on the user's computer, so this only bounds the time that it takes. */
const BUDGET = 3e7;
const BATCH_BYTES = 1e6;
/** The name that src/trace/gpu.h gives to this attribute. */
const STEP_NUMBER = "step";

export interface Steps {
  /** In order of time. A step begins when the first rank begins it. */
  readonly steps: { number: number; begin: Time }[];
  /** Whether the run has later ones that were not looked for. */
  readonly cut: boolean;
}

export async function steps(context: QueryContext, file: number): Promise<Steps> {
  const { source, info } = context.file(file);
  const { signal } = context;
  const regions = await listOf(source, "regions", readRegion, signal);
  const ids = new Set(regions.filter(({ meaning }) => meaning === "step").map(({ id }) => id));
  const begins = new Map<number, bigint>();
  const found = (cut: boolean): Steps => ({
    steps: [...begins]
      .sort(([, a], [, b]) => Number(a - b))
      .map(([number, tick]) => ({ number, begin: timeOf(info.clock, tick) })),
    cut,
  });
  if (ids.size === 0) return found(false);
  const visited = new Set<number>();
  let spent = 0;
  for await (const period of periods(source, ids, EVERYTHING, 1, signal)) {
    const refs = ((await findTiles(source, "calls", period, Infinity, signal)) ?? []).filter(
      ({ offset }) => !visited.has(offset),
    );
    if ((spent += sizeOf(refs)) > BUDGET) return found(true);
    for (const batch of batches(refs, BATCH_BYTES)) {
      for (const calls of (await readCalls(source, batch, signal)).tiles) {
        visited.add(calls.tile.offset);
        const enters: number[] = [];
        for (let row = calls.tile.firstRow; row < calls.tile.endRow; row++)
          calls.inclusive(
            0n,
            row,
            ({ region, enter }) => enter >= 0 && ids.has(region) && enters.push(enter),
          );
        for (const enter of enters) {
          const attributes = new Map(await attributesOf(source, calls.tile.table, [enter], signal));
          const [number, tick] = [Number(attributes.get(STEP_NUMBER)), calls.tick(enter)];
          if (!Number.isNaN(number) && tick <= (begins.get(number) ?? tick))
            begins.set(number, tick);
        }
      }
    }
  }
  return found(false);
}
