/** The tab with a file's whole report. */
import { h, select } from "../core/dom";
import { seek } from "../core/navigate";
import { fromSeconds, widened } from "../core/time";
import type { App, OpenFile, View, ViewDefinition } from "../core/view";
import type { Moment } from "../report/render";
import { ReportPanel } from "./reports";

function jump(app: App, { index, info, offset }: OpenFile, moment: Moment): void {
  const { store } = app;
  const [begin, end] = [moment.begin_s, moment.end_s].map(
    (seconds) => offset + fromSeconds(seconds),
  );
  const ranks = moment.rank >= 0 ? info?.rows.rank : undefined;
  const first = ranks?.indexOf(moment.rank) ?? -1;
  store.setParams({ "timeline.call": null });
  store.set({
    tab: "timeline",
    range: end > begin ? { begin, end } : null,
    rows:
      ranks && first >= 0
        ? { file: index, begin: first, end: ranks.lastIndexOf(moment.rank) + 1 }
        : null,
  });
  if (end > begin) store.set({ window: widened({ begin, end }, 0.2) });
  seek(store, begin);
}

function create(root: HTMLElement, app: App): View {
  const files = app.files.filter((file) => file.reportUrl !== null);
  const panel = new ReportPanel(app);
  const chooser = select(
    "File",
    files.map(({ index, name }) => [String(index), name]),
    (index) => app.store.setParams({ "report.file": index }),
  );
  if (files.length > 1) root.append(h("div", "toolbar", chooser));
  root.append(panel.element);
  return {
    draw() {
      const file =
        files.find(({ index }) => String(index) === app.store.param("report.file")) ?? files[0];
      chooser.value = String(file.index);
      panel.show(
        file.reportUrl ?? "",
        file.info ? { onMoment: (moment) => jump(app, file, moment) } : {},
      );
    },
  };
}

export const reportView: ViewDefinition = {
  id: "report",
  label: "Report",
  timed: false,
  help: [],
  available: (files) => files.some((file) => file.reportUrl !== null),
  create,
};
