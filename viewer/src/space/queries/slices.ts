/** Reads all rows' tiles at moments near one frame's, under one budget of bytes. */
import { type CallTile, readCalls } from "../../data/calls";
import { type Region, sizeOf, type Source, type Tile, type TileRef } from "../../data/model";
import type { Table } from "../../data/table";
import { findTiles, readTiles, tilesIn } from "../../data/tiles";

/** Slices that one search may visit before or after the frame's own. */
const FARTHEST = 12;
const BUDGET = { usual: 3.4e6, thorough: 3e7 };

/** What each file's last moment has cost. Frames of one moment share a budget, such as before and after an overlay arrives. */
const lastMoments = new WeakMap<Source, { tick: bigint; spent: number }>();

export interface Band {
  readonly box: TileRef;
  calls?: CallTile;
  context?: Table;
}

/** Times are ticks after the frame's. */
export interface Stretch {
  readonly begin: number;
  readonly end: number;
}

export interface Slice extends Stretch {
  readonly bands: readonly Band[];
  readonly regions: ReadonlyMap<number, Region>;
}

export interface SampleSlice extends Stretch {
  readonly tiles: readonly Tile[];
}

export class Slices {
  /** Whether a read was refused. */
  short = false;
  readonly account: { spent: number };
  private readonly counted = new Set<string>();
  /** A tile of each layer that was read at `tick`. */
  private readonly own = new Map<string, TileRef>();

  /** The slice of `tick` itself is always read; others only while all fit in a budget, which
   * leaves room under 4 MB for indexes and lists. What the cache still holds is free, so that
   * playing loses nothing. A `thorough` frame has a larger budget, and owes nothing to others. */
  constructor(
    readonly source: Source,
    readonly tick: bigint,
    private readonly thorough: boolean,
    readonly signal: AbortSignal,
  ) {
    const last = thorough ? undefined : lastMoments.get(source);
    const account = (this.account = last?.tick === tick ? last : { tick, spent: 0 });
    if (!thorough) lastMoments.set(source, account);
  }

  async calls(offset: number, withContext: boolean): Promise<Slice | null> {
    const found = await this.find(withContext ? ["calls", "context"] : ["calls"], offset);
    if (!found) return null;
    const [{ tiles, regions }, contexts] = await Promise.all([
      readCalls(this.source, found[0], this.signal),
      readTiles(this.source, found[1] ?? [], this.signal),
    ]);
    const bands = new Map<number, Band>(
      tiles.map((calls) => [calls.tile.firstRow, { box: calls.tile, calls }]),
    );
    for (const box of contexts)
      bands.set(box.firstRow, { ...bands.get(box.firstRow), box, context: box.table });
    return {
      ...this.stretchOf(tiles[0]?.tile ?? contexts[0], offset),
      bands: [...bands.values()],
      regions,
    };
  }

  async samples(offset: number): Promise<SampleSlice | null> {
    const found = await this.find(["samples"], offset);
    const tiles = found && (await readTiles(this.source, found[0], this.signal));
    return tiles && { ...this.stretchOf(tiles[0], offset), tiles };
  }

  /** Visits slices ever farther from `start`, while `wanted` names the nearest time still needed. */
  async search(
    start: Stretch,
    direction: -1 | 1,
    wanted: () => number | null,
    visit: (offset: number) => Promise<Stretch | null>,
  ): Promise<void> {
    const [first, last] = ["begin", "end"].map((name) =>
      Number(this.source.directory.exact(name) - this.tick),
    );
    let reached: Stretch | null = start;
    for (let steps = 0; reached; steps++) {
      const time = wanted();
      if (time === null) return;
      const offset: number =
        direction < 0 ? Math.min(time, reached.begin - 1) : Math.max(time, reached.end);
      if (offset < first || offset > last) return;
      if (steps === FARTHEST) {
        this.short = true;
        return;
      }
      reached = await visit(offset);
    }
  }

  /** Starts to read the next slice of the layers in use, if playing reaches it, and no more, by `soon`. */
  prefetch(soon: bigint): void {
    const { signal } = new AbortController();
    for (const [layer, { begin, end }] of this.own) {
      if (soon < end || soon - this.tick > 4n * (end - begin)) continue;
      const box = { begin: end, end: end + 1n, firstRow: 0, endRow: Infinity };
      // The frame that needs these tiles reports what is wrong with them.
      tilesIn(this.source, layer, box, signal).catch(() => undefined);
    }
  }

  private stretchOf(tile: TileRef | undefined, offset: number): Stretch {
    if (!tile) return { begin: offset, end: offset + 1 };
    return { begin: Number(tile.begin - this.tick), end: Number(tile.end - this.tick) };
  }

  private async find(layers: string[], offset: number): Promise<TileRef[][] | null> {
    const begin = this.tick + BigInt(Math.floor(offset));
    const box = { begin, end: begin + 1n, firstRow: 0, endRow: Infinity };
    const found = await Promise.all(
      layers.map(
        async (layer) => (await findTiles(this.source, layer, box, Infinity, this.signal)) ?? [],
      ),
    );
    const keyOf = ([tile]: TileRef[]): string => `${tile.level.name} ${tile.begin}`;
    const fresh = found.filter((tiles) => tiles.length > 0 && !this.counted.has(keyOf(tiles)));
    const paid = (tile: TileRef): boolean => this.thorough || !this.source.holds?.(tile);
    const cost = sizeOf(fresh.flat().filter(paid));
    const budget = this.thorough ? BUDGET.thorough : BUDGET.usual;
    if (offset !== 0 && cost > Math.max(0, budget - this.account.spent)) {
      this.short = true;
      return null;
    }
    this.account.spent += cost;
    if (offset === 0) for (const [tile] of fresh) this.own.set(tile.level.name, tile);
    for (const tiles of fresh) this.counted.add(keyOf(tiles));
    return found;
  }
}
