/** The colour modes, and what the page and the worker say to each other about them. */
import type { Time } from "../core/time";
import type { Grain } from "./cells";

interface Mode {
  readonly label: string;
  /** What the colour means, for the legend. */
  readonly meaning: string;
  /** Whether it shows a quantity on a ramp, not one of a few classes. */
  readonly ramp?: true;
  /** What it measures, if a rank is at times outside of that. */
  readonly subject?: "call" | "gap";
  /** Whether a plain version 3 file has what it needs. */
  readonly plain?: true;
  /** Whether it means anything for a run that makes no MPI calls. */
  readonly withoutMpi?: true;
}

const TABLE = {
  activity: {
    label: "Activity",
    meaning: "Group of the innermost call",
    plain: true,
    withoutMpi: true,
  },
  mpi: { label: "In MPI", meaning: "Ranks inside an MPI call", plain: true },
  class: { label: "Call class", meaning: "Kind of MPI call", plain: true },
  iteration: { label: "Iteration", meaning: "MPI_Wait and MPI_Waitall calls completed" },
  "late-calls": {
    label: "Late calls",
    meaning: "Time behind the first rank at the same",
    ramp: true,
    subject: "call",
  },
  "late-gaps": {
    label: "Late gaps",
    meaning: "Time behind the first rank at the same",
    ramp: true,
    subject: "gap",
  },
  "call-column": {
    label: "Call length across ranks",
    meaning: "Time beyond the quickest rank's same",
    ramp: true,
    subject: "call",
  },
  "gap-column": {
    label: "Gap length across ranks",
    meaning: "Time beyond the quickest rank's same",
    ramp: true,
    subject: "gap",
  },
  "call-run": {
    label: "Call length in the run",
    meaning: "Duration of",
    ramp: true,
    subject: "call",
    plain: true,
    withoutMpi: true,
  },
  "gap-run": {
    label: "Gap length in the run",
    meaning: "Time between two MPI calls",
    ramp: true,
    subject: "gap",
  },
  work: { label: "Recent work", meaning: "Time outside MPI in the last", ramp: true },
  counter: { label: "Counters", meaning: "", ramp: true, withoutMpi: true },
  hardware: { label: "Hardware", meaning: "Ranks that share", plain: true, withoutMpi: true },
} satisfies Record<string, Mode>;

export type ModeName = keyof typeof TABLE;
export const MODES: Readonly<Record<ModeName, Mode>> = TABLE;

/** One picture's way of colouring. */
export interface Colouring {
  readonly mode: ModeName;
  /** The function of "call-run" or the quantity of "counter"; empty for the usual one. */
  readonly name: string;
  /** The trailing window of "work", in seconds. */
  readonly window: number;
  /** The length of a run of ranks in "hardware"; 0 takes the nodes. */
  readonly run: number;
  /** Whether a call's colour deepens from its begin to its end. */
  readonly fade: boolean;
  /** What counts as the same call on two ranks: the k-th MPI call, or the k-th wait. */
  readonly match: "auto" | "calls" | "waits";
  readonly outside: "hold" | "blend" | "blank";
  readonly scale: "run" | "frame" | "percentile";
  /** The ends of the ramp, where the user has set them. */
  readonly low: number | null;
  readonly high: number | null;
  /** Of the classes or along the ramp, and last the one of a cell without a value. */
  readonly colours: readonly string[];
  /** Where on the ramp each colour lies, ascending from 0 to 1. */
  readonly stops: readonly number[];
  readonly groupNames: readonly string[];
}

export interface FrameRequest {
  readonly file: number;
  readonly grain: Grain;
  readonly time: Time;
  readonly colourings: readonly Colouring[];
  readonly overlay: { file: number; waits: boolean; path: boolean } | null;
  /** Whether the colours may take many more bytes than a seek should. */
  readonly thorough: boolean;
  /** A time that playing will soon reach. */
  readonly soon: Time | null;
}

export interface Picture {
  /** For each cell red, green, blue and how much it stands out. */
  readonly colours: Uint8Array;
  /** For each cell its class or quantity; NaN for none. */
  readonly values: Float32Array;
  /** For each cell the row that gave the value. */
  readonly rows: Int32Array;
  /** The names of the classes, where the trace gives them. */
  readonly classes: readonly string[];
  /** The quantities at equal steps along the ramp. */
  readonly knots: readonly number[];
  /** "s" for times. */
  readonly unit: string;
  /** Completes the mode's `meaning`. */
  readonly detail: string;
  /** Why the picture is blank, or what it lacks. */
  readonly note: string;
}

/** The shaders use 4 and 8. `unknown` is for a cell whose row is damaged at this time. */
export const Mark = { waiting: 1, critical: 2, unknown: 16 } as const;

/** More could not be told apart. */
export const MOST_HARDWARE_COLOURS = 64;

export interface Frame {
  readonly request: FrameRequest;
  readonly pictures: readonly Picture[];
  /** For each cell the sum of its `Mark`s. */
  readonly marks: Uint8Array;
  /** No call begins or ends between the frame's time and this one. */
  readonly quietUntil: Time;
}

/** Ratios of counters' rates; one without `over` is the sum of the rates. */
export const FORMULAS: Readonly<
  Record<string, { label: string; unit: string; sum: string[]; over?: string }>
> = {
  ipc: { label: "Instructions per cycle", unit: "", sum: ["PAPI_TOT_INS"], over: "PAPI_TOT_CYC" },
  clock: { label: "Clock frequency", unit: "Hz", sum: ["PAPI_TOT_CYC"] },
  flops: { label: "Floating-point rate", unit: "flop/s", sum: ["PAPI_DP_OPS", "PAPI_SP_OPS"] },
  vector: {
    label: "Operations per vector instruction",
    unit: "",
    sum: ["PAPI_DP_OPS"],
    over: "PAPI_VEC_DP",
  },
};

/** The least of 1, 2, 4, 6, 8 times a power of ten that reaches `value`: their quarters read well. */
export function roundedUp(value: number): number {
  if (!(value > 0)) return 0;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= value * (1 - 1e-6)) ?? 10);
}
