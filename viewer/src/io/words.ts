/** The I/O tab's tooltips and side panel. */
import { type Cut, cutNote, listNote } from "../core/cut";
import { type Child, facts, h, pressable, rounded, swatch } from "../core/dom";
import {
  formatBytes,
  formatBytesFully,
  formatCount,
  formatDuration,
  formatExact,
  formatList,
  formatPercent,
  plural,
} from "../core/format";
import type { Colours } from "../core/palette";
import { secondsText, timeOf } from "../core/time";
import type { FileInfo } from "../data/model";
import { operationColours, OPERATIONS } from "./colours";
import { LAYERS } from "./model";
import { rankOf } from "./plot";
import type { Hit } from "./queries/chart";
import type { LayerPhases, Phase } from "./queries/phases";
import type { Survey, Total } from "./queries/survey";

const LISTED_OSTS = 12;
const LISTED_RANKS = 8;

function duration({ clock }: FileInfo, ticks: number): string {
  return formatDuration(ticks / Number(clock.ticksPerSecond));
}

function moment({ clock }: FileInfo, tick: number): string {
  return `${secondsText(timeOf(clock, BigInt(Math.round(tick))), 6)} s`;
}

export function describeRequest(
  info: FileInfo,
  colours: Colours,
  { request, osts, others }: Hit,
): Child[] {
  const { layer, operation, begin, end, size, offset } = request;
  const seconds = (end - begin) / Number(info.clock.ticksPerSecond);
  const pairs: [string, string | false][] = [
    ["Rank", String(rankOf(info, request.lane))],
    ["File", request.file],
    ["Size", formatBytesFully(size)],
    ["Offset", offset >= 0 && formatCount(offset)],
    ["Begins", moment(info, begin)],
    ["Duration", formatDuration(seconds)],
    ["Speed", seconds > 0 && `${formatBytes(size / seconds)}/s`],
    [osts.length > 1 ? "OSTs" : "OST", formatList(osts, LISTED_OSTS)],
    ["Close by", others > 0 && plural(others, "other request")],
  ];
  const title = `${LAYERS[layer]} ${OPERATIONS[operation].toLowerCase()}`;
  return [
    h("b", "", swatch(operationColours(colours)[operation]), title),
    facts(pairs.filter(([, value]) => value)),
  ];
}

export function describePhase(info: FileInfo, phase: Phase): Child[] {
  const { begin, end, bytes, fastest, slowest } = phase;
  return [
    h("b", "", `Phase of ${plural(phase.requests, "request")}`),
    facts([
      ["Begins", moment(info, begin)],
      ["Duration", duration(info, end - begin)],
      ["Read", formatBytesFully(bytes[0])],
      ["Written", formatBytesFully(bytes[1])],
      ["Ends first", `Rank ${rankOf(info, fastest.lane)}`],
      [
        "Ends last",
        `Rank ${rankOf(info, slowest.lane)}, ${duration(info, end - fastest.end)} later`,
      ],
    ]),
  ];
}

export function describeOst({ ost, bytes }: Survey["osts"][number]): Child[] {
  return [
    h("b", "", `OST ${ost}`),
    facts([
      ["Read", formatBytesFully(bytes[0])],
      ["Written", formatBytesFully(bytes[1])],
    ]),
  ];
}

interface Line {
  readonly name: Child[];
  readonly cells: Child[];
  readonly title?: string;
  readonly onClick?: () => void;
}

function table([first, ...heads]: string[], lines: Line[]): HTMLElement {
  const cells = (texts: Child[]): HTMLElement[] => texts.map((text) => h("td", "", text));
  const rows = lines.map(({ name, cells: texts, title, onClick }) => {
    const row = h("tr", onClick ? "" : "plain", h("th", "", ...name), ...cells(texts));
    if (title) row.title = title;
    return onClick ? pressable(row, onClick) : row;
  });
  return h(
    "table",
    "",
    h("thead", "", h("tr", "", h("th", "", first), ...cells(heads))),
    h("tbody", "", ...rows),
  );
}

function cellsOf({ requests, bytes, seconds }: Total, { share }: Survey): Child[] {
  const texts = [formatCount(requests), formatBytes(bytes), formatDuration(seconds)];
  if (share < 1) return texts.map((text) => `≈${text}`);
  return [
    texts[0],
    rounded(texts[1], `${formatExact(bytes)} B`),
    rounded(texts[2], `${formatExact(seconds)} s`),
  ];
}

