// Where the space view puts cells, and how it reads what the user types; without a browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { modules } from "./support/space.mjs";

const { cellsOf, layoutOf, nodeExtents, parseCutOffs, parseQuantity, parseSizes } = await modules(
  "space/cells",
  "space/layouts/choose",
  "space/layouts/box",
  "space/settings",
  "space/colouring",
);

const numbers = (count, of) => Int32Array.from({ length: count }, (_, i) => of(i));

function laidOut(
  ranks,
  wish = {},
  { threads = 1, nodeOf = () => -1, grain = "ranks", ...site } = {},
) {
  const count = ranks * threads;
  const rank = numbers(count, (row) => Math.floor(row / threads));
  const rows = {
    count,
    rank,
    process: rank,
    thread: numbers(count, (row) => row % threads),
    type: numbers(count, () => 1),
    node: rank.map(nodeOf),
  };
  const layout = layoutOf(
    { kind: "", sizes: [], axes: [0, 1, 2], spacings: [], ...wish },
    { topologies: [], nodes: [], ...site },
    rows,
    cellsOf(rows, grain),
  );
  return { ...layout, at: (cell) => [...layout.centres.subarray(3 * cell, 3 * cell + 3)] };
}

function topology(name, sizes, rankAt = (place) => place) {
  const count = sizes.reduce((a, b) => a * b);
  const stride = (dimension) => sizes.slice(dimension + 1).reduce((a, b) => a * b, 1);
  const coordinates = sizes.map((size, dimension) =>
    numbers(count, (place) => Math.floor(place / stride(dimension)) % size),
  );
  return { name, sizes, rows: numbers(count, rankAt), coordinates };
}

const NODES = [
  { name: "machine", parent: -1 },
  { name: "a", parent: 0 },
  { name: "b", parent: 0 },
];

test("the trace's topology comes first, then its machine, then a nearly square grid", () => {
  const machine = { nodes: NODES, nodeOf: (rank) => 1 + (rank % 2) };
  const topologies = [
    topology("Process x Thread", [12, 1]),
    topology("half", [2, 3]),
    topology("all", [3, 4], (place) => 11 - place),
  ];
  const own = laidOut(12, {}, { ...machine, topologies });
  assert.deepEqual(
    [own.title, own.at(0), own.at(10), own.coordinatesOf(10)],
    ["3 × 4 topology", [3, 2, 0], [1, 0, 0], [0, 1]],
  );
  assert.equal(
    laidOut(12, {}, { ...machine, topologies: topologies.slice(0, 2) }).title,
    "2 nodes",
  );
  assert.deepEqual(
    [12, 13, 576].map((ranks) => laidOut(ranks).title),
    ["4 × 3 grid", "4 × 4 grid", "24 × 24 grid"],
  );
  const half = laidOut(12, { kind: "topology1" }, { topologies });
  assert.deepEqual(
    [half.note, [...half.planes[0]]],
    ["This topology leaves out 6 ranks.", [0, 1, 2]],
  );
});

test("a node's ranks are one labelled block, also if its parents form a circle", () => {
  for (const nodes of [NODES, [{ name: "machine", parent: 1 }, ...NODES.slice(1)]]) {
    const { at, labels } = laidOut(
      8,
      { kind: "machine" },
      { nodes, nodeOf: (rank) => 1 + (rank % 2) },
    );
    assert.deepEqual([0, 2, 4, 6].map(at), [
      [0, 0, 0],
      [1, 0, 0],
      [0, 1, 0],
      [1, 1, 0],
    ]);
    assert.ok(at(1)[0] > 3);
    assert.deepEqual(
      labels.map(({ text }) => text),
      ["a", "b"],
    );
  }
});

test("a cuboid counts along its first size first, on the axes that the user chose", () => {
  const cuboid = { kind: "cuboid", sizes: [2, 3, 4] };
  assert.deepEqual(laidOut(24, cuboid).at(23), [1, 2, 3]);
  assert.deepEqual(laidOut(24, { ...cuboid, axes: [2, 0, 1] }).at(23), [2, 3, 1]);
  assert.deepEqual(
    [27, 28].map((ranks) => laidOut(ranks, { kind: "cuboid" }).title),
    ["3 × 3 × 3 cuboid", "4 × 4 × 2 cuboid"],
  );
  const small = laidOut(25, cuboid);
  assert.deepEqual(
    [small.title, small.note],
    ["3 × 3 × 3 cuboid", "2 × 3 × 4 is too small for 25 ranks."],
  );
  assert.equal(laidOut(25, { kind: "grid", sizes: [10] }).title, "10 × 3 grid");
});

