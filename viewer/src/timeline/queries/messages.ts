/** Messages as lines: one by one where they are few, else in bundles. */
import { fractionOf, type Span, type Time, timeOf } from "../../core/time";
import { ticksAcross } from "../../data/coverage";
import type { QueryContext } from "../../data/host";
import type { Box, Source, Tile, TileRef } from "../../data/model";
import { boxOf, findTiles, readTiles } from "../../data/tiles";

const FEW = 1200;
const MOST_LINES = 6000;
const CALL_BUDGET = 1e6;

export interface Line {
  /** Places in the span, from 0 to 1. */
  sent: number;
  received: number;
  sender: number;
  receiver: number;
  count: number;
  bytes: number;
  /** NaN for a bundle. */
  tag: number;
  /** The end that was not recorded. It has the other's time, and the row -1 if that is unknown too. */
  lacks?: "send" | "receive";
}

export interface Lines {
  readonly span: Span;
  readonly lines: Line[];
  /** False if the messages with one end were too many to draw. */
  readonly hasUnmatched: boolean;
}

export interface Message {
  readonly sender: number;
  readonly receiver: number;
  readonly sent: Time;
  readonly received: Time;
  readonly bytes: number;
  readonly tag: number;
  /** As in `Line`. */
  readonly lacks?: "send" | "receive";
}

/** The messages in `box` of which only one end was recorded. Null if they take more than `budget` bytes. */
async function unmatchedIn(
  context: QueryContext,
  file: number,
  box: Box,
  budget: number,
): Promise<Message[] | null> {
  const { source, info } = context.file(file);
  const refs = await findTiles(source, "unmatched", box, budget, context.signal);
  const found: Message[] = [];
  for (const tile of await readTiles(source, refs ?? [], context.signal)) {
    const { table } = tile;
    const lacks = table.number("receives") ? "send" : "receive";
    for (let i = 0, count = Math.max(1, entriesIn(tile)); i < count; i++) {
      const [row, other, tick] = [
        table.number("row", i),
        table.number("peer", i),
        table.exact("time", i),
      ];
      if (row < box.firstRow || row >= box.endRow || tick < box.begin || tick >= box.end) continue;
      const [peer, time] = [other < info.rows.count ? other : -1, timeOf(info.clock, tick)];
      const [sender, receiver] = lacks === "send" ? [peer, row] : [row, peer];
      found.push({
        sender,
        receiver,
        sent: time,
        received: time,
        bytes: table.number("bytes", i),
        tag: table.number("tag", i),
        lacks,
      });
    }
  }
  return refs && found;
}

function entriesIn({ table }: Tile): number {
  return Math.max(...table.names().map((name) => table.count(name)));
}

/** Ticks from `base` to a send, exact also past 2^53. */
function sentAfter({ table }: Tile, i: number, base: bigint, roundedBase: number): number {
  const sent = table.number("sent", i);
  return sent <= Number.MAX_SAFE_INTEGER
    ? sent - roundedBase
    : Number(table.exact("sent", i) - base);
}

async function flowTiles(
  source: Source,
  box: Box,
  budget: number,
  signal: AbortSignal,
): Promise<TileRef[] | null> {
  const fitting = source
    .levels("flows")
    .filter((level) => 2 ** level.timeShift <= Number(box.end - box.begin) / 2);
  for (const level of fitting) {
    const tiles = await source.find(level, box, budget, signal);
    if (tiles) return tiles;
  }
  return null;
}

/** Merges lines that run side by side until few enough are left. */
function bundled(lines: Line[], rows: number): Line[] {
  for (let cells = 256; lines.length > MOST_LINES; cells /= 2) {
    const bundles = new Map<string, Line>();
    const height = Math.max(1, rows / cells);
    for (const line of lines) {
      const key = `${Math.floor(line.sent * cells)} ${Math.floor(line.sender / height)} ${Math.floor(line.receiver / height)}`;
      const bundle = bundles.get(key);
      if (!bundle) {
        bundles.set(key, line);
        continue;
      }
      bundle.count += line.count;
      bundle.bytes += line.bytes;
      bundle.tag = NaN;
      for (const end of ["sent", "received"] as const)
        bundle[end] += ((line[end] - bundle[end]) * line.count) / bundle.count;
    }
    lines = [...bundles.values()];
  }
  return lines;
}

