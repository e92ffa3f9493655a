// The space view in Chromium, on the trace "tiles" of tests/viewer/space_traces.c.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, before, beforeEach, test } from "node:test";
import { ALL_FORMATS, BufferSource, EncodedPacketSink, Input } from "mediabunny";
import { PNG } from "pngjs";
import {
  address,
  assertColour,
  closeBrowser,
  inChromium,
  newPage,
  open,
  pixels,
  rgb,
  settled,
  show,
} from "./support/browser.mjs";
import { knownTrace, view } from "./support/product.mjs";
import { spaceTrace } from "./support/space.mjs";
import { COLOUR, textOf } from "./support/timeline.mjs";

const CANVAS = "canvas.space";
const NOTHING = "#d5d9e0";
const HEAT = ["#dbe7f5", "#ffd98a", "#fb9a3c", "#d63f2a", "#5c1650"];
const ACCENT = "#2160d8";
/** The captions' share of the canvas, above and below. */
const MARGIN = 62;
let page;

const near = (a, b) => a.every((value, i) => Math.abs(value - b[i]) <= 6);

/** The box around the pixels of `picture` in an area that pass `wanted`. */
function boundsOf(
  { at },
  [left, top, right, bottom],
  wanted = (colour) => !near(colour, [255, 255, 255]),
) {
  const box = { left: Infinity, top: Infinity, right: -1, bottom: -1 };
  for (let y = Math.ceil(top); y < bottom; y++) {
    for (let x = Math.ceil(left); x < right; x++) {
      if (!wanted(at(x, y))) continue;
      Object.assign(box, {
        left: Math.min(box.left, x),
        top: Math.min(box.top, y),
        right: Math.max(box.right, x + 1),
        bottom: y + 1,
      });
    }
  }
  return {
    ...box,
    width: box.right - box.left,
    height: box.bottom - box.top,
    x: (box.left + box.right) / 2,
  };
}

/** Shows the view from the front; a key in `settings` is one of the view's own. */
function space(cursor, settings = {}, keys = {}) {
  const own = Object.entries({ relief: 0, camera: 0, ...settings }).map(([key, value]) => [
    `space.${key}`,
    value,
  ]);
  return show(page, { tab: "space", cursor, ...Object.fromEntries(own), ...keys });
}

/** Finds the cells in a picture: `colour(i)` is that of the i-th in reading order, beside its number. */
function gridIn(picture, { columns = 5, lines = 4, pane = 0, panes = 1, margin = MARGIN } = {}) {
  const width = picture.width / panes;
  const box = boundsOf(picture, [
    pane * width + 4,
    margin,
    (pane + 1) * width,
    picture.height - margin,
  ]);
  const pitch = box.width / (columns - 0.1);
  assert.ok(
    Math.abs(box.height / pitch - (lines - 0.1)) < 0.1,
    `the grid is ${box.width} by ${box.height}`,
  );
  const point = (i, inset = 0.2) => [
    box.left + ((i % columns) + inset) * pitch,
    box.top + (Math.floor(i / columns) + 0.68) * pitch,
  ];
  return { box, point, colour: (i, inset) => picture.at(...point(i, inset)) };
}

const grid = async (shape) => gridIn(await pixels(page, CANVAS), shape);
const said = async () => (await settled(page), page.locator(CANVAS).getAttribute("aria-label"));

async function onPage([x, y]) {
  const box = await page.locator(CANVAS).boundingBox();
  return [box.x + x, box.y + y];
}

