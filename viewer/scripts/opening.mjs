// Usage: node opening.mjs PEER_SECONDS TRACE [LARGER_TRACE]   (bench/view.sh runs it)
// Times `view` from its start, with an empty cache and a browser that is already running.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { closeBrowser, newPage, settled } from "../tests/support/browser.mjs";
import { RANKSCOPE, rankscope, SCRATCH } from "../tests/support/product.mjs";

const RUNS = Number(process.env.RUNS ?? 3);
const [peer, trace, larger] = process.argv.slice(2);
const cache = join(SCRATCH, "cache");

const since = (start) => (performance.now() - start) / 1000;

async function timeSelection(url, seconds) {
  const query = `begin=${seconds * 0.5}&end=${seconds * 0.51}&ranks=16-31`;
  const start = performance.now();
  const response = await fetch(`${url}report/0.json?${query}`);
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return since(start);
}

/** Stops after the first picture unless the trace's length in `seconds` is given. */
async function timeView(input, seconds) {
  const page = await newPage({ width: 1440, height: 860 });
  const start = performance.now();
  const server = spawn(RANKSCOPE, ["view", "--no-open", "-q", input], {
    env: { ...process.env, RANKSCOPE_CACHE: cache },
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const [url] = await once(createInterface(server.stdout), "line");
    const times = { address: since(start) };
    await page.goto(url);
    await page.waitForSelector("body[data-state=ready] canvas");
    times.picture = since(start);
    if (!seconds) return times;
    // `settled` asks for every frame, which would take time from the server while it works.
    await (await fetch(`${url}report/0.json`)).arrayBuffer();
    await settled(page);
    return { ...times, whole: since(start), selection: await timeSelection(url, seconds) };
  } finally {
    await page.close();
    server.kill();
    await once(server, "exit");
    rmSync(cache, { recursive: true, force: true });
  }
}

async function best(input, seconds) {
  const runs = [];
  while (runs.length < RUNS) runs.push(await timeView(input, seconds));
  return (key) => Math.min(...runs.map((times) => times[key]));
}

function result(what, seconds, base, goal) {
  console.log(`| ${what} | ${seconds.toFixed(2)} s, ${(seconds / base).toFixed(2)}x | ${goal}x |`);
}

const least = await best(trace, JSON.parse(rankscope("info", "--json", trace)).duration_s);
result("view: the address is printed", least("address"), peer, 0.25);
result("view: the first picture in Chromium", least("picture"), peer, 0.7);
result("view: the whole picture and the findings", least("whole"), peer, 2);
result("view: the report of 16 ranks and 1% of the time", least("selection"), peer, 0.1);
if (larger) {
  const picture = (await best(larger))("picture");
  result("view: the larger trace's first picture, against that", picture, least("picture"), 1.5);
}
await closeBrowser();
