/** The colours of the region groups, in the order of the file format. */

export const GROUPS = [
  "Compute",
  "MPI point-to-point",
  "MPI collective",
  "OpenMP",
  "I/O",
  "Other",
] as const;
export const GROUP_COUNT = GROUPS.length;
export const Group = {
  compute: 0,
  pointToPoint: 1,
  collective: 2,
  openmp: 3,
  io: 4,
  other: 5,
} as const;

interface Palette {
  readonly label: string;
  readonly light: readonly string[];
  readonly dark: readonly string[];
}

const OKABE_ITO = ["#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7", "#999999"];
const TOL = ["#4477aa", "#ee6677", "#aa3377", "#228833", "#ccbb44", "#bbbbbb"];
const CLASSIC = ["#22b522", "#ff4040", "#b01818", "#ffa500", "#e6e600", "#8899cc"];

/** All but "classic" stay distinct with red-green colour blindness. */
export const PALETTES = {
  ember: {
    label: "Ember",
    light: ["#b5d0ec", "#e2571b", "#5d3a9b", "#12897b", "#f2c230", "#8b929c"],
    dark: ["#1d4573", "#ff9a3c", "#b592ff", "#35c2ae", "#fff08a", "#737c8a"],
  },
  "okabe-ito": { label: "Okabe-Ito", light: OKABE_ITO, dark: OKABE_ITO },
  tol: { label: "Tol bright", light: TOL, dark: TOL },
  classic: { label: "Green and red", light: CLASSIC, dark: CLASSIC },
} as const satisfies Record<string, Palette>;

export type PaletteName = keyof typeof PALETTES;

const DISTINCT = [
  "#4e79a7",
  "#f28e2b",
  "#59a14f",
  "#e15759",
  "#b07aa1",
  "#edc948",
  "#76b7b2",
  "#9c755f",
  "#ff9da7",
  "#3b3eac",
  "#a0cbe8",
  "#8cd17d",
];

/** `count` colours, no two the same, for things without an order such as functions and nodes. */
export function distinctColours(count: number): string[] {
  const GOLDEN_TURN = 2.399963;
  return Array.from({ length: count }, (_, i) => {
    const channel = (third: number): string => {
      const value = 110 + 30 * (i % 3) + 80 * Math.cos(GOLDEN_TURN * i + (2 * Math.PI * third) / 3);
      return Math.round(value).toString(16).padStart(2, "0");
    };
    return DISTINCT[i] ?? `#${[0, 1, 2].map(channel).join("")}`;
  });
}

/** Everything that a canvas needs to match the page, as "#rrggbb". */
export interface Colours {
  readonly dark: boolean;
  readonly groups: readonly string[];
  readonly waits: string;
  readonly criticalPath: string;
  readonly background: string;
  readonly panel: string;
  readonly raised: string;
  readonly text: string;
  readonly muted: string;
  readonly line: string;
  readonly accent: string;
  readonly damage: string;
  readonly font: string;
}

/** Reads the theme that is in force on the page. */
export function readColours(palette: PaletteName): Colours {
  const style = getComputedStyle(document.documentElement);
  const read = (name: string): string => style.getPropertyValue(name).trim();
  // A minifier shortens #ffffff to #fff.
  const colour = (name: string): string => read(name).replace(/^#(.)(.)(.)$/, "#$1$1$2$2$3$3");
  const dark = style.colorScheme === "dark";
  return {
    dark,
    groups: PALETTES[palette][dark ? "dark" : "light"],
    waits: dark ? "#ff4d7d" : "#c4004f",
    criticalPath: dark ? "#ffffff" : "#10151d",
    background: colour("--bg"),
    panel: colour("--panel"),
    raised: colour("--raised"),
    text: colour("--text"),
    muted: colour("--muted"),
    line: colour("--line"),
    accent: colour("--accent"),
    damage: colour("--high"),
    font: read("--font"),
  };
}

/** Red, green and blue of "#rrggbb", each from 0 to 1. */
export function rgb(colour: string): [number, number, number] {
  const value = parseInt(colour.slice(1), 16);
  return [(value >> 16) / 255, ((value >> 8) & 255) / 255, (value & 255) / 255];
}

/** A colour for text on top of this red, green and blue. */
export function inkOn(colour: ArrayLike<number>): string {
  return 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2] > 0.55 ? "#10151d" : "#ffffff";
}
