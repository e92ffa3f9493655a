/** What the sums over all rows say of a run. */
import { Group, GROUPS } from "../core/palette";
import { type Span, type Time, timeAt } from "../core/time";
import type { App } from "./view";
import type { fileQueries } from "../data/files";

/** Few enough that a wave outweighs one short collective. */
const STEPS = 40;
const WAITING = [Group.pointToPoint, Group.collective, Group.openmp, Group.io];

/** For each group, whether the file has any time in it. */
export async function groupsIn(app: App, file: number, signal: AbortSignal): Promise<boolean[]> {
  const { info } = app.files[file];
  // A plain file has no sums that could rule a group out.
  if (!info?.extended) return GROUPS.map(() => true);
  const { overview } = app.data.queries<typeof fileQueries>("files");
  return (await overview({ file, span: info.span, width: 1 }, signal)).map(Boolean);
}

/** Where in `span` most time goes to MPI, OpenMP and I/O; the middle if none does. */
export async function busiestMoment(app: App, file: number, span: Span): Promise<Time> {
  const { overview } = app.data.queries<typeof fileQueries>("files");
  const shares = await overview({ file, span, width: STEPS });
  const sums = Array.from({ length: STEPS }, (_, step) =>
    WAITING.reduce((sum: number, group) => sum + (shares[group]?.[step] ?? 0), 0),
  );
  const most = Math.max(...sums);
  return timeAt(span, most > 0 ? (sums.indexOf(most) + 0.5) / STEPS : 0.5);
}
