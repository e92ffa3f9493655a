/** I/O phases: busy stretches of a layer, joined across the gaps that are no longer than the mean gap. */
import type { QueryContext } from "../../data/host";
import { LAYERS, type Request, type Scope } from "../model";
import { chooseReading, type Reading, scan } from "./requests";

export const MOST_PHASES = 5000;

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
  /** The first MOST_PHASES of `count`. */
  readonly phases: Phase[];
  count: number;
  /** The mean gap in ticks. */
  gap: number;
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

/** For each layer. Null if the requests are too many to read, for a sample would show gaps that are none. */
export async function phases(context: QueryContext, scope: Scope): Promise<LayerPhases[] | null> {
  const reading = await chooseReading(context, scope);
  if (reading.share < 1) return null;
  const gaps = LAYERS.map(() => ({ busyUntil: NaN, count: 0, sum: 0 }));
  await inOrder(context, scope, reading, ({ layer, begin, end }) => {
    const seen = gaps[layer];
    if (begin > seen.busyUntil)
      [seen.count, seen.sum] = [seen.count + 1, seen.sum + begin - seen.busyUntil];
    if (!(seen.busyUntil >= end)) seen.busyUntil = end;
  });
  const layers = gaps.map(({ count, sum }): LayerPhases => ({
    phases: [],
    count: 0,
    gap: count > 0 ? sum / count : 0,
  }));
  const open: (Phase | undefined)[] = [];
  await inOrder(context, scope, reading, (request) => {
    const { begin, end } = request;
    const layer = layers[request.layer];
    let phase = open[request.layer];
    if (!phase || begin - phase.end > layer.gap) {
      phase = open[request.layer] = {
        begin,
        end,
        requests: 0,
        bytes: [0, 0],
        fastest: request,
        slowest: request,
      };
      if (layer.count++ < MOST_PHASES) layer.phases.push(phase);
    }
    phase.requests++;
    phase.bytes[request.operation] += request.size;
    if (end < phase.fastest.end) phase.fastest = request;
    if (end > phase.end) [phase.slowest, phase.end] = [request, end];
  });
  return layers;
}
