/**
 * Sees a row as phases: calls of interest, and the gaps between them. Only the outermost such call
 * counts, and other calls do not end a gap, so nesting changes nothing. Times are ticks after the
 * frame's.
 */
import type { CallTile } from "../../data/calls";
import type { Region } from "../../data/model";
import type { Band, Slice } from "./slices";

export const GAP = -1;

/** The calls that are phases. The layer `context` describes the gaps between MPI calls only. */
export interface Interest {
  /** The column of the layer `context` that counts them. */
  readonly counted?: "mpi_calls" | "waits";
  has(region: Region): boolean;
}

export const MPI_CALLS: Interest = { counted: "mpi_calls", has: (region) => region.mpi > 0 };
export const WAITS: Interest = {
  counted: "waits",
  has: ({ meaning }) => meaning === "mpi_wait" || meaning === "mpi_waitall",
};

const Trait = { interesting: 1, wait: 2, finalize: 4 } as const;

/** One row in one slice. The object is reused from row to row. */
export class RowPhases {
  /** Phase i lasts from `bounds[i]` to `bounds[i + 1]`, also beyond the slice. */
  bounds = new Float64Array();
  /** Each phase's region, or `GAP`. */
  regions = new Int32Array();
  count = 0;
  /** The phase of the moment; the first or last one if the moment lies outside them all. */
  current = 0;
  /** The innermost call at the moment, or `GAP`. */
  top = GAP;
  /** The time of the first step after the moment. */
  nextStep = Infinity;
  /** Before phase 0: the calls of interest begun; of MPI calls, also the waits and the ticks in them. */
  callsBefore = 0;
  waitsBefore = 0;
  mpiBefore = 0;
  traits = new Uint8Array();
  stack = new Int32Array();

  reserve(count: number): void {
    if (count <= this.stack.length) return;
    this.bounds = new Float64Array(2 * count);
    this.regions = new Int32Array(2 * count);
    this.stack = new Int32Array(2 * count);
  }

  /** The number of the row's call that phase `i` is, or that ends it. */
  column(i: number): number {
    return this.callsBefore + ((i + (this.regions[0] === GAP ? 0 : 1)) >> 1);
  }

  /** Whether the row has begun and not yet ended at `time`, which lies in the current phase if so. */
  livesAt(time: number): boolean {
    return this.bounds[this.current] <= time && time < this.bounds[this.current + 1];
  }

  waitsDone(): number {
    let waits = this.waitsBefore;
    for (let i = 0; i < this.current; i++)
      if (this.regions[i] !== GAP && this.traits[this.regions[i]] & Trait.wait) waits++;
    return waits;
  }

  /** Ticks in MPI from the row's start to `time`, the moment of the walk. */
  mpiUntil(time: number): number {
    let ticks = this.mpiBefore;
    for (let i = 0; i <= this.current; i++) {
      if (this.regions[i] !== GAP)
        ticks += Math.max(0, Math.min(time, this.bounds[i + 1]) - this.bounds[i]);
    }
    return ticks;
  }
}

const endStarts = new WeakMap<CallTile, Uint32Array>();

/** Where each row's values start in the context's column `ends`. */
function endStartsOf(calls: CallTile): Uint32Array {
  let starts = endStarts.get(calls);
  if (starts) return starts;
  const { stepStarts, openStarts, step } = calls;
  endStarts.set(calls, (starts = new Uint32Array(stepStarts.length)));
  for (let row = 0; row + 1 < starts.length; row++) {
    let depth = openStarts[row + 1] - openStarts[row];
    for (let i = stepStarts[row]; i < stepStarts[row + 1]; i++)
      depth = step[i] > 1 ? depth + 1 : Math.max(0, depth - 1);
    starts[row + 1] = starts[row] + depth;
  }
  return starts;
}

function traitsOf(
  regions: ReadonlyMap<number, Region>,
  interest: Interest,
): Uint8Array<ArrayBuffer> {
  let count = 0;
  for (const id of regions.keys()) count = Math.max(count, id + 1);
  const traits = new Uint8Array(count);
  for (const [id, region] of regions) {
    traits[id] =
      (interest.has(region) ? Trait.interesting : 0) |
      (WAITS.has(region) ? Trait.wait : 0) |
      (region.meaning === "mpi_finalize" ? Trait.finalize : 0);
  }
  return traits;
}

export interface Walk {
  /** The frame's tick. */
  readonly tick: bigint;
  readonly moment: number;
  readonly interest: Interest;
  /** How many phases after the current one are needed. */
  readonly ahead: number;
}

