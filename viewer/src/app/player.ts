/** Plays the run: moves the cursor with the clock. */
import { button, fill, h, icon, select } from "../core/dom";
import { formatDuration } from "../core/format";
import { type State, type Store, traceSpeed } from "../core/state";
import { decimalsFor, length, scale, SECOND, secondsText, shifted } from "../core/time";

const SPEEDS = [100, 10, 1, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 1e-4, 1e-5, 1e-6];
/** After a pause of the browser, playing goes on instead of leaping. */
const LONGEST_STEP_MS = 250;

export class Player {
  private readonly play = button("Play", () => this.toggle(), icon("play"));
  private readonly clock = h("output", "clock");
  private readonly speed = select(
    "Speed of playing",
    [
      ["", "Auto speed"],
      ...SPEEDS.map((speed) => [String(speed), `${formatDuration(speed)} / s`] as const),
    ],
    (value) => this.store.set({ speed: value ? Number(value) : null }),
  );
  readonly element = h("div", "player", this.play, h("div", "", this.clock, this.speed));
  private lastFrame: number | null = null;

  constructor(private readonly store: Store) {
    this.play.className = "play";
  }

  toggle(): void {
    const { playing, cursor, range, window } = this.store.state;
    const stretch = range ?? window;
    const restart = !playing && (cursor < stretch.begin || cursor >= stretch.end);
    this.store.set({ playing: !playing, cursor: restart ? stretch.begin : cursor });
  }

  /** Call it in every frame. */
  advance(now: number, stalled: boolean): void {
    const { state, extent } = this.store;
    const elapsed = Math.min(now - (this.lastFrame ?? now), LONGEST_STEP_MS);
    this.lastFrame = state.playing ? now : null;
    if (!state.playing || stalled) return;
    const { range, window } = state;
    let cursor = state.cursor + scale(SECOND, (traceSpeed(state) * elapsed) / 1000);
    if (range && (cursor >= range.end || cursor < range.begin)) cursor = range.begin;
    if (cursor >= extent.end) this.store.set({ cursor: extent.end, playing: false });
    else if (cursor >= window.begin && cursor <= window.end) this.store.set({ cursor });
    else this.store.set({ cursor, window: shifted(window, cursor - window.begin) });
  }

  draw(state: State): void {
    const label = state.playing ? "Pause" : "Play";
    if (this.play.title !== label) {
      this.play.title = this.play.ariaLabel = label;
      fill(this.play, icon(state.playing ? "pause" : "play"));
    }
    const time = `${secondsText(state.cursor, decimalsFor(length(state.window) / 1000n))} s`;
    if (this.clock.value !== time) this.clock.value = time;
    this.speed.value = String(state.speed ?? "");
  }
}
