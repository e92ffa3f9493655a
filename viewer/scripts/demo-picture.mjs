// Usage: node viewer/scripts/demo-picture.mjs
// Draws docs/images/demo.png: the demo's idle wave, with the late call that the report blames for it.
// Draws docs/images/space.png too: the same wave in the space view.
import { join } from "node:path";
import { closeBrowser, open, show } from "../tests/support/browser.mjs";
import { rankscope, SOURCE, view } from "../tests/support/product.mjs";

rankscope("demo", "demo");
const [{ rank, began_s: began }] = JSON.parse(rankscope("report", "demo", "--json")).delays;
const page = await open(await view("demo"), {
  width: 1280,
  height: 720,
  deviceScaleFactor: 1.5,
  colorScheme: "dark",
});
await show(page, {
  window: "0.004~0.038",
  cursor: began.toFixed(9),
  rows: `${rank}-${rank}`,
  "timeline.counters0": "0",
  path: "1",
  "timeline.call": `0~${rank}~${(began + 0.001).toFixed(9)}`,
});
await page.screenshot({ path: join(SOURCE, "docs/images/demo.png") });
await show(page, {
  tab: "space",
  cursor: "0.0152",
  rows: `${rank}-${rank}`,
  "space.mode": "activity",
  "space.mode2": "late-calls",
});
await page.screenshot({ path: join(SOURCE, "docs/images/space.png") });
await closeBrowser();
