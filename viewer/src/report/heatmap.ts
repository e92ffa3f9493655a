import { h } from "../core/dom";
import type { Axis, Heatmap } from "./types";
import { axisLabels, exactValue, formatValue, largest, share } from "./values";

/** Pale yellow to deep purple, darker at every step, so that it also works in grey. */
const RAMP = [
  [252, 225, 150],
  [246, 150, 70],
  [205, 70, 85],
  [125, 45, 140],
];

const MOST_TICKS = 7;

function shade(fraction: number): number[] {
  const position = Math.min(Math.max(fraction, 0), 1) * (RAMP.length - 1);
  const low = Math.min(Math.floor(position), RAMP.length - 2);
  return RAMP[low].map((from, c) => from + (RAMP[low + 1][c] - from) * (position - low));
}

function edge({ from, to, cells }: Axis, cell: number): number {
  return from + ((to - from) * cell) / cells;
}

function describeCell(axis: Axis, cell: number): string {
  const next = edge(axis, cell + 1);
  const [first, last] = axisLabels(
    [edge(axis, cell), axis.unit === "id" ? Math.ceil(next) - 1 : next],
    axis.unit,
  );
  return `${axis.title} ${first === last ? first : `${first} to ${last}`}`;
}

/** At round values. An id's mark lies in the middle of its cell. */
function ticks({ from, to, unit }: Axis, side: "left" | "top"): HTMLElement {
  const whole = unit === "id";
  const rough = Math.max((to - from) / MOST_TICKS, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= rough) ?? 10);
  const values = Array.from(
    { length: MOST_TICKS + 1 },
    (_, i) => (Math.ceil(from / step) + i) * step,
  ).filter((value) => (whole ? value < to : value <= to));
  const marks = axisLabels(values, unit).map((label, i) => {
    const mark = h("span", "", label);
    mark.style[side] = share(values[i] - from + (whole ? 0.5 : 0), to - from);
    return mark;
  });
  return h("div", `rp-ticks-${side}`, ...marks);
}

export function renderHeatmap({ x, y, value, values }: Heatmap): HTMLElement {
  if (values.length === 0) return h("p", "rp-note", "None.");
  const most = largest(values);
  const filled = Float64Array.from(values, Number)
    .filter((one) => one > 0)
    .sort();
  const least = filled[0];
  // A few tiny values must not bring on a scale that makes all the others look alike.
  const logarithmic =
    most > 30 * filled[filled.length >> 1] || most > 1000 * filled[filled.length >> 2];
  const fraction = (one: number): number =>
    logarithmic ? Math.log(one / least) / Math.log(most / least) : one / most;

  const canvas = h("canvas");
  [canvas.width, canvas.height] = [x.cells, y.cells];
  const square = x.unit === "id" && y.unit === "id" && x.cells === y.cells;
  canvas.style.height = `${square ? 420 : Math.min(Math.max(y.cells * 16, 48), 300)}px`;
  const pixels = new ImageData(x.cells, y.cells);
  values.forEach((one, at) => {
    if (one && one > 0) pixels.data.set([...shade(fraction(one)), 255], at * 4);
  });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);

  const reading = h("span", "rp-reading");
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const column = Math.min(Math.floor((offsetX / canvas.clientWidth) * x.cells), x.cells - 1);
    const row = Math.min(Math.floor((offsetY / canvas.clientHeight) * y.cells), y.cells - 1);
    const amount = formatValue(values[row * x.cells + column], value.unit);
    canvas.title = exactValue(values[row * x.cells + column], value.unit);
    reading.textContent = `${describeCell(y, row)}, ${describeCell(x, column)}: ${amount}`;
  });
  canvas.addEventListener("pointerleave", () => (reading.textContent = ""));

  const ramp = h("i", "rp-ramp");
  ramp.style.background = `linear-gradient(to right, ${RAMP.map((c) => `rgb(${c.join()})`).join()})`;
  const scale = h(
    "span",
    "",
    `${value.title}${logarithmic ? " (log scale)" : ""}: ${formatValue(logarithmic ? least : 0, value.unit)}`,
    ramp,
    formatValue(most, value.unit),
  );
  return h(
    "div",
    "",
    h(
      "div",
      square ? "rp-heatmap rp-square" : "rp-heatmap",
      h("div", "rp-axis-title rp-upright", y.title),
      ticks(y, "top"),
      canvas,
      ticks(x, "left"),
      h("div", "rp-axis-title", x.title),
    ),
    h("div", "rp-legend", scale, reading),
  );
}
