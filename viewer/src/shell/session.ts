/** The page while a set of files is open: holds the state, and draws the chosen view in each frame. */
import { FindingsBar } from "../analysis/findings";
import { type Child, fill, h, Size } from "../core/dom";
import { messageOf } from "../core/format";
import { type Colours, readColours } from "../core/palette";
import { initialState, Store } from "../core/state";
import { SECOND } from "../core/time";
import type { App, OpenFile, View, ViewDefinition } from "../app/view";
import type { DataClient } from "../data/client";
import { Connection } from "../app/connection";
import { Arrival } from "./arrival";
import { caveatsOf } from "./caveats";
import { Header } from "./header";
import type { Inputs } from "./inputs";
import { isTaken, leaveControl, showHelp, timeKey } from "./keys";
import { Notices, Tooltip } from "./messages";
import { Overlays } from "./overlays";
import { Overview } from "./overview";
import { Player } from "../app/player";
import { startPrinting, stopPrinting } from "./print";
import { mirrorInUrl } from "./url";

const FEWEST_TICKS = 8n;

function storeFor(files: readonly OpenFile[], tab: string): Store {
  const infos = files.flatMap((file) => file.info ?? []);
  const extent = { ...(infos[0]?.span ?? { begin: 0n, end: SECOND }) };
  let shortest = extent.end - extent.begin;
  for (const { span, clock } of infos) {
    if (span.begin < extent.begin) extent.begin = span.begin;
    if (span.end > extent.end) extent.end = span.end;
    const few = (FEWEST_TICKS * SECOND) / clock.ticksPerSecond + 1n;
    if (few < shortest) shortest = few;
  }
  return new Store(initialState(extent, tab), extent, shortest);
}

interface Tab {
  readonly root: HTMLElement;
  /** Null if it could not start. */
  readonly view: View | null;
}

export class Session implements App {
  readonly store: Store;
  readonly live: boolean;
  readonly comparisonUrl: string | null;
  readonly connection: Connection;
  /** Null unless this is a preview. */
  readonly arrival: Arrival | null;
  readonly saveAddress: () => void;
  colours: Colours;
  private readonly notices = new Notices();
  private readonly tip = new Tooltip();
  private readonly stage = h("main", "stage");
  private readonly header: Header;
  private readonly player: Player;
  private readonly overview: Overview;
  private readonly overlays: Overlays;
  private readonly findings: FindingsBar | null;
  private readonly transport: HTMLElement;
  private readonly tabs = new Map<ViewDefinition, Tab>();
  private shown: Tab | null = null;
  private frame = 0;
  private printing = false;
  /** Whether more than the cursor has changed since the last frame. */
  private outdated = true;

  /** `views` are the ones that suit `files`; there is at least one. The session ends with `stop`. */
  constructor(
    inputs: Inputs,
    readonly files: readonly OpenFile[],
    readonly data: DataClient,
    private readonly views: readonly ViewDefinition[],
    chooseFiles: () => void,
    private readonly stop: AbortSignal,
  ) {
    this.live = inputs.live;
    this.comparisonUrl = inputs.comparisonUrl;
    this.connection = new Connection((reason) => {
      const text = reason && `${reason} The picture is incomplete, and recovers by itself.`;
      this.notices.set("connection", text, "error", true);
    }, stop);
    this.store = storeFor(files, views[0].id);
    this.saveAddress = mirrorInUrl(this.store, stop);
    this.arrival = inputs.progress && new Arrival(inputs);
    this.colours = this.applyTheme();
    this.header = new Header(this, inputs.title, views, {
      open: chooseFiles,
      help: () => showHelp(this.chosen),
    });
    this.player = new Player(this.store);
    this.overview = new Overview(this);
    this.overlays = new Overlays(this);
    const explained =
      files.some((file) => file.reportUrl !== null) && views.some((view) => view.timed);
    this.findings = explained ? new FindingsBar(this) : null;
    this.transport = h(
      "div",
      "transport",
      this.player.element,
      this.overview.element,
      this.overlays.element,
    );
    document.title = `${inputs.title} · rankscope`;
    fill(
      document.body,
      this.header.element,
      this.arrival?.element ?? null,
      this.notices.element,
      this.findings?.element ?? null,
      this.transport,
      this.stage,
      this.tip.element,
    );

    this.notice("note", inputs.note);
    // A preview is cut off, which would pass for damage.
    for (const file of this.arrival ? [] : files) {
      for (const [level, text] of Object.entries(caveatsOf(file)))
        this.notice(`${level} ${file.index}`, text, level);
    }
    this.listen();
    this.redraw();
  }

  overlayOf(index: number): number | null {
    return this.overlays.of(index);
  }

