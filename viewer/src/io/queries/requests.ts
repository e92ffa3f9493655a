/** Reads the I/O requests of a stretch of time: all of them, or an even sample if they are too many. */
import { type CallTile, readCalls } from "../../data/calls";
import { ticksAcross } from "../../data/coverage";
import type { QueryContext, WorkerFile } from "../../data/host";
import {
  type Box,
  byTimeAndRow,
  meets,
  type Region,
  sizeOf,
  type Source,
  type TileRef,
} from "../../data/model";
import type { Table } from "../../data/table";
import { batches, boxOf, findTiles, itemsOf, listOf } from "../../data/tiles";
import { lanesOf } from "../../timeline/lanes";
import { LAYERS, type Request, type Scope } from "../model";
import { parseStripes } from "./stripes";

const BUDGET = 1.6e6;
/** Smaller, because a sample may be part of the first picture, and its tiles lie far apart. */
const SAMPLE_BUDGET = 6e5;
const BATCH_BYTES = 1e6;
/** The memory of one decoded request, with the room that the collector leaves beside it. */
const REQUEST_BYTES = 200;
const GOLDEN_RATIO = 0.6180339887;

export interface Reading {
  readonly tiles: readonly TileRef[];
  /** The bytes that all requests take, and the part of them that `tiles` hold. */
  readonly bytes: number;
  readonly share: number;
}

async function contextsOf(
  source: Source,
  tiles: readonly TileRef[],
  signal: AbortSignal,
): Promise<(Table | undefined)[]> {
  const found = await Promise.all(
    tiles.map((tile) => findTiles(source, "context", tile, Infinity, signal)),
  );
  return Promise.all(found.map((refs) => (refs?.[0] ? source.read(refs[0], signal) : undefined)));
}

/** A request's details lie in the tile where it begins, which may be before those of `box`. */
async function earlierTiles(
  source: Source,
  tiles: readonly TileRef[],
  box: Box,
  signal: AbortSignal,
): Promise<TileRef[]> {
  const first = tiles.filter((tile) => tile.begin <= box.begin);
  const [calls, contexts] = await Promise.all([
    readCalls(source, first, signal),
    contextsOf(source, first, signal),
  ]);
  const earlier: TileRef[] = [];
  for (const [i, { tile, openStarts }] of calls.tiles.entries()) {
    for (
      let row = Math.max(tile.firstRow, box.firstRow);
      row < Math.min(tile.endRow, box.endRow);
      row++
    ) {
      for (
        let open = openStarts[row - tile.firstRow];
        open < openStarts[row - tile.firstRow + 1];
        open++
      ) {
        const begin = tile.begin - (contexts[i]?.exact("began", open) ?? 0n);
        const start = { begin, end: begin + 1n, firstRow: row, endRow: row + 1 };
        if (begin < tile.begin && !earlier.some((known) => meets(known, start)))
          earlier.push(...((await findTiles(source, "calls", start, Infinity, signal)) ?? []));
      }
    }
  }
  return earlier.sort(byTimeAndRow);
}

/** `lanes` narrows it to some ranks. */
export async function chooseReading(
  context: QueryContext,
  scope: Scope,
  lanes: readonly [number, number] = [0, Infinity],
): Promise<Reading> {
  const { source, info } = context.file(scope.file);
  const { firstRow, count } = lanesOf(info.rows, "processes");
  const [first, end] = [Math.floor(lanes[0]), Math.ceil(lanes[1])].map(
    (lane) => firstRow[Math.max(0, Math.min(count, lane))],
  );
  const box = boxOf(info.clock, scope.span, first, end);
  const tiles = (await findTiles(source, "calls", box, Infinity, context.signal)) ?? [];
  const bytes = sizeOf(tiles);
  if (scope.readAll || bytes <= BUDGET)
    return {
      tiles: [...(await earlierTiles(source, tiles, box, context.signal)), ...tiles],
      bytes,
      share: 1,
    };
  // A fixed step could land on the same ranks in every slice.
  const sample = tiles.filter((_, i) => (i * GOLDEN_RATIO) % 1 < SAMPLE_BUDGET / bytes);
  return { tiles: sample, bytes, share: sizeOf(sample) / bytes };
}

