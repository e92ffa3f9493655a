/**
 * Follows a wait back to the work that began it. In an overlay each wait names the row that it waited
 * for, and a time on that row. If that time lies in another wait, the delay was only passed on, and
 * the chain goes on from there; otherwise the call at that time is the cause.
 */
import { Group } from "../../core/palette";
import { type Span, tickAt, type Time, timeOf } from "../../core/time";
import { readCalls, startsOf } from "../../data/calls";
import type { QueryContext } from "../../data/host";
import { boxOf, findTiles, tilesIn } from "../../data/tiles";
import { type Frame, frames } from "./inspect";

const MOST_LINKS = 1000;
/** Of the run's own tiles, which are read only to name the call that each wait lies in. */
const NAMED_LINKS = 12;
const SEARCH_BUDGET = 1e6;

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
  /** The work that began it; null if the analysis does not know whom the first wait was for. */
  readonly origin: (Place & { frames: Frame[] }) | null;
  /** Whether the chain is longer than was followed. */
  readonly cut: boolean;
}

/** A time in the longest wait of `row` in `span`; null if it has none. */
async function longestWait(
  context: QueryContext,
  overlay: number,
  row: number,
  span: Span,
): Promise<Time | null> {
  const { source, info } = context.file(overlay);
  const box = boxOf(info.clock, span, row, row + 1);
  const refs = await findTiles(source, "calls", box, SEARCH_BUDGET, context.signal);
  const { tiles, regions } = await readCalls(source, refs ?? [], context.signal);
  const size = Number(box.end - box.begin) - 1;
  let [longest, at] = [0, 0];
  for (const tile of tiles) {
    tile.exclusive(box.begin, row, row + 1, (_, begin, end, region) => {
      const inside = Math.min(end, size) - Math.max(begin, 0);
      if (regions.get(region)?.group !== Group.compute && inside > longest)
        [longest, at] = [inside, Math.max(begin, 0)];
    });
  }
  return longest > 0 ? timeOf(info.clock, box.begin + BigInt(at)) : null;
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

async function waitAt(
  context: QueryContext,
  overlay: number,
  row: number,
  time: Time,
): Promise<{ wait: Frame; cause: Place | null } | null> {
  const wait = (await frames(context, { file: overlay, row, time, depth: Infinity })).at(-1);
  if (!wait || wait.region.group === Group.compute) return null;
  return { wait, cause: await causeOf(context, overlay, row, wait.span.begin) };
}

/** From the wait at `time`; or else, with `inCall`, from the longest in the call there. */
export async function cause(
  context: QueryContext,
  args: { file: number; overlay: number; row: number; time: Time; depth: number; inCall: boolean },
): Promise<Chain> {
  const { file, overlay } = args;
  const stackAt = (row: number, time: Time): Promise<Frame[]> =>
    frames(context, { file, row, time, depth: Infinity });
  let { row, time } = args;
  let step = await waitAt(context, overlay, row, time);
  const call = step || !args.inCall ? undefined : (await frames(context, args)).at(-1);
  const longest = call ? await longestWait(context, overlay, row, call.span) : null;
  if (longest !== null) step = await waitAt(context, overlay, row, longest);

  const links: Link[] = [];
  const seen = new Set<string>();
  while (step) {
    const { wait, cause } = step;
    const key = `${row} ${wait.span.begin}`;
    if (seen.has(key) || links.length === MOST_LINKS)
      return { links, origin: null, cut: !seen.has(key) };
    seen.add(key);
    const waiting = links.length < NAMED_LINKS ? await stackAt(row, wait.span.begin) : [];
    links.push({ row, wait, call: waiting.at(-1)?.region.name ?? "" });
    if (!cause) return { links, origin: null, cut: false };
    ({ row, time } = cause);
    step = await waitAt(context, overlay, row, time);
  }
  const origin = links.length > 0 ? { row, time, frames: await stackAt(row, time) } : null;
  return { links, origin, cut: false };
}
