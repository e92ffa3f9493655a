// Drives the viewer in the system's Chromium, or with VIEWER_BROWSER=firefox its Firefox, with WebGL in software.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";
import { PNG } from "pngjs";

const FLAGS = [
  "--use-angle=swiftshader",
  "--enable-unsafe-swiftshader",
  "--disable-gpu-compositing",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Only a hang should reach this, however busy the machine is. */
const PATIENCE_MS = Number(process.env.PATIENCE ?? 180000);

let launched = null;

const IS_FIREFOX = process.env.VIEWER_BROWSER === "firefox";

/** The option of a test that needs what Playwright cannot do in Firefox: downloads, PDFs, double clicks. */
export const inChromium = { skip: IS_FIREFOX && "needs Chromium" };

function executable(variable, names) {
  const folders = process.env.PATH.split(delimiter);
  const places = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return (
    process.env[variable] ??
    places.find(existsSync) ??
    assert.fail(`Install ${names[0]}, or set ${variable} to its path.`)
  );
}

function launch() {
  const timeout = PATIENCE_MS;
  if (!IS_FIREFOX)
    return chromium.launch({
      executablePath: executable("CHROMIUM", ["chromium", "chromium-browser"]),
      args: FLAGS,
      timeout,
    });
  // This channel is a Firefox as it comes, driven over WebDriver BiDi. Its WebGL needs an X server.
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: executable("FIREFOX", ["firefox-esr", "firefox"]),
    firefoxUserPrefs: { "webgl.force-enabled": true, "ui.prefersReducedMotion": 1 },
    timeout,
  });
}

/** One browser serves all pages of a process. */
export function browser() {
  return (launched ??= launch());
}

/** Give it to `after` in each test file. */
export async function closeBrowser() {
  await (await launched)?.close();
  launched = null;
}

/** A blank page. `page.problems` collects what it throws or logs as an error. */
export async function newPage({ width = 1000, height = 640, ...options } = {}) {
  const page = await (
    await browser()
  ).newPage({ viewport: { width, height }, reducedMotion: "reduce", ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  page.problems = [];
  page.on("pageerror", (error) => page.problems.push(error.stack));
  page.on("console", (message) => message.type() === "error" && page.problems.push(message.text()));
  return page;
}

/** Opens `url` and waits for the first complete picture. `options` are those of Playwright's `newPage`. */
export async function open(url, options) {
  const page = await newPage(options);
  await page.goto(url);
  await settled(page);
  return page;
}

/** Waits until the page has drawn all that it was asked for, and fails if it had a problem. */
export async function settled(page) {
  await page.evaluate(async (patience) => {
    const deadline = performance.now() + patience;
    // A change of size is only noticed a frame later.
    for (let calm = 0; calm < 3;) {
      await new Promise(requestAnimationFrame);
      const drawn = ["ready", "error"].includes(document.body.dataset.state);
      calm = drawn && !document.querySelector("[aria-busy]") ? calm + 1 : 0;
      if (performance.now() > deadline)
        throw new Error(`The page stays ${document.body.dataset.state}.`);
    }
  }, PATIENCE_MS);
  assert.deepEqual(page.problems, []);
}

/** Replaces the whole state by the keys of the address, such as `{ window: "1~2", tab: "space" }`. */
export async function show(page, keys = {}) {
  await page.evaluate((hash) => {
    history.replaceState(null, "", `#${hash}`);
    dispatchEvent(new HashChangeEvent("hashchange"));
  }, new URLSearchParams(keys).toString());
  await settled(page);
}

/** The keys of the address, as one who clicks in the address bar finds them. */
export async function address(page) {
  await settled(page);
  const hash = await page.evaluate(() => (dispatchEvent(new Event("blur")), location.hash));
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

/** What an element shows: `at(x, y)` is red, green and blue from 0 to 255. */
export async function pixels(page, selector) {
  await settled(page);
  const clip = await page.locator(selector).boundingBox();
  const { width, height, data } = PNG.sync.read(await page.screenshot({ clip }));
  const at = (x, y) => {
    const start = 4 * (Math.floor(y) * width + Math.floor(x));
    return [...data.subarray(start, start + 3)];
  };
  return { width, height, at };
}

export function rgb(hex) {
  return [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
}

/** `expected` is "#rrggbb" or three numbers. */
export function assertColour(actual, expected, tolerance = 4) {
  const wanted = typeof expected === "string" ? rgb(expected) : expected;
  const near = wanted.every((value, i) => Math.abs(value - actual[i]) <= tolerance);
  assert.ok(near, `the colour is ${actual}, not ${wanted.map(Math.round)}`);
}
