/** One frame of the film. Its colours follow from its time, not from the frames before it. */
import { cutText } from "../../core/cut";
import { Group } from "../../core/palette";
import { tickAt, timeOf } from "../../core/time";
import type { QueryContext } from "../../data/host";
import { cellsIn, cellsOf } from "../cells";
import {
  type Colouring,
  type Frame,
  type FrameRequest,
  Mark,
  type ModeName,
  MODES,
  type Picture,
} from "../modes";
import { activity, hardware, iteration, mpiCalls } from "./classes";
import { acrossRanks } from "./columns";
import { counterRates } from "./counters";
import { callLength, gapLength, recentWork } from "./lengths";
import { type Measure, Moment } from "./moment";
import { knotsOf, paint } from "./paint";
import { GAP, type Interest } from "./phases";
import { Slices } from "./slices";

const MEASURES: Record<
  ModeName,
  (moment: Moment, colouring: Colouring) => Measure | Promise<Measure>
> = {
  activity,
  mpi: mpiCalls,
  class: mpiCalls,
  iteration,
  "late-calls": acrossRanks,
  "late-gaps": acrossRanks,
  "call-column": acrossRanks,
  "gap-column": acrossRanks,
  "call-run": callLength,
  "gap-run": gapLength,
  work: recentWork,
  counter: counterRates,
  hardware,
};

async function picture(moment: Moment, colouring: Colouring, marks: Uint8Array): Promise<Picture> {
  const possible = moment.info.extended || MODES[colouring.mode].plain;
  moment.slices.short = false;
  const measure: Measure = possible
    ? await MEASURES[colouring.mode](moment, colouring)
    : {
        values: moment.blank(),
        note: "A plain version 3 file lacks this. Open it with rankscope view.",
      };
  if (colouring.mode !== "hardware" && moment.info.gaps.lost.size > 0)
    marks.forEach(
      (mark, cell) => (measure.values[cell] = mark & Mark.unknown ? NaN : measure.values[cell]),
    );
  const knots = MODES[colouring.mode].ramp ? knotsOf(measure, colouring) : [];
  const short = moment.slices.short
    ? cutText({
        how: "estimated",
        what: "nearby calls",
        rest: "Settings can read more for each frame",
      })
    : "";
  return {
    colours: paint(measure, colouring, knots),
    values: measure.values,
    rows: moment.rows,
    classes: measure.classes ?? [],
    knots,
    unit: measure.unit ?? "",
    detail: measure.detail ?? "",
    note: short || (measure.note ?? ""),
  };
}

async function markOverlay(
  marks: Uint8Array,
  moment: Moment,
  shown: { waits: boolean; path: boolean },
): Promise<void> {
  const slice = await moment.slice(false);
  for (const mark of [shown.waits && Mark.waiting, shown.path && Mark.critical]) {
    if (!mark) continue;
    const interest: Interest = {
      has: ({ group }) => (group === Group.compute) === (mark === Mark.critical),
    };
    moment.walk(slice, { interest }, (cell, { regions, current }) => {
      if (regions[current] !== GAP) marks[cell] |= mark;
    });
  }
  moment.release();
}

export async function frame(context: QueryContext, request: FrameRequest): Promise<Frame> {
  const { info } = context.file(request.file);
  const cells = cellsOf(info.rows, request.grain);
  const slicesOf = (file: number): Slices => {
    const opened = context.file(file);
    return new Slices(
      opened.source,
      tickAt(opened.info.clock, request.time),
      request.thorough,
      context.signal,
    );
  };
  const slices = slicesOf(request.file);
  const momentOf = (from: Slices): Moment =>
    new Moment(request.file, info, cells, from, context.cache);

  const marks = new Uint8Array(cells.count);
  for (const [row, from] of info.gaps.lost) {
    const [cell] = cellsIn(cells, row, row + 1);
    // A rank's first thread stands for it.
    if (request.time >= from && cells.firstRow[cell] === row) marks[cell] |= Mark.unknown;
  }
  const { overlay } = request;
  if (overlay) {
    const overlaid = slicesOf(overlay.file);
    await markOverlay(marks, momentOf(overlaid), overlay);
    slices.account.spent += overlaid.account.spent;
    overlaid.account.spent = 0;
  }
  const pictures: Picture[] = [];
  let nextStep = Infinity;
  for (const colouring of request.colourings) {
    const moment = momentOf(slices);
    pictures.push(await picture(moment, colouring, marks));
    nextStep = Math.min(nextStep, moment.nextStep);
    moment.release();
  }
  if (request.soon !== null) slices.prefetch(tickAt(info.clock, request.soon));
  for (const { colours, values, rows } of pictures) [colours, values, rows].forEach(context.give);
  const quietUntil =
    nextStep < Infinity ? timeOf(info.clock, slices.tick + BigInt(nextStep)) : request.time;
  return { request, pictures, marks: context.give(marks), quietUntil };
}
