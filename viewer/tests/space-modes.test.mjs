// Every colour mode, without a browser, against a plain reading of a tangled trace's events.
import assert from "node:assert/strict";
import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { rankscope, SCRATCH } from "./support/product.mjs";
import { modules, spaceTrace } from "./support/space.mjs";

const { Cache, EVERYTHING, fileQueries, quantityText, spaceQueries } = await modules(
  "data/cache",
  "data/model",
  "data/files",
  "space/colouring",
  "space/queries",
);
setMaxListeners(0);

const MILLISECOND = 10n ** 12n;
const USUAL = {
  ...{
    name: "",
    window: 0,
    run: 0,
    fade: false,
    match: "calls",
    outside: "hold",
    scale: "run",
    low: null,
    high: null,
  },
  colours: ["#000000", "#400000", "#800000", "#c00000", "#ff0000", "#0000ff"],
  stops: [0, 0.25, 0.5, 0.75, 1],
};

async function opened(trace, name, ...flags) {
  rankscope("convert", trace, "-o", `${name}.pv3dbin`, ...flags);
  const files = new Map();
  const { signal } = new AbortController();
  const context = {
    signal,
    cache: new Cache(2 ** 27),
    files,
    file: (index) => files.get(index),
    give: (array) => array,
  };
  const place = new Blob([readFileSync(join(SCRATCH, `${name}.pv3dbin`))]);
  const info = await fileQueries.open(context, { file: 0, place, offset: 0n });
  const { source } = files.get(0);
  return {
    info,
    tiles: await source.find(source.levels("calls")[0], EVERYTHING, Infinity, signal),
    async picture(milliseconds, colouring, grain = "threads") {
      const time = BigInt(Math.round(milliseconds * 1000)) * (MILLISECOND / 1000n);
      const request = {
        file: 0,
        grain,
        time,
        colourings: [{ ...USUAL, ...colouring }],
        overlay: null,
        thorough: false,
        soon: null,
      };
      return (await spaceQueries.frame(context, request)).pictures[0];
    },
  };
}

const isMpi = (name) => name.startsWith("MPI_");

/** Each location's calls in order of entry, with the names of their callers. */
function callsOf(events) {
  const locations = [];
  let stack;
  for (const line of events.trim().split("\n")) {
    const [location, time, instructions, name] = line
      .split(" ")
      .map((word, i) => (i < 3 ? Number(word) : word));
    if (!locations[location]) [locations[location], stack] = [[], []];
    if (name === "-") Object.assign(stack.pop(), { end: time, after: instructions });
    else {
      stack.push({
        name,
        begin: time,
        before: instructions,
        callers: stack.map((call) => call.name),
      });
      locations[location].push(stack.at(-1));
    }
  }
  return locations;
}

function rowOf(calls) {
  const outermost = (wanted) =>
    calls.filter(({ name, callers }) => wanted(name) && !callers.some(wanted));
  const mpi = outermost(isMpi);
  const last = calls.findLast(({ callers }) => callers.length === 0);
  const ends = [
    { end: calls[0].begin, after: calls[0].before },
    ...mpi,
    { begin: last.end, before: last.after },
  ];
  const gaps = ends.slice(1).map((next, i) => ({
    begin: ends[i].end,
    before: ends[i].after,
    end: next.begin,
    after: next.before,
  }));
  return {
    calls,
    mpi,
    gaps,
    outermost,
    lives: (time) => time >= calls[0].begin && time < last.end,
  };
}

const { folder, events } = spaceTrace("tangle");
const tangle = await opened(folder, "tangle");
const locations = callsOf(events);
/** The two threads follow their ranks. */
const rows = [0, 1, 2, 3, 4, 6, 5, 7].map((location) => rowOf(locations[location]));
const borders = [...new Set(tangle.tiles.map(({ begin }) => Number(begin)))].slice(1);
const TIMES = [
  ...borders.flatMap((time) => [time - 1, time, time + 7]),
  ...Array.from({ length: 30 }, (_, i) => 17 + 10343 * i),
];

const at = (spans, time) => spans.findLast(({ begin, end }) => begin <= time && time < end);

/** The value of the span under way or last over. `value(span, k)` gives it at both ends, in ticks. */
function held(row, spans, time, outside, value) {
  const k = spans.findLastIndex(({ begin }) => begin <= time);
  if (k < 0 || !row.lives(time)) return NaN;
  const { begin, end } = spans[k];
  const [from, to] = value(spans[k], k);
  if (time < end) return (from + ((to - from) * (time - begin)) / (end - begin)) / 1000;
  if (outside === "blank") return NaN;
  const next = outside === "blend" && spans[k + 1];
  return (
    (next ? to + ((value(next, k + 1)[0] - to) * (time - end)) / (next.begin - end) : to) / 1000
  );
}

