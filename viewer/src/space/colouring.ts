/** Works out one picture's colouring from the settings, and puts its values in words. */
import { formatCount, formatDuration, formatQuantity } from "../core/format";
import { type Colours, Group, GROUPS } from "../core/palette";
import { length, type Span, toSeconds } from "../core/time";
import type { Counter } from "../data/model";
import { type Colouring, FORMULAS, type ModeName, MODES, type Picture, roundedUp } from "./modes";
import type { Settings } from "./settings";

/** Each changes steadily in lightness, or from blue to red, so none needs red told from green. */
export const RAMPS = {
  heat: {
    label: "Heat",
    light: ["#dbe7f5", "#ffd98a", "#fb9a3c", "#d63f2a", "#5c1650"],
    dark: ["#1d3557", "#7a3a8c", "#dc4a54", "#ff9a3c", "#fff3b0"],
  },
  viridis: { label: "Viridis", light: ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"] },
  diverging: {
    label: "Blue and red",
    light: ["#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b"],
  },
} as Record<string, { label: string; light: string[]; dark?: string[] }>;

const CYCLE = ["#4477aa", "#66ccee", "#228833", "#ccbb44", "#ee6677", "#aa3377", "#ee7733"];
const USUAL_CYCLE = 5;
const CALL_CLASSES = ["Sends", "Receives", "Waits", "Other MPI"];
/** The usual window of recent work is this part of the time on screen. */
const WINDOWS_ON_SCREEN = 64;

export const MODE_NAMES = Object.keys(MODES) as ModeName[];

/** A new mode starts without the last one's quantity, range and colours. */
export function setMode(settings: Settings, mode: string): void {
  settings.put({ mode, name: "", low: "", high: "", colours: "" });
}

export function stepMode(settings: Settings, by: 1 | -1): void {
  const index = MODE_NAMES.indexOf(settings.choice("mode", MODE_NAMES)) + by;
  setMode(settings, MODE_NAMES[(index + MODE_NAMES.length) % MODE_NAMES.length]);
}

/** Pairs of name and label: the formulas that the counters allow, the counters, the other formulas. */
export function quantitiesOf(counters: readonly Counter[]): [string, string][] {
  const has = (name: string): boolean => counters.some((counter) => counter.name === name);
  const formulas = (possible: boolean): [string, string][] =>
    Object.entries(FORMULAS)
      .filter(([, { sum, over }]) => (sum.some(has) && (!over || has(over))) === possible)
      .map(([name, { label }]) => [name, label]);
  return [
    ...formulas(true),
    ...counters.map(({ name }): [string, string] => [name, name]),
    ...formulas(false),
  ];
}

/** Reads three descending percentages such as "75, 50, 25"; null if `text` is anything else. */
export function parseCutOffs(text: string): number[] | null {
  const cuts = text
    .trim()
    .split(/[\s,;%]+/)
    .filter(Boolean)
    .map(Number);
  return cuts.length === 3 && cuts.every((cut, i) => cut > 0 && cut < (cuts[i - 1] ?? 100))
    ? cuts
    : null;
}

function usualColours(
  mode: ModeName,
  settings: Settings,
  { groups, dark }: Colours,
): readonly string[] {
  if (MODES[mode].ramp) {
    const ramp = RAMPS[settings.choice("ramp", Object.keys(RAMPS))];
    const colours = (dark && ramp.dark) || ramp.light;
    // The ranks to notice are those that did little work.
    return mode === "work" ? colours.toReversed() : colours;
  }
  if (mode === "activity") return groups;
  if (mode === "mpi") return [groups[Group.pointToPoint]];
  if (mode === "class")
    return [Group.openmp, Group.io, Group.pointToPoint, Group.collective].map(
      (group) => groups[group],
    );
  if (mode === "hardware") return CYCLE;
  return CYCLE.slice(0, Math.max(2, settings.quantity("cycle") ?? USUAL_CYCLE));
}

export function colouringOf(
  settings: Settings,
  colours: Colours,
  window: Span,
  counters: readonly Counter[],
): Colouring {
  const mode = settings.choice("mode", MODE_NAMES);
  const own = settings.text("colours").split("~");
  // Beside a ramp's pale end, the usual grey would read as a value.
  const nothing = (MODES[mode].ramp ? ["#aab1bc", "#454b55"] : ["#d5d9e0", "#323b49"])[
    Number(colours.dark)
  ];
  const cuts = parseCutOffs(settings.text("cuts")) ?? [75, 50, 25];
  const trailing = settings.quantity("window") ?? 0;
  return {
    mode,
    name: settings.text("name") || (mode === "counter" ? quantitiesOf(counters)[0][0] : ""),
    window:
      mode !== "work"
        ? 0
        : trailing > 0
          ? trailing
          : roundedUp(toSeconds(length(window)) / WINDOWS_ON_SCREEN),
    run: Math.max(0, Math.floor(settings.quantity("run") ?? 0)),
    fade: settings.flag("fade"),
    match: settings.choice("match", ["auto", "calls", "waits"]),
    outside: settings.choice("outside", ["hold", "blend", "blank"]),
    scale: settings.choice("scale", ["run", "frame", "percentile"]),
    low: settings.quantity("low"),
    high: settings.quantity("high"),
    colours: [...usualColours(mode, settings, colours), nothing].map((usual, i) =>
      /^[\da-f]{6}$/i.test(own[i] ?? "") ? `#${own[i]}` : usual,
    ),
    stops: [0, ...cuts.reverse().map((cut) => cut / 100), 1],
  };
}

/** The name of each colour of a mode with classes; for a ramp, of the last colour only. */
export function classNames({ mode, colours }: Colouring): string[] {
  const count = colours.length - 1;
  const unnamed = Array<string>(count).fill("");
  if (mode === "activity") return [...GROUPS, "In no call"];
  if (mode === "mpi") return ["In MPI", "Outside MPI"];
  if (mode === "class") return [...CALL_CLASSES, "Outside MPI"];
  if (mode === "iteration")
    return [...unnamed.map((_, i) => `${i}, ${i + count}, …`), "Not running"];
  return [...unnamed, mode === "hardware" ? "" : "No value"];
}

export function quantityText(value: number, unit: string): string {
  if (unit === "s") return formatDuration(value);
  const text = formatQuantity(value);
  return /\d$/.test(text) && /^[^/]/.test(unit) ? `${text} ${unit}` : text + unit;
}

/** Empty if the colour says nothing that words could add. */
export function valueText(colouring: Colouring, { values, unit }: Picture, cell: number): string {
  const value = values[cell];
  if (colouring.mode === "hardware") return "";
  if (Number.isNaN(value)) return classNames(colouring).at(-1) ?? "";
  if (MODES[colouring.mode].ramp) return quantityText(value, unit);
  return colouring.mode === "iteration" ? formatCount(value) : classNames(colouring)[value];
}
