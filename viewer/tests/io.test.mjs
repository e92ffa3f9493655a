// The I/O tab, on the logs of tests/viewer/logs.c.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import {
  address,
  assertColour,
  closeBrowser,
  newPage,
  open,
  pixels,
  settled,
  show,
} from "./support/browser.mjs";
import { knownLog, knownTrace, needsShared, SHARED, view } from "./support/product.mjs";
import { textOf } from "./support/timeline.mjs";
import { countBytes } from "./support/traffic.mjs";

const CANVAS = "canvas.requests";
const [READ, WRITE, BLANK] = ["#2270c4", "#e2571b", "#f5f6f8"];
const [TINY, FEW_KIB, FEW_MIB] = ["#b2182b", "#f58a3c", "#62c29a"];

after(closeBrowser);

/** For `panels` panels of `lines` lines each; a place is a value up to `across`, a panel and a line. */
async function chart(page, { across = 10, panels = 2, lines = 4, tallest = 60 } = {}) {
  const { at, width, height } = await pixels(page, CANVAS);
  const box = await page.locator(CANVAS).boundingBox();
  const size = Math.min(tallest * lines, Math.floor((height - 34) / panels) - 24);
  const place = (value, panel, line) => [
    92 + (value / across) * (width - 106),
    50 + panel * (size + 24) + (line / lines) * size,
  ];
  const point = (...where) => place(...where).map((pixel, i) => pixel + [box.x, box.y][i]);
  return {
    point,
    colour: (...where) => at(...place(...where)),
    async hover(...where) {
      await page.mouse.move(...point(...where));
      const text = await textOf(page, ".tooltip");
      await page.mouse.move(0, 0);
      return text;
    },
  };
}

