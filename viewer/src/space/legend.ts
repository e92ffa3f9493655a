/** The title and the key of one picture, drawn on a canvas so that films and headsets show them. */
import { secondsText } from "../core/time";
import { cutText } from "../core/cut";
import { plural } from "../core/format";
import { classNames, NO_DATA, quantityText } from "./colouring";
import { type Colouring, Mark, MODES, type Picture } from "./modes";
import { isShown, type Shot } from "./shot";

export type Ink = CanvasRenderingContext2D;

const BAR = { width: 340, height: 10 };
const LINE = 19;
const MOST_KEYED_CLASSES = 16;

export interface Pen {
  readonly ink: Ink;
  readonly font: string;
  readonly strong: string;
  readonly muted: string;
}

/** Returns the width of the text. */
export function write(
  pen: Pen,
  text: string,
  x: number,
  y: number,
  { size = 12, bold = false, align = "left" as CanvasTextAlign, colour = "", room = 1e4 } = {},
): number {
  const { ink } = pen;
  const font = `${bold ? "600 " : ""}${size}px ${pen.font}`;
  ink.font = font;
  ink.fillStyle = colour || (bold ? pen.strong : pen.muted);
  ink.textAlign = align;
  ink.textBaseline = "middle";
  const { width } = ink.measureText(text);
  const kept = Math.max(0, Math.floor((text.length * room) / width) - 2);
  ink.fillText(width > room ? `${text.slice(0, kept)}…` : text, x, y);
  return Math.min(width, room);
}

export function box(
  ink: Ink,
  fill: string | CanvasGradient,
  area: readonly number[],
  radius = 3,
): void {
  ink.fillStyle = fill;
  ink.beginPath();
  ink.roundRect(area[0], area[1], area[2], area[3], radius);
  ink.fill();
}

export function clockText({ frame, decimals }: Shot): string {
  return `${secondsText(frame.request.time, decimals)} s`;
}

export function meaningOf({ mode }: Colouring, { detail }: Picture): string {
  return `${MODES[mode].meaning} ${detail}`.trim();
}

/** The values at the ends and the quarters of a ramp. */
export function ticksOf({ scale, mode }: Colouring, { knots, unit }: Picture): string[] {
  if (knots.length === 0) return [];
  return [0, 0.25, 0.5, 0.75, 1].map((part) => {
    const at = part * (knots.length - 1);
    const [from, to] = [knots[Math.floor(at)], knots[Math.ceil(at)]];
    const text = quantityText(from + (to - from) * (at % 1), unit);
    return part === 1 && scale === "run" && mode !== "work" && to > 0 ? `≥ ${text}` : text;
  });
}

/** Pairs of name and colour. */
export function entriesOf({ frame, colours, groups }: Shot, pane: number): [string, string][] {
  const { colourings, overlay } = frame.request;
  const entries = classNames(colourings[pane]).map((name, i): [string, string] => [
    colourings[pane].mode === "activity" && groups.at(i) === false ? "" : name,
    colourings[pane].colours[i],
  ]);
  const { classes } = frame.pictures[pane];
  entries.push(
    ...classes
      .slice(0, MOST_KEYED_CLASSES)
      .map((name, i): [string, string] => [name, colourings[pane].colours[i]]),
  );
  if (classes.length > MOST_KEYED_CLASSES)
    entries.push([
      `and ${plural(classes.length - MOST_KEYED_CLASSES, "other")}; point at a cell`,
      "#00000000",
    ]);
  if (frame.marks.some((marks) => marks & Mark.unknown)) entries.push([NO_DATA, colours.damage]);
  if (overlay?.waits) entries.push(["Waiting for another", colours.waits]);
  if (overlay?.path) entries.push(["Critical path", colours.criticalPath]);
  return entries.filter(([name]) => name);
}

/** Says so if cut planes hide any cells. */
export function cutOf(shot: Shot): string {
  const { look, layout, cells } = shot;
  if (
    look.cuts.every(([first, last], axis) => first === 0 && last === layout.planes[axis].length - 1)
  )
    return "";
  let shown = 0;
  for (let cell = 0; cell < cells.count; cell++) shown += Number(isShown(shot, cell));
  return cutText({
    how: "omitted",
    shown,
    total: cells.count,
    what: "cells",
    rest: "Settings has the cut planes",
  });
}

/** `room` is the width that it may take; the first line leaves `spared` of that to a clock. */
export function drawTitle(
  pen: Pen,
  shot: Shot,
  pane: number,
  x: number,
  y: number,
  room: number,
  spared: number,
): void {
  const { frame, layout } = shot;
  const [colouring, picture] = [frame.request.colourings[pane], frame.pictures[pane]];
  write(pen, MODES[colouring.mode].label, x, y + 10, { size: 17, bold: true, room: room - spared });
  write(pen, meaningOf(colouring, picture), x, y + 31, { room });
  [picture.note, ...(pane === 0 ? [layout.note, cutOf(shot)] : [])]
    .filter(Boolean)
    .forEach((note, i) => write(pen, note, x, y + 31 + LINE * (i + 1), { bold: true, room }));
}

function drawRamp(
  pen: Pen,
  colouring: Colouring,
  ticks: string[],
  x: number,
  y: number,
  width: number,
): void {
  const gradient = pen.ink.createLinearGradient(x, 0, x + width, 0);
  colouring.stops.forEach((stop, i) => gradient.addColorStop(stop, colouring.colours[i]));
  box(pen.ink, gradient, [x, y - BAR.height / 2, width, BAR.height]);
  pen.ink.font = `11px ${pen.font}`;
  const widths = ticks.map((text) => pen.ink.measureText(text).width);
  // The labels at the ends lie wholly inside the bar, and their neighbours are centred.
  const hasRoom = Math.max(widths[0] + widths[1] / 2, widths[4] + widths[3] / 2) + 4 < width / 4;
  ticks.forEach((text, i) => {
    const align = i === 0 ? "left" : i === ticks.length - 1 ? "right" : "center";
    const at = x + (width * i) / (ticks.length - 1);
    if (i % 2 === 0 || hasRoom)
      write(pen, text, at, y + 16, { size: 11, align, colour: pen.strong });
    if (colouring.scale === "percentile") write(pen, `${25 * i}%`, at, y - 14, { size: 10, align });
  });
}

/** Fills lines `room` wide from `bottom` upwards. */
export function drawKey(
  pen: Pen,
  shot: Shot,
  pane: number,
  left: number,
  bottom: number,
  room: number,
): void {
  const colouring = shot.frame.request.colourings[pane];
  const ticks = ticksOf(colouring, shot.frame.pictures[pane]);
  let [start, y] = [left, bottom - 6];
  if (ticks.length > 0) {
    const width = Math.min(BAR.width, room * 0.62);
    drawRamp(pen, colouring, ticks, left, (y -= 16), width);
    start += width + 18;
  }
  pen.ink.font = `12px ${pen.font}`;
  let [x, line] = [start, 0];
  const placed = entriesOf(shot, pane).map(([name, colour]) => {
    const width = pen.ink.measureText(name).width + 16;
    if (x > start && x + width > left + room) [x, line] = [start, line + 1];
    x += width + 14;
    return { name, colour, x: x - width - 14, line };
  });
  for (const entry of placed) {
    const middle = y - LINE * (line - entry.line);
    box(pen.ink, entry.colour, [entry.x, middle - 5.5, 11, 11]);
    write(pen, entry.name, entry.x + 16, middle + 0.5, { colour: pen.strong });
  }
}
