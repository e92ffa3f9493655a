/** The queries that draw: lanes against time, a row's call stack, and the critical path. */
import { Group } from "../../core/palette";
import { fractionOf, length, shifted, type Span, timeOf } from "../../core/time";
import { type CallPiece, readCalls } from "../../data/calls";
import { ticksAcross } from "../../data/coverage";
import type { QueryContext } from "../../data/host";
import { type Box, sizeOf, type TileRef } from "../../data/model";
import { choosePlan, type Plan, tilesOf, walkPlan } from "../../data/plan";
import { batches, boxOf, findTiles, readTiles } from "../../data/tiles";
import { type Grouping, type Lanes, lanesOf, rowsOf } from "../lanes";
import { Painter, type PaintStyle, type Picture } from "./painter";
import { rankingOf } from "./ranking";
import { matching } from "./search";

export const DEEPEST_STACK = 64;
/** Sorted lanes whose rows lie in so few stripes of the file are read stripe by stripe. */
const STRIPES = { rows: 128, most: 16 };
const MOST_GUESSED_ENDS = 2000;

export interface LaneArgs extends PaintStyle {
  readonly file: number;
  readonly grouping: Grouping;
  /** The key of the `Ranking` that the lanes are sorted by. */
  readonly ranking: string | null;
  readonly firstLane: number;
  readonly lanesPerLine: number;
  readonly lines: number;
  readonly search: string;
  /** The bytes that it may read, as in `choosePlan`. */
  readonly budget: number;
  readonly stretch: number;
}

export interface LanePicture extends Picture {
  readonly firstLane: number;
  readonly lanesPerLine: number;
  /** False if any part was drawn from sums over time. */
  readonly exact: boolean;
  /** Whether sorted lanes were drawn from sums over rows that are neighbours in the file. */
  readonly mixesRows: boolean;
  readonly ranking: string | null;
  /** Where calls end by a guess: the place in the span from 0 to 1, and the row. */
  readonly guessedEnds: [number, number][];
  /** Calls shorter than this many ticks are missing. */
  readonly omitsBelow: number;
}

interface Part {
  readonly plan: Plan;
  readonly box: Box;
}

function lanesFor(context: QueryContext, args: LaneArgs): Lanes {
  return lanesOf(context.file(args.file).info.rows, args.grouping, rankingOf(args.ranking));
}

/** Ranges of rows that hold those of the lanes from `first` up to `end`. */
function rangesOf(lanes: Lanes, first: number, end: number): [number, number][] {
  const whole = [rowsOf(lanes, first, end)];
  if (!lanes.values) return whole;
  const ranges: [number, number][] = [];
  for (const row of lanes.firstRow.slice(first, end).sort()) {
    if (row >= (ranges.at(-1)?.[1] ?? -Infinity) + STRIPES.rows) ranges.push([row, row]);
    ranges[ranges.length - 1][1] = lanes.endRow[lanes.ofRow[row]];
  }
  return ranges.length <= STRIPES.most ? ranges : whole;
}

function plansFor(context: QueryContext, args: LaneArgs, span: Span): Promise<Part[]> {
  const { source, info } = context.file(args.file);
  const lanes = lanesFor(context, args);
  const ranges = rangesOf(
    lanes,
    args.firstLane,
    Math.min(lanes.count, args.firstLane + args.lines * args.lanesPerLine),
  );
  const [budget, stretch] = [args.budget / ranges.length, args.stretch / ranges.length];
  return Promise.all(
    ranges.map(async ([firstRow, endRow]) => {
      const box = boxOf(info.clock, span, firstRow, endRow);
      const grain = {
        ticks: Number(box.end - box.begin) / args.width,
        rows: lanes.values ? 1 : Math.max(1, (endRow - firstRow) / args.lines),
      };
      // Sums know no functions, so calls are worth their bytes even where sums would look as sharp.
      const tiles =
        args.functions &&
        info.extended &&
        (await findTiles(source, "calls", box, stretch, context.signal));
      if (tiles) return { box, plan: { calls: [{ box, tiles }], cells: [] } };
      return { box, plan: await choosePlan(source, box, grain, budget, context.signal, stretch) };
    }),
  );
}

