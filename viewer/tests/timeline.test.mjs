// The timeline and the habits, on the trace "small" of tests/viewer/traces.c.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, beforeEach, describe, test } from "node:test";
import { PNG } from "pngjs";
import {
  address,
  assertColour,
  closeBrowser,
  inChromium,
  open,
  pixels,
  settled,
  show,
} from "./support/browser.mjs";
import { knownTrace, view } from "./support/product.mjs";
import { COLOUR, mix, secondsOf, SHADED, textOf, timeline } from "./support/timeline.mjs";

const SHAPE = { end: 10, lanes: 5, gutter: 200 };
const near = (actual, expected, tolerance = 0.03) =>
  expected.forEach((value, i) =>
    assert.ok(Math.abs(actual[i] - value) <= tolerance, `${actual} is not ${expected}`),
  );

describe("a small trace", () => {
  let page, plot;
  before(async () => {
    page = await open(await view(knownTrace("small")));
    plot = timeline(page, SHAPE);
  });
  beforeEach(async () => {
    await page.mouse.move(0, 0);
    await show(page);
  });
  after(closeBrowser);

  test("each call has its group's colour, at its time and on its row", async () => {
    const at = await plot.colours();
    assertColour(at(3.5, 0.2), COLOUR.compute, SHADED);
    assertColour(at(4.4, 0.2), COLOUR.p2p);
    assertColour(at(0.95, 1.2), COLOUR.compute, SHADED);
    assertColour(at(1.05, 1.2), COLOUR.p2p);
    assertColour(at(1, 2.2), COLOUR.empty);
    assertColour(at(5, 2.2), COLOUR.openmp);
    assertColour(at(3, 3.2), COLOUR.io);
    assertColour(at(8.5, 4.2), COLOUR.collective);
    assert.equal(await textOf(page, ".subject span"), "4 ranks · 5 rows · 49 events · 10 s");
  });

  test("the threads of a process or a node share a lane, mixed by their time", async () => {
    await page.getByLabel("Lanes").selectOption("processes");
    const at = await plot.colours();
    assertColour(at(3, 1.2), mix(COLOUR.p2p, COLOUR.openmp, 0.5));
    assertColour(at(3, 2.2), COLOUR.io);
    await page.getByLabel("Lanes").selectOption("nodes");
    assertColour((await plot.colours())(8.5, 0.2), mix(COLOUR.collective, COLOUR.empty, 0.8));
  });

  test("a double click opens the call stack and moves the rows below", inChromium, async () => {
    await page.mouse.dblclick(...(await plot.point(-1, 0.5)));
    await page.keyboard.press("Escape");
    const at = await plot.colours();
    const frame = (depth) => 4 + 18 * depth + 2;
    assertColour(at(4.4, 1, frame(0)), COLOUR.compute, SHADED);
    assertColour(at(4.4, 1, frame(1)), COLOUR.p2p);
    assertColour(at(1.9, 1, frame(2)), COLOUR.compute, SHADED);
    assertColour(at(2.5, 1, frame(2)), COLOUR.empty);
    assertColour(at(3, 3.2, 3 * 18 + 8), COLOUR.io);
    assert.match(await plot.hover(1.5, 1.25), /^main On Rank 0 Duration 10 s/);
  });

  test("a message is a line from its send to its receive", async () => {
    const darkest = async () => {
      const at = await plot.colours();
      return Math.min(...[-1, 0, 1].map((below) => at(4.75, 1.25, below)[0]));
    };
    assert.ok((await darkest()) < 130);
    assert.match(
      await plot.hover(4.75, 1.25),
      /^MPI_Recv On Rank 1 .* Message From Rank 0 To Rank 1 · thread 0 Size 2 KiB Under way 1 s Tag 7$/,
    );
    await page.mouse.move(0, 0);
    await page.getByLabel("Messages").selectOption("off");
    assert.ok((await darkest()) > 220);
  });

  test("the tooltip and the details describe a call", async () => {
    assert.equal(
      await plot.hover(1.5, 0.5),
      "kernel On Rank 0 Duration 1 s Begins 1.000 s Called by solve",
    );
    await plot.click(2, 1.5);
    assert.match(
      await textOf(page, ".details"),
      /^MPI_Recv .* Duration 4 s Begins 1.000 s Ends 5.000 s Ticks 4,000 Show the cause Call stack main 10 s MPI_Recv 4 s 1 message From Rank 0, tag 7 2 KiB$/,
    );
    await page.getByText("From Rank 0, tag 7").click();
    assert.match(await textOf(page, ".details"), /^MPI_Send On Rank 0 Duration 500 ms/);
    await plot.click(3, 3.5);
    assert.match(await textOf(page, ".details"), /^MPI_File_write .* offset 4096 /);
  });

  test("a name that looks like markup stays text", async () => {
    await plot.click(2, 4.5);
    assert.match(await plot.hover(2, 4.5), /^<img src=x onerror=alert\(1\)> On Rank 3/);
    assert.match(await textOf(page, ".details"), /^<img src=x/);
    assert.equal(await page.locator("img").count(), 0);
  });

  test("counter tracks show rates and values of the selected row", async () => {
    await page.getByText("Counters").click();
    await page.getByLabel("flops").check();
    await page.getByLabel("power").check();
    const { y, height } = await page.locator("canvas.timeline").boundingBox();
    const reading = async (time, track) => {
      await page.mouse.move((await plot.point(time, 0))[0], y + height - 62 * (1.5 - track));
      return textOf(page, ".tooltip");
    };
    assert.deepEqual([await reading(2, 0), await reading(7, 0)], ["flops 1 k/s", "flops 4 k/s"]);
    assert.deepEqual([await reading(2, 1), await reading(7, 1)], ["power 80 W", "power 120 W"]);
    await page.mouse.move(0, 0);
    const at = await plot.colours();
    const halfway = height - 26 - 62 - 24;
    assertColour(at(2, 0, halfway), COLOUR.empty);
    assertColour(at(7, 0, halfway), mix("#2160d8", COLOUR.empty, 0.6));
  });

  test("search fades other calls, and steps through its own in order of time", async () => {
    await page.keyboard.press("/");
    await page.keyboard.type("SOLV");
    assert.equal(await textOf(page, ".search output"), "3 calls");
    assertColour((await plot.colours())(8.5, 4.2), mix(COLOUR.collective, COLOUR.empty, 0.2));
    const visit = async (key) => {
      await page.keyboard.press(key);
      return /^solve On (Rank \d) .* Begins (\S+)/
        .exec(await textOf(page, ".details"))
        .slice(1)
        .join(" at ");
    };
    const visited = [];
    for (const key of ["Enter", "Enter", "Enter", "Enter", "Shift+Enter", "Shift+Enter"])
      visited.push(await visit(key));
    const [first, second, third] = ["Rank 0 at 0.000", "Rank 2 at 5.000", "Rank 3 at 5.000"];
    assert.deepEqual(visited, [first, second, third, first, third, second]);
    await page.keyboard.type("x");
    assert.equal(await textOf(page, ".search output"), "No such function");
    await page.keyboard.press("Escape");
  });

  test("a selection gives its profile", async () => {
    await page.keyboard.down("Shift");
    await plot.drag([2, 0.5], [6, 1.5]);
    await page.keyboard.up("Shift");
    const { range, rows } = await address(page);
    near(secondsOf(range), [2, 6]);
    assert.equal(rows, "0-1");
    await show(page, { range: "2~6", rows });
    assert.match(
      await textOf(page, ".profile"),
      /Compute 56.3% MPI point-to-point 43.8% .* MPI_Recv 0 3 s main 0 2.5 s solve 0 2 s MPI_Send 1 500 ms/,
    );
  });

  test("the wheel zooms about the pointer, and a drag pans", async () => {
    await page.mouse.move(...(await plot.point(8, 1)));
    await page.mouse.wheel(0, -277);
    near(secondsOf((await address(page)).window), [4, 9]);
    await timeline(page, { ...SHAPE, begin: 4, end: 9 }).drag([5, 1], [7, 1]);
    near(secondsOf((await address(page)).window), [2, 7]);
  });

  test("W, A, S and D zoom and pan", async () => {
    await show(page, { window: "3~4.4" });
    for (const [key, window] of [
      ["w", [3.2, 4.2]],
      ["d", [3.35, 4.35]],
      ["a", [3.2, 4.2]],
      ["s", [3, 4.4]],
    ]) {
      await page.keyboard.press(key);
      near(secondsOf((await address(page)).window), window, 1e-9);
    }
  });

  test("the overview shows the shares of the run, and chooses the window", async () => {
    const { at, width, height } = await pixels(page, ".overview");
    assertColour(at(0.85 * width, 0.3 * height), COLOUR.collective);
    assertColour(at(0.15 * width, 0.9 * height), COLOUR.p2p);
    assertColour(at(0.15 * width, 0.7 * height), COLOUR.compute);
    const { x, y } = await page.locator(".overview").boundingBox();
    await page.mouse.move(x + 0.2 * width, y + 10);
    await page.mouse.down();
    await page.mouse.move(x + 0.6 * width, y + 10);
    await page.mouse.up();
    near(secondsOf((await address(page)).window), [2, 6]);
  });

  test("the space bar plays to the end, or loops in the selection", async () => {
    const playing = () => page.getByLabel("Pause").count();
    await show(page, { speed: "100", cursor: "1" });
    await page.keyboard.press("Space");
    assert.equal((await address(page)).cursor, "10");
    assert.equal(await playing(), 0);
    await show(page, { speed: "3", range: "2~3" });
    await page.keyboard.press("Space");
    await page.waitForFunction(() => {
      const now = parseFloat(document.querySelector(".clock").value);
      const looped = now < window.latest;
      window.latest = now;
      return looped;
    });
    assert.equal(await playing(), 1);
    await page.keyboard.press("Space");
    near([Number((await address(page)).cursor)], [2.5], 0.5);
  });

  test("the legend hides a group, and the theme and the palette change the colours", async () => {
    assert.match(
      await textOf(page, ".legend"),
      /^Compute MPI point-to-point MPI collective OpenMP I\/O Every call/,
    );
    await page.getByLabel("Show or hide: I/O").click();
    assertColour((await plot.colours())(3, 3.2), COLOUR.empty);
    await page.getByLabel("Light or dark").click();
    assertColour((await plot.colours())(3, 1.2), "#ff9a3c");
    await page.getByLabel("Palette").selectOption("okabe-ito");
    const at = await plot.colours();
    assertColour(at(3, 1.2), "#d55e00");
    assertColour(at(1, 2.2), "#161b22");
  });

  test("a link shows the same view, and a broken one the whole run", async () => {
    await show(page, { window: "1~5", theme: "dark" });
    await timeline(page, { ...SHAPE, begin: 1, end: 5 }).click(3, 3.5);
    await page.mouse.move(0, 0);
    await address(page);
    const shot = async () => PNG.sync.read(await page.screenshot()).data;
    const seen = await shot();
    await page.reload();
    await settled(page);
    // A rounded corner that was painted again in part can differ by a shade.
    assert.ok((await shot()).every((byte, i) => Math.abs(byte - seen[i]) <= 8));
    await show(page, {
      window: "5~x",
      tab: "none",
      palette: "__proto__",
      rows: "7.90-99",
      "timeline.call": "0~99~1",
      "timeline.lanes0": "NaN~0",
      "timeline.stacks0": "99",
      "timeline.counters0": "99",
    });
    assertColour((await plot.colours())(3, 3.2), COLOUR.io);
    assert.deepEqual(await page.locator(".notice").allInnerTexts(), []);
  });

  test("? shows the help", async () => {
    await page.keyboard.press("?");
    assert.match(
      await textOf(page, ".help"),
      /Shift \+ drag Select time and rows .* Space Play or pause/,
    );
    await page.keyboard.press("?");
    await page.locator(".help").waitFor({ state: "detached" });
  });

  test("the saved picture is the timeline", inChromium, async () => {
    const saved = page.waitForEvent("download");
    await page.getByLabel("Save as a picture").click();
    const { width, data } = PNG.sync.read(readFileSync(await (await saved).path()));
    const start = 4 * (Math.round(26 + 3.2 * 44) * width + Math.round(200 + 0.3 * (width - 214)));
    assertColour([...data.subarray(start, start + 3)], COLOUR.io);
  });

  test("waits and the critical path lie over the calls", async () => {
    await show(page, { "timeline.messages": "off" });
    await page.getByLabel("Waits").click();
    await page.getByLabel("Critical path").click();
    const at = await plot.colours();
    const striped = (time, lane) =>
      [0, 1, 2, 3, 4, 5].some((below) => at(time, lane, below)[1] === 0);
    assert.deepEqual(
      [
        striped(0.5, 1.1),
        striped(3.8, 1.1),
        striped(4.8, 1.1),
        striped(7.5, 4.1),
        striped(8.5, 4.1),
      ],
      [false, true, false, true, false],
    );
    assertColour(at(3, 0.5), COLOUR.path);
    assertColour(at(3, 3.5), COLOUR.io);
    assert.match(await plot.hover(2, 1.5), /late sender 3 s/i);
  });

  const findings = async () =>
    (await page.evaluate(async () => (await fetch("report/0.json")).json())).findings;
  const isOfRank0 = ({ moment }) => moment?.rank === 0;
  const words = ({ summary }) => summary.replaceAll("`", "").replace(/^rank/, "Rank");

  test("a finding of the report jumps to its moment", async () => {
    await page.getByRole("tab", { name: "Report" }).click();
    const finding = (await findings()).find(isOfRank0);
    await page
      .locator(".rp-finding", { hasText: words(finding) })
      .getByText("Show in the timeline")
      .click();
    const { tab, range, rows } = await address(page);
    assert.deepEqual([tab, rows], [undefined, "0-0"]);
    near(secondsOf(range), [finding.moment.begin_s, finding.moment.end_s], 1e-9);
  });

  test("the line of findings steps through them, and shows the one that has a moment", async () => {
    const all = await findings();
    const shows = async (index) => {
      const line = await textOf(page, ".findings");
      assert.ok(
        line.includes(words(all[index])) && line.endsWith(` ${index + 1} of ${all.length}`),
        line,
      );
    };
    await shows(0);
    await page.getByLabel("Previous finding").click();
    await shows(all.length - 1);
    const index = all.findIndex(isOfRank0);
    for (let step = 0; step <= index; step++) {
      await page.getByLabel("Next finding").click();
      await shows(step);
    }
    await page.getByText("Show me").click();
    const { rows, cursor = 0 } = await address(page);
    assert.deepEqual([rows, Number(cursor)], ["0-0", all[index].moment.begin_s]);
  });

  test("the selection has its own matrix and flame graph", async () => {
    await show(page, { range: "3~6", rows: "0-2" });
    await page.getByText("Matrix and flame graph").click();
    assert.match(await textOf(page, ".view-selection"), /^Ranks 0 to 1, from 3 s to 6 s/);
    assert.equal(await page.locator(".view-selection [data-section=matrix]").count(), 1);
    const flame = await textOf(page, ".view-selection [data-section=flame]");
    assert.match(flame, /MPI_Recv/);
    assert.doesNotMatch(flame, /MPI_File_write|kernel/);
  });
});
