/** All that is written over the model: titles, clock, keys, and the names of nodes and ranks. */
import { Vector3 } from "three";
import { inkOn, rgb } from "../core/palette";
import { valueText } from "./colouring";
import {
  box,
  clockText,
  cutOf,
  drawKey,
  drawTitle,
  entriesOf,
  type Ink,
  meaningOf,
  type Pen,
  ticksOf,
  write,
} from "./legend";
import { Mark } from "./modes";
import { cellName, isShown, type Shot } from "./shot";
import type { Stage } from "./stage";

const PADDING = 18;
const CLOCK_ROOM = 110;
const MEANING_ROOM = 340;
const MOST_LABELS = 64;
const MOST_NUMBERS = 100;
/** In pixels: the smallest cell that shows its number, and the narrowest node that shows its name. */
const NUMBERED_CELL = 34;
const NAMED_NODE = 56;

export function penFor(ink: Ink, { look, colours }: Shot): Pen {
  const own = look.background === colours.panel;
  const strong = own ? colours.text : inkOn(rgb(look.background));
  return { ink, font: colours.font, strong, muted: own ? colours.muted : `${strong}b0` };
}

function drawNodeNames(pen: Pen, stage: Stage, { layout }: Shot): void {
  const { labels = [] } = layout;
  for (const { text, from, to } of labels.length <= MOST_LABELS ? labels : []) {
    const [left, right] = [from[0] - 0.45, to[0] + 0.45].map((x) =>
      stage.project(new Vector3(x, to[1] + 0.5, 0)),
    );
    const room = Math.hypot(right[0] - left[0], right[1] - left[1]);
    if (room < NAMED_NODE || right[0] <= left[0]) continue;
    pen.ink.save();
    pen.ink.translate(...left);
    pen.ink.rotate(Math.atan2(right[1] - left[1], right[0] - left[0]));
    write(pen, text, 0, 9, { size: 11, room });
    pen.ink.restore();
  }
}

function drawNumbers(pen: Pen, stage: Stage, shot: Shot, pane: number): void {
  const { cells, rows, layout, frame } = shot;
  if (layout.shape !== "flat" || cells.count > MOST_NUMBERS || stage.cellPixels < NUMBERED_CELL)
    return;
  for (let cell = 0; cell < cells.count; cell++) {
    if (!isShown(shot, cell)) continue;
    const row = cells.firstRow[cell];
    const unit = rows.rank[row] >= 0 ? rows.rank[row] : rows.process[row];
    const text = cells.count > cells.units ? `${unit}.${rows.thread[row]}` : String(unit);
    const under = Array.from(
      frame.pictures[pane].colours.subarray(4 * cell, 4 * cell + 3),
      (byte) => byte / 255,
    );
    const colour = `${inkOn(frame.marks[cell] & Mark.waiting ? rgb(shot.colours.waits) : under)}c0`;
    write(pen, text, ...stage.project(stage.models[pane].topOf(cell)), { align: "center", colour });
  }
}

/** A flag above a cell, or below it. */
function drawFlag(
  pen: Pen,
  [x, y]: [number, number],
  text: string,
  colour: string,
  way: 1 | -1,
): void {
  const { ink } = pen;
  ink.font = `600 12px ${pen.font}`;
  const [width, middle] = [ink.measureText(text).width + 18, y + 42 * way];
  ink.fillStyle = colour;
  ink.fillRect(x - 0.75, y, 1.5, middle - y);
  box(ink, colour, [x - 2.5, y - 2.5, 5, 5]);
  box(ink, colour, [x - width / 2, middle - 11, width, 22], 11);
  write(pen, text, x, middle + 0.5, { bold: true, align: "center", colour: inkOn(rgb(colour)) });
}

function drawFlags(pen: Pen, stage: Stage, shot: Shot, pane: number): void {
  const { frame, colours, selected } = shot;
  const at = (cell: number): [number, number] => stage.project(stage.models[pane].topOf(cell));
  const hiddenNote = (cell: number): string =>
    stage.hides(shot, cell) ? "hidden behind these" : "";
  const critical = frame.request.overlay?.path
    ? frame.marks.findIndex((marks) => (marks & Mark.critical) > 0)
    : -1;
  if (critical >= 0 && isShown(shot, critical))
    drawFlag(
      pen,
      at(critical),
      ["Critical path", cellName(shot, critical), hiddenNote(critical)].filter(Boolean).join(" · "),
      colours.criticalPath,
      -1,
    );
  const [first, end] = selected;
  if (end !== first + 1 || !isShown(shot, first)) return;
  const parts = [cellName(shot, first), valueText(frame, pane, first), hiddenNote(first)];
  drawFlag(
    pen,
    at(first),
    parts.filter(Boolean).join(" · "),
    colours.accent,
    first === critical ? 1 : -1,
  );
}

/** `stage` has just drawn `shot`. */
export function drawCaptions(ink: Ink, stage: Stage, shot: Shot): void {
  const pen = penFor(ink, shot);
  const { width, height } = stage;
  const { pictures } = shot.frame;
  pictures.forEach((_, pane) => {
    const last = pane === pictures.length - 1;
    ink.save();
    ink.translate(pane * width, 0);
    ink.beginPath();
    ink.rect(0, 0, width, height);
    ink.clip();
    drawNodeNames(pen, stage, shot);
    drawNumbers(pen, stage, shot, pane);
    drawFlags(pen, stage, shot, pane);
    if (pane > 0) box(ink, `${pen.strong}20`, [0, PADDING, 1, height - 2 * PADDING], 0);
    const room = width - 2 * PADDING;
    drawTitle(pen, shot, pane, PADDING, PADDING - 2, room, last ? CLOCK_ROOM : 0);
    if (shot.look.legend) drawKey(pen, shot, pane, PADDING, height - PADDING, room);
    if (last) {
      const right = { align: "right" as const, room: room - MEANING_ROOM };
      // Left-aligned in room for zeros, so that the digits do not dance.
      const clock = clockText(shot);
      ink.font = `600 17px ${pen.font}`;
      const start = width - PADDING - ink.measureText(clock.replace(/\d/g, "0")).width;
      write(pen, clock, start, PADDING + 8, { size: 17, bold: true });
      if (room > MEANING_ROOM + CLOCK_ROOM) {
        write(pen, `${shot.title} · ${shot.layout.title}`, width - PADDING, PADDING + 29, right);
        write(pen, shot.layout.origin ?? "", width - PADDING, PADDING + 46, { ...right, size: 11 });
      }
    }
    ink.restore();
  });
}

/** The captions as words, for screen readers. */
export function describe(stage: Stage, shot: Shot): string {
  const { request, pictures } = shot.frame;
  const [first, end] = shot.selected;
  const hidden = end === first + 1 && (!isShown(shot, first) || stage.hides(shot, first));
  const panes = pictures.flatMap((picture, pane) => [
    meaningOf(request.colourings[pane], picture),
    [
      ...ticksOf(request.colourings[pane], picture),
      ...entriesOf(shot, pane).map(([name]) => name),
    ].join(", "),
    picture.note,
  ]);
  return [
    `${shot.layout.title} at ${clockText(shot)}`,
    shot.layout.origin,
    shot.layout.note,
    cutOf(shot),
    ...panes,
    hidden && `${cellName(shot, first)} is hidden`,
  ]
    .filter(Boolean)
    .join("; ");
}
