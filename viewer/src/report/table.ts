import { button, fill, h } from "../core/dom";
import { formatCount } from "../core/format";
import type { Table, Value } from "./types";
import { formatValue, largest, share } from "./values";

const FIRST_ROWS = 15;
const LONGEST_UNBROKEN = 20;
/** How a tree marks a level of depth for the terminal. */
const INDENT = /^(?:\. )+/;

function compare(a: Value, b: Value): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return String(a).localeCompare(String(b), undefined, { numeric: true });
}

/** A click on a heading sorts by that column. Unknown values stay last. */
export function renderTable({ columns, rows }: Table): HTMLElement {
  const body = h("tbody");
  const sorted = [...rows];
  const scales = columns.map(({ unit }, c) =>
    unit === "seconds" || unit === "bytes" ? largest(rows.map((row) => row[c])) : 0,
  );
  let shown = rows.length > FIRST_ROWS + 3 ? FIRST_ROWS : rows.length;

  const cell = (value: Value, c: number): HTMLElement => {
    const { unit } = columns[c];
    const text = formatValue(value, unit);
    const depth = (INDENT.exec(text)?.[0].length ?? 0) / 2;
    const element = h("td", unit === "text" ? "rp-text" : "", text.slice(2 * depth));
    if (text.length <= LONGEST_UNBROKEN) element.style.whiteSpace = "pre";
    if (depth > 0) element.style.paddingLeft = `${8 + 14 * depth}px`;
    if (typeof value === "number" && scales[c] > 0 && rows.length > 1)
      element.style.backgroundSize = `${share(value, scales[c])} 100%`;
    return element;
  };
  const draw = (): void => {
    fill(body, ...sorted.slice(0, shown).map((row) => h("tr", "", ...row.map(cell))));
  };

  const headings = columns.map(({ title, unit }, c) => {
    const sort = (): void => {
      const descending = heading.ariaSort ? heading.ariaSort === "ascending" : unit !== "text";
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = descending ? "descending" : "ascending";
      sorted.sort(
        (a, b) =>
          Number(a[c] === null) - Number(b[c] === null) ||
          compare(a[c], b[c]) * (descending ? -1 : 1),
      );
      draw();
    };
    const heading: HTMLElement = h("th", unit === "text" ? "rp-text" : "", button(title, sort));
    return heading;
  });

  const more = button(`Show all ${formatCount(rows.length)} rows`, () => {
    shown = rows.length;
    more.remove();
    draw();
  });
  more.className = "rp-link";
  more.dataset.printed = `The first ${shown} of ${formatCount(rows.length)} rows.`;
  draw();
  const table = h("table", "", h("thead", "", h("tr", "", ...headings)), body);
  return h(
    "div",
    "rp-table",
    rows.length ? table : h("p", "rp-note", "None."),
    shown < rows.length && more,
  );
}
