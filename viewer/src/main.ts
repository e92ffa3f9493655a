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

let session = new AbortController();

function splash(state: "loading" | "error", ...content: Child[]): void {
  document.body.dataset.state = state;
  fill(document.body, h("div", "splash", brand(), ...content));
}

async function start(wanted: Inputs | Promise<Inputs>): Promise<void> {
  session.abort();
  const { signal } = (session = new AbortController());
  splash("loading", h("p", "", "Opening…"));
  try {
    const data = new DataClient();
    signal.addEventListener("abort", () => data.close());
    // A canvas does not redraw its text when a font arrives.
    const [inputs] = await Promise.all([wanted, document.fonts.load("1em Inter").catch(() => [])]);
    const files = await openInputs(inputs, data);
    const views = VIEWS.filter((view) => view.available(files));
    views.sort((a, b) => Number(b.leads?.(files) ?? false) - Number(a.leads?.(files) ?? false));
    if (views.length === 0) throw new Error(`${inputs.title} holds nothing to show.`);
    if (!signal.aborted) new Session(inputs, files, data, views, chooseFiles, signal);
  } catch (error) {
    const reason = h("p", "error", messageOf(error));
    reason.role = "alert";
    if (!signal.aborted)
      splash(
        "error",
        reason,
        button("Open a .pv3dbin file", chooseFiles),
        h("p", "", "or drop one on this page"),
      );
  }
}

function openLocal(files: FileList | null | undefined): void {
  if (!files?.length) return;
  history.replaceState(null, "", location.pathname + location.search);
  void start(localInputs([...files]));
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
