/** Lays out the panels of a chart, and draws their axes and contents. */
import { formatBytes, formatDuration, plural } from "../core/format";
import type { Colours } from "../core/palette";
import type { State } from "../core/state";
import { timeOf } from "../core/time";
import type { FileInfo } from "../data/model";
import { drawAxis, roundStep } from "../timeline/axis";
import { lanesOf } from "../timeline/lanes";
import { AXIS_HEIGHT, type Rect, TimeScale } from "../timeline/layout";
import { clipped, fitText, font, type InkScene } from "../timeline/scene";
import { operationColours, OPERATIONS } from "./colours";
import { type ChartKind, LAYERS, type Range } from "./model";
import type { Chart } from "./queries/chart";
import type { LayerPhases, Phase } from "./queries/phases";
import type { Survey } from "./queries/survey";

const LEFT = 92;
const RIGHT = 14;
const TITLE_HEIGHT = 24;
const BOTTOM = 8;
const TALLEST_LINE = 60;
const LABEL_SPACING = { across: 100, down: 22 };

export interface Panel extends Rect {
  /** Its layer or operation; -1 for all. */
  readonly index: number;
  readonly title: string;
}

export function rankOf({ rows }: FileInfo, lane: number): number {
  const rank = rows.rank[lanesOf(rows, "processes").firstRow[lane]];
  return rank >= 0 ? rank : lane;
}

/** A sample would show gaps and idle OSTs that are none. */
export function needsAll(kind: ChartKind): boolean {
  return kind.y === null || kind.x === "bytes";
}

/** The panels that have something to show. */
export function panelsOf(
  kind: ChartKind,
  survey: Survey,
  busy: boolean,
): Pick<Panel, "index" | "title">[] {
  if (busy) return [{ index: -1, title: "Time in requests of any kind, to any file" }];
  if (kind.y === "ost" && survey.osts.length === 0) return [];
  if (needsAll(kind) && survey.share < 1) return [];
  const posix = survey.totals[1];
  if (kind.panels === "posix") return [{ index: 0, title: "POSIX" }];
  if (kind.panels === "operations")
    return OPERATIONS.flatMap((name, index) =>
      posix[index].requests > 0 ? { index, title: `POSIX ${name.toLowerCase()}s` } : [],
    );
  return LAYERS.flatMap((title, index) =>
    survey.totals[index].some((total) => total.requests > 0) ? { index, title } : [],
  );
}

/** Multiples of a power of two, `least` or more apart. */
function byteTicks([from, to]: Range, least: number): number[] {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(least)));
  return Array.from(
    { length: Math.floor(to / step) - Math.ceil(from / step) + 1 },
    (_, i) => (Math.ceil(from / step) + i) * step,
  );
}

/** Three digits cannot tell apart close offsets, so those are written in full. */
function offsetText(value: number, [from, to]: Range): string {
  return to - from > to / 20 ? formatBytes(value) : String(value);
}

export class Plot {
  readonly time: TimeScale;
  readonly panels: Panel[];
  readonly panelHeight: number;

  /** `x` and `y` are the values on screen; `x` counts only if it is not time. */
  constructor(
    readonly kind: ChartKind,
    private readonly info: FileInfo,
    readonly survey: Survey,
    shown: Pick<Panel, "index" | "title">[],
    size: { width: number; height: number },
    private readonly state: State,
    readonly x: Range,
    readonly y: Range,
  ) {
    const { left, right } = (this.time = new TimeScale(
      state.window,
      LEFT,
      Math.round(size.width) - RIGHT,
    ));
    const room =
      Math.floor((size.height - AXIS_HEIGHT - BOTTOM) / Math.max(1, shown.length)) - TITLE_HEIGHT;
    const height = (this.panelHeight = Math.max(
      1,
      kind.y === "offset" ? room : Math.min(room, Math.round(TALLEST_LINE * (y[1] - y[0]))),
    ));
    this.panels = shown.map((panel, i) => {
      const top = AXIS_HEIGHT + i * (height + TITLE_HEIGHT) + TITLE_HEIGHT;
      return { ...panel, left, right, top, bottom: top + height };
    });
  }

