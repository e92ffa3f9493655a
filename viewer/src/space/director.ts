/** Turns the state into shots: chooses the file and the layout, and keeps a frame coming. */
import { traceSpeed } from "../core/state";
import { decimalsFor, fromSeconds, length, scale, SECOND, type Time } from "../core/time";
import type { App } from "../app/view";
import type { Remote } from "../data/client";
import { Latest } from "../app/latest";
import { groupsIn } from "../app/shares";
import { type Cells, cellsIn, cellsOf, type Grain, type Subject, subjectsOf } from "./cells";
import { colouringOf, modesOf } from "./colouring";
import { fullTopology, type LayoutWish, layoutOf } from "./layouts/choose";
import type { Layout, Site } from "./layouts/layout";
import type { Frame, FrameRequest, ModeName } from "./modes";
import { poseOf } from "./pose";
import type { spaceQueries } from "./queries";
import type { Partners } from "./queries/partners";
import { parseSizes, Settings } from "./settings";
import type { Look, Shot } from "./shot";

/** The kinds of hardware that a box can show as gaps, each with its usual gap in cells. */
export const HARDWARE = [
  { key: "node", label: "Node", gap: 0.6 },
  { key: "socket", label: "Socket", gap: 0.3 },
  { key: "numa", label: "NUMA domain", gap: 0.3 },
] as const;

/** The axes of the first, second and third index: width, height and depth. */
export const AXIS_ORDERS = ["whd", "hwd", "wdh", "dwh", "hdw", "dhw"];
export const CUT_KEYS = ["cutx", "cuty", "cutz"];
/** Cuts count planes, so they mean something else once the layout changes. */
export const UNCUT = Object.fromEntries(CUT_KEYS.map((key) => [key, ""]));
export const USUAL_LIGHT = [-30, 45];

/** More flat cells than this are too small for relief. It would also hide the names of nodes. */
const MOST_IN_RELIEF = 10000;
/** Playing waits for a frame that takes longer. */
const PATIENCE_MS = 80;
/** Seconds of playing that are read in advance. */
const LEAD = 0.4;
/** Skipping a quiet stretch lands this long before its end. */
const LANDING = SECOND / 2n;

export class Director {
  readonly settings: Settings;
  readonly subjects: Subject[];
  readonly ask: { [Name in keyof typeof spaceQueries]: Remote<(typeof spaceQueries)[Name]> };
  private readonly sites: Latest<number, Site>;
  private readonly partners: Latest<Parameters<Director["ask"]["partners"]>[0], Partners>;
  private readonly groups: Latest<number, boolean[]>;
  private readonly frames: Latest<FrameRequest, Frame>;
  private laidOut: { key: string; layout: Layout } | null = null;
  /** Whether the trace states a topology that has all ranks. */
  private stated: { site: Site; full: boolean } | null = null;
  private answeredAt = 0;

  constructor(readonly app: App) {
    this.settings = new Settings(app.store);
    this.subjects = subjectsOf(app.files);
    this.ask = app.data.queries<typeof spaceQueries>("space");
    this.sites = new Latest(app, this.ask.site);
    this.partners = new Latest(app, this.ask.partners);
    this.groups = new Latest(app, (file, signal) => groupsIn(app, file, signal));
    this.frames = new Latest(app, this.ask.frame, () => (this.answeredAt = performance.now()));
  }

  get subject(): Subject {
    const chosen = this.settings.text("file");
    return this.subjects.find(({ index }) => String(index) === chosen) ?? this.subjects[0];
  }

  /** Null while it is being read. */
  get site(): Site | null {
    return this.sites.current ? this.sites.result : null;
  }

  get modes(): ModeName[] {
    return modesOf(this.subject.info, this.site?.withoutMpi ?? false);
  }

  get grain(): Grain {
    const single = cellsOf(this.subject.info.rows, "ranks").count < 2;
    return this.settings.choice("cells", single ? ["threads", "ranks"] : ["ranks", "threads"]);
  }

  get cells(): Cells {
    return cellsOf(this.subject.info.rows, this.grain);
  }

  /** Whether what the next shot needs could not be read. */
  get failed(): boolean {
    return [this.sites, this.partners, this.frames].some(({ failed }) => failed);
  }

  get stalled(): boolean {
    return !this.frames.current && performance.now() - this.answeredAt > PATIENCE_MS;
  }

