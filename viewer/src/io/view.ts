/** The I/O tab: the requests of a Darshan log's trace, by time, rank, offset and storage target. */
import "./io.css";
import { cutNote } from "../core/cut";
import {
  button,
  type Child,
  refill,
  h,
  icon,
  paintOn,
  press,
  select,
  Size,
  swatch,
  toggle,
} from "../core/dom";
import { formatBytes } from "../core/format";
import type { Colours } from "../core/palette";
import type { State } from "../core/state";
import { timeOf, widened } from "../core/time";
import type { App, OpenFile, View, ViewDefinition } from "../app/view";
import { Latest } from "../app/latest";
import type { FileInfo } from "../data/model";
import { lanesOf } from "../timeline/lanes";
import { TimeScale } from "../timeline/layout";
import type { InkScene } from "../timeline/scene";
import { Changes } from "../timeline/side";
import { drawNotLoaded } from "../timeline/unknown";
import { legendOf } from "./colours";
import { type Axis, Controls } from "./controls";
import {
  type ChartKind,
  type ChartName,
  CHARTS,
  type Measure,
  type Range,
  type Scope,
} from "./model";
import { needsAll, type Panel, panelsOf, Plot } from "./plot";
import type { ioQueries } from "./queries";
import type { Chart, ChartArgs, Hit } from "./queries/chart";
import type { LayerPhases, Phase } from "./queries/phases";
import type { Survey } from "./queries/survey";
import {
  describeOst,
  describePhase,
  describeRequest,
  listFiles,
  type Listing,
  listPhases,
  listTotals,
  sampleOf,
} from "./words";

const NARROWEST = 150;

type Log = OpenFile & { info: FileInfo };

function isLog(file: OpenFile): file is Log {
  return file.kind === "darshan" && file.info !== null;
}

/** Empty if the chart has something to show. */
function whyEmpty(kind: ChartKind, survey: Survey, busy: boolean, panels: number): string {
  if (survey.share < 1 && needsAll(kind))
    return "This chart needs every request. Zoom in, or read them all.";
  if (survey.fileCount === 0 && !busy) return "There are no requests to such files in this time.";
  if (panels > 0) return "";
  return kind.y === "ost"
    ? "These files have no Lustre layout in the log."
    : "There are no POSIX requests here.";
}

class IoView implements View {
  private readonly logs: Log[];
  private readonly controls: Controls;
  private readonly canvas = h("canvas", "requests");
  private readonly size: Size;
  private readonly cursor = h("div", "cursor");
  private readonly nothing = h("p", "empty");
  private readonly side = h("aside", "side details");
  private readonly legend = h("footer", "legend");
  private readonly filter = Object.assign(h("input"), {
    type: "search",
    placeholder: "Filter files",
    ariaLabel: "Filter files",
    spellcheck: false,
  });
  private readonly charts = new Map<ChartName, HTMLElement>();
  private readonly chooser: HTMLSelectElement;
  private readonly stragglers = toggle("Stragglers", () =>
    this.controls.set({ stragglers: this.controls.get("stragglers") ? null : "1" }),
  );
  private readonly survey: Latest<Scope & { listed: number }, Survey>;
  /** Of the whole run. */
  private readonly run: Latest<Scope & { listed: number }, Survey>;
  private readonly chart: Latest<ChartArgs, Chart>;
  private readonly phases: Latest<Scope, LayerPhases[] | null>;
  private readonly hit: Latest<Parameters<typeof ioQueries.hit>[1], Hit | null>;
  private readonly images: HTMLCanvasElement[] = [];
  private plot: Plot | null = null;
  private pointer: PointerEvent | null = null;
  private readonly changes = new Changes();
  private readonly listed = { files: 30, phases: 8 };