/** With lines as tall as the plan's cells, if those are taller: more would only repeat them. */
function coarsened(args: LaneArgs, plan: Plan): LaneArgs {
  const lanesPerLine = 2 ** (plan.cells.at(0)?.level.rowShift ?? 0);
  const inOrder = args.grouping === "threads" && args.ranking === null;
  if (!inOrder || plan.calls.length > 0 || lanesPerLine <= args.lanesPerLine) return args;
  const firstLine = Math.floor(args.firstLane / lanesPerLine);
  const lines =
    Math.ceil((args.firstLane + args.lines * args.lanesPerLine) / lanesPerLine) - firstLine;
  return { ...args, firstLane: firstLine * lanesPerLine, lanesPerLine, lines, boxes: false };
}

/** How many rows each line of the picture mixes. */
function rowsPerLine(lanes: Lanes, args: LaneArgs): Uint32Array {
  const rows = new Uint32Array(args.lines);
  const endLane = Math.min(lanes.count, args.firstLane + args.lines * args.lanesPerLine);
  for (let lane = args.firstLane; lane < endLane; lane++)
    rows[Math.floor((lane - args.firstLane) / args.lanesPerLine)] +=
      lanes.endRow[lane] - lanes.firstRow[lane];
  return rows;
}

async function paintLanes(
  context: QueryContext,
  wanted: LaneArgs,
): Promise<{ painter: Painter; parts: Part[]; args: LaneArgs; exact: boolean }> {
  const { source, info } = context.file(wanted.file);
  const [parts, matches] = await Promise.all([
    plansFor(context, wanted, wanted.span),
    matching(context, wanted.file, wanted.search),
  ]);
  const args = coarsened(wanted, parts[0].plan);
  // Sums know groups, but no functions.
  const exact = parts.every(({ plan }) => plan.cells.length === 0);
  const painter = new Painter(
    exact ? args : { ...args, functions: null },
    args.lines,
    ticksAcross(info.clock, parts[0].box.begin, args.span),
    exact ? (matches?.ids ?? null) : null,
  );
  const lanes = lanesFor(context, args);
  const rows = rowsPerLine(lanes, args);
  const lineOf = (row: number): number =>
    Math.floor((lanes.ofRow[row] - args.firstLane) / args.lanesPerLine);
  /** The row after those that lie side by side with `row` in its line. */
  const runEnd = (row: number, line: number): number =>
    lanes.endRow[
      lanes.values
        ? lanes.ofRow[row]
        : Math.min(lanes.count, args.firstLane + (line + 1) * args.lanesPerLine) - 1
    ];
  for (const { plan, box } of parts) {
    await walkPlan(source, plan, box, context.signal, {
      call(row, begin, end, region, resumed) {
        const line = lineOf(row);
        if (line >= 0 && line < args.lines)
          painter.call(line, 1 / rows[line], begin, end, region, resumed);
      },
      cell(firstRow, endRow, begin, end, shares) {
        for (
          let row = Math.max(firstRow, box.firstRow), next;
          row < Math.min(endRow, box.endRow);
          row = next
        ) {
          const line = lineOf(row);
          next = Math.min(endRow, runEnd(row, line));
          if (line >= 0 && line < args.lines)
            painter.cell(line, (next - row) / rows[line], begin, end, shares);
        }
      },
    });
  }
  return { painter, parts, args, exact };
}

async function guessedEndsIn(
  context: QueryContext,
  args: LaneArgs,
  parts: Part[],
): Promise<[number, number][]> {
  const { source, info } = context.file(args.file);
  if (info.gaps.guessedEnds === 0) return [];
  const refs = parts.flatMap(({ plan }) => plan.calls.flatMap(({ tiles }) => tiles));
  const ends: [number, number][] = [];
  for (const batch of batches(refs, args.budget)) {
    for (const tile of (await readCalls(source, batch, context.signal)).tiles) {
      for (const step of tile.guessed) {
        const place = fractionOf(args.span, timeOf(info.clock, tile.tick(step)));
        if (place >= 0 && place <= 1 && ends.length < MOST_GUESSED_ENDS)
          ends.push([place, tile.rowOf(step)]);
      }
    }
  }
  return ends;
}

