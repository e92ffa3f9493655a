/** The counter tracks under the lanes, for the selected row. */
import { cutText } from "../core/cut";
import { type Child, facts, h } from "../core/dom";
import { formatBytes, formatExact, formatQuantity, isBytes } from "../core/format";
import { Latest } from "../app/latest";
import { type Counter, type FileInfo, METER } from "../data/model";
import { rowTitle } from "./gutter";
import type { Pane } from "./pane";
import type { Track } from "./queries/counters";
import { clipped, font, type Scene, type Services } from "./scene";

const TRACK_HEIGHT = { usual: 62, least: 30 };
const MOST_TRACKS = 6;
const HEADING = 18;

interface Shown {
  readonly pane: Pane;
  readonly index: number;
  readonly counter: Counter;
  readonly data: Latest<Parameters<Services["ask"]["track"]>[0], Track | null>;
}

/** Whose readings a track shows, if there is any doubt. A meter reads for its process. */
function ownerOf({ rows }: FileInfo, row: number): string {
  if (rows.type[row] !== METER) return rows.count > 1 ? rowTitle(rows, row) : "";
  if (rows.rank[row] >= 0) return `Rank ${rows.rank[row]}`;
  return rows.process[rows.count - 1] > 0 ? rowTitle(rows, row) : "";
}

function counterText(counter: Counter, value: number): string {
  const unit = counter.unit === "#" ? "" : counter.unit;
  const amount = isBytes(unit) ? formatBytes(value) : `${formatQuantity(value)} ${unit}`.trimEnd();
  return amount + (counter.accumulated ? "/s" : "");
}

interface Reading {
  readonly counter: Counter;
  readonly value: number;
  /** Whether it is the highest of several in its pixel. */
  readonly varies: boolean;
}

export function describeReading({ counter, value, varies }: Reading): Child[] {
  const shown = counterText(counter, value);
  const precise = Number(value.toPrecision(12));
  const isRounded = !counter.accumulated && precise !== Number(value.toPrecision(3));
  return [
    h("b", "", counter.name),
    shown,
    isRounded && facts([["Exactly", formatExact(precise)]]),
    varies && h("p", "", "The highest reading here. Zoom in for the others."),
    counter.misdeclared && h("p", "", "Recorded as a running total, but its readings are not one."),
  ];
}

export class Tracks {
  private shown: Shown[] = [];
  private top = Infinity;
  private height = TRACK_HEIGHT.usual;

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
  ) {}

  /** Follows the settings, and returns the height that the tracks take of `room`. */
  update(room: number): number {
    const { app, ask, settings } = this.services;
    const wanted = this.panes.flatMap((pane) =>
      settings.numbers(`counters${pane.file.index}`).flatMap((index) => {
        const counter = pane.info.counters.at(index);
        const old = this.shown.find((track) => track.pane === pane && track.index === index);
        return old ?? (counter ? { pane, index, counter, data: new Latest(app, ask.track) } : []);
      }),
    );
    this.shown = wanted.slice(0, MOST_TRACKS);
    const cut = {
      how: "omitted",
      shown: MOST_TRACKS,
      total: wanted.length,
      what: "counters",
      rest: "turn one off to see the next",
    } as const;
    app.notice("counters", wanted.length > MOST_TRACKS ? cutText(cut) : null);
    this.height = Math.max(
      TRACK_HEIGHT.least,
      Math.min(TRACK_HEIGHT.usual, Math.floor(room / this.shown.length)),
    );
    return this.shown.length * this.height;
  }

  draw(scene: Scene, top: number): void {
    this.top = top;
    this.shown.forEach((track, i) => this.drawTrack(scene, track, top + i * this.height));
  }

  /** The counter and its value at a height and a fraction of the window. */
  at(y: number, fraction: number): Reading | null {
    const track =
      y >= this.top ? this.shown.at(Math.floor((y - this.top) / this.height)) : undefined;
    // The values of another window would lie at other times.
    const result = track?.data.current ? track.data.result : null;
    if (!track || !result) return null;
    const x = Math.floor(fraction * result.values.length);
    const value = result.values[x];
    return Number.isFinite(value)
      ? { counter: track.counter, value, varies: result.varies[x] > 0 }
      : null;
  }

  private drawTrack(scene: Scene, { pane, index, counter, data }: Shown, top: number): void {
    const { ink, colours, time, state } = scene;
    const file = pane.file.index;
    const row =
      state.rows?.file === file ? Math.min(state.rows.begin, pane.info.rows.count - 1) : null;
    data.want({ file, row, counter: index, span: state.window, width: Math.round(time.width) });
    const known = data.result?.values.filter(Number.isFinite) ?? new Float64Array();
    const [least, most] = [Math.min(0, ...known), Math.max(0, ...known)];
    const [ceiling, floor] = [top + HEADING + 2, top + this.height - 4];
    const missing = data.failed
      ? "not loaded"
      : data.result
        ? "no samples here; select another row"
        : "zoom in to see it";
    ink.fillStyle = colours.line;
    ink.fillRect(0, top, time.right, 1);
    ink.font = font(scene, 11);
    ink.textAlign = "left";
    ink.textBaseline = "middle";
    ink.fillStyle = colours.text;
    ink.fillText(
      [
        counter.name,
        ownerOf(pane.info, data.result?.row ?? row ?? 0),
        known.length === 0 && (data.current || data.failed) && missing,
      ]
        .filter(Boolean)
        .join(" · "),
      time.left + 5,
      top + 11,
    );
    if (!data.result || known.length === 0) return;
    ink.fillStyle = colours.muted;
    ink.textAlign = "right";
    ink.fillText(counterText(counter, most), time.left - 6, ceiling + 2, time.left - 10);
    ink.fillText(formatQuantity(least), time.left - 6, floor - 3);

    const { span, values } = data.result;
    const left = time.x(span.begin);
    const step = (time.x(span.end) - left) / values.length;
    const y = (value: number): number =>
      floor - ((value - least) / (most - least || 1)) * (floor - ceiling);
    const outline = new Path2D();
    outline.moveTo(left, y(0));
    for (let x = 0, end = 1; x < values.length; x = end++) {
      while (end < values.length && Object.is(values[end], values[x])) end++;
      const height = y(Number.isFinite(values[x]) ? values[x] : 0);
      outline.lineTo(left + x * step, height);
      outline.lineTo(left + end * step, height);
    }
    outline.lineTo(left + values.length * step, y(0));
    clipped(scene, { left: time.left, right: time.right, top, bottom: floor + 1 }, () => {
      ink.fillStyle = colours.accent + "99";
      ink.fill(outline);
    });
  }
}
