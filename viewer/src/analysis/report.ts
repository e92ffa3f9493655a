/** The tab with a file's whole report. */
import { h, select } from "../core/dom";
import type { App, View, ViewDefinition } from "../app/view";
import type { Finding } from "../report/types";
import { jump } from "./jump";
import { ReportPanel } from "./reports";

const COMPARISON = "diff";

function create(root: HTMLElement, app: App): View {
  const files = app.files.filter((file) => file.reportUrl !== null);
  const panel = new ReportPanel(app);
  const choices = files.map(({ index, name }) => [String(index), name] as const);
  if (app.comparisonUrl) choices.unshift([COMPARISON, "What changed"]);
  const chooser = select("File", choices, (key) => app.store.setParams({ "report.file": key }));
  if (choices.length > 1) root.append(h("div", "toolbar", chooser));
  root.append(panel.element);
  return {
    draw() {
      const [key] =
        choices.find(([other]) => other === app.store.param("report.file")) ?? choices[0];
      chooser.value = key;
      const file = files.find(({ index }) => String(index) === key);
      if (!file) return panel.show(app.comparisonUrl ?? "", 0n, {});
      const onMoment = (finding: Finding, place: number): void =>
        jump(app, file, finding, place, "timeline");
      panel.show(file.reportUrl ?? "", file.offset, file.info ? { onMoment } : {});
    },
    key: (event) => panel.key(event),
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
