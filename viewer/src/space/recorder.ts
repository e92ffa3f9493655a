/** The dialog that records a video. */
import { button, download, fill, h, select } from "../core/dom";
import { messageOf } from "../core/format";
import { traceSpeed } from "../core/state";
import { length, secondsText, toSeconds } from "../core/time";
import type { Director } from "./director";
import { field } from "./fields";
import { codecFor, film, type Format, FORMATS, FRAME_RATE } from "./film";
import type { Shot } from "./shot";

/** The video is built in memory, at up to 1 MB a second. */
const LONGEST_SECONDS = 180;
const HEIGHTS = [1080, 360, 720, 2160];

async function encodable(): Promise<Format[]> {
  const formats = Object.keys(FORMATS) as Format[];
  const codecs = await Promise.all(formats.map((format) => codecFor(format, HEIGHTS[0])));
  return formats.filter((_, i) => codecs[i]);
}

export async function showRecorder(director: Director, shot: Shot): Promise<void> {
  const { app } = director;
  app.store.set({ playing: false });
  const formats = await encodable();
  if (formats.length === 0) {
    const reason =
      "This browser cannot encode video here. That needs WebCodecs, and a page from localhost or over HTTPS.";
    return app.notice("space", reason, "error");
  }
  const { state } = app.store;
  const span = state.range ?? state.window;
  const usual = Math.min(
    LONGEST_SECONDS,
    Math.max(0.1, toSeconds(length(span)) / traceSpeed(state)),
  );
  const seconds = Object.assign(h("input"), {
    type: "number",
    required: true,
    min: 0.1,
    max: LONGEST_SECONDS,
    step: "any",
    value: Number(usual.toFixed(1)),
  });
  const size = select(
    "Size",
    HEIGHTS.toSorted((a, b) => a - b).map((height) => [
      String(height),
      `${(height * 16) / 9} × ${height}`,
    ]),
    () => undefined,
  );
  size.value = String(HEIGHTS[0]);
  const format = select(
    "Format",
    formats.map((name) => [name, FORMATS[name].label]),
    () => undefined,
  );
  const progress = Object.assign(h("progress"), { value: 0 });
  const [from, to] = [span.begin, span.end].map((time) => secondsText(time, shot.decimals));
  const status = h(
    "p",
    "",
    `${state.range ? "The selected time" : "The time on screen"}, ${from} s to ${to} s, as the view looks now.`,
  );
  const stop = new AbortController();

  const record = async (): Promise<void> => {
    if (!seconds.reportValidity()) return;
    start.disabled = true;
    const take = {
      span,
      frames: Math.round(seconds.valueAsNumber * FRAME_RATE),
      height: Number(size.value),
      format: format.value as Format,
    };
    try {
      const video = await film(
        director,
        shot,
        take,
        (part) => (progress.value = part),
        stop.signal,
      );
      if (!stop.signal.aborted) download(`${shot.title}.${take.format}`, video);
      dialog.close();
    } catch (error) {
      status.role = "alert";
      fill(status, `There is no video. ${messageOf(error)}`);
      start.disabled = false;
    }
  };
  const start = button("Start", () => void record());
  start.className = "primary";
  const dialog: HTMLDialogElement = h(
    "dialog",
    "help space-recorder",
    h("h2", "", "Record a video"),
    status,
    field("Length, seconds", seconds),
    field("Size", size),
    field("Format", format),
    h(
      "footer",
      "",
      progress,
      button("Cancel", () => dialog.close()),
      start,
    ),
  );
  dialog.addEventListener("close", () => {
    stop.abort();
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
}
