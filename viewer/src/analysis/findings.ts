/** The line above the pictures that says what cost the time, one finding after another. */
import "./analysis.css";
import { button, fill, h, icon, refill } from "../core/dom";
import { messageOf } from "../core/format";
import type { App, OpenFile } from "../app/view";
import { prose } from "../report/prose";
import type { Finding } from "../report/types";
import { fetchReport } from "../app/reports";
import { onCommonAxis } from "./axis-times";
import { FINDING_KEY, findingKey, jump } from "./jump";

const LEVELS: readonly Finding["level"][] = ["high", "warn", "info", "ok"];

interface Found {
  /** Null for a finding of the comparison. */
  readonly file: OpenFile | null;
  readonly finding: Finding;
  /** Its index in its report. */
  readonly place: number;
}

function keyOf({ file, place }: Found): string {
  return file ? findingKey(file, place) : `diff.${place}`;
}

/** Merges the files' findings by their cost, and keeps each report's own order. */
function worstFirst(reports: Found[][]): Found[] {
  const worse = ([{ finding: a }]: Found[], [{ finding: b }]: Found[]): number =>
    (b.seconds ?? 0) - (a.seconds ?? 0) || LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level);
  const merged: Found[] = [];
  for (let left = reports; (left = left.filter((found) => found.length > 0)).length > 0;)
    merged.push(...left.sort(worse)[0].splice(0, 1));
  return merged;
}

export class FindingsBar {
  readonly element = h("div", "findings");
  private readonly files: OpenFile[];
  private found: Found[] = [];
  private shown: Found | null = null;
  private due = true;

  /** The line has its height from the start, so that the picture under it never moves. */
  constructor(private readonly app: App) {
    this.files = app.files.filter((file) => file.reportUrl !== null);
    this.wait();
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

  /** Follows the address, which a jump from the report and the browser's Back change too. */
  draw(): void {
    const key = this.app.store.param(FINDING_KEY);
    const found = this.found.find((one) => keyOf(one) === key) ?? this.found.at(0);
    if (found && found !== this.shown) this.show(found);
  }

  private async findingsAt(url: string, file: OpenFile | null): Promise<Found[]> {
    const { findings } = await this.app.connection.persist(() => fetchReport(url));
    return (
      findings
        .map((finding, place) => ({
          file,
          finding: onCommonAxis(finding, file?.offset ?? 0n),
          place,
        }))
        // Damage and the reader's notes have banners of their own.
        .filter(({ finding }) => finding.id !== "damaged")
        .filter(({ finding }) => finding.id !== "input_notes" || !file?.info?.gaps.notes)
    );
  }

  private async load(): Promise<void> {
    this.wait();
    const { comparisonUrl } = this.app;
    try {
      const [changes, ...own] = await Promise.all([
        comparisonUrl ? this.findingsAt(comparisonUrl, null) : [],
        ...this.files.map((file) => this.findingsAt(file.reportUrl ?? "", file)),
      ]);
      this.found = [...changes, ...worstFirst(own)];
      fill(this.element, h("p", "", "The report has no findings."));
      this.draw();
    } catch (error) {
      fill(
        this.element,
        h("p", "", `There are no findings. ${messageOf(error)}`),
        button("Ask again", () => void this.load()),
      );
    }
    this.element.ariaBusy = null;
  }

  private show(shown: Found): void {
    const { app, found } = this;
    const { file, finding, place } = (this.shown = shown);
    const { summary, advice, moment } = finding;
    // A green all-clear above an incomplete picture would seem to vouch for it.
    const lacks = file?.info && (file.info.incomplete || file.info.gaps.missing);
    const level = lacks && finding.level === "ok" ? "info" : finding.level;
    const index = found.indexOf(shown);
    const name = this.files.length > 1 && file !== null && `${file.name}: `;
    const text = h("p", "", h("b", "", name, ...prose(summary)), " ", ...prose(advice));
    text.title = text.textContent;
    const step = (by: number) => (): void =>
      app.store.setParams({
        [FINDING_KEY]: keyOf(found[(index + by + found.length) % found.length]),
      });
    refill(
      this.element,
      h("i", level, level),
      text,
      !!moment && !!file?.info && button("Show me", () => jump(app, file, finding, place)),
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
