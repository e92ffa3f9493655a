// Why a run is slow, and what a change did, on the trace "relay" of tests/viewer/traces.c.
import assert from "node:assert/strict";
import { after, before, beforeEach, describe, test } from "node:test";
import {
  address,
  assertColour,
  closeBrowser,
  newPage,
  open,
  settled,
  show,
} from "./support/browser.mjs";
import { knownTrace, view } from "./support/product.mjs";
import { COLOUR, secondsOf, textOf, timeline } from "./support/timeline.mjs";

after(closeBrowser);

describe("a delay that is passed on", () => {
  let page, plot;
  before(async () => {
    page = await open(await view(knownTrace("relay")), { height: 760 });
    plot = timeline(page, { end: 10, lanes: 4 });
  });
  beforeEach(async () => {
    await page.mouse.move(0, 0);
    await show(page, { "timeline.messages": "off" });
  });
  after(() => page.close());

  const ranksFromTop = async () => {
    const ranks = [];
    for (const lane of [0.5, 1.5, 2.5, 3.5])
      ranks.push(/Rank (\d)/.exec(await plot.hover(3, lane))[1]);
    return ranks.join("");
  };

  test("one click follows a wait back to the call that began it, and draws the chain", async () => {
    await plot.click(3, 0.5);
    await page.getByText("Show the cause").click();
    assert.match(
      await textOf(page, ".cause"),
      /^Cause It began on Rank 3, in slow. Begins 0.300 s 5 s 3 waits, the last first Rank 0: late sender in MPI_Recv 5.7 s Rank 1: .* 4.5 s Rank 2: .* 5.1 s$/i,
    );
    const [begin, end] = secondsOf((await address(page)).window);
    assert.ok(begin <= 0.3 && end > 5.7 && end < 8);
    const at = await timeline(page, { begin, end, lanes: 4 }).colours();
    for (const [time, lane] of [
      [5.3, 3.1],
      [5.5, 2.1],
      [5.7, 1.1],
    ])
      assertColour(at(time, lane), COLOUR.accent, 60);
    await page.getByText("Begins 0.300 s", { exact: true }).first().click();
    assert.match(await textOf(page, ".call"), /^slow On Rank 3/);
  });

  test("while waits are marked, a click on one is enough", async () => {
    await show(page, { waits: 1 });
    await plot.click(3, 1.5);
    assert.match(await textOf(page, ".cause"), /It began on Rank 3, in slow.* 2 waits/);
    await plot.click(2, 3.5);
    await settled(page);
    assert.equal(await page.locator(".cause").isVisible(), false);
  });

  test("a call that did not wait has no cause", async () => {
    await show(page, { "timeline.call": "0~3~5.305" });
    await page.keyboard.press("c");
    assert.match(await textOf(page, ".cause"), /No wait for another/);
  });

  test("rows sort by the waiting that they caused, or by their time in a function", async () => {
    await page.getByLabel("Order").selectOption("caused");
    assert.match(await plot.hover(3, 0.5), /^slow On Rank 3 .* Waiting caused 1\d(\.\d)? s$/);
    await page.getByLabel("Order").focus();
    await page.getByLabel("Order").selectOption("in:setup");
    assert.equal(await ranksFromTop(), "1320");
    assertColour((await plot.colours())(3, 0.2), COLOUR.p2p);
    await plot.click(3, 1.5);
    assert.equal((await address(page)).rows, "3-3");
  });

  test("each function has the colour that the legend gives it", async () => {
    await page.getByLabel("Colours").selectOption("functions");
    const at = await plot.colours();
    const seen = new Set();
    for (const [name, time, lane] of [
      ["slow", 3, 3.2],
      ["setup", 0.5, 1.2],
      ["main", 8, 0.2],
      ["MPI_Recv", 3, 2.2],
    ]) {
      const style = await page.locator(`.legend [title=${name}] i`).getAttribute("style");
      assertColour(at(time, lane), style.match(/\d+/g).map(Number));
      seen.add(style);
    }
    assert.equal(seen.size, 4);
  });

  test("the ledger heads the selection, which keeps its messages to other ranks", async () => {
    await show(page, { range: "0~10", rows: "0" });
    assert.match(
      await textOf(page, ".profile"),
      /Ends 10.000 s Where the time went: rank 0, all threads Useful work 42.0% 4.2 s Waiting 57.0% 5.7 s/,
    );
    await page.getByText("Matrix and flame graph").click();
    await settled(page);
    const sections = await page
      .locator(".view-selection [data-section]")
      .evaluateAll((all) => all.map(({ dataset }) => dataset.section));
    assert.deepEqual([sections[0], sections.toSorted()], ["ledger", ["flame", "ledger", "matrix"]]);
    assert.doesNotMatch(await textOf(page, "[data-section=matrix]"), /Bytes: 0 B 0 B/);
  });
});

test("the findings of several traces come worst first, at the times of the common axis", async () => {
  const page = await newPage();
  await page.route("**/manifest.json?early", async (route) => {
    const json = await (
      await route.fetch({ url: route.request().url().replace("?early", "") })
    ).json();
    json.files[0].offset_s = 100;
    await route.fulfill({ json });
  });
  await page.goto(await view(knownTrace("small"), knownTrace("relay")));
  assert.doesNotMatch(await textOf(page, ".notices"), /Darshan/);
  assert.match(await textOf(page, ".findings"), /^\w+ relay: .*slow/);
  await show(page, { tab: "report" });
  assert.match(await textOf(page, ".view-report [data-section=findings]"), / at 10\d\.\d{3} s/);
  await show(page, { tab: "selection" });
  await page.locator(".view-selection").getByLabel("File").selectOption("1");
  assert.match(await textOf(page, ".view-selection [data-section=flame]"), /slow/);
  await page.close();
});

test("two runs are compared on one axis, with their diff as the report", async () => {
  const page = await open(await view("--compare", knownTrace("small"), knownTrace("relay")));
  assert.match(await textOf(page, ".findings"), /^\w+ [^:]* (rose|fell|is the same)/);
  await show(page, { tab: "report" });
  const chooser = page.locator(".view-report").getByLabel("File");
  assert.deepEqual(await chooser.locator("option").allTextContents(), [
    "What changed",
    "Before (small)",
    "After (relay)",
  ]);
  assert.match(
    await textOf(page, ".view-report .rp"),
    /relay against .*small Compared Run time .* MPI_Recv takes 3.10 s more/,
  );
  await page.close();
});
