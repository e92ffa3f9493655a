/** Makes the layout that the user asked for, or the one that the trace suggests. */
import { cutText } from "../../core/cut";
import { formatCount, formatPercent, plural } from "../../core/format";
import type { Rows } from "../../data/model";
import { type Cells, countBelow } from "../cells";
import type { Partners } from "../queries/partners";
import { type BoxOptions, entriesOf, inOrder, inTopology } from "./box";
import {
  type Layout,
  nearSquare,
  NOWHERE,
  type Places,
  type Site,
  type Topology,
  type Triple,
} from "./layout";
import { inMachine } from "./machine";
import { edgeParts, onSphere, trianglesFor } from "./sphere";

/** Score-P adds this topology to every run; it says nothing of the application's domain. */
const BY_THREAD = "Process x Thread";
/** Room between the threads of one rank and those of the next. */
const RANK_GAP = 0.5;

export interface LayoutWish extends BoxOptions {
  /** "auto", "messages", "machine", "grid", "cuboid", "sphere", or "topology" and its number. */
  readonly kind: string;
  readonly sizes: readonly number[];
}

export function nodeReader(rows: Rows, cells: Cells): (unit: number) => number {
  return (unit) => rows.node[cells.firstRow[cells.unitStarts[unit]]];
}

/** The layouts that the trace itself offers, as pairs of kind and name. */
export function offered({ topologies, nodes }: Site): [string, string][] {
  const own = topologies.flatMap(({ name, sizes }, index): [string, string][] =>
    name === BY_THREAD
      ? []
      : [[`topology${index}`, `${name || "Topology"} (${sizes.join(" × ")})`]],
  );
  return nodes.length > 0 ? [...own, ["machine", "Machine"]] : own;
}

/** The index of the topology with most dimensions that has all ranks, or -1. */
export function fullTopology(site: Site, cells: Cells): number {
  const coverage = site.topologies.map((topology) =>
    topology.name === BY_THREAD || entriesOf(topology, cells).includes(-1)
      ? 0
      : topology.sizes.filter((size) => size > 1).length,
  );
  const most = coverage.reduce((a, b) => Math.max(a, b), 0);
  return most > 0 ? coverage.indexOf(most) : -1;
}

function suggested(site: Site, rows: Rows, cells: Cells): string {
  const topology = fullTopology(site, cells);
  if (topology >= 0) return `topology${topology}`;
  if (site.partners?.arrangement) return "messages";
  return cells.firstRow.some((row) => rows.node[row] !== rows.node[cells.firstRow[0]])
    ? "machine"
    : "grid";
}

/** Sizes that the user left out are worked out. */
function boxSizes(
  kind: string,
  units: number,
  typed: readonly number[],
): { sizes: number[]; note: string } {
  const dimensions = kind === "cuboid" ? 3 : 2;
  const given = kind === "cuboid" ? typed : typed.slice(0, 2);
  const room = given.reduce((a, b) => a * b, 1);
  if (given.length >= dimensions && room >= units) return { sizes: [...given], note: "" };
  if (given.length > 0 && given.length < dimensions) {
    const rest = Math.ceil(units / room);
    return {
      sizes: [...given, ...(given.length + 1 < dimensions ? nearSquare(rest) : [rest])],
      note: "",
    };
  }
  const side = Math.ceil(Math.cbrt(units) - 1e-9);
  return {
    sizes: kind === "cuboid" ? [side, side, Math.ceil(units / side ** 2)] : nearSquare(units),
    note: given.length > 0 ? `${given.join(" × ")} is too small for ${plural(units, "rank")}.` : "",
  };
}

/** Gives each thread a part of its rank's place. */
function splitIntoThreads(places: Places, cells: Cells): Places {
  const { unitStarts } = cells;
  let most = 1;
  for (let unit = 0; unit < cells.units; unit++)
    most = Math.max(most, unitStarts[unit + 1] - unitStarts[unit]);
  const [across, down] = nearSquare(most);
  const pitch = [across + RANK_GAP, down + RANK_GAP, 1 + RANK_GAP];
  const centres = new Float32Array(3 * cells.count);
  for (let unit = 0; unit < cells.units; unit++) {
    for (let cell = unitStarts[unit], thread = 0; cell < unitStarts[unit + 1]; cell++, thread++) {
      const within = [thread % across, Math.floor(thread / across), 0];
      for (let axis = 0; axis < 3; axis++)
        centres[3 * cell + axis] = places.centres[3 * unit + axis] * pitch[axis] + within[axis];
    }
  }
  const moved = ([x, y, z]: Triple, right: number, lower: number): Triple => [
    x * pitch[0] + right,
    y * pitch[1] + lower,
    z,
  ];
  const { coordinatesOf } = places;
  return {
    ...places,
    centres,
    labels: places.labels?.map(({ text, from, to }) => ({
      text,
      from: moved(from, 0, 0),
      to: moved(to, across - 1, down - 1),
    })),
    coordinatesOf: coordinatesOf && ((cell) => coordinatesOf(countBelow(unitStarts, cell + 1) - 1)),
  };
}