export async function picture(context: QueryContext, wanted: LaneArgs): Promise<LanePicture> {
  const { painter, parts, args, exact } = await paintLanes(context, wanted);
  const { firstLane, lanesPerLine, ranking } = args;
  return {
    ...painter.finish(context.give),
    firstLane,
    lanesPerLine,
    exact,
    ranking,
    mixesRows:
      ranking !== null &&
      parts.some(({ plan }) => plan.cells.some(({ level }) => level.rowShift > 0)),
    guessedEnds: await guessedEndsIn(context, args, parts),
    omitsBelow: tilesOf(parts[0].plan)[0]?.level.omitsBelow ?? 0,
  };
}

/** Reads what a pan by half a window in `direction` would need, if the picture left room for it. */
export async function prefetch(
  context: QueryContext,
  args: LaneArgs & { direction: 1 | -1 },
): Promise<void> {
  const tilesFor = async (span: Span): Promise<TileRef[]> =>
    (await plansFor(context, args, span)).flatMap(({ plan }) => tilesOf(plan));
  const ahead = await tilesFor(
    shifted(args.span, (length(args.span) * BigInt(args.direction)) / 2n),
  );
  const shown = await tilesFor(args.span);
  const have = new Set(shown.map((tile) => tile.offset));
  const missing = ahead.filter((tile) => !have.has(tile.offset));
  if (sizeOf(missing) + sizeOf(shown) <= args.stretch)
    await readTiles(context.file(args.file).source, missing, context.signal);
}

export interface Path {
  readonly span: Span;
  /** For each column of pixels, the middle of the lanes that hold most of the path; NaN for none. */
  readonly lanes: Float32Array;
}

/** In an overlay the critical path is the group compute. */
export async function path(context: QueryContext, wanted: LaneArgs): Promise<Path> {
  const { painter, args } = await paintLanes(context, wanted);
  const { coverage } = painter;
  const values = coverage.finish(Group.compute);
  const lanes = new Float32Array(args.width).fill(NaN);
  // Above the error of the running sums, and below one row's part of a line.
  const most = new Float32Array(args.width).fill(
    (0.02 / context.file(args.file).info.rows.count) * args.lines,
  );
  for (let line = 0; values && line < args.lines; line++) {
    for (let x = 0; x < args.width; x++) {
      const value = values[line * coverage.stride + x];
      if (value > most[x])
        [most[x], lanes[x]] = [value, args.firstLane + (line + 0.5) * args.lanesPerLine];
    }
  }
  coverage.release();
  return { span: args.span, lanes };
}

/** One line for each depth. Null if the window holds too many calls. */
export async function stack(
  context: QueryContext,
  args: PaintStyle & { file: number; row: number; search: string; budget: number },
): Promise<Picture | null> {
  const { source, info } = context.file(args.file);
  const box = boxOf(info.clock, args.span, args.row, args.row + 1);
  const refs = await findTiles(
    source,
    "calls",
    box,
    info.extended ? args.budget : 32e6,
    context.signal,
  );
  if (!refs) return null;
  const [{ tiles, regions }, matches] = await Promise.all([
    readCalls(source, refs, context.signal),
    matching(context, args.file, args.search),
  ]);
  const range = ticksAcross(info.clock, box.begin, args.span);
  const pieces: CallPiece[] = [];
  for (const tile of tiles) {
    tile.inclusive(box.begin, args.row, (piece) => {
      if (piece.end >= range.from && piece.begin <= range.to && piece.depth < DEEPEST_STACK)
        pieces.push(piece);
    });
  }
  const painter = new Painter(
    args,
    1 + pieces.reduce((most, { depth }) => Math.max(most, depth), 0),
    range,
    matches?.ids ?? null,
  );
  for (const piece of pieces) {
    const region = regions.get(piece.region);
    if (region) painter.call(piece.depth, 1, piece.begin, piece.end, region, piece.enter < 0);
  }
  return painter.finish(context.give);
}
