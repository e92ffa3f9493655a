/** The usual ways to get at tiles and lists. */
import { type Clock, type Span, tickAt } from "../core/time";
import {
  type Box,
  damaged,
  EVERYTHING,
  type Region,
  type Source,
  type Tile,
  type TileRef,
} from "./model";
import type { Table } from "./table";

const LONGEST_LIST = 2 ** 24;
const OTF2_PARADIGM_SAMPLING = 21;

/** The ticks that `span` touches, on the given rows. */
export function boxOf(clock: Clock, span: Span, firstRow = 0, endRow = Infinity): Box {
  return { begin: tickAt(clock, span.begin), end: tickAt(clock, span.end) + 1n, firstRow, endRow };
}

/** Tiles of the finest level of `layer` that fits `budget` bytes; null if none does, empty without the layer. */
export async function findTiles(
  source: Source,
  layer: string,
  box: Box,
  budget: number,
  signal: AbortSignal,
): Promise<TileRef[] | null> {
  const levels = source.levels(layer);
  for (const level of levels) {
    const found = await source.find(level, box, budget, signal);
    if (found) return found;
  }
  return levels.length > 0 ? null : [];
}

export function readTiles(
  source: Source,
  tiles: readonly TileRef[],
  signal: AbortSignal,
): Promise<Tile[]> {
  return Promise.all(
    tiles.map(async (tile) => ({ ...tile, table: await source.read(tile, signal) })),
  );
}

/** Every tile of `layer` in `box`, whatever that costs. */
export async function tilesIn(
  source: Source,
  layer: string,
  box: Box,
  signal: AbortSignal,
): Promise<Tile[]> {
  return readTiles(source, (await findTiles(source, layer, box, Infinity, signal)) ?? [], signal);
}

/** Splits `tiles` into runs of at most `bytes`, or of one tile. */
export function batches(tiles: readonly TileRef[], bytes: number): TileRef[][] {
  const runs: TileRef[][] = [];
  let used = Infinity;
  for (const tile of tiles) {
    if (used + tile.size > bytes) [used] = [0, runs.push([])];
    runs[runs.length - 1].push(tile);
    used += tile.size;
  }
  return runs;
}

/** Makes a value of the item at `index` of a list's page. `id` is its number in the whole list. */
export type ItemReader<Item> = (page: Table, index: number, id: number) => Item;

/** A whole list. */
export async function listOf<Item>(
  source: Source,
  list: string,
  read: ItemReader<Item>,
  signal: AbortSignal,
): Promise<Item[]> {
  const pages = await tilesIn(source, list, EVERYTHING, signal);
  if (pages.reduce((sum, page) => sum + page.endRow - page.firstRow, 0) > LONGEST_LIST)
    throw damaged(`the list of ${list} is too long`);
  return pages.flatMap(({ table, firstRow, endRow }) =>
    Array.from({ length: endRow - firstRow }, (_, i) => read(table, i, firstRow + i)),
  );
}

/** Some items of a list, from only the pages that hold them. */
export async function itemsOf<Item>(
  source: Source,
  list: string,
  ids: Iterable<number>,
  read: ItemReader<Item>,
  signal: AbortSignal,
): Promise<Map<number, Item>> {
  const sorted = Float64Array.from(new Set(ids)).sort();
  const items = new Map<number, Item>();
  if (sorted.length === 0) return items;
  const box = { ...EVERYTHING, firstRow: sorted[0], endRow: sorted[sorted.length - 1] + 1 };
  const loads: Promise<void>[] = [];
  let next = 0;
  for (const page of (await findTiles(source, list, box, Infinity, signal)) ?? []) {
    const first = next;
    while (next < sorted.length && sorted[next] < page.endRow) next++;
    const held = sorted.subarray(first, next);
    if (held.length === 0) continue;
    loads.push(
      source.read(page, signal).then((table) => {
        for (const id of held) items.set(id, read(table, id - page.firstRow, id));
      }),
    );
  }
  await Promise.all(loads);
  return items;
}

/** Files that were stored without roles counted MPI's calls by their exact names. */
function meaningWithoutRoles(name: string): string {
  return /^MPI_(Wait|Waitall|Init|Finalize)(?=$|_thread$)/.exec(name)?.[0].toLowerCase() ?? "";
}

export const readRegion: ItemReader<Region> = (page, i, id) => ({
  id,
  name: page.text("name", i),
  group: Math.min(page.number("group", i), 5),
  mpi: page.number("mpi", i),
  meaning: page.text("meaning", i) || meaningWithoutRoles(page.text("name", i)),
  sampled: page.number("paradigm", i) === OTF2_PARADIGM_SAMPLING,
  exclusive: page.number("exclusive", i),
  file: page.text("file", i),
  line: page.number("line", i),
  calls: page.number("calls", i),
});
