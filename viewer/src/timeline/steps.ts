/** Marks where the steps of a training job begin. */
import { Latest } from "../app/latest";
import { fetchReport } from "../app/reports";
import type { OpenFile } from "../app/view";
import { cutText } from "../core/cut";
import { plural } from "../core/format";
import { fromSeconds } from "../core/time";
import type { Rect } from "./layout";
import type { Steps } from "./queries/steps";
import { clipped, font, type InkScene, type Services } from "./scene";

/** In pixels, the least distance of two lines. A label also needs room for itself. */
const SPACING = 12;
const LABEL_HEIGHT = 14;

export class StepMarks {
  /** Of the strip above the lanes that holds the labels. */
  readonly height: number;
  private readonly steps: Latest<true, Steps["steps"]>;

  constructor({ app, ask }: Services, { index, name, info, offset, reportUrl, part }: OpenFile) {
    this.steps = new Latest(app, async (_, signal) => {
      if (reportUrl !== null)
        return ((await fetchReport(reportUrl, signal)).steps ?? []).flatMap(({ step, begin_s }) =>
          begin_s === null ? [] : { number: step, begin: offset + fromSeconds(begin_s) },
        );
      const { steps, cut } = await ask.steps(index, signal);
      const what = `the marks of the first ${plural(steps.length, "step")} of ${name}`;
      if (cut)
        app.notice(
          `steps ${index}`,
          cutText({ how: "omitted", what, rest: "rankscope view marks all" }),
        );
      return steps;
    });
    this.height = info?.kind === "chrome" ? LABEL_HEIGHT + 1 : 0;
    if (this.height > 0 && part === null) this.steps.want(true);
  }

  draw(scene: InkScene, area: Rect): void {
    const { ink, colours, time } = scene;
    clipped(scene, area, () => {
      ink.font = font(scene, 10, 600);
      [ink.textAlign, ink.textBaseline] = ["left", "middle"];
      let [last, labelEnd] = [-Infinity, -Infinity];
      for (const { number, begin } of this.steps.result ?? []) {
        const x = Math.round(time.x(begin));
        if (x < area.left || x > area.right || x - last < SPACING) continue;
        last = x;
        const label = `Step ${number}`;
        ink.fillStyle = colours.text + "70";
        ink.fillRect(x, area.top + LABEL_HEIGHT, 1, area.bottom - area.top);
        if (x < labelEnd + SPACING / 2) continue;
        labelEnd = x + ink.measureText(label).width + 8;
        ink.fillStyle = colours.text;
        ink.fillRect(x, area.top, labelEnd - x, LABEL_HEIGHT);
        ink.fillStyle = colours.panel;
        ink.fillText(label, x + 4, area.top + LABEL_HEIGHT / 2 + 1);
      }
    });
  }
}
