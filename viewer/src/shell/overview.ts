/** The strip that shows the whole run, and where the window lies in it. */
import { drag, h, paintOn, Size, wheelFactor } from "../core/dom";
import { seek, zoom } from "../core/navigate";
import { type Colours, Group } from "../core/palette";
import type { State } from "../core/state";
import { fractionOf, ordered, shifted, type Span, type Time, timeAt } from "../core/time";
import type { App } from "../app/view";
import type { fileQueries } from "../data/files";
import { Latest } from "../app/latest";

const GRIP = 6;
/** From the bottom up: waiting shows best against a flat floor. */
const STACKING = [
  Group.pointToPoint,
  Group.collective,
  Group.openmp,
  Group.io,
  Group.other,
  Group.compute,
];

type Shares = (Float32Array | null)[];

export class Overview {
  readonly element = h("canvas", "overview");
  private readonly size: Size;
  private readonly shares: Latest<number, { width: number; files: Shares[] }>;
  private readonly chart = h("canvas");
  private charted: unknown[] = [];

  constructor(private readonly app: App) {
    const { overview } = app.data.queries<typeof fileQueries>("files");
    const { store } = app;
    const drawn = app.files.filter((file) => file.info);
    this.size = new Size(this.element, () => app.redraw());
    this.shares = new Latest(app, async (width, signal) => ({
      width,
      files: await Promise.all(
        drawn.map(({ index }) => overview({ file: index, span: store.extent, width }, signal)),
      ),
    }));
    this.element.title = "The whole run. Drag to choose what to see; double-click to see it all.";
    this.element.addEventListener("pointerdown", (event) => this.grab(event));
    this.element.addEventListener("pointermove", (event) => {
      if (!event.buttons)
        this.element.style.cursor = {
          begin: "ew-resize",
          end: "ew-resize",
          inside: "grab",
          outside: "",
        }[this.partAt(event)];
    });
    this.element.addEventListener("dblclick", () => store.set({ window: store.extent }));
    this.element.addEventListener("wheel", (event) => zoom(store, wheelFactor(event)), {
      passive: true,
    });
  }

  draw(state: State): void {
    const { width, height } = this.size;
    if (width === 0) return;
    const { colours } = this.app;
    this.shares.want(Math.round(width));
    this.drawChart(colours);
    const context = paintOn(this.element, width, height);
    context.drawImage(this.chart, 0, 0, width, height);
    const [left, right] = this.edges(state.window);
    context.fillStyle = colours.panel + "b0";
    context.fillRect(0, 0, left, height);
    context.fillRect(right, 0, width - right, height);
    context.fillStyle = context.strokeStyle = colours.accent;
    if (state.range) {
      const [from, to] = this.edges(state.range);
      context.fillRect(from, 0, to - from, 4);
    }
    context.lineWidth = 1.5;
    context.beginPath();
    context.roundRect(left + 0.75, 0.75, right - left - 1.5, height - 1.5, 4);
    context.stroke();
    context.fillStyle = colours.text;
    context.fillRect(
      Math.round(fractionOf(this.app.store.extent, state.cursor) * width) - 0.5,
      0,
      1,
      height,
    );
  }

  private drawChart(colours: Colours): void {
    const { result } = this.shares;
    const inputs = [result, colours, this.size.height];
    if (inputs.every((input, i) => input === this.charted[i])) return;
    this.charted = inputs;
    const context = paintOn(this.chart, result?.width ?? 1, this.size.height);
    result?.files.forEach((shares, index) => {
      const height = this.size.height / result.files.length;
      const tops = new Float32Array(result.width).fill(height * (index + 1));
      for (const group of STACKING) {
        context.fillStyle = colours.groups[group];
        shares[group]
          ?.subarray(0, result.width)
          .forEach((share, x) =>
            context.fillRect(x, (tops[x] -= share * height), 1, share * height),
          );
      }
    });
  }

  private edges(span: Span): [number, number] {
    const [left, right] = [span.begin, span.end].map(
      (time) => fractionOf(this.app.store.extent, time) * this.size.width,
    );
    return [left, Math.max(right, left + 3)];
  }

  private partAt({ offsetX }: PointerEvent): "begin" | "end" | "inside" | "outside" {
    const [left, right] = this.edges(this.app.store.state.window);
    if (offsetX < left - GRIP || offsetX > right + GRIP) return "outside";
    if (right - left < 3 * GRIP) return "inside";
    if (offsetX < left + GRIP) return "begin";
    if (offsetX > right - GRIP) return "end";
    return right - left < this.size.width - 1 ? "inside" : "outside";
  }

  private grab(start: PointerEvent): void {
    const { store } = this.app;
    const timeOf = ({ offsetX }: PointerEvent): Time =>
      timeAt(store.extent, Math.min(1, Math.max(0, offsetX / this.size.width)));
    const { window } = store.state;
    const [part, grabbed] = [this.partAt(start), timeOf(start)];
    const anchor = part === "begin" ? window.end : part === "end" ? window.begin : grabbed;
    drag(
      start,
      (event) =>
        store.set({
          window:
            part === "inside"
              ? shifted(window, timeOf(event) - grabbed)
              : ordered(anchor, timeOf(event)),
        }),
      () => seek(store, grabbed),
    );
  }
}