  openOverlay(index: number): Promise<number | null> {
    return this.overlays.open(index);
  }

  redraw(): void {
    this.outdated = true;
    this.requestFrame();
  }

  tooltip(at: { clientX: number; clientY: number } | null, ...content: Child[]): void {
    this.tip.show(at, content);
  }

  notice(id: string, text: string | null, level = "info"): void {
    this.notices.set(id, text, level);
  }

  private get chosen(): ViewDefinition {
    return this.views.find((view) => view.id === this.store.state.tab) ?? this.views[0];
  }

  private requestFrame(): void {
    this.frame ||= requestAnimationFrame((now) => this.draw(now));
    this.showActivity();
  }

  private listen(): void {
    const signal = this.stop;
    const retheme = (): void => {
      if (this.printing) return;
      this.colours = this.applyTheme();
      this.redraw();
    };
    this.store.subscribe((_, changed) => {
      if (changed.has("theme") || changed.has("palette")) retheme();
      else if (changed.size === 1 && changed.has("cursor")) this.requestFrame();
      else this.redraw();
    });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", retheme, { signal });
    addEventListener(
      "keydown",
      (event) => !isTaken(event) && this.key(event) && event.preventDefault(),
      { signal },
    );
    addEventListener("beforeprint", () => this.beforePrint(), { signal });
    addEventListener(
      "afterprint",
      () => {
        this.printing = false;
        stopPrinting(this.stage);
        retheme();
      },
      { signal },
    );
    new Size(this.stage, () => this.redraw());
    this.data.onBusy = () => this.showActivity();
  }

  private key(event: KeyboardEvent): boolean {
    if (event.key === "Escape" && leaveControl(event)) return true;
    if (this.shown?.view?.key?.(event)) return true;
    const tab = /^[1-9]$/.test(event.key) && this.views.at(Number(event.key) - 1);
    if (tab) this.store.jump(() => this.store.set({ tab: tab.id }));
    else if (event.key === "Escape") this.store.set({ range: null, rows: null });
    else if (event.key === "?") showHelp(this.chosen);
    else return this.chosen.timed && timeKey(event, this.store, this.player);
    return true;
  }

  private beforePrint(): void {
    const view = this.shown?.view;
    this.printing = true;
    view?.invalidate?.();
    view?.draw(this.store.state);
    startPrinting(this.stage, this.chosen.timed && this.colours.dark);
  }

  private applyTheme(): Colours {
    const { theme, palette } = this.store.state;
    const { dataset } = document.documentElement;
    if (theme === "auto") delete dataset.theme;
    else dataset.theme = theme;
    return readColours(palette);
  }

  /** The style sheet shows `data-state` as a progress bar; scripts wait for it to be "ready". */
  private showActivity(): void {
    const state = this.data.busy ? "busy" : this.frame ? "drawing" : "ready";
    if (!this.stop.aborted && document.body.dataset.state !== state)
      document.body.dataset.state = state;
    if (state === "ready") this.findings?.start();
  }

  private show(definition: ViewDefinition): void {
    if (this.shown && this.shown === this.tabs.get(definition)) return;
    this.shown?.view?.hide?.();
    this.tooltip(null);
    if (this.shown) this.shown.root.hidden = true;
    this.transport.hidden = !definition.timed;
    if (this.findings) this.findings.element.hidden = !definition.timed;
    if (!definition.timed) this.store.set({ playing: false });
    this.shown = this.tabs.get(definition) ?? this.start(definition);
    this.tabs.set(definition, this.shown);
    this.shown.root.hidden = false;
  }

  private start(definition: ViewDefinition): Tab {
    const root = this.stage.appendChild(h("section", `view view-${definition.id}`));
    try {
      return { root, view: definition.create(root, this) };
    } catch (error) {
      fill(root, h("p", "empty error", messageOf(error)));
      return { root, view: null };
    }
  }

  private draw(now: number): void {
    if (this.stop.aborted) return;
    // While `frame` is set, the changes made here ask for no other frame.
    this.player.advance(now, this.shown?.view?.stalled?.() ?? false);
    const { chosen } = this;
    this.show(chosen);
    this.frame = 0;
    const { state } = this.store;
    const { outdated } = this;
    const view = this.shown?.view;
    this.outdated = false;
    if (outdated) this.header.draw(state, chosen.id);
    if (outdated) this.findings?.draw();
    if (chosen.timed)
      for (const part of [this.player, this.overview, this.overlays]) part.draw(state);
    if (!outdated && view?.moveCursor) view.moveCursor(state);
    else view?.draw(state);
    if (state.playing) this.requestFrame();
    this.showActivity();
  }
}
