/** The I/O tab's keys in the address, and the gestures that zoom and pan its axes. */
import { drag, wheelFactor } from "../core/dom";
import { pan, seek, zoom } from "../core/navigate";
import type { Store } from "../core/state";
import { length, scale, shifted } from "../core/time";
import type { Range } from "./model";
import type { Plot } from "./plot";

const SMALLEST_PART = 1e-12;

export type Axis = "x" | "y";

export class Controls {
  constructor(private readonly store: Store) {}

  get(key: string): string {
    return this.store.param(`io.${key}`) ?? "";
  }

  set(values: Record<string, string | null>): void {
    this.store.setParams(
      Object.fromEntries(Object.entries(values).map(([key, value]) => [`io.${key}`, value])),
    );
  }

  /** The part of an axis on screen, from 0 to 1. */
  part(axis: Axis): Range {
    const [from, to] = this.get(axis).split("~").map(Number);
    return from >= 0 && to - from >= SMALLEST_PART / 2 && to <= 1 ? [from, to] : [0, 1];
  }

  setPart(axis: Axis, from: number, size: number): void {
    const start = Math.max(0, Math.min(1 - size, from));
    this.set({ [axis]: size < 1 ? `${start}~${Math.min(1, start + size)}` : null });
  }

  wheel(event: WheelEvent, plot: Plot): void {
    event.preventDefault();
    const factor = wheelFactor(event);
    const panel = plot.panelAt(event.offsetY);
    const magnify = (axis: Axis, fraction: number): void => {
      const [from, to] = this.part(axis);
      const size = Math.max(SMALLEST_PART, Math.min(1, (to - from) * factor));
      this.setPart(axis, from + fraction * (to - from - size), size);
    };
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (sideways && plot.kind.x === "time")
      pan(this.store, (event.deltaX || event.deltaY) / plot.time.width);
    else if (panel && (event.altKey || event.offsetX < plot.time.left)) {
      if (factor > 1 || plot.y[1] - plot.y[0] > 1)
        magnify("y", (plot.valueAt(panel, event.offsetY) - plot.y[0]) / (plot.y[1] - plot.y[0]));
    } else if (plot.kind.x === "time") zoom(this.store, factor, plot.time.fraction(event.offsetX));
    else magnify("x", plot.time.fraction(event.offsetX));
  }

  grab(start: PointerEvent, plot: Plot): void {
    const { store } = this;
    const { window } = store.state;
    const parts = { x: this.part("x"), y: this.part("y") };
    const slide = (axis: Axis, fraction: number): void => {
      const [from, to] = parts[axis];
      this.setPart(axis, from + fraction * (to - from), to - from);
    };
    const move = ({ offsetX, offsetY }: PointerEvent): void => {
      const across = (start.offsetX - offsetX) / plot.time.width;
      if (plot.kind.x === "time")
        store.set({ window: shifted(window, scale(length(window), across)) });
      else slide("x", across);
      slide(
        "y",
        ((plot.kind.y === "offset" ? -1 : 1) * (start.offsetY - offsetY)) / plot.panelHeight,
      );
    };
    drag(start, move, () => plot.kind.x === "time" && seek(store, plot.time.time(start.offsetX)));
  }
}
