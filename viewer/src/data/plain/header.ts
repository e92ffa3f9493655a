/** The JSON header of a version 3 file, and the lists that follow from it. */
import { Group } from "../../core/palette";
import type { Bytes } from "../bytes";
import { damaged } from "../model";
import { Table } from "../table";

export interface PlainLevel {
  level: number;
  quant: number;
  block_len_q: number;
  n_blocks: number;
  drop_threshold?: number;
  dropped?: number;
  t0_q: number;
  t1_q: number;
  directory: { byte_offset: number; row_bytes: number };
  long_intervals?: { byte_offset: number; count: number; columns: string[] };
  blocks_byte_offset: number;
  block_columns: { name: string; dtype: string }[];
}

export interface Header {
  clock: { timer_resolution: number };
  n_ranks: number;
  locations?: { mpi_rank: number; name: string; group: string; n_events: number }[];
  regions: string[];
  levels: PlainLevel[];
  /** Where the body starts; the header's offsets count from there. */
  body: number;
}

const CORE = ["starts", "ends", "regions", "depth", "flags"];
const MOST_ROWS = 2 ** 24;

export async function readHeader(bytes: Bytes, signal: AbortSignal): Promise<Header> {
  const start = await bytes.read(0, Math.min(20, bytes.size), signal);
  const utf8 = new TextDecoder();
  if (start.length < 20 || utf8.decode(start.subarray(0, 8)) !== "PV3DBIN1") {
    throw new Error(
      "It is not a .pv3dbin file. Make one with rankscope convert, or open it with rankscope view.",
    );
  }
  const [version, size, body] = new Uint32Array(start.buffer, 8, 3);
  if (version !== 3) throw new Error(`It is PV3D version ${version}; this viewer reads version 3.`);
  const text = utf8.decode(await bytes.read(20, size, signal));
  try {
    const header = { ...(JSON.parse(text) as Header), body };
    const sound = (level: PlainLevel): boolean =>
      [level.quant, level.block_len_q, level.n_blocks].every(
        (value) => Number.isInteger(value) && value > 0,
      ) &&
      [level.t0_q, level.t1_q, level.directory.row_bytes - 24].every(
        (value) => Number.isInteger(value) && value >= 0,
      ) &&
      CORE.every((name, i) => level.block_columns[i].name === name) &&
      (!level.long_intervals?.count ||
        ["rank", ...CORE.slice(0, -1)].every((name, i) =>
          level.long_intervals?.columns[i].startsWith(`${name}:`),
        ));
    const sized =
      Number.isInteger(header.n_ranks) &&
      header.n_ranks >= 0 &&
      header.n_ranks <= MOST_ROWS &&
      header.regions.length > 0;
    if (
      sized &&
      header.clock.timer_resolution > 0 &&
      header.levels.length > 0 &&
      header.levels.every(sound)
    )
      return header;
  } catch {
    // Bad syntax and missing keys get the same message as bad values.
  }
  throw damaged("its header is not valid");
}

const COLLECTIVE =
  /^MPI_I?(barrier|bcast|(all)?gather|scatter|alltoall|(all)?reduce|(ex)?scan|neighbor_)/i;
const SEND = /^MPI_I?[bsr]?send/i;
const RECEIVE = /^MPI_I?m?recv/i;
const WAIT = /^MPI_Wait/i;

/** Version 3 keeps only a region's name. */
function groupOf(name: string): number {
  if (/^MPI_File_|^(f|p)?(open|close|read|write|seek|sync|flush)v?(64)?$/i.test(name))
    return Group.io;
  if (COLLECTIVE.test(name)) return Group.collective;
  if ([SEND, RECEIVE, WAIT, /^MPI_(Test|Start|I?m?probe)/i].some((form) => form.test(name)))
    return Group.pointToPoint;
  if (/^MPI_/i.test(name)) return Group.other;
  return /^!\$omp (implicit barrier|barrier|critical|atomic|flush|taskwait)|^omp_/.test(name)
    ? Group.openmp
    : Group.compute;
}

function mpiClassOf(name: string): number {
  return [SEND, RECEIVE, WAIT, /^MPI_/i].findIndex((form) => form.test(name)) + 1;
}

export function listsOf(
  header: Header,
): Record<"directory" | "rows" | "row_names" | "regions", Table> {
  const locations = header.locations ?? [];
  const process: number[] = [];
  const thread: number[] = [];
  const rank: number[] = [];
  for (let row = 0; row < header.n_ranks; row++) {
    const joins =
      row > 0 &&
      Boolean(locations[row]?.group) &&
      locations[row].group === locations[row - 1].group;
    process.push(row === 0 ? 0 : process[row - 1] + (joins ? 0 : 1));
    thread.push(joins ? thread[row - 1] + 1 : 0);
    rank.push(locations[row]?.mpi_rank ?? row);
  }
  const [finest] = header.levels;
  const events = locations.map((location) => location.n_events);
  return {
    directory: Table.of({
      kind: ["trace"],
      ticks_per_second: [header.clock.timer_resolution],
      begin: [finest.t0_q * finest.quant],
      end: [finest.t1_q * finest.quant],
      rows: [header.n_ranks],
      ranks: [new Set(rank).size],
      regions: [header.regions.length],
      events: [events.reduce((sum, count) => sum + count, 0)],
    }),
    rows: Table.of({ process, rank, thread, type: rank.map(() => 1), node: rank.map(() => -1) }),
    row_names: Table.of({
      name: locations.map((location) => location.name),
      process_name: locations.map((location) => location.group),
    }),
    regions: Table.of({
      name: header.regions,
      group: header.regions.map(groupOf),
      mpi: header.regions.map(mpiClassOf),
    }),
  };
}
