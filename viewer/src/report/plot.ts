/** Lines and points over numbers. */
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { h } from "../core/dom";
import type { Chart, Column } from "./types";
import { axisLabels, formatValue, seriesColour } from "./values";

const HEIGHT = 260;
/** Greys that read on both themes and on paper. */
const INK = "#7d8796";
const GRID = { stroke: "#8b929c30", width: 1 };
const POWERS_OF_TWO = Array.from({ length: 62 }, (_, power) => 2 ** power);
const WHOLE_STEPS = Array.from({ length: 18 }, (_, power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
).flat();

function axis({ title, unit }: Column): uPlot.Axis {
  const bytes = unit === "bytes" || unit === "bytes_per_s";
  const steps = bytes ? POWERS_OF_TWO : unit === "id" || unit === "count" ? WHOLE_STEPS : null;
  return {
    label: title,
    labelFont: "12px system-ui, sans-serif",
    stroke: INK,
    grid: GRID,
    ticks: GRID,
    values: (_, ticks) => axisLabels(ticks, unit),
    ...(steps && { incrs: steps }),
  };
}

/** One ascending x column for all series. Equal x values of one series each keep their point. */
function align({ series }: Chart): uPlot.AlignedData {
  const slots = new Map<string, { x: number; ys: (number | null)[] }>();
  series.forEach(({ x, y }, s) => {
    const seen = new Map<number, number>();
    y.forEach((value, at) => {
      const position = x?.[at] ?? at;
      seen.set(position, (seen.get(position) ?? 0) + 1);
      const key = `${position} ${seen.get(position)}`;
      const slot = slots.get(key) ?? { x: position, ys: [] };
      slots.set(key, slot);
      slot.ys[s] = value;
    });
  });
  const sorted = [...slots.values()].sort((a, b) => a.x - b.x);
  return [sorted.map(({ x }) => x), ...series.map((_, s) => sorted.map(({ ys }) => ys[s]))];
}

export function renderPlot(chart: Chart): HTMLElement {
  const box = h("div", "rp-plot");
  const series = chart.series.map(({ name }, s): uPlot.Series => ({
    label: name,
    stroke: seriesColour(s),
    width: 1.5,
    value: (_, value) =>
      value === null || value === undefined ? "" : formatValue(value, chart.y.unit, 6),
    ...(chart.style === "points" && {
      paths: () => null,
      points: { show: true, size: chart.series[s].y.length > 200 ? 4 : 7, fill: seriesColour(s) },
    }),
  }));
  const across: uPlot.Series = {
    label: chart.x.title,
    value: (_, value) => (value === null ? "" : formatValue(value, chart.x.unit, 6)),
  };
  const plot = new uPlot(
    {
      width: 600,
      height: HEIGHT,
      scales: { x: { time: false } },
      axes: [
        { ...axis(chart.x), space: 80, size: 28 },
        { ...axis(chart.y), size: 76 },
      ],
      series: [across, ...series],
    },
    align(chart),
    box,
  );
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width > 0) plot.setSize({ width: contentRect.width, height: HEIGHT });
  }).observe(box);
  return box;
}
