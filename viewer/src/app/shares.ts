/** What the sums over all rows say of a run. */
import { Group, GROUPS } from "../core/palette";
import { clampTime, type Span, type Time, timeAt } from "../core/time";
import type { App } from "./view";
import type { fileQueries } from "../data/files";

/** Few enough that a wave outweighs one short collective. */
const STEPS = 40;
/** The middle of a step with less than this would most likely show none of it. */
const SMALL_SHARE = 0.25;
const WAITING = [Group.pointToPoint, Group.collective, Group.openmp, Group.io];

/** For each group, whether the file has any time in it. */
export async function groupsIn(app: App, file: number, signal: AbortSignal): Promise<boolean[]> {
  const { info } = app.files[file];
  // A plain file has no sums that could rule a group out.
  if (!info?.extended) return GROUPS.map(() => true);
  const { overview } = app.data.queries<typeof fileQueries>("files");
  return (await overview({ file, span: info.span, width: 1 }, signal)).map(Boolean);
}

/** The step of `span` in which most time goes to MPI, OpenMP and I/O, and their share of it. */
async function busiestStep(app: App, file: number, span: Span): Promise<[Span, number]> {
  const { overview } = app.data.queries<typeof fileQueries>("files");
  const shares = await overview({ file, span, width: STEPS });
  const sums = Array.from({ length: STEPS }, (_, step) =>
    WAITING.reduce((sum: number, group) => sum + (shares[group]?.[step] ?? 0), 0),
  );
  const most = Math.max(...sums);
  const step = sums.indexOf(most);
  const [begin, end] = [step, step + 1].map((edge) => timeAt(span, edge / STEPS));
  return [most > 0 && begin < end ? { begin, end } : span, most];
}

/** Where in the file's part of `wanted` most time goes to MPI, OpenMP and I/O; the middle if none does. */
export async function busiestMoment(app: App, file: number, wanted: Span): Promise<Time> {
  // Beside a longer run, the file may fill only a sliver of the axis.
  const run = app.files[file].info?.span ?? wanted;
  const [begin, end] = [wanted.begin, wanted.end].map((at) => clampTime(at, run.begin, run.end));
  const [step, share] = await busiestStep(app, file, begin < end ? { begin, end } : wanted);
  const found = share > 0 && share < SMALL_SHARE ? (await busiestStep(app, file, step))[0] : step;
  return timeAt(found, 0.5);
}
