/** The modes that compare each rank's k-th MPI call, or the gap before it, with the other ranks'. */
import { EVERYTHING } from "../../data/model";
import { findTiles, itemsOf, readTiles } from "../../data/tiles";
import { type Colouring, MODES, roundedUp } from "../modes";
import { type Episodes, episodesAround, valuesAround } from "./episodes";
import type { Measure, Moment } from "./moment";
import { MPI_CALLS } from "./phases";

const SAMPLED_PAGES = 4;
/** The ramp covers the spread of this share of the columns, so that start-up does not set it. */
const COVERED = 0.95;

type Field = "enter" | "leave" | "duration" | "gap";

/** In ticks: how far apart the ranks usually are in `field`. */
function usualSpread({ cache, file, slices }: Moment, field: Field): Promise<number> {
  return cache.get(`${file}:spread:${field}`, slices.signal, async (signal) => {
    const pages = (await findTiles(slices.source, "ordinals", EVERYTHING, Infinity, signal)) ?? [];
    const stride = Math.ceil(pages.length / SAMPLED_PAGES);
    const sample = await readTiles(
      slices.source,
      pages.filter((_, i) => i % stride === 0),
      signal,
    );
    const spreads = sample
      .flatMap(({ table, firstRow, endRow }) =>
        Array.from({ length: endRow - firstRow }, (_, i) =>
          Number(table.exact(`${field}.most`, i) - table.exact(`${field}.least`, i)),
        ),
      )
      .sort((a, b) => a - b);
    return { value: spreads[Math.floor(spreads.length * COVERED)] ?? 0, bytes: 64 };
  });
}

export async function acrossRanks(moment: Moment, { mode, outside }: Colouring): Promise<Measure> {
  const { source, tick, signal } = moment.slices;
  const subject = MODES[mode].subject ?? "call";
  const late = mode === "late-calls" || mode === "late-gaps";
  const field = late ? "enter" : subject === "call" ? "duration" : "gap";
  const around = await episodesAround(moment, MPI_CALLS, subject, outside);
  const wanted = new Set<number>();
  for (const episodes of [around.last, around.next ?? []].flat()) {
    for (let cell = 0, before = -1; cell < moment.cells.count; cell++) {
      if (!episodes.has(cell) || episodes.column[cell] === before) continue;
      before = episodes.column[cell];
      wanted.add(before).add(Math.max(0, before - 1));
    }
  }
  const [spread, least] = await Promise.all([
    usualSpread(moment, field),
    itemsOf(
      source,
      "ordinals",
      wanted,
      (page, i) => ({
        enter: Number(page.exact("enter.least", i) - tick),
        leave: Number(page.exact("leave.least", i) - tick),
        duration: page.number("duration.least", i),
        gap: page.number("gap.least", i),
      }),
      signal,
    ),
  ]);

  const ticks = ({ begin, end, column }: Episodes, cell: number, part: number): number => {
    const own = least.get(column[cell]);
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
  const note =
    source.levels("ordinals").length === 0
      ? "This trace has no MPI calls."
      : wanted.size > 0 && least.size === 0
        ? "The file compares only the first 131,072 MPI calls of each rank."
        : "";
  return { values, unit: "s", most: roundedUp(spread * moment.tickSeconds), note };
}
