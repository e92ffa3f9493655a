/** The ledger: every second of every thread, booked once. */
import "./ledger.css";
import { h, rounded } from "../core/dom";
import { formatDuration, formatExact, formatPercent } from "../core/format";
import type { Report } from "./types";

/** The keys of `time_s`. What is unknown is hatched, like all that the input cannot tell. */
const PARTS = [
  { key: "useful", title: "Useful work", colour: "#6aa5dd" },
  { key: "waiting", title: "Waiting", colour: "#d6336c" },
  { key: "transfer", title: "Transfer", colour: "#e98a2e" },
  { key: "io", title: "I/O", colour: "#e0b400" },
  { key: "idle", title: "Idle", colour: "#b8bfca" },
  { key: "overhead", title: "Overhead", colour: "#12897b" },
  { key: "startup", title: "Start-up and end", colour: "#8a6fd1" },
  {
    key: "unknown",
    title: "Unknown",
    colour: "repeating-linear-gradient(135deg, #7d8796 0 2px, #7d879630 0 5px)",
  },
];

/** Null for a report without one. */
export function renderLedger({ total_s: total = 0, time_s: times }: Report): HTMLElement | null {
  if (!times || !(total > 0)) return null;
  const parts = PARTS.map((part) => ({ ...part, seconds: times[part.key] ?? 0 })).filter(
    ({ seconds }) => seconds > 0,
  );
  const mark = (colour: string): HTMLElement => {
    const element = h("i");
    element.style.background = colour;
    return element;
  };
  const bar = parts.map(({ title, colour, seconds }) => {
    const piece = Object.assign(mark(colour), { title });
    piece.style.width = `${(100 * seconds) / total}%`;
    return piece;
  });
  const entries = parts.map(({ title, colour, seconds }) => {
    const time = rounded(formatDuration(seconds), `${formatExact(seconds)} s`);
    return h("li", "", mark(colour), title, h("b", "", formatPercent(seconds / total)), time);
  });
  return h("div", "ledger", h("div", "", ...bar), h("ul", "", ...entries));
}
