// A PyTorch job on GPUs: its ranks, steps and legend, and the way from a kernel to its launch.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { closeBrowser, open, settled } from "./support/browser.mjs";
import { rankscope, SCRATCH, SOURCE, view } from "./support/product.mjs";
import { textOf, timeline } from "./support/timeline.mjs";

/** Each rank has its main thread, autograd's, a stream for kernels and one for NCCL. */
const KERNELS = 2.5;
let page, plot, report;

before(async () => {
  const job = join(SCRATCH, "job");
  const settings = ["ranks=2", "steps=2", "layers=2", "kernel=10000", "skew=500000"];
  execFileSync("/usr/bin/python3", [join(SOURCE, "tests/chrome/make_job.py"), job, ...settings]);
  report = JSON.parse(rankscope("report", "--json", job));
  page = await open(await view(job), { width: 1200 });
  plot = timeline(page, { end: report.duration_s, lanes: 8, gutter: 200 });
});
after(closeBrowser);

test("the legend speaks of kernels and NCCL, not of MPI", async () => {
  const legend = await textOf(page, ".legend");
  assert.match(legend, /Kernels and host code NCCL and gloo Copies and I\/O/);
  assert.doesNotMatch(legend, /MPI/);
});

test("the ranks share one axis although their clocks differ, with streams under each", async () => {
  assert.match(await plot.hover(0.005, KERNELS), /^lookup .*Rank 0/);
  assert.match(await plot.hover(0.005, 4 + KERNELS), /^lookup .*Rank 1/);
});

test("each step is marked where it begins", async () => {
  await page.mouse.move(0, 0);
  const at = await plot.colours();
  const isLabel = (time) => at(time, 0, 1)[2] < 60;
  assert.ok(isLabel(report.steps[1].begin_s + 0.002));
  assert.ok(!isLabel(report.steps[1].begin_s - 0.01));
});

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
