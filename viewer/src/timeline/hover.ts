/** The tooltip for what lies under the pointer. */
import { type Child, facts, h, swatch } from "../core/dom";
import { formatBytesFully, formatCount, formatDuration, plural } from "../core/format";
import { length, type Time, toSeconds } from "../core/time";
import type { fileQueries, RowName } from "../data/files";
import { Latest } from "../app/latest";
import { rowTitle } from "./gutter";
import type { TimeScale } from "./layout";
import type { Pane } from "./pane";
import type { Frame } from "./queries/inspect";
import type { Line } from "./queries/messages";
import type { Services } from "./scene";
import type { Pick } from "./settings";
import { describeReading, type Tracks } from "./tracks";
import {
  briefName,
  callDuration,
  clockFacts,
  durationOf,
  exactText,
  missingEnd,
  noCallTitle,
  peerTitle,
  samplingNote,
} from "./words";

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
  private readonly names: Latest<{ file: number; rows: number[] }, Map<number, RowName>>;
  private visible = false;

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
    private readonly tracks: Tracks,
  ) {
    const { app, ask } = services;
    const { rowNames } = app.data.queries<typeof fileQueries>("files");
    this.names = new Latest(app, rowNames);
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
    const content = this.pointer
      ? this.describe(time, this.pointer.offsetX, this.pointer.offsetY)
      : [];
    if (!this.pointer) this.answer.want(null);
    if (content.length > 0 || this.visible)
      this.services.app.tooltip(content.length > 0 ? this.pointer : null, ...content);
    this.visible = content.length > 0;
  }

  private describe(time: TimeScale, x: number, y: number): Child[] {
    const { app } = this.services;
    const reading = x >= time.left && this.tracks.at(y, time.fraction(x));
    if (reading) return describeReading(reading);
    const pane = paneAt(this.panes, y);
    if (!pane || app.store.state.playing) return [];
    if (x < time.left) return this.describeRow(pane, y);
    const line = pane.arrows.at(time, pane.scale, x, y);
    this.answer.want({
      pick: pickAt(pane, time.time(x), y),
      overlay: app.overlayOf(pane.file.index),
    });
    const { result, overdue, failed } = this.answer;
    if (failed || overdue) return [h("b", "", failed ? "Not loaded" : "Loading…")];
    return [
      ...(result?.pick.file === pane.file.index ? this.describeCall(pane, result) : []),
      ...(line ? this.describeLine(pane, line) : []),
    ];
  }

  /** A label may be cut short, or have no room at all. */
  private describeRow({ file, info, scale }: Pane, y: number): Child[] {
    if (this.services.settings.grouping !== "threads") return [];
    const row = scale.lanes.firstRow[Math.floor(scale.at(y).lane)];
    this.names.want({ file: file.index, rows: [row] });
    const name = this.names.current ? this.names.result?.get(row) : undefined;
    return name ? [h("b", "", rowTitle(info.rows, row, name)), facts(clockFacts(info, name))] : [];
  }

  private describeCall(
    { file, info, sorting, scale }: Pane,
    { pick, frames, overlay, name }: Answer,
  ): Child[] {
    const call = frames.at(-1);
    const { app, settings } = this.services;
    const sorted = sorting.current;
    const where = ["On", rowTitle(info.rows, pick.row, name)] as const;
    const value = formatDuration(scale.lanes.values?.[scale.lanes.ofRow[pick.row]] ?? 0);
    const ofRow = [
      ...(sorted ? [[sorted.label, sorted.cut ? `about ${value}` : value] as const] : []),
      ...clockFacts(info, name),
    ];
    if (!call) return [h("b", "", noCallTitle(info, pick, name)), facts([where, ...ofRow])];
    const caller = frames.at(-2)?.region.name;
    return [
      h(
        "b",
        "",
        !settings.byFunction && swatch(app.colours.groups[call.region.group]),
        briefName(call.region),
      ),
      facts([
        where,
        ["Duration", callDuration(call)],
        ["Begins", exactText(info, call.span.begin)],
        ...(call.ends ? [] : [["Ends", missingEnd(file)] as const]),
        ...(caller === undefined ? [] : [["Called by", caller] as const]),
        ...overlay.map(({ region, span }) => [region.name, durationOf(span)] as const),
        ...ofRow,
      ]),
      samplingNote(call.region),
    ];
  }

  private describeLine({ info, arrows }: Pane, line: Line): Child[] {
    const seconds = arrows.span ? (line.received - line.sent) * toSeconds(length(arrows.span)) : 0;
    const single = !Number.isNaN(line.tag);
    return [
      h(
        "b",
        "",
        line.lacks
          ? `Message, ${line.lacks} not recorded`
          : single
            ? "Message"
            : `${plural(line.count, "message")} near here`,
      ),
      facts([
        ["From", peerTitle(info.rows, line.sender)],
        ["To", peerTitle(info.rows, line.receiver)],
        ["Size", formatBytesFully(line.bytes)],
        ...(line.lacks
          ? []
          : [[single ? "Under way" : "Under way, mean", formatDuration(seconds)] as const]),
        ...(single ? [["Tag", formatCount(line.tag)] as const] : []),
      ]),
    ];
  }
}
