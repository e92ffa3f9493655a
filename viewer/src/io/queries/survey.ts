/** The totals of the requests in view, and the ranks that stand out. */
import type { QueryContext } from "../../data/host";
import { lanesOf } from "../../timeline/lanes";
import { LAYERS, POSIX, type Scope } from "../model";
import { chooseReading, scan } from "./requests";
import { eachOst } from "./stripes";

/** More than writing a file's header makes. */
const LEAD = 1.15;

export interface Total {
  requests: number;
  bytes: number;
  seconds: number;
}

export interface Survey {
  readonly file: number;
  /** As in `Reading`. With a share below 1, totals are scaled up from the sample. */
  readonly bytes: number;
  readonly share: number;
  /** By layer, then operation. */
  readonly totals: Total[][];
  readonly fileCount: number;
  /** Those that took most time, in the layer where they took most. */
  readonly files: (Total & { name: string })[];
  readonly endOffset: number;
  /** In ascending order, with the bytes read and written. */
  readonly osts: { ost: number; bytes: [number, number] }[];
  /** Lanes more than a standard deviation above the mean in requests, bytes and time. */
  readonly overloaded: number[];
  /** Whether the first rank has more requests and clearly more bytes than any other. */
  readonly firstLeads: boolean;
}

function none(): Total {
  return { requests: 0, bytes: 0, seconds: 0 };
}

function overloaded(lanes: Total[]): number[] {
  const limits = (["requests", "bytes", "seconds"] as const).map((key) => {
    const mean = lanes.reduce((sum, lane) => sum + lane[key], 0) / lanes.length;
    return [
      key,
      mean +
        Math.sqrt(lanes.reduce((sum, lane) => sum + (lane[key] - mean) ** 2, 0) / lanes.length),
    ] as const;
  });
  return lanes.flatMap((lane, i) =>
    limits.every(([key, limit]) => lane[key] > limit * (1 + 1e-9)) ? i : [],
  );
}

/** `listed` is the most files to give. */
export async function survey(
  context: QueryContext,
  scope: Scope & { listed: number },
): Promise<Survey> {
  const { info } = context.file(scope.file);
  const reading = await chooseReading(context, scope);
  const { bytes, share } = reading;
  const perTick = 1 / Number(info.clock.ticksPerSecond);
  const totals = LAYERS.map(() => [none(), none()]);
  const lanes = LAYERS.map(() =>
    Array.from({ length: lanesOf(info.rows, "processes").count }, none),
  );
  const files = new Map<string, Total[]>();
  const osts = new Map<number, [number, number]>();
  let endOffset = 0;
  await scan(context, scope, reading, (requests) => {
    for (const request of requests) {
      const { layer, operation, size, offset } = request;
      const file = files.get(request.file) ?? LAYERS.map(none);
      files.set(request.file, file);
      for (const total of [totals[layer][operation], lanes[layer][request.lane], file[layer]]) {
        total.requests += 1 / share;
        total.bytes += size / share;
        total.seconds += ((request.end - request.begin) * perTick) / share;
      }
      if (offset >= 0) endOffset = Math.max(endOffset, offset + size);
      if (layer !== POSIX) continue;
      eachOst(request, (ost, part) => {
        const load = osts.get(ost) ?? [0, 0];
        osts.set(ost, load);
        load[operation] += part / share;
      });
    }
  });
  const lowest = totals[POSIX].some((total) => total.requests > 0) ? lanes[POSIX] : lanes[0];
  const [first, ...others] = lowest;
  const busiest = [...files].map(([name, [upper, lower]]) => ({
    name,
    ...(upper.requests > 0 && upper.seconds >= lower.seconds ? upper : lower),
  }));
  return {
    file: scope.file,
    bytes,
    share,
    totals,
    fileCount: files.size,
    files: busiest.sort((a, b) => b.seconds - a.seconds).slice(0, scope.listed),
    endOffset,
    osts: [...osts].map(([ost, load]) => ({ ost, bytes: load })).sort((a, b) => a.ost - b.ost),
    overloaded: share < 1 ? [] : overloaded(lowest),
    firstLeads:
      share === 1 &&
      others.length > 0 &&
      others.every((lane) => LEAD * lane.bytes < first.bytes && lane.requests < first.requests),
  };
}
