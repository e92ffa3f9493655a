// Pictures of traces with too many calls to draw, with huge times, and of a real run.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { readFileSync } from "node:fs";
import { PNG } from "pngjs";
import {
  address,
  assertColour,
  closeBrowser,
  newPage,
  open,
  pixels,
  settled,
  show,
} from "./support/browser.mjs";
import {
  knownTrace,
  needsShared,
  rankscope,
  SHARED,
  sharedTrace,
  view,
} from "./support/product.mjs";
import { COLOUR, mix, SHADED, textOf, timeline } from "./support/timeline.mjs";
import { countBytes } from "./support/traffic.mjs";

after(closeBrowser);

describe("a dense trace", () => {
  let page, plot, fetched;
  before(async () => {
    page = await newPage();
    fetched = countBytes(page);
    await page.goto(await view(knownTrace("dense")));
    await settled(page);
    plot = timeline(page, { end: 6, lanes: 16 });
  });

  test("zoomed out, short calls keep their share of the colour", async () => {
    assert.ok(fetched() < 2e6);
    assert.match(await textOf(page, ".legend output"), /^Colours mix by share of time/);
    const at = await plot.colours();
    assertColour(at(1.5, 7.5), mix(COLOUR.p2p, COLOUR.compute, 0.6));
    assertColour(at(4.5, 7.5), mix(COLOUR.p2p, COLOUR.compute, 0.2));
    assertColour(at(1.5, 8.5), mix(COLOUR.p2p, COLOUR.compute, 0.2));
  });

  test("overlays, a track, a stack and all messages together keep to the bound", async () => {
    const everything = {
      waits: 1,
      path: 1,
      "timeline.counters0": "0",
      "timeline.stacks0": "3",
      "timeline.messages": "all",
    };
    for (const window of ["0~2.6", "4.6~6", "3~3.5"]) {
      fetched();
      await show(page, { window, ...everything });
      assert.ok(fetched() < 4e6);
    }
  });

  test("zooming in ends at single calls, at a bounded cost for each step", async () => {
    for (const end of [4, 2.2, 2.02, 2.0002]) {
      fetched();
      await show(page, { window: `2~${end}` });
      assert.ok(fetched() < 4e6);
    }
    assert.equal(await textOf(page, ".legend output"), "Every call is drawn · 2 messages");
    const at = await timeline(page, { begin: 0, end: 200, lanes: 16 }).colours();
    assertColour(at(69, 7.1), COLOUR.p2p);
    assertColour(at(71, 7.1), COLOUR.compute, SHADED);
    assertColour(at(129, 8.1), COLOUR.p2p);
    assertColour(at(131, 8.1), COLOUR.compute, SHADED);
  });

  test("rows zoom and scroll", async () => {
    await show(page);
    await page.keyboard.press("e");
    for (let step = 0; step < 3; step++) {
      await settled(page);
      await page.keyboard.press("ArrowDown");
    }
    const [top, visible] = (await address(page))["timeline.lanes0"].split("~").map(Number);
    assert.ok(visible < 12 && Math.abs(top + visible - 16) < 0.01);
    const at = await timeline(page, { end: 6, lanes: visible }).colours();
    assertColour(at(1.5, 7.5 - top), mix(COLOUR.p2p, COLOUR.compute, 0.6));
    assertColour(at(1.5, 8.5 - top), mix(COLOUR.p2p, COLOUR.compute, 0.2));
  });

  test("colours by function come at a click where the calls are too many", async () => {
    await show(page, { "timeline.colour": "functions" });
    assert.match(await textOf(page, ".legend output"), /zoom in for colours by function/);
    await page.getByText("Read every call").click();
    assert.match(await textOf(page, ".legend"), /^main MPI_Wait .*Every call is drawn/);
  });

  test("dense messages are bundled, and none is lost", async () => {
    await show(page, { "timeline.messages": "all" });
    assert.match(await textOf(page, ".legend output"), /60,000 messages in [\d,]+ bundles$/);
  });

  test("a long selection is estimated from sums, and says so", async () => {
    await show(page, { range: "0~6" });
    assert.match(
      await textOf(page, ".profile"),
      /Compute ≈70.0% MPI point-to-point ≈30.0% .* MPI_Wait ≈840,000 .* Estimated/,
    );
  });

  test("a counter with many samples keeps its rate", async () => {
    await show(page, { "timeline.counters0": "0" });
    assert.equal(await plot.hover(3, 15.5), "flops 3 M/s");
    await page.mouse.move(0, 0);
  });

  test("search finds one call in a million without reading them", async () => {
    await show(page, { "timeline.find": "checkpoint" });
    fetched();
    await page.keyboard.press("n");
    assert.match(
      await textOf(page, ".details"),
      /^checkpoint On Rank 11 Duration 40 µs Begins 4.500040 s/,
    );
    assert.ok(fetched() < 1e6);
    await page.close();
  });
});

