/** The modes that sort cells into a few classes. */
import { formatCount } from "../../core/format";
import { itemsOf } from "../../data/tiles";
import { type Colouring, MOST_HARDWARE_COLOURS } from "../modes";
import type { Measure, Moment } from "./moment";
import { GAP, MPI_CALLS } from "./phases";

export async function activity(moment: Moment): Promise<Measure> {
  const slice = await moment.slice(false);
  const values = moment.blank();
  moment.speakers(slice, { interest: MPI_CALLS }, (cell, { top }) => {
    values[cell] = slice.regions.get(top)?.group ?? NaN;
  });
  return { values };
}

/** Class 0 for any MPI call, or 0 to 3 for sends, receives, waits and the rest. */
export async function mpiCalls(moment: Moment, { mode, fade }: Colouring): Promise<Measure> {
  const slice = await moment.slice(fade);
  const values = moment.blank();
  const progress = fade ? moment.blank() : undefined;
  moment.speakers(slice, { interest: MPI_CALLS }, (cell, { regions, bounds, current }) => {
    const region = regions[current];
    const kind = mode === "class" ? Math.min(4, slice.regions.get(region)?.mpi ?? 0) - 1 : 0;
    values[cell] = region === GAP ? NaN : kind;
    if (progress) progress[cell] = bounds[current] / (bounds[current] - bounds[current + 1]);
  });
  return { values, progress };
}

export async function iteration(moment: Moment): Promise<Measure> {
  const values = moment.blank();
  const waits = new Uint32Array(values.length);
  // Any thread's wait ends an iteration of its rank.
  moment.walk(await moment.slice(true), { interest: MPI_CALLS }, (cell, phases) => {
    waits[cell] += phases.waitsDone();
    if (phases.livesAt(0) || values[cell] >= 0) values[cell] = waits[cell];
  });
  return { values };
}

export async function hardware(
  { cells, info, slices }: Moment,
  { run }: Colouring,
): Promise<Measure> {
  const values = new Float32Array(cells.count);
  const order = new Map<number, number>();
  for (let unit = 0; unit < cells.units; unit++) {
    const node = info.rows.node[cells.firstRow[cells.unitStarts[unit]]];
    if (!order.has(node)) order.set(node, order.size);
    const value = run > 0 ? Math.floor(unit / run) : node < 0 ? NaN : (order.get(node) ?? 0);
    values.fill(value, cells.unitStarts[unit], cells.unitStarts[unit + 1]);
  }
  const nodes = run > 0 ? [] : [...order.keys()];
  const names = await itemsOf(
    slices.source,
    "nodes",
    nodes.filter((node) => node >= 0),
    (page, i) => page.text("name", i),
    slices.signal,
  );
  const runs = Array.from(
    { length: run > 0 ? Math.ceil(cells.units / run) : 0 },
    (_, i) => `${i * run} to ${Math.min(cells.units, (i + 1) * run) - 1}`,
  );
  const classes = [...runs, ...nodes.map((node) => names.get(node) ?? "")];
  return {
    values,
    classes,
    detail: run > 0 ? `a run of ${formatCount(run)}` : "a node",
    note:
      classes.length > MOST_HARDWARE_COLOURS
        ? `Colours repeat after ${MOST_HARDWARE_COLOURS}; point at a cell for its name.`
        : "",
  };
}
