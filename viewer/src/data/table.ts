/** A table of named, typed columns. Each column is decoded when it is first read. */
import { buf as crc32 } from "crc-32";
import { damaged } from "./model";

const Type = { unsigned: 0, signed: 1, double: 2, text: 3 } as const;
const DELTA = 1;
const ZERO_RUNS = 2;
/** A run of zeros takes two bytes, so a table's size does not bound its values. */
const MOST_VALUES = 2 ** 26;

interface Column {
  readonly count: number;
  readonly stored?: { readonly type: number; readonly coding: number; readonly data: Uint8Array };
  numbers?: Float64Array;
  exact?: bigint[];
  texts?: string[];
}

const utf8 = new TextDecoder();

class Cursor {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  byte(): number {
    if (this.at >= this.bytes.length) throw damaged("a table ends inside a column");
    return this.bytes[this.at++];
  }

  /** Rounded above 2^53. */
  varint(): number {
    let byte = this.byte();
    let value = byte & 127;
    for (let weight = 128; byte > 127; weight *= 128) {
      byte = this.byte();
      value += (byte & 127) * weight;
    }
    return value;
  }

  exactVarint(): bigint {
    let value = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.byte();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return value;
    }
    throw damaged("a number is too long");
  }

  take(size: number): Uint8Array {
    if (!(size <= this.bytes.length - this.at)) throw damaged("a column is longer than its table");
    return this.bytes.subarray(this.at, (this.at += size));
  }
}

/** Null if doubles cannot follow the arithmetic exactly. */
function decodeNumbers(
  count: number,
  type: number,
  coding: number,
  data: Uint8Array,
): Float64Array | null {
  const values = new Float64Array(count);
  if (type === Type.double) {
    new Uint8Array(values.buffer).set(new Cursor(data).take(count * 8));
    return values;
  }
  const cursor = new Cursor(data);
  const delta = (coding & DELTA) !== 0;
  const least = type === Type.signed ? Number.MIN_SAFE_INTEGER : 0;
  let value = 0;
  for (let i = 0; i < count; i++) {
    let number = cursor.varint();
    if (number === 0 && coding & ZERO_RUNS) {
      const last = i + cursor.varint();
      if (delta) values.fill(value, i, last + 1);
      i = last;
      continue;
    }
    if (number > Number.MAX_SAFE_INTEGER) return null;
    if (delta || type === Type.signed) number = number & 1 ? -(number + 1) / 2 : number / 2;
    value = delta ? value + number : number;
    if (value < least || value > Number.MAX_SAFE_INTEGER) return null;
    values[i] = value;
  }
  return values;
}

function decodeExact(count: number, type: number, coding: number, data: Uint8Array): bigint[] {
  const cursor = new Cursor(data);
  const values: bigint[] = [];
  let value = 0n;
  for (let zeros = 0; values.length < count;) {
    let number = 0n;
    if (zeros > 0) zeros--;
    else if ((number = cursor.exactVarint()) === 0n && coding & ZERO_RUNS) zeros = cursor.varint();
    if (coding & DELTA || type === Type.signed) number = (number >> 1n) ^ -(number & 1n);
    value = coding & DELTA ? value + number : number;
    values.push(type === Type.signed ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value));
  }
  return values;
}

export class Table {
  private constructor(
    private readonly columns: ReadonlyMap<string, Column>,
    /** Roughly the memory that it takes with every column decoded. */
    readonly footprint: number,
  ) {}

  /** Checks the size and the checksum. */
  static parse(bytes: Uint8Array): Table {
    const head = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    if (bytes.length < 8 || head.getUint32(0, true) !== bytes.length)
      throw damaged("a table has the wrong size");
    const cursor = new Cursor(bytes.subarray(8));
    if (crc32(cursor.bytes) !== head.getInt32(4, true)) throw damaged("a table fails its checksum");
    const columns = new Map<string, Column>();
    let values = 0;
    while (cursor.at < cursor.bytes.length) {
      const name = utf8.decode(cursor.take(cursor.byte()));
      const [type, coding, count] = [cursor.byte(), cursor.byte(), cursor.varint()];
      columns.set(name, { count, stored: { type, coding, data: cursor.take(cursor.varint()) } });
      values += count;
    }
    if (!(values <= MOST_VALUES)) throw damaged("a table claims too many values");
    return new Table(columns, bytes.length + 12 * values + 1024);
  }

  static of(given: Record<string, ArrayLike<number> | bigint[] | string[]>): Table {
    const columns = new Map<string, Column>();
    let footprint = 1024;
    for (const [name, values] of Object.entries(given)) {
      const column: Column = { count: values.length };
      if (typeof values[0] === "string") column.texts = values as string[];
      else if (typeof values[0] === "bigint") column.exact = values as bigint[];
      else column.numbers = Float64Array.from(values as ArrayLike<number>);
      columns.set(name, column);
      footprint += 12 * values.length;
    }
    return new Table(columns, footprint);
  }

  names(): string[] {
    return [...this.columns.keys()];
  }

  count(name: string): number {
    return this.columns.get(name)?.count ?? 0;
  }

  /** At least `length` values, padded with zeros; rounded above 2^53. Do not change them. */
  numbers(name: string, length = 0): Float64Array {
    if (!(length <= MOST_VALUES)) throw damaged("a tile claims too many values");
    const column = this.columns.get(name);
    if (!column) return new Float64Array(length);
    const { stored } = column;
    column.numbers ??=
      (stored && decodeNumbers(column.count, stored.type, stored.coding, stored.data)) ??
      Float64Array.from((column.exact ??= this.decodeWide(column)), Number);
    if (column.numbers.length < length) {
      const padded = new Float64Array(length);
      padded.set(column.numbers);
      column.numbers = padded;
    }
    return column.numbers;
  }

  /** Like `numbers`, but the values are the caller's to change. */
  take(name: string, length: number): Float64Array {
    const values = this.numbers(name, length);
    const column = this.columns.get(name);
    if (!column?.stored) return values.slice();
    column.numbers = undefined;
    return values;
  }

  number(name: string, index = 0): number {
    return this.columns.has(name) ? (this.numbers(name)[index] ?? 0) : 0;
  }

  /** A value of an integer column, with all of its 64 bits. */
  exact(name: string, index = 0): bigint {
    const rounded = this.number(name, index);
    return this.columns.get(name)?.exact?.[index] ?? BigInt(Math.trunc(rounded));
  }

  text(name: string, index = 0): string {
    const column = this.columns.get(name);
    if (column?.stored?.type === Type.text && !column.texts) {
      const cursor = new Cursor(column.stored.data);
      column.texts = Array.from({ length: column.count }, () =>
        utf8.decode(cursor.take(cursor.varint())),
      );
    }
    return column?.texts?.[index] ?? "";
  }

  private decodeWide({ count, stored }: Column): bigint[] {
    return stored ? decodeExact(count, stored.type, stored.coding, stored.data) : [];
  }
}