test("a cuboid with a topology's sizes, or with none typed, is that topology", () => {
  const site = { topologies: [topology("cart", [4, 4, 2])] };
  const { centres } = laidOut(32, {}, site);
  for (const sizes of [[4, 4, 2], [2, 4, 4], []])
    assert.deepEqual(laidOut(32, { kind: "cuboid", sizes }, site).centres, centres);
});

test("a fourth dimension repeats the cuboid beside itself", () => {
  const { at } = laidOut(16, {}, { topologies: [topology("4D", [2, 2, 2, 2])] });
  assert.deepEqual(
    [at(7), at(8), at(15)],
    [
      [1, 1, 1],
      [3.5, 0, 0],
      [4.5, 1, 1],
    ],
  );
});

test("hardware gaps add up at shared borders, and a node's extent can be read from the trace", () => {
  const spacings = [
    { extents: [12, 6], gap: 1 },
    { extents: [6, 6], gap: 0.5 },
    { extents: [6, 3], gap: 0.25 },
  ];
  const { at, slots } = laidOut(576, { kind: "grid", spacings });
  assert.deepEqual(
    [at(5), at(6), at(12), at(3 * 24), at(6 * 24)],
    [
      [5, 0, 0],
      [6.75, 0, 0],
      [14.5, 0, 0],
      [0, 3.25, 0],
      [0, 8, 0],
    ],
  );
  assert.deepEqual(
    nodeExtents(slots, (rank) => Math.floor(rank / 72)),
    [24, 3, 1],
  );
  assert.equal(
    nodeExtents(slots, (rank) => Math.floor(rank / 64)),
    null,
  );
});

test("a sphere's triangles cover it once; other counts are refused", () => {
  const { corners, shape } = laidOut(180, { kind: "sphere" });
  const point = (i) => [...corners.subarray(3 * i, 3 * i + 3)];
  const name = (i) =>
    point(i)
      .map((value) => Math.round(value * 100) + 0)
      .join();
  const edges = new Set(
    Array.from({ length: 540 }, (_, i) => `${name(i)} ${name(i % 3 === 2 ? i - 2 : i + 1)}`),
  );
  assert.deepEqual([shape, edges.size], ["sphere", 540]);
  for (const edge of edges) assert.ok(edges.has(edge.split(" ").reverse().join(" ")));
  for (let i = 0; i < 540; i++)
    assert.ok(Math.abs(Math.hypot(...point(i)) - Math.hypot(...point(0))) < 1e-5);
  const [a, b, c] = [0, 1, 2].map(point);
  const turn = (i) => (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]) * a[i];
  assert.ok(turn(0) + turn(1) + turn(2) > 0, "triangles face outwards");
  assert.match(laidOut(64, { kind: "sphere" }).note, /such as 80; this run has 64/);
});

test("threads share their rank's place", () => {
  const { at, coordinatesOf } = laidOut(4, {}, { threads: 4, grain: "threads" });
  assert.deepEqual(
    [at(3), at(4), at(15), coordinatesOf(15)],
    [
      [1, 1, 0],
      [2.5, 0, 0],
      [3.5, 3.5, 0],
      [1, 1],
    ],
  );
});

test("sizes, quantities and cut-offs are read as people type them, or not at all", () => {
  for (const text of ["12x6", " 12 X 6 ", "12×6", "12, 6", "12*6", "12 6"])
    assert.deepEqual(parseSizes(text), [12, 6]);
  for (const text of ["", "0x6", "12x", "1.5x2", "-3", "a x b"])
    assert.equal(parseSizes(text), null);
  const read = (kind, texts) => texts.map((text) => parseQuantity(text, kind));
  assert.deepEqual(
    read("time", ["2.5", " 3 ms", "1e-3", "2 µs", "2US", "3 min"]),
    [2.5, 0.003, 0.001, 2e-6, 2e-6, 180],
  );
  assert.deepEqual(read("amount", ["4G", "3M", "3m", "3 ms"]), [4e9, 3e6, null, null]);
  for (const text of ["", "ms", "1,5", "1.2.3", "3 weeks", "1 constructor", "3m", "4G"])
    assert.equal(parseQuantity(text, "time"), null);
  assert.deepEqual(parseCutOffs("90%, 60%, 30%"), [90, 60, 30]);
  for (const text of ["30, 60, 90", "100, 50, 25", "50"]) assert.equal(parseCutOffs(text), null);
});
