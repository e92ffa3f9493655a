/** The line above the pictures that says what cost the time, one finding after another. */
import "./analysis.css";
import { button, fill, h, icon } from "../core/dom";
import { messageOf } from "../core/format";
import type { App, OpenFile } from "../app/view";
import { prose } from "../report/prose";
import type { Finding } from "../report/types";
import { jump } from "./jump";
import { fetchReport } from "./reports";

/** More take the server over a few seconds. On a shared login node, that is for the user to ask. */
const MOST_EVENTS_UNASKED = 25e6;

export class FindingsBar {
  readonly element = h("div", "findings");
  private readonly files: OpenFile[];
  private found: { file: OpenFile; finding: Finding }[] = [];
  private due: boolean;

  /** The line has its height from the start, so that the picture under it never moves. */
  constructor(private readonly app: App) {
    this.files = app.files.filter((file) => file.reportUrl !== null);
    const events = this.files.reduce((sum, { info }) => sum + (info?.events ?? 0), 0);
    this.due = !app.live || events <= MOST_EVENTS_UNASKED;
    if (this.due) this.wait();
    else
      this.offer("This run is large, so it is analysed when you ask.", "Find what cost the time");
  }

  /** Call it when a picture is complete, so that the first does not wait for the analysis. */
  start(): void {
    if (this.due) void this.load();
    this.due = false;
  }

  private wait(): void {
    this.element.ariaBusy = "true";
    fill(this.element, h("p", "", "Finding what cost the time…"));
  }

  private offer(reason: string, action: string): void {
    fill(
      this.element,
      h("p", "", reason),
      button(action, () => void this.load()),
    );
  }

  private async load(): Promise<void> {
    this.wait();
    try {
      const reports = await Promise.all(
        this.files.map((file) => fetchReport(file.reportUrl ?? "")),
      );
      // Damage has a banner of its own.
      this.found = reports.flatMap(({ findings }, i) =>
        findings
          .filter(({ id }) => id !== "damaged")
          .map((finding) => ({ file: this.files[i], finding })),
      );
      this.show(0);
    } catch (error) {
      this.offer(`There are no findings. ${messageOf(error)}`, "Ask again");
    }
    this.element.ariaBusy = null;
  }

  private show(index: number): void {
    const { app, found } = this;
    if (found.length === 0) return fill(this.element, h("p", "", "The report has no findings."));
    const { file, finding } = found[index];
    const { level, summary, advice, moment } = finding;
    const name = this.files.length > 1 && `${file.name}: `;
    const text = h("p", "", h("b", "", name, ...prose(summary)), " ", ...prose(advice));
    text.title = text.textContent;
    const step = (by: number) => (): void => this.show((index + by + found.length) % found.length);
    fill(
      this.element,
      h("i", level, level),
      text,
      !!moment && !!file.info && button("Show me", () => jump(app, file, finding)),
      found.length > 1 &&
        h(
          "span",
          "",
          button("Previous finding", step(-1), icon("previous")),
          `${index + 1} of ${found.length}`,
          button("Next finding", step(1), icon("next")),
        ),
    );
  }
}
