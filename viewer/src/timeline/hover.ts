/** The tooltip for what lies under the pointer. */
import { type Child, facts, h, swatch } from "../core/dom";
import { formatBytes, formatCount, formatDuration, plural } from "../core/format";
import { decimalsFor, length, secondsText, type Time, toSeconds } from "../core/time";
import type { fileQueries, RowName } from "../data/files";
import { Latest } from "../app/latest";
import { rowTitle } from "./gutter";
import type { TimeScale } from "./layout";
import type { Pane } from "./pane";
import type { Frame } from "./queries/inspect";
import type { Line } from "./queries/messages";
import type { Services } from "./scene";
import type { Pick } from "./settings";
import { counterText, type Tracks } from "./tracks";

/** Decimals that show a tick of this file's timer. */
export function exactText(pane: Pane, time: Time): string {
  return `${secondsText(time, decimalsFor(10n ** 15n / pane.info.clock.ticksPerSecond))} s`;
}

export function paneAt(panes: readonly Pane[], y: number): Pane | undefined {
  return panes.find(
    ({ scale }) => y >= scale.top && y < Math.min(scale.bottom, scale.y(scale.lanes.count)),
  );
}

export function pickAt(pane: Pane, time: Time, y: number): Pick {
  const { lane, depth } = pane.scale.at(y);
  return { file: pane.file.index, row: pane.scale.lanes.firstRow[Math.floor(lane)], time, depth };
}

interface Answer {
  readonly pick: Pick;
  readonly frames: Frame[];
  readonly overlay: Frame[];
  readonly name: RowName | undefined;
}

export class Hover {
  pointer: PointerEvent | null = null;
  private readonly answer: Latest<{ pick: Pick; overlay: number | null }, Answer>;
  private visible = false;

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
    private readonly tracks: Tracks,
  ) {
    const { app, ask } = services;
    const { rowNames } = app.data.queries<typeof fileQueries>("files");
    this.answer = new Latest(app, async ({ pick, overlay: file }, signal) => {
      const [frames, overlay, names] = await Promise.all([
        ask.frames(pick, signal),
        file === null ? [] : ask.frames({ ...pick, file, depth: Infinity }, signal),
        rowNames({ file: pick.file, rows: [pick.row] }, signal),
      ]);
      return { pick, frames, overlay, name: names.get(pick.row) };
    });
  }

  draw(time: TimeScale): void {
    const content =
      this.pointer && this.pointer.offsetX >= time.left
        ? this.describe(time, this.pointer.offsetX, this.pointer.offsetY)
        : [];
    if (!this.pointer) this.answer.want(null);
    if (content.length > 0 || this.visible)
      this.services.app.tooltip(content.length > 0 ? this.pointer : null, ...content);
    this.visible = content.length > 0;
  }

  private describe(time: TimeScale, x: number, y: number): Child[] {
    const { app } = this.services;
    const reading = this.tracks.at(y, time.fraction(x));
    if (reading)
      return [h("b", "", reading.counter.name), counterText(reading.counter, reading.value)];
    const pane = paneAt(this.panes, y);
    if (!pane || app.store.state.playing) return [];
    const line = pane.arrows.at(time, pane.scale, x, y);
    if (line) return this.describeLine(pane, line);
    this.answer.want({
      pick: pickAt(pane, time.time(x), y),
      overlay: app.overlayOf(pane.file.index),
    });
    const { result } = this.answer;
    return result?.pick.file === pane.file.index ? this.describeCall(pane, result) : [];
  }

  private describeCall(pane: Pane, { pick, frames, overlay, name }: Answer): Child[] {
    const call = frames.at(-1);
    const where = ["On", rowTitle(pane.info.rows, pick.row, name)] as const;
    if (!call)
      return [
        h("b", "", name?.damaged ? "Unknown: this row's file is damaged" : "Outside any call"),
        facts([where]),
      ];
    const caller = frames.at(-2)?.region.name;
    return [
      h("b", "", swatch(this.services.app.colours.groups[call.region.group]), call.region.name),
      facts([
        where,
        ["Duration", formatDuration(toSeconds(length(call.span)))],
        ["Begins", exactText(pane, call.span.begin)],
        ...(caller === undefined ? [] : [["Called by", caller] as const]),
        ...overlay.map(
          ({ region, span }) => [region.name, formatDuration(toSeconds(length(span)))] as const,
        ),
      ]),
    ];
  }

  private describeLine({ info, arrows }: Pane, line: Line): Child[] {
    const seconds = arrows.span ? (line.received - line.sent) * toSeconds(length(arrows.span)) : 0;
    const single = !Number.isNaN(line.tag);
    return [
      h("b", "", single ? "Message" : `${plural(line.count, "message")} near here`),
      facts([
        ["From", rowTitle(info.rows, line.sender)],
        ["To", rowTitle(info.rows, line.receiver)],
        ["Size", formatBytes(line.bytes)],
        [single ? "Under way" : "Under way, mean", formatDuration(seconds)],
        ...(single ? [["Tag", formatCount(line.tag)] as const] : []),
      ]),
    ];
  }
}
