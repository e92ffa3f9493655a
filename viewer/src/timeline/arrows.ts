/** The message lines of one file. */
import { Latest } from "../app/latest";
import { rowsOf } from "./lanes";
import type { LaneScale, Rect, TimeScale } from "./layout";
import type { Line, Lines } from "./queries/messages";
import type { Scene, Services } from "./scene";

/** Unless asked for, lines are drawn only between lanes that can be told apart. */
const THINNEST_LANE = 5;
const MOST_HEADS = 600;
const HEAD = 6;
const REACH = 4;

type Ends = [number, number, number, number];

export class Arrows {
  private readonly data: Latest<Parameters<Services["ask"]["messages"]>[0], Lines | null>;

  constructor(
    private readonly services: Services,
    private readonly file: number,
  ) {
    this.data = new Latest(services.app, services.ask.messages);
  }

  get lines(): readonly Line[] | null {
    return this.data.result?.lines ?? null;
  }

  /** What the legend says in place of a count, if anything. */
  get shortfall(): string {
    const { result, failed } = this.data;
    if (failed) return "messages not loaded";
    return !result
      ? "zoom in for messages"
      : result.hasUnmatched
        ? ""
        : "zoom in for messages with one end";
  }

  draw(scene: Scene, scale: LaneScale, area: Rect, budget: number): void {
    const mode = this.services.settings.messages;
    const wanted = mode === "all" || (mode === "auto" && scale.laneHeight >= THINNEST_LANE);
    const [firstRow, endRow] = rowsOf(scale.lanes, scale.first, scale.end);
    this.data.want(
      wanted
        ? {
            file: this.file,
            span: scene.state.window,
            firstRow,
            endRow,
            dense: mode === "all",
            budget,
          }
        : null,
    );
    const count = this.lines?.length ?? 0;
    const ends: number[] = [];
    this.place(scene.time, scale, (_, [x0, y0, x1, y1]) => {
      ends.push(x0, y0, x1, y1);
      const size = Math.hypot(x1 - x0, y1 - y0);
      if (count > MOST_HEADS || size < HEAD) return;
      const [dx, dy] = [((x1 - x0) * HEAD) / size, ((y1 - y0) * HEAD) / size];
      ends.push(
        x1,
        y1,
        x1 - dx - 0.4 * dy,
        y1 - dy + 0.4 * dx,
        x1,
        y1,
        x1 - dx + 0.4 * dy,
        y1 - dy - 0.4 * dx,
      );
    });
    scene.renderer.lines(
      ends,
      scene.colours.text,
      Math.max(0.15, Math.min(0.8, 7 / Math.sqrt(count))),
      area,
    );
  }

  /** The line that passes a point. */
  at(time: TimeScale, scale: LaneScale, x: number, y: number): Line | null {
    let [nearest, least]: [Line | null, number] = [null, REACH];
    this.place(time, scale, (line, [x0, y0, x1, y1]) => {
      const [dx, dy] = [x1 - x0, y1 - y0];
      const along = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)));
      const distance = Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
      if (distance < least) [nearest, least] = [line, distance];
    });
    return nearest;
  }

  /** The time that the lines' ends are given in. */
  get span(): Lines["span"] | undefined {
    return this.data.result?.span;
  }

  private place(time: TimeScale, scale: LaneScale, visit: (line: Line, ends: Ends) => void): void {
    const { result } = this.data;
    if (!result) return;
    const [left, right] = [time.x(result.span.begin), time.x(result.span.end)];
    const middle = (row: number): number => scale.y(scale.lanes.ofRow[row] + 0.5);
    // The GPU's floats cannot place an end that lies millions of pixels away.
    const near = (x: number): number => Math.max(time.left - 20, Math.min(time.right + 20, x));
    for (const line of result.lines) {
      const [x0, x1] = [left + line.sent * (right - left), left + line.received * (right - left)];
      if (line.lacks) {
        // A stub towards the other rank, which says nothing of when the message got there.
        const [own, peer] =
          line.lacks === "receive" ? [line.sender, line.receiver] : [line.receiver, line.sender];
        const y = middle(own);
        const tip =
          y + (peer >= 0 && middle(peer) < y ? -1 : 1) * Math.max(HEAD, 0.45 * scale.laneHeight);
        visit(
          line,
          line.lacks === "receive" ? [near(x0), y, near(x0), tip] : [near(x0), tip, near(x0), y],
        );
        continue;
      }
      const [y0, y1] = [middle(line.sender), middle(line.receiver)];
      const [from, to] = [near(x0), near(x1)];
      const slope = x0 === x1 ? 0 : (y1 - y0) / (x1 - x0);
      visit(line, [from, y0 + (from - x0) * slope, to, y1 + (to - x1) * slope]);
    }
  }
}
