/** One counter of one row over time: its value, or its rate if it is a running total. */
import { type Span, ticksAfter } from "../../core/time";
import { startsOf } from "../../data/calls";
import { ticksAcross } from "../../data/coverage";
import type { QueryContext, WorkerFile } from "../../data/host";
import { meterFinder, metricsWith, rowsSampling } from "../../data/metrics";
import { type Box, METER, type Source, type TileRef } from "../../data/model";
import { boxOf, findTiles, readTiles } from "../../data/tiles";

const BUDGET = 4e5;
const LAST_RESORT = 1.2e6;

export interface Track {
  readonly row: number;
  readonly span: Span;
  /** For each pixel, a total's mean rate or a gauge's highest reading; NaN where nothing is known. */
  readonly values: Float64Array;
  /** For each pixel, whether a gauge had other readings in it too. */
  readonly varies: Uint8Array;
}

/** `time` is in ticks after the box's begin. `peak` is the highest value since the sample before. */
interface Sample {
  readonly time: number;
  readonly value: number;
  readonly peak: number;
}

async function fromSamples(
  source: Source,
  refs: TileRef[],
  box: Box,
  counter: number,
  signal: AbortSignal,
): Promise<Sample[]> {
  const [metrics, tiles] = await Promise.all([
    metricsWith(source, counter, signal),
    readTiles(source, refs, signal),
  ]);
  const samples: Sample[] = [];
  for (const { table, begin, firstRow } of tiles) {
    const local = box.firstRow - firstRow;
    const starts = startsOf(table.numbers("count", local + 1), local + 1);
    const metric = table.numbers("metric", starts[local + 1]);
    let [index, tick] = [0, begin - box.begin];
    for (let i = 0; i < starts[local + 1]; i++) {
      if (i >= starts[local]) tick += table.exact("time", i);
      if (!metrics.has(metric[i])) continue;
      const value = table.number(`value:${counter}`, index++);
      if (i >= starts[local]) samples.push({ time: Number(tick), value, peak: value });
    }
  }
  return samples;
}

async function fromSeries(
  source: Source,
  box: Box,
  counter: number,
  ticksPerPixel: number,
  signal: AbortSignal,
): Promise<Sample[] | null> {
  const levels = source.levels("series");
  const first = levels.findLastIndex((level) => 2 ** level.timeShift <= ticksPerPixel);
  for (const level of levels.slice(Math.max(0, first))) {
    const margin = 1n << BigInt(level.timeShift + 1);
    const refs = await source.find(
      level,
      { ...box, begin: box.begin - margin, end: box.end + margin },
      BUDGET,
      signal,
    );
    if (!refs?.length) continue;
    return (await readTiles(source, refs, signal)).flatMap(({ table }) =>
      Array.from({ length: table.count("time") }, (_, i) => i)
        .filter((i) => table.number("counter", i) === counter)
        .map((i) => ({
          time: Number(table.exact("time", i) - box.begin),
          value: table.number("last", i),
          peak: table.number("most", i),
        })),
    );
  }
  return null;
}

async function samplesIn(
  source: Source,
  box: Box,
  counter: number,
  ticksPerPixel: number,
  signal: AbortSignal,
): Promise<Sample[] | null> {
  const few = await findTiles(source, "samples", box, BUDGET, signal);
  const summed = few ? null : await fromSeries(source, box, counter, ticksPerPixel, signal);
  const refs =
    few ?? (summed ? null : await findTiles(source, "samples", box, LAST_RESORT, signal));
  return refs ? fromSamples(source, refs, box, counter, signal) : summed;
}

