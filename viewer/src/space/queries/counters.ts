/** The mode "counter": rates over each cell's current MPI call or gap, and ratios of them. */
import { startsOf } from "../../data/calls";
import { meterFinder, metricsWith, rowsSampling } from "../../data/metrics";
import type { Counter } from "../../data/model";
import { type Colouring, FORMULAS } from "../modes";
import { Episodes } from "./episodes";
import type { Measure, Moment } from "./moment";
import { MPI_CALLS } from "./phases";
import type { SampleSlice } from "./slices";

/** For each cell, a counter's value at a wanted time, or at the nearest time that is known. */
class Readings {
  readonly time: Float64Array;
  readonly value: Float64Array;

  constructor(readonly wanted: Float64Array) {
    this.time = new Float64Array(wanted.length).fill(NaN);
    this.value = this.time.slice();
  }

  /** Offers two samples in a row; the value runs straight between them. */
  offer(cell: number, begin: number, from: number, end: number, to: number): void {
    const wanted = this.wanted[cell];
    const time = Math.max(begin, Math.min(end, wanted));
    if (Math.abs(time - wanted) >= Math.abs(this.time[cell] - wanted)) return;
    this.time[cell] = time;
    this.value[cell] = end > begin ? from + ((to - from) * (time - begin)) / (end - begin) : to;
  }

  /** The nearest wanted time that lies beyond the samples seen so far. */
  lacking(direction: -1 | 1): number | null {
    let nearest = Infinity;
    this.wanted.forEach((wanted, cell) => {
      if ((wanted - this.time[cell]) * direction > 0)
        nearest = Math.min(nearest, wanted * direction);
    });
    return nearest < Infinity ? nearest * direction : null;
  }
}

/** For each row whose samples are wanted, the cells that take them: its own, or all that it meters. */
function takersOf(
  { rows, info }: Moment,
  slice: SampleSlice,
  metrics: ReadonlySet<number>,
): (row: number) => readonly number[] {
  const sampling = rowsSampling(slice.tiles, metrics);
  const [own, meterOf] = [new Set(sampling), meterFinder(info.rows, sampling)];
  const takers: (number[] | undefined)[] = [];
  rows.forEach((row, cell) =>
    (takers[own.has(row) ? row : (meterOf(row) ?? row)] ??= []).push(cell),
  );
  return (row) => takers[row] ?? [];
}

/** Visits the samples of `counter` in order of time, cell by cell. */
function walkSamples(
  takers: (row: number) => readonly number[],
  slice: SampleSlice,
  counter: number,
  metrics: ReadonlySet<number>,
  visit: (cell: number, time: number, value: number) => void,
): void {
  for (const { table, firstRow, endRow } of slice.tiles) {
    const starts = startsOf(table.numbers("count", endRow - firstRow), endRow - firstRow);
    const [metric, times, values] = ["metric", "time", `value:${counter}`].map((name) =>
      table.numbers(name, starts[endRow - firstRow]),
    );
    for (let row = firstRow, index = 0; row < endRow; row++) {
      const [first, end] = [starts[row - firstRow], starts[row - firstRow + 1]];
      for (const cell of takers(row)) {
        for (let i = first, at = index, time = slice.begin; i < end; i++) {
          time += times[i];
          if (metrics.has(metric[i])) visit(cell, time, values[at++]);
        }
      }
      for (let i = first; i < end; i++) if (metrics.has(metric[i])) index++;
    }
  }
}

/** A running total's increase per second over `phases`; any other counter's last reading. */
async function rates(moment: Moment, phases: Episodes, counter: number): Promise<Float32Array> {
  const { slices } = moment;
  const { accumulated, scale } = moment.info.counters[counter];
  const [metrics, slice] = await Promise.all([
    metricsWith(slices.source, counter, slices.signal),
    slices.samples(0),
  ]);
  const values = moment.blank();
  if (!slice) return values;
  const takers = takersOf(moment, slice, metrics);
  if (!accumulated) {
    walkSamples(takers, slice, counter, metrics, (cell, time, value) => {
      if (time <= 0) values[cell] = value * scale;
    });
    return values;
  }
  const [first, last] = [new Readings(phases.begin), new Readings(phases.end)];
  const read = (from: SampleSlice | null): SampleSlice | null => {
    let [before, since, total] = [-1, 0, 0];
    if (!from) return null;
    walkSamples(takers, from, counter, metrics, (cell, time, value) => {
      if (cell !== before) [before, since, total] = [cell, time, value];
      first.offer(cell, since, total, time, value);
      last.offer(cell, since, total, time, value);
      since = time;
      total = value;
    });
    return from;
  };
  read(slice);
  const visit = async (offset: number): Promise<SampleSlice | null> =>
    read(await slices.samples(offset));
  await slices.search(slice, -1, () => first.lacking(-1), visit);
  await slices.search(slice, 1, () => last.lacking(1), visit);
  return values.map((_, cell) => {
    const seconds = (last.time[cell] - first.time[cell]) * moment.tickSeconds;
    const increase = last.value[cell] - first.value[cell];
    // A total that falls was reset.
    return seconds > 0 && increase >= 0 ? (increase * scale) / seconds : NaN;
  });
}

function formulaOf(name: string, counters: readonly Counter[]): (typeof FORMULAS)[string] {
  if (Object.hasOwn(FORMULAS, name)) return FORMULAS[name];
  const counter = counters.find((other) => other.name === name);
  const unit = counter?.unit === "#" ? "" : (counter?.unit ?? "");
  return { label: name, unit: counter?.accumulated ? `${unit}/s` : unit, sum: [name] };
}

export async function counterRates(moment: Moment, { name }: Colouring): Promise<Measure> {
  const { counters } = moment.info;
  const { label, unit, sum, over } = formulaOf(name, counters);
  const indexOf = (wanted: string): number =>
    counters.findIndex((counter) => counter.name === wanted);
  const summed = sum.map(indexOf).filter((index) => index >= 0);
  const missing = [...(summed.length > 0 ? [] : sum), ...(over && indexOf(over) < 0 ? [over] : [])];
  if (missing.length > 0) {
    const note = `The trace lacks ${missing.join(" and ")}. Score-P records what SCOREP_METRIC_PAPI names.`;
    return { values: moment.blank(), detail: label, note };
  }
  const phases = new Episodes(moment);
  moment.speakers(await moment.slice(true), { interest: MPI_CALLS }, (cell, row) =>
    phases.take(cell, row, row.livesAt(0) ? row.current : -1),
  );
  const values = new Float32Array(moment.cells.count);
  for (const counter of summed)
    (await rates(moment, phases, counter)).forEach((rate, cell) => (values[cell] += rate));
  if (over) {
    (await rates(moment, phases, indexOf(over))).forEach((rate, cell) => {
      values[cell] = rate > 0 ? values[cell] / rate : NaN;
    });
  }
  const isRate = summed.some((counter) => counters[counter].accumulated);
  return {
    values,
    unit,
    detail: `${isRate ? "In the current call or gap" : "Last reading"}: ${label}`,
  };
}