/** How many items a list shows, and how to make it longer. */
export interface Listing {
  readonly shown: number;
  grow(shown: number): void;
}

export function sampleOf({ share }: Survey, how: Cut["how"]): Cut {
  return { how, what: `${formatPercent(share)} of the requests in view` };
}

/** The ranks that stand out over the whole run. */
function imbalance(info: FileInfo, { firstLeads, overloaded }: Survey): Child[] {
  const ranks = overloaded.map((lane) => rankOf(info, lane));
  const who = `${ranks.length > 1 ? "ranks" : "rank"} ${formatList(ranks, LISTED_RANKS)}`;
  const collective = info.collectiveIo === true;
  const reason = collective
    ? " The job makes collective MPI-IO calls, so these may be its aggregators."
    : info.collectiveIo === false
      ? " No collective calls were made, so spread the data more evenly."
      : "";
  const lead = `Rank ${rankOf(info, 0)} makes more requests and moves more bytes than any other.`;
  return [
    firstLeads &&
      h("p", "", lead, info.collectiveIo === false && " Collective I/O would share that work."),
    ranks.length > 0 &&
      h(
        "p",
        "",
        "Far above the run's mean in requests, bytes and time: ",
        rounded(who, ranks.join(", ")),
        `.${reason}`,
      ),
  ];
}

/** `run` is the survey of the whole run, once that is known. */
export function listTotals(
  info: FileInfo,
  colours: Colours,
  survey: Survey,
  run: Survey | null,
): HTMLElement {
  const kinds = survey.totals.flatMap((totals, layer) =>
    totals.flatMap((total, operation) => {
      const name = [
        swatch(operationColours(colours)[operation]),
        `${LAYERS[layer]} ${OPERATIONS[operation].toLowerCase()}`,
      ];
      return total.requests > 0 ? { name, cells: cellsOf(total, survey) } : [];
    }),
  );
  const rest = "a few large ones can put these far off, and the Report tab has exact totals";
  return h(
    "section",
    "totals",
    h("h2", "", "In view"),
    table(["", "Requests", "Bytes", "Time"], kinds),
    survey.share < 1 && cutNote({ ...sampleOf(survey, "estimated"), rest }),
    !!info.gaps.missing &&
      cutNote({
        how: "omitted",
        what: "the requests that were traced",
        rest: "the Report tab counts all",
      }),
    // Ranks stand out falsely where the others' requests are missing.
    ...(run && !info.gaps.missing ? imbalance(info, run) : []),
  );
}

export function listFiles(
  survey: Survey,
  listing: Listing,
  chooseFile: (name: string) => void,
): HTMLElement {
  const files = survey.files.map((file) => ({
    name: [file.name.replace(/^.*\/(?=.)/, "")],
    cells: cellsOf(file, survey),
    title: file.name,
    onClick: () => chooseFile(file.name),
  }));
  return h(
    "section",
    "files",
    h("h2", "", plural(survey.fileCount, "file") + (survey.share < 1 ? " in the sample" : "")),
    table(["Click to filter", "Requests", "Bytes", "Time"], files),
    listNote(files.length, survey.fileCount, "files", (shown) => listing.grow(shown)),
  );
}

export function listPhases(
  info: FileInfo,
  layers: LayerPhases[],
  listing: Listing,
  zoomTo: (phase: Phase) => void,
): HTMLElement[] {
  return layers.flatMap(({ phases, count, gap }, layer) => {
    if (count === 0) return [];
    const longest = phases
      .toSorted((a, b) => b.end - b.begin - (a.end - a.begin))
      .slice(0, listing.shown);
    const lines = longest.map((phase) => ({
      name: [moment(info, phase.begin)],
      cells: [
        duration(info, phase.end - phase.begin),
        ...[phase.fastest, phase.slowest].map(({ lane }) => String(rankOf(info, lane))),
      ],
      onClick: () => zoomTo(phase),
    }));
    return h(
      "section",
      "phases",
      h("h2", "", `${plural(count, `${LAYERS[layer]} phase`)} in view`),
      gap < Infinity && h("p", "", `A gap of ${duration(info, gap)} or more ends a phase.`),
      cutNote({
        how: "omitted",
        shown: phases.length,
        total: count,
        what: "phases, the first",
        rest: "zoom in for the others",
      }),
      table(["The longest", "Duration", "First rank", "Last rank"], lines),
      listNote(lines.length, phases.length, "phases", (shown) => listing.grow(shown)),
    );
  });
}