/** Types over what a field holds, and presses Enter. */
async function enter(label, text) {
  await page.getByLabel(label).selectText();
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

async function downloaded(act) {
  const [download] = await Promise.all([page.waitForEvent("download"), act()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

before(async () => {
  page = await newPage({ width: 900, height: 520 });
  await page.addInitScript({
    path: new URL("../node_modules/iwer/build/iwer.min.js", import.meta.url).pathname,
  });
  await page.addInitScript(() => {
    window.headset = new window.IWER.XRDevice(window.IWER.metaQuest3);
    window.headset.installRuntime({ forceInstall: true });
  });
  await page.goto(`${await view(spaceTrace("tiles").folder)}#tab=space`);
  await settled(page);
});
beforeEach(() => page.mouse.move(0, 0));
after(closeBrowser);

test("it opens where most ranks are in MPI, and its key has only the run's groups", async () => {
  assert.match(
    await said(),
    /at 3\.\d+ s; .*; Compute, MPI point-to-point, MPI collective, Other, In no call$/,
  );
});

test("cells lie in the trace's topology, in the timeline's colours", async () => {
  await space(1.75);
  const { colour } = await grid();
  for (let rank = 0; rank < 20; rank++)
    assertColour(colour(rank), rank < 8 ? COLOUR.collective : COLOUR.compute);
  assert.match(await said(), /^4 × 5 topology at 1\.75 s; Group of the innermost call/);
});

test("a change of mode or layout keeps the moment", async () => {
  await space(5.5);
  await page.getByLabel("Colour mode").selectOption("class");
  await page.getByLabel("Layout").selectOption("grid");
  await settled(page);
  await enter("Sizes", "10 X 2");
  await page.getByLabel("Sizes").blur();
  await page.keyboard.press("z");
  const { colour } = await grid({ columns: 10, lines: 2 });
  [COLOUR.openmp, COLOUR.io, COLOUR.p2p, COLOUR.collective, NOTHING].forEach((wanted, rank) =>
    assertColour(colour(rank), wanted),
  );
  const keys = await address(page);
  assert.deepEqual(
    [keys.cursor, keys["space.mode"], keys["space.sizes"]],
    ["5.5", "class", "10 X 2"],
  );
});

test("a split view has two modes, each with a legend in physical units", async () => {
  await space(0.5, { mode: "counter", mode2: "gap-run", low2: 1, high2: "3 s" });
  const picture = await pixels(page, CANVAS);
  const [ipc, length] = [0, 1].map((pane) => gridIn(picture, { pane, panes: 2 }));
  for (const step of [0, 1, 2, 3])
    for (const { colour } of [ipc, length]) assertColour(colour(5 * step), HEAT[step]);
  assertColour(picture.at(18 + 0.31 * (picture.width / 2 - 36), picture.height - 40), HEAT[2], 8);
  assert.match(
    await said(),
    /per cycle; 0, 0.5, 1, 1.5, ≥ 2, .*two MPI calls; 1 s, 1.5 s, 2 s, 2.5 s, ≥ 3 s/,
  );
  await space(0.5, { mode: "counter", name: "clock", mode2: "counter", name2: "flops" });
  assert.match(await said(), /1 MHz, 1.5 MHz, ≥ 2 MHz.*lacks PAPI_DP_OPS and PAPI_SP_OPS/);
});

test("pointing names the rank and its call as text; a click selects it in both views", async () => {
  await space(0.5);
  const { point } = await grid();
  await page.mouse.move(...(await onPage(point(13))));
  assert.equal(
    await textOf(page, ".tooltip"),
    "Rank 13 Activity Compute <img src=x> 2.3 s Called by main Place 2, 3 Node node0",
  );
  await page.mouse.click(...(await onPage(point(7))));
  assert.equal((await address(page)).rows, "7-8");
  await space(0.5, {}, { rows: "9-11" });
  await page.mouse.move(0, 0);
  const { at } = await pixels(page, CANVAS);
  for (const rank of [7, 8, 10, 11])
    assertColour(at(...point(rank, 0.05)), rank === 8 || rank === 10 ? ACCENT : COLOUR.compute);
});

test("a thread's MPI call counts for its rank, and has its own cell if asked", async () => {
  await space(9.5, { mode: "mpi" });
  const { colour } = await grid();
  for (const rank of [6, 7, 8]) assertColour(colour(rank), rank === 7 ? COLOUR.p2p : NOTHING);
  await page.getByLabel("Cells").selectOption("threads");
  const picture = await pixels(page, CANVAS);
  const red = boundsOf(picture, [0, MARGIN, picture.width, picture.height - MARGIN], (seen) =>
    near(seen, rgb(COLOUR.p2p)),
  );
  await page.mouse.move(...(await onPage([red.x, red.top + 4])));
  assert.match(await textOf(page, ".tooltip"), /^Rank 7 · thread 1 .*MPI_Probe 600 ms/);
});

test("waits fill their cells, and the critical path frames the rank that they wait for", async () => {
  await space(2.55);
  const { point } = await grid();
  await space(2.55, {}, { waits: 1, path: 1 });
  const { at } = await pixels(page, CANVAS);
  const colour = (rank, inset) => at(...point(rank, inset));
  for (const rank of [0, 15, 16])
    assertColour(colour(rank), rank < 16 ? COLOUR.waits : COLOUR.compute);
  assertColour(colour(19, 0.05), COLOUR.path);
  assertColour(colour(18, 0.05), COLOUR.compute);
});

test("a cut plane shows the inside of a cuboid; a sphere has a triangle for each rank", async () => {
  const middle = async () => {
    const { width, height, at } = await pixels(page, CANVAS);
    await page.mouse.move(...(await onPage([width / 2 + 3, height / 2 + 6])));
    return [at(width / 2 + 3, height / 2 + 6), (await textOf(page, ".tooltip")).split(" ")[1]];
  };
  await space(1.75, { layout: "cuboid", sizes: "3x3x3", settings: 1 });
  assert.deepEqual(await middle(), [rgb(COLOUR.collective), "4"]);
  await page.getByLabel("First plane in depth").press("ArrowRight");
  await page.mouse.move(0, 0);
  assert.deepEqual(await middle(), [rgb(COLOUR.compute), "13"]);
  await page.getByLabel("First plane in depth").blur();
  await page.mouse.move(0, 0);
  await space(1.05, { layout: "sphere", mode: "mpi", camera: "0~0~0" });
  const [, rank] = await middle();
  await page.mouse.move(0, 0);
  await space((1.05 + rank / 10).toFixed(2), { layout: "sphere", mode: "mpi" });
  assertColour((await middle())[0], COLOUR.p2p, 30);
  await page.mouse.move(0, 0);
  await space((0.95 + rank / 10).toFixed(2), { layout: "sphere", mode: "mpi" });
  assertColour((await middle())[0], NOTHING, 30);
});

test("a cut says so, ends with a change of size, and shows the inside of a sphere", async () => {
  await space(1.75, { layout: "cuboid", sizes: "2x2x5", cutz: "1~4" });
  assert.match(await said(), /Cut to 16 of 20 cells/);
  await enter("Sizes", "5x2x2");
  assert.doesNotMatch(await said(), /Cut to/);
  await page.keyboard.press("Escape");
  await space(3.5, { layout: "sphere", mode: "mpi", cutz: "5~99" });
  const { width, height, at } = await pixels(page, CANVAS);
  assertColour(at(width / 2 + 9, height / 2 + 16), COLOUR.p2p, 40);
});

test("the flag of a rank behind others says that it is hidden", async () => {
  const cuboid = { layout: "cuboid", sizes: "3x3x3" };
  await space(3.5, cuboid, { rows: "4" });
  assert.doesNotMatch(await said(), /hidden/);
  await space(3.5, cuboid, { rows: "14" });
  assert.match(await said(), /Rank 13 is hidden/);
});

test("hardware has a key and a colour for each part, and a range must rise", async () => {
  await space(0, { mode: "hardware", run: 2 });
  assert.match(await said(), /0 to 1, 2 to 3, .* 18 to 19/);
  const { colour } = await grid();
  assert.equal(new Set(Array.from({ length: 20 }, (_, rank) => colour(rank).join())).size, 10);
  await space(2, { mode: "gap-run", high: "2 s", settings: 1 });
  for (const [typed, taken] of [
    ["3", undefined],
    ["1m", undefined],
    ["1 ms", "1 ms"],
  ]) {
    await enter("Low end", typed);
    assert.equal((await address(page))["space.low"], taken);
  }
  await page.keyboard.press("Escape");
});

test("without a topology, the ranks lie beside their partners", async () => {
  const other = await open(`${await view(knownTrace("shuffled"))}#tab=space`);
  assert.match(
    await other.locator(CANVAS).getAttribute("aria-label"),
    /^5 × 7 grid at .*; Found from messages; 100.0% of partners are neighbours/,
  );
  await other.close();
});

test("ffprobe finds each format's video as it was asked for", inChromium, async () => {
  await space(0, { mode: "mpi" }, { range: "1~3" });
  for (const [format, codec] of [
    ["webm", /^vp[89]$/],
    ["mp4", /^h264$/],
  ]) {
    await page.getByRole("button", { name: "Record" }).click();
    await page.getByLabel("Length, seconds").fill("0.3");
    await page.getByLabel("Size", { exact: true }).selectOption("360");
    await page.getByLabel("Format").selectOption(format);
    const saved = page.waitForEvent("download");
    await page.getByRole("button", { name: "Start" }).click();
    const flags = ["-v", "error", "-count_frames", "-show_streams", "-of", "json"];
    const { streams } = JSON.parse(execFileSync("ffprobe", [...flags, await (await saved).path()]));
    const [{ codec_name, width, height, nb_read_frames, r_frame_rate }] = streams;
    assert.match(codec_name, codec);
    assert.deepEqual(
      [streams.length, width, height, nb_read_frames, r_frame_rate],
      [1, 640, 360, "9", "30/1"],
    );
  }
});

test("the wheel, dragging and the keys move the camera, which the address holds", async () => {
  await space(1.75);
  const front = await grid();
  await page.mouse.move(...(await onPage([front.box.x, front.box.top + front.box.height / 2])));
  await page.mouse.wheel(0, 277);
  await page.mouse.move(0, 0);
  assert.ok(Math.abs((await grid()).box.width / front.box.width - 0.5) < 0.02);
  await page.keyboard.press("Shift+Z");
  const { colour } = await grid();
  for (const place of [5, 6, 7, 9])
    assertColour(colour(place), place >= 7 ? COLOUR.collective : COLOUR.compute);
  await page.keyboard.press("z");
  await page.mouse.move(300, 300);
  await page.mouse.down();
  await page.mouse.move(400, 200);
  await page.mouse.up();
  await page.keyboard.press("q");
  assert.equal((await address(page))["space.camera"], "35~0~-35~15~1~0~0");
});

test("playing skips a quiet stretch if asked, and the lanes below move the cursor", async () => {
  await space(4.1, { skip: "0.4 s", timeline: 1 }, { speed: 1e-6 });
  await page.keyboard.press("Space");
  await page.waitForFunction(() => document.querySelector(".clock").value === "4.80 s");
  await page.keyboard.press("Space");
  const lanes = await page.locator(".strip canvas.timeline").boundingBox();
  await page.mouse.click(lanes.x + lanes.width - 15, lanes.y + 8);
  assert.match(await said(), /at (9\.9\d|10\.00) s/);
});

test("a saved picture has the theme's colours, at twice the size", inChromium, async () => {
  await space(1.75, {}, { theme: "dark" });
  const { width } = await page.locator(CANVAS).boundingBox();
  const png = PNG.sync.read(
    (await downloaded(() => page.getByRole("button", { name: "Save as a picture" }).click())).bytes,
  );
  const at = (x, y) => [...png.data.subarray(4 * (y * png.width + x)).subarray(0, 3)];
  assert.equal(png.width, 2 * width);
  assertColour(at(2, 2), "#161b22");
  assertColour(at(width, 2 * MARGIN + 30), "#b592ff");
});

test("a video has its frames at set times, however slow the machine", inChromium, async () => {
  const record = async (delay) => {
    await page.evaluate((delay) => {
      const post = (window.post ??= Worker.prototype.postMessage);
      function late(message) {
        setTimeout(() => post.call(this, message), delay);
      }
      Worker.prototype.postMessage = delay ? late : post;
    }, delay);
    await page.getByRole("button", { name: "Record" }).click();
    await page.getByLabel("Length, seconds").fill("0.2");
    await page.getByLabel("Size", { exact: true }).selectOption("360");
    await page.getByLabel("Format").selectOption("webm");
    const { name, bytes } = await downloaded(() =>
      page.getByRole("button", { name: "Start" }).click(),
    );
    assert.equal(name, "tiles.webm");
    const track = await new Input({
      source: new BufferSource(bytes),
      formats: ALL_FORMATS,
    }).getPrimaryVideoTrack();
    const packets = [];
    for await (const { data, timestamp, type } of new EncodedPacketSink(track).packets())
      packets.push({ data: [...data], timestamp, type });
    return { packets, config: await track.getDecoderConfig() };
  };
  await space(0, { mode: "mpi" }, { range: "1.05~2.85" });
  const [slow, quick] = [await record(100), await record(0)];
  assert.deepEqual(
    slow.packets.map(({ timestamp }) => Math.round(timestamp * 30)),
    [0, 1, 2, 3, 4, 5],
  );
  assert.deepEqual(slow, quick);

  const frames = await page.evaluate(async ({ packets, config }) => {
    const ink = new OffscreenCanvas(320, 180).getContext("2d");
    const frames = [];
    const output = (frame) => {
      ink.drawImage(frame, 0, 0, 320, 180);
      frames.push(
        btoa(
          Array.from(ink.getImageData(0, 0, 320, 180).data, (byte) =>
            String.fromCharCode(byte),
          ).join(""),
        ),
      );
      frame.close();
    };
    const decoder = new VideoDecoder({ output, error: reportError });
    decoder.configure(config);
    packets.forEach(({ data, type }, i) =>
      decoder.decode(new EncodedVideoChunk({ data: Uint8Array.from(data), type, timestamp: i })),
    );
    await decoder.flush();
    return frames;
  }, slow);
  const inMpi = frames.map((text) => {
    const data = Buffer.from(text, "base64");
    const at = (x, y) => [
      ...data.subarray(4 * (Math.floor(y) * 320 + Math.floor(x))).subarray(0, 3),
    ];
    const { colour } = gridIn({ width: 320, height: 180, at }, { margin: 21 });
    return Array.from({ length: 20 }, (_, rank) => colour(rank)).filter(
      ([red, , blue]) => red > 2 * blue,
    ).length;
  });
  assert.deepEqual(inMpi, [1, 4, 7, 10, 13, 16]);
});

test(
  "in a headset, grips move and scale the model, sticks turn it, and the console works",
  inChromium,
  async () => {
    await space(3.5, { mode: "mpi" });
    await page.setViewportSize({ width: 480, height: 400 });
    await page.getByRole("button", { name: "Enter VR" }).click();
    await page.waitForFunction(() => window.headset.appCanvas);
    /** Changes the emulator, and lets the view draw. */
    const act = (change) =>
      page.evaluate(async (change) => {
        const { left, right } = window.headset.controllers;
        // The emulator draws in the page's frames.
        const frame = () => new Promise(requestAnimationFrame);
        for (const [hand, action, ...values] of change) {
          const part = { left, right, head: window.headset }[hand];
          if (action in part && part[action].set) part[action].set(...values);
          else part[action](...values);
          for (let i = 0; i < 2; i++) await frame();
        }
      }, change);
    const model = async () => {
      const { width, height, data } = PNG.sync.read(await page.screenshot());
      const at = (x, y) => [...data.subarray(4 * (y * width + x), 4 * (y * width + x) + 3)];
      return boundsOf({ at }, [0, 0, width, 0.62 * height], (seen) => near(seen, rgb(COLOUR.p2p)));
    };
    const trigger = [
      ["right", "updateButtonValue", "trigger", 1],
      ["right", "updateButtonValue", "trigger", 0],
    ];
    await act([
      ["left", "position", -0.4, 1.2, -0.3],
      ["right", "position", 0, 1.68, -0.3],
      ...trigger,
    ]);
    assert.equal((await address(page)).rows, "7-8");
    await page.keyboard.press("Escape");

    await act([["right", "position", 0.4, 1.2, -0.3]]);
    const start = await model();
    assert.ok(Math.abs(start.x - 240) < 8 && start.width > 100, JSON.stringify(start));
    await act([
      ["right", "updateButtonValue", "squeeze", 1],
      ["right", "position", 0.6, 1.2, -0.3],
    ]);
    const moved = await model();
    // The model is 1.3 m away, and the view 90 degrees high.
    assert.ok(Math.abs(moved.x - start.x - (200 * 0.2) / 1.3) < 2, JSON.stringify(moved));
    await act([
      ["right", "position", 0.4, 1.2, -0.3],
      ["left", "updateButtonValue", "squeeze", 1],
      ["left", "position", -0.2, 1.2, -0.3],
      ["right", "position", 0.2, 1.2, -0.3],
    ]);
    // Half as large, and half as far from the hands.
    assert.ok(Math.abs((await model()).width / start.width - (0.5 * 1.3) / 0.8) < 0.03);
    await act(["left", "right"].map((hand) => [hand, "updateButtonValue", "squeeze", 0]));
    /** A stick works by the clock, so this pushes in short steps until the model has `changed`. */
    const steers = async (hand, changed) => {
      const before = await model();
      for (let step = 0; step < 40; step++) {
        await act([1, 0].map((push) => [hand, "updateAxes", "thumbstick", push, 0]));
        if (changed(before, await model())) return true;
      }
      return false;
    };
    assert.ok(await steers("left", (before, now) => now.x > before.x + 3));
    assert.ok(await steers("right", (before, now) => Math.abs(now.width - before.width) > 2));

    // The console is 0.45 m below the eyes. Its time bar, then "Mode ›" and "Leave".
    await act([["right", "position", 0, 1.088, -0.3], ...trigger]);
    assert.ok(Math.abs((await address(page)).cursor - 5) < 0.05);
    await act([["right", "position", -0.05, 1.118, -0.3], ...trigger]);
    assert.equal((await address(page))["space.mode"], "class");
    await act([["right", "position", 0.24, 1.118, -0.3], ...trigger]);
    await page.waitForFunction(() => !window.headset.activeSession);
    assert.match(await said(), /Kind of MPI call/);
  },
);
