/** How the tooltip and the panels put calls and messages in words. */
import type { OpenFile } from "../app/view";
import { cutNote } from "../core/cut";
import { rounded } from "../core/dom";
import { formatDuration } from "../core/format";
import { decimalsFor, length, secondsText, type Span, type Time, toSeconds } from "../core/time";
import type { RowName } from "../data/files";
import { type FileInfo, isLost, type Region, type Rows } from "../data/model";
import { rowTitle } from "./gutter";
import type { Frame } from "./queries/inspect";
import type { Pick } from "./settings";

const LONGEST_NAME = 120;

/** With the decimals that show a tick of this file's timer. */
export function exactText({ clock }: FileInfo, time: Time): string {
  return `${secondsText(time, decimalsFor(10n ** 15n / clock.ticksPerSecond))} s`;
}

/** The names of kernels can fill a page with their template arguments. */
export function briefName({ name }: Region): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
}

export function durationOf(span: Span): string {
  return formatDuration(toSeconds(length(span)));
}

/** It shows all of its digits when pointed at. */
export function exactDuration(info: FileInfo, span: Span): HTMLElement {
  return rounded(durationOf(span), exactText(info, length(span)));
}

/** A call without a recorded end may have lasted longer or shorter than it is drawn. */
export function callDuration({ span, ends, region }: Frame): string {
  return ends
    ? (region.sampled ? "≈" : "") + durationOf(span)
    : `unknown (${durationOf(span)} drawn)`;
}

export function samplingNote({ sampled }: Region): HTMLElement | false {
  const rest = "it may stand for several calls, and its ends are not exact";
  return sampled && cutNote({ how: "estimated", what: "samples", rest });
}

/** In place of the end of a call that has none. A preview cuts off calls that do have one. */
export function missingEnd({ part }: OpenFile): string {
  return part === null ? "not recorded" : "not in this part";
}

/** What to call a moment without calls. */
export function noCallTitle(info: FileInfo, { row, time }: Pick, name?: RowName): string {
  if (info.gaps.absent.has(row)) return "No data: this rank was not recorded";
  const unknown = info.gaps.lost.size > 0 ? isLost(info, row, time) : name?.damaged;
  return unknown ? "No data: this row's file is damaged" : "Outside any call";
}

export function clockFacts({ clock }: FileInfo, name?: RowName): (readonly [string, string])[] {
  const seconds = (name?.clockShift ?? 0) / Number(clock.ticksPerSecond);
  return seconds === 0 ? [] : [["Clock corrected by", formatDuration(seconds)]];
}

export function peerTitle(rows: Rows, row: number): string {
  return row < 0 ? "an unknown rank" : rowTitle(rows, row);
}
