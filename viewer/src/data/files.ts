/** The queries about whole files. */
import { GROUP_COUNT, GROUPS } from "../core/palette";
import { type Clock, type Span, type Time, timeOf } from "../core/time";
import { localBytes, remoteBytes, remoteSize } from "./bytes";
import { Coverage, ticksAcross } from "./coverage";
import { openExtended } from "./extended";
import type { QueryContext } from "./host";
import {
  type Counter,
  damaged,
  EVERYTHING,
  type FileInfo,
  type Gaps,
  METER,
  type Rows,
  type Source,
} from "./model";
import { openPlain } from "./plain/source";
import { walkPlan } from "./plan";
import { boxOf, findTiles, type ItemReader, itemsOf, listOf, tilesIn } from "./tiles";

const MOST_ROWS = 2 ** 24;
const OTF2_ACCUMULATED_START = 0;
/** Earlier than any axis begins. */
const EVER: Time = -(10n ** 30n);

export type Place = Blob | { readonly url: string; readonly size?: number };

export interface RowName {
  readonly name: string;
  readonly process: string;
  /** Its events end early. */
  readonly damaged: boolean;
  /** Ticks that were added to its times to correct its clock. */
  readonly clockShift: number;
}

async function readRows(source: Source, signal: AbortSignal): Promise<Rows> {
  const count = source.directory.number("rows");
  if (count > MOST_ROWS)
    throw new Error(`It has ${count} rows; the viewer shows at most ${MOST_ROWS}.`);
  const pages = await tilesIn(source, "rows", EVERYTHING, signal);
  const column = (name: string): Int32Array => {
    const values = new Int32Array(count);
    for (const { table, firstRow, endRow } of pages) {
      if (endRow > count) throw damaged("it lists more rows than it has");
      values.set(table.numbers(name, endRow - firstRow).subarray(0, endRow - firstRow), firstRow);
    }
    return values;
  };
  return {
    count,
    location: column("location"),
    process: column("process"),
    rank: column("rank"),
    thread: column("thread"),
    type: column("type"),
    node: column("node"),
  };
}

const readCounter: ItemReader<Counter> = (page, i) => {
  const accumulated = page.number("accumulated", i) !== 0;
  const [firstRow, rows] = [page.number("first_row", i), page.number("row_count", i)];
  return {
    name: page.text("name", i),
    unit: page.text("unit", i),
    accumulated,
    scale: page.number("scale", i) || 1,
    misdeclared: rows > 0 && !accumulated && page.number("mode", i) === OTF2_ACCUMULATED_START,
    firstRow,
    endRow: rows > 0 ? firstRow + rows : Infinity,
  };
};

async function readGaps(source: Source, clock: Clock, signal: AbortSignal): Promise<Gaps> {
  const { directory } = source;
  const lost = new Map<number, Time>();
  const absent = new Set<number>();
  for (const { table, firstRow } of await tilesIn(source, "rows", EVERYTHING, signal)) {
    const [from, isAbsent] = [table.numbers("lost_from"), table.numbers("absent")];
    for (let i = 0; i < Math.max(from.length, isAbsent.length); i++) {
      if (isAbsent[i]) absent.add(firstRow + i);
      if (isAbsent[i] || from[i] > 0)
        lost.set(
          firstRow + i,
          isAbsent[i] ? EVER : timeOf(clock, table.exact("lost_from", i) - 1n),
        );
    }
  }
  return {
    lost,
    absent,
    guessedEnds: directory.number("guessed_ends"),
    unmatched: directory.number("unmatched"),
    missing: directory.text("missing"),
    notes: directory.text("notes").trim().replaceAll("\n", " "),
    clockSpread: directory.number("clock_spread") / Number(clock.ticksPerSecond),
  };
}

