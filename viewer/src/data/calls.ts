/** Walks the call stacks in a tile of the layer `calls`. */
import { damaged, type Region, type Source, type Tile, type TileRef } from "./model";
import type { Table } from "./table";
import { itemsOf, readRegion, readTiles } from "./tiles";

/** One call, or its part in the tile. Times are ticks after the base that the walk was given. */
export interface CallPiece {
  begin: number;
  end: number;
  region: number;
  depth: number;
  /** The steps that begin and end it; -1 if that lies in another tile. */
  enter: number;
  leave: number;
}

/** A call with its true ends, in the file's ticks. */
export interface Call {
  readonly begin: bigint;
  readonly end: bigint;
  readonly region: number;
}

/** Where each row's entries start, given how many each has; one more value gives the total. */
export function startsOf(counts: Float64Array, rows: number): Uint32Array {
  const starts = new Uint32Array(rows + 1);
  for (let i = 0; i < rows; i++) starts[i + 1] = starts[i] + counts[i];
  return starts;
}

const decoded = new WeakMap<Table, CallTile>();

export class CallTile {
  /** Indexed by the row less `tile.firstRow`. */
  readonly stepStarts: Uint32Array;
  readonly openStarts: Uint32Array;
  /** The columns of these names. */
  readonly step: Float64Array;
  readonly open: Float64Array;
  /** Every region that occurs. */
  readonly regions = new Set<number>();
  /** Ticks from the tile's begin to each step. */
  private readonly time: Float64Array;
  /** The same for a tile so long that doubles would round them. */
  private readonly wideTime: bigint[] | null = null;

  private constructor(readonly tile: Tile) {
    const { table } = tile;
    const rows = tile.endRow - tile.firstRow;
    this.stepStarts = startsOf(table.numbers("count", rows), rows);
    this.openStarts = startsOf(table.numbers("depth", rows), rows);
    const steps = this.stepStarts[rows];
    const step = (this.step = table.numbers("step", steps));
    this.open = table.numbers("open", this.openStarts[rows]);
    const time = (this.time = table.take("time", steps));
    const wide =
      tile.end - tile.begin > Number.MAX_SAFE_INTEGER
        ? Array.from(time, (_, i) => table.exact("time", i))
        : null;
    for (let row = 0; row < rows; row++) {
      const end = this.stepStarts[row + 1];
      if (end > steps) throw damaged("a tile's counts do not add up");
      for (let i = this.stepStarts[row] + 1; i < end; i++) {
        time[i] += time[i - 1];
        if (wide) wide[i] += wide[i - 1];
      }
    }
    this.wideTime = wide;
    for (const region of this.open) this.regions.add(region);
    for (let i = 0; i < steps; i++) if (step[i] > 1) this.regions.add((step[i] >>> 1) - 1);
  }

  static of(tile: Tile): CallTile {
    const calls = decoded.get(tile.table) ?? new CallTile(tile);
    decoded.set(tile.table, calls);
    return calls;
  }

  /** The steps that end a call whose true end is unknown. */
  get guessed(): Float64Array {
    return this.tile.table.numbers("guessed");
  }

  rowOf(step: number): number {
    return this.tile.firstRow + this.stepStarts.findLastIndex((start) => start <= step);
  }

  /** The exact tick of a step. */
  tick(step: number): bigint {
    return this.tile.begin + (this.wideTime?.[step] ?? BigInt(this.time[step]));
  }

  /** Step i lies `times[i] + shift` ticks after `base`, exactly so when it is near; the tile, `begin` to `end`. */
  timesFrom(base: bigint): { times: Float64Array; shift: number; begin: number; end: number } {
    const [begin, end] = [Number(this.tile.begin - base), Number(this.tile.end - base)];
    if (!this.wideTime) return { times: this.time, shift: begin, begin, end };
    return {
      times: Float64Array.from(this.wideTime, (time) => Number(this.tile.begin + time - base)),
      shift: 0,
      begin,
      end,
    };
  }

