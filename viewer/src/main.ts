/** Opens what the server offers, or what the user drops on the page. */
import "./theme.css";
import "./shell/shell.css";
import { reportView } from "./analysis/report";
import { selectionView } from "./analysis/selection";
import { button, type Child, fill, h } from "./core/dom";
import { messageOf } from "./core/format";
import type { ViewDefinition } from "./app/view";
import { DataClient } from "./data/client";
import { ioView } from "./io/view";
import { brand } from "./shell/header";
import { type Inputs, localInputs, openInputs, servedInputs } from "./shell/inputs";
import { Session } from "./shell/session";
import { spaceView } from "./space/definition";
import { timelineView } from "./timeline/view";

/** The tabs, in order. */
const VIEWS: readonly ViewDefinition[] = [
  timelineView,
  ioView,
  spaceView,
  selectionView,
  reportView,
];

/** Null until something has opened. */
let shown: { session: Session; stop: AbortController } | null = null;
let opening = new AbortController();

function splash(state: "loading" | "error", ...content: Child[]): void {
  document.body.dataset.state = state;
  fill(document.body, h("div", "splash", brand(), ...content));
}

function refuse(reason: string): void {
  if (shown) return shown.session.notice("open", reason, "error");
  const line = Object.assign(h("p", "error", reason), { role: "alert" });
  splash(
    "error",
    line,
    button("Open a .pv3dbin file", chooseFiles),
    h("p", "", "or drop one on this page"),
  );
}

/** What is on screen stays until the new files have opened. `anew` forgets the view in the address. */
async function start(wanted: Inputs | Promise<Inputs>, anew = false): Promise<void> {
  if (opening !== shown?.stop) opening.abort();
  const stop = (opening = new AbortController());
  const { signal } = stop;
  if (!shown) splash("loading", h("p", "", "Opening…"));
  try {
    const data = new DataClient();
    signal.addEventListener("abort", () => data.close());
    // A canvas does not redraw its text when a font arrives.
    const [inputs] = await Promise.all([wanted, document.fonts.load("1em Inter").catch(() => [])]);
    const files = await openInputs(inputs, data);
    const views = VIEWS.filter((view) => view.available(files));
    views.sort((a, b) => Number(b.leads?.(files) ?? false) - Number(a.leads?.(files) ?? false));
    if (views.length === 0) throw new Error(`${inputs.title} holds nothing to show.`);
    if (signal.aborted) return;
    shown?.session.saveAddress();
    shown?.session.arrival?.restoreLink();
    shown?.stop.abort();
    if (anew) history.replaceState(null, "", location.pathname + location.search);
    shown = { session: new Session(inputs, files, data, views, chooseFiles, signal), stop };
    void replacePreview(shown.session, signal);
  } catch (error) {
    if (!signal.aborted) refuse(messageOf(error));
    stop.abort();
  }
}

async function replacePreview(session: Session, signal: AbortSignal): Promise<void> {
  const { arrival } = session;
  if (!arrival) return;
  try {
    await start(await arrival.whole(session.connection, signal));
  } catch (error) {
    if (!signal.aborted) refuse(messageOf(error));
  }
  if (!signal.aborted) arrival.fail();
}

function openLocal(files: FileList | null | undefined): void {
  if (!files?.length) return;
  const started = start(localInputs([...files]), true);
  void shown?.session.data.track(started);
}

function chooseFiles(): void {
  const input = Object.assign(h("input"), { type: "file", multiple: true, accept: ".pv3dbin" });
  input.addEventListener("change", () => openLocal(input.files));
  input.click();
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  openLocal(event.dataTransfer?.files);
});
void start(servedInputs());
