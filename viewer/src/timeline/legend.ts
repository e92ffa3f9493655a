/** The line under the timeline: what the colours mean, and how far the picture can be trusted. */
import { Latest } from "../app/latest";
import { groupsIn } from "../app/shares";
import { cutNote } from "../core/cut";
import { button, h, press, refill, swatch, toggle } from "../core/dom";
import { plural } from "../core/format";
import { distinctColours, Group, GROUPS } from "../core/palette";
import type { Pane } from "./pane";
import type { Services } from "./scene";
import { Changes } from "./side";

const COLOURED_FUNCTIONS = 12;

/** Worst first. */
const STANDINGS: Record<Pane["standing"], string> = {
  failed: "Not loaded",
  loading: "Loading…",
  "rows mixed": "Each lane is mixed with the ranks next to its own; zoom in",
  sums: "Colours mix by share of time",
  exact: "Every call is drawn",
};

export class Legend {
  private readonly swatches = GROUPS.map(() => swatch(""));
  private readonly groupEntries: HTMLElement[];
  private readonly functionEntries = h("div", "functions");
  private readonly estimate = h("div");
  private readonly readCalls = button("Read every call", () =>
    this.panes.forEach((pane) => pane.readAll()),
  );
  private readonly status = h("output");
  private readonly occurring: Latest<true, boolean[]>;
  private readonly leading: Latest<true, { names: string[]; total: number }>;
  private readonly changes = new Changes();
  readonly element: HTMLElement;

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
  ) {
    const { app, ask, settings } = services;
    const files = panes.map(({ file }) => file.index);
    this.groupEntries = this.groupNames.map((name, group) =>
      toggle(
        `Show or hide: ${name}`,
        () => settings.toggle("hide", group),
        this.swatches[group],
        name,
      ),
    );
    this.element = h(
      "footer",
      "legend",
      ...this.groupEntries,
      this.functionEntries,
      this.estimate,
      this.status,
      this.readCalls,
    );
    this.occurring = new Latest(app, async (_, signal) => {
      const found = await Promise.all(files.map((file) => groupsIn(app, file, signal)));
      return GROUPS.map((_, group) => found.some((groups) => groups[group]));
    });
    this.occurring.want(true);
    this.leading = new Latest(app, (_, signal) =>
      ask.leadingFunctions({ files, count: COLOURED_FUNCTIONS }, signal),
    );
  }

  /** A file of GPUs has words of its own. A log has only I/O, and takes those of its trace. */
  private get groupNames(): readonly string[] {
    const traces = this.panes.filter(({ file }) => file.kind !== "darshan");
    return GROUPS.map(
      (usual, group) =>
        [...new Set(traces.map(({ info }) => info.groupNames[group]))].join(" / ") || usual,
    );
  }

  /** The functions with most time, once `findFunctions` was called and has its answer. */
  get leadingFunctions(): readonly string[] {
    return this.leading.result?.names ?? [];
  }

  /** Names and colours, as in `PaintStyle`; null while calls are coloured by group. */
  get functions(): [string, string][] | null {
    const { app, settings } = this.services;
    if (settings.byFunction) this.findFunctions();
    if (!settings.byFunction || !this.leading.result) return null;
    const { names, total } = this.leading.result;
    const own = distinctColours(names.length).map((colour, i): [string, string] => [
      names[i],
      colour,
    ]);
    return total > names.length ? [...own, ["", app.colours.groups[Group.other]]] : own;
  }

  /** It reads all definitions of functions, so it waits until they are needed. */
  findFunctions(): void {
    this.leading.want(true);
  }

  draw(): void {
    const { app, settings } = this.services;
    const hidden = settings.numbers("hide");
    const byFunction = this.functions !== null;
    const [anySums, anyCalls] = [false, true].map((exact) =>
      this.panes.some((pane) => pane.exact === exact),
    );
    this.groupEntries.forEach((entry, group) => {
      entry.hidden = !this.occurring.result?.[group] || (byFunction && !anySums);
      press(entry, !hidden.includes(group));
      this.swatches[group].style.background = app.colours.groups[group];
    });
    this.functionEntries.hidden = !byFunction || !anyCalls;
    this.readCalls.hidden = !byFunction || !anySums || this.panes.every(({ readsAll }) => readsAll);
    const cut = this.panes.map(({ sorting }) => sorting.current?.cut).find(Boolean);
    if (this.changes.in(byFunction, app.colours, cut)) {
      refill(
        this.functionEntries,
        ...this.functionKey().map(([name, colour]) =>
          Object.assign(h("span", "", swatch(colour), name), { title: name }),
        ),
      );
      const readAll = (): void => this.panes.forEach(({ sorting }) => sorting.readAll());
      refill(
        this.estimate,
        !!cut && cutNote({ ...cut, what: `${cut.what}, for the order` }, ["Read all", readAll]),
      );
    }
    const [, calls] =
      Object.entries(STANDINGS).find(([key]) =>
        this.panes.some(({ standing }) => standing === key),
      ) ?? [];
    const text = [
      calls,
      this.panes.some(({ sampled }) => sampled) && "functions are estimated from samples",
      byFunction && anySums && "zoom in for colours by function",
      this.messageStatus(),
    ]
      .filter(Boolean)
      .join(" · ");
    if (this.status.value !== text) this.status.value = this.status.title = text;
  }

  /** The names and colours on screen. */
  key(): [string, string][] {
    const { app, settings } = this.services;
    const groups = this.groupNames
      .map((name, group): [string, string] => [name, app.colours.groups[group]])
      .filter(
        (_, group) => !this.groupEntries[group].hidden && !settings.numbers("hide").includes(group),
      );
    return this.functionEntries.hidden ? groups : [...groups, ...this.functionKey()];
  }

  private functionKey(): [string, string][] {
    const others = (this.leading.result?.total ?? 0) - COLOURED_FUNCTIONS;
    return (this.functions ?? []).map(([name, colour]) => [
      name || plural(others, "other"),
      colour,
    ]);
  }

  private messageStatus(): string {
    const sending = this.panes.filter(({ info }) => info.messages + info.gaps.unmatched > 0);
    if (sending.length === 0 || this.services.settings.messages === "off") return "";
    const shortfall = sending.map(({ arrows }) => arrows.shortfall).find(Boolean);
    if (sending.some(({ arrows }) => !arrows.lines)) return shortfall ?? "";
    const lines = sending.flatMap(({ arrows }) => arrows.lines ?? []);
    const count = lines.reduce((sum, line) => sum + line.count, 0);
    const lone = lines.filter(({ lacks }) => lacks).length;
    return [
      plural(count, "message") +
        (count > lines.length ? ` in ${plural(lines.length, "bundle")}` : ""),
      lone > 0 && `${lone} with one end`,
      shortfall,
    ]
      .filter(Boolean)
      .join(", ");
  }
}
