/** The tab with a file's whole report. */
import { h, select } from "../core/dom";
import type { App, View, ViewDefinition } from "../app/view";
import type { Finding } from "../report/types";
import { jump } from "./jump";
import { ReportPanel } from "./reports";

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
      const onMoment = (finding: Finding): void => {
        app.store.set({ tab: "timeline" });
        jump(app, file, finding);
      };
      panel.show(file.reportUrl ?? "", file.info ? { onMoment } : {});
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