/** The selected row if it samples the counter; else the meter that reads for it, or the first row that has it. */
async function rowWith(
  { source, info }: WorkerFile,
  counter: number,
  selected: number | null,
  signal: AbortSignal,
): Promise<number> {
  const { firstRow, endRow } = info.counters[counter];
  if (endRow === firstRow + 1) return firstRow;
  const own = selected !== null && selected >= firstRow && selected < endRow ? selected : firstRow;
  if (!info.rows.type.subarray(firstRow, endRow).includes(METER)) return own;
  const begin = (source.directory.exact("begin") + source.directory.exact("end")) / 2n;
  const [metrics, refs] = await Promise.all([
    metricsWith(source, counter, signal),
    findTiles(source, "samples", { begin, end: begin + 1n, firstRow, endRow }, BUDGET, signal),
  ]);
  const sampling = rowsSampling(await readTiles(source, refs ?? [], signal), metrics);
  if (selected === null) return sampling.at(0) ?? firstRow;
  return sampling.includes(selected)
    ? selected
    : (meterFinder(info.rows, sampling)(selected) ?? own);
}

type Pixels = Pick<Track, "values" | "varies">;

function rates(
  samples: Sample[],
  width: number,
  pixelOf: (time: number) => number,
  ticksPerSecond: number,
): Pixels {
  const [sums, known] = [new Float64Array(width), new Float64Array(width)];
  samples.slice(1).forEach((after, i) => {
    const before = samples[i];
    // A total that falls was reset; its rate there is unknown.
    if (after.value < before.value || after.time === before.time) return;
    const rate = ((after.value - before.value) * ticksPerSecond) / (after.time - before.time);
    const [left, right] = [pixelOf(before.time), pixelOf(after.time)];
    for (let x = Math.max(0, Math.floor(left)); x < Math.min(width, right); x++) {
      const part = Math.min(right, x + 1) - Math.max(left, x);
      sums[x] += part * rate;
      known[x] += part;
    }
  });
  return { values: sums.map((sum, x) => sum / known[x]), varies: new Uint8Array(width) };
}

/** A reading holds until the next, and the last until `end`. The highest keeps a short spike in sight. */
function readings(
  samples: Sample[],
  width: number,
  pixelOf: (time: number) => number,
  end: number,
): Pixels {
  const [values, varies] = [new Float64Array(width).fill(NaN), new Uint8Array(width)];
  const take = (x: number, value: number): void => {
    const isFirst = Number.isNaN(values[x]);
    if (!isFirst && value !== values[x]) varies[x] = 1;
    if (isFirst || value > values[x]) values[x] = value;
  };
  samples.forEach(({ time, value, peak }, i) => {
    const [left, right] = [pixelOf(time), pixelOf(samples[i + 1]?.time ?? end)];
    if (left >= 0 && left < width) take(Math.floor(left), peak);
    for (let x = Math.max(0, Math.floor(left)); x < Math.min(width, right); x++) take(x, value);
  });
  return { values, varies };
}

/** Null if the window holds too many samples. */
export async function track(
  context: QueryContext,
  args: { file: number; row: number | null; counter: number; span: Span; width: number },
): Promise<Track | null> {
  const { source, info } = context.file(args.file);
  const { accumulated, scale } = info.counters[args.counter];
  const row = await rowWith({ source, info }, args.counter, args.row, context.signal);
  const box = boxOf(info.clock, args.span, row, row + 1);
  const { from, to } = ticksAcross(info.clock, box.begin, args.span);
  const ticksPerPixel = (to - from) / args.width;
  const samples = await samplesIn(source, box, args.counter, ticksPerPixel, context.signal);
  if (!samples) return null;
  samples.sort((a, b) => a.time - b.time);
  const lostFrom = info.gaps.lost.get(row);
  const end =
    lostFrom === undefined ? to : Math.min(to, ticksAfter(info.clock, box.begin, lostFrom));
  const pixelOf = (time: number): number => (time - from) / ticksPerPixel;
  const { values, varies } = accumulated
    ? rates(samples, args.width, pixelOf, Number(info.clock.ticksPerSecond))
    : readings(samples, args.width, pixelOf, end);
  return {
    row,
    span: args.span,
    values: context.give(values.map((value) => value * scale)),
    varies,
  };
}
