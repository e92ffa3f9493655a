/** Marks where the steps of a training job begin, as its report lists them. */
import { Latest } from "../app/latest";
import { fetchReport } from "../app/reports";
import type { App, OpenFile } from "../app/view";
import { fromSeconds, type Time } from "../core/time";
import type { Rect } from "./layout";
import { clipped, font, type InkScene } from "./scene";

/** Marks are at least this many pixels apart; those between are left out. */
const SPACING = 64;
const LABEL_HEIGHT = 14;

interface Step {
  readonly number: number;
  readonly begin: Time;
}

export class StepMarks {
  private readonly steps: Latest<string, Step[]>;

  constructor(app: App, { info, offset, reportUrl }: OpenFile) {
    this.steps = new Latest(app, async (url: string, signal) =>
      ((await fetchReport(url, signal)).steps ?? []).flatMap(({ step, begin_s }) =>
        begin_s === null ? [] : { number: step, begin: offset + fromSeconds(begin_s) },
      ),
    );
    if (info?.kind === "chrome") this.steps.want(reportUrl);
  }

  draw(scene: InkScene, area: Rect): void {
    const { ink, colours, time } = scene;
    clipped(scene, area, () => {
      ink.font = font(scene, 10, 600);
      [ink.textAlign, ink.textBaseline] = ["left", "middle"];
      let last = -Infinity;
      for (const { number, begin } of this.steps.result ?? []) {
        const x = Math.round(time.x(begin));
        if (x < area.left || x > area.right || x - last < SPACING) continue;
        last = x;
        const label = `Step ${number}`;
        ink.fillStyle = colours.text + "70";
        ink.fillRect(x, area.top, 1, area.bottom - area.top);
        ink.fillStyle = colours.text;
        ink.fillRect(x, area.top, ink.measureText(label).width + 8, LABEL_HEIGHT);
        ink.fillStyle = colours.panel;
        ink.fillText(label, x + 4, area.top + LABEL_HEIGHT / 2 + 1);
      }
    });
  }
}
