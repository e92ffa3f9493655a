/** Turns a measure into colours. */
import { Group, rgb } from "../../core/palette";
import { countBelow } from "../cells";
import { type Colouring, MODES, roundedUp } from "../modes";
import type { Measure } from "./moment";

const KNOTS = 33;
const SHADES = 256;
/** How much of its colour a fading call has when it begins. */
const FAINTEST = 0.3;

/** Red, green, blue and `weight`, each from 0 to 1, as the four bytes of a cell. */
function packed(colour: readonly number[], weight: number): number {
  const bytes = Uint8Array.from([...colour, weight], (part) => Math.round(255 * part));
  return new Uint32Array(bytes.buffer)[0];
}

function mixed(from: readonly number[], to: readonly number[], part: number): number[] {
  return from.map((value, i) => value + (to[i] - value) * part);
}

export function knotsOf({ values, most, quantiles }: Measure, colouring: Colouring): number[] {
  if (colouring.scale === "percentile") {
    if (quantiles) return [...quantiles];
    const known = values.filter((value) => !Number.isNaN(value)).sort();
    if (known.length === 0) return [];
    return Array.from(
      { length: KNOTS },
      (_, i) => known[Math.round((i * (known.length - 1)) / (KNOTS - 1))],
    );
  }
  let [least, greatest] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  if (least > greatest && !most) return [];
  const [low, high] =
    colouring.scale === "frame"
      ? [least, greatest]
      : [least < 0 ? -roundedUp(-least) : 0, most || roundedUp(greatest)];
  const knots = [colouring.low ?? low, colouring.high ?? high];
  return knots.every(Number.isFinite) ? [knots[0], Math.max(...knots)] : [];
}

/** From 0 to 1. Equal values get the same place: the middle of the knots that they equal. */
function placeOn(knots: readonly number[], value: number): number {
  const below = countBelow(knots, value);
  let upTo = below;
  while (upTo < knots.length && knots[upTo] === value) upTo++;
  if (upTo > below) return (below + upTo - 1) / 2 / (knots.length - 1);
  if (below === 0 || below === knots.length) return below / knots.length;
  return (
    (below - 1 + (value - knots[below - 1]) / (knots[below] - knots[below - 1])) /
    (knots.length - 1)
  );
}

function paintRamp(
  cells: Uint32Array,
  { values }: Measure,
  colouring: Colouring,
  knots: readonly number[],
): void {
  const { stops } = colouring;
  const colours = colouring.colours.map(rgb);
  const shades = Uint32Array.from({ length: SHADES }, (_, shade) => {
    const place = shade / (SHADES - 1);
    const i = Math.max(1, Math.min(stops.length - 1, countBelow(stops, place)));
    const part = (place - stops[i - 1]) / (stops[i] - stops[i - 1]) || 0;
    return packed(
      mixed(colours[i - 1], colours[i], Math.max(0, Math.min(1, part))),
      colouring.mode === "work" ? 1 - place : place,
    );
  });
  // Values have 32 bits, and must equal the knots that they came from.
  const rounded = knots.map(Math.fround);
  const allZero = rounded.every((knot) => knot === 0);
  for (let cell = 0; cell < cells.length; cell++) {
    const value = values[cell];
    if (Number.isNaN(value)) continue;
    cells[cell] =
      shades[allZero && value === 0 ? 0 : Math.round(placeOn(rounded, value) * (SHADES - 1))];
  }
}

function paintClasses(
  cells: Uint32Array,
  { values, progress }: Measure,
  { mode, colours }: Colouring,
): void {
  const classes = colours.slice(0, -1).map(rgb);
  const nothing = rgb(colours[classes.length]);
  const weightOf = (index: number): number =>
    mode === "activity" && index === Group.compute ? 0 : 1;
  const steps = progress ? SHADES : 1;
  const shades = classes.map((colour, index) =>
    Uint32Array.from({ length: steps }, (_, step) => {
      const strength = progress ? FAINTEST + ((1 - FAINTEST) * step) / (steps - 1) : 1;
      return packed(mixed(nothing, colour, strength), weightOf(index) * strength);
    }),
  );
  for (let cell = 0; cell < cells.length; cell++) {
    if (!(values[cell] >= 0)) continue;
    const step = progress ? Math.round((progress[cell] || 0) * (steps - 1)) : 0;
    cells[cell] = shades[(values[cell] | 0) % classes.length][step];
  }
}

export function paint(
  measure: Measure,
  colouring: Colouring,
  knots: readonly number[],
): Uint8Array {
  const cells = new Uint32Array(measure.values.length);
  cells.fill(packed(rgb(colouring.colours[colouring.colours.length - 1]), 0));
  if (!MODES[colouring.mode].ramp) paintClasses(cells, measure, colouring);
  else if (knots.length > 0) paintRamp(cells, measure, colouring, knots);
  return new Uint8Array(cells.buffer);
}
