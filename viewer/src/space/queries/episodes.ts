/** Finds each cell's current or last call (or gap), and the next, also in other slices. */
import type { Colouring } from "../modes";
import type { Moment } from "./moment";
import { GAP, type Interest, type RowPhases } from "./phases";

/** One phase for each cell; `begin` is NaN where there is none. */
export class Episodes {
  readonly begin: Float64Array;
  readonly end: Float64Array;
  /** As `RowPhases.column`. */
  readonly column: Int32Array;

  constructor(moment: Moment) {
    const { count } = moment.cells;
    const buffer = moment.borrow(20 * count);
    this.begin = new Float64Array(buffer, 0, count).fill(NaN);
    this.end = new Float64Array(buffer, 8 * count, count);
    this.column = new Int32Array(buffer, 16 * count, count);
  }

  has(cell: number): boolean {
    return !Number.isNaN(this.begin[cell]);
  }

  /** Takes phase `i`, if the row has it. */
  take(cell: number, phases: RowPhases, i: number): void {
    this.begin[cell] = i >= 0 && i < phases.count ? phases.bounds[i] : NaN;
    if (!this.has(cell)) return;
    this.end[cell] = phases.bounds[i + 1];
    this.column[cell] = phases.column(i);
  }
}

export interface Around {
  /** The one under way, or else the one before. */
  readonly last: Episodes;
  /** Only for blending, and only where none is under way. */
  readonly next: Episodes | null;
}

export async function episodesAround(
  moment: Moment,
  interest: Interest,
  subject: "call" | "gap",
  outside: Colouring["outside"],
): Promise<Around> {
  const { cells, slices, rows } = moment;
  const slice = await moment.slice(true);
  const last = new Episodes(moment);
  const next = outside === "blend" ? new Episodes(moment) : null;
  const fits = (phases: RowPhases, i: number): boolean =>
    (phases.regions[i] === GAP) === (subject === "gap");
  // For each cell, a time at which to look for what this slice lacks.
  const noTimes = (): Float64Array =>
    new Float64Array(moment.borrow(8 * cells.count), 0, cells.count).fill(NaN);
  const earlier = noTimes();
  const later = next && noTimes();

  moment.speakers(slice, { interest, ahead: next ? 1 : 0 }, (cell, phases) => {
    const { current, bounds } = phases;
    const [lives, inside] = [phases.livesAt(0), fits(phases, current)];
    const around = lives && !inside && outside !== "blank";
    last.take(cell, phases, lives && inside ? current : around ? current - 1 : -1);
    next?.take(cell, phases, around ? current + 1 : -1);
    const isFirst = interest.counted && subject === "call" && phases.column(current) === 0;
    earlier[cell] = around && !isFirst && !last.has(cell) ? bounds[current] : NaN;
    if (later) later[cell] = around && !isFirst && !next.has(cell) ? bounds[current + 1] : NaN;
  });

  const search = (found: Episodes, times: Float64Array, direction: -1 | 1): Promise<void> =>
    slices.search(
      slice,
      direction,
      () => {
        let nearest = Infinity;
        for (let cell = 0; cell < cells.count; cell++)
          if (!found.has(cell) && times[cell] * direction < nearest)
            nearest = times[cell] * direction;
        return nearest < Infinity ? nearest * direction : null;
      },
      async (offset) => {
        const other = await slices.calls(offset, true);
        if (!other) return null;
        moment.walk(other, { interest, ahead: 1 }, (cell, phases, row) => {
          if (row !== rows[cell] || found.has(cell) || Number.isNaN(times[cell])) return;
          const i = direction < 0 ? phases.count - 1 : 0;
          found.take(cell, phases, fits(phases, i) ? i : i + direction);
        });
        return other;
      },
    );
  await search(last, earlier, -1);
  if (next && later) await search(next, later, 1);
  return { last, next };
}

/** `at(episodes, cell, part)` is the quantity when `part` of an episode is over. */
export function valuesAround(
  values: Float32Array,
  { last, next }: Around,
  at: (episodes: Episodes, cell: number, part: number) => number,
): Float32Array {
  for (let cell = 0; cell < values.length; cell++) {
    if (!last.has(cell)) continue;
    const [begin, end] = [last.begin[cell], last.end[cell]];
    const value = at(last, cell, end > 0 ? begin / (begin - end) : 1);
    const coming = next?.has(cell) ? at(next, cell, 0) - value : NaN;
    values[cell] = next && coming ? value + (coming * end) / (end - next.begin[cell]) : value;
  }
  return values;
}