/** The least of `value` over the k-th span of all rows that have a k-th MPI call. */
const least = (list, k, value) =>
  Math.min(...rows.flatMap((row) => (row.mpi[k] ? value(row[list][k]) : [])));
const lengthOf = ({ begin, end }) => end - begin;
const twice = (value) => [value, value];
const lateness = (call, k) =>
  ["begin", "end"].map((side) => call[side] - least("mpi", k, (other) => other[side]));

async function check(colouring, expected, file = tangle) {
  let known = 0;
  for (const time of TIMES) {
    const { values } = await file.picture(time, colouring);
    rows.forEach((row, cell) => {
      const wanted = expected(row, time);
      const near = Math.abs(values[cell] - wanted) <= 1e-6 * Math.max(1, Math.abs(wanted));
      assert.ok(
        near || Object.is(values[cell], wanted),
        `${JSON.stringify(colouring)}, row ${cell} at ${time}: ${values[cell]} is not ${wanted}`,
      );
      if (near) known++;
    });
  }
  assert.ok(known > TIMES.length / 2, "hardly any row has a value");
}

test("the trace has calls and gaps that span whole slices", () => {
  const spansOne = ({ begin, end }) =>
    borders.filter((time) => time > begin && time < end).length > 1;
  assert.ok(
    rows.some(({ mpi }) => mpi.some(spansOne)),
    `slices begin at ${borders}`,
  );
  assert.ok(rows.some(({ mpi, gaps }) => mpi.length > 0 && gaps.some(spansOne)));
});

test("activity is the innermost call; the class is the outermost MPI call's", async () => {
  const groups = { MPI_Send: 1, MPI_Recv: 1, MPI_Waitall: 1, MPI_Allreduce: 2, MPI_Finalize: 5 };
  const classes = { MPI_Send: 0, MPI_Recv: 1, MPI_Waitall: 2, MPI_Allreduce: 3, MPI_Finalize: 3 };
  await check({ mode: "activity" }, ({ calls }, time) =>
    at(calls, time) ? (groups[at(calls, time).name] ?? 0) : NaN,
  );
  await check({ mode: "mpi" }, ({ mpi }, time) => (at(mpi, time) ? 0 : NaN));
  await check(
    { mode: "class", fade: true },
    ({ mpi }, time) => classes[at(mpi, time)?.name] ?? NaN,
  );
});

test("an iteration ends with a wait that no MPI call made", () =>
  check({ mode: "iteration" }, (row, time) => {
    const waits = row.mpi.filter(({ name, end }) => name === "MPI_Waitall" && end <= time).length;
    return row.lives(time) ? waits : NaN;
  }));

for (const outside of ["hold", "blend", "blank"]) {
  test(`lengths and lateness, with "${outside}" in between`, async () => {
    const expect = (mode, spansOf, value, more) =>
      check({ mode, outside, ...more }, (row, time) =>
        held(row, spansOf(row), time, outside, (span, k) => value(span, k, row)),
      );
    await expect("late-calls", ({ mpi }) => mpi, lateness);
    await expect(
      "call-column",
      ({ mpi }) => mpi,
      (call, k) => twice(lengthOf(call) - least("mpi", k, lengthOf)),
    );
    await expect(
      "gap-run",
      ({ gaps }) => gaps,
      (gap) => twice(lengthOf(gap)),
    );
    await expect(
      "gap-column",
      ({ gaps }) => gaps,
      (gap, k, { mpi }) => twice(mpi[k] ? lengthOf(gap) - least("gaps", k, lengthOf) : NaN),
    );
    await expect(
      "late-gaps",
      ({ gaps }) => gaps,
      (_, k, { mpi }) => {
        const ends = [
          mpi[k - 1] && lateness(mpi[k - 1], k - 1)[1],
          mpi[k] && lateness(mpi[k], k)[0],
        ];
        return [ends[0] ?? ends[1] ?? NaN, ends[1] ?? ends[0] ?? NaN];
      },
    );
    const solves = new Map(rows.map((row) => [row, row.outermost((name) => name === "solve")]));
    await expect(
      "call-run",
      (row) => solves.get(row),
      (call) => twice(lengthOf(call)),
      { name: " Solve" },
    );
  });
}