  panelAt(y: number): Panel | undefined {
    return this.panels.find((panel) => y >= panel.top && y < panel.bottom);
  }

  /** The line or offset at a height. */
  valueAt(panel: Panel, y: number): number {
    const fraction = (y - panel.top) / this.panelHeight;
    return (
      this.y[0] + (this.kind.y === "offset" ? 1 - fraction : fraction) * (this.y[1] - this.y[0])
    );
  }

  tickX(tick: number): number {
    return this.time.x(timeOf(this.info.clock, BigInt(Math.round(tick))));
  }

  /** Draws the axes, then has `fill` draw inside each panel. */
  draw(
    ink: CanvasRenderingContext2D,
    colours: Colours,
    fill: (scene: InkScene, panel: Panel) => void,
  ): void {
    const scene = { ink, colours, state: this.state, time: this.time };
    ink.textBaseline = "middle";
    if (this.kind.x === "time") drawAxis(scene);
    else this.drawByteAxis(scene);
    for (const panel of this.panels) {
      ink.font = font(scene, 12, 600);
      [ink.fillStyle, ink.textAlign] = [colours.text, "left"];
      ink.fillText(panel.title, panel.left + 6, panel.top - 10);
      ink.fillStyle = colours.background;
      ink.fillRect(panel.left, panel.top, this.time.width, this.panelHeight);
      this.drawLabels(scene, panel);
      clipped(scene, panel, () => fill(scene, panel));
    }
  }

  /** The chart may be of another window, until the new one arrives. */
  drawChart(
    { ink }: InkScene,
    panel: Panel,
    { args, busy }: Chart,
    image: CanvasImageSource,
  ): void {
    const { span } = args.scope;
    const [left, right] =
      this.kind.x === "time"
        ? [this.time.x(span.begin), this.time.x(span.end)]
        : args.x.map((value) => this.valueX(value));
    const [top, bottom] = (busy ?? args.y)
      .map((value) => this.valueY(panel, value))
      .sort((a, b) => a - b);
    ink.imageSmoothingEnabled = false;
    ink.drawImage(image, left, top, right - left, bottom - top);
  }

  drawLoad({ ink, colours }: InkScene, panel: Panel): void {
    ink.fillStyle = operationColours(colours)[panel.index];
    this.survey.osts.forEach(({ bytes }, line) => {
      const [top, bottom] = [this.valueY(panel, line), this.valueY(panel, line + 1)];
      const start = Math.max(panel.left, this.valueX(0));
      ink.fillRect(
        start,
        top,
        Math.min(panel.right, this.valueX(bytes[panel.index])) - start,
        Math.max(1, 0.85 * (bottom - top)),
      );
    });
  }

  /** A phase that reads and writes is split by its bytes, reads on top. */
  drawPhases(scene: InkScene, panel: Panel, { phases }: LayerPhases): void {
    const { ink } = scene;
    const [read, write] = operationColours(scene.colours);
    ink.font = font(scene, 11);
    ink.textAlign = "left";
    for (const phase of phases) {
      const [left, width] = this.extentOf(phase, panel);
      const reading =
        phase.bytes[0] + phase.bytes[1] > 0
          ? phase.bytes[0] / (phase.bytes[0] + phase.bytes[1])
          : 1 - phase.slowest.operation;
      ink.fillStyle = read;
      ink.fillRect(left, panel.top, width, reading * this.panelHeight);
      ink.fillStyle = write;
      ink.fillRect(left, panel.bottom, width, (reading - 1) * this.panelHeight);
      if (width < 50) continue;
      ink.fillStyle = scene.colours.panel;
      const lines = [
        formatDuration((phase.end - phase.begin) / Number(this.info.clock.ticksPerSecond)),
        plural(phase.requests, "request"),
      ];
      lines.forEach((text, i) =>
        ink.fillText(fitText(ink, text, width - 10), left + 6, panel.top + 12 + 14 * i),
      );
    }
  }

