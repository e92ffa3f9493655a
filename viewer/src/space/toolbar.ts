/** The controls above the view, and when they and the panel are made anew. */
import { button, type Child, h, icon, press, refill, toggle } from "../core/dom";
import { Latest } from "../app/latest";
import { cellsOf } from "./cells";
import { MODE_NAMES, quantitiesOf, setMode } from "./colouring";
import { type Director, UNCUT } from "./director";
import { choice, text } from "./fields";
import { toggleFlag, toggleSplit } from "./gestures";
import { offered } from "./layouts/choose";
import { MODES } from "./modes";
import { panelFor, sizes } from "./panel";
import type { Settings } from "./settings";
import type { Shot } from "./shot";

const FUNCTION_LIST = "space-functions";

export interface Actions {
  save(): void;
  record(): void;
  /** Null without a headset. */
  immerse: (() => void) | null;
}

export class Controls {
  readonly toolbar = h("div", "toolbar");
  readonly panel = h("aside", "side");
  private readonly functions: Latest<number, string[]>;
  private shown: unknown[] = [];
  /** A control that is made anew while the user works it would lose the drag, or the click. */
  private pressed = false;

  constructor(
    private readonly director: Director,
    private readonly actions: Actions,
  ) {
    const { app } = director;
    this.functions = new Latest(app, director.ask.functions);
    this.panel.hidden = true;
    for (const element of [this.toolbar, this.panel]) {
      element.addEventListener("pointerdown", () => (this.pressed = true));
      for (const type of ["click", "pointerleave", "change", "keydown"]) {
        element.addEventListener(type, () => {
          this.pressed = false;
          app.redraw();
        });
      }
      element.addEventListener(
        "input",
        ({ target }) => (this.pressed ||= (target as HTMLInputElement).type === "color"),
      );
    }
  }

  draw(shot: Shot): void {
    const { settings, app, subject } = this.director;
    const named = shot.frame.request.colourings.some(({ mode }) => mode === "call-run");
    this.functions.want(named ? subject.index : null);
    const params = Object.entries(app.store.state.params).filter(([key]) =>
      /^space\.(?!camera)/.test(key),
    );
    const inputs = [
      params.join(),
      shot.layout,
      app.colours,
      this.functions.result,
      this.actions.immerse,
      shot.frame.pictures.map(({ detail }) => detail).join(),
    ];
    if (this.pressed || inputs.every((input, i) => input === this.shown[i])) return;
    this.shown = inputs;
    refill(
      this.toolbar,
      ...this.layoutControls(shot),
      ...settings.panes.flatMap((pane, i) => this.modeControls(pane, i, shot)),
      ...this.buttons(),
    );
    this.panel.hidden = !settings.flag("settings");
    refill(this.panel, ...(this.panel.hidden ? [] : panelFor(this.director, shot)));
  }

  private layoutControls({ rows }: Shot): Child[] {
    const { settings, subjects, site, grain } = this.director;
    const { messages, gaps } = this.director.subject.info;
    const anew = { ...UNCUT, sizes: "", camera: "" };
    const layouts = [
      ["", "Layout of the trace"],
      ...(site ? offered(site) : []),
      ...(messages + gaps.unmatched > 0 ? [["messages", "From messages"]] : []),
      ["grid", "Grid"],
      ["cuboid", "Cuboid"],
      ["sphere", "Sphere"],
    ] as [string, string][];
    const grains = [
      ["ranks", "A cell per rank"],
      ["threads", "A cell per thread"],
    ] as const;
    const cells = choice(settings, "cells", "Cells", grains, (value) =>
      settings.put({ ...UNCUT, cells: value }),
    );
    cells.value = grain;
    const kind = settings.text("layout");
    return [
      subjects.length > 1 &&
        choice(
          settings,
          "file",
          "File",
          subjects.map(({ index, name }) => [String(index), name]),
          (file) => settings.put({ ...UNCUT, file }),
        ),
      choice(settings, "layout", "Layout", layouts, (layout) => settings.put({ ...anew, layout })),
      (kind === "grid" || kind === "cuboid") &&
        text(settings, "sizes", "Sizes", sizes(kind === "grid" ? "a x b" : "a x b x c …"), UNCUT),
      cellsOf(rows, "threads").count > cellsOf(rows, "ranks").count && cells,
      h("i", "divider"),
    ];
  }

  private modeControls(settings: Settings, pane: number, { frame }: Shot): Child[] {
    const side = pane > 0 ? ", right" : "";
    const mode = settings.choice("mode", MODE_NAMES);
    // A link may name a mode that is not offered for this file.
    const modes = [...new Set([...this.director.modes, mode])].map(
      (name) => [name, MODES[name].label] as const,
    );
    const usual = frame.pictures[pane]?.detail ?? "";
    const name = text(settings, "name", `Function${side}`, { usual, parse: String, example: "" });
    name.setAttribute("list", FUNCTION_LIST);
    return [
      choice(settings, "mode", `Colour mode${side}`, modes, (value) => setMode(settings, value)),
      mode === "call-run" && name,
      mode === "counter" &&
        choice(
          settings,
          "name",
          `Counter${side}`,
          quantitiesOf(this.director.subject.info.counters),
        ),
    ];
  }

  private buttons(): Child[] {
    const { settings } = this.director;
    const { save, record, immerse } = this.actions;
    const switched = (label: string, on: boolean, onClick: () => void): HTMLElement => {
      const element = toggle(label, onClick);
      press(element, on);
      return element;
    };
    const options = (this.functions.result ?? []).map((name) => new Option(name));
    return [
      switched("Split", settings.panes.length > 1, () => toggleSplit(this.director)),
      Object.assign(h("datalist", "", ...options), { id: FUNCTION_LIST }),
      h("i", "spacer"),
      button("Reset the camera", () => settings.put({ camera: "" }), icon("fit")),
      button("Save as a picture", save, icon("picture")),
      button("Record", record),
      !!immerse && button("Enter VR", immerse),
      switched("Lanes", settings.flag("timeline"), () => toggleFlag(settings, "timeline")),
      switched("Settings", settings.flag("settings"), () => toggleFlag(settings, "settings")),
    ];
  }
}
