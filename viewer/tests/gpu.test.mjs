// A PyTorch job on GPUs: its ranks, steps and legend, and the ways from a kernel to its launch and its cause.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before, beforeEach, test } from "node:test";
import { closeBrowser, open, settled, show } from "./support/browser.mjs";
import { rankscope, SCRATCH, SOURCE, view } from "./support/product.mjs";
import { drop } from "./support/site.mjs";
import { AXIS, textOf, timeline } from "./support/timeline.mjs";

/** Each rank has its main thread, autograd's, a stream for kernels and one for NCCL. */
const KERNELS = 2.5;
/** The labels are wider, and those of the steps lie above the lanes. */
const FRAME = { gutter: 250, top: AXIS + 15 };
let page, plot, report;

function makeJob(name, ...settings) {
  const job = join(SCRATCH, name);
  const script = join(SOURCE, "tests/chrome/make_job.py");
  execFileSync("/usr/bin/python3", [
    script,
    job,
    "steps=2",
    "layers=2",
    "kernel=10000",
    ...settings,
  ]);
  return job;
}

before(async () => {
  // Rank 1 is late in `prepare`, and its clock is half a second ahead.
  const job = makeJob("job", "ranks=2", "cause=prepare", "skew=500000");
  report = JSON.parse(rankscope("report", "--json", job));
  page = await open(await view(job), { width: 1200 });
  plot = timeline(page, { end: report.duration_s, lanes: 8, ...FRAME });
});
beforeEach(async () => {
  await page.mouse.move(0, 0);
  await show(page);
});
after(closeBrowser);

async function assertStepsMarked() {
  const at = await plot.colours();
  const isLabel = (time) => at(time, 0, -14)[2] < 60;
  assert.ok(isLabel(report.steps[1].begin_s + 0.002));
  assert.ok(!isLabel(report.steps[1].begin_s - 0.01));
}

test("the legend and the space view speak of kernels and NCCL, not of MPI", async () => {
  const legend = await textOf(page, ".legend");
  assert.match(legend, /Kernels and host code NCCL and gloo Copies and I\/O/);
  assert.doesNotMatch(legend, /MPI/);
  await show(page, { tab: "space" });
  const modes = page.getByLabel("Colour mode", { exact: true }).locator("option");
  assert.deepEqual(await modes.allTextContents(), [
    "Activity",
    "Call length in the run",
    "Hardware",
  ]);
});

test("the ranks share one axis although their clocks differ, with streams under each", async () => {
  assert.match(await plot.hover(0.005, KERNELS), /^lookup .*Rank 0/);
  assert.match(await plot.hover(0.025, 4 + KERNELS), /^lookup .*Rank 1/);
  assert.match(await plot.hover(-0.005, 4 + KERNELS), /^Rank 1 · GPU \d stream 7/);
});

test("what the reader repaired is said at the top, and not again as a finding", async () => {
  assert.match(await textOf(page, ".notices"), /moved by up to 500 ms/);
  const others = report.findings.filter(({ id }) => id !== "input_notes");
  assert.equal(others.length, report.findings.length - 1);
  assert.match(await textOf(page, ".findings"), new RegExp(`1 of ${others.length}$`));
});

test("each step is marked where it begins", assertStepsMarked);

test("a kernel leads to its operator, its shapes and its launch", async () => {
  await plot.click(0.015, KERNELS);
  assert.match(
    await textOf(page, ".call"),
    /gemm_forward .* Operator aten::addmm shapes \[\[32, 512\], \[512, 512\]\] .* Launched by/,
  );
  await page.locator(".call .entry", { hasText: "cudaLaunchKernel" }).click();
  await settled(page);
  assert.match(await textOf(page, ".call"), /^cudaLaunchKernel .* Call stack ProfilerStep/);
});

test("an NCCL kernel, and the host that waits for it, lead to the host code that was late", async () => {
  for (const [name, lead] of [
    ["ncclDevKernel", ""],
    [
      "cudaStreamSynchronize",
      "During this call, Rank 0 · GPU 0 stream 20 waits for another rank. ",
    ],
  ]) {
    await show(page, { "timeline.find": name });
    await page.keyboard.press("n");
    await page.getByText("Show the cause").click();
    assert.match(
      await textOf(page, ".cause"),
      new RegExp(`^Cause ${lead}It began on Rank 1 · [^,]*, in prepare`),
    );
  }
});

test("a dropped file has the steps too, and a rank that was not recorded is not idle", async () => {
  const bytesOf = (job) => {
    rankscope("convert", job, "-o", `${job}.pv3dbin`);
    return readFileSync(`${job}.pv3dbin`);
  };
  await drop(page, bytesOf(join(SCRATCH, "job")));
  await assertStepsMarked();
  assert.match(await textOf(page, ".notices"), /moved by up to 500 ms/);

  const job = makeJob("partial", "ranks=3");
  rmSync(join(job, readdirSync(job).sort()[1]));
  await drop(page, bytesOf(job));
  assert.match(await textOf(page, ".subject"), /2 ranks · 8 rows/);
  const lanes = timeline(page, { end: 1, lanes: 9, ...FRAME });
  assert.match(await lanes.hover(0.5, 4.5), /^No data: this rank was not recorded On Rank 1/);
  await show(page, { tab: "space", cursor: 0.01 });
  assert.match(await page.locator("canvas.space").getAttribute("aria-label"), /No data/);
});
