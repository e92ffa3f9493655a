/** The modes that compare a rank's k-th MPI call or wait, or the gap before it, with the others'. */
import { formatCount } from "../../core/format";
import { EVERYTHING } from "../../data/model";
import { findTiles, itemsOf, readTiles } from "../../data/tiles";
import { type Colouring, MODES, roundedUp } from "../modes";
import { type Episodes, episodesAround, valuesAround } from "./episodes";
import type { Measure, Moment } from "./moment";
import { MPI_CALLS, WAITS } from "./phases";

const SAMPLED_PAGES = 3;
/** The ramp covers the spread of this share of the columns, so that start-up does not set it. */
const COVERED = 0.95;

type Field = "enter" | "leave" | "duration" | "gap";
type List = "ordinals" | "iterations";

interface Survey {
  readonly columns: number;
  /** Whether the rows that have a first call have a last one. */
  readonly even: boolean;
  /** In ticks: how far apart the ranks usually are. */
  readonly spread: number;
}

function survey({ cache, file, slices }: Moment, list: List, field: Field): Promise<Survey> {
  return cache.get(`${file}:survey:${list}:${field}`, slices.signal, async (signal) => {
    const pages = (await findTiles(slices.source, list, EVERYTHING, Infinity, signal)) ?? [];
    const stride = Math.ceil(pages.length / SAMPLED_PAGES);
    const chosen = pages.filter((_, i) => i % stride === 0 || i === pages.length - 1);
    const items = (await readTiles(slices.source, chosen, signal)).flatMap(
      ({ table, firstRow, endRow }) =>
        Array.from({ length: endRow - firstRow }, (_, i) => ({
          rows: table.number("rows", i),
          spread: Number(table.exact(`${field}.most`, i) - table.exact(`${field}.least`, i)),
        })),
    );
    const spreads = items.map(({ spread }) => spread).sort((a, b) => a - b);
    const value = {
      columns: pages.at(-1)?.endRow ?? 0,
      even: items.at(0)?.rows === items.at(-1)?.rows,
      spread: spreads[Math.floor(spreads.length * COVERED)] ?? 0,
    };
    return { value, bytes: 64 };
  });
}

/** Waits line up where calls do not: ranks on a border post fewer messages, but wait as often. */
async function listFor(moment: Moment, { mode, match }: Colouring, field: Field): Promise<List> {
  if (mode === "gap-column" || match === "calls") return "ordinals";
  if (match === "waits") return "iterations";
  if ((await survey(moment, "ordinals", field)).even) return "ordinals";
  const { even, columns } = await survey(moment, "iterations", field);
  return even && columns > 1 ? "iterations" : "ordinals";
}

export async function acrossRanks(moment: Moment, colouring: Colouring): Promise<Measure> {
  const { source, tick, signal } = moment.slices;
  const { mode, outside } = colouring;
  const late = mode === "late-calls" || mode === "late-gaps";
  const field = late ? "enter" : mode === "call-column" ? "duration" : "gap";
  const list = await listFor(moment, colouring, field);
  const byWaits = list === "iterations";
  // From one wait to the next, lateness runs from the end of the first to the begin of the second.
  const subject = byWaits ? "call" : (MODES[mode].subject ?? "call");
  const between = byWaits && mode === "late-gaps" ? "blend" : outside;
  const around = await episodesAround(moment, byWaits ? WAITS : MPI_CALLS, subject, between);
  const wanted = new Set<number>();
  for (const episodes of [around.last, around.next ?? []].flat()) {
    for (let cell = 0, before = -1; cell < moment.cells.count; cell++) {
      if (!episodes.has(cell) || episodes.column[cell] === before) continue;
      before = episodes.column[cell];
      wanted.add(before).add(Math.max(0, before - 1));
    }
  }
  const [{ columns, even, spread }, least] = await Promise.all([
    survey(moment, list, field),
    itemsOf(
      source,
      list,
      wanted,
      (page, i) => ({
        enter: Number(page.exact("enter.least", i) - tick),
        leave: Number(page.exact("leave.least", i) - tick),
        duration: page.number("duration.least", i),
        gap: page.number("gap.least", i),
        latest: Number(page.exact("enter.most", i) - tick),
        longest: page.number("gap.most", i),
      }),
      signal,
    ),
  ]);

  const ticks = ({ begin, end, column }: Episodes, cell: number, part: number): number => {
    const found = least.get(column[cell]);
    // A row's last gap leads to no call, and shows that by not fitting its column.
    const last =
      subject === "gap" &&
      found &&
      (end[cell] < found.enter ||
        end[cell] > found.latest ||
        end[cell] - begin[cell] > found.longest);
    const own = last ? undefined : found;
    if (!late) return end[cell] - begin[cell] - (own?.[field] ?? NaN);
    const from =
      begin[cell] - ((subject === "call" ? own?.enter : least.get(column[cell] - 1)?.leave) ?? NaN);
    const to = end[cell] - ((subject === "call" ? own?.leave : own?.enter) ?? NaN);
    // A row's first and last gap have a call at one end only.
    return Number.isNaN(from) ? to : Number.isNaN(to) ? from : from + (to - from) * part;
  };
  const values = valuesAround(moment.blank(), around, (episodes, cell, part) =>
    Math.max(0, ticks(episodes, cell, part) * moment.tickSeconds),
  );
  const calls = byWaits ? "MPI_Wait or MPI_Waitall calls" : "MPI calls";
  const notes = [
    columns === 0 && `This trace has no ${calls}.`,
    wanted.size > 0 &&
      least.size === 0 &&
      `The file compares only the first ${formatCount(columns)} ${calls}.`,
    !even && `Ranks differ in their number of ${calls}, so this may compare unlike ones.`,
  ];
  return {
    values,
    unit: "s",
    most: roundedUp(spread * moment.tickSeconds),
    detail: byWaits ? "wait" : subject === "call" ? "MPI call" : "gap",
    note: notes.find(Boolean) || "",
  };
}
