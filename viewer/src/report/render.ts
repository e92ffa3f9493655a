/** Draws a report: in its own page, and in the viewer's tab. */
import { button, fill, h } from "../core/dom";
import { formatDuration } from "../core/format";
import { renderBars, renderColumns, renderLegend } from "./bars";
import { renderFlame } from "./flame";
import { renderHeatmap } from "./heatmap";
import { renderPlot } from "./plot";
import { prose } from "./prose";
import "./report.css";
import { renderTable } from "./table";
import type { Block, Chart, Fact, Finding, Report } from "./types";
import { formatValue } from "./values";

export type { Report };

export interface ReportOptions {
  /** Gives findings with a moment a button that calls this. */
  onMoment?: (finding: Finding) => void;
  /** Draws only the sections with these ids. */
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
    h("dd", "", formatValue(value, unit)),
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

function renderFinding(finding: Finding, open: boolean, { onMoment }: ReportOptions): HTMLElement {
  const { level, seconds, summary, advice, evidence, example, moment } = finding;
  const details = h(
    "details",
    "",
    h("summary", "", example ? "Evidence and example" : "Evidence"),
    h("ul", "", ...evidence.map((line) => h("li", "", ...prose(line)))),
    !!example && h("pre", "", example),
  );
  details.open = open;
  const jump = moment && onMoment && button("Show in the timeline", () => onMoment(finding));
  if (jump) jump.className = "rp-link rp-jump";
  const card = h(
    "article",
    `rp-finding rp-${level}`,
    h("div", "rp-cost", h("b", "", level), seconds ? formatDuration(seconds) : null),
    h(
      "div",
      "",
      h("p", "rp-summary", ...prose(summary)),
      !!advice && h("p", "", ...prose(advice)),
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
      h("div", "", h("span", "", fact.title), h("b", "", formatValue(fact.value, fact.unit))),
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
        ),
      );
      return renderSection(id, title, ...figures);
    });
  const whole = !options.sections;
  if (whole && report.findings.length > 0) {
    const cards = report.findings.map((one, at) => renderFinding(one, at < OPEN_FINDINGS, options));
    sections.unshift(renderSection("findings", "Findings", ...cards));
  }
  fill(root, h("div", "rp", whole && renderHeader(report, sections), ...sections));
}
