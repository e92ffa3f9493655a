/** What the mouse and the keys do on the timeline. */
import { drag, wheelFactor } from "../core/dom";
import { pan, PAN_STEP, seek, zoom, ZOOM_STEP } from "../core/navigate";
import type { RowRange } from "../core/state";
import { ordered, scale as scaled, length, shifted } from "../core/time";
import { isOnArrow } from "./gutter";
import { type Hover, paneAt, pickAt } from "./hover";
import { AXIS_HEIGHT, type TimeScale } from "./layout";
import type { Pane } from "./pane";
import type { Services } from "./scene";
import type { Pick } from "./settings";

const FEWEST_FITTED_LANES = 8;

export const HELP = [
  ["Wheel", "Zoom in time; over the labels or with Alt, in rows"],
  ["Drag", "Pan"],
  ["Shift + drag", "Select time and rows"],
  ["Drag on the axis", "Select time; a click sets the cursor"],
  ["Drag on the labels", "Select rows"],
  ["Click", "Show a call's details"],
  ["Double-click", "Open or close a row's call stack"],
  ["J  K", "Pick the call at the cursor, a row down or up"],
  ["Enter", "Open or close the selected row's call stack"],
  ["C", "Show the cause of the picked wait"],
  ["E  Q", "Make rows taller or shorter"],
  ["↑  ↓", "Scroll the rows"],
  ["/", "Find a function"],
  ["N  P", "Its next or previous call"],
] as const;

/** A selection is one range of rows, so among sorted lanes it is the lane at `from`. */
function rowsBetween({ scale, file }: Pane, from: number, to: number): RowRange {
  const ends = scale.lanes.values ? [from, from] : [Math.min(from, to), Math.max(from, to)];
  const [first, last] = ends.map((y) => Math.floor(scale.at(y).lane));
  return { file: file.index, begin: scale.lanes.firstRow[first], end: scale.lanes.endRow[last] };
}

export class Gestures {
  /** While true, the details panel keeps still, or it would move the timeline under the pointer. */
  dragging = false;
  /** Where the last single click began, if that was on the canvas, and whether a second has followed. */
  private click: { x: number; y: number; repeated: boolean } | null = null;