/** The messages with an end on the given rows. Null if they are too many, which is sooner without `dense`. */
export async function messages(
  context: QueryContext,
  args: {
    file: number;
    span: Span;
    firstRow: number;
    endRow: number;
    dense: boolean;
    budget: number;
  },
): Promise<Lines | null> {
  const { source, info } = context.file(args.file);
  const { signal } = context;
  const box = boxOf(info.clock, args.span, args.firstRow, args.endRow);
  const single = await findTiles(source, "messages", box, args.budget, signal);
  const refs = single ?? (args.dense ? await flowTiles(source, box, args.budget, signal) : null);
  if (!refs) return null;
  const { from, to } = ticksAcross(info.clock, box.begin, args.span);
  const roundedBase = Number(box.begin);
  const lines: Line[] = [];
  for (const tile of await readTiles(source, refs, signal)) {
    const count = entriesIn(tile);
    const height = 2 ** tile.level.rowShift;
    const [sender, receiver, flight, bytes, tag, many] = [
      "sender",
      "receiver",
      "flight",
      "bytes",
      "tag",
      "count",
    ].map((name) => tile.table.numbers(name, count));
    const shown = (row: number): boolean => row + height > args.firstRow && row < args.endRow;
    const middle = (row: number): number =>
      Math.min(row + Math.floor(height / 2), info.rows.count - 1);
    for (let i = 0; i < count; i++) {
      if (!shown(sender[i]) && !shown(receiver[i])) continue;
      const sent = (sentAfter(tile, i, box.begin, roundedBase) - from) / (to - from);
      const received = sent + flight[i] / (to - from);
      if (Math.max(sent, received) < 0 || Math.min(sent, received) > 1) continue;
      lines.push({
        sent,
        received,
        sender: middle(sender[i]),
        receiver: middle(receiver[i]),
        count: single ? 1 : many[i],
        bytes: bytes[i],
        tag: single ? tag[i] : NaN,
      });
    }
    if (!args.dense && lines.length > FEW) return null;
  }
  const lone = await unmatchedIn(context, args.file, box, args.budget / 4);
  const fits = lone !== null && lone.length <= (args.dense ? MOST_LINES : FEW);
  const stubs = (fits ? lone : []).map((message) => {
    const place = fractionOf(args.span, message.sent);
    return { ...message, sent: place, received: place, count: 1 };
  });
  return {
    span: args.span,
    lines: [...bundled(lines, args.endRow - args.firstRow), ...stubs],
    hasUnmatched: fits,
  };
}

/** The messages that the one row of `box` sends or receives in it, in order of sending. Null if they are too many. */
export async function messagesOf(
  context: QueryContext,
  file: number,
  box: Box,
): Promise<Message[] | null> {
  const { source, info } = context.file(file);
  const [refs, found] = await Promise.all([
    findTiles(source, "messages", box, CALL_BUDGET, context.signal),
    unmatchedIn(context, file, box, CALL_BUDGET),
  ]);
  if (!refs || !found) return null;
  for (const tile of await readTiles(source, refs, context.signal)) {
    const { table } = tile;
    for (let i = 0, count = entriesIn(tile); i < count; i++) {
      const [sender, receiver] = [table.number("sender", i), table.number("receiver", i)];
      if (sender !== box.firstRow && receiver !== box.firstRow) continue;
      const sent = table.exact("sent", i);
      const received = sent + table.exact("flight", i);
      const here = (row: number, tick: bigint): boolean =>
        row === box.firstRow && tick >= box.begin && tick < box.end;
      if (!here(sender, sent) && !here(receiver, received)) continue;
      found.push({
        sender,
        receiver,
        sent: timeOf(info.clock, sent),
        received: timeOf(info.clock, received),
        bytes: table.number("bytes", i),
        tag: table.number("tag", i),
      });
    }
  }
  return found.sort((a, b) => Number(a.sent - b.sent));
}
