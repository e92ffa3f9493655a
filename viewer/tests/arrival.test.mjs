// A large run shows a part at once, and the whole follows by itself.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { address, closeBrowser, newPage, settled } from "./support/browser.mjs";
import { rankscope, view } from "./support/product.mjs";

after(closeBrowser);
rankscope("demo", "wave");
// With so little memory the demo counts as large.
const url = await view("wave", "--memory", "64M");
const whole = await (await fetch(`${url}manifest.json`)).json();
const size = (await (await fetch(`${url}preview/0.pv3dbin`)).arrayBuffer()).byteLength;
const part = { url: "preview/0.pv3dbin", size, report: null, overlay: null, part: "some ranks" };
const early = {
  ...whole,
  files: [{ ...whole.files[0], ...part }],
  progress: { stage: "Reading", fraction: 0.25 },
};

/** A page whose server stays at a quarter of its work until `finish` gives its last word. */
async function previewed(hash = "") {
  const page = await newPage();
  let answer = { json: early };
  await page.route(/manifest\.json/, (route) => route.fulfill(answer));
  await page.goto(url + hash);
  await page.waitForSelector("body[data-state=ready] .arrival");
  return { page, finish: (last = { json: whole }) => (answer = last) };
}

test("the part is labelled, and the whole keeps the user's place", async () => {
  const { page, finish } = await previewed();
  assert.match(await page.textContent(".arrival"), /only a part: some ranks.*Reading/);
  assert.equal(await page.locator("progress").evaluate((bar) => bar.value), 0.25);
  assert.match(await page.textContent(".subject"), /64 ranks/);
  await page.evaluate(() => (location.hash = "timeline.call=0~0~0.001~0"));
  await page.locator(".call", { hasText: /^main.*Endsnot in this part/ }).waitFor();
  await page.evaluate(() => (location.hash = "window=0.001~0.002&rows=3-5"));
  finish();
  await settled(page);
  assert.equal(await page.locator(".arrival").count(), 0);
  assert.match(await page.textContent(".subject"), /256 ranks/);
  assert.deepEqual(await address(page), { window: "0.001~0.002", rows: "3-5" });
  assert.match(await page.textContent(".findings"), /rank/i);
});

test("a link to what the part lacks is followed once the whole is there", async () => {
  const { page, finish } = await previewed("#window=0.06~0.061");
  finish();
  assert.deepEqual(await address(page), { window: "0.06~0.061" });
});

test("an input that changes meanwhile is said to have, and the part keeps its label", async () => {
  const { page, finish } = await previewed();
  finish({ status: 410, contentType: "text/plain", body: "The input changed." });
  assert.match(await page.textContent(".notice.error"), /The input changed/);
  assert.match(await page.textContent(".arrival"), /only a part: some ranks, without messages.$/);
});
