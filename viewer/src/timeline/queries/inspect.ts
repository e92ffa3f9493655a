/** What one row does at one moment. */
import { type Span, tickAt, type Time, timeOf } from "../../core/time";
import { type CallPiece, type CallTile, readCalls } from "../../data/calls";
import type { QueryContext } from "../../data/host";
import type { Box, Region, Source } from "../../data/model";
import type { Table } from "../../data/table";
import { findTiles, itemsOf, tilesIn } from "../../data/tiles";
import { type Message, messagesOf } from "./messages";

const OTF2_STRING = 11;
const OTF2_FLOATS = [9, 10];

export interface Frame {
  readonly region: Region;
  readonly span: Span;
  readonly ticks: bigint;
  /** False if its end was not recorded, so that `span` ends where the recording lost it. */
  readonly ends: boolean;
}

interface Moment {
  readonly file: number;
  readonly row: number;
  readonly time: Time;
  /** Calls below this depth are left out. */
  readonly depth: number;
}

export async function contextOf(
  source: Source,
  tile: Box,
  signal: AbortSignal,
): Promise<Table | undefined> {
  return (await tilesIn(source, "context", tile, signal)).at(0)?.table;
}

async function piecesAt(
  source: Source,
  row: number,
  tick: bigint,
  signal: AbortSignal,
): Promise<{ tile?: CallTile; pieces: CallPiece[]; regions: Map<number, Region> }> {
  const refs = await findTiles(
    source,
    "calls",
    { begin: tick, end: tick + 1n, firstRow: row, endRow: row + 1 },
    Infinity,
    signal,
  );
  const { tiles, regions } = await readCalls(source, refs ?? [], signal);
  const pieces: CallPiece[] = [];
  // A call that ends at this tick counts too, until a later one takes its depth.
  tiles.at(0)?.inclusive(tick, row, (piece) => {
    if (piece.begin <= 0 && (piece.end > 0 || piece.begin === piece.end) && piece.end >= 0)
      pieces[piece.depth] = piece;
  });
  const gap = pieces.findIndex((piece) => !piece);
  return { tile: tiles.at(0), pieces: gap < 0 ? pieces : pieces.slice(0, gap), regions };
}

/** Whether the call at `depth` of `row`, which ends at `end`, has that end only by a guess. */
async function endIsGuessed(
  source: Source,
  row: number,
  depth: number,
  end: bigint,
  signal: AbortSignal,
): Promise<boolean> {
  const { tile } = await piecesAt(source, row, end, signal);
  let guessed = false;
  tile?.inclusive(end, row, (piece) => {
    guessed ||= piece.depth === depth && piece.end === 0 && tile.guessed.includes(piece.leave);
  });
  return guessed;
}

/** The open calls, outermost first. */
export async function frames(context: QueryContext, args: Moment): Promise<Frame[]> {
  const { source, info } = context.file(args.file);
  const { tile, pieces, regions } = await piecesAt(
    source,
    args.row,
    tickAt(info.clock, args.time),
    context.signal,
  );
  if (!tile) return [];
  const outside = pieces.some((piece) => piece.enter < 0 || piece.leave < 0)
    ? await contextOf(source, tile.tile, context.signal)
    : undefined;
  const open: Frame[] = [];
  for (const piece of pieces.slice(0, args.depth + 1)) {
    const { begin, end } = tile.whole(args.row, piece, outside);
    const region = regions.get(piece.region);
    const guessed =
      piece.leave >= 0
        ? tile.guessed.includes(piece.leave)
        : info.gaps.guessedEnds > 0 &&
          (await endIsGuessed(source, args.row, piece.depth, end, context.signal));
    const span = { begin: timeOf(info.clock, begin), end: timeOf(info.clock, end) };
    if (region) open.push({ region, span, ticks: end - begin, ends: !guessed });
  }
  return open;
}

/** The attributes of the given steps of a tile, as names and values. */
export async function attributesOf(
  source: Source,
  table: Table,
  steps: number[],
  signal: AbortSignal,
): Promise<[string, string][]> {
  const found = table.names().flatMap((column) => {
    const [, attribute, type] = /^attribute:(\d+):(\d+)$/.exec(column.replace(/:at$/, "")) ?? [];
    if (attribute === undefined || (column.endsWith(":at") && table.count(column.slice(0, -3)) > 0))
      return [];
    const name = `attribute:${attribute}:${type}`;
    const places = table.numbers(`${name}:at`, table.count(name));
    return steps
      .map((step) => places.indexOf(step))
      .filter((at) => at >= 0)
      .map((at) => ({
        attribute: Number(attribute),
        isString: Number(type) === OTF2_STRING,
        value: OTF2_FLOATS.includes(Number(type)) ? table.number(name, at) : table.exact(name, at),
      }));
  });
  const [names, strings] = await Promise.all([
    itemsOf(
      source,
      "attributes",
      found.map(({ attribute }) => attribute),
      (page, i) => page.text("name", i),
      signal,
    ),
    itemsOf(
      source,
      "strings",
      found.flatMap(({ isString, value }) => (isString && value >= 0 ? Number(value) : [])),
      (page, i) => page.text("text", i),
      signal,
    ),
  ]);
  return found.map(({ attribute, isString, value }) => [
    names.get(attribute) ?? "",
    isString ? (strings.get(Number(value)) ?? "") : String(value),
  ]);
}

export interface CallDetails {
  readonly frames: Frame[];
  /** Of the innermost call. */
  readonly attributes: [string, string][];
  /** Null if they are too many to read. */
  readonly messages: Message[] | null;
}

export async function details(context: QueryContext, args: Moment): Promise<CallDetails> {
  const { source, info } = context.file(args.file);
  const open = await frames(context, args);
  const call = open.at(-1);
  if (!call) return { frames: open, attributes: [], messages: [] };
  const [begin, end] = [tickAt(info.clock, call.span.begin), tickAt(info.clock, call.span.end)];
  const attributes = new Map<string, string>();
  for (const tick of [begin, end > begin ? end - 1n : end]) {
    const { tile, pieces } = await piecesAt(source, args.row, tick, context.signal);
    const piece = pieces.at(open.length - 1);
    if (!tile || !piece) continue;
    for (const [name, value] of await attributesOf(
      source,
      tile.tile.table,
      [piece.enter, piece.leave],
      context.signal,
    ))
      attributes.set(name, value);
  }
  const box = { begin, end: end + 1n, firstRow: args.row, endRow: args.row + 1 };
  return {
    frames: open,
    attributes: [...attributes],
    messages: call.region.mpi ? await messagesOf(context, args.file, box) : [],
  };
}
