// The ways to open files, and what the page says when it cannot.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { address, assertColour, closeBrowser, newPage, open, show } from "./support/browser.mjs";
import { knownTrace, rankscope, SCRATCH, view } from "./support/product.mjs";
import { converted, drop, host } from "./support/site.mjs";
import { COLOUR, mix, SHADED, textOf, timeline } from "./support/timeline.mjs";

const SMALL = { end: 10, lanes: 5, gutter: 200 };

after(closeBrowser);

describe("an exported site", () => {
  const site = join(SCRATCH, "site");
  let page;
  before(async () => {
    rankscope("export", knownTrace("small"), "--to", "site", "-o", site);
    page = await open((await host(site)).url);
  });

  test("works on any server with byte ranges, under any path", async () => {
    assertColour((await timeline(page, SMALL).colours())(3, 3.2), COLOUR.io);
    await show(page, { tab: "selection", range: "1~2" });
    assert.match(
      await textOf(page, ".view-selection"),
      /^All ranks, the whole run A selection is analysed only under rankscope view/,
    );
  });

  test("opens a dropped file", async () => {
    await drop(page, converted("small", "extended"));
    assert.equal(await textOf(page, "h1"), "my run.pv3dbin");
    assertColour((await timeline(page, SMALL).colours())(5, 2.2), COLOUR.openmp);
  });

  test("opens a plain version 3 file, whose rows are in order of definition", async () => {
    await drop(page, converted("small", "plain", "--plain", "--loss-level", "0"));
    const plot = timeline(page, SMALL);
    const at = await plot.colours();
    assertColour(at(0.95, 1.2), COLOUR.compute, SHADED);
    assertColour(at(1.05, 1.2), COLOUR.p2p);
    assertColour(at(3, 2.2), COLOUR.io);
    assertColour(at(5, 4.2), COLOUR.openmp);
    assert.equal(
      await plot.hover(1.5, 0.5),
      "kernel On Rank 0 Duration 1 s Begins 1.000 s Called by solve",
    );
    assert.deepEqual(await page.locator(".notice").allInnerTexts(), []);
  });

  test("says when a plain file lacks its short calls", async () => {
    await drop(
      page,
      converted("small", "lossy", "--plain", "--loss-level", "1", "--ll1-drop-threshold", "600"),
    );
    assert.match(
      await textOf(page, ".notice"),
      /plain version 3 file, and lacks calls shorter than 600 ms/,
    );
  });

  test("names what is wrong with a bad file", async () => {
    const sound = converted("small", "extended");
    const flipped = Buffer.from(sound);
    flipped[sound.length - 40] ^= 1;
    for (const [bytes, reason] of [
      [Buffer.alloc(0), /my run.pv3dbin cannot be opened. It is not a .pv3dbin file/],
      [sound.subarray(0, 200), /damaged: it points past its own end/],
      [flipped, /damaged: a table fails its checksum/],
    ]) {
      await drop(page, bytes);
      assert.match(await textOf(page, "[role=alert]"), reason);
      assertColour((await timeline(page, SMALL).colours())(3, 2.2), COLOUR.io);
    }
  });

  test("says when the server has no byte ranges", async () => {
    await page.goto((await host(site, { ranges: false })).url);
    assert.match(await textOf(page, "[role=alert]"), /does not serve byte ranges/);
    await page.close();
  });
});

test("an incomplete trace has a banner and red labels, and a lost server a message", async () => {
  const trace = knownTrace("small", join(SCRATCH, "cut"));
  truncateSync(join(trace, "traces/3.evt"), 30);
  const page = await open(await view(trace));
  assert.match(await textOf(page, ".notice.warn"), /is incomplete/);
  const at = await timeline(page, SMALL).colours();
  assertColour(at(-0.1, 4.2), mix("#c22f2a", COLOUR.empty, 0.22));
  assertColour(at(-0.1, 3.2), COLOUR.empty);
  await page.context().setOffline(true);
  await page.getByRole("tab", { name: "Report" }).click();
  await page.getByText("The server does not answer").waitFor();
  await page.context().setOffline(false);
  await page.locator(".rp").waitFor();
  page.problems.length = 0;
  assert.match(await textOf(page, ".view-report"), /Incomplete/);
  await page.close();
});

test("beside a far longer run, the space view opens within its own", async () => {
  const page = await newPage();
  await page.route(/manifest\.json/, async (route) => {
    const json = await (await route.fetch()).json();
    [json.files[0].offset_s, json.files[1].offset_s] = [0, 5000];
    await route.fulfill({ json });
  });
  await page.goto(`${await view(knownTrace("small"), knownTrace("relay"))}#tab=space`);
  assert.ok(Number((await address(page)).cursor) < 10);
  await page.close();
});

test("several files share the time axis, each with its offset", async () => {
  const page = await newPage();
  await page.route(/manifest\.json/, async (route) => {
    const json = await (await route.fetch()).json();
    [json.files[0].offset_s, json.files[1].offset_s] = [0, 10];
    await route.fulfill({ json: { ...json, note: "Aligned by hand." } });
  });
  await page.goto(await view(knownTrace("small"), knownTrace("small", join(SCRATCH, "again"))));
  assert.equal(await textOf(page, ".notice"), "Aligned by hand.");
  // Each pane has a title of 22 pixels and half of the height.
  const { height } = await page.locator("canvas.timeline").boundingBox();
  const pane = (height - 26) / 2;
  const at = await timeline(page, { ...SMALL, end: 20 }).colours();
  const writing = (index) => index * pane + 22 + 3.15 * Math.min(44, (pane - 22) / 5);
  assertColour(at(3, 0, writing(0)), COLOUR.io);
  assertColour(at(13, 0, writing(0)), COLOUR.empty);
  assertColour(at(3, 0, writing(1)), COLOUR.empty);
  assertColour(at(13, 0, writing(1)), COLOUR.io);
  await page.close();
});
