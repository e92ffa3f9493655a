/** The controls above the timeline. */
import { button, fill, h, icon, select } from "../core/dom";
import { type Grouping, lanesOf } from "./lanes";
import type { Pane } from "./pane";
import type { Services } from "./scene";
import type { MessageMode } from "./settings";
import { BY_TIME_IN, BY_WAITING_CAUSED, knowsWaitingCaused } from "./sorting";

export class Toolbar {
  readonly element: HTMLElement;
  private readonly grouping: HTMLSelectElement;
  private readonly messages: HTMLSelectElement;
  private readonly order: HTMLSelectElement;
  private readonly colouring: HTMLSelectElement;
  private readonly counters: { box: HTMLInputElement; set: `counters${number}`; index: number }[] =
    [];

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
    search: HTMLElement,
    actions: { fit: () => void; save: () => void; findFunctions: () => void },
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
    this.messages.hidden = panes.every(({ info }) => info.messages + info.gaps.unmatched === 0);
    this.order = select("Order", [], (order) => (settings.order = order));
    for (const type of ["pointerenter", "focus"])
      this.order.addEventListener(type, actions.findFunctions);
    this.order.hidden = panes.every(({ info }) => info.rows.count < 2);
    const colourings = [
      ["groups", "Colour by group"],
      ["functions", "Colour by function"],
    ] as const;
    this.colouring = select(
      "Colours",
      colourings,
      (value) => (settings.byFunction = value === "functions"),
    );
    this.element = h(
      "div",
      "toolbar",
      search,
      this.grouping,
      this.order,
      this.colouring,
      this.messages,
      this.counterMenu(panes),
      button("See the whole run", actions.fit, icon("fit")),
      button("Save as a picture", actions.save, icon("picture")),
    );
  }

  /** `functions` are those that the rows may be sorted by, beside the one that is searched for. */
  draw(functions: readonly string[]): void {
    const { settings } = this.services;
    this.grouping.value = settings.grouping;
    this.messages.value = settings.messages;
    this.colouring.value = settings.byFunction ? "functions" : "groups";
    this.offerOrders(functions);
    for (const { box, set, index } of this.counters)
      box.checked = settings.numbers(set).includes(index);
  }

  private offerOrders(functions: readonly string[]): void {
    const { order, search } = this.services.settings;
    const chosen = order.startsWith(BY_TIME_IN) ? order.slice(BY_TIME_IN.length) : "";
    const names = new Set([search.trim(), ...functions, chosen].filter(Boolean));
    const orders = [
      ["", "In order of rank"],
      ...(this.panes.some(({ file }) => knowsWaitingCaused(file))
        ? [[BY_WAITING_CAUSED, "By waiting caused"]]
        : []),
      ...[...names].map((name) => [BY_TIME_IN + name, `By time in ${name}`]),
    ];
    const offered = [...this.order.options].map(({ value }) => value);
    if (orders.map(([value]) => value).join("\n") !== offered.join("\n") || offered.length === 0)
      fill(this.order, ...orders.map(([value, text]) => new Option(text, value)));
    this.order.selectedIndex = Math.max(
      0,
      orders.findIndex(([value]) => value === order),
    );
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
