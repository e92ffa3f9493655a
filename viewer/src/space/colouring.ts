/** Works out one picture's colouring from the settings, and puts its values in words. */
import { formatBytes, formatCount, formatDuration, formatQuantity, isBytes } from "../core/format";
import { type Colours, distinctColours, Group } from "../core/palette";
import { length, type Span, toSeconds } from "../core/time";
import type { Counter, FileInfo, Rows } from "../data/model";
import { cellsOf } from "./cells";
import {
  type Colouring,
  FORMULAS,
  type Frame,
  Mark,
  type ModeName,
  MODES,
  MOST_HARDWARE_COLOURS,
  roundedUp,
} from "./modes";
import type { QuantityKind, Settings } from "./settings";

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

/** The modes that have something to show of a file. */
export function modesOf({ counters }: FileInfo, withoutMpi: boolean): ModeName[] {
  if (!withoutMpi) return MODE_NAMES;
  return MODE_NAMES.filter(
    (mode) => MODES[mode].withoutMpi && (mode !== "counter" || counters.length > 0),
  );
}

/** A new mode starts without the last one's quantity, range and colours. */
export function setMode(settings: Settings, mode: string): void {
  settings.put({ mode, name: "", low: "", high: "", colours: "" });
}

export function stepMode(settings: Settings, modes: readonly ModeName[], by: 1 | -1): void {
  const index = modes.indexOf(settings.choice("mode", modes)) + by;
  setMode(settings, modes[(index + modes.length) % modes.length]);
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

export function quantityKindOf(mode: ModeName): QuantityKind {
  return mode === "counter" ? "amount" : "time";
}

function runOf(settings: Settings): number {
  return Math.max(0, Math.floor(settings.quantity("run") ?? 0));
}

const nodeCounts = new WeakMap<Rows, number>();

/** The nodes, or the runs of ranks, that the mode "hardware" tells apart. */
function hardwareCount(rows: Rows, run: number): number {
  if (run > 0) return Math.ceil(cellsOf(rows, "threads").units / run);
  const count = nodeCounts.get(rows) ?? new Set(rows.node).size;
  nodeCounts.set(rows, count);
  return count;
}

function usualColours(
  mode: ModeName,
  settings: Settings,
  { groups, dark }: Colours,
  rows: Rows,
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
  if (mode === "hardware")
    return distinctColours(Math.min(MOST_HARDWARE_COLOURS, hardwareCount(rows, runOf(settings))));
  return CYCLE.slice(0, Math.max(2, settings.quantity("cycle") ?? USUAL_CYCLE));
}

export function colouringOf(
  settings: Settings,
  colours: Colours,
  window: Span,
  { counters, rows, groupNames }: FileInfo,
): Colouring {
  const mode = settings.choice("mode", MODE_NAMES);
  const own = settings.text("colours").split("~");
  // Beside a ramp's pale end, the usual grey would read as a value.
  const nothing = (MODES[mode].ramp ? ["#aab1bc", "#454b55"] : ["#d5d9e0", "#323b49"])[
    Number(colours.dark)
  ];
  const cuts = parseCutOffs(settings.text("cuts")) ?? [75, 50, 25];
  const trailing = settings.quantity("window", "time") ?? 0;
  const [low, high] = ["low", "high"].map((end) => settings.quantity(end, quantityKindOf(mode)));
  const ordered = (low ?? -Infinity) < (high ?? Infinity);
  return {
    mode,
    name: settings.text("name") || (mode === "counter" ? quantitiesOf(counters)[0][0] : ""),
    window:
      mode !== "work"
        ? 0
        : trailing > 0
          ? trailing
          : roundedUp(toSeconds(length(window)) / WINDOWS_ON_SCREEN),
    run: runOf(settings),
    fade: settings.flag("fade"),
    match: settings.choice("match", ["auto", "calls", "waits"]),
    outside: settings.choice("outside", ["hold", "blend", "blank"]),
    scale: settings.choice("scale", ["run", "frame", "percentile"]),
    low: ordered ? low : null,
    high: ordered ? high : null,
    colours: [...usualColours(mode, settings, colours, rows), nothing].map((usual, i) =>
      /^[\da-f]{6}$/i.test(own[i] ?? "") ? `#${own[i]}` : usual,
    ),
    groupNames,
    stops: [0, ...cuts.reverse().map((cut) => cut / 100), 1],
  };
}

/** The name of each colour of a mode with classes; for a ramp, of the last colour only. */
export function classNames({ mode, colours, groupNames }: Colouring): string[] {
  const count = colours.length - 1;
  const unnamed = Array<string>(count).fill("");
  if (mode === "activity") return [...groupNames, "In no call"];
  if (mode === "mpi") return ["In MPI", "Outside MPI"];
  if (mode === "class") return [...CALL_CLASSES, "Outside MPI"];
  if (mode === "iteration")
    return [...unnamed.map((_, i) => `${i}, ${i + count}, …`), "Not running"];
  return [...unnamed, mode === "hardware" ? "" : "No value"];
}

export function quantityText(value: number, unit: string): string {
  if (unit === "s") return formatDuration(value);
  if (isBytes(unit.replace("/s", "")))
    return formatBytes(value) + (unit.endsWith("/s") ? "/s" : "");
  const text = formatQuantity(value);
  return /\d$/.test(text) && /^[^/]/.test(unit) ? `${text} ${unit}` : text + unit;
}

export const NO_DATA = "No data";

/** Empty if the colour says nothing that words could add. */
export function valueText({ request, pictures, marks }: Frame, pane: number, cell: number): string {
  const colouring = request.colourings[pane];
  const { values, unit, classes } = pictures[pane];
  const value = values[cell];
  if (colouring.mode === "hardware") return classes[value] ?? "";
  if (marks[cell] & Mark.unknown) return NO_DATA;
  if (Number.isNaN(value)) return classNames(colouring).at(-1) ?? "";
  if (MODES[colouring.mode].ramp) return quantityText(value, unit);
  return colouring.mode === "iteration" ? formatCount(value) : classNames(colouring)[value];
}
