/** What the space view asks of the worker. */
import type { QueryContext } from "../../data/host";
import { EVERYTHING } from "../../data/model";
import { listOf, tilesIn } from "../../data/tiles";
import type { Site } from "../layouts/layout";
import { frame } from "./frame";
import { regionsByTime } from "./lengths";
import { partners } from "./partners";

const MOST_FUNCTIONS = 300;
const MOST_DIMENSIONS = 32;

async function site(context: QueryContext, file: number): Promise<Site> {
  const { source, info } = context.file(file);
  // An OTF2 trace can define too many functions to read them for this.
  const regions =
    info.kind === "trace" || !info.extended
      ? null
      : await regionsByTime(context.cache, file, source, context.signal);
  const withoutMpi = regions?.every(({ mpi, calls }) => mpi === 0 || calls === 0) ?? false;
  const [tiles, nodes] = await Promise.all([
    tilesIn(source, "topologies", EVERYTHING, context.signal),
    listOf(
      source,
      "nodes",
      (page, i) => ({ name: page.text("name", i), parent: page.number("parent", i) }),
      context.signal,
    ),
  ]);
  const topologies = tiles
    .filter(({ table }) => table.count("size") > 0 && table.count("size") <= MOST_DIMENSIONS)
    .map(({ table }) => {
      const sizes = [...table.numbers("size")];
      // A column of zeros may be left out, and a topology has at least one row.
      const count = Math.max(1, table.count("row"));
      const column = (name: string): Int32Array => Int32Array.from(table.numbers(name, count));
      return {
        name: table.text("name"),
        sizes,
        rows: column("row"),
        coordinates: sizes.map((_, dimension) => column(`coordinate:${dimension}`)),
      };
    });
  return { topologies, nodes, withoutMpi };
}

/** The names of the functions with most time. */
async function functions(
  { cache, signal, file: opened }: QueryContext,
  file: number,
): Promise<string[]> {
  const regions = await regionsByTime(cache, file, opened(file).source, signal);
  const called = regions.filter((region) => region.calls > 0 || !opened(file).info.extended);
  return [...new Set(called.slice(0, MOST_FUNCTIONS).map((region) => region.name))];
}

export const spaceQueries = { site, partners, functions, frame };