  constructor(
    root: HTMLElement,
    private readonly app: App,
  ) {
    const ask = app.data.queries<typeof ioQueries>("io");
    this.controls = new Controls(app.store);
    this.logs = app.files.filter(isLog);
    this.survey = new Latest(app, ask.survey);
    this.run = new Latest(app, ask.survey);
    this.phases = new Latest(app, ask.phases);
    this.hit = new Latest(app, ask.hit);
    this.chart = new Latest(app, ask.chart, ({ panels }) => {
      panels.forEach((image, i) => {
        // A new canvas for each picture would keep its memory until the collector comes.
        const canvas = (this.images[i] ??= h("canvas"));
        [canvas.width, canvas.height] = [image?.width ?? 1, image?.height ?? 1];
        if (image) canvas.getContext("2d")?.putImageData(image, 0, 0);
      });
    });
    for (const name of Object.keys(CHARTS) as ChartName[]) {
      this.charts.set(
        name,
        toggle(CHARTS[name].label, () => this.controls.set({ chart: name, x: null, y: null })),
      );
    }
    this.chooser = select(
      "Log",
      this.logs.map(({ index, name }) => [String(index), name]),
      (log) => this.controls.set({ log, files: null, all: null, x: null, y: null }),
    );
    this.chooser.hidden = this.logs.length < 2;
    this.filter.addEventListener("input", () =>
      this.controls.set({ files: this.filter.value || null }),
    );
    const area = h("div", "plot", this.canvas, this.cursor, this.nothing);
    this.size = new Size(area, () => app.redraw());
    const search = h("div", "search", h("label", "", icon("search"), this.filter));
    root.append(
      h("div", "toolbar", search, this.chooser, ...this.charts.values(), this.stragglers),
      h("div", "workspace", area, this.side),
      this.legend,
    );
    this.listen();
  }

  draw(state: State): void {
    const { colours } = this.app;
    const [name, log] = [this.name, this.log];
    const kind: ChartKind = CHARTS[name];
    const markable = kind.x === "time" && kind.y === "rank";
    const marked = markable && Boolean(this.controls.get("stragglers"));
    const scope = {
      file: log.index,
      span: state.window,
      filter: this.controls.get("files"),
      readAll: Boolean(this.controls.get("all")),
    };
    for (const [other, element] of this.charts) press(element, other === name);
    press(this.stragglers, marked);
    this.stragglers.disabled = !markable;
    this.chooser.value = String(log.index);
    if (this.filter.value !== scope.filter) this.filter.value = scope.filter;
    this.survey.want({ ...scope, listed: this.listed.files });
    this.run.want({ ...scope, span: this.app.store.extent, listed: 0 });
    this.phases.want(marked || name === "phases" ? scope : null);
    const survey = this.survey.result;
    if (this.size.width < NARROWEST) return;
    if (survey?.file !== log.index) return this.drawBlank(state);

    const { result } = this.chart;
    const chart =
      result?.args.chart === name && result.args.scope.file === log.index ? result : null;
    const shown = panelsOf(kind, survey, Boolean(chart?.busy));
    const plot = (this.plot = new Plot(
      kind,
      log.info,
      survey,
      shown,
      this.size,
      state,
      this.visible("x", kind.x, survey),
      this.visible("y", kind.y, survey),
    ));
    const ofRequests = kind.y !== null && kind.x !== "bytes";
    const [width, height] = [plot.time.width, plot.panelHeight].map((pixels) =>
      Math.round(pixels * Math.min(2, devicePixelRatio)),
    );
    const palette = [...legendOf(kind, colours).map(([, colour]) => colour), colours.muted];
    const osts = kind.y === "ost" ? survey.osts.map(({ ost }) => ost) : [];
    this.chart.want(
      ofRequests
        ? { scope, chart: name, width, height, x: plot.x, y: plot.y, osts, colours: palette }
        : null,
    );

    plot.draw(paintOn(this.canvas, this.size.width, this.size.height), colours, (scene, panel) =>
      this.fillPanel(scene, panel, plot, chart),
    );
    this.moveCursor(state);
    this.write(plot, colours, Boolean(chart?.busy), marked);
    const tip = this.pointer ? this.describe(plot, chart, this.pointer) : [];
    this.app.tooltip(tip.length > 0 ? this.pointer : null, ...tip);
  }

