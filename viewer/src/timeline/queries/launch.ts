/** Follows a kernel or copy to the call that launched it. */
import { tickAt, type Time, timeOf } from "../../core/time";
import type { QueryContext } from "../../data/host";
import type { Region } from "../../data/model";
import { details, type Frame, frames } from "./inspect";

/** The names that src/trace/gpu.h gives to these attributes. */
export const LAUNCH_DELAY = "ns since launch";
export const LAUNCH_THREAD = "launching thread";

export interface Launch {
  readonly row: number;
  readonly time: Time;
  /** The launch and the calls around it, outermost first. */
  readonly frames: Frame[];
  /** The innermost call around it that is not the runtime's, with attributes such as shapes. */
  readonly operator: { name: string; attributes: [string, string][] } | null;
}

/** Whether it is a kernel or a copy on a GPU, and not a call of the host. */
export function isGpuWork({ meaning }: Region): boolean {
  return /^gpu_(kernel|communication|copy|pageable_copy)$/.test(meaning);
}

/** Null unless the attributes of the call that begins at `begin` tell of a launch. */
export async function launch(
  context: QueryContext,
  args: { file: number; row: number; begin: Time; attributes: [string, string][] },
): Promise<Launch | null> {
  const { clock, rows } = context.file(args.file).info;
  const attributes = new Map(args.attributes);
  const [delay, thread] = [LAUNCH_DELAY, LAUNCH_THREAD].map((name) => Number(attributes.get(name)));
  const row = args.row - rows.thread[args.row] + thread;
  if (!Number.isInteger(delay) || rows.process[row] !== rows.process[args.row]) return null;
  const time = timeOf(clock, tickAt(clock, args.begin) - BigInt(delay));
  const moment = { file: args.file, row, time };
  const open = await frames(context, { ...moment, depth: Infinity });
  const depth = open.map(({ region }) => region.meaning.startsWith("gpu_")).lastIndexOf(false);
  const operator =
    depth < 0
      ? null
      : {
          name: open[depth].region.name,
          attributes: (await details(context, { ...moment, depth })).attributes,
        };
  return { row, time, frames: open, operator };
}
