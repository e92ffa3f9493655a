// What people expect of any page: the keyboard, Back, Esc, printing and narrow windows, in every tab.
import assert from "node:assert/strict";
import { after, before, beforeEach, test } from "node:test";
import { address, closeBrowser, inChromium, open, settled, show } from "./support/browser.mjs";
import { printedPages } from "./support/print.mjs";
import { knownLog, knownTrace, view } from "./support/product.mjs";
import { CANVAS, textOf, timeline } from "./support/timeline.mjs";

const TABS = {
  timeline: CANVAS,
  io: "canvas.requests",
  space: "canvas.space",
  selection: ".rp",
  report: ".rp",
};
let page;

before(async () => (page = await open(await view(knownTrace("small")), { height: 760 })));
beforeEach(async () => {
  await page.mouse.move(0, 0);
  await page.evaluate(() => document.activeElement.blur());
  await show(page);
});
after(closeBrowser);

const focused = () =>
  page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);

async function back() {
  await page.evaluate(
    () =>
      new Promise((done) => (addEventListener("hashchange", done, { once: true }), history.back())),
  );
  return address(page);
}

test("Back undoes a jump, and the line of findings follows both", async () => {
  await show(page, { window: "1~9" });
  await page.getByRole("tab", { name: "Report" }).click();
  const card = page.locator(".rp-finding", { hasText: "Show in the timeline" }).last();
  const summary = await card.locator(".rp-summary").innerText();
  await card.getByText("Show in the timeline").click();
  assert.ok((await address(page)).range);
  assert.ok((await textOf(page, ".findings")).includes(summary));
  assert.deepEqual(await back(), { tab: "report", window: "1~9" });
  assert.deepEqual(await back(), { window: "1~9" });
});

test("Esc ends a search, then clears the selection, in any tab", async () => {
  await show(page, { range: "1~2", "timeline.find": "solve" });
  await page.keyboard.press("/");
  await page.keyboard.press("Escape");
  assert.deepEqual(await address(page), { range: "1~2" });
  for (const tab of ["timeline", "space", "selection", "report"]) {
    await show(page, { tab, range: "1~2", rows: "3" });
    assert.equal((await address(page)).rows, "3-3");
    await page.keyboard.press("Escape");
    const { range, rows } = await address(page);
    assert.deepEqual([range, rows], [undefined, undefined], tab);
  }
});

test("Esc cancels a recording, and keeps the selection", inChromium, async () => {
  await show(page, { tab: "space", range: "1~9" });
  await page.getByRole("button", { name: "Record" }).click();
  await page.getByLabel("Length, seconds").fill("170");
  await page.getByLabel("Size", { exact: true }).selectOption("360");
  await page.getByRole("button", { name: "Start" }).click();
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  assert.equal((await address(page)).range, "1~9");
});

test("a control that the keyboard works keeps the focus", async () => {
  await page.getByLabel("Next finding").press("Enter");
  await settled(page);
  assert.equal(await focused(), "Next finding");
  await show(page, { tab: "space" });
  await page.getByLabel("Colour mode", { exact: true }).press("ArrowDown");
  assert.equal((await address(page))["space.mode"], "mpi");
  assert.equal(await focused(), "Colour mode");
  await page.getByRole("button", { name: "Split" }).press("Enter");
  await settled(page);
  assert.equal(await focused(), "Split");
});

test("the keyboard picks calls, opens stacks and scrolls a report", async () => {
  await show(page, { cursor: "3" });
  for (const key of ["j", "j", "Enter"]) await page.keyboard.press(key);
  assert.match(await textOf(page, ".call"), /^MPI_Recv On Rank 1/);
  assert.equal((await address(page))["timeline.stacks0"], "1");
  await show(page, { tab: "report" });
  await page.keyboard.press("End");
  await page.waitForFunction(
    () => document.querySelector(".view-report .report-panel").scrollTop > 0,
  );
});

test(
  "a double click opens the stack, also where the first click opens the panel",
  inChromium,
  async () => {
    const [x, y] = await timeline(page, { end: 10, lanes: 5, gutter: 200 }).point(9.5, 0.5);
    await page.mouse.click(x, y);
    await settled(page);
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    assert.equal((await address(page))["timeline.stacks0"], "0");
    assert.match(await textOf(page, ".call"), /^main On Rank 0/);
  },
);

test(
  "the Report tab prints all its pages and headings, dark on white, in the dark theme",
  inChromium,
  async () => {
    await show(page, { tab: "report", theme: "dark" });
    const headings = await page.locator(".view-report :is(h2, .rp-table th)").allTextContents();
    const { pages, ink } = await printedPages(page);
    assert.ok(pages.length > 1 && headings.length > 10);
    for (const word of headings.flatMap((heading) => heading.split(" ")))
      assert.ok(pages.join().includes(word), word);
    assert.ok(ink.white > 0.6 && ink.black > 0.002, JSON.stringify(ink));
    for (const tab of ["timeline", "space"]) {
      await show(page, { tab, theme: "dark", cursor: 3 });
      const picture = await printedPages(page);
      assert.ok(
        picture.pages.length === 1 && picture.ink.orange > 0.004,
        `${tab}: ${picture.ink.orange}`,
      );
    }
  },
);

test("in a window of 400 pixels every tab is in reach and has its picture", async () => {
  const narrow = await open(await view(knownTrace("small"), knownLog("small")), {
    width: 400,
    height: 800,
  });
  for (const [index, [tab, content]] of Object.entries(TABS).entries()) {
    const button = narrow.getByRole("tab").nth(index);
    const { x, width } = await button.boundingBox();
    assert.ok(x >= 0 && x + width <= 400, tab);
    await button.click();
    await settled(narrow);
    const box = await narrow.locator(`.view-${tab} ${content}`).first().boundingBox();
    assert.ok(
      box.width > 350 && box.x + box.width <= 400 && box.height > 150,
      `${tab}: ${JSON.stringify(box)}`,
    );
  }
  await narrow.close();
});