const NONE = new Float64Array();

/** Values past a column's end are zeros. */
function read(column: Float64Array, i: number): number {
  return i < column.length ? column[i] : 0;
}

function walkBand(
  { box, calls, context }: Band,
  { tick, moment, interest, ahead }: Walk,
  phases: RowPhases,
  visit: (row: number, phases: RowPhases) => void,
): void {
  const rows = box.endRow - box.firstRow;
  const [begin, end] = [Number(box.begin - tick), Number(box.end - tick)];
  const { times, shift } = calls?.timesFrom(tick) ?? { times: NONE, shift: 0 };
  const empty = new Uint32Array(calls ? 0 : rows + 1);
  const { stepStarts, openStarts, step, open } = calls ?? {
    stepStarts: empty,
    openStarts: empty,
    step: NONE,
    open: NONE,
  };
  const endsAt = calls && context ? endStartsOf(calls) : null;
  const [began, ends] = ["began", "ends"].map((name) => context?.numbers(name) ?? NONE);
  const [gapBegan, gapEnds, waits, mpiTime] = ["gap_began", "gap_ends", "waits", "mpi_time"].map(
    (name) => (interest === MPI_CALLS && context ? context.numbers(name) : NONE),
  );
  const counts = interest.counted && context ? context.numbers(interest.counted) : null;

  phases.reserve(step.length + open.length + 2);
  const { bounds, regions, traits, stack } = phases;

  for (let row = 0; row < rows; row++) {
    const first = stepStarts[row];
    const last = stepStarts[row + 1];
    let depth = 0;
    let outer = -1;
    for (let i = openStarts[row]; i < openStarts[row + 1]; i++) {
      stack[depth] = open[i];
      if (outer < 0 && traits[stack[depth]] & Trait.interesting) outer = depth;
      depth++;
    }
    const inside = outer >= 0;
    const before = inside ? read(began, openStarts[row] + outer) : read(gapBegan, row);
    const begun = read(counts ?? NONE, row);
    const unborn = depth === 0 && before === 0 && begun === 0;
    regions[0] = inside ? stack[outer] : GAP;
    bounds[0] = !unborn ? begin - before : first < last ? times[first] + shift : end;
    phases.callsBefore = begun - (inside && counts ? 1 : 0);
    phases.waitsBefore = read(waits, row) - (inside && traits[regions[0]] & Trait.wait ? 1 : 0);
    phases.mpiBefore = read(mpiTime, row) - (inside ? before : 0);

    let phase = 0;
    let current = -1;
    let i = first;
    phases.nextStep = Infinity;
    for (; i < last; i++) {
      const time = times[i] + shift;
      if (current < 0 && time > moment) {
        current = phase;
        phases.top = depth > 0 ? stack[depth - 1] : GAP;
        phases.nextStep = time;
      }
      if (step[i] > 1) {
        const region = (step[i] >>> 1) - 1;
        stack[depth++] = region;
        if (outer >= 0 || !(traits[region] & Trait.interesting)) continue;
        outer = depth - 1;
        regions[++phase] = region;
      } else {
        if (depth === 0 || --depth !== outer) continue;
        outer = -1;
        regions[++phase] = GAP;
      }
      bounds[phase] = time;
      if (current >= 0 && phase > current + ahead) break;
    }
    if (current < 0) {
      current = phase;
      phases.top = depth > 0 ? stack[depth - 1] : GAP;
    }
    if (i === last) {
      const after =
        outer >= 0 ? (endsAt ? read(ends, endsAt[row] + outer) : 0) : read(gapEnds, row);
      const lastStep = first < last ? times[last - 1] + shift : begin;
      // With nothing but MPI calls traced, the next one may begin on the next slice's first tick.
      const between =
        phase > 0 && bounds[phase] === lastStep && !(traits[regions[phase - 1]] & Trait.finalize);
      bounds[++phase] = depth === 0 && after === 0 && !between ? lastStep : end + after;
    }
    phases.count = phase;
    phases.current = current;
    visit(box.firstRow + row, phases);
  }
}

/** Visits the rows that have anything in `slice`. */
export function walkPhases(
  slice: Slice,
  walk: Walk,
  visit: (row: number, phases: RowPhases) => void,
): void {
  const phases = new RowPhases();
  phases.traits = traitsOf(slice.regions, walk.interest);
  for (const band of slice.bands) walkBand(band, walk, phases, visit);
}
