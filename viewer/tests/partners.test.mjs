// Layouts from who talks to whom, judged by the share of pairs whose cells touch; without a browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { modules } from "./support/space.mjs";

const { arrange, cellsOf, layoutOf, sphereNeighbours } = await modules(
  "space/cells",
  "space/layouts/choose",
  "space/layouts/sphere",
  "space/partners/arrange",
);

const range = (count) => Array.from({ length: count }, (_, i) => i);

function random(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

function shuffled(units, pairs, seed = 7) {
  const next = random(seed);
  const keys = range(units).map(next);
  const names = range(units).sort((a, b) => keys[a] - keys[b]);
  return pairs.map(([a, b, weight]) => [names[a], names[b], weight]);
}

/** A stencil. `corners` is the weight of diagonal partners, if there are any. */
function stencil(sizes, { wraps = false, corners = 0 } = {}) {
  const places = sizes.reduce(
    (all, size) => all.flatMap((place) => range(size).map((i) => [...place, i])),
    [[]],
  );
  const apart = (one, other, d) => {
    const steps = Math.abs(one[d] - other[d]);
    return wraps ? Math.min(steps, sizes[d] - steps) : steps;
  };
  return places.flatMap((one, a) =>
    places.flatMap((other, b) => {
      const steps = sizes.map((_, d) => apart(one, other, d));
      const weight = steps.filter(Boolean).length > 1 ? corners : 1;
      return a < b && weight > 0 && Math.max(...steps) === 1 ? [[a, b, weight]] : [];
    }),
  );
}

/** The layout that nothing typed gives, and the share of `pairs` that touch in it, as it is drawn. */
function laidOut(units, pairs) {
  const arrangement = arrange(
    units,
    pairs.map(([a, b, weight = 1]) => ({ a, b, weight })),
  );
  const [rank, zero] = [Int32Array.from(range(units)), new Int32Array(units)];
  const rows = { count: units, rank, process: rank, thread: zero, type: zero, node: zero };
  const wish = { kind: "", sizes: [], axes: [0, 1, 2], spacings: [] };
  const site = {
    topologies: [],
    nodes: [],
    partners: { arrangement, problem: "", sampled: false },
  };
  const { title, centres, corners } = layoutOf(wish, site, rows, cellsOf(rows, "ranks"));
  const point = (values, i) => [...values.subarray(3 * i, 3 * i + 3)];
  const near = (one, other, reach) =>
    one.every((value, axis) => Math.abs(value - other[axis]) <= reach);
  const cornersOf = (unit) => range(3).map((i) => point(corners, 3 * unit + i));
  const touch = ([a, b]) =>
    corners
      ? cornersOf(a).filter((one) => cornersOf(b).some((other) => near(one, other, 1e-4)))
          .length === 2
      : near(point(centres, a), point(centres, b), 1);
  assert.equal(new Set(range(units).map((unit) => point(centres, unit).join())).size, units);
  return {
    title,
    touching: pairs.filter(touch).length / pairs.length,
    stated: arrangement?.touching,
  };
}

test("a grid is found, numbered row by row or at random, also with light corners", () => {
  for (const sizes of [
    [4, 9],
    [5, 7],
    [2, 6],
    [3, 4, 5],
    [4, 6, 6],
  ]) {
    const units = sizes.reduce((a, b) => a * b);
    for (const corners of [0, 0.05]) {
      for (const pairs of [
        stencil(sizes, { corners }),
        shuffled(units, stencil(sizes, { corners })),
      ])
        assert.deepEqual(laidOut(units, pairs), {
          title: `${sizes.join(" × ")} grid`,
          touching: 1,
          stated: 1,
        });
    }
  }
  assert.equal(laidOut(48, stencil([8, 6], { corners: 1 })).title, "8 × 6 grid");
});

test("in a grid that wraps around, only the pairs across its edges are apart", () => {
  for (const sizes of [
    [6, 8],
    [3, 5],
    [4, 4, 4],
    [5, 6, 7],
  ]) {
    const units = sizes.reduce((a, b) => a * b);
    const [all, inner] = [true, false].map((wraps) => stencil(sizes, { wraps }));
    for (const pairs of [all, shuffled(units, all)])
      assert.deepEqual(laidOut(units, pairs), {
        title: `${sizes.join(" × ")} grid`,
        touching: inner.length / all.length,
        stated: 1,
      });
  }
});

test("a ring closes and a line does not, at any length", () => {
  for (const units of [3, 5, 6, 9, 16, 79, 80, 81, 82, 127, 1000]) {
    const ring = shuffled(
      units,
      range(units).map((i) => [i, (i + 1) % units]),
    );
    assert.deepEqual(laidOut(units, ring), { title: "Ring", touching: 1, stated: 1 }, `${units}`);
    assert.deepEqual(
      laidOut(units, ring.slice(1)),
      { title: "Line", touching: 1, stated: 1 },
      `${units}`,
    );
  }
});

test("a rank that gathers from all does not hide the grid", () => {
  const grid = shuffled(42, stencil([6, 7]));
  const lonely = range(42).filter(
    (unit) => unit > 0 && !grid.some(([a, b]) => a + b === unit && a * b === 0),
  );
  const { title, touching } = laidOut(42, [...grid, ...lonely.map((unit) => [0, unit, 0.001])]);
  assert.equal(title, "6 × 7 grid");
  assert.ok(touching >= grid.length / (grid.length + lonely.length));
});

test("the sphere's faces meet as ParaViz3D's do, and it is found in any numbering", () => {
  const faces =
    "0-1-2 0-3-1 0-4-3 0-5-4 0-2-5 2-1-6 1-3-7 3-4-8 4-5-9 5-2-10 8-9-11 9-10-11 10-6-11 6-7-11 7-8-11 4-9-8 5-10-9 2-6-10 1-7-6 3-8-7"
      .split(" ")
      .map((face) => face.split("-"));
  const meeting = faces.flatMap((one, a) =>
    faces.flatMap((other, b) =>
      a < b && one.filter((corner) => other.includes(corner)).length === 2 ? [[a, b]] : [],
    ),
  );
  assert.deepEqual(sphereNeighbours(1).map(String).sort(), meeting.map(String).sort());
  for (const parts of [1, 2, 6]) {
    const [units, pairs] = [20 * parts ** 2, sphereNeighbours(parts)];
    assert.equal(pairs.length, 1.5 * units);
    for (const numbered of [pairs, shuffled(units, pairs)])
      assert.deepEqual(laidOut(units, numbered), { title: "Sphere", touching: 1, stated: 1 });
  }
});

test("an unstructured mesh gets a graph layout, in which far more partners touch than by rank", () => {
  const next = random(3);
  const points = range(300).map(() => [next(), next()]);
  const nearest = (a) =>
    range(300).sort(
      (b, c) =>
        Math.hypot(...points[b].map((v, d) => v - points[a][d])) -
        Math.hypot(...points[c].map((v, d) => v - points[a][d])),
    );
  const keys = new Set(
    range(300).flatMap((a) =>
      nearest(a)
        .slice(1, 6)
        .map((b) => `${Math.min(a, b)} ${Math.max(a, b)}`),
    ),
  );
  const { title, touching, stated } = laidOut(
    300,
    [...keys].map((key) => key.split(" ").map(Number)),
  );
  // By rank, about 8 of 300 would touch.
  assert.ok(title === "Graph" && touching > 0.55 && stated === touching, `${title} ${touching}`);
});

test("where all talk to all, or none to any, the ranks keep their order", () => {
  const all = range(12).flatMap((a) => range(a).map((b) => [b, a]));
  for (const pairs of [all, []]) assert.equal(laidOut(12, pairs).title, "4 × 3 grid");
});