async function describe(
  source: Source,
  extended: boolean,
  offset: Time,
  signal: AbortSignal,
): Promise<FileInfo> {
  const { directory } = source;
  const clock = {
    ticksPerSecond: directory.exact("ticks_per_second"),
    origin: directory.exact("zero"),
    offset,
  };
  if (clock.ticksPerSecond <= 0n) throw damaged("its timer has no resolution");
  const [rows, counters] = await Promise.all([
    readRows(source, signal),
    // Score-P defines counters that it never samples.
    source.levels("samples").length > 0 ? listOf(source, "counters", readCounter, signal) : [],
  ]);
  const [begin, end] = [directory.exact("begin"), directory.exact("end")];
  const groupNames = directory.text("group_names").split(",");
  return {
    kind: directory.text("kind"),
    incomplete: directory.number("incomplete") !== 0,
    lossy: directory.number("lossy") !== 0,
    extended,
    clock,
    span: { begin: timeOf(clock, begin), end: timeOf(clock, end > begin ? end : begin + 1n) },
    rows,
    ranks: directory.number("ranks"),
    events: directory.number("events"),
    messages: directory.number("messages"),
    counters,
    gaps: await readGaps(source, clock, signal),
    groupNames: GROUPS.map(
      (usual, group) => groupNames[group]?.replace(/^./, (first) => first.toUpperCase()) || usual,
    ),
    firstRecordedRow: directory.number("leading_absent"),
    collectiveIo: directory.text("collective_io")
      ? directory.text("collective_io") === "yes"
      : null,
  };
}

export const fileQueries = {
  async open(
    { signal, cache, files }: QueryContext,
    args: { file: number; place: Place; offset: Time },
  ): Promise<FileInfo> {
    const { file, place } = args;
    const bytes =
      place instanceof Blob
        ? localBytes(place)
        : remoteBytes(place.url, place.size ?? (await remoteSize(place.url, signal)));
    const extended = await openExtended(bytes, cache, file, signal);
    const source = extended ?? (await openPlain(bytes, cache, file, signal));
    const info = await describe(source, extended !== null, args.offset, signal);
    cache.makeRoomFor(info.rows.count);
    files.set(file, { source, info });
    return info;
  },

  /** Each group's share of the time of all rows but meters, in `width` steps of `span`; null for a group that never occurs. */
  async overview(
    context: QueryContext,
    args: { file: number; span: Span; width: number },
  ): Promise<(Float32Array | null)[]> {
    const { source, info } = context.file(args.file);
    const { signal } = context;
    const box = boxOf(info.clock, args.span, 0, info.rows.count);
    const coverage = new Coverage(args.width, 1, ticksAcross(info.clock, box.begin, args.span));
    const recorded = info.rows.type.filter((type) => type !== METER).length - info.gaps.absent.size;
    const callers = Math.max(1, recorded);
    const coarsest = source.levels("calls").at(-1);
    const cells = (await findTiles(source, "overview", box, Infinity, signal)) ?? [];
    const calls =
      cells.length === 0 && coarsest
        ? ((await source.find(coarsest, box, Infinity, signal)) ?? [])
        : [];
    await walkPlan(source, { calls: [{ box, tiles: calls }], cells }, box, signal, {
      call: (_, begin, end, region) => coverage.add(region.group, 0, begin, end, 1 / callers),
      cell: (firstRow, endRow, begin, end, shares) => {
        shares.forEach((share, group) =>
          coverage.add(group, 0, begin, end, (share * (endRow - firstRow)) / callers),
        );
      },
    });
    return Array.from({ length: GROUP_COUNT }, (_, group) => coverage.finish(group));
  },

  rowNames(
    context: QueryContext,
    args: { file: number; rows: number[] },
  ): Promise<Map<number, RowName>> {
    const read: ItemReader<RowName> = (page, i) => ({
      name: page.text("name", i),
      process: page.text("process_name", i),
      damaged: page.number("damaged", i) !== 0,
      clockShift: page.number("clock_shift", i),
    });
    return itemsOf(context.file(args.file).source, "row_names", args.rows, read, context.signal);
  },

  nodeNames(
    context: QueryContext,
    args: { file: number; nodes: number[] },
  ): Promise<Map<number, string>> {
    return itemsOf(
      context.file(args.file).source,
      "nodes",
      args.nodes,
      (page, i) => page.text("name", i),
      context.signal,
    );
  },
};
