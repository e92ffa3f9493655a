/** The queries that draw: lanes against time, a row's call stack, and the critical path. */
import { Group } from "../../core/palette";
import { length, shifted, type Span } from "../../core/time";
import { type CallPiece, readCalls } from "../../data/calls";
import { ticksAcross } from "../../data/coverage";
import type { QueryContext } from "../../data/host";
import { type Box, sizeOf } from "../../data/model";
import { choosePlan, type Plan, tilesOf, walkPlan } from "../../data/plan";
import { boxOf, findTiles, readTiles } from "../../data/tiles";
import { type Grouping, type Lanes, lanesOf } from "../lanes";
import { Painter, type PaintStyle, type Picture } from "./painter";
import { matching } from "./search";

export const DEEPEST_STACK = 64;

export interface LaneArgs extends PaintStyle {
  readonly file: number;
  readonly grouping: Grouping;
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
  /** Calls shorter than this many ticks are missing. */
  readonly omitsBelow: number;
}

async function planFor(
  context: QueryContext,
  args: LaneArgs,
  span: Span,
): Promise<{ plan: Plan; box: Box; lanes: Lanes }> {
  const { source, info } = context.file(args.file);
  const lanes = lanesOf(info.rows, args.grouping);
  const endLane = Math.min(lanes.count, args.firstLane + args.lines * args.lanesPerLine);
  const box = boxOf(info.clock, span, lanes.firstRow[args.firstLane], lanes.firstRow[endLane]);
  const grain = {
    ticks: Number(box.end - box.begin) / args.width,
    rows: Math.max(1, (box.endRow - box.firstRow) / args.lines),
  };
  return {
    plan: await choosePlan(source, box, grain, args.budget, context.signal, args.stretch),
    box,
    lanes,
  };
}

/** With lines as tall as the plan's cells, if those are taller: more would only repeat them. */
function coarsened(args: LaneArgs, plan: Plan): LaneArgs {
  const lanesPerLine = 2 ** (plan.cells.at(0)?.level.rowShift ?? 0);
  if (args.grouping !== "threads" || plan.calls.length > 0 || lanesPerLine <= args.lanesPerLine)
    return args;
  const firstLine = Math.floor(args.firstLane / lanesPerLine);
  const lines =
    Math.ceil((args.firstLane + args.lines * args.lanesPerLine) / lanesPerLine) - firstLine;
  return { ...args, firstLane: firstLine * lanesPerLine, lanesPerLine, lines, boxes: false };
}

async function paintLanes(
  context: QueryContext,
  wanted: LaneArgs,
): Promise<{ painter: Painter; plan: Plan; args: LaneArgs }> {
  const { source, info } = context.file(wanted.file);
  const [{ plan, box, lanes }, matches] = await Promise.all([
    planFor(context, wanted, wanted.span),
    matching(context, wanted.file, wanted.search),
  ]);
  const args = coarsened(wanted, plan);
  const exact = plan.cells.length === 0;
  const painter = new Painter(
    args,
    args.lines,
    ticksAcross(info.clock, box.begin, args.span),
    exact ? (matches?.ids ?? null) : null,
  );
  const startOf = (line: number): number =>
    lanes.firstRow[Math.min(lanes.count, args.firstLane + line * args.lanesPerLine)];
  const lineOf = (row: number): number =>
    Math.floor((lanes.ofRow[row] - args.firstLane) / args.lanesPerLine);
  const starts = Uint32Array.from({ length: args.lines + 1 }, (_, line) => startOf(line));
  await walkPlan(source, plan, box, context.signal, {
    call(row, begin, end, region, resumed) {
      const line = lineOf(row);
      painter.call(line, 1 / (starts[line + 1] - starts[line]), begin, end, region, resumed);
    },
    cell(firstRow, endRow, begin, end, shares) {
      for (
        let line = lineOf(Math.max(firstRow, box.firstRow));
        line < args.lines && starts[line] < endRow;
        line++
      ) {
        const rows = Math.min(endRow, starts[line + 1]) - Math.max(firstRow, starts[line]);
        painter.cell(line, rows / (starts[line + 1] - starts[line]), begin, end, shares);
      }
    },
  });
  return { painter, plan, args };
}

export async function picture(context: QueryContext, wanted: LaneArgs): Promise<LanePicture> {
  const { painter, plan, args } = await paintLanes(context, wanted);
  const { firstLane, lanesPerLine } = args;
  const omitsBelow = tilesOf(plan)[0]?.level.omitsBelow ?? 0;
  return {
    ...painter.finish(context.give),
    firstLane,
    lanesPerLine,
    exact: plan.cells.length === 0,
    omitsBelow,
  };
}

/** Reads what a pan by half a window in `direction` would need, if the picture left room for it. */
export async function prefetch(
  context: QueryContext,
  args: LaneArgs & { direction: 1 | -1 },
): Promise<void> {
  const { plan } = await planFor(
    context,
    args,
    shifted(args.span, (length(args.span) * BigInt(args.direction)) / 2n),
  );
  const shown = tilesOf((await planFor(context, args, args.span)).plan);
  const have = new Set(shown.map((tile) => tile.offset));
  const missing = tilesOf(plan).filter((tile) => !have.has(tile.offset));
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
