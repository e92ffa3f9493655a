import { type Child, h } from "../core/dom";

/** A finding's sentence, with the names that it has in backticks set as code. */
export function prose(text: string): Child[] {
  return text
    .replace(/^rank /, "Rank ")
    .split(/`([^`]+)`/)
    .map((part, i) => (i % 2 ? h("code", "", part) : part));
}
