import { fill, h } from "../core/dom";
import { formatPercent } from "../core/format";
import type { Flame } from "./types";
import { formatValue, share } from "./values";

const ROW_HEIGHT = 21;
const NARROWEST = 1 / 1500;
const NARROWEST_NAMED = 1 / 35;

interface Frame {
  depth: number;
  name: string;
  start: number;
  value: number;
}

/** Under one root that holds them all. */
function place({ frames }: Flame): Frame[] {
  const next = [0];
  const placed = frames.map(([depth, name, value]) => {
    const start = next[depth] ?? 0;
    next[depth] = start + value;
    next[depth + 1] = start;
    return { depth: depth + 1, name, start, value };
  });
  return [{ depth: 0, name: "all", start: 0, value: next[0] }, ...placed];
}

function colour(name: string): string {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + character.charCodeAt(0)) % 997;
  const hue = /^mpi_/i.test(name)
    ? 18 + (hash % 22)
    : name.startsWith("!$omp")
      ? 160
      : 195 + (hash % 35);
  return `hsl(${hue} 75% ${74 + (hash % 9)}%)`;
}

/** A click on a frame widens it to the whole picture; one on a frame above it goes back. */
export function renderFlame(flame: Flame): HTMLElement {
  const frames = place(flame);
  const box = h("div", "rp-flame");
  const focusOn = (focus: Frame): void => {
    let deepest = 0;
    const elements = frames.flatMap((frame) => {
      const from = Math.max(frame.start, focus.start);
      const width = Math.min(frame.start + frame.value, focus.start + focus.value) - from;
      if (!(width > focus.value * NARROWEST)) return [];
      deepest = Math.max(deepest, frame.depth);
      const element = h("div", "", width > focus.value * NARROWEST_NAMED && frame.name);
      const part = formatPercent(frame.value / frames[0].value);
      element.title = `${frame.name}: ${formatValue(frame.value, flame.unit)} (${part})`;
      element.style.left = share(from - focus.start, focus.value);
      element.style.width = share(width, focus.value);
      element.style.top = `${frame.depth * ROW_HEIGHT}px`;
      element.style.background = colour(frame.name);
      element.addEventListener("click", () => focusOn(frame));
      return [element];
    });
    box.style.height = `${(deepest + 1) * ROW_HEIGHT}px`;
    fill(box, ...elements);
  };
  focusOn(frames[0]);
  return box;
}
