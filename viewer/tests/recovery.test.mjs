// A server that stops and starts again: nothing stale passes for data, and the page recovers by itself.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { assertColour, closeBrowser, open, settled, show } from "./support/browser.mjs";
import { knownTrace, rankscope, SCRATCH } from "./support/product.mjs";
import { host } from "./support/site.mjs";
import { COLOUR, textOf, timeline } from "./support/timeline.mjs";

const folder = join(SCRATCH, "site");
let site, page;

before(async () => {
  rankscope("export", knownTrace("dense"), "--to", "site", "-o", folder);
  site = await host(folder);
  page = await open(site.url);
});
after(closeBrowser);

/** Goes to a view while the server is down, runs `check`, and waits for the page to recover. */
async function duringOutage(keys, check) {
  site.down = true;
  await page.evaluate((hash) => (location.hash = hash), new URLSearchParams(keys).toString());
  const banner = page.locator(".notice.error", { hasText: "The server does not answer" });
  await banner.waitFor();
  assert.equal(await banner.getByRole("button").count(), 0);
  await check();
  site.down = false;
  await banner.waitFor({ state: "detached" });
  page.problems.length = 0;
  await settled(page);
}

test("the lanes and the panel say that they are not loaded, and then load", async () => {
  await show(page, { window: "1~1.0002", "timeline.call": "0~0~1.00002" });
  assert.match(await textOf(page, ".call"), /^MPI_Send/);
  await duringOutage({ window: "5~5.0002", "timeline.call": "0~5~5.00002", waits: 1 }, async () => {
    await page.locator(".legend output", { hasText: /^Not loaded/ }).waitFor();
    await page.locator(".call", { hasText: /^Not loaded/ }).waitFor();
  });
  assert.match(await textOf(page, ".call"), /^MPI_Wait On Rank 5/);
  assert.match(await textOf(page, ".legend output"), /^Every call is drawn/);
  assertColour((await timeline(page, { end: 200, lanes: 16 }).colours())(20, 7.1), COLOUR.p2p);
  assert.deepEqual(await page.locator(".notice").allInnerTexts(), []);
});

test("so does the space view, whose code comes from the server too", async () => {
  await duringOutage({ tab: "space", cursor: 2.5 }, () => undefined);
  const caption = page.locator("canvas.space");
  assert.match(await caption.getAttribute("aria-label"), / at 2.500 s/);
  await duringOutage({ tab: "space", cursor: 3.7 }, () => page.getByLabel("Not loaded").waitFor());
  assert.match(await caption.getAttribute("aria-label"), / at 3.700 s/);
});

test("another file under the same name is not mixed with the first", async () => {
  appendFileSync(join(folder, "data/0.pv3dbin"), "more");
  await show(page, { window: "0.3~0.3002" });
  assert.match(await textOf(page, ".notice.error"), /has changed. Reload/);
  assert.match(await textOf(page, ".view-timeline .legend output"), /^Not loaded/);
});
