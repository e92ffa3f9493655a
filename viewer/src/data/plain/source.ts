/** Presents a plain version 3 file as the layers of the extensions: each block is a tile. */
import type { Bytes } from "../bytes";
import type { Cache } from "../cache";
import { type Box, type Level, sizeOf, type Source, type TileRef } from "../model";
import { Table } from "../table";
import { Blocks, type Interval } from "./blocks";
import { listsOf, readHeader } from "./header";

interface BlockLevel extends Level {
  readonly blocks: Blocks;
}

interface ListLevel extends Level {
  readonly table: Table;
  readonly items: number;
}

/** One row's calls as the steps of a stack. Rounding to quanta may have made neighbours overlap. */
function nest(
  intervals: Interval[],
  step: (at: number, entered: Interval | null) => void,
): { first: Interval[]; last: Interval[] } {
  const first = intervals.filter((call) => call.before).sort((a, b) => a.depth - b.depth);
  const stack = [...first];
  let now = 0;
  const leave = (latest: number): void => {
    now = Math.max(now, Math.min(stack.pop()?.end ?? 0, latest));
    step(now, null);
  };
  const isOver = (open: Interval, next: Interval): boolean =>
    open.depth >= next.depth ||
    open.end < next.start ||
    (open.end === next.start && next.end > next.start);
  for (const call of intervals
    .filter(({ before }) => !before)
    .sort((a, b) => a.start - b.start || a.depth - b.depth || a.end - b.end)) {
    while (stack.length > 0 && isOver(stack[stack.length - 1], call)) leave(call.start);
    step((now = Math.max(now, call.start)), call);
    stack.push(call);
  }
  while (stack.length > 0 && !stack[stack.length - 1].after) leave(Infinity);
  return { first, last: stack };
}

async function callsTable(blocks: Blocks, tile: TileRef, signal: AbortSignal): Promise<Table> {
  const intervalsOf = await blocks.read(tile.offset, signal);
  const columns = { depth: [], open: [], count: [], time: [], step: [] } as Record<
    string,
    number[]
  >;
  for (let row = 0; row < tile.endRow; row++) {
    const stepsBefore = columns.step.length;
    let before = 0;
    const { first } = nest(intervalsOf(row), (at, entered) => {
      columns.time.push((at - before) * blocks.level.quant);
      columns.step.push(entered ? 2 * entered.region + 2 : 0);
      before = at;
    });
    for (const call of first) columns.open.push(call.region);
    columns.depth.push(first.length);
    columns.count.push(columns.step.length - stepsBefore);
  }
  return Table.of(columns);
}

async function contextTable(blocks: Blocks, tile: TileRef, signal: AbortSignal): Promise<Table> {
  const { block_len_q: length, quant, n_blocks: count } = blocks.level;
  const readers = new Map<number, (row: number) => Interval[]>();
  const intervalsOf = async (block: number, row: number): Promise<Interval[]> => {
    if (block < 0 || block >= count) return [];
    const reader = readers.get(block) ?? (await blocks.read(block, signal));
    readers.set(block, reader);
    return reader(row);
  };
  /** Ticks that `call` lasts beyond the block, following its copies in one direction. */
  const beyond = async (row: number, call: Interval, direction: -1 | 1): Promise<number> => {
    const [goesOn, cameFrom] =
      direction < 0 ? (["before", "after"] as const) : (["after", "before"] as const);
    let [piece, block] = [call, tile.offset];
    while (piece[goesOn] && !piece.whole) {
      const next = (await intervalsOf(block + direction, row)).find(
        (other) => other[cameFrom] && other.depth === call.depth,
      );
      if (!next) break;
      [piece, block] = [next, block + direction];
    }
    const shift = (block - tile.offset) * length;
    return quant * (direction < 0 ? -(shift + piece.start) : shift + piece.end - length);
  };
  const [began, ends]: number[][] = [[], []];
  for (let row = 0; row < tile.endRow; row++) {
    const { first, last } = nest(await intervalsOf(tile.offset, row), () => undefined);
    for (const call of first) began.push(await beyond(row, call, -1));
    for (const call of last) ends.push(await beyond(row, call, 1));
  }
  return Table.of({ began, ends });
}

export async function openPlain(
  bytes: Bytes,
  cache: Cache,
  id: number,
  signal: AbortSignal,
): Promise<Source> {
  const header = await readHeader(bytes, signal);
  const { directory, ...lists } = listsOf(header);
  const stored = await Promise.all(
    header.levels.map((level) => Blocks.open(header, level, bytes, cache, id, signal)),
  );
  const levels: (BlockLevel | ListLevel)[] = [
    ...Object.entries(lists).map(([name, table]) => {
      return {
        name,
        timeShift: 0,
        rowShift: 0,
        table,
        items: name === "regions" ? header.regions.length : header.n_ranks,
      };
    }),
    ...["calls", "context"].flatMap((name) =>
      stored.map((blocks) => {
        const { quant, dropped, drop_threshold } = blocks.level;
        return {
          name,
          timeShift: Math.log2(quant),
          rowShift: 0,
          omitsBelow: dropped ? drop_threshold : 0,
          blocks,
        };
      }),
    ),
  ];

  function tilesIn(level: BlockLevel | ListLevel, box: Box): TileRef[] {
    if ("table" in level)
      return [{ begin: 0n, end: 1n, firstRow: 0, endRow: level.items, offset: 0, size: 0, level }];
    const { block_len_q, quant, n_blocks } = level.blocks.level;
    const length = BigInt(block_len_q) * BigInt(quant);
    const tiles: TileRef[] = [];
    for (
      let block = Math.max(0, Number(box.begin / length));
      block < n_blocks && BigInt(block) * length < box.end;
      block++
    ) {
      const begin = BigInt(block) * length;
      // Even an empty block costs a step for each row.
      const size = level.blocks.size(block) + header.n_ranks;
      tiles.push({
        begin,
        end: begin + length,
        firstRow: 0,
        endRow: header.n_ranks,
        offset: block,
        size,
        level,
      });
    }
    return tiles;
  }

  return {
    directory,
    levels: (name) => levels.filter((level) => level.name === name),
    find(level: BlockLevel | ListLevel, box, budget) {
      const tiles = tilesIn(level, box);
      return Promise.resolve(sizeOf(tiles) > budget ? null : tiles);
    },
    async read(tile, stop) {
      const level = tile.level as BlockLevel | ListLevel;
      if ("table" in level) return level.table;
      return cache.get(
        `${id}:${level.name}:${level.timeShift}:${tile.offset}`,
        stop,
        async (shared) => {
          const table = await (level.name === "calls" ? callsTable : contextTable)(
            level.blocks,
            tile,
            shared,
          );
          return { value: table, bytes: table.footprint };
        },
      );
    },
  };
}
