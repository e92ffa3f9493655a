/** Chooses between single calls and the pyramid's sums, so that any picture costs a bounded read. */
import { readCalls } from "./calls";
import {
  type Box,
  intersection,
  type Level,
  type Region,
  sizeOf,
  type Source,
  type TileRef,
} from "./model";
import { CELLS_ACROSS, walkCells } from "./pyramid";
import { batches, findTiles, readTiles } from "./tiles";

/** A plain version 3 file has no sums, so a picture of it may read this much before it takes a coarser level. */
const PLAIN_BUDGET = 32e6;
const BATCH_BYTES = 4e6;
/** In pixels. */
const WIDEST_SHARP_CELL = 1.5;

/** Covers a box once. */
export interface Plan {
  readonly calls: readonly { readonly box: Box; readonly tiles: readonly TileRef[] }[];
  readonly cells: readonly TileRef[];
}

/** What one pixel stands for. */
export interface Grain {
  readonly ticks: number;
  /** At least 1. */
  readonly rows: number;
}

export function tilesOf(plan: Plan): TileRef[] {
  return [...plan.cells, ...plan.calls.flatMap((part) => part.tiles)];
}

/** The pyramid's levels that are no finer than needed, sharpest first. */
function candidates(source: Source, grain: Grain): Level[] {
  const levels = source.levels("pyramid");
  const wide = (level: Level): number => 2 ** level.timeShift / grain.ticks;
  const high = (level: Level): number => 2 ** level.rowShift / grain.rows;
  // Mixing rows that could be told apart misleads more than blurring time does.
  const blur = (level: Level): number =>
    Math.max(1, wide(level)) * Math.max(1, high(level)) ** (grain.rows > 1 ? 1 : 2);
  const needless = (level: Level): boolean =>
    levels.some(
      (other) =>
        (other.rowShift === level.rowShift &&
          other.timeShift > level.timeShift &&
          wide(other) <= 1) ||
        (other.rowShift > level.rowShift && high(other) <= 1),
    );
  return levels
    .filter((level) => !needless(level))
    .sort((a, b) => blur(a) - blur(b) || b.rowShift - a.rowShift);
}

/** Where the pyramid was not refined because calls are few, takes the calls. */
async function sharpen(
  source: Source,
  cells: TileRef[],
  box: Box,
  grain: Grain,
  budget: number,
  signal: AbortSignal,
): Promise<Plan> {
  const plan = { calls: [] as Plan["calls"][number][], cells: [] as TileRef[] };
  const counted = new Set<number>();
  let spare = budget - sizeOf(cells);
  for (const tile of cells) {
    const width = Number(tile.end - tile.begin) / CELLS_ACROSS;
    const part = intersection(tile, box);
    const coarse = width > 2 ** tile.level.timeShift && width > 2 * WIDEST_SHARP_CELL * grain.ticks;
    const tiles = coarse ? await findTiles(source, "calls", part, budget, signal) : null;
    const cost = sizeOf(tiles?.filter(({ offset }) => !counted.has(offset)) ?? []) - tile.size;
    if (tiles && cost <= spare) {
      plan.calls.push({ box: part, tiles });
      for (const { offset } of tiles) counted.add(offset);
      spare -= cost;
    } else plan.cells.push(tile);
  }
  return plan;
}

/**
 * The sharpest way to draw `box` from `budget` bytes; the smallest if none fits. Single calls may
 * take up to `stretch` bytes if the pyramid's cells would be visibly wide.
 */
export async function choosePlan(
  source: Source,
  box: Box,
  grain: Grain,
  budget: number,
  signal: AbortSignal,
  stretch = budget,
): Promise<Plan> {
  const levels = candidates(source, grain);
  const sharp = levels.length > 0 && 2 ** levels[0].timeShift <= WIDEST_SHARP_CELL * grain.ticks;
  const tiles = await findTiles(
    source,
    "calls",
    box,
    levels.length === 0 ? PLAIN_BUDGET : sharp ? budget : stretch,
    signal,
  );
  if (tiles) return { calls: [{ box, tiles }], cells: [] };
  for (const level of levels) {
    const cells = await source.find(
      level,
      box,
      level === levels.at(-1) ? Infinity : budget,
      signal,
    );
    if (cells) return sharpen(source, cells, box, grain, budget, signal);
  }
  const coarsest = source.levels("calls").slice(-1)[0];
  return {
    calls: [{ box, tiles: (await source.find(coarsest, box, Infinity, signal)) ?? [] }],
    cells: [],
  };
}

/** Times are ticks after the begin of the box that is walked. */
export interface PlanVisitor {
  /** A stretch on top of a row's stack, as in `CallTile.exclusive`. */
  call(row: number, begin: number, end: number, region: Region, resumed: boolean): void;
  cell: Parameters<typeof walkCells>[3];
}

export async function walkPlan(
  source: Source,
  plan: Plan,
  box: Box,
  signal: AbortSignal,
  visitor: PlanVisitor,
): Promise<void> {
  // Asking for all at once lets adjacent tiles share a request.
  const all = tilesOf(plan);
  if (sizeOf(all) <= BATCH_BYTES) await readTiles(source, all, signal);
  for (const tile of await readTiles(source, plan.cells, signal))
    walkCells(tile, box, box.begin, visitor.cell);
  for (const part of plan.calls) {
    const [from, to] = [Number(part.box.begin - box.begin), Number(part.box.end - box.begin)];
    for (const batch of batches(part.tiles, BATCH_BYTES)) {
      const { tiles, regions } = await readCalls(source, batch, signal);
      const byId: Region[] = [];
      for (const [id, region] of regions) byId[id] = region;
      const visit = (
        row: number,
        begin: number,
        end: number,
        region: number,
        resumed: boolean,
      ): void => {
        if (end > from && begin < to)
          visitor.call(
            row,
            Math.max(begin, from),
            Math.min(end, to),
            byId[region],
            resumed || begin < from,
          );
      };
      for (const tile of tiles)
        tile.exclusive(box.begin, part.box.firstRow, part.box.endRow, visit);
    }
  }
}