test("recent work leaves out each tick in MPI once", async () => {
  for (const window of [50, 30000]) {
    await check({ mode: "work", window: window / 1000 }, (row, time) => {
      const from = Math.max(0, time - window);
      const inMpi = row.mpi.reduce(
        (sum, { begin, end }) => sum + Math.max(0, Math.min(end, time) - Math.max(begin, from)),
        0,
      );
      return row.lives(time) ? (time - from - inMpi) / 1000 : NaN;
    });
  }
});

test("counters cover the whole of the current call or gap", async () => {
  const perTick = ({ mpi, gaps }, time) => {
    const span = at(mpi, time) ?? at(gaps, time);
    return span ? (span.after - span.before) / lengthOf(span) : NaN;
  };
  await check({ mode: "counter", name: "PAPI_TOT_INS" }, (row, time) => 1000 * perTick(row, time));
  await check({ mode: "counter", name: "ipc" }, (row, time) => perTick(row, time) / 2000);
  await check({ mode: "counter", name: "clock" }, (row, time) => (row.lives(time) ? 2e6 : NaN));
  const { note, values } = await tangle.picture(100, { mode: "counter", name: "vector" });
  assert.match(note, /lacks PAPI_DP_OPS and PAPI_VEC_DP/);
  assert.ok(values.every(Number.isNaN));
});

test("a rank is in MPI while any of its threads is, and its gap is that of the last to leave", async () => {
  for (const time of TIMES.filter((time) => time > 1000 && time < 290000)) {
    const [inMpi, gap] = await Promise.all(
      ["mpi", "gap-run"].map((mode) => tangle.picture(time, { mode, outside: "blank" }, "ranks")),
    );
    const [master, thread] = [rows[4], rows[5]].map(({ gaps }) => at(gaps, time));
    assert.equal(inMpi.values.length, 6);
    assert.equal(inMpi.values[4], master && thread ? NaN : 0);
    const later = master && thread && (thread.begin > master.begin ? thread : master);
    assert.equal(gap.values[4], later ? Math.fround(lengthOf(later) / 1000) : NaN);
    assert.equal(gap.rows[5], 6);
  }
});

test("ranks that make different calls are matched by their waits, or the picture says that they are not", async () => {
  rankscope("demo", "demo");
  const demo = await opened("demo", "demo", "--loss-level", "2");
  const { values, detail, note, knots } = await demo.picture(14.5, {
    mode: "late-calls",
    match: "auto",
  });
  assert.deepEqual([detail, note], ["wait", ""]);
  assert.ok(
    Math.abs(values[105] - 0.006) < 3e-4,
    `the rank that lost 6 ms is ${values[105]} s late`,
  );
  for (const corner of [0, 15, 240, 255]) assert.ok(values[corner] < 3e-4);
  assert.ok(knots[1] >= 0.006 && knots[1] <= 0.008);
  assert.match((await demo.picture(14.5, { mode: "late-calls" })).note, /may compare unlike/);
});

const tiles = spaceTrace("tiles").folder;

test("equal values get one colour on every scale, and cut-offs move the colours", async () => {
  const file = await opened(tiles, "tiles");
  const reds = async (time, colouring) => [
    ...(await file.picture(time, colouring, "ranks")).colours.filter((_, i) => i % 4 === 0),
  ];
  for (const scale of ["run", "frame", "percentile"])
    assert.equal(new Set(await reds(500, { mode: "work", window: 0.2, scale })).size, 1);
  const graded = { mode: "gap-run", low: 1, high: 3 };
  (await reds(500, graded)).forEach((red, rank) => assert.ok(Math.abs(red - 12.8 * rank) <= 1.5));
  assert.ok(
    Math.abs((await reds(500, { ...graded, stops: [0, 0.1, 0.25, 0.9, 1] }))[5] - 128) <= 1,
  );
  const { knots } = await file.picture(500, { mode: "gap-run", scale: "frame" }, "ranks");
  assert.deepEqual(knots, [1, Math.fround(2.9)]);
});

test("a plain file has the modes that need only calls, and says so of the others", async () => {
  const plain = await opened(tiles, "plain", "--plain", "--loss-level", "0");
  const { values } = await plain.picture(7050, { mode: "call-run" }, "ranks");
  assert.deepEqual([values[0], values[19]], [Math.fround(0.1), 2]);
  assert.match(
    (await plain.picture(500, { mode: "late-calls" })).note,
    /plain version 3 file lacks/,
  );
});

test("a counter of bytes reads as in the timeline, however its tracer spells the unit", () => {
  assert.equal(quantityText(3 * 2 ** 29, "bytes"), "1.5 GiB");
  assert.equal(quantityText(2048, "B/s"), "2 KiB/s");
  assert.equal(quantityText(2e9, "Hz"), "2 GHz");
});
