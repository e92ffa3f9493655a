// Usage: node bench.mjs TRACE...   (smallest first; bench/viewer.sh runs it)
// Prints the viewer's speed in Chromium as rows of a Markdown table.
import { basename, resolve } from "node:path";
import { address, closeBrowser, newPage, settled, show } from "../tests/support/browser.mjs";
import { view } from "../tests/support/product.mjs";
import { countBytes } from "../tests/support/traffic.mjs";
import { peakMemory } from "./unwatched.mjs";

const RUNS = Number(process.env.RUNS ?? 3);
const SCREEN = { width: 1440, height: 860 };
const FRAMES = 24;
const OVERLAYS = { waits: 1, path: 1 };
/** All that the timeline can add to its lanes. */
const EVERYTHING = { ...OVERLAYS, "timeline.counters0": "0~1", "timeline.messages": "all" };
const SORTED = { "timeline.sort": "in:MPI_Waitall", "timeline.colour": "functions" };
const MOVES = [
  ["", {}, 0.4],
  [", with overlays, tracks and all messages", EVERYTHING, 0.85],
  [", sorted and coloured by function", SORTED, 0.1],
];

const result = (what, figure, target = "") => console.log(`| ${what} | ${figure} | ${target} |`);
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;

/** Runs in the page: notes when the first picture is complete. */
function instrument() {
  new MutationObserver(() => {
    if (document.body.dataset.state === "ready") window.completeAt = performance.now();
  }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
}

async function firstPicture(url) {
  const page = await newPage(SCREEN);
  const fetched = countBytes(page);
  await page.addInitScript(instrument);
  await page.goto(url);
  await settled(page);
  return { page, fetched, bytes: fetched(), ms: await page.evaluate(() => window.completeAt) };
}

/** The most that one move fetches, over zooms from the whole run to a few calls, pans and seeks. */
async function costliestMove({ page, fetched }, end, shown, start) {
  await show(page, shown);
  fetched();
  let most = 0;
  const move = async (begin, width, keys) => {
    const window = `${begin.toFixed(9)}~${(begin + width).toFixed(9)}`;
    await show(page, { window, ...shown, ...keys });
    most = Math.max(most, fetched());
  };
  for (let width = end / 3, step = 0; width > 1e-4; width /= 4, step++) {
    const begin = (end - width) * ((start + step * 0.618) % 1);
    await move(begin, width);
    await move(begin + width / 2, width);
    await move(begin, width, {
      "timeline.lanes0": "20~30",
      "timeline.stacks0": "25",
      "timeline.messages": "all",
    });
  }
  return most;
}

/** Milliseconds of CPU that the page's scripts take for each frame of panning or of playing. */
async function scriptTime(page, keys, panning) {
  await show(page, keys);
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const used = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(
      ({ name }) => name === "ScriptDuration",
    ).value;
  if (!panning) await page.keyboard.press("Space");
  const before = await used();
  await page.evaluate(
    async ([panning, frames]) => {
      const canvas = document.querySelector("canvas.timeline, canvas.requests");
      for (let frame = 0; frame < frames; frame++) {
        if (panning) canvas.dispatchEvent(new WheelEvent("wheel", { deltaX: 12 }));
        await new Promise(requestAnimationFrame);
      }
    },
    [panning, FRAMES],
  );
  const seconds = (await used()) - before;
  await session.detach();
  return (1000 * seconds) / FRAMES;
}

const inSpace = (cursor, mode) => ({ tab: "space", cursor: cursor.toFixed(6), "space.mode": mode });

/** The most that one seek of the space view fetches, with colours that need little and that need most. */
async function costliestSeek({ page, fetched }, end) {
  // Software WebGL takes long over each pixel, and script time does not depend on their number.
  await page.setViewportSize({ width: 640, height: 480 });
  let most = 0;
  fetched();
  for (const [i, mode] of ["late-calls", "work", "call-run", "activity"].entries()) {
    await show(page, inSpace(((0.3 + i * 0.618) % 1) * end, mode));
    most = Math.max(most, fetched());
    await show(page, { ...inSpace(((0.7 + i * 0.618) % 1) * end, mode), ...OVERLAYS });
    most = Math.max(most, fetched());
  }
  return most;
}

/** All the moves and seeks, and then the second half of the run as a film. */
async function tour(page, end) {
  const opened = { page, fetched: () => 0 };
  for (const [, shown, start] of MOVES) await costliestMove(opened, end, shown, start);
  await costliestSeek(opened, end);
  await show(page, inSpace(end / 2, "late-calls"));
  await page.evaluate(async () => {
    const play = document.querySelector(".play");
    play.click();
    for (const title of ["Pause", "Play"])
      while (play.title !== title) await new Promise(requestAnimationFrame);
  });
}

let smallest;
for (const file of process.argv.slice(2)) {
  const name = basename(file);
  const url = await view(resolve(file));
  // It answers once the run is converted; bench/view.sh measures the time until then.
  await fetch(new URL("manifest.json", url));
  let opened;
  let ms = Infinity;
  for (let run = 0; run < RUNS; run++) {
    await opened?.page.close();
    opened = await firstPicture(url);
    ms = Math.min(ms, opened.ms);
  }
  smallest ??= ms;
  const { page } = opened;
  result(`${name}: first picture, fetched`, megabytes(opened.bytes), "at most 2 MB");
  result(
    `${name}: first picture, time`,
    `${ms.toFixed(0)} ms, ${(ms / smallest).toFixed(2)} times the smallest`,
    "at most 1.5 times",
  );
  await page.keyboard.press("w");
  const end = 1.15 * Number((await address(page)).window.split("~")[1]);
  for (const [what, shown, start] of MOVES) {
    const most = await costliestMove(opened, end, shown, start);
    result(`${name}: costliest zoom, pan or seek${what}`, megabytes(most), "at most 4 MB");
  }
  const wide = { window: `${(0.3 * end).toFixed(6)}~${(0.5 * end).toFixed(6)}` };
  const close = {
    window: `${(0.6 * end).toFixed(6)}~${(0.6 * end + Math.min(0.004, 0.1 * end)).toFixed(6)}`,
    "timeline.lanes0": "0~32",
  };
  for (const what of ["panning", "playing"]) {
    const [far, near] = [
      await scriptTime(page, wide, what === "panning"),
      await scriptTime(page, close, what === "panning"),
    ];
    result(
      `${name}: script CPU per frame, ${what}`,
      `${far.toFixed(1)} ms zoomed out, ${near.toFixed(1)} ms close up`,
      "under 8 ms",
    );
  }
  result(
    `${name}: space view, costliest seek, with or without overlays`,
    megabytes(await costliestSeek(opened, end)),
    "at most 4 MB",
  );
  const playing = await scriptTime(page, inSpace(end / 2, "late-calls"), false);
  result(
    `${name}: space view, script CPU per frame, playing`,
    `${playing.toFixed(1)} ms`,
    "under 8 ms",
  );
  await page.close();
  const peak = await peakMemory(url, SCREEN, (unwatched) => tour(unwatched, end));
  result(`${name}: peak memory of the page`, `${(peak / 1e6).toFixed(0)} MB`, "under 500 MB");
  const space = await firstPicture(`${url}#tab=space`);
  result(`${name}: first picture of the space view`, megabytes(space.bytes), "at most 2 MB");
  await show(space.page, { tab: "space", "space.layout": "messages" });
  const [found] = (await space.page.locator("canvas.space").getAttribute("aria-label")).split(
    " at ",
  );
  result(
    `${name}: layout from messages, when asked for`,
    `${found}, from ${megabytes(space.fetched())}`,
  );
  await space.page.close();
}
await closeBrowser();
