/** Reads the I/O requests of a stretch of time: all of them, or an even sample if they are too many. */
import { type CallTile, readCalls } from "../../data/calls";
import { ticksAcross } from "../../data/coverage";
import type { QueryContext, WorkerFile } from "../../data/host";
import {
  type Box,
  byTimeAndRow,
  EVERYTHING,
  meets,
  type Region,
  sizeOf,
  type TileRef,
} from "../../data/model";
import type { Table } from "../../data/table";
import { batches, boxOf, findTiles, itemsOf, listOf, tilesIn } from "../../data/tiles";
import { lanesOf } from "../../timeline/lanes";
import { LAYERS, type Request, type Scope } from "../model";
import { PackedRequests } from "./packed";
import { parseStripes } from "./stripes";

const BUDGET = 1.6e6;
/** A log whose requests take no more than this is simply read, whatever the window. */
const SMALL_LOG = 6e6;
/** Smaller, because a sample may be part of the first picture, and its tiles lie far apart. */
const SAMPLE_BUDGET = 6e5;
const BATCH_BYTES = 1e6;
const GOLDEN_RATIO = 0.6180339887;

export interface Reading {
  readonly tiles: readonly TileRef[];
  /** The bytes that all requests take, and the part of them that `tiles` hold. */
  readonly bytes: number;
  readonly share: number;
}

/** All that is kept of a tile. Times are ticks. */
interface Decoded {
  readonly requests: PackedRequests;
  /** The requests that began in an earlier tile. */
  readonly carried: { row: number; begin: bigint; end: bigint }[];
}

/** A request's details lie in the tile where it begins, which may be before those of `box`. */
async function earlierTiles(
  context: QueryContext,
  file: number,
  tiles: readonly TileRef[],
  box: Box,
): Promise<TileRef[]> {
  const { source } = context.file(file);
  const first = tiles.filter((tile) => tile.begin <= box.begin);
  const decoded = await Promise.all(first.map((tile) => decodedTile(context, file, tile)));
  const earlier: TileRef[] = [];
  for (const { row, begin, end } of decoded.flatMap(({ carried }) => carried)) {
    const start = { begin, end: begin + 1n, firstRow: row, endRow: row + 1 };
    const inView = end >= box.begin && row >= box.firstRow && row < box.endRow;
    if (inView && !earlier.some((known) => meets(known, start)))
      earlier.push(...((await findTiles(source, "calls", start, Infinity, context.signal)) ?? []));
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
  const [first, end] = [Math.floor(lanes[0]), Math.ceil(lanes[1])].map((lane) =>
    lane < count ? firstRow[Math.max(0, lane)] : info.rows.count,
  );
  const box = boxOf(info.clock, scope.span, first, end);
  const tiles = (await findTiles(source, "calls", box, Infinity, context.signal)) ?? [];
  const bytes = sizeOf(tiles);
  if (
    scope.readAll ||
    bytes <= BUDGET ||
    (await findTiles(source, "calls", EVERYTHING, SMALL_LOG, context.signal))
  )
    return {
      tiles: [...(await earlierTiles(context, scope.file, tiles, box)), ...tiles],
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
): Promise<Decoded> {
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
  const carried: Decoded["carried"] = [];
  for (let row = tile.tile.firstRow; row < Math.min(tile.tile.endRow, info.rows.count); row++) {
    tile.inclusive(0n, row, (piece) => {
      const { enter, begin } = piece;
      const [layer, operation] = kinds.get(piece.region) ?? [-1, 0];
      if (layer < 0) return;
      if (enter < 0) {
        const whole = tile.whole(row, piece, outside);
        if (whole.begin < tile.tile.begin)
          carried.push({ row, begin: whole.begin, end: whole.end });
        return;
      }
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
  return { requests: new PackedRequests(requests), carried };
}

function decodedTile(context: QueryContext, file: number, ref: TileRef): Promise<Decoded> {
  return context.cache.get(`${file}:requests:${ref.offset}`, context.signal, async (signal) => {
    const { source } = context.file(file);
    const [{ tiles, regions }, contexts] = await Promise.all([
      readCalls(source, [ref], signal),
      tilesIn(source, "context", ref, signal),
    ]);
    const value = await decode(
      context.file(file),
      tiles[0],
      contexts.at(0)?.table,
      regions,
      signal,
    );
    source.forget?.(ref);
    return { value, bytes: 1000 + value.requests.bytes + 100 * value.carried.length };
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
  for (const batch of batches(reading.tiles, BATCH_BYTES)) {
    const read = await Promise.all(batch.map((ref) => decodedTile(context, scope.file, ref)));
    read.forEach(({ requests }, i) =>
      visit(requests.unpack(from, to, passes), Number(batch[i].begin)),
    );
  }
}
