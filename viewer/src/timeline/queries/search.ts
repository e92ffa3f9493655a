/** Finds regions by name, and their calls one after the other. */
import { type Span, tickAt, type Time, timeOf } from "../../core/time";
import { type CallPiece, type CallTile, readCalls } from "../../data/calls";
import type { QueryContext } from "../../data/host";
import {
  type Box,
  EVERYTHING,
  intersection,
  type Region,
  type Source,
  type TileRef,
} from "../../data/model";
import { batches, findTiles, listOf, readRegion, readTiles } from "../../data/tiles";
import { contextOf } from "./inspect";

/** A slice larger than this is searched a run of rows at a time. */
const STEP_BYTES = 1.5e6;
const SUGGESTIONS = 12;

interface Matches {
  readonly ids: ReadonlySet<number>;
  readonly calls: number;
  readonly suggestions: string[];
}

/** The regions named `text`, or else those whose name contains it, in any case. Null for no text. */
export async function matching(
  context: QueryContext,
  file: number,
  text: string,
): Promise<Matches | null> {
  const wanted = text.trim().toLowerCase();
  if (!wanted) return null;
  return context.cache.get(`${file}:matching:${wanted}`, context.signal, async (signal) => {
    const { source, info } = context.file(file);
    const regions = await listOf(source, "regions", readRegion, signal);
    const similar = regions.filter(
      (region) =>
        (region.calls > 0 || !info.extended) && region.name.toLowerCase().includes(wanted),
    );
    const same = similar.filter((region) => region.name.toLowerCase() === wanted);
    const found: Region[] = same.length > 0 ? same : similar;
    const value = {
      ids: new Set(found.map((region) => region.id)),
      // Samples cannot count calls.
      calls: found.some(({ sampled }) => sampled)
        ? 0
        : found.reduce((sum, region) => sum + region.calls, 0),
      suggestions: similar
        .sort((a, b) => b.calls - a.calls)
        .slice(0, SUGGESTIONS)
        .map((region) => region.name),
    };
    return { value, bytes: 2000 + 40 * found.length };
  });
}

export async function suggest(
  context: QueryContext,
  args: { file: number; text: string },
): Promise<{ regions: number; calls: number; suggestions: string[] }> {
  const matches = await matching(context, args.file, args.text);
  return {
    regions: matches?.ids.size ?? 0,
    calls: matches?.calls ?? 0,
    suggestions: matches?.suggestions ?? [],
  };
}

type Direction = 1 | -1;

/** Calls are in order of these three. */
interface Place {
  readonly tick: bigint;
  readonly row: number;
  readonly depth: number;
}

function compare(a: Place, b: Place): number {
  return Number(a.tick - b.tick) || a.row - b.row || a.depth - b.depth;
}

/** Runs of boxes that begin together, in the order of the search. */
export function slices<Item extends Box>(boxes: readonly Item[], direction: Direction): Item[][] {
  const runs = new Map<bigint, Item[]>();
  for (const box of boxes) if (!runs.get(box.begin)?.push(box)) runs.set(box.begin, [box]);
  return [...runs.values()].sort((a, b) => direction * Number(a[0].begin - b[0].begin));
}

/** The periods and rows, within `ahead`, in which calls of the regions `ids` begin. */
export async function* periods(
  source: Source,
  ids: ReadonlySet<number>,
  ahead: Box,
  direction: Direction,
  signal: AbortSignal,
): AsyncGenerator<Box> {
  if (source.levels("usage").length === 0) yield ahead;
  const sorted = Float64Array.from(ids).sort();
  const refs = await findTiles(
    source,
    "usage",
    { ...ahead, firstRow: sorted[0], endRow: sorted[sorted.length - 1] + 1 },
    Infinity,
    signal,
  );
  for (const together of slices(refs ?? [], direction)) {
    const boxes: Box[] = [];
    for (const { table } of await readTiles(source, together, signal)) {
      for (let i = 0; i < Math.max(table.count("calls"), table.count("region")); i++) {
        if (!ids.has(table.number("region", i)) || table.number("calls", i) === 0) continue;
        const begin = table.exact("begin", i);
        boxes.push({
          begin,
          end: begin + table.exact("length", i),
          firstRow: table.number("first_row", i),
          endRow: table.number("last_row", i) + 1,
        });
      }
    }
    for (const same of slices(boxes, direction)) {
      const period = same.reduce((a, b) => ({
        ...a,
        firstRow: Math.min(a.firstRow, b.firstRow),
        endRow: Math.max(a.endRow, b.endRow),
      }));
      const part = intersection(period, ahead);
      if (part.begin < part.end) yield part;
    }
  }
}

interface Hit extends Place {
  readonly tile: CallTile;
  readonly piece: CallPiece;
}

async function firstIn(
  source: Source,
  refs: TileRef[],
  ids: ReadonlySet<number>,
  after: Place | null,
  direction: Direction,
  signal: AbortSignal,
): Promise<Hit | null> {
  let best: Hit | null = null;
  for (const tile of (await readCalls(source, refs, signal)).tiles) {
    for (let row = tile.tile.firstRow; row < tile.tile.endRow; row++) {
      tile.inclusive(tile.tile.begin, row, (piece) => {
        if (piece.enter < 0 || !ids.has(piece.region)) return;
        const hit = { tick: tile.tick(piece.enter), row, depth: piece.depth, tile, piece };
        if (
          (!after || direction * compare(hit, after) > 0) &&
          (!best || direction * compare(hit, best) < 0)
        )
          best = hit;
      });
    }
  }
  return best;
}

export interface Found {
  readonly file: number;
  readonly row: number;
  readonly depth: number;
  readonly span: Span;
}

/** The call of a matching region that follows or precedes a place; its row is -1 or Infinity for a time alone. */
export async function next(
  context: QueryContext,
  args: {
    file: number;
    text: string;
    time: Time;
    row: number;
    depth: number;
    direction: Direction;
  },
): Promise<Found | null> {
  const { source, info } = context.file(args.file);
  const { signal } = context;
  const { direction } = args;
  const ids = (await matching(context, args.file, args.text))?.ids;
  if (!ids?.size) return null;
  const from = { tick: tickAt(info.clock, args.time), row: args.row, depth: args.depth };
  const ahead =
    direction > 0 ? { ...EVERYTHING, begin: from.tick } : { ...EVERYTHING, end: from.tick + 1n };
  for await (const period of periods(source, ids, ahead, direction, signal)) {
    for (const slice of slices(
      (await findTiles(source, "calls", period, Infinity, signal)) ?? [],
      direction,
    )) {
      const runs = batches(slice, STEP_BYTES);
      if (direction < 0) runs.reverse();
      const here = slice[0].begin <= from.tick && from.tick < slice[0].end;
      const start = here
        ? runs.findIndex((run) =>
            run.some((tile) => tile.firstRow <= from.row && from.row < tile.endRow),
          )
        : -1;
      for (let i = Math.max(0, start); i < runs.length; i++) {
        const hit = await firstIn(
          source,
          runs[i],
          ids,
          start >= 0 && i > start ? null : from,
          direction,
          signal,
        );
        if (!hit) continue;
        const call = hit.tile.whole(
          hit.row,
          hit.piece,
          await contextOf(source, hit.tile.tile, signal),
        );
        const span = { begin: timeOf(info.clock, call.begin), end: timeOf(info.clock, call.end) };
        return { file: args.file, row: hit.row, depth: hit.depth, span };
      }
    }
  }
  return null;
}
