/** Makes the layout that the user asked for, or the one that the trace suggests. */
import { formatCount, plural } from "../../core/format";
import type { Rows } from "../../data/model";
import { type Cells, countBelow } from "../cells";
import { type BoxOptions, entriesOf, inOrder, inTopology } from "./box";
import { type Layout, nearSquare, NOWHERE, type Places, type Site, type Triple } from "./layout";
import { inMachine } from "./machine";
import { edgeParts, onSphere, trianglesFor } from "./sphere";

/** Score-P adds this topology to every run; it says nothing of the application's domain. */
const BY_THREAD = "Process x Thread";
/** Room between the threads of one rank and those of the next. */
const RANK_GAP = 0.5;

export interface LayoutWish extends BoxOptions {
  /** "auto", "machine", "grid", "cuboid", "sphere", or "topology" and its number. */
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

function suggested(site: Site, rows: Rows, cells: Cells): string {
  const coverage = site.topologies.map((topology) =>
    topology.name === BY_THREAD || entriesOf(topology, cells).includes(-1)
      ? 0
      : topology.sizes.filter((size) => size > 1).length,
  );
  const most = coverage.reduce((a, b) => Math.max(a, b), 0);
  if (most > 0) return `topology${coverage.indexOf(most)}`;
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

export function layoutOf(wish: LayoutWish, site: Site, rows: Rows, cells: Cells): Layout {
  let { kind } = wish;
  let note = "";
  if (kind === "sphere") {
    const parts = edgeParts(cells.count);
    if (trianglesFor(parts) === cells.count) return finished(onSphere(parts), "");
    note = `A sphere takes 20 v² ranks, such as ${formatCount(trianglesFor(parts))}; this run has ${formatCount(cells.count)}.`;
  }
  if (kind !== "grid" && kind !== "cuboid" && !offered(site).some(([other]) => other === kind))
    kind = suggested(site, rows, cells);
  let places: Places;
  if (kind === "machine") places = inMachine(cells.units, nodeReader(rows, cells), site.nodes);
  else if (kind.startsWith("topology")) {
    const topology = site.topologies[Number(kind.slice("topology".length))];
    const absent = entriesOf(topology, cells).filter((entry) => entry < 0).length;
    if (absent > 0) note = `This topology leaves out ${plural(absent, "rank")}.`;
    places = inTopology(topology, cells, wish);
  } else {
    const box = boxSizes(kind, cells.units, wish.kind === kind ? wish.sizes : []);
    note ||= box.note;
    const title = cells.units > 1 ? `${box.sizes.join(" × ")} ${kind}` : "One process";
    places = { title, ...inOrder(cells.units, box.sizes, wish) };
  }
  return finished(cells.count > cells.units ? splitIntoThreads(places, cells) : places, note);
}