  constructor(
    canvas: HTMLElement,
    private readonly services: Services,
    private readonly panes: readonly Pane[],
    private readonly hover: Hover,
    private readonly timeScale: () => TimeScale,
  ) {
    const point = (event: PointerEvent | null): void => {
      hover.pointer = event;
      services.app.redraw();
    };
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => event.button === 0 && this.press(event));
    canvas.addEventListener("pointermove", (event) => point(event.buttons ? null : event));
    canvas.addEventListener("pointerleave", () => point(null));
    canvas.addEventListener("lostpointercapture", () => {
      this.dragging = false;
      services.app.redraw();
    });
  }

  /**
   * The first click of a double click may open the panel under the pointer. So the second is taken
   * wherever in `workspace` it lands.
   */
  watchDoubleClicks(workspace: HTMLElement, canvas: HTMLElement): void {
    const watch = (event: MouseEvent): void => {
      if (event.type === "mousedown" && event.detail === 1)
        this.click =
          event.target === canvas ? { x: event.offsetX, y: event.offsetY, repeated: false } : null;
      if (event.detail !== 2 || !this.click) return;
      this.click.repeated = true;
      event.preventDefault();
      event.stopPropagation();
      const { x, y } = this.click;
      const pane = paneAt(this.panes, y);
      if (event.type === "mousedown" && pane && !isOnArrow(x, pane.scale))
        this.toggleStack(pane, y);
    };
    for (const type of ["mousedown", "click"] as const)
      workspace.addEventListener(type, watch, true);
  }

  choose(pick: Pick): void {
    const { app, settings } = this.services;
    settings.pick = pick;
    app.store.set({
      cursor: pick.time,
      ...(app.store.state.range
        ? {}
        : { rows: { file: pick.file, begin: pick.row, end: pick.row + 1 } }),
    });
  }

  fitAll(): void {
    const { app, settings } = this.services;
    for (const pane of this.panes) settings.setScroll(pane.file.index, null);
    app.store.set({ window: app.store.extent });
  }

  /** True if the shell has nothing more to do for the key. */
  key(key: string): boolean {
    const { app, settings } = this.services;
    const { pointer } = this.hover;
    const pane = (pointer && paneAt(this.panes, pointer.offsetY)) ?? this.panes[0];
    const { scale, file } = pane;
    const { rows } = app.store.state;
    if (key === "escape") settings.pick = settings.cause = null;
    if (key === "f") this.fitRows();
    if (key === "0") this.fitAll();
    if ((key === "w" || key === "s") && pointer)
      zoom(
        app.store,
        key === "w" ? 1 / ZOOM_STEP : ZOOM_STEP,
        this.timeScale().fraction(pointer.offsetX),
      );
    else if (key === "e" || key === "q")
      settings.setScroll(
        file.index,
        scale.zoomed(
          key === "e" ? 1 / ZOOM_STEP : ZOOM_STEP,
          pointer?.offsetY ?? scale.top + scale.height / 2,
        ),
      );
    else if (key === "arrowup" || key === "arrowdown")
      settings.setScroll(
        file.index,
        scale.moved((key === "arrowup" ? -1 : 1) * PAN_STEP * scale.height),
      );
    else if (key === "j" || key === "k") this.stepRow(key === "j" ? 1 : -1);
    else if (key === "enter" && rows && settings.grouping === "threads")
      settings.toggle(`stacks${rows.file}`, rows.begin);
    else return false;
    return true;
  }

  private stepRow(by: 1 | -1): void {
    const { store } = this.services.app;
    const { rows, cursor } = store.state;
    const { file, scale } =
      this.panes.find((pane) => pane.file.index === rows?.file) ?? this.panes[0];
    const { ofRow, firstRow, count } = scale.lanes;
    const lane = rows && rows.begin < ofRow.length ? ofRow[rows.begin] + by : scale.first;
    const row = firstRow[Math.max(0, Math.min(count - 1, lane))];
    this.choose({ file: file.index, row, time: cursor, depth: Infinity });
    store.set({ rows: { file: file.index, begin: row, end: row + 1 } });
  }

  private fitRows(): void {
    const { rows } = this.services.app.store.state;
    for (const { file, scale } of this.panes) {
      const { ofRow } = scale.lanes;
      const chosen = rows?.file === file.index && rows.end <= ofRow.length;
      const lanes = chosen ? ofRow.slice(rows.begin, rows.end).sort() : [0];
      const [first, end] = [lanes[0], lanes[lanes.length - 1] + 1];
      const visible = Math.max(FEWEST_FITTED_LANES, 1.1 * (end - first));
      this.services.settings.setScroll(
        file.index,
        chosen ? { top: Math.max(0, (first + end - visible) / 2), visible } : null,
      );
    }
  }

  private toggleStack(pane: Pane, y: number): void {
    const { settings } = this.services;
    if (settings.grouping === "threads")
      settings.toggle(
        `stacks${pane.file.index}`,
        pane.scale.lanes.firstRow[Math.floor(pane.scale.at(y).lane)],
      );
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    const { app, settings } = this.services;
    const time = this.timeScale();
    const pane = paneAt(this.panes, event.offsetY);
    const factor = wheelFactor(event);
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      pan(app.store, (event.deltaX || event.deltaY) / time.width);
    else if (pane && (event.altKey || event.offsetX < time.left))
      settings.setScroll(pane.file.index, pane.scale.zoomed(factor, event.offsetY));
    else zoom(app.store, factor, time.fraction(event.offsetX));
  }

  private press(start: PointerEvent): void {
    const { app, settings } = this.services;
    const { store } = app;
    const time = this.timeScale();
    const { offsetX: x, offsetY: y } = start;
    const pane = paneAt(this.panes, y);
    const selectTime = (event: PointerEvent, rows: RowRange | null): void => {
      const range = ordered(time.time(x), time.time(event.offsetX));
      settings.pick = null;
      store.set({ range: length(range) > 0n ? range : null, rows });
    };
    this.dragging = true;
    if (y < AXIS_HEIGHT) {
      // A row that came with a picked call was not meant as a filter.
      const rows = settings.pick ? null : store.state.rows;
      drag(
        start,
        (event) => selectTime(event, rows),
        () => seek(store, time.time(x)),
      );
    } else if (pane && x < time.left) {
      const selectRows = (event: PointerEvent): void => {
        settings.pick = null;
        store.set({ rows: rowsBetween(pane, y, event.offsetY) });
      };
      drag(start, selectRows, (event) =>
        isOnArrow(x, pane.scale) ? this.toggleStack(pane, y) : selectRows(event),
      );
    } else if (pane && start.shiftKey) {
      drag(start, (event) => selectTime(event, rowsBetween(pane, y, event.offsetY)));
    } else {
      const scale = pane?.scale;
      const move = (event: PointerEvent): void => {
        store.set({
          window: shifted(
            time.window,
            scaled(length(time.window), (x - event.offsetX) / time.width),
          ),
        });
        if (pane && scale?.overflow)
          settings.setScroll(pane.file.index, scale.moved(y - event.offsetY));
      };
      drag(start, move, () => {
        if (!pane) seek(store, time.time(x));
        else if (!this.click?.repeated) this.choose(pickAt(pane, time.time(x), y));
      });
    }
  }
}
