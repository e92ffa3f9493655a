import { seek } from "../core/navigate";
import { fromSeconds, widened } from "../core/time";
import type { App, OpenFile } from "../core/view";
import type { Moment } from "../report/render";

/** Selects a finding's time and rank, and brings them on screen. */
export function jump({ store }: App, { index, info, offset }: OpenFile, moment: Moment): void {
  const [begin, end] = [moment.begin_s, moment.end_s].map(
    (seconds) => offset + fromSeconds(seconds),
  );
  const ranks = moment.rank >= 0 ? info?.rows.rank : undefined;
  const first = ranks?.indexOf(moment.rank) ?? -1;
  store.setParams({ "timeline.call": null });
  store.set({
    range: end > begin ? { begin, end } : null,
    rows:
      ranks && first >= 0
        ? { file: index, begin: first, end: ranks.lastIndexOf(moment.rank) + 1 }
        : null,
  });
  if (end > begin) store.set({ window: widened({ begin, end }, 0.2) });
  seek(store, begin);
}
