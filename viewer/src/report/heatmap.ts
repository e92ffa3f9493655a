import { h } from "../core/dom";
import type { Axis, Heatmap } from "./types";
import { formatValue, largest } from "./values";

/** Pale yellow to deep purple, darker at every step, so that it also works in grey. */
const RAMP = [
  [252, 225, 150],
  [246, 150, 70],
  [205, 70, 85],
  [125, 45, 140],
];

function shade(fraction: number): number[] {
  const position = Math.min(Math.max(fraction, 0), 1) * (RAMP.length - 1);
  const low = Math.min(Math.floor(position), RAMP.length - 2);
  return RAMP[low].map((from, c) => from + (RAMP[low + 1][c] - from) * (position - low));
}

function edge({ from, to, cells }: Axis, cell: number): number {
  return from + ((to - from) * cell) / cells;
}

function describeCell(axis: Axis, cell: number): string {
  const first = formatValue(edge(axis, cell), axis.unit);
  const next = edge(axis, cell + 1);
  const last = formatValue(axis.unit === "id" ? Math.ceil(next) - 1 : next, axis.unit);
  return `${axis.title} ${first === last ? first : `${first} to ${last}`}`;
}

function ticks(axis: Axis, side: "left" | "top"): HTMLElement {
  const whole = axis.unit === "id";
  const steps = whole ? Math.max(Math.min(4, axis.to - axis.from - 1), 1) : 4;
  const marks = Array.from({ length: steps + 1 }, (_, step) => {
    const span = axis.to - axis.from;
    const offset = whole ? Math.round(((span - 1) * step) / steps) : (span * step) / steps;
    const mark = h("span", "", formatValue(axis.from + offset, axis.unit));
    mark.style[side] = `${(100 * (offset + (whole ? 0.5 : 0))) / span}%`;
    return mark;
  });
  return h("div", `rp-ticks-${side}`, ...marks);
}

export function renderHeatmap({ x, y, value, values }: Heatmap): HTMLElement {
  if (values.length === 0) return h("p", "rp-note", "None.");
  const most = largest(values);
  const least = values.reduce(
    (low: number, one) => (one && one > 0 && one < low ? one : low),
    most,
  );
  const logarithmic = most > least * 100;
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