  /** Asks for the frame at the cursor, and returns the newest there is; null before the first. */
  shoot(): Shot | null {
    const { app, subject, grain, cells, settings } = this;
    const { state } = app.store;
    if (this.frames.current) this.answeredAt = performance.now();
    this.sites.want(subject.index);
    this.groups.want(subject.index);
    this.skipQuiet();
    this.frames.want(this.request());
    const [layout, frame] = [this.layout(), this.frames.result];
    if (!layout || frame?.request.file !== subject.index || frame.request.grain !== grain)
      return null;
    const look = this.look(layout);
    const { rows } = state;
    return {
      title: subject.name,
      rows: subject.info.rows,
      cells,
      layout,
      frame,
      look,
      pose: poseOf(settings, layout.shape, look.relief),
      colours: app.colours,
      groups: this.groups.result ?? [],
      decimals: decimalsFor(length(state.window) / 1000n),
      selected: rows?.file === subject.index ? cellsIn(cells, rows.begin, rows.end) : [0, 0],
      hovered: -1,
    };
  }

  request(): FrameRequest {
    const { app, subject, settings } = this;
    const { state } = app.store;
    const overlay = app.overlayOf(subject.index);
    return {
      file: subject.index,
      grain: this.grain,
      time: state.cursor,
      colourings: settings.panes.map((pane) =>
        colouringOf(pane, app.colours, state.window, subject.info),
      ),
      overlay:
        overlay === null ? null : { file: overlay, waits: state.waits, path: state.criticalPath },
      thorough: settings.flag("thorough"),
      soon: state.playing ? state.cursor + scale(SECOND, traceSpeed(state) * LEAD) : null,
    };
  }

  /** Where playing goes on after `frame`, if the user wants the quiet that follows it skipped. */
  landingAfter({ request, quietUntil }: Frame): Time | null {
    const longest = fromSeconds(Math.min(1e9, this.settings.quantity("skip", "time") ?? 0));
    if (longest <= 0n || quietUntil - request.time <= longest) return null;
    return quietUntil - (longest < 2n * LANDING ? longest / 2n : LANDING);
  }

  /** Selects the rows of a cell; with `extend`, also those between it and the selection. */
  select(cell: number, extend: boolean): void {
    const { store } = this.app;
    const [file, { firstRow, endRow }] = [this.subject.index, this.cells];
    const own = { file, begin: firstRow[cell], end: endRow[cell] };
    const { begin, end } = extend && store.state.rows?.file === file ? store.state.rows : own;
    store.set({
      rows:
        cell < 0 ? null : { file, begin: Math.min(begin, own.begin), end: Math.max(end, own.end) },
    });
  }

  private skipQuiet(): void {
    const { store } = this.app;
    const { playing, cursor, range } = store.state;
    const frame = this.frames.result;
    const landing =
      playing && frame && frame.request.time <= cursor ? this.landingAfter(frame) : null;
    if (landing !== null && cursor < landing)
      store.set({ cursor: range && landing > range.end ? range.end : landing });
  }

  /** Messages are read only for a layout that may come from them. */
  private askForPartners(site: Site): void {
    const { index: file, info } = this.subject;
    const kind = this.settings.text("layout");
    const asked = kind === "messages";
    if (this.stated?.site !== site)
      this.stated = { site, full: fullTopology(site, this.cells) >= 0 };
    const useful = asked || (!this.stated.full && kind !== "machine");
    this.partners.want(
      useful && info.messages + info.gaps.unmatched > 0 ? { file, grain: this.grain, asked } : null,
    );
  }

  private layout(): Layout | null {
    const { settings, subject, site } = this;
    if (!site) return null;
    this.askForPartners(site);
    if (!this.partners.current) return null;
    const partners = this.partners.result;
    const wish: LayoutWish = {
      kind: settings.text("layout"),
      sizes: parseSizes(settings.text("sizes")) ?? [],
      axes: [...settings.choice("axes", AXIS_ORDERS)].map((letter) =>
        AXIS_ORDERS[0].indexOf(letter),
      ),
      spacings: HARDWARE.map(({ key, gap }) => ({
        extents: parseSizes(settings.text(key)) ?? [],
        gap: Math.max(0, Math.min(100, settings.quantity(`${key}gap`) ?? gap)),
      })),
    };
    const key = JSON.stringify([wish, subject.index, this.grain, partners !== null]);
    if (this.laidOut?.key !== key)
      this.laidOut = {
        key,
        layout: layoutOf(wish, { ...site, partners }, subject.info.rows, this.cells),
      };
    return this.laidOut.layout;
  }

  private look({ shape, planes, labels }: Layout): Look {
    const { settings } = this;
    const background = settings.text("background");
    return {
      relief: settings.flag(
        "relief",
        shape === "solid" || (!labels && this.cells.count <= MOST_IN_RELIEF),
      ),
      outlines: settings.flag("outlines"),
      legend: settings.flag("legend", true),
      light: settings.numbers("light", USUAL_LIGHT),
      background: /^[\da-f]{6}$/i.test(background) ? `#${background}` : this.app.colours.panel,
      cuts: planes.map(({ length: count }, axis) =>
        settings
          .numbers(CUT_KEYS[axis], [0, count - 1])
          .map((plane) => Math.max(0, Math.min(count - 1, Math.round(plane)))),
      ),
    };
  }
}
