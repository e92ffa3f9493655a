/** The tab with the communication matrix and the flame graph of the selected time and rows. */
import { button, h } from "../core/dom";
import type { State } from "../core/state";
import { secondsText } from "../core/time";
import type { App, OpenFile, View, ViewDefinition } from "../app/view";
import { ReportPanel } from "./reports";

function suits(file: OpenFile): boolean {
  return file.kind === "trace" && file.info !== null && file.reportUrl !== null;
}

/** The selection as the keys of a request. */
function scopeOf(
  { range, rows }: State,
  { index, info, offset }: OpenFile,
): Partial<Record<"begin" | "end" | "ranks", string>> {
  const seconds = (time: bigint): string => `${secondsText(time > offset ? time - offset : 0n)}s`;
  const ranks =
    rows?.file === index
      ? info?.rows.rank.subarray(rows.begin, rows.end).filter((rank) => rank >= 0)
      : undefined;
  return {
    ...(range && { begin: seconds(range.begin), end: seconds(range.end) }),
    ...(ranks?.length && { ranks: [...new Set([ranks[0], ranks[ranks.length - 1]])].join("-") }),
  };
}

function describe({ begin, end, ranks }: ReturnType<typeof scopeOf>): string {
  const rounded = (text: string): string => `${Number(parseFloat(text).toFixed(9))} s`;
  const who =
    ranks === undefined
      ? "All ranks"
      : ranks.includes("-")
        ? `Ranks ${ranks.replace("-", " to ")}`
        : `Rank ${ranks}`;
  return `${who}, ${begin && end ? `from ${rounded(begin)} to ${rounded(end)}` : "the whole run"}`;
}

function create(root: HTMLElement, app: App): View {
  const files = app.files.filter(suits);
  const panel = new ReportPanel(app);
  const [title, hint] = [h("b"), h("span", "hint")];
  const clear = button("Clear the selection", () => app.store.set({ range: null, rows: null }));
  root.append(h("div", "toolbar", title, hint, clear), panel.element);
  return {
    draw(state) {
      const file = files.find(({ index }) => index === state.rows?.file) ?? files[0];
      const scope = app.live ? scopeOf(state, file) : {};
      const query = new URLSearchParams(scope).toString();
      title.textContent = (files.length > 1 ? `${file.name}: ` : "") + describe(scope);
      hint.textContent = !app.live
        ? "A selection is analysed only under rankscope view."
        : query
          ? ""
          : "Shift + drag on the timeline selects a part.";
      clear.hidden = !query;
      panel.show(file.reportUrl + (query && `?${query}`), { sections: ["matrix", "flame"] });
    },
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
