/** The mode "counter": rates over each cell's current MPI call or gap, and ratios of them. */
import { startsOf } from "../../data/calls";
import { metricsWith } from "../../data/metrics";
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

/** Visits in order of time the samples of `counter` on the rows that speak for their cells. */
function walkSamples(
  moment: Moment,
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
      const cell = moment.cellOf[row];
      for (
        let i = starts[row - firstRow], time = slice.begin;
        i < starts[row - firstRow + 1];
        i++
      ) {
        time += times[i];
        if (!metrics.has(metric[i])) continue;
        if (moment.rows[cell] === row) visit(cell, time, values[index]);
        index++;
      }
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
  if (!accumulated) {
    walkSamples(moment, slice, counter, metrics, (cell, time, value) => {
      if (time <= 0) values[cell] = value * scale;
    });
    return values;
  }
  const [first, last] = [new Readings(phases.begin), new Readings(phases.end)];
  const read = (from: SampleSlice | null): SampleSlice | null => {
    let [before, since, total] = [-1, 0, 0];
    if (!from) return null;
    walkSamples(moment, from, counter, metrics, (cell, time, value) => {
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
  return { values, unit, detail: label };
}
