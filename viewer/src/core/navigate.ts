/** Moves through time; every view does it the same way. */
import type { Store } from "./state";
import {
  clampTime,
  fractionOf,
  length,
  scale,
  shifted,
  type Span,
  type Time,
  timeAt,
  widened,
} from "./time";

/** What one press of a key scales by. */
export const ZOOM_STEP = 1.4;
/** The part of a view that one press moves it by. */
export const PAN_STEP = 0.15;

/** Scales the window by `factor`, keeping the time at `fraction` of its width in place. */
export function zoom(store: Store, factor: number, fraction?: number): void {
  const { window, cursor } = store.state;
  const at =
    fraction ?? (cursor > window.begin && cursor < window.end ? fractionOf(window, cursor) : 0.5);
  const size = clampTime(scale(length(window), factor), store.shortest, length(store.extent));
  const begin = timeAt(window, at) - scale(size, at);
  store.set({ window: { begin, end: begin + size } });
}

/** Moves the window by a part of its width. */
export function pan(store: Store, fraction: number): void {
  const { window } = store.state;
  store.set({ window: shifted(window, scale(length(window), fraction)) });
}

/** Moves the cursor, and the window with it if the cursor would leave it. */
export function seek(store: Store, time: Time): void {
  const { window } = store.state;
  const cursor = clampTime(time, store.extent.begin, store.extent.end);
  const visible = cursor >= window.begin && cursor <= window.end;
  store.set({ cursor, window: visible ? window : shifted(window, cursor - timeAt(window, 0.5)) });
}

/** Puts the cursor at the start of `span`, and changes the window only if `span` is hard to see in it. */
export function reveal(store: Store, span: Span): void {
  const { window } = store.state;
  const part = Number(length(span)) / Number(length(window));
  if (length(span) > 0n && (part < 0.01 || part > 0.8))
    store.set({ window: widened(span, part > 0.8 ? 0.25 : 4) });
  else if (span.begin < window.begin || span.end > window.end) {
    store.set({ window: shifted(window, timeAt(span, 0.5) - timeAt(window, 0.5)) });
  }
  seek(store, span.begin);
}
