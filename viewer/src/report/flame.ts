import { h, pressable, refill } from "../core/dom";
import { formatPercent } from "../core/format";
import { Group } from "../core/palette";
import type { Flame } from "./types";
import { exactValue, formatValue, share } from "./values";

const ROW_HEIGHT = 21;
const NARROWEST = 1 / 1500;
const NARROWEST_NAMED = 1 / 35;

interface Frame {
  depth: number;
  name: string;
  start: number;
  value: number;
  group?: number;
}

/** Under one root that holds them all. */
function place({ frames }: Flame): Frame[] {
  const next = [0];
  const placed = frames.map(([depth, name, value, group]) => {
    const start = next[depth] ?? 0;
    next[depth] = start + value;
    next[depth + 1] = start;
    return { depth: depth + 1, name, start, value, group };
  });
  return [{ depth: 0, name: "all", start: 0, value: next[0] }, ...placed];
}

/** By group, as in core/palette.ts. */
const HUES = [195, 15, 255, 150, 42, 215];

function colour({ name, group = Group.compute }: Frame): string {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + character.charCodeAt(0)) % 997;
  return `hsl(${HUES[group] + (hash % 20)} ${group === Group.other ? 15 : 75}% ${74 + (hash % 9)}%)`;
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
      element.title = `${frame.name}: ${formatValue(frame.value, flame.unit)} (${exactValue(frame.value, flame.unit)}, ${part})`;
      element.style.left = share(from - focus.start, focus.value);
      element.style.width = share(width, focus.value);
      element.style.top = `${frame.depth * ROW_HEIGHT}px`;
      element.style.background = colour(frame);
      pressable(element, () => focusOn(frame)).tabIndex = element.textContent ? 0 : -1;
      return [element];
    });
    box.style.height = `${(deepest + 1) * ROW_HEIGHT}px`;
    refill(box, ...elements);
  };
  focusOn(frames[0]);
  return box;
}