describe("a small log", () => {
  let page;
  before(async () => (page = await open(await view(knownLog("small")))));
  after(() => page.close());

  test("it opens on the operations, MPI-IO above POSIX, with details on hover", async () => {
    const { colour, hover } = await chart(page);
    assertColour(colour(4.3, 0, 1.5), WRITE);
    assertColour(colour(7.5, 0, 1.5), BLANK);
    assertColour(colour(2.15, 1, 1.5), WRITE);
    assertColour(colour(2.35, 1, 1.5), BLANK);
    assertColour(colour(7.5, 1, 1.5), READ);
    assert.equal(
      await hover(3, 1, 3.5),
      "POSIX write Rank 3 File /scratch/run/out.dat Size 1.25 MiB Offset 3,932,160 Begins 1.000000 s Duration 3 s Speed 427 KiB/s OSTs 5, 9",
    );
    assert.match(
      await textOf(page, ".totals"),
      /MPI-IO write 4 5 MiB 18 s POSIX read 4 256 B 4 s POSIX write 7 7.01 MiB 7.75 s Rank 0 makes more requests/,
    );
  });

  test("transfer sizes", async () => {
    await page.getByText("Transfer sizes").click();
    const { colour } = await chart(page);
    assertColour(colour(1.5, 1, 0.5), FEW_MIB);
    assertColour(colour(7.5, 1, 0.5), TINY);
    assertColour(colour(8.6, 1, 0.5), FEW_KIB);
  });

  test("offsets by time and by rank, which zoom", async () => {
    await show(page, { "io.chart": "offset-time" });
    const byTime = await chart(page, { lines: 5, tallest: Infinity });
    assertColour(byTime.colour(3, 1, 5 - 4), WRITE);
    assertColour(byTime.colour(3, 1, 5 - 3.5), BLANK);
    await show(page, { "io.chart": "offset-rank" });
    const byRank = await chart(page, { across: 5 });
    assertColour(byRank.colour(2.005, 0, 2.5), TINY);
    assertColour(byRank.colour(2.4, 1, 1.5), FEW_MIB);
    assertColour(byRank.colour(2.6, 1, 1.5), BLANK);
    await page.mouse.move(...byRank.point(0, 1, 1.5));
    await page.mouse.wheel(0, -277);
    await page.mouse.move(0, 0);
    const zoomed = await chart(page, { across: 2.5 });
    assertColour(zoomed.colour(1.2, 1, 1.5), BLANK);
    assertColour(zoomed.colour(1.3, 1, 1.5), FEW_MIB);
  });

  test("the timeline's keys zoom and move the axes that are not time", async () => {
    await show(page, { "io.chart": "offset-rank" });
    for (const key of ["w", "d", "e", "ArrowDown"]) await page.keyboard.press(key);
    const keys = await address(page);
    assert.equal(keys.window, undefined);
    for (const [from, to] of [keys["io.x"], keys["io.y"]].map((part) =>
      part.split("~").map(Number),
    ))
      assert.ok(from > 1 - to && to - from < 0.8);
  });

  test("each OST is charged only its own bytes", async () => {
    await show(page, { "io.chart": "ost-bytes" });
    const load = await chart(page, { across: 2.1, lines: 3 });
    assertColour(load.colour(1.9, 1, 1.5), WRITE);
    assertColour(load.colour(1.1, 1, 2.5), BLANK);
    assert.equal(await load.hover(1, 1, 0.5), "OST 5 Read 128 B Written 2 MiB");
    assert.equal(await load.hover(1, 1, 2.5), "OST 14 Read 64 B Written 1 MiB");
    await show(page, { "io.chart": "ost" });
    const { colour } = await chart(page, { panels: 1, lines: 3 });
    assertColour(colour(3, 0, 1.5), WRITE);
    assertColour(colour(3, 0, 2.5), BLANK);
  });

  test("phases and their stragglers", async () => {
    await show(page, { "io.chart": "phases" });
    const phases = await chart(page, { lines: 1 });
    assert.equal(
      await phases.hover(2, 1, 0.5),
      "Phase of 4 requests Begins 1.000000 s Duration 3 s Read 0 B Written 5 MiB Ends first Rank 0 Ends last Rank 3, 2 s later",
    );
    assertColour(phases.colour(5, 1, 0.8), BLANK);
    assertColour(phases.colour(8.3, 1, 0.8), WRITE);
    assert.match(
      await textOf(page, ".view-io .side"),
      /2 POSIX phases in view A gap of 900 ms or more ends a phase/,
    );
    await page.getByText("Operations", { exact: true }).click();
    await page.getByText("Stragglers").click();
    const { colour } = await chart(page);
    assertColour(colour(4, 1, 3.5), "#1a2230");
    assertColour(colour(2, 1, 0.5), "#ffffff");
  });

  test("a click on a file keeps only its requests, and its name stays text", async () => {
    await show(page);
    await page.getByText("<b>notes.txt").click();
    const { colour } = await chart(page, { panels: 1 });
    assertColour(colour(1.5, 0, 0.5), BLANK);
    assertColour(colour(9.7, 0, 0.5), WRITE);
    await page.getByText("OST load").click();
    assert.equal(
      await textOf(page, ".view-io .empty"),
      "These files have no Lustre layout in the log.",
    );
    await page.getByLabel("Filter files").fill("OUT.D");
    assert.match(await textOf(page, ".files"), /^1 file .* out.dat 4 5 MiB 18 s$/);
  });
});

