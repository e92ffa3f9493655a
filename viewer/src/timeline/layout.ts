/** Where things lie on the timeline's canvas, in CSS pixels. */
import { fractionOf, type Span, type Time, timeAt } from "../core/time";
import type { Lanes } from "./lanes";
import type { Scroll } from "./settings";

export const AXIS_HEIGHT = 26;
export const FRAME_HEIGHT = 18;
const TALLEST_LANE = 44;
const STACK_MARGIN = 4;

export interface Rect {
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

/** The horizontal axis. */
export class TimeScale {
  readonly width: number;

  constructor(
    readonly window: Span,
    readonly left: number,
    readonly right: number,
  ) {
    this.width = right - left;
  }

  x(time: Time): number {
    return this.left + fractionOf(this.window, time) * this.width;
  }

  fraction(x: number): number {
    return Math.min(1, Math.max(0, (x - this.left) / this.width));
  }

  time(x: number): Time {
    return timeAt(this.window, this.fraction(x));
  }
}

/** Room under a lane for the call stack of its row. */
export interface Opening {
  readonly lane: number;
  readonly frames: number;
}

export function heightOf(opening: Opening): number {
  return opening.frames * FRAME_HEIGHT + 2 * STACK_MARGIN;
}

/** The vertical axis of one file. */
export class LaneScale {
  readonly laneHeight: number;
  /** Pixels hidden above the pane, and the most that can be. */
  readonly scrolled: number;
  readonly overflow: number;
  readonly height: number;
  /** The lanes on screen. */
  readonly first: number;
  readonly end: number;

  /** `openings` are in order of lane. */
  constructor(
    readonly lanes: Lanes,
    readonly openings: readonly Opening[],
    scroll: Scroll | null,
    readonly top: number,
    readonly bottom: number,
  ) {
    const height = (this.height = Math.max(1, bottom - top));
    const opened = openings.reduce((sum, opening) => sum + heightOf(opening), 0);
    const fitting = Math.max(height - opened, 0.4 * height) / lanes.calling;
    this.laneHeight = Math.min(
      TALLEST_LANE,
      Math.max(fitting, scroll ? height / scroll.visible : 0),
    );
    this.overflow = Math.max(0, lanes.count * this.laneHeight + opened - height);
    this.scrolled = Math.min(this.overflow, (scroll?.top ?? 0) * this.laneHeight);
    this.first = Math.floor(this.at(top).lane);
    this.end = Math.max(this.first + 1, Math.ceil(this.at(bottom).lane));
  }

  /** The top of a lane, or a place inside it. */
  y(lane: number): number {
    let y = this.top - this.scrolled + lane * this.laneHeight;
    for (const opening of this.openings) if (opening.lane + 1 <= lane) y += heightOf(opening);
    return y;
  }

  /** The top and bottom of a row's lane. */
  ofRow(row: number): [number, number] {
    const top = this.y(this.lanes.ofRow[Math.min(row, this.lanes.ofRow.length - 1)]);
    return [top, top + this.laneHeight];
  }

  /** The same for each run of lanes with any of these rows. Of sorted lanes, only those on screen. */
  ofRows(firstRow: number, endRow: number): [number, number][] {
    const { lanes } = this;
    if (!lanes.values) return [[this.ofRow(firstRow)[0], this.ofRow(endRow - 1)[1]]];
    const runs: [number, number][] = [];
    for (let lane = this.first, before = NaN; lane < this.end; lane++) {
      if (lanes.firstRow[lane] >= endRow || lanes.endRow[lane] <= firstRow) continue;
      if (lane !== before + 1) runs.push([this.y(lane), 0]);
      runs[runs.length - 1][1] = this.y(lane) + this.laneHeight;
      before = lane;
    }
    return runs;
  }

  stackTop(opening: Opening): number {
    return this.y(opening.lane) + this.laneHeight + STACK_MARGIN;
  }

  /** The nearest lane, with its fraction; and the depth if `y` is in that lane's call stack. */
  at(y: number): { lane: number; depth: number } {
    let inLanes = y - this.top + this.scrolled;
    for (const opening of this.openings) {
      const below = inLanes - (opening.lane + 1) * this.laneHeight;
      if (below < 0) break;
      if (below < heightOf(opening))
        return {
          lane: opening.lane + 0.5,
          depth: Math.max(0, Math.floor((below - STACK_MARGIN) / FRAME_HEIGHT)),
        };
      inLanes -= heightOf(opening);
    }
    return {
      lane: Math.max(0, Math.min(this.lanes.count - 1e-6, inLanes / this.laneHeight)),
      depth: Infinity,
    };
  }

  /** The runs of visible lanes between openings; `origin` is where lane 0 would be if the run went on. */
  bands(): { origin: number; top: number; bottom: number }[] {
    const cuts = [0, ...this.openings.map((opening) => opening.lane + 1), this.lanes.count];
    return cuts
      .slice(1)
      .map((end, i) => {
        const origin = this.y(cuts[i]) - cuts[i] * this.laneHeight;
        return {
          origin,
          top: Math.max(this.top, this.y(cuts[i])),
          bottom: Math.min(this.bottom, origin + end * this.laneHeight),
        };
      })
      .filter((band) => band.top < band.bottom);
  }

  /** Taller or shorter lanes, with what is at `y` staying there. Null once all lanes fit. */
  zoomed(factor: number, y: number): Scroll | null {
    const laneHeight = Math.min(TALLEST_LANE, this.laneHeight / factor);
    const { lane } = this.at(y);
    const visible = this.height / laneHeight;
    const top = Math.max(0, (this.scrolled + lane * (laneHeight - this.laneHeight)) / laneHeight);
    return factor > 1 && this.overflow === 0 ? null : { top, visible };
  }

  moved(pixels: number): Scroll | null {
    if (this.overflow === 0) return null;
    return {
      top: Math.max(0, Math.min(this.overflow, this.scrolled + pixels)) / this.laneHeight,
      visible: this.height / this.laneHeight,
    };
  }
}
