/** The modes that show a length of time as it is: of a call, of a gap, or of recent work. */
import { formatDuration } from "../../core/format";
import type { Cache } from "../../data/cache";
import type { Region, Source } from "../../data/model";
import { itemsOf, listOf, readRegion } from "../../data/tiles";
import { type Colouring, roundedUp } from "../modes";
import { episodesAround, valuesAround } from "./episodes";
import type { Measure, Moment } from "./moment";
import { type Interest, MPI_CALLS } from "./phases";

const QUANTILES = 33;

/** The regions, those with most time first. */
export function regionsByTime(
  cache: Cache,
  file: number,
  source: Source,
  signal: AbortSignal,
): Promise<Region[]> {
  return cache.get(`${file}:regions by time`, signal, async (stop) => {
    const regions = await listOf(source, "regions", readRegion, stop);
    return {
      value: regions.sort((a, b) => b.exclusive - a.exclusive),
      bytes: 200 * regions.length,
    };
  });
}

function chosenRegion(regions: readonly Region[], wanted: string): Region | undefined {
  const named = (name: string): Region | undefined =>
    regions.find((region) => region.name === name) ??
    regions.find((region) => region.name.toLowerCase() === name.trim().toLowerCase());
  if (wanted) return named(wanted);
  const usual = regions.find(({ meaning }) => meaning === "mpi_waitall");
  if (usual && (usual.calls > 0 || regions[0].exclusive === 0)) return usual;
  const repeated = regions.filter(
    ({ meaning, calls }) => calls > 0 && meaning !== "mpi_init" && meaning !== "mpi_finalize",
  );
  return repeated.find((region) => region.mpi > 0) ?? regions.at(0);
}

async function lengths(
  moment: Moment,
  interest: Interest,
  subject: "call" | "gap",
  outside: Colouring["outside"],
  quantileTicks: ArrayLike<number>,
): Promise<Measure> {
  const around = await episodesAround(moment, interest, subject, outside);
  const values = valuesAround(
    moment.blank(),
    around,
    ({ begin, end }, cell) => (end[cell] - begin[cell]) * moment.tickSeconds,
  );
  const quantiles = Array.from(quantileTicks, (ticks) => ticks * moment.tickSeconds);
  const [usual = 0, longest = 0] = quantiles.slice(-2);
  if (longest === 0) return { values, unit: "s" };
  // The ramp ends between the usual and the longest, so that both can be seen.
  return {
    values,
    unit: "s",
    quantiles,
    most: roundedUp(Math.min(longest, Math.max(2 * usual, Math.sqrt(usual * longest)) || longest)),
  };
}

export async function callLength(moment: Moment, { name, outside }: Colouring): Promise<Measure> {
  const { source, signal } = moment.slices;
  const region = chosenRegion(await regionsByTime(moment.cache, moment.file, source, signal), name);
  if (!region)
    return {
      values: moment.blank(),
      detail: name,
      note: "The trace has no function of that name.",
    };
  const quantiles = await itemsOf(
    source,
    "quantiles",
    [region.id],
    (page, i) =>
      page.numbers("duration", (i + 1) * QUANTILES).subarray(i * QUANTILES, (i + 1) * QUANTILES),
    signal,
  );
  const interest: Interest = { has: (other) => other.name === region.name };
  const measure = await lengths(moment, interest, "call", outside, quantiles.get(region.id) ?? []);
  return { ...measure, detail: region.name };
}

export function gapLength(moment: Moment, { outside }: Colouring): Promise<Measure> {
  const quantiles = moment.slices.source.directory.numbers("gap_quantiles", QUANTILES);
  return lengths(moment, MPI_CALLS, "gap", outside, quantiles);
}

/** Of a rank's threads, the one that spent most of the window in MPI counts. */
export async function recentWork(moment: Moment, { window }: Colouring): Promise<Measure> {
  const { slices, tickSeconds } = moment;
  const start = Math.max(
    -window / tickSeconds,
    Number(slices.source.directory.exact("begin") - slices.tick),
  );
  const slice = await moment.slice(true);
  const earlier = start < slice.begin ? await slices.calls(start, true) : slice;
  const from = new Float64Array(moment.info.rows.count).fill(start);
  const mpiThen = new Float64Array(from.length);
  moment.walk(earlier ?? slice, { interest: MPI_CALLS, moment: start }, (_, phases, row) => {
    // Without the earlier slice, the part of the window that is known stands for all of it.
    if (!earlier) from[row] = Math.max(start, phases.bounds[0]);
    mpiThen[row] = phases.mpiUntil(from[row]);
  });
  const values = moment.blank();
  moment.walk(slice, { interest: MPI_CALLS }, (cell, phases, row) => {
    if (!phases.livesAt(0)) return;
    const share = from[row] < 0 ? 1 + (phases.mpiUntil(0) - mpiThen[row]) / from[row] : 1;
    const work = -start * Math.max(0, share) * tickSeconds;
    if (work >= values[cell]) return;
    values[cell] = work;
    moment.rows[cell] = row;
  });
  return { values, unit: "s", most: window, detail: formatDuration(window) };
}
