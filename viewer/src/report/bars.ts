/** Labelled charts, as plain elements so that they print sharply. */
import { h } from "../core/dom";
import type { Chart } from "./types";
import {
  axisLabels,
  exactValue,
  formatValue,
  largest,
  seriesColour,
  share,
  valueElement,
} from "./values";

export function renderLegend({ series }: Chart): HTMLElement | false {
  const items = series.map(({ name }, s) => {
    const mark = h("i");
    mark.style.background = seriesColour(s);
    return h("span", "", mark, name);
  });
  return series.length > 1 && h("div", "rp-legend", ...items);
}

function bar(
  chart: Chart,
  s: number,
  at: number,
  whole: number,
  side: "width" | "height",
): HTMLElement {
  const { name, y } = chart.series[s];
  const element = h("i");
  element.style.background = seriesColour(s);
  element.style[side] = share(Math.abs(y[at] ?? 0), whole);
  if (y[at]) element.className = "rp-some";
  element.title = `${chart.labels[at]}, ${name}: ${exactValue(y[at], chart.y.unit) || formatValue(y[at], chart.y.unit)}`;
  return element;
}

function tallest({ series }: Chart): number {
  return largest(series.flatMap(({ y }) => y.map((value) => Math.abs(value ?? 0))));
}

export function renderBars(chart: Chart): HTMLElement {
  const { labels, series, y } = chart;
  const totals = labels.map((_, at) => series.reduce((sum, one) => sum + (one.y[at] ?? 0), 0));
  const whole = chart.style === "stacked" ? largest(totals) : tallest(chart);
  const line = (bars: HTMLElement[], value: number | null): HTMLElement =>
    h("div", "rp-line", ...bars, valueElement(value, y.unit));
  const rows = labels.flatMap((label, at) => {
    const bars = series.map((_, s) => bar(chart, s, at, whole, "width"));
    const lines =
      chart.style === "stacked"
        ? [line(bars, totals[at])]
        : bars.map((one, s) => line([one], series[s].y[at]));
    const name = h("span", "rp-label", label);
    name.title = label;
    return [name, h("div", "rp-lines", ...lines)];
  });
  const heading = [h("span", "rp-label rp-note", chart.x.title), h("span", "rp-note", y.title)];
  return h("div", "rp-bars", ...heading, ...rows);
}

const MOST_COLUMN_LABELS = 12;

export function renderColumns(chart: Chart): HTMLElement {
  const whole = tallest(chart);
  const every = Math.ceil(chart.labels.length / MOST_COLUMN_LABELS);
  const groups = chart.labels.map((label, at) =>
    h(
      "div",
      every > 1 ? "rp-group rp-dense" : "rp-group",
      h("div", "", ...chart.series.map((_, s) => bar(chart, s, at, whole, "height"))),
      h("span", "", at % every ? "" : label),
    ),
  );
  const scale = axisLabels([whole, whole / 2, 0], chart.y.unit).map((label) =>
    h("span", "", label),
  );
  return h(
    "div",
    "",
    h("div", "rp-axis-title rp-left", chart.y.title),
    h("div", "rp-columns", h("div", "rp-scale", ...scale), ...groups),
    h("div", "rp-axis-title", chart.x.title),
  );
}
