/** The top line: what is open, the tabs, and the page's own controls. */
import { button, h, icon, select } from "../core/dom";
import { formatDuration, plural } from "../core/format";
import { PALETTES, type PaletteName } from "../core/palette";
import type { State } from "../core/state";
import { length, toSeconds } from "../core/time";
import type { App, ViewDefinition } from "../app/view";

export function brand(): HTMLElement {
  return h("div", "brand", icon("logo"), "rankscope");
}

function summary({ files, store }: App): string {
  const infos = files.flatMap((file) => file.info ?? []);
  if (infos.length === 0) return "";
  const [{ rows, gaps }] = infos;
  const [ranks, rowCount] = [infos[0].ranks, rows.count].map((count) => count - gaps.absent.size);
  const events = infos.reduce((sum, info) => sum + info.events, 0);
  const size =
    infos.length > 1
      ? [plural(infos.length, "file")]
      : [ranks > 0 && plural(ranks, "rank"), rowCount !== ranks && plural(rowCount, "row")];
  return [...size, plural(events, "event"), formatDuration(toSeconds(length(store.extent)))]
    .filter(Boolean)
    .join(" · ");
}

export class Header {
  readonly element: HTMLElement;
  private readonly tabs = new Map<string, HTMLElement>();
  private readonly palette: HTMLSelectElement;

  constructor(
    app: App,
    title: string,
    views: readonly ViewDefinition[],
    actions: { open: () => void; help: () => void },
  ) {
    const { store } = app;
    for (const { id, label } of views) {
      const tab = button(label, () => store.jump(() => store.set({ tab: id })));
      tab.role = "tab";
      this.tabs.set(id, tab);
    }
    const tabs = h("nav", "tabs", ...this.tabs.values());
    tabs.role = "tablist";
    this.palette = select(
      "Palette",
      Object.entries(PALETTES).map(([name, { label }]) => [name, label]),
      (palette) => store.set({ palette: palette as PaletteName }),
    );
    const tools = h(
      "div",
      "tools",
      this.palette,
      button(
        "Light or dark",
        () => store.set({ theme: app.colours.dark ? "light" : "dark" }),
        icon("theme"),
      ),
      button("Open a file", actions.open, icon("open")),
      button("Help", actions.help, icon("help")),
    );
    this.element = h(
      "header",
      "top",
      brand(),
      h("div", "subject", h("h1", "", title), h("span", "", summary(app))),
      tabs,
      tools,
    );
  }

  draw(state: State, tab: string): void {
    for (const [id, element] of this.tabs) element.ariaSelected = String(id === tab);
    this.palette.value = state.palette;
  }
}
