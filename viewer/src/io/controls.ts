/** The I/O tab's keys in the address, and the gestures that zoom and pan its axes. */
import { drag, wheelFactor } from "../core/dom";
import { pan, PAN_STEP, seek, zoom, ZOOM_STEP } from "../core/navigate";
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

  /** The timeline's keys, for the axes that are not time. True if the key was one of them. */
  key(key: string, { kind, y }: Plot): boolean {
    const up = kind.y === "offset" ? PAN_STEP : -PAN_STEP;
    const actions: Partial<Record<string, () => void>> = {
      ...(kind.y !== null && {
        e: () => y[1] - y[0] > 1 && this.magnify("y", 1 / ZOOM_STEP, 0.5),
        q: () => this.magnify("y", ZOOM_STEP, 0.5),
        arrowup: () => this.slide("y", up),
        arrowdown: () => this.slide("y", -up),
      }),
      ...(kind.x !== "time" && {
        w: () => this.magnify("x", 1 / ZOOM_STEP, 0.5),
        s: () => this.magnify("x", ZOOM_STEP, 0.5),
        a: () => this.slide("x", -PAN_STEP),
        d: () => this.slide("x", PAN_STEP),
      }),
    };
    actions[key]?.();
    return key in actions;
  }

  wheel(event: WheelEvent, plot: Plot): void {
    event.preventDefault();
    const factor = wheelFactor(event);
    const panel = plot.panelAt(event.offsetY);
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (sideways && plot.kind.x === "time")
      pan(this.store, (event.deltaX || event.deltaY) / plot.time.width);
    else if (panel && (event.altKey || event.offsetX < plot.time.left)) {
      if (factor > 1 || plot.y[1] - plot.y[0] > 1)
        this.magnify(
          "y",
          factor,
          (plot.valueAt(panel, event.offsetY) - plot.y[0]) / (plot.y[1] - plot.y[0]),
        );
    } else if (plot.kind.x === "time") zoom(this.store, factor, plot.time.fraction(event.offsetX));
    else this.magnify("x", factor, plot.time.fraction(event.offsetX));
  }

  grab(start: PointerEvent, plot: Plot): void {
    const { store } = this;
    const { window } = store.state;
    const parts = { x: this.part("x"), y: this.part("y") };
    const slide = (axis: Axis, fraction: number): void => this.slide(axis, fraction, parts[axis]);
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

  /** Keeps what lies at `fraction` of the part on screen in place. */
  private magnify(axis: Axis, factor: number, fraction: number): void {
    const [from, to] = this.part(axis);
    const size = Math.max(SMALLEST_PART, Math.min(1, (to - from) * factor));
    this.setPart(axis, from + fraction * (to - from - size), size);
  }

  private slide(axis: Axis, fraction: number, [from, to] = this.part(axis)): void {
    this.setPart(axis, from + fraction * (to - from), to - from);
  }
}
