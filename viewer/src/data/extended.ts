/** Reads a file with the extensions, starting at its footer. */
import { buf as crc32 } from "crc-32";
import type { Bytes } from "./bytes";
import type { Cache } from "./cache";
import {
  type Box,
  byTimeAndRow,
  damaged,
  type Level,
  meets,
  sizeOf,
  type Source,
  type TileRef,
} from "./model";
import { Table } from "./table";

const FOOTER_BYTES = 32;
const VERSION = 1;
const DEEPEST_INDEX = 16;

interface StoredLevel extends Level {
  readonly offset: number;
  readonly size: number;
}

interface Entry extends TileRef {
  readonly below: number;
}

function contains(outer: Box, inner: Box): boolean {
  const inTime = outer.begin <= inner.begin && inner.end <= outer.end;
  return inTime && outer.firstRow <= inner.firstRow && inner.endRow <= outer.endRow;
}

class ExtendedFile implements Source {
  private readonly layers: StoredLevel[];

  constructor(
    readonly directory: Table,
    private readonly bytes: Bytes,
    private readonly cache: Cache,
    private readonly id: number,
  ) {
    this.layers = Array.from({ length: directory.count("layer.name") }, (_, i) => ({
      name: directory.text("layer.name", i),
      timeShift: directory.number("layer.time_shift", i),
      rowShift: directory.number("layer.row_shift", i),
      offset: directory.number("layer.offset", i),
      size: directory.number("layer.size", i),
    })).sort((a, b) => a.rowShift - b.rowShift || a.timeShift - b.timeShift);
  }

  levels(name: string): Level[] {
    return this.layers.filter((layer) => layer.name === name);
  }

  async find(
    level: StoredLevel,
    box: Box,
    budget: number,
    signal: AbortSignal,
  ): Promise<TileRef[] | null> {
    const tiles: TileRef[] = [];
    let indexes: { offset: number; size: number }[] = [level];
    const seen = new Set<number>();
    for (let depth = 0; indexes.length > 0; depth++) {
      for (const { offset } of indexes) {
        if (seen.has(offset) || depth === DEEPEST_INDEX)
          throw damaged("an index leads in a circle");
        seen.add(offset);
      }
      const entries = await Promise.all(indexes.map((index) => this.entries(level, index, signal)));
      const met = entries.flatMap((list) => list.filter((entry) => meets(entry, box)));
      const inner = met.filter((entry) => entry.below > 0);
      for (const entry of met) if (entry.below === 0) tiles.push(entry);
      const certain = inner.reduce(
        (sum, entry) => sum + (contains(box, entry) ? entry.below : 0),
        sizeOf(tiles),
      );
      // Indexes count too: a thin box may cross a great many of them.
      if (certain + sizeOf(inner) > budget) return null;
      indexes = inner;
    }
    return tiles.sort(byTimeAndRow);
  }

  read({ offset, size }: TileRef, signal: AbortSignal): Promise<Table> {
    return this.cache.get(`${this.id}:${offset}`, signal, async (stop) => {
      const table = Table.parse(await this.bytes.read(offset, size, stop));
      return { value: table, bytes: table.footprint };
    });
  }

  holds({ offset }: TileRef): boolean {
    return this.cache.has(`${this.id}:${offset}`);
  }

  forget({ offset }: TileRef): void {
    this.cache.drop(`${this.id}:${offset}`);
  }

  private entries(
    level: Level,
    index: { offset: number; size: number },
    signal: AbortSignal,
  ): Promise<Entry[]> {
    return this.cache.get(`${this.id}:index:${index.offset}`, signal, async (stop) => {
      const table = Table.parse(await this.bytes.read(index.offset, index.size, stop));
      const value = Array.from({ length: table.count("offset") }, (_, i) => {
        const [begin, firstRow] = [table.exact("begin", i), table.number("first", i)];
        return {
          begin,
          end: begin + table.exact("length", i),
          firstRow,
          endRow: firstRow + table.number("count", i),
          offset: table.number("offset", i),
          size: table.number("size", i),
          below: table.number("below", i),
          level,
        };
      });
      return { value, bytes: 160 * value.length };
    });
  }
}

/** Null if the file does not end in the footer. `id` sets its keys in `cache` apart. */
export async function openExtended(
  bytes: Bytes,
  cache: Cache,
  id: number,
  signal: AbortSignal,
): Promise<Source | null> {
  const footerAt = bytes.size - FOOTER_BYTES;
  if (footerAt < 0) return null;
  const footer = await bytes.read(footerAt, FOOTER_BYTES, signal);
  if (new TextDecoder().decode(footer.subarray(24)) !== "PV3DEXT1") return null;
  const view = new DataView(footer.buffer);
  if (crc32(footer.subarray(0, 20)) !== view.getInt32(20, true))
    throw damaged("its footer fails its checksum");
  const version = view.getUint32(16, true);
  if (version !== VERSION)
    throw new Error(`It has extensions of version ${version}, which need a newer rankscope.`);
  const offset = Number(view.getBigUint64(8, true));
  return new ExtendedFile(
    Table.parse(await bytes.read(offset, footerAt - offset, signal)),
    bytes,
    cache,
    id,
  );
}