function finished(places: Places, note: string): Layout {
  const planes = [0, 1, 2].map((axis) => {
    const positions = new Set<number>();
    for (let i = axis; i < places.centres.length; i += 3) positions.add(places.centres[i]);
    const placed = Float32Array.from(positions).filter((position) => position < NOWHERE / 2);
    return placed.length > 0 ? placed.sort() : Float32Array.of(0);
  });
  const shape = places.corners ? "sphere" : planes[2].length > 1 ? "solid" : "flat";
  return { ...places, shape, planes, note };
}

/** The grid that the messages suggest, as if the trace had stated it. */
function foundTopology({ arrangement }: Partners, cells: Cells): Topology | null {
  if (!arrangement || arrangement.shape === "sphere") return null;
  const rows = cells.unitStarts.subarray(0, cells.units).map((cell) => cells.firstRow[cell]);
  return { name: "", sizes: arrangement.sizes, rows, coordinates: arrangement.coordinates };
}

function fromMessages(partners: Partners, cells: Cells, wish: LayoutWish): Places | null {
  const { arrangement, sampled } = partners;
  if (!arrangement) return null;
  const { shape, sizes, coordinates, touching } = arrangement;
  const sample = sampled ? ` ${cutText({ how: "sampled", what: "the middle of the run" })}` : "";
  const origin = `Found from messages; ${formatPercent(touching)} of partners are neighbours.${sample}`;
  const topology = foundTopology(partners, cells);
  if (!topology)
    return cells.count === cells.units
      ? { ...onSphere(edgeParts(cells.units), coordinates[0]), origin }
      : null;
  const places = inTopology(topology, cells, wish);
  if (shape === "grid") return { ...places, title: `${sizes.join(" × ")} grid`, origin };
  const title = { ring: "Ring", line: "Line", graph: "Graph", sphere: "Sphere" }[shape];
  return { title, origin, centres: places.centres };
}

/** A topology, stated or found, with the sizes that the user typed; with as many dimensions if none were. */
function topologyLike({ kind, sizes }: LayoutWish, site: Site, cells: Cells): Topology | undefined {
  const found = site.partners?.arrangement?.shape === "grid" && foundTopology(site.partners, cells);
  return [...site.topologies, ...(found ? [found] : [])].find((topology) => {
    const own = topology.sizes.filter((size) => size > 1);
    const suits = kind === "cuboid" ? own.length >= 3 : own.length === 2;
    const same = sizes.length === 0 || sizes.filter((size) => size > 1).join() === own.join();
    return suits && same && topology.name !== BY_THREAD && !entriesOf(topology, cells).includes(-1);
  });
}

function inBox(wish: LayoutWish, site: Site, cells: Cells, mayMatch: boolean): [Places, string] {
  const topology = mayMatch && topologyLike(wish, site, cells);
  if (topology)
    return [
      { ...inTopology(topology, cells, wish), title: `${topology.sizes.join(" × ")} ${wish.kind}` },
      "",
    ];
  const { sizes, note } = boxSizes(wish.kind, cells.units, wish.sizes);
  const title = cells.units > 1 ? `${sizes.join(" × ")} ${wish.kind}` : "One process";
  return [{ title, ...inOrder(cells.units, sizes, wish) }, note];
}

/** The places of `kind`, or null if they cannot be had; and what the user should know of either. */
function placesOf(
  kind: string,
  wish: LayoutWish,
  site: Site,
  rows: Rows,
  cells: Cells,
): [Places | null, string] {
  const { partners } = site;
  if (kind === "sphere") {
    const parts = edgeParts(cells.count);
    const found = partners?.arrangement?.shape === "sphere" && fromMessages(partners, cells, wish);
    if (trianglesFor(parts) === cells.count) return [found || onSphere(parts), ""];
    return [
      null,
      `A sphere takes 20 v² ranks, such as ${formatCount(trianglesFor(parts))}; this run has ${formatCount(cells.count)}.`,
    ];
  }
  if (kind === "messages")
    return partners ? [fromMessages(partners, cells, wish), partners.problem] : [null, ""];
  if (kind === "grid" || kind === "cuboid")
    return inBox(
      { ...wish, kind, sizes: wish.kind === kind ? wish.sizes : [] },
      site,
      cells,
      wish.kind === kind,
    );
  if (!offered(site).some(([other]) => other === kind)) return [null, ""];
  if (kind === "machine") return [inMachine(cells.units, nodeReader(rows, cells), site.nodes), ""];
  const topology = site.topologies[Number(kind.slice("topology".length))];
  const absent = entriesOf(topology, cells).filter((entry) => entry < 0).length;
  return [
    inTopology(topology, cells, wish),
    absent > 0 ? `This topology leaves out ${plural(absent, "rank")}.` : "",
  ];
}

export function layoutOf(wish: LayoutWish, site: Site, rows: Rows, cells: Cells): Layout {
  const [wanted, note] = placesOf(wish.kind, wish, site, rows, cells);
  const places =
    wanted ??
    placesOf(suggested(site, rows, cells), wish, site, rows, cells)[0] ??
    inBox({ ...wish, kind: "grid", sizes: [] }, site, cells, false)[0];
  return finished(
    cells.count > cells.units && !places.corners ? splitIntoThreads(places, cells) : places,
    note,
  );
}
