/** Fetches a report from the server and shows it, or says what it is waiting for. */
import "./analysis.css";
import { button, fill, h } from "../core/dom";
import { messageOf } from "../core/format";
import type { App } from "../app/view";
import { request } from "../data/bytes";
import { renderReport, type Report, type ReportOptions } from "../report/render";

export async function fetchReport(url: string, signal?: AbortSignal): Promise<Report> {
  return (await (await request(url, { signal })).json()) as Report;
}

export class ReportPanel {
  readonly element = h("div", "report-panel");
  private url = "";
  private loading = new AbortController();

  constructor(private readonly app: App) {}

  /** Does nothing if `url` is the one shown. */
  show(url: string, options: ReportOptions): void {
    if (url === this.url) return;
    this.url = url;
    void this.app.data.track(this.load(options));
  }

  private async load(options: ReportOptions): Promise<void> {
    const { element } = this;
    this.loading.abort();
    const { signal } = (this.loading = new AbortController());
    fill(element, h("p", "empty", "Analysing… A large input takes a while."));
    try {
      renderReport(element, await fetchReport(this.url, signal), options);
      if (!element.textContent) fill(element, h("p", "empty", "Nothing happens here."));
    } catch (error) {
      if (signal.aborted) return;
      const retry = button("Try again", () => void this.app.data.track(this.load(options)));
      fill(
        element,
        h("div", "empty error", h("p", "", `There is no report. ${messageOf(error)}`), retry),
      );
    }
  }
}
