/** The search field, with next and previous. */
import { button, fill, h, icon } from "../core/dom";
import { messageOf, plural } from "../core/format";
import { reveal } from "../core/navigate";
import { Latest } from "../app/latest";
import type { Pane } from "./pane";
import type { Found } from "./queries/search";
import type { Services } from "./scene";

export class Search {
  private readonly field = Object.assign(h("input"), {
    type: "search",
    placeholder: "Find a function",
    ariaLabel: "Find a function",
    spellcheck: false,
  });
  private readonly suggestions = Object.assign(h("datalist"), { id: "region-names" });
  private readonly status = h("output");
  readonly element = h(
    "div",
    "search",
    h("label", "", icon("search"), this.field),
    this.suggestions,
    button("Previous call", () => this.step(-1), icon("previous")),
    button("Next call", () => this.step(1), icon("next")),
    this.status,
  );
  private readonly matches: Latest<string, Awaited<ReturnType<Services["ask"]["suggest"]>>[]>;
  /** Steps queue up, so that each starts from the call that the last one found. */
  private steps = Promise.resolve();

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
    private readonly show: (found: Found) => void,
  ) {
    const { app, ask, settings } = services;
    this.matches = new Latest(
      app,
      (text, signal) =>
        Promise.all(panes.map((pane) => ask.suggest({ file: pane.file.index, text }, signal))),
      (files, text) => {
        const [regions, calls] = [
          files.some((file) => file.regions > 0),
          files.reduce((sum, file) => sum + file.calls, 0),
        ];
        this.status.value = !text.trim()
          ? ""
          : !regions
            ? "No such function"
            : calls > 0
              ? plural(calls, "call")
              : "";
        fill(
          this.suggestions,
          ...files.flatMap((file) => file.suggestions.map((name) => new Option("", name))),
        );
      },
    );
    this.field.setAttribute("list", this.suggestions.id);
    this.field.addEventListener("input", () => (settings.search = this.field.value));
    this.field.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
    });
  }

  focus(): void {
    this.field.select();
  }

  draw(): void {
    const { search } = this.services.settings;
    if (this.field.value !== search) this.field.value = search;
    this.matches.want(search);
  }

  step(direction: 1 | -1): void {
    const { app } = this.services;
    this.steps = app.data
      .track(this.steps.then(() => this.find(direction)))
      .catch((error: unknown) => app.notice("data", messageOf(error), "error"));
  }

  /** Past the last call it goes on from the other end of the run. */
  private async find(direction: 1 | -1): Promise<void> {
    const { app, ask, settings } = this.services;
    const { store } = app;
    const { pick, search: text } = settings;
    const current = pick?.time === store.state.cursor ? pick : null;
    const [before, after] = direction > 0 ? [-1, Infinity] : [Infinity, -1];
    for (const wrapped of [false, true]) {
      const time = wrapped ? store.extent[direction > 0 ? "begin" : "end"] : store.state.cursor;
      const found = await Promise.all(
        this.panes.map(({ file: { index: file } }) => {
          const passed = !wrapped && current !== null && direction * (file - current.file) < 0;
          const place =
            !wrapped && current?.file === file
              ? current
              : { row: passed ? after : before, depth: 0 };
          return ask.next({ file, text, time, row: place.row, depth: place.depth, direction });
        }),
      );
      const order = (a: Found, b: Found): number =>
        direction * (Number(a.span.begin - b.span.begin) || a.file - b.file);
      const nearest = found
        .filter((call) => call !== null)
        .sort(order)
        .at(0);
      if (!nearest) continue;
      reveal(store, nearest.span);
      this.show(nearest);
      return;
    }
  }
}