  moveCursor({ cursor, window }: State): void {
    this.cursor.hidden =
      this.plot?.kind.x !== "time" || cursor < window.begin || cursor > window.end;
    if (this.plot) this.cursor.style.translate = `${Math.round(this.plot.time.x(cursor))}px`;
  }

  key({ key }: KeyboardEvent): boolean {
    if (key === "0") this.controls.set({ x: null, y: null });
    if (key === "/") this.filter.select();
    return key === "/" || (this.plot !== null && this.controls.key(key.toLowerCase(), this.plot));
  }

  hide(): void {
    this.pointer = null;
  }

  private get name(): ChartName {
    return Object.hasOwn(CHARTS, this.controls.get("chart"))
      ? (this.controls.get("chart") as ChartName)
      : "operation";
  }

  private get log(): Log {
    return (
      this.logs.find(({ index }) => String(index) === this.controls.get("log")) ?? this.logs[0]
    );
  }

  private visible(axis: Axis, measure: Measure | null, { endOffset, osts }: Survey): Range {
    if (measure === null || measure === "time") return [0, 1];
    const most = {
      rank: lanesOf(this.log.info.rows, "processes").count,
      offset: endOffset,
      ost: osts.length,
      bytes: 1.05 * Math.max(...osts.flatMap(({ bytes }) => bytes)),
    }[measure];
    const [from, to] = this.controls.part(axis).map((fraction) => fraction * Math.max(1, most));
    return to - from >= 1 ? [from, to] : [Math.max(0, to - 1), Math.max(1, to)];
  }

  /** Before the first survey of a log, and after a failed one. */
  private drawBlank(state: State): void {
    const { width, height } = this.size;
    const scene = {
      ink: paintOn(this.canvas, width, height),
      colours: this.app.colours,
      state,
      time: new TimeScale(state.window, 0, width),
    };
    if (this.survey.failed) drawNotLoaded(scene, { left: 0, top: 0, right: width, bottom: height });
    this.plot = null;
    this.changes.in(null);
    this.nothing.textContent = "";
    refill(this.side);
    refill(this.legend, h("output", "", this.survey.failed ? "Not loaded" : "Loading…"));
  }

  private listing(list: keyof typeof this.listed): Listing {
    return {
      shown: this.listed[list],
      grow: (shown) => {
        this.listed[list] = shown;
        this.app.redraw();
      },
    };
  }

  private fillPanel(scene: InkScene, panel: Panel, plot: Plot, chart: Chart | null): void {
    const phases = this.phases.result?.[panel.index];
    if (chart) plot.drawChart(scene, panel, chart, this.images[Math.max(0, panel.index)]);
    if (plot.kind.x === "bytes") plot.drawLoad(scene, panel);
    if (phases && plot.kind.y === null) plot.drawPhases(scene, panel, phases);
    if (phases && plot.kind.y === "rank")
      plot.drawStragglers(scene, panel, phases, this.run.result?.overloaded ?? []);
    if (this.chart.failed || this.phases.failed) drawNotLoaded(scene, panel);
  }

