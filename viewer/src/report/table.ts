/** Tables. A click on a heading sorts all rows by that column, also those that are not on screen. */
import { listNote } from "../core/cut";
import { button, fill, h, refill } from "../core/dom";
import type { Table, Unit, Value } from "./types";
import { exactValue, formatValue, largest, share } from "./values";

const FIRST_ROWS = 15;
const LONGEST_UNBROKEN = 20;
/** How a tree marks a level of depth for the terminal. */
const INDENT = /^(?:\. )+/;
/** In pixels: the width of any paper inside its margins, and the type of a narrow table on it. */
const PAPER_WIDTH = 670;
const PRINTED_TYPE = 10;

interface Row {
  /** Without the marks of depth. */
  readonly values: Value[];
  readonly depth: number;
  /** In a tree, the row above it. */
  readonly parent: Row | undefined;
}

function rowsOf({ rows }: Table): { all: Row[]; treeColumn: number } {
  const isMarked = (value: Value): boolean => typeof value === "string" && INDENT.test(value);
  const treeColumn = rows.find((row) => row.some(isMarked))?.findIndex(isMarked) ?? -1;
  const path: Row[] = [];
  const all = rows.map((values) => {
    if (treeColumn < 0) return { values, depth: 0, parent: undefined };
    const name = String(values[treeColumn]);
    const depth = (INDENT.exec(name)?.[0].length ?? 0) / 2;
    const parent = depth > 0 ? path[depth - 1] : undefined;
    return (path[depth] = {
      values: values.with(treeColumn, name.slice(2 * depth)),
      depth,
      parent,
    });
  });
  return { all, treeColumn };
}

/** Null sorts last, whichever way: unknown values, and words among numbers. */
function sortKey(value: Value, unit: Unit): Value {
  if (unit === "text" || typeof value !== "string") return value;
  if (unit === "change") return value === "new" ? Number.MAX_VALUE : -1;
  return null;
}

const collator = new Intl.Collator(undefined, { numeric: true });

function compare(a: Value, b: Value): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return collator.compare(String(a), String(b));
}

/** The size of type at which all columns fit on paper, from the characters that cannot wrap. */
function printedType({ columns }: Table, rows: readonly Row[]): number {
  const characters = columns.map(({ title, unit }, c) => {
    const cells = rows.map(({ values }) => formatValue(values[c], unit));
    const unbroken = [...title.split(" "), ...cells].map(({ length }) => length);
    return Math.min(LONGEST_UNBROKEN, largest(unbroken));
  });
  const ems = characters.reduce((sum, count) => sum + 0.66 * count + 1, 0);
  return Math.min(PRINTED_TYPE, PAPER_WIDTH / ems);
}

export function renderTable(table: Table): HTMLElement {
  const { columns } = table;
  const { all, treeColumn } = rowsOf(table);
  if (all.length === 0) return h("p", "rp-note", "None.");
  const [body, rest] = [h("tbody"), h("div")];
  const scales = columns.map(({ unit }, c) =>
    unit === "seconds" || unit === "bytes"
      ? largest(all.map(({ values }) => Math.abs(Number(values[c]))))
      : 0,
  );
  let ordered = all;
  let shown = all.length > FIRST_ROWS + 3 ? FIRST_ROWS : all.length;

  const cell = ({ values, depth, parent }: Row, c: number): HTMLElement => {
    const [value, { unit }] = [values[c], columns[c]];
    const text = formatValue(value, unit);
    const element = h("td", unit === "text" ? "rp-text" : "", text);
    if (text.length <= LONGEST_UNBROKEN) element.style.whiteSpace = "pre";
    // Out of the tree's order an indent would name the wrong caller.
    if (c === treeColumn && parent && ordered === all)
      element.style.paddingLeft = `${8 + 14 * depth}px`;
    else if (c === treeColumn && parent)
      element.append(h("span", "rp-note", ` in ${parent.values[c]}`));
    if (typeof value !== "number") return element;
    element.title = exactValue(value, unit);
    if (value < 0) element.classList.add("rp-fall");
    if (scales[c] > 0 && all.length > 1)
      element.style.backgroundSize = `${share(Math.abs(value), scales[c])} 100%`;
    return element;
  };
  const draw = (count: number): void => {
    const rows = ordered.slice(0, (shown = count));
    fill(body, ...rows.map((row) => h("tr", "", ...row.values.map((_, c) => cell(row, c)))));
    refill(rest, listNote(shown, all.length, "rows", draw));
    element.style.setProperty("--printed-type", `${printedType(table, rows)}px`);
  };

  const headings = columns.map(({ title, unit }, c) => {
    // A third click goes back to the table's own order.
    const ways =
      unit === "text" ? ["ascending", "descending", null] : ["descending", "ascending", null];
    const sort = (): void => {
      const way = ways[(ways.indexOf(heading.ariaSort) + 1) % ways.length];
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = way;
      const sign = way === "descending" ? -1 : 1;
      const byColumn = (first: Row, second: Row): number => {
        const [a, b] = [sortKey(first.values[c], unit), sortKey(second.values[c], unit)];
        return Number(a === null) - Number(b === null) || sign * compare(a, b);
      };
      ordered = way ? all.toSorted(byColumn) : all;
      draw(shown);
    };
    const heading: HTMLElement = h("th", unit === "text" ? "rp-text" : "", button(title, sort));
    heading.onclick = ({ target }) => target === heading && sort();
    return heading;
  });

  const element = h(
    "div",
    "rp-table",
    h("table", "", h("thead", "", h("tr", "", ...headings)), body),
    rest,
  );
  draw(shown);
  return element;
}
