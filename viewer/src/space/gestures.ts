/** The mouse and the keys of the space view. */
import { drag, wheelFactor } from "../core/dom";
import { setMode, stepMode } from "./colouring";
import type { Director } from "./director";
import { AXIS_VIEWS, limitedZoom, type Pose, setPose } from "./pose";
import type { Settings } from "./settings";
import type { Shot } from "./shot";
import type { Stage } from "./stage";

const DEGREES_PER_PIXEL = 0.35;
const ROLL_STEP = 15;
const KEY_VIEWS: Partial<Record<string, string>> = {
  z: "Front",
  Z: "Back",
  x: "Right",
  X: "Left",
  y: "Top",
  Y: "Bottom",
};

export function toggleSplit({ settings, modes }: Director): void {
  const usual = modes.includes("work") ? "work" : "call-run";
  const other = settings.text("mode") === usual ? "activity" : usual;
  setMode(settings.second, settings.panes.length > 1 ? "" : other);
}

export function toggleFlag(settings: Settings, key: string): void {
  settings.put({ [key]: settings.flag(key) ? "" : "1" });
}

export class Gestures {
  /** Null while it is elsewhere, or drags. */
  pointer: PointerEvent | null = null;
  /** What is on screen. */
  shot: Shot | null = null;

  constructor(
    canvas: HTMLElement,
    private readonly director: Director,
    private readonly stage: Stage,
  ) {
    const point = (event: PointerEvent | null): void => {
      this.pointer = event?.buttons ? null : event;
      director.app.redraw();
    };
    canvas.addEventListener("pointermove", point);
    canvas.addEventListener("pointerleave", () => point(null));
    canvas.addEventListener("pointerdown", (event) => this.grab(event));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("dblclick", () => {
      const { store } = director.app;
      if (store.state.rows) store.jump(() => store.set({ tab: "timeline" }));
    });
    canvas.addEventListener("wheel", (event) => this.zoom(event), { passive: false });
  }

  key({ key, shiftKey }: KeyboardEvent): boolean {
    const { settings, modes } = this.director;
    const roll = (by: number): void =>
      this.change({ roll: ((this.shot?.pose.roll ?? 0) + by) % 360 });
    const view = KEY_VIEWS[shiftKey ? key.toUpperCase() : key.toLowerCase()];
    const actions: Partial<Record<string, () => void>> = {
      q: () => roll(ROLL_STEP),
      e: () => roll(-ROLL_STEP),
      r: () => settings.put({ camera: "" }),
      m: () => stepMode(settings, modes, shiftKey ? -1 : 1),
      j: () => this.stepSelection(1),
      k: () => this.stepSelection(-1),
      v: () => toggleSplit(this.director),
      t: () => toggleFlag(settings, "timeline"),
    };
    const action = view
      ? (): void => setPose(settings, AXIS_VIEWS[view])
      : actions[key.toLowerCase()];
    action?.();
    return action !== undefined;
  }

  private stepSelection(by: 1 | -1): void {
    if (!this.shot) return;
    const { selected, cells } = this.shot;
    this.director.select(
      selected[0] < selected[1] ? (selected[0] + by + cells.count) % cells.count : 0,
      false,
    );
  }

  /** Events may come faster than frames, so the next one has to see this change. */
  private change(changes: Partial<Pose>): void {
    if (!this.shot) return;
    this.shot = { ...this.shot, pose: { ...this.shot.pose, ...changes } };
    setPose(this.director.settings, this.shot.pose);
  }

  /** Keeps what is under the pointer in place. */
  private zoom(event: WheelEvent): void {
    event.preventDefault();
    if (!this.shot) return;
    const { width, height, radiiPerPixel, camera } = this.stage;
    const { pose } = this.shot;
    const zoom = limitedZoom(pose.zoom / wheelFactor(event));
    const shift = radiiPerPixel * camera.zoom * (1 / zoom - 1 / pose.zoom);
    this.change({
      zoom,
      x: pose.x + ((event.offsetX % width) - width / 2) * shift,
      y: pose.y - (event.offsetY - height / 2) * shift,
    });
  }

  private grab(start: PointerEvent): void {
    const { shot, stage } = this;
    if (!shot) return;
    const { pose } = shot;
    const around = shot.layout.shape === "flat" ? "spin" : "yaw";
    drag(
      start,
      ({ clientX, clientY }) => {
        const [right, down] = [clientX - start.clientX, clientY - start.clientY];
        const [perPixel, turned] = [stage.radiiPerPixel, DEGREES_PER_PIXEL];
        this.change(
          start.shiftKey || start.button !== 0
            ? { x: pose.x + right * perPixel, y: pose.y - down * perPixel }
            : {
                [around]: (pose[around] + right * turned) % 360,
                pitch: Math.max(-90, Math.min(90, pose.pitch + down * turned)),
              },
        );
      },
      () =>
        start.button === 0 &&
        this.director.select(stage.pick(shot, start.offsetX, start.offsetY), start.shiftKey),
    );
  }
}
