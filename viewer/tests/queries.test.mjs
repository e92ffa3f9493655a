// The worker's queries, run without a browser: on both forms of one trace, and on damaged files.
import assert from "node:assert/strict";
import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import crc from "crc-32";
import { buildSync } from "esbuild";
import { knownTrace, rankscope, SCRATCH, SOURCE } from "./support/product.mjs";

const outfile = join(SCRATCH, "queries.mjs");
const contents = ["data/cache", "data/files", "timeline/queries"]
  .map((name) => `export * from "./${name}";`)
  .join("");
buildSync({
  stdin: { contents, resolveDir: join(SOURCE, "viewer/src") },
  bundle: true,
  format: "esm",
  outfile,
});
const { Cache, fileQueries, timelineQueries } = await import(outfile);
setMaxListeners(0);

const MICROSECOND = 10n ** 9n;

function converted(trace, name, ...flags) {
  rankscope("convert", trace, "-o", `${name}.pv3dbin`, ...flags);
  return readFileSync(join(SCRATCH, `${name}.pv3dbin`));
}

async function opened(bytes, cache = new Cache(2 ** 27)) {
  const files = new Map();
  const context = {
    signal: new AbortController().signal,
    cache,
    files,
    file: (index) => files.get(index),
    give: (array) => array,
  };
  const ask = (name, args) =>
    (timelineQueries[name] ?? fileQueries[name])(context, { file: 0, ...args });
  return { ask, info: await ask("open", { place: new Blob([bytes]), offset: 0n }) };
}

rankscope("demo", "demo");
const demo = converted("demo", "extended", "--loss-level", "2");

test("a plain file gives the same calls as the extensions, across blocks and from its long table", async () => {
  const flags = [
    "--plain",
    "--loss-level",
    "0",
    "--time-block-length",
    "17ms",
    "--span-duplicate-limit",
    "1",
  ];
  const [plain, extended] = [
    await opened(converted("demo", "plain", ...flags)),
    await opened(demo),
  ];
  const stackAt = async ({ ask }, row, time) =>
    (await ask("frames", { row, time, depth: Infinity })).map(({ region, span }) => [
      region.name,
      region.group,
      span,
    ]);
  // The blocks end at 16.777 ms and 33.554 ms.
  for (const microseconds of [1000n, 16770n, 16780n, 33550n, 33560n, 60000n]) {
    for (const row of [0, 105, 255]) {
      const expected = await stackAt(extended, row, microseconds * MICROSECOND);
      assert.equal(expected[0][0], "main");
      assert.deepEqual(await stackAt(plain, row, microseconds * MICROSECOND), expected);
    }
  }
  const scope = {
    span: { begin: 5000n * MICROSECOND, end: 40000n * MICROSECOND },
    firstRow: 0,
    endRow: 256,
  };
  const profileOf = async ({ ask }) =>
    (await ask("profile", scope)).regions.map(({ region, seconds, calls }) => [
      region.name,
      seconds,
      calls,
    ]);
  assert.deepEqual(await profileOf(plain), await profileOf(extended));
});

test("next and previous visit every call of a function once, in order of time", async () => {
  const { ask, info } = await opened(demo);
  const text = "MPI_Allreduce";
  const visit = async (direction, time) => {
    const times = [];
    let place = { time, row: direction > 0 ? -1 : Infinity, depth: 0 };
    for (let found; (found = await ask("next", { ...place, text, direction }));) {
      place = { time: found.span.begin, row: found.row, depth: found.depth };
      times.push(place.time);
    }
    return times;
  };
  const forward = await visit(1, info.span.begin);
  const { calls } = JSON.parse(rankscope("report", "demo", "--json")).regions.find(
    ({ name }) => name === text,
  );
  assert.equal(forward.length, calls);
  assert.deepEqual(
    forward,
    forward.toSorted((a, b) => Number(a - b)),
  );
  assert.deepEqual(await visit(-1, info.span.end), forward.toReversed());
});

test("the cache stays within its size, and stops a load that nobody waits for", async () => {
  const cache = new Cache(2e6);
  const { ask, info } = await opened(demo, cache);
  await ask("profile", { span: info.span, firstRow: 0, endRow: 256 });
  assert.ok(cache.bytes > 0 && cache.bytes <= 2e6);
  const stop = new AbortController();
  const load = cache.get(
    "slow",
    stop.signal,
    (signal) => new Promise((_, reject) => (signal.onabort = () => reject(new Error("stopped")))),
  );
  stop.abort();
  await assert.rejects(load, /stopped/);
});

async function askEverything(bytes) {
  const { ask, info } = await opened(bytes);
  const { span } = info;
  const rows = Math.min(info.rows.count, 5);
  if (rows === 0) return;
  const style = { span, width: 50, colours: Array(6).fill("#123456"), boxes: true, search: "s" };
  const lanes = { ...style, grouping: "threads", firstLane: 0, lanesPerLine: 1, lines: rows };
  await ask("overview", style);
  for (const budget of [1e6, 0]) await ask("picture", { ...lanes, budget, stretch: budget });
  await ask("stack", { ...style, row: 0, budget: 1e6 });
  await ask("details", { row: rows - 1, time: span.end / 3n, depth: Infinity });
  await ask("messages", { span, firstRow: 0, endRow: rows, dense: true, budget: 1e6 });
  await ask("profile", { span, firstRow: 0, endRow: rows });
  await ask("next", { text: "solve", time: 0n, row: -1, depth: 0, direction: 1 });
  if (info.counters.length > 0) await ask("track", { span, width: 50, row: 0, counter: 0 });
}

test("a damaged file gives a picture or a sentence, never a crash or a hang", async () => {
  const trace = knownTrace("small");
  const [plain, extended] = [
    converted(trace, "a", "--plain", "--loss-level", "0"),
    converted(trace, "b"),
  ];
  const tables = [];
  for (
    let at = Number(extended.readBigUInt64LE(extended.length - 32));
    at < extended.length - 32;
    at += extended.readUInt32LE(at)
  )
    tables.push(at);
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  let refused = 0;
  for (let round = 0; round < Number(process.env.ROUNDS ?? 400); round++) {
    const bytes = Buffer.from(round % 4 ? extended : plain);
    if (round % 4) {
      // With a right checksum, or nothing past it would be tried.
      const at = tables[below(tables.length)];
      const body = bytes.subarray(at + 8, at + bytes.readUInt32LE(at));
      for (let changes = 1 + below(3); changes > 0; changes--)
        body[below(body.length)] = below(256);
      bytes.writeInt32LE(crc.buf(body), at + 4);
    } else bytes[below(bytes.length)] = [48 + below(10), below(256)][below(2)];
    await askEverything(bytes).catch((error) => {
      assert.match(error.message, /^(The file is damaged: |It )/, `round ${round}: ${error.stack}`);
      refused++;
    });
  }
  assert.ok(refused > 40);
});