test("times past 2^53 ticks stay exact, in a lone row and its open stack", async () => {
  const page = await open(
    `${await view(knownTrace("far"))}#window=1152921504.606846974~1152921504.606846984`,
  );
  const plot = timeline(page, { begin: -2, end: 8, lanes: 1 });
  const at = await plot.colours();
  assertColour(at(0.9, 0.2), COLOUR.compute, SHADED);
  assertColour(at(1.1, 0.2), COLOUR.p2p);
  assertColour(at(3.9, 0.2), COLOUR.p2p);
  assertColour(at(4.1, 0.2), COLOUR.compute, SHADED);
  assertColour(at(2, 1, 4 + 18 + 2), COLOUR.p2p);
  await plot.click(2, 0.5);
  assert.match(
    await textOf(page, ".details"),
    /Begins 1152921504.606846977 s Ends 1152921504.606846980 s Ticks 3 /,
  );
  await page.close();
});

test("meters take no room from the calls, and a track finds its meter", async () => {
  const page = await open(`${await view(knownTrace("metered"))}#timeline.counters0=0`);
  const plot = timeline(page, { end: 10, lanes: 1, gutter: 200 });
  assertColour((await plot.colours())(5, 0.9), COLOUR.p2p);
  const { at, width, height } = await pixels(page, ".overview");
  assertColour(at(width / 2, 0.2 * height), COLOUR.p2p);
  const box = await page.locator("canvas.timeline").boundingBox();
  await page.mouse.move(box.x + box.width / 2, box.y + box.height - 20);
  assert.equal(await textOf(page, ".tooltip"), "power 80 W");
  await page.close();
});

test("grid576 has the waves that Vampir shows", needsShared, async () => {
  const [begin, end, cells] = [2.39, 2.93, 48];
  const page = await open(
    `${await view(sharedTrace("grid576"))}#window=${begin}~${end}&palette=classic`,
  );
  const ours = await timeline(page, { begin, end, lanes: 576 }).colours();
  const vampir = PNG.sync.read(readFileSync(join(SHARED, "data/otf2/grid576.vampir.png")));
  // Read off its axes: 2.35 s is at x = 204.5 and 2.95 s at 1854.5; the rows reach from y = 88 to 1017.
  const theirs = (time, row) =>
    vampir.data[
      4 *
        (Math.floor(88 + (row / 576) * 929) * vampir.width +
          Math.floor(204.5 + (time - 2.35) * 2750))
    ];
  const redness = (read) =>
    Array.from({ length: cells * cells }, (_, cell) => {
      let sum = 0;
      for (let i = 0; i < 144; i++) {
        const [across, down] = [
          (cell % cells) + (i % 12) / 12,
          Math.floor(cell / cells) + Math.floor(i / 12) / 12,
        ];
        sum += read(begin + (across / cells) * (end - begin), (down / cells) * 576 + 0.5);
      }
      return sum;
    });
  const centred = (values) =>
    values.map((value) => value - values.reduce((a, b) => a + b) / values.length);
  const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
  const [a, b] = [centred(redness((time, row) => ours(time, row)[0])), centred(redness(theirs))];
  const correlation = dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
  assert.ok(correlation > 0.95, `the pictures correlate by ${correlation}`);
  await page.close();
});

test("a finding shows one late call from close by, and a wave on all ranks", async () => {
  rankscope("demo", "demo");
  const page = await newPage();
  await page.route("**/report/0.json", async (route) => {
    const json = await (await route.fetch()).json();
    const wave = json.findings.find(({ id }) => id === "idle_wave");
    const late = { ...wave, id: "delay", moment: { ...wave.moment, rank: 196 } };
    await route.fulfill({ json: { ...json, findings: [late, wave] } });
  });
  await page.goto(await view("demo"));
  await settled(page);
  await page.getByText("Show me").click();
  const close = await address(page);
  assert.deepEqual([close.rows, close["timeline.lanes0"]], ["196-196", "180~32"]);
  await page.getByLabel("Next finding").click();
  await settled(page);
  await page.getByText("Show me").click();
  const wide = await address(page);
  assert.deepEqual([wide.rows, wide["timeline.lanes0"]], ["105-105", undefined]);
  await page.close();
});
