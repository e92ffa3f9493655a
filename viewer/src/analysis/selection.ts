/** The tab with the communication matrix and the flame graph of the selected time and rows. */
import { describeRanks, scopedUrl, scopeOf } from "../app/reports";
import type { App, OpenFile, View, ViewDefinition } from "../app/view";
import { button, h, select } from "../core/dom";
import { secondsText, type Span } from "../core/time";
import { ReportPanel } from "./reports";

function suits(file: OpenFile): boolean {
  return file.kind === "trace" && file.info !== null && file.reportUrl !== null;
}

function describeTime(range: Span | null): string {
  if (!range) return "the whole run";
  const [begin, end] = [range.begin, range.end].map((time) => Number(secondsText(time, 9)));
  return `from ${begin} s to ${end} s`;
}

function create(root: HTMLElement, app: App): View {
  const { store } = app;
  const files = app.files.filter(suits);
  const panel = new ReportPanel(app);
  const [title, hint] = [h("b"), h("span", "hint")];
  const chooser = select(
    "File",
    files.map(({ index, name }) => [String(index), name]),
    (index) => {
      store.setParams({ "selection.file": index });
      store.set({ rows: null });
    },
  );
  const clear = button("Clear the selection", () => store.set({ range: null, rows: null }));
  root.append(h("div", "toolbar", files.length > 1 && chooser, title, hint, clear), panel.element);
  return {
    draw(state) {
      const chosen = state.rows?.file ?? Number(store.param("selection.file"));
      const file = files.find(({ index }) => index === chosen) ?? files[0];
      const scope = app.live ? scopeOf(state, file) : {};
      const narrowed = Object.keys(scope).length > 0;
      chooser.value = String(file.index);
      title.textContent = `${describeRanks(scope)}, ${describeTime(app.live ? state.range : null)}`;
      hint.textContent = !app.live
        ? "A selection is analysed only under rankscope view."
        : narrowed
          ? ""
          : "Shift + drag on the timeline selects a part.";
      clear.hidden = !narrowed;
      panel.show(scopedUrl(file, scope), file.offset, { sections: ["ledger", "matrix", "flame"] });
    },
    key: (event) => panel.key(event),
  };
}

export const selectionView: ViewDefinition = {
  id: "selection",
  label: "Selection",
  timed: false,
  help: [],
  available: (files) => files.some(suits),
  create,
};
