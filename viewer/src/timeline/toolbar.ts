/** The controls above the timeline, and the legend under it. */
import { button, h, icon, press, select, swatch, toggle } from "../core/dom";
import { plural } from "../core/format";
import { GROUPS } from "../core/palette";
import { Latest } from "../app/latest";
import { groupsIn } from "../app/shares";
import { type Grouping, lanesOf } from "./lanes";
import type { Pane } from "./pane";
import type { Services } from "./scene";
import type { MessageMode } from "./settings";

export class Toolbar {
  readonly element: HTMLElement;
  private readonly grouping: HTMLSelectElement;
  private readonly messages: HTMLSelectElement;
  private readonly counters: { box: HTMLInputElement; set: `counters${number}`; index: number }[] =
    [];

  constructor(
    private readonly services: Services,
    panes: readonly Pane[],
    search: HTMLElement,
    actions: { fit: () => void; save: () => void },
  ) {
    const { settings } = services;
    const merges = (grouping: Grouping): boolean =>
      panes.some(
        ({ info }) =>
          lanesOf(info.rows, grouping).count < info.rows.count &&
          (grouping !== "nodes" || info.rows.node[0] >= 0),
      );
    const groupings = [
      ["threads", merges("processes") ? "By thread" : "By rank"],
      ["processes", "By process"],
      ["nodes", "By node"],
    ] as const;
    this.grouping = select(
      "Lanes",
      groupings.filter(([value]) => value === "threads" || merges(value)),
      (value) => (settings.grouping = value as Grouping),
    );
    this.grouping.hidden = this.grouping.length < 2;
    const modes = [
      ["auto", "Messages when few"],
      ["all", "All messages"],
      ["off", "No messages"],
    ] as const;
    this.messages = select(
      "Messages",
      modes,
      (value) => (settings.messages = value as MessageMode),
    );
    this.messages.hidden = panes.every(({ info }) => info.messages === 0);
    this.element = h(
      "div",
      "toolbar",
      search,
      this.grouping,
      this.messages,
      this.counterMenu(panes),
      button("See the whole run", actions.fit, icon("fit")),
      button("Save as a picture", actions.save, icon("picture")),
    );
  }

  draw(): void {
    const { settings } = this.services;
    this.grouping.value = settings.grouping;
    this.messages.value = settings.messages;
    for (const { box, set, index } of this.counters)
      box.checked = settings.numbers(set).includes(index);
  }

  private counterMenu(panes: readonly Pane[]): HTMLElement | null {
    const choices = panes.flatMap(({ file, info }) =>
      info.counters.map(({ name }, index) => {
        const [box, set] = [
          Object.assign(h("input"), { type: "checkbox" }),
          `counters${file.index}` as const,
        ];
        box.addEventListener("change", () => this.services.settings.toggle(set, index));
        this.counters.push({ box, set, index });
        return h("label", "", box, panes.length > 1 ? `${name} (${file.name})` : name);
      }),
    );
    if (choices.length === 0) return null;
    const menu = h("details", "menu", h("summary", "", "Counters"), h("div", "", ...choices));
    menu.addEventListener("pointerleave", () => (menu.open = false));
    return menu;
  }
}

export class Legend {
  private readonly swatches = GROUPS.map(() => swatch(""));
  private readonly entries: HTMLElement[];
  private readonly status = h("output");
  private readonly occurring: Latest<true, boolean[]>;
  readonly element: HTMLElement;

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
  ) {
    this.entries = GROUPS.map((name, group) =>
      toggle(
        `Show or hide: ${name}`,
        () => services.settings.toggle("hide", group),
        this.swatches[group],
        name,
      ),
    );
    this.element = h("footer", "legend", ...this.entries, this.status);
    this.occurring = new Latest(services.app, async (_, signal) => {
      const files = await Promise.all(
        panes.map(({ file }) => groupsIn(services.app, file.index, signal)),
      );
      return GROUPS.map((_, group) => files.some((groups) => groups[group]));
    });
    this.occurring.want(true);
  }

  draw(): void {
    const { app, settings } = this.services;
    const hidden = settings.numbers("hide");
    this.entries.forEach((entry, group) => {
      entry.hidden = !this.occurring.result?.[group];
      press(entry, !hidden.includes(group));
      this.swatches[group].style.background = app.colours.groups[group];
    });
    const calls = this.panes.every((pane) => pane.exact)
      ? "Every call is drawn"
      : "Colours mix by share of time";
    const text = [calls, this.messageStatus()].filter(Boolean).join(" · ");
    if (this.status.value !== text) this.status.value = text;
  }

  /** The names and colours of the groups on screen. */
  groups(): [string, string][] {
    const { app, settings } = this.services;
    const shown = (group: number): boolean =>
      !this.entries[group].hidden && !settings.numbers("hide").includes(group);
    return GROUPS.map((name, group): [string, string] => [name, app.colours.groups[group]]).filter(
      (_, group) => shown(group),
    );
  }

  private messageStatus(): string {
    const sending = this.panes.filter(({ info }) => info.messages > 0);
    if (sending.length === 0 || this.services.settings.messages === "off") return "";
    if (sending.some(({ arrows }) => !arrows.lines)) return "zoom in for messages";
    const lines = sending.flatMap(({ arrows }) => arrows.lines ?? []);
    const count = lines.reduce((sum, line) => sum + line.count, 0);
    return (
      plural(count, "message") +
      (count > lines.length ? ` in ${plural(lines.length, "bundle")}` : "")
    );
  }
}
