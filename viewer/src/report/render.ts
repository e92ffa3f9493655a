/** Draws a report: in its own page, and in the viewer's tab. */
import { cutNote } from "../core/cut";
import { button, fill, h } from "../core/dom";
import { formatDuration } from "../core/format";
import { renderBars, renderColumns, renderLegend } from "./bars";
import { renderFlame } from "./flame";
import { renderHeatmap } from "./heatmap";
import { renderLedger } from "./ledger";
import { renderPlot } from "./plot";
import { prose } from "./prose";
import "./report.css";
import { renderTable } from "./table";
import type { Block, Chart, Fact, Finding, Report, Source } from "./types";
import { valueElement } from "./values";

export type { Report };

export interface ReportOptions {
  /** Gives findings with a moment a button that calls this with the finding and its index. */
  onMoment?: (finding: Finding, place: number) => void;
  /** Draws only the sections with these ids; the ledger's is "ledger". */
  sections?: string[];
}

const OPEN_FINDINGS = 3;
const LONGEST_TILE = 24;

function renderChart(chart: Chart): HTMLElement {
  if (chart.style === "lines" || chart.style === "points") return renderPlot(chart);
  const draw = chart.style === "columns" ? renderColumns : renderBars;
  return h("div", "", draw(chart), renderLegend(chart));
}

function renderFacts(facts: Fact[]): HTMLElement {
  const pairs = facts.flatMap(({ title, value, unit }) => [
    h("dt", "", title),
    h("dd", "", valueElement(value, unit)),
  ]);
  return h("dl", "rp-facts", ...pairs);
}

function renderContent(block: Block): HTMLElement {
  switch (block.type) {
    case "note":
      return h("p", "rp-note", block.text);
    case "facts":
      return renderFacts(block.facts);
    case "table":
      return renderTable(block);
    case "chart":
      return renderChart(block);
    case "heatmap":
      return renderHeatmap(block);
    case "flame":
      return renderFlame(block);
  }
}

function renderSection(id: string, title: string, ...content: HTMLElement[]): HTMLElement {
  const section = h("section", "", h("h2", "", title), ...content);
  section.dataset.section = id;
  return section;
}

function renderSource({ file, line, first_line: first = 1, lines = [] }: Source): HTMLElement {
  const numbered = lines.map((text, i) =>
    h(first + i === line ? "mark" : "div", "", h("span", "", String(first + i)), text),
  );
  return h("div", "rp-source", h("p", "", `${file}:${line}`), h("pre", "", ...numbered));
}

function renderFinding(finding: Finding, place: number, { onMoment }: ReportOptions): HTMLElement {
  const { level, seconds, summary, advice, evidence, example, moment, source } = finding;
  const details = h(
    "details",
    "",
    h("summary", "", example ? "Evidence and example" : "Evidence"),
    h("ul", "", ...evidence.map((line) => h("li", "", ...prose(line)))),
    !!example && h("pre", "", example),
  );
  details.open = place < OPEN_FINDINGS;
  const jump = moment && onMoment && button("Show in the timeline", () => onMoment(finding, place));
  if (jump) jump.className = "rp-link rp-jump";
  const card = h(
    "article",
    `rp-finding rp-${level}`,
    h("div", "rp-cost", h("b", "", level), seconds ? valueElement(seconds, "seconds") : null),
    h(
      "div",
      "",
      h("p", "rp-summary", ...prose(summary)),
      !!advice && h("p", "", ...prose(advice)),
      !!source?.lines && renderSource(source),
      (evidence.length > 0 || !!example) && details,
      jump ?? null,
    ),
  );
  card.dataset.finding = finding.id;
  return card;
}

function renderHeader({ title, complete, headline }: Report, sections: HTMLElement[]): HTMLElement {
  const isShort = ({ value }: Fact): boolean =>
    typeof value !== "string" || value.length <= LONGEST_TILE;
  const tiles = headline
    .filter(isShort)
    .map((fact) =>
      h("div", "", h("span", "", fact.title), h("b", "", valueElement(fact.value, fact.unit))),
    );
  const links = sections.map((section) =>
    button(section.firstChild?.textContent ?? "", () =>
      section.scrollIntoView({ behavior: "smooth" }),
    ),
  );
  return h(
    "div",
    "rp-head",
    h("h1", "", title),
    !complete &&
      h("p", "rp-banner", "Incomplete: the input is damaged. This covers what could be read."),
    h("div", "rp-tiles", ...tiles),
    renderFacts(headline.filter((fact) => !isShort(fact))),
    links.length > 2 && h("div", "rp-contents", ...links),
  );
}

export function renderReport(root: HTMLElement, report: Report, options: ReportOptions = {}): void {
  const sections = report.sections
    .filter(({ id, blocks }) => blocks.length > 0 && (options.sections?.includes(id) ?? true))
    .map(({ id, title, blocks }) => {
      const figures = blocks.map((block) =>
        h(
          "div",
          `rp-block rp-block-${block.type}`,
          !!block.title && block.title !== title && h("h3", "", block.title),
          renderContent(block),
          !!block.cut && cutNote(block.cut),
        ),
      );
      return renderSection(id, title, ...figures);
    });
  const whole = !options.sections;
  if (whole && report.findings.length > 0) {
    const cards = report.findings.map((one, place) => renderFinding(one, place, options));
    sections.unshift(renderSection("findings", "Findings", ...cards));
  }
  const ledger = (options.sections?.includes("ledger") ?? true) && renderLedger(report);
  if (ledger) {
    const total = h("p", "rp-note", `${formatDuration(report.total_s ?? 0)} over all threads.`);
    sections.unshift(renderSection("ledger", "Where the time went", ledger, total));
  }
  fill(root, h("div", "rp", whole && renderHeader(report, sections), ...sections));
}
