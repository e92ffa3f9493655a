import { seek } from "../core/navigate";
import { type Time, timeOf, widened } from "../core/time";
import type { App, OpenFile } from "../app/view";
import type { Finding } from "../report/types";
import { Settings } from "../timeline/settings";

/** Few enough that each lane shows the names of its calls. */
const LANES_AROUND = 32;

/** The key of the address that names the finding on the line above the pictures. */
export const FINDING_KEY = "finding";

export function findingKey(file: OpenFile, place: number): string {
  return `${file.index}.${place}`;
}

/** Selects a finding's time and rank, and brings them on screen. `place` is its index in its report. */
export function jump(
  app: App,
  file: OpenFile,
  finding: Finding,
  place: number,
  tab = app.store.state.tab,
): void {
  app.store.jump(() => {
    app.store.set({ tab });
    app.store.setParams({ [FINDING_KEY]: findingKey(file, place) });
    bringOnScreen(app, file, finding);
  });
}

function bringOnScreen({ store }: App, { index, info }: OpenFile, { id, moment }: Finding): void {
  if (!info || !moment) return;
  const { clock, rows } = info;
  const atTick = (seconds: number): Time =>
    timeOf(clock, clock.origin + BigInt(Math.round(seconds * Number(clock.ticksPerSecond))));
  const [begin, end] = [moment.begin_s, moment.end_s].map(atTick);
  const first = moment.rank >= 0 ? rows.rank.indexOf(moment.rank) : -1;
  // A wave shows on all ranks; one late call, only from close by.
  const close = first >= 0 && id !== "idle_wave" && rows.count > LANES_AROUND;
  const settings = new Settings(store);
  settings.pick = settings.cause = null;
  settings.order = "";
  if (close) settings.grouping = "threads";
  const top = Math.max(0, first - LANES_AROUND / 2);
  settings.setScroll(index, close ? { top, visible: LANES_AROUND } : null);
  store.set({
    range: end > begin ? { begin, end } : null,
    rows:
      first < 0 ? null : { file: index, begin: first, end: rows.rank.lastIndexOf(moment.rank) + 1 },
  });
  if (end > begin) store.set({ window: widened({ begin, end }, close ? 0.6 : 0.2) });
  seek(store, begin);
}
