// What is known of an input's gaps travels with it, and whatever is cut or rounded says so.
import assert from "node:assert/strict";
import { readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { after, before, beforeEach, describe, test } from "node:test";
import { closeBrowser, open, settled, show } from "./support/browser.mjs";
import {
  knownTrace,
  needsShared,
  rankscope,
  SCRATCH,
  sharedTrace,
  view,
} from "./support/product.mjs";
import { drop } from "./support/site.mjs";
import { CANVAS, textOf, timeline } from "./support/timeline.mjs";

after(closeBrowser);

async function trackReading(page, part) {
  await settled(page);
  const { x, y, width, height } = await page.locator(CANVAS).boundingBox();
  await page.mouse.move(x + 200 + part * (width - 214), y + height - 20);
  return textOf(page, ".tooltip");
}

async function spaceCaption(page, keys) {
  await show(page, { tab: "space", ...keys });
  return page.locator("canvas.space").getAttribute("aria-label");
}

describe("a flawed trace, as a dropped file that has no report beside it", () => {
  let page, plot;
  before(async () => {
    const trace = knownTrace("flawed");
    const events = join(trace, "traces/3.evt");
    truncateSync(events, statSync(events).size >> 1);
    // Converting damaged input succeeds, but with an exit status that says so.
    assert.throws(() => rankscope("convert", trace, "-o", "flawed.pv3dbin"), /damaged|ends/);
    page = await open(await view(knownTrace("small")), { height: 760 });
    await drop(page, readFileSync(join(SCRATCH, "flawed.pv3dbin")));
    plot = timeline(page, { end: 10, lanes: 5, gutter: 200 });
  });
  beforeEach(async () => {
    await page.mouse.move(0, 0);
    await show(page);
  });
  after(() => page.close());

  test("the banners name the damaged rank, the guessed ends and the lone send", async () => {
    assert.match(await textOf(page, ".notice.warn"), /The events of rank 3 end early/);
    assert.match(
      await textOf(page, ".notice.info"),
      /The end of \d calls was not recorded.* Only one end of 1 message/,
    );
  });

  test("a call that is never left has no duration, unlike the one around it", async () => {
    assert.match(
      await plot.hover(3, 2.5),
      /^lost .* Duration unknown \(3 s drawn\) Begins 2.000 s Ends not recorded/,
    );
    const at = await plot.colours();
    const edge = [0, 1, 2, 3, 4, 5].map((below) => at(4.975, 2.4, below));
    assert.ok(
      edge.some(([red, green]) => red > green + 60),
      "its end is marked",
    );
    await plot.click(3, 2.5);
    assert.match(
      await textOf(page, ".call"),
      /Ends not recorded Call stack main 10 s outer 4 s lost unknown/,
    );
  });

  test("the rest of a damaged row has no data, in the timeline and in space", async () => {
    assert.match(await plot.hover(8, 4.5), /^No data/);
    const at = await plot.colours();
    assert.ok(at(9, 4.2)[0] > at(9, 4.2)[1] + 15, "it is hatched");
    await plot.click(8, 4.5);
    assert.match(await textOf(page, ".call"), /^No data/);
    assert.match(
      await spaceCaption(page, { cursor: 8, "space.mode": "mpi" }),
      /Outside MPI, No data/,
    );
    assert.doesNotMatch(await spaceCaption(page, { cursor: 1, "space.mode": "mpi" }), /No data/);
  });

  test("a send without a receive has its receiver, tag and exact size", async () => {
    assert.match(await textOf(page, ".view-timeline .legend output"), /1 message, 1 with one end/);
    await plot.click(1.5, 0.5);
    assert.match(
      await textOf(page, ".call"),
      /To Rank 1, tag 9 32 MiB \(33,547,048 B\) receive not recorded$/,
    );
  });

  test("a total that falls is shown as it reads, for any row that its meter serves", async () => {
    await show(page, { "timeline.counters0": 0, rows: "0" });
    assert.match(
      await trackReading(page, 0.45),
      /^power 512 M Exactly 512,345,678 Recorded as a running total/,
    );
    await page.mouse.move(0, 0);
    const keys = { cursor: 4.5, "space.mode": "counter", "space.name": "power" };
    assert.match(
      await spaceCaption(page, keys),
      /Last reading: power; 0, 150 M, 300 M, 450 M, ≥ 600 M/,
    );
  });

  test("a gauge shows only what was read, and nothing once its row is lost", async () => {
    await show(page, { "timeline.counters0": 0 });
    // This pixel holds the fall from the second reading to the third.
    const { width } = await page.locator(CANVAS).boundingBox();
    const fall = (Math.floor(0.6 * (width - 214)) + 0.25) / (width - 214);
    assert.match(await trackReading(page, fall), /Exactly 512,345,678 The highest reading here/);
    await show(page, { "timeline.counters0": 1 });
    assert.match(await trackReading(page, 0.1), /^heat 300 K/);
    await trackReading(page, 0.9);
    assert.equal(await page.locator(".tooltip").isVisible(), false);
  });

  test("a sampled function has no exact duration and no count of calls", async () => {
    assert.match(await plot.hover(7, 2.5), /^solve .* Duration ≈2 s .* Estimated from samples/);
    assert.match(await textOf(page, ".legend output"), /functions are estimated from samples/);
    await plot.click(7, 2.5);
    assert.doesNotMatch(await textOf(page, ".call"), /Ticks/);
    await show(page, { range: "0~10", rows: "2" });
    assert.match(
      await textOf(page, ".profile"),
      /solve ≈2 s .* Estimated from samples.* Estimated from where 1 call without a known end is drawn/,
    );
  });

  test("a cut list of functions or counters says so, and gives the rest", async () => {
    await show(page, { range: "0~10", rows: "3", "timeline.counters0": "2~3~4~5~6~7~8" });
    assert.match(await textOf(page, ".notices"), /Cut to 6 of 7 counters/);
    assert.match(
      await textOf(page, ".profile"),
      /Rows Rank 2 .* Ends 10.000 s .* Cut to 40 of 51 functions. Show all$/,
    );
    await page.getByText("Show all").click();
    await settled(page);
    assert.equal(await page.locator(".profile tbody tr").count(), 51);
  });
});

test("a real GPU's power is a reading, not a rate", needsShared, async () => {
  const page = await open(`${await view(sharedTrace("hip-mi300"))}#window=2.9999~3.0001&rows=1`);
  await page.getByText("Counters").click();
  await page.getByLabel("current_socket_power:device=0").check();
  await page.keyboard.press("Escape");
  assert.match(await trackReading(page, 0.5), /device=0 500 M Recorded as a running total/);
  await page.close();
});

test(
  "a real trace without receives has its sends, and says that its clocks were corrected",
  needsShared,
  async () => {
    const page = await open(`${await view(sharedTrace("eztrace-lammps"))}#timeline.find=MPI_Send`);
    assert.match(
      await textOf(page, ".notice.info"),
      /Only one end of .* clocks were up to .* apart, and are corrected/,
    );
    await page.keyboard.press("n");
    assert.match(
      await textOf(page, ".call"),
      /^MPI_Send .* To Rank \d, tag \d+ [\d.]+ \w*B.* receive not recorded$/,
    );
    await page.close();
  },
);
