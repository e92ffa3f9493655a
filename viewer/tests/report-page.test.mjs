// The self-contained HTML report, drawn from a document with known values.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { PNG } from "pngjs";
import { closeBrowser, newPage } from "./support/browser.mjs";
import { printedPages } from "./support/print.mjs";
import { rankscope, SCRATCH } from "./support/product.mjs";

const MARKUP = '<img src="x" onerror="document.title=1">';
const name = { title: "Region", unit: "text" };
const time = { title: "Time", unit: "seconds" };
const ranks = { title: "Rank", unit: "id", cells: 2, from: 0, to: 2 };
const chart = { type: "chart", x: name, y: time, labels: [MARKUP, "b"] };
const blocks = [
  {
    type: "table",
    columns: [name, time],
    rows: [
      [MARKUP, 0.002],
      ["b", null],
      ["c", 3],
    ],
  },
  { ...chart, style: "bars", series: [{ name: "one", y: [4, 1] }] },
  { ...chart, style: "lines", x: time, series: [{ name: MARKUP, x: [0, 1], y: [1, 2] }] },
  { type: "heatmap", x: ranks, y: ranks, value: time, values: [0, 1, 0, 0] },
  {
    type: "flame",
    unit: "seconds",
    frames: [
      [0, "main", 4],
      [1, MARKUP, 1],
      [1, "solve", 2],
    ],
  },
];
const WIDE = Array.from({ length: 16 }, (_, i) => ({
  title: `Measure${String.fromCharCode(65 + i)} of memory`,
  unit: "bytes",
}));
const table = (columns, rows, more) => ({ type: "table", columns, rows, ...more });
const cut = { how: "sampled", shown: 120, total: 1001, what: "steps", rest: "--json has all" };
const sections = Object.entries({
  wide: table(
    WIDE,
    Array.from({ length: 120 }, (_, row) => WIDE.map(() => 33547048 + ((row * 7) % 120))),
    { cut },
  ),
  changes: table(
    [name, time, { title: "Relative", unit: "change" }],
    [
      ["a", 2, 398],
      ["b", -4, -0.5],
      ["c", 1, 61605],
      ["d", 1, "new"],
    ],
  ),
  tree: table(
    [name, time],
    [
      ["main", 3],
      [". solve", 1],
      [". . kernel", 4],
    ],
  ),
  close: {
    type: "heatmap",
    x: { ...time, cells: 1, from: 1.5601, to: 1.5606 },
    y: ranks,
    value: time,
    values: [1, 2],
  },
}).map(([id, block]) => ({ id, title: id, blocks: [block] }));
const source = { file: "solve.c", line: 8, first_line: 7, lines: ["{", MARKUP, "}"] };
const known = {
  total_s: 8,
  time_s: { useful: 5, waiting: 2, idle: 0, unknown: 1 },
  title: MARKUP,
  complete: false,
  headline: [{ ...time, value: 1.5 }],
  findings: [
    { id: "a", level: "high", seconds: 2, summary: MARKUP, advice: "", evidence: [MARKUP], source },
  ],
  sections: [{ id: "all", title: MARKUP, blocks }, ...sections],
};

let page;
const requests = [];
const width = async (locator) => (await locator.boundingBox()).width;

before(async () => {
  rankscope("demo", "demo");
  rankscope("report", "demo", "--html", "demo.html");
  const json = JSON.stringify(known).replaceAll("<", "\\u003c");
  const html = readFileSync(join(SCRATCH, "demo.html"), "utf8");
  writeFileSync(
    join(SCRATCH, "known.html"),
    html.replace(/(id="report">)[^<]*/, (_, tag) => tag + json),
  );
  page = await newPage();
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(join(SCRATCH, "known.html")).href);
});
after(closeBrowser);

test("names stay text, and damage gets a banner", async () => {
  assert.equal(await page.locator("h1").textContent(), MARKUP);
  assert.equal(await page.locator("img").count(), 0);
  assert.match(await page.locator(".rp-banner").textContent(), /Incomplete/);
});

test("a table sorts both ways, with unknown values last", async () => {
  const column = () =>
    page.locator("[data-section=all] .rp-table td:nth-child(2)").allTextContents();
  await page.locator("[data-section=all] .rp-table").getByRole("button", { name: "Time" }).click();
  assert.deepEqual(await column(), ["3 s", "2 ms", "unknown"]);
  const heading = page.locator("[data-section=all] .rp-table th", { hasText: "Time" });
  await heading.click({ position: { x: 2, y: 2 } });
  assert.deepEqual(await column(), ["2 ms", "3 s", "unknown"]);
});

const within = (id, selector) => page.locator(`[data-section=${id}] ${selector}`);

