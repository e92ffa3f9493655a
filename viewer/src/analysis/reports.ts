/** Fetches a report from the server and shows it, or says what it is waiting for. */
import "./analysis.css";
import { button, fill, h } from "../core/dom";
import { messageOf } from "../core/format";
import type { App } from "../app/view";
import { fetchReport } from "../app/reports";
import { renderReport, type ReportOptions } from "../report/render";
import { onCommonAxis } from "./axis-times";
import type { Time } from "../core/time";

const SCROLL_KEYS = ["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End", " "];

export class ReportPanel {
  readonly element = h("div", "report-panel");
  private url = "";
  private loading = new AbortController();

  constructor(private readonly app: App) {
    this.element.tabIndex = 0;
  }

  /** Does nothing if `url` is the one shown. `offset` is where the report's "0 s" lies on the axis. */
  show(url: string, offset: Time, options: ReportOptions): void {
    if (url === this.url) return;
    this.url = url;
    void this.app.data.track(this.load(offset, options));
  }

  /** Gives the panel the focus for a key that scrolls, which the browser then acts on. */
  key({ key }: KeyboardEvent): boolean {
    if (SCROLL_KEYS.includes(key) && !this.element.contains(document.activeElement))
      this.element.focus();
    return false;
  }

  private async load(offset: Time, options: ReportOptions): Promise<void> {
    const { element } = this;
    this.loading.abort();
    const { signal } = (this.loading = new AbortController());
    fill(element, h("p", "empty", "Analysing… A large input takes a while."));
    try {
      const report = await this.app.connection.persist(
        () => fetchReport(this.url, signal),
        signal,
        () =>
          fill(
            element,
            h("p", "empty", "The report is not loaded. It comes once the server answers."),
          ),
      );
      const findings = report.findings.map((finding) => onCommonAxis(finding, offset));
      renderReport(element, { ...report, findings }, options);
      if (!element.textContent) fill(element, h("p", "empty", "Nothing happens here."));
    } catch (error) {
      if (signal.aborted) return;
      const retry = button("Try again", () => void this.app.data.track(this.load(offset, options)));
      fill(
        element,
        h("div", "empty error", h("p", "", `There is no report. ${messageOf(error)}`), retry),
      );
    }
  }
}
