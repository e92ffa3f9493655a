/** What a tab implements, and what the shell gives it. `main.ts` lists the views. */
import type { Connection } from "./connection";
import type { DataClient } from "../data/client";
import type { FileInfo } from "../data/model";
import type { Child } from "../core/dom";
import type { Colours } from "../core/palette";
import type { State, Store } from "../core/state";
import type { Time } from "../core/time";

/** One entry of `manifest.json`, or a dropped file. */
export interface OpenFile {
  /** Its place in `App.files`, and its `file` in queries. */
  readonly index: number;
  readonly name: string;
  readonly kind: "trace" | "darshan" | "pmon";
  /** Null for a log with nothing to draw. */
  readonly info: FileInfo | null;
  /** Where its "0 s" lies on the common axis. */
  readonly offset: Time;
  readonly reportUrl: string | null;
  readonly overlayUrl: string | null;
  /** What a preview shows of the run; null for all of it. */
  readonly part: string | null;
}

export interface App {
  readonly store: Store;
  readonly data: DataClient;
  readonly files: readonly OpenFile[];
  /** Whether the server can compute the report of a selection. */
  readonly live: boolean;
  /** The address of the diff, if the two files are a run before and after a change. */
  readonly comparisonUrl: string | null;
  readonly connection: Connection;
  /** The current theme and palette; a new object whenever either changes. */
  readonly colours: Colours;
  /**
   * The `file` under which queries find the overlay of `files[index]`: the same rows and clock,
   * with waits and the critical path (the only region of the group compute) as its calls. Null
   * while both overlays are off or it is not loaded; the view is redrawn when it arrives.
   */
  overlayOf(index: number): number | null;
  /** The same, whether or not an overlay is on. Null if the file has none. */
  openOverlay(index: number): Promise<number | null>;
  /** Has the visible view's `draw` called in the next frame. */
  redraw(): void;
  /** Shows a tooltip next to the pointer; null hides it. */
  tooltip(at: { clientX: number; clientY: number } | null, ...content: Child[]): void;
  /** Shows a line above the view, in place of the last one with that `id`; null removes it. */
  notice(id: string, text: string | null, level?: "info" | "warn" | "error"): void;
}

export interface View {
  /** Called at most once a frame while the tab is visible, after a change of state, size or colours. */
  draw(state: State): void;
  /** If a view has it, it is called in place of `draw` when nothing but the cursor has changed. */
  moveCursor?(state: State): void;
  /** A key pressed outside any text field, before the shell sees it. True if the view used it. */
  key?(event: KeyboardEvent): boolean;
  /** While true, playing holds the cursor still, such as when data for it is missing. */
  stalled?(): boolean;
  /** The next `draw` must paint everything, even what has not changed. */
  invalidate?(): void;
  /** Another tab was chosen. */
  hide?(): void;
}

export interface ViewDefinition {
  /** The value of `tab` in the URL. */
  readonly id: string;
  readonly label: string;
  /** Whether the shell shows the overview strip, the play controls and the overlay switches. */
  readonly timed: boolean;
  /** Pairs of keys or gesture, and effect, for the help. */
  readonly help: readonly (readonly [string, string])[];
  available(files: readonly OpenFile[]): boolean;
  /** Whether it comes before the other tabs for these files. */
  leads?(files: readonly OpenFile[]): boolean;
  /** Called when the tab is first shown. `root` is an empty flex column that fills the page. */
  create(root: HTMLElement, app: App): View;
}