/** An attribute's value for each step of a tile; -1 where it has none. */
function attribute({ tile: { table }, step }: CallTile, index: number): Float64Array {
  const values = new Float64Array(step.length).fill(-1);
  for (const name of table.names()) {
    if (!name.startsWith(`attribute:${index}:`) || !name.endsWith(":at")) continue;
    const column = table.numbers(name.slice(0, -":at".length), table.count(name));
    table.numbers(name).forEach((at, i) => (values[at] = column[i]));
  }
  return values;
}

async function decode(
  { source, info }: WorkerFile,
  tile: CallTile,
  outside: Table | undefined,
  regions: Map<number, Region>,
  signal: AbortSignal,
): Promise<Request[]> {
  const names = await listOf(source, "attributes", (page, i) => page.text("name", i), signal);
  const [offset, size, file, layout] = ["offset", "size", "file", "layout"].map((name) =>
    attribute(tile, names.indexOf(name)),
  );
  const used = (ids: Float64Array): number[] => [...new Set(ids)].filter((id) => id >= 0);
  const strings = await itemsOf(
    source,
    "strings",
    [...used(file), ...used(layout)],
    (page, i) => page.text("text", i),
    signal,
  );
  const stripes = new Map(used(layout).map((id) => [id, parseStripes(strings.get(id) ?? "")]));
  const kinds = new Map(
    [...regions].map(([id, { name }]) => [
      id,
      [LAYERS.findIndex((layer) => name.startsWith(layer)), Number(name.endsWith("write"))],
    ]),
  );
  const { ofRow } = lanesOf(info.rows, "processes");
  const requests: Request[] = [];
  for (let row = tile.tile.firstRow; row < Math.min(tile.tile.endRow, info.rows.count); row++) {
    tile.inclusive(0n, row, (piece) => {
      const { enter, begin } = piece;
      const [layer, operation] = kinds.get(piece.region) ?? [-1, 0];
      if (enter < 0 || layer < 0) return;
      const end = piece.leave < 0 ? Number(tile.whole(row, piece, outside).end) : piece.end;
      requests.push({
        lane: ofRow[row],
        begin,
        end,
        layer,
        operation,
        offset: offset[enter],
        size: Math.max(0, size[enter]),
        file: strings.get(file[enter]) ?? "",
        stripes: stripes.get(layout[enter]) ?? null,
      });
    });
  }
  return requests;
}

function requestsIn(context: QueryContext, file: number, ref: TileRef): Promise<Request[]> {
  return context.cache.get(`${file}:requests:${ref.offset}`, context.signal, async (signal) => {
    const { source } = context.file(file);
    const [{ tiles, regions }, [outside]] = await Promise.all([
      readCalls(source, [ref], signal),
      contextsOf(source, [ref], signal),
    ]);
    const value = await decode(context.file(file), tiles[0], outside, regions, signal);
    source.forget?.(ref);
    return { value, bytes: 1000 + REQUEST_BYTES * value.length };
  });
}

/** An absolute path names one file or folder; any other text may stand anywhere in a name. */
function nameFilter(filter: string): (name: string) => boolean {
  const wanted = filter.trim();
  const folder = wanted.replace(/\/?$/, "/");
  let [last, passes] = [null as string | null, true];
  return (name) => {
    if (name !== last)
      [last, passes] = [
        name,
        wanted.startsWith("/")
          ? name === wanted || name.startsWith(folder)
          : name.toLowerCase().includes(wanted.toLowerCase()),
      ];
    return passes;
  };
}

/** Visits the requests tile by tile. None that comes later begins before `settled`. */
export async function scan(
  context: QueryContext,
  scope: Scope,
  reading: Reading,
  visit: (requests: Request[], settled: number) => void,
): Promise<void> {
  const { from, to } = ticksAcross(context.file(scope.file).info.clock, 0n, scope.span);
  const passes = nameFilter(scope.filter);
  const wanted = (request: Request): boolean =>
    request.end >= from && request.begin <= to && passes(request.file);
  for (const batch of batches(reading.tiles, BATCH_BYTES)) {
    const read = await Promise.all(batch.map((ref) => requestsIn(context, scope.file, ref)));
    read.forEach((requests, i) => visit(requests.filter(wanted), Number(batch[i].begin)));
  }
}
