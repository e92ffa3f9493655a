/**
 * I/O phases: busy stretches of a layer, joined across the gaps that are clearly shorter than the mean
 * gap. They are found over the whole run, so that a phase and its stragglers are the same at any zoom.
 */
import { ticksAcross } from "../../data/coverage";
import type { QueryContext } from "../../data/host";
import { LAYERS, type Request, type Scope } from "../model";
import { chooseReading, type Reading, scan } from "./requests";

const MOST_PHASES = 5000;
/** Of the mean. Gaps that differ only by jitter, as between periodic outputs, must all end a phase. */
const ENDING_GAP = 0.9;
/** About what a phase with its two requests takes in memory. */
const PHASE_BYTES = 400;
const MOST_KEPT = 50000;

export interface Phase {
  /** In ticks. */
  readonly begin: number;
  end: number;
  requests: number;
  /** Read and written. */
  readonly bytes: [number, number];
  /** The requests that end first and last. */
  fastest: Request;
  slowest: Request;
}

export interface LayerPhases {
  /** The first MOST_PHASES of the `count` that are in view. */
  readonly phases: Phase[];
  count: number;
  /** The least ticks without requests that end a phase. */
  readonly gap: number;
}

/** Visits the requests in order of their begin. */
async function inOrder(
  context: QueryContext,
  scope: Scope,
  reading: Reading,
  visit: (request: Request) => void,
): Promise<void> {
  let waiting: Request[][] = [];
  let slice = -Infinity;
  const flush = (): void => {
    waiting
      .flat()
      .sort((a, b) => a.begin - b.begin)
      .forEach(visit);
    waiting = [];
  };
  await scan(context, scope, reading, (requests, settled) => {
    if (settled > slice) flush();
    slice = settled;
    waiting.push(requests);
  });
  flush();
}

/** For each layer, the least gap that ends a phase. */
async function endingGaps(
  context: QueryContext,
  scope: Scope,
  reading: Reading,
): Promise<number[]> {
  const gaps = LAYERS.map(() => ({ busyUntil: NaN, count: 0, sum: 0 }));
  await inOrder(context, scope, reading, ({ layer, begin, end }) => {
    const seen = gaps[layer];
    if (begin > seen.busyUntil)
      [seen.count, seen.sum] = [seen.count + 1, seen.sum + begin - seen.busyUntil];
    if (!(seen.busyUntil >= end)) seen.busyUntil = end;
  });
  return gaps.map(({ count, sum }) => (count > 0 ? (ENDING_GAP * sum) / count : Infinity));
}

/** Visits each phase once it is complete. */
async function eachPhase(
  context: QueryContext,
  scope: Scope,
  reading: Reading,
  gaps: number[],
  visit: (phase: Phase, layer: number) => void,
): Promise<void> {
  const open: (Phase | undefined)[] = [];
  await inOrder(context, scope, reading, (request) => {
    const { begin, end } = request;
    let phase = open[request.layer];
    if (!phase || begin - phase.end >= gaps[request.layer]) {
      if (phase) visit(phase, request.layer);
      phase = open[request.layer] = {
        begin,
        end,
        requests: 0,
        bytes: [0, 0],
        fastest: request,
        slowest: request,
      };
    }
    phase.requests++;
    phase.bytes[request.operation] += request.size;
    if (end < phase.fastest.end) phase.fastest = request;
    if (end > phase.end) [phase.slowest, phase.end] = [request, end];
  });
  open.forEach((phase, layer) => phase && visit(phase, layer));
}

/** For each layer. Null if the run's requests are too many to read, for a sample would show gaps that are none. */
export async function phases(context: QueryContext, scope: Scope): Promise<LayerPhases[] | null> {
  const { info } = context.file(scope.file);
  const whole = { ...scope, span: info.span };
  const reading = await chooseReading(context, whole);
  if (reading.share < 1) return null;
  const { gaps, all } = await context.cache.get(
    `${scope.file}:phases:${scope.filter}`,
    context.signal,
    async (signal) => {
      const gaps = await endingGaps({ ...context, signal }, whole, reading);
      let all = [] as [Phase, number][] | null;
      await eachPhase({ ...context, signal }, whole, reading, gaps, (phase, layer) => {
        if (all && all.push([phase, layer]) > MOST_KEPT) all = null;
      });
      return { value: { gaps, all }, bytes: PHASE_BYTES * (1 + (all?.length ?? 0)) };
    },
  );
  const { from, to } = ticksAcross(info.clock, 0n, scope.span);
  const layers = gaps.map((gap): LayerPhases => ({ phases: [], count: 0, gap }));
  const take = (phase: Phase, layer: number): void => {
    if (phase.end >= from && phase.begin <= to && layers[layer].count++ < MOST_PHASES)
      layers[layer].phases.push(phase);
  };
  if (all) for (const [phase, layer] of all) take(phase, layer);
  else await eachPhase(context, whole, reading, gaps, take);
  return layers;
}
