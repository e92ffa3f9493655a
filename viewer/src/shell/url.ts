/** Keeps the state in the address after `#`, so that a link shows the same view and Back undoes a jump. */
import { PALETTES, type PaletteName } from "../core/palette";
import type { RowRange, State, Store } from "../core/state";
import { clampTime, parseTime, secondsText, type Span } from "../core/time";

const WRITE_DELAY_MS = 200;

function spanText(span: Span): string {
  return `${secondsText(span.begin)}~${secondsText(span.end)}`;
}

function parseSpan(text = ""): Span | null {
  const [begin = null, end = null] = text.split("~").map(parseTime);
  return begin !== null && end !== null && begin < end ? { begin, end } : null;
}

function parseRows(text = ""): RowRange | null {
  const found = /^(?:(\d+)\.)?(\d+)(?:-(\d+))?$/.exec(text);
  if (!found) return null;
  const [file, first, last] = [found[1] ?? 0, found[2], found[3] ?? found[2]].map(Number);
  return first <= last ? { file, begin: first, end: last + 1 } : null;
}

function keysOf(state: State): Record<string, string> {
  const { rows } = state;
  return {
    tab: state.tab,
    window: spanText(state.window),
    cursor: secondsText(state.cursor),
    range: state.range ? spanText(state.range) : "",
    rows: rows ? `${rows.file ? `${rows.file}.` : ""}${rows.begin}-${rows.end - 1}` : "",
    speed: String(state.speed ?? ""),
    theme: state.theme,
    palette: state.palette,
    waits: state.waits ? "1" : "",
    path: state.criticalPath ? "1" : "",
    ...state.params,
  };
}

function parse(hash: string, defaults: State, extent: Span): State {
  const keys: Partial<Record<string, string>> = Object.fromEntries(
    new URLSearchParams(hash.slice(1)),
  );
  const {
    tab,
    window,
    cursor,
    range,
    rows,
    speed,
    theme,
    palette = "",
    waits,
    path,
    ...params
  } = keys;
  return {
    tab: tab ?? defaults.tab,
    window: parseSpan(window) ?? defaults.window,
    cursor: clampTime(parseTime(cursor ?? "") ?? defaults.cursor, extent.begin, extent.end),
    playing: false,
    range: parseSpan(range),
    rows: parseRows(rows),
    speed: Number(speed) > 0 && Number(speed) < 1e9 ? Number(speed) : null,
    theme: theme === "light" || theme === "dark" ? theme : "auto",
    palette: Object.hasOwn(PALETTES, palette) ? (palette as PaletteName) : defaults.palette,
    waits: waits === "1",
    criticalPath: path === "1",
    params: params as Record<string, string>,
  };
}

/** Sets `store` from the address, now and whenever the user changes it, and the address from `store`.
 * The function that it returns brings the address up to date at once. */
export function mirrorInUrl(store: Store, stop: AbortSignal): () => void {
  const defaults = store.state;
  const usual = keysOf(defaults);
  let timer = 0;
  const write = (how: "replaceState" | "pushState" = "replaceState"): void => {
    clearTimeout(timer);
    timer = 0;
    const unusual = Object.entries(keysOf(store.state)).filter(
      ([key, value]) => value !== usual[key],
    );
    const hash = unusual.map((pair) => pair.map(encodeURIComponent).join("=")).join("&");
    if (!stop.aborted && hash !== location.hash.slice(1))
      history[how](null, "", hash ? `#${hash}` : location.pathname + location.search);
  };
  const read = (): void => store.set(parse(location.hash, defaults, store.extent));
  read();
  store.jump = (changes): void => {
    write();
    changes();
    write("pushState");
  };
  addEventListener("hashchange", read, { signal: stop });
  // A click in the address bar must find the newest view there.
  addEventListener("blur", () => timer && write(), { signal: stop });
  // Browsers limit how often the address may change.
  store.subscribe(() => (timer ||= window.setTimeout(() => write(), WRITE_DELAY_MS)));
  return () => write();
}