  /** The side panel, the legend, and why a chart is empty. */
  private write(
    { kind, survey, panels }: Plot,
    colours: Colours,
    busy: boolean,
    marked: boolean,
  ): void {
    const { store } = this.app;
    const [phases, run] = [this.phases.result, this.run.result];
    const readAll = Boolean(this.controls.get("all"));
    const queries = [this.survey, this.chart, this.phases];
    const trouble = queries.some(({ failed }) => failed)
      ? "Not loaded"
      : queries.some(({ overdue }) => overdue)
        ? "Loading…"
        : "";
    if (
      !this.changes.in(
        kind,
        survey,
        run,
        phases,
        colours,
        busy,
        marked,
        readAll,
        trouble,
        this.listed.phases,
      )
    )
      return;
    const { info } = this.log;
    const zoomTo = ({ begin, end }: Phase): void => {
      const span = {
        begin: timeOf(info.clock, BigInt(begin)),
        end: timeOf(info.clock, BigInt(end)),
      };
      store.jump(() => store.set({ window: widened(span, 0.1) }));
    };
    refill(
      this.side,
      listTotals(info, colours, survey, run?.file === survey.file ? run : null),
      ...listPhases(info, phases ?? [], this.listing("phases"), zoomTo),
      listFiles(survey, this.listing("files"), (name) =>
        this.controls.set({ files: this.controls.get("files") === name ? null : name }),
      ),
    );

    const entries = busy ? [["In a request", colours.muted]] : legendOf(kind, colours);
    const sampled = survey.share < 1;
    const lacksPhases = (marked || kind.y === null) && run !== null && run.share < 1;
    const bytes = lacksPhases ? run.bytes : survey.bytes;
    const whole = info.gaps.missing ? "Only the traced requests count" : "Every request counts";
    refill(
      this.legend,
      ...entries.map(([name, colour]) => h("span", "", swatch(colour), name)),
      phases && kind.y === "rank" && h("span", "", "○ ends first in its phase", "  ● ends last"),
      h("output", "", trouble || (sampled ? "" : whole)),
      sampled &&
        cutNote({ ...sampleOf(survey, busy ? "estimated" : "sampled"), rest: "zoom in for all" }),
      (sampled || lacksPhases || readAll) &&
        button(readAll ? "Sample when many" : `Read all ${formatBytes(bytes)}`, () =>
          this.controls.set({ all: readAll ? null : "1" }),
        ),
    );
    this.nothing.textContent = lacksPhases
      ? "Phases and their stragglers need every request of the run. Read them all."
      : whyEmpty(kind, survey, busy, panels.length);
  }

  private describe(
    plot: Plot,
    chart: Chart | null,
    { offsetX: x, offsetY: y }: PointerEvent,
  ): Child[] {
    const { info } = this.log;
    const panel = x >= plot.time.left ? plot.panelAt(y) : undefined;
    if (!panel) return [];
    if (plot.kind.x === "bytes")
      return describeOst(plot.survey.osts[Math.floor(plot.valueAt(panel, y))]);
    if (plot.kind.y === null) {
      const phase = this.phases.result?.[panel.index]?.phases.find((candidate) => {
        const [left, width] = plot.extentOf(candidate, panel);
        return x >= left - 1 && x <= left + width + 1;
      });
      return phase ? describePhase(info, phase) : [];
    }
    if (!chart) return [];
    const { args } = chart;
    this.hit.want({
      args,
      panel: panel.index,
      x: plot.time.fraction(x) * args.width,
      y: ((y - panel.top) / plot.panelHeight) * args.height,
    });
    return this.hit.result ? describeRequest(info, this.app.colours, this.hit.result) : [];
  }

  private listen(): void {
    const point = (event: PointerEvent | null): void => {
      this.pointer = event;
      this.app.redraw();
    };
    this.canvas.addEventListener("pointermove", (event) => point(event.buttons ? null : event));
    this.canvas.addEventListener("pointerleave", () => point(null));
    this.canvas.addEventListener(
      "wheel",
      (event) => this.plot && this.controls.wheel(event, this.plot),
      {
        passive: false,
      },
    );
    this.canvas.addEventListener(
      "pointerdown",
      (event) => this.plot && this.controls.grab(event, this.plot),
    );
  }
}

export const ioView: ViewDefinition = {
  id: "io",
  label: "I/O",
  timed: true,
  help: [
    ["Wheel", "Zoom across; over the labels or with Alt, up and down"],
    ["Drag", "Pan"],
    ["E  Q", "Zoom in and out, up and down"],
    ["↑  ↓", "Scroll up and down"],
    ["/", "Filter the files"],
  ],
  available: (files) => files.some(isLog),
  leads: (files) => files.every((file) => file.kind === "darshan"),
  create: (root, app) => new IoView(root, app),
};
