// The self-contained HTML report, drawn from a document with known values.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { PNG } from "pngjs";
import { closeBrowser, newPage } from "./support/browser.mjs";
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
const known = {
  title: MARKUP,
  complete: false,
  headline: [{ ...time, value: 1.5 }],
  findings: [
    { id: "a", level: "high", seconds: 2, summary: MARKUP, advice: "", evidence: [MARKUP] },
  ],
  sections: [{ id: "all", title: MARKUP, blocks }],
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
  const column = () => page.locator(".rp-table td:nth-child(2)").allTextContents();
  await page.locator(".rp-table").getByRole("button", { name: "Time" }).click();
  assert.deepEqual(await column(), ["3 s", "2 ms", "unknown"]);
  await page.locator(".rp-table").getByRole("button", { name: "Time" }).click();
  assert.deepEqual(await column(), ["2 ms", "3 s", "unknown"]);
});

test("bars, cells and frames are drawn to their values", async () => {
  const bars = page.locator(".rp-line i");
  assert.equal(Math.round((await width(bars.nth(0))) / (await width(bars.nth(1)))), 4);

  const matrix = page.locator(".rp-heatmap canvas");
  const alphas = await matrix.evaluate((canvas) =>
    [...canvas.getContext("2d").getImageData(0, 0, 2, 2).data].filter((_, at) => at % 4 === 3),
  );
  assert.deepEqual(alphas, [0, 255, 0, 0]);
  await matrix.hover({ position: { x: 400, y: 10 } });
  assert.equal(await page.locator(".rp-reading").textContent(), "Rank 0, Rank 1: 1 s");

  const solve = page.locator(".rp-flame div", { hasText: "solve" });
  const whole = await width(page.locator(".rp-flame"));
  assert.equal(Math.round((100 * (await width(solve))) / whole), 50);
  await solve.click();
  assert.equal(await width(solve), whole);
});

test("on dark, a heat map's largest value is its brightest", async () => {
  await page.emulateMedia({ colorScheme: "dark" });
  const { width, data } = PNG.sync.read(await page.locator(".rp-heatmap canvas").screenshot());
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