  extentOf(phase: Phase, panel: Panel): [number, number] {
    const left = Math.max(panel.left - 2, this.tickX(phase.begin));
    return [left, Math.max(2, Math.min(panel.right, this.tickX(phase.end)) - left)];
  }

  /** A ring where each phase's first request ends, a dot where its last does; a bar by each overloaded rank. */
  drawStragglers(
    { ink, colours }: InkScene,
    panel: Panel,
    { phases }: LayerPhases,
    overloaded: readonly number[],
  ): void {
    ink.lineWidth = 1.5;
    for (const phase of phases) {
      if (phase.fastest.lane === phase.slowest.lane && phase.requests === 1) continue;
      for (const [request, inner, outer] of [
        [phase.fastest, colours.panel, colours.text],
        [phase.slowest, colours.text, colours.panel],
      ] as const) {
        if (this.tickX(request.end) > panel.right + 1) continue;
        [ink.fillStyle, ink.strokeStyle] = [inner, outer];
        ink.beginPath();
        ink.arc(
          Math.min(panel.right - 3, this.tickX(request.end)),
          this.valueY(panel, request.lane + 0.5),
          5,
          0,
          2 * Math.PI,
        );
        ink.fill();
        ink.stroke();
      }
    }
    ink.fillStyle = colours.waits;
    for (const lane of overloaded) {
      const top = this.valueY(panel, lane);
      ink.fillRect(panel.left, top, 5, Math.max(2, this.valueY(panel, lane + 1) - top));
    }
  }

  private valueX(value: number): number {
    return this.time.left + ((value - this.x[0]) / (this.x[1] - this.x[0])) * this.time.width;
  }

  private valueY(panel: Panel, value: number): number {
    const pixels = ((value - this.y[0]) / (this.y[1] - this.y[0])) * this.panelHeight;
    return this.kind.y === "offset" ? panel.bottom - pixels : panel.top + pixels;
  }

  private drawByteAxis(scene: InkScene): void {
    const { ink, colours } = scene;
    ink.font = font(scene, 11);
    ink.fillStyle = colours.line;
    ink.fillRect(0, AXIS_HEIGHT - 1, this.time.right, 1);
    [ink.fillStyle, ink.textAlign] = [colours.muted, "center"];
    for (const value of byteTicks(
      this.x,
      ((this.x[1] - this.x[0]) * LABEL_SPACING.across) / this.time.width,
    )) {
      const x = Math.round(this.valueX(value));
      ink.fillRect(x, AXIS_HEIGHT - 6, 1, 5);
      if (x < this.time.right - 20) ink.fillText(offsetText(value, this.x), x, 12);
    }
  }

  private drawLabels(scene: InkScene, panel: Panel): void {
    const { ink } = scene;
    const least = ((this.y[1] - this.y[0]) * LABEL_SPACING.down) / this.panelHeight;
    const label = (text: string, value: number): void => {
      const y = this.valueY(panel, value);
      if (y < panel.top || y > panel.bottom) return;
      ink.fillText(text, panel.left - 8, y, panel.left - 12);
      ink.fillRect(panel.left - 4, Math.round(y), 4, 1);
    };
    ink.font = font(scene, 11);
    [ink.fillStyle, ink.textAlign] = [scene.colours.muted, "right"];
    if (this.kind.y === "offset")
      for (const value of byteTicks(this.y, 1.5 * least)) label(offsetText(value, this.y), value);
    if (this.kind.y !== "rank" && this.kind.y !== "ost") return;
    const step = Number(roundStep(BigInt(Math.ceil(least))));
    for (let line = Math.floor(this.y[0] / step) * step; line < this.y[1]; line += step) {
      label(
        this.kind.y === "ost"
          ? `OST ${this.survey.osts[line]?.ost ?? ""}`
          : `Rank ${rankOf(this.info, line)}`,
        line + 0.5,
      );
    }
  }
}