  /**
   * Visits, row by row and in order of time, each stretch that a call spends on top of its stack.
   * `resumed` marks a stretch that goes on from the tile before.
   */
  exclusive(
    base: bigint,
    firstRow: number,
    endRow: number,
    visit: (row: number, begin: number, end: number, region: number, resumed: boolean) => void,
  ): void {
    const { times, shift, begin, end } = this.timesFrom(base);
    const { step, tile } = this;
    const stack: number[] = [];
    for (let row = Math.max(firstRow, tile.firstRow); row < Math.min(endRow, tile.endRow); row++) {
      const local = row - tile.firstRow;
      const [first, last] = [this.stepStarts[local], this.stepStarts[local + 1]];
      let depth = 0;
      for (let i = this.openStarts[local]; i < this.openStarts[local + 1]; i++)
        stack[depth++] = this.open[i];
      let since = begin;
      for (let i = first; i < last; i++) {
        const now = times[i] + shift;
        if (depth > 0 && now > since) visit(row, since, now, stack[depth - 1], i === first);
        since = now;
        if (step[i] > 1) stack[depth++] = (step[i] >>> 1) - 1;
        else if (depth > 0) depth--;
      }
      if (depth > 0) visit(row, since, end, stack[depth - 1], first === last);
    }
  }

  /** Visits each call of a row as it ends, so children come before their parent. */
  inclusive(base: bigint, row: number, visit: (call: CallPiece) => void): void {
    const { times, shift, begin, end } = this.timesFrom(base);
    const local = row - this.tile.firstRow;
    const stack: CallPiece[] = [];
    const enter = (region: number, at: number, step: number): number =>
      stack.push({ begin: at, end, region, depth: stack.length, enter: step, leave: -1 });
    for (let i = this.openStarts[local]; i < this.openStarts[local + 1]; i++)
      enter(this.open[i], begin, -1);
    for (let i = this.stepStarts[local]; i < this.stepStarts[local + 1]; i++) {
      if (this.step[i] > 1) {
        enter((this.step[i] >>> 1) - 1, times[i] + shift, i);
        continue;
      }
      const call = stack.pop();
      if (!call) continue;
      call.end = times[i] + shift;
      call.leave = i;
      visit(call);
    }
    for (const call of stack.reverse()) visit(call);
  }

  /** Gives a piece of `row` its true ends, from the tile of `context` that has the same box. */
  whole(row: number, piece: CallPiece, context: Table | undefined): Call {
    const local = row - this.tile.firstRow;
    const before = (): bigint =>
      context?.exact("began", this.openStarts[local] + piece.depth) ?? 0n;
    const after = (): bigint => {
      let openAtEnd = this.openStarts[local];
      for (let i = 0; i < this.stepStarts[local]; i++) openAtEnd += this.step[i] > 1 ? 1 : -1;
      return context?.exact("ends", openAtEnd + piece.depth) ?? 0n;
    };
    return {
      region: piece.region,
      begin: piece.enter < 0 ? this.tile.begin - before() : this.tick(piece.enter),
      end: piece.leave < 0 ? this.tile.end + after() : this.tick(piece.leave),
    };
  }
}

/** Reads tiles of `calls`, and the definitions of the regions in them. */
export async function readCalls(
  source: Source,
  refs: readonly TileRef[],
  signal: AbortSignal,
): Promise<{ tiles: CallTile[]; regions: Map<number, Region> }> {
  const tiles = (await readTiles(source, refs, signal)).map((tile) => CallTile.of(tile));
  const ids = tiles.flatMap((tile) => [...tile.regions]);
  const regions = await itemsOf(source, "regions", ids, readRegion, signal);
  if (ids.some((id) => !regions.has(id))) throw damaged("a call names an unknown region");
  return { tiles, regions };
}
