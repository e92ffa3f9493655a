/** The tooltip for the cell under the pointer. */
import { facts, h, swatch } from "../core/dom";
import type { Time } from "../core/time";
import type { App } from "../app/view";
import { Latest } from "../app/latest";
import type { timelineQueries } from "../timeline/queries";
import type { Frame as Call } from "../timeline/queries/inspect";
import { callDuration } from "../timeline/words";
import { valueText } from "./colouring";
import type { Site } from "./layouts/layout";
import { MODES } from "./modes";
import { cellName, type Shot } from "./shot";

interface Question {
  readonly file: number;
  readonly row: number;
  readonly time: Time;
  readonly overlay: number | null;
}

type Fact = readonly [string, string];

export class Hover {
  private readonly answer: Latest<Question, { row: number; calls: Call[]; waits: Call[] }>;
  private visible = false;

  constructor(private readonly app: App) {
    const { frames } = app.data.queries<typeof timelineQueries>("timeline");
    this.answer = new Latest(app, async ({ overlay, ...where }, signal) => {
      const [calls, waits] = await Promise.all([
        frames({ ...where, depth: Infinity }, signal),
        overlay === null ? [] : frames({ ...where, depth: Infinity, file: overlay }, signal),
      ]);
      return { row: where.row, calls, waits };
    });
  }

  draw(pointer: PointerEvent | null, shot: Shot, site: Site | null): void {
    const cell = shot.hovered;
    if (cell < 0) return this.hide();
    const { request, pictures } = shot.frame;
    const row = pictures[0].rows[cell];
    this.answer.want({
      file: request.file,
      row,
      time: request.time,
      overlay: request.overlay?.file ?? null,
    });
    const { calls = [], waits = [] } = this.answer.result?.row === row ? this.answer.result : {};
    const lasting = (frame: Call): Fact => [frame.region.name, callDuration(frame)];
    const call = calls.at(-1);
    const node = site?.nodes[shot.rows.node[row]]?.name ?? "";
    const pairs: Fact[] = [
      ...pictures.map((_, pane): Fact => [
        MODES[request.colourings[pane].mode].label,
        valueText(shot.frame, pane, cell),
      ]),
      ...(call ? [lasting(call)] : []),
      ["Called by", calls.at(-2)?.region.name ?? ""],
      ...waits.map(lasting),
      ["Thread", row === shot.cells.firstRow[cell] ? "" : String(shot.rows.thread[row])],
      ["Place", shot.layout.coordinatesOf?.(cell).join(", ") ?? ""],
      ["Node", pictures[0].classes.includes(node) ? "" : node],
    ];
    const colour = `rgb(${pictures[0].colours.subarray(4 * cell, 4 * cell + 3).join()})`;
    this.app.tooltip(
      pointer,
      h("b", "", swatch(colour), cellName(shot, cell)),
      facts(pairs.filter(([, value]) => value)),
    );
    this.visible = true;
  }

  hide(): void {
    this.answer.want(null);
    if (this.visible) this.app.tooltip(null);
    this.visible = false;
  }
}
