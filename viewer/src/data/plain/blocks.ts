/** The intervals of one level of a version 3 file. */
import type { Bytes } from "../bytes";
import type { Cache } from "../cache";
import { damaged } from "../model";
import type { Header, PlainLevel } from "./header";

/** In quanta from the start of a block. A call that goes on outside the block is `before` or `after` it. */
export interface Interval {
  start: number;
  end: number;
  region: number;
  depth: number;
  before: boolean;
  after: boolean;
  /** From the long table: `start` and `end` are not cut to the block. */
  whole: boolean;
}

type Columns = Record<string, ArrayLike<number>>;

const ARRAYS = new Map<
  string,
  typeof Uint8Array | typeof Uint16Array | typeof Uint32Array | typeof BigUint64Array
>([
  ["u8", Uint8Array],
  ["u16", Uint16Array],
  ["u32", Uint32Array],
  ["u64", BigUint64Array],
]);
const CORE_COLUMNS = 5;
const WIDEST_LONG_ROW = 32;

/** Columns of `count` items from `at` on, each aligned to its item size. */
function columnsAt(
  bytes: Uint8Array,
  at: number,
  count: number,
  layout: { name: string; dtype: string }[],
): Columns {
  const columns: Columns = {};
  for (const { name, dtype } of layout) {
    const Kind = ARRAYS.get(dtype);
    if (!Kind) throw damaged(`the column ${name} has an unknown type`);
    at = Math.ceil(at / Kind.BYTES_PER_ELEMENT) * Kind.BYTES_PER_ELEMENT;
    if (at + count * Kind.BYTES_PER_ELEMENT > bytes.length)
      throw damaged(`the column ${name} is cut short`);
    const values = new Kind(bytes.buffer as ArrayBuffer, at, count);
    columns[name] = values instanceof BigUint64Array ? Float64Array.from(values, Number) : values;
    at += values.byteLength;
  }
  return columns;
}

export class Blocks {
  private constructor(
    private readonly header: Header,
    readonly level: PlainLevel,
    private readonly directory: DataView,
    private readonly bytes: Bytes,
    private readonly cache: Cache,
    private readonly key: string,
  ) {}

  static async open(
    header: Header,
    level: PlainLevel,
    bytes: Bytes,
    cache: Cache,
    id: number,
    signal: AbortSignal,
  ): Promise<Blocks> {
    const { byte_offset, row_bytes } = level.directory;
    const directory = await bytes.read(
      header.body + byte_offset,
      level.n_blocks * row_bytes,
      signal,
    );
    return new Blocks(
      header,
      level,
      new DataView(directory.buffer),
      bytes,
      cache,
      `${id}:${level.level}`,
    );
  }

  /** The bytes that reading the block takes. */
  size(block: number): number {
    return this.directory.getUint32(block * this.level.directory.row_bytes + 20, true);
  }

  /** Gives the intervals of any row that meet the block, in no set order. */
  async read(block: number, signal: AbortSignal): Promise<(row: number) => Interval[]> {
    const [own, long] = await Promise.all([this.columns(block, signal), this.longTable(signal)]);
    const length = this.level.block_len_q;
    return (row) => {
      const intervals: Interval[] = [];
      for (let i = own.offsets[row]; i < Math.min(own.offsets[row + 1], own.starts.length); i++) {
        const [before, after] = [(own.flags[i] & 1) !== 0, (own.flags[i] & 2) !== 0];
        const end = after ? length : own.ends[i];
        intervals.push({
          start: own.starts[i],
          end,
          region: own.regions[i],
          depth: own.depth[i],
          before,
          after,
          whole: false,
        });
      }
      for (let i = long.offsets[row]; i < long.offsets[row + 1]; i++) {
        const [start, end] = [long.starts[i] - block * length, long.ends[i] - block * length];
        if (end < 0 || start >= length) continue;
        intervals.push({
          start,
          end,
          region: long.regions[i],
          depth: long.depth[i],
          before: start < 0,
          after: end >= length,
          whole: true,
        });
      }
      return intervals;
    };
  }

  private columns(block: number, signal: AbortSignal): Promise<Columns> {
    return this.cache.get<Columns>(`${this.key}:block:${block}`, signal, async (stop) => {
      const entry = block * this.level.directory.row_bytes;
      const count = this.directory.getUint32(entry + 16, true);
      if (count === 0) return { value: { offsets: [], starts: [] }, bytes: 100 };
      const offset =
        this.header.body +
        this.level.blocks_byte_offset +
        Number(this.directory.getBigUint64(entry, true));
      const bytes = await this.bytes.read(offset, this.size(block), stop);
      const index = columnsAt(bytes, 0, this.header.n_ranks + 1, [
        { name: "offsets", dtype: "u32" },
      ]);
      const core = columnsAt(
        bytes,
        4 * index.offsets.length,
        count,
        this.level.block_columns.slice(0, CORE_COLUMNS),
      );
      return { value: { ...index, ...core }, bytes: 2 * bytes.length };
    });
  }

  private longTable(signal: AbortSignal): Promise<Columns> {
    return this.cache.get<Columns>(`${this.key}:long`, signal, async (stop) => {
      const table = this.level.long_intervals;
      if (!table?.count) return { value: { offsets: [] }, bytes: 100 };
      const offset = this.header.body + table.byte_offset;
      const bytes = await this.bytes.read(
        offset,
        Math.min((table.count + 1) * WIDEST_LONG_ROW, this.bytes.size - offset),
        stop,
      );
      const layout = table.columns
        .slice(0, CORE_COLUMNS)
        .map((text) => ({ name: text.split(":")[0], dtype: text.split(":")[1] }));
      const columns = columnsAt(bytes, 0, table.count, layout);
      const offsets = new Uint32Array(this.header.n_ranks + 1);
      for (let i = 0; i < table.count; i++) offsets[columns.rank[i] + 1]++;
      for (let row = 1; row < offsets.length; row++) offsets[row] += offsets[row - 1];
      return { value: { ...columns, offsets }, bytes: 2 * bytes.length };
    });
  }
}
