/** What the parts of the timeline share while a frame is drawn. */
import type { Colours } from "../core/palette";
import type { State } from "../core/state";
import type { App } from "../app/view";
import type { Remote } from "../data/client";
import type { Rect, TimeScale } from "./layout";
import type { timelineQueries } from "./queries";
import type { PaintStyle } from "./queries/painter";
import type { Renderer } from "./renderer";
import type { Settings } from "./settings";

export interface Services {
  readonly app: App;
  readonly settings: Settings;
  readonly ask: { [Name in keyof typeof timelineQueries]: Remote<(typeof timelineQueries)[Name]> };
}

export interface Scene {
  readonly state: State;
  readonly colours: Colours;
  readonly time: TimeScale;
  readonly renderer: Renderer;
  /** Null while calls are coloured by group. */
  readonly functions: PaintStyle["functions"];
  /** The canvas above WebGL's, for text and marks. */
  readonly ink: CanvasRenderingContext2D;
}

/** What drawing on the 2D canvas alone needs. */
export type InkScene = Omit<Scene, "renderer" | "functions">;

export function font({ colours }: InkScene, size: number, weight = 400): string {
  return `${weight} ${size}px ${colours.font}`;
}

export function clipped({ ink }: InkScene, area: Rect, draw: () => void): void {
  ink.save();
  ink.beginPath();
  ink.rect(area.left, area.top, area.right - area.left, area.bottom - area.top);
  ink.clip();
  draw();
  ink.restore();
}

const MOST_MEASURED = 4000;
const widths = new Map<string, number>();

/** `text` in the current font, cut to `room` pixels; empty if too little of it is left. */
export function fitText(
  ink: CanvasRenderingContext2D,
  text: string,
  room: number,
  keep: "start" | "end" = "start",
): string {
  if (widths.size > MOST_MEASURED) widths.clear();
  const width = widths.get(text) ?? ink.measureText(text).width;
  widths.set(text, width);
  if (width <= room) return text;
  const kept = Math.floor((text.length * room) / width) - 2;
  if (kept < 3) return "";
  return keep === "start" ? `${text.slice(0, kept)}…` : `…${text.slice(-kept)}`;
}