describe("a log of periodic outputs", () => {
  let page;
  before(async () => (page = await open(await view(knownLog("periodic"), knownLog("partial")))));
  after(() => page.close());

  test("equal gaps end phases, and a phase keeps its straggler at any zoom", async () => {
    await show(page, { "io.stragglers": 1 });
    assert.match(await textOf(page, ".phases"), /^3 POSIX phases in view .* 3.000000 s 1 s 0 2 /);
    for (const window of ["2.9~4.1", "3.1~3.2"]) {
      await show(page, { "io.stragglers": 1, window });
      assert.match(await textOf(page, ".phases"), /^1 POSIX phase in view .* 3.000000 s 1 s 0 2$/);
      assert.match(
        await textOf(page, ".totals"),
        /and time: rank 2. No collective calls were made/,
      );
    }
  });

  test("a cut list of files says so, and the keyboard reaches the rest", async () => {
    await show(page);
    assert.match(await textOf(page, ".files"), /Cut to 30 of 41 files. Show all$/);
    await page.getByText("Show all").click();
    await settled(page);
    assert.equal(await page.locator(".files tbody tr").count(), 41);
    await page.locator(".files tbody tr").first().press("Enter");
    assert.match(await textOf(page, ".files"), /^1 file .* out.dat/);
    assert.match(await page.locator(":focus").innerText(), /^out.dat/);
  });

  test("another log starts without the filter, and a partial one says what it lacks", async () => {
    await show(page, { "io.files": "out.dat" });
    await page.getByLabel("Log").selectOption("1");
    assert.match(
      await textOf(page, ".totals"),
      /POSIX read 2 128 B .* Cut to the requests that were traced/,
    );
    assert.match(
      await textOf(page, ".notice.warn"),
      /partial.* is incomplete. The log traces 2 of 1,000 POSIX reads/,
    );
    assert.equal(await textOf(page, ".view-io .legend output"), "Only the traced requests count");
  });
});

test("a real log of a few megabytes is read whole at once", needsShared, async () => {
  const page = await open(
    `${await view(`${SHARED}/data/darshan/logs/openpmd-1024.darshan`)}#io.stragglers=1`,
  );
  assert.equal(await textOf(page, ".view-io .legend output"), "Every request counts");
  const phase = page.locator(".phases tr", { hasText: "2.846372 s" });
  await phase.click();
  await settled(page);
  assert.match(await phase.innerText(), /\s97$/);
  await page.close();
});

test("a dense log is sampled, says so, and is exact when zoomed in or read whole", async () => {
  const page = await newPage();
  const fetched = countBytes(page);
  await page.goto(await view(knownLog("48")));
  await settled(page);
  assert.ok(fetched() < 2e6);
  assert.match(
    await textOf(page, ".view-io .legend"),
    /^In a request Estimated from [\d.]+% of the requests in view; zoom in for all. Read all/,
  );
  await page.getByText("Stragglers").click();
  assert.match(await textOf(page, ".view-io .empty"), /stragglers need every request/);
  await show(page, { window: "4.9982~5.0022" });
  const { colour } = await chart(page, { across: 4, panels: 1, lines: 48 });
  assertColour(colour(0.1, 0, 20.4), WRITE);
  assertColour(colour(0.5, 0, 20.4), BLANK);
  assertColour(colour(2, 0, 20.4), READ);
  await show(page, { "io.chart": "ost-bytes" });
  assert.match(await textOf(page, ".view-io .empty"), /needs every request/);
  await page.getByRole("button", { name: "Read all" }).click();
  assert.match(
    await textOf(page, ".totals"),
    /^In view Requests .* POSIX read 240,000 14.6 GiB 120 s POSIX write 240,000 /,
  );
  // What was read whole stays in the cache.
  fetched();
  await page.getByText("Transfer sizes").click();
  await settled(page);
  assert.ok(fetched() < 1e6);
  await page.close();
});

test("a log without a trace shows its report, and one beside a trace shares its time axis", async () => {
  const page = await open(await view(knownLog("untraced")));
  assert.deepEqual(await page.getByRole("tab").allInnerTexts(), ["Report"]);
  assert.match(await textOf(page, ".notice"), /DXT/);
  await page.goto(await view(knownTrace("small"), knownLog("small")));
  assert.match(await textOf(page, ".notice"), /align/i);
  assert.deepEqual((await page.getByRole("tab").allInnerTexts()).slice(0, 2), ["Timeline", "I/O"]);
  await page.close();
});