test("the ledger comes first, and a finding shows its lines", async () => {
  assert.equal(await page.locator("section").first().getAttribute("data-section"), "ledger");
  assert.deepEqual(await within("ledger", "li").allTextContents(), [
    "Useful work62.5%5 s",
    "Waiting25.0%2 s",
    "Unknown12.5%1 s",
  ]);
  assert.equal(await page.locator(".rp-source mark").textContent(), `8${MARKUP}`);
});

test("sorting covers the rows that are not shown, and a rounded value has the exact one", async () => {
  assert.deepEqual(await within("wide", ".cut").allInnerTexts(), [
    "Cut to 15 of 120 rows. Show all",
    "Sampled: 120 of 1,001 steps; --json has all.",
  ]);
  await within("wide", "th button").first().click();
  const first = within("wide", "td").first();
  assert.deepEqual(
    [await first.textContent(), await first.getAttribute("title")],
    ["32 MiB", "33,547,167 B"],
  );
});

test("factors sort as numbers, a decrease has its bar, and a sorted tree names its callers", async () => {
  await within("changes", "th button").last().click();
  assert.deepEqual(await within("changes", "td:last-child").allTextContents(), [
    "new",
    "61,606 times",
    "399 times",
    "-50.0%",
  ]);
  assert.equal(
    await within("changes", "td.rp-fall")
      .first()
      .evaluate(({ style }) => style.backgroundSize),
    "100% 100%",
  );
  await within("tree", "th button").last().click();
  const cells = await within("tree", "td:first-child").evaluateAll((all) =>
    all.map((cell) => cell.textContent + cell.style.paddingLeft),
  );
  assert.deepEqual(cells, ["kernel in solve", "main", "solve in main"]);
});

test("no axis repeats a label", async () => {
  const labels = await within("close", ".rp-ticks-left span").allTextContents();
  assert.ok(labels.length > 3 && new Set(labels).size === labels.length, String(labels));
});

test("a printed table has all its headings, on each of its pages", async () => {
  await within("wide", ".cut button").click();
  const { pages } = await printedPages(page);
  const withRows = pages.filter((text) => text.includes("32 MiB"));
  assert.ok(withRows.length > 1);
  for (const text of withRows)
    for (const { title } of WIDE)
      assert.ok(text.includes(title.split(" ")[0]), `${title} in ${text.slice(0, 300)}`);
});

test("bars, cells and frames are drawn to their values", async () => {
  const bars = page.locator(".rp-line i");
  assert.equal(Math.round((await width(bars.nth(0))) / (await width(bars.nth(1)))), 4);

  const matrix = page.locator(".rp-square canvas");
  const alphas = await matrix.evaluate((canvas) =>
    [...canvas.getContext("2d").getImageData(0, 0, 2, 2).data].filter((_, at) => at % 4 === 3),
  );
  assert.deepEqual(alphas, [0, 255, 0, 0]);
  await matrix.hover({ position: { x: 400, y: 10 } });
  assert.equal(await page.locator(".rp-reading").first().textContent(), "Rank 0, Rank 1: 1 s");

  const solve = page.locator(".rp-flame div", { hasText: "solve" });
  const whole = await width(page.locator(".rp-flame"));
  assert.equal(Math.round((100 * (await width(solve))) / whole), 50);
  await solve.click();
  assert.equal(await width(solve), whole);
});

test("on dark, a heat map's largest value is its brightest", async () => {
  await page.emulateMedia({ colorScheme: "dark" });
  const { width, data } = PNG.sync.read(await page.locator(".rp-square canvas").screenshot());
  const [empty, most] = [0.25, 0.75].map(
    (part) => data[4 * (20 * width + Math.round(part * width))],
  );
  assert.ok(empty < 50 && most > 180, `their reds are ${empty} and ${most}`);
});

test("a real report draws and prints, and loads nothing", async () => {
  await page.goto(pathToFileURL(join(SCRATCH, "demo.html")).href);
  const { findings } = JSON.parse(rankscope("report", "demo", "--json"));
  const summaries = await page.locator(".rp-summary").allTextContents();
  assert.deepEqual(
    summaries,
    findings.map(({ summary }) => summary.replaceAll("`", "").replace(/^rank/, "Rank")),
  );
  assert.equal(await page.locator(".rp-summary code").first().textContent(), "jacobi_sweep");
  const branch = page.locator("[data-section=flame] td", { hasText: /^jacobi_sweep$/ });
  assert.equal(await branch.evaluate((cell) => cell.style.paddingLeft), "36px");
  const marks = page.locator("[data-section=matrix] .rp-ticks-top span");
  assert.deepEqual(await marks.allTextContents(), ["0", "50", "100", "150", "200", "250"]);
  await page.emulateMedia({ media: "print" });
  assert.equal(await page.locator(".rp-contents").isVisible(), false);
  const more = page.locator(".rp-table .cut").first();
  assert.match(await more.innerText(), /^Cut to 15 of \d+ rows.\s*$/);
  assert.deepEqual(
    requests.filter((url) => !url.endsWith(".html")),
    [],
  );
  assert.deepEqual(page.problems, []);
});
