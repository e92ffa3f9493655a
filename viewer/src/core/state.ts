/** What all views share. The URL mirrors it, apart from `playing`. */
import type { PaletteName } from "./palette";
import { fitted, length, type Span, type Time, toSeconds } from "./time";

/** Rows `begin` to `end`, the latter excluded, of the open file with that index. */
export interface RowRange {
  readonly file: number;
  readonly begin: number;
  readonly end: number;
}

export interface State {
  readonly tab: string;
  /** The stretch of time on screen. */
  readonly window: Span;
  readonly cursor: Time;
  readonly playing: boolean;
  /** Seconds of trace per second of playing; null crosses the range or the window in ten seconds. */
  readonly speed: number | null;
  /** The selected time. Playing loops in it. */
  readonly range: Span | null;
  /** The selected rows. */
  readonly rows: RowRange | null;
  readonly theme: "auto" | "light" | "dark";
  readonly palette: PaletteName;
  readonly waits: boolean;
  readonly criticalPath: boolean;
  /** The views' own URL keys. */
  readonly params: Readonly<Record<string, string>>;
}

export type Listener = (state: State, changed: ReadonlySet<keyof State>) => void;

export function initialState(extent: Span, tab: string): State {
  return {
    tab,
    window: extent,
    cursor: extent.begin,
    playing: false,
    speed: null,
    range: null,
    rows: null,
    theme: "auto",
    palette: "ember",
    waits: false,
    criticalPath: false,
    params: {},
  };
}

export class Store {
  private readonly listeners: Listener[] = [];
  /** Makes changes that the browser's Back undoes as one. Whoever keeps the history sets it. */
  jump: (changes: () => void) => void = (changes) => changes();

  /** The window always stays inside `extent` and lasts at least `shortest`. */
  constructor(
    public state: State,
    readonly extent: Span,
    readonly shortest: Time,
  ) {}

  set(patch: Partial<State>): void {
    const before = this.state;
    const next = { ...before, ...patch };
    if (patch.window) {
      const window = fitted(patch.window, this.extent, this.shortest);
      next.window =
        window.begin === before.window.begin && window.end === before.window.end
          ? before.window
          : window;
    }
    const changed = new Set(
      (Object.keys(patch) as (keyof State)[]).filter((key) => next[key] !== before[key]),
    );
    if (changed.size === 0) return;
    this.state = next;
    for (const listener of this.listeners) listener(this.state, changed);
  }

  param(key: string): string | undefined {
    return this.state.params[key];
  }

  /** Sets keys of a view in the URL; null removes one. Start each key with the view's id. */
  setParams(values: Readonly<Record<string, string | null>>): void {
    if (Object.entries(values).every(([key, value]) => (this.param(key) ?? null) === value)) return;
    const entries = Object.entries({ ...this.state.params, ...values });
    this.set({
      params: Object.fromEntries(
        entries.filter((entry): entry is [string, string] => entry[1] !== null),
      ),
    });
  }

  subscribe(listener: Listener): void {
    this.listeners.push(listener);
  }
}

/** Seconds of trace per second of playing. */
export function traceSpeed(state: State): number {
  return state.speed ?? toSeconds(length(state.range ?? state.window)) / 10;
}
