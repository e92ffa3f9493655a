/**
 * Follows a wait back to the work that began it. In an overlay each wait names the row that it waited
 * for, and a time on that row. If that time lies in another wait, the delay was only passed on, and
 * the chain goes on from there; otherwise the call at that time is the cause.
 *
 * A host thread that waits for its GPU has no wait in the overlay, but the NCCL kernel that holds the
 * GPU up has one. Likewise the wait of a gloo thread lies on the thread that needs its result. So for
 * such calls the other rows of the rank are searched too.
 */
import { Group } from "../../core/palette";
import { type Span, tickAt, type Time, timeOf } from "../../core/time";
import { readCalls, startsOf } from "../../data/calls";
import type { QueryContext } from "../../data/host";
import { rowsOfProcess } from "../../data/model";
import { boxOf, findTiles, tilesIn } from "../../data/tiles";
import { type Frame, frames } from "./inspect";

const MOST_LINKS = 1000;
/** Of the run's own tiles, which are read only to name the call that each wait lies in. */
const NAMED_LINKS = 12;
const SEARCH_BUDGET = 1e6;
/** The roles of calls whose wait may lie on another row of their rank. */
const WAITS_ELSEWHERE = ["gpu_sync", "gpu_copy_call", "gpu_communication", "group_wait"];

/** An overlay's only other events are of kind 34, ParameterUnsignedInt, and each has its one attribute. */
const CAUSE_COLUMN = "34.1";
const CAUSE_TIME_COLUMN = "attribute:0:4";

interface Place {
  readonly row: number;
  readonly time: Time;
}

export interface Link {
  readonly row: number;
  /** Its region is the kind of wait. */
  readonly wait: Frame;
  /** The name of the call that waits; empty if it was not looked up. */
  readonly call: string;
}

export interface Chain {
  /** From the wait that was asked about back to the first. Empty if the call did not wait. */
  readonly links: Link[];
  /**
   * The work that began it; null if the analysis does not know whom the first wait was for. Unless it
   * is `explained`, it is only where the row that came last arrived.
   */
  readonly origin: (Place & { frames: Frame[]; explained: boolean }) | null;
  /** Whether the chain is longer than was followed. */
  readonly cut: boolean;
}

/** A place in the longest wait that any of the rows has in `span`; null if they have none. */
async function longestWait(
  context: QueryContext,
  overlay: number,
  [firstRow, endRow]: readonly [number, number],
  span: Span,
): Promise<Place | null> {
  const { source, info } = context.file(overlay);
  const box = boxOf(info.clock, span, firstRow, endRow);
  const refs = await findTiles(source, "calls", box, SEARCH_BUDGET, context.signal);
  const { tiles, regions } = await readCalls(source, refs ?? [], context.signal);
  const size = Math.max(1, Number(box.end - box.begin) - 1);
  let [longest, at, on] = [0, 0, 0];
  for (const tile of tiles) {
    tile.exclusive(box.begin, firstRow, endRow, (row, begin, end, region) => {
      const inside = Math.min(end, size) - Math.max(begin, 0);
      if (regions.get(region)?.group !== Group.compute && inside > longest)
        [longest, at, on] = [inside, Math.max(begin, 0), row];
    });
  }
  return longest > 0 ? { row: on, time: timeOf(info.clock, box.begin + BigInt(at)) } : null;
}

/** The parameter event with which the wait of `row` at `begin` starts, if it has one. */
async function causeOf(
  context: QueryContext,
  overlay: number,
  row: number,
  begin: Time,
): Promise<Place | null> {
  const { source, info } = context.file(overlay);
  const wanted = tickAt(info.clock, begin);
  const box = { begin: wanted, end: wanted + 1n, firstRow: row, endRow: row + 1 };
  for (const { table, begin: start, firstRow } of await tilesIn(
    source,
    "events",
    box,
    context.signal,
  )) {
    const local = row - firstRow;
    const starts = startsOf(table.numbers("count", local + 1), local + 1);
    for (let i = starts[local], tick = start; i < starts[local + 1]; i++) {
      if ((tick += table.exact("time", i)) !== wanted) continue;
      const causeRow = info.rows.location.indexOf(table.number(CAUSE_COLUMN, i));
      const time = timeOf(
        info.clock,
        table.exact(CAUSE_TIME_COLUMN, i) - source.directory.exact("origin"),
      );
      return causeRow < 0 ? null : { row: causeRow, time };
    }
  }
  return null;
}

interface Step {
  readonly row: number;
  readonly wait: Frame;
  readonly cause: Place | null;
}

async function waitAt(
  context: QueryContext,
  overlay: number,
  place: Place | null,
): Promise<Step | null> {
  if (!place) return null;
  const { row, time } = place;
  const wait = (await frames(context, { row, time, file: overlay, depth: Infinity })).at(-1);
  if (!wait || wait.region.group === Group.compute) return null;
  return { row, wait, cause: await causeOf(context, overlay, row, wait.span.begin) };
}

/** From the wait at `time`; or else, with `inCall`, from the longest in the call there. */
export async function cause(
  context: QueryContext,
  args: { file: number; overlay: number; row: number; time: Time; depth: number; inCall: boolean },
): Promise<Chain> {
  const { file, overlay } = args;
  const stackAt = (row: number, time: Time): Promise<Frame[]> =>
    frames(context, { file, row, time, depth: Infinity });
  const waitIn = async (rows: [number, number], span: Span): Promise<Step | null> =>
    waitAt(context, overlay, await longestWait(context, overlay, rows, span));
  const waitElsewhere = async (
    row: number,
    call: Frame | undefined,
    span: Span,
  ): Promise<Step | null> =>
    call && WAITS_ELSEWHERE.includes(call.region.meaning)
      ? waitIn(rowsOfProcess(context.file(file).info.rows, row), span)
      : null;

  let step = await waitAt(context, overlay, args);
  const call = step || !args.inCall ? undefined : (await frames(context, args)).at(-1);
  if (call)
    step =
      (await waitIn([args.row, args.row + 1], call.span)) ??
      (await waitElsewhere(args.row, call, call.span));

  const links: Link[] = [];
  const seen = new Set<string>();
  while (step) {
    const { row, wait, cause }: Step = step;
    const key = `${row} ${wait.span.begin}`;
    if (seen.has(key) || links.length === MOST_LINKS)
      return { links, origin: null, cut: !seen.has(key) };
    seen.add(key);
    const waiting = links.length < NAMED_LINKS ? await stackAt(row, wait.span.begin) : [];
    links.push({ row, wait, call: waiting.at(-1)?.region.name ?? "" });
    if (!cause) break;
    // Where the analysis finds neither work nor waiting to blame, it gives the end of the wait.
    const explained = cause.time < wait.span.end;
    step = explained ? await waitAt(context, overlay, cause) : null;
    if (step) continue;
    const work = await stackAt(cause.row, cause.time);
    if (explained)
      step = await waitElsewhere(cause.row, work.at(-1), { begin: cause.time, end: cause.time });
    if (!step) return { links, origin: { ...cause, frames: work, explained }, cut: false };
  }
  return { links, origin: null, cut: false };
}
