/** The I/O tab's tooltips and side panel. */
import { type Child, facts, h, swatch } from "../core/dom";
import { formatBytes, formatCount, formatDuration, plural } from "../core/format";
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
const LISTED_PHASES = 8;

function listOf(numbers: readonly number[], most: number): string {
  return (
    numbers.slice(0, most).join(", ") +
    (numbers.length > most ? ` and ${formatCount(numbers.length - most)} more` : "")
  );
}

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
    ["Size", formatBytes(size)],
    ["Offset", offset >= 0 && formatCount(offset)],
    ["Begins", moment(info, begin)],
    ["Duration", formatDuration(seconds)],
    ["Speed", seconds > 0 && `${formatBytes(size / seconds)}/s`],
    [osts.length > 1 ? "OSTs" : "OST", listOf(osts, LISTED_OSTS)],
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
      ["Read", formatBytes(bytes[0])],
      ["Written", formatBytes(bytes[1])],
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
      ["Read", formatBytes(bytes[0])],
      ["Written", formatBytes(bytes[1])],
    ]),
  ];
}

interface Line {
  readonly name: Child[];
  readonly cells: string[];
  readonly title?: string;
  readonly onClick?: () => void;
}

function table([first, ...heads]: string[], lines: Line[]): HTMLElement {
  const cells = (texts: string[]): HTMLElement[] => texts.map((text) => h("td", "", text));
  const rows = lines.map(({ name, cells: texts, title, onClick }) => {
    const row = h("tr", onClick ? "" : "plain", h("th", "", ...name), ...cells(texts));
    if (title) row.title = title;
    if (onClick) row.addEventListener("click", onClick);
    return row;
  });
  return h(
    "table",
    "",
    h("thead", "", h("tr", "", h("th", "", first), ...cells(heads))),
    h("tbody", "", ...rows),
  );
}

function cellsOf({ requests, bytes, seconds }: Total): string[] {
  return [formatCount(requests), formatBytes(bytes), formatDuration(seconds)];
}

export function summarise(
  info: FileInfo,
  colours: Colours,
  survey: Survey,
  chooseFile: (name: string) => void,
): HTMLElement[] {
  const kinds = survey.totals.flatMap((totals, layer) =>
    totals.flatMap((total, operation) => {
      const name = [
        swatch(operationColours(colours)[operation]),
        `${LAYERS[layer]} ${OPERATIONS[operation].toLowerCase()}`,
      ];
      return total.requests > 0 ? { name, cells: cellsOf(total) } : [];
    }),
  );
  const files = survey.files.map((file) => ({
    name: [file.name.replace(/^.*\/(?=.)/, "")],
    cells: cellsOf(file),
    title: file.name,
    onClick: () => chooseFile(file.name),
  }));
  const advice = survey.totals[0].some((total) => total.requests > 0)
    ? "That is normal for the aggregators of collective MPI-IO."
    : "Spread the data more evenly.";
  const overloaded = survey.overloaded.map((lane) => rankOf(info, lane));
  return [
    h(
      "section",
      "totals",
      h("h2", "", survey.share < 1 ? "In view, estimated" : "In view"),
      table(["", "Requests", "Bytes", "Time"], kinds),
      survey.share < 1 &&
        h("p", "", "A few large requests can put these far off. The Report tab has exact totals."),
      survey.firstLeads &&
        h(
          "p",
          "",
          `Rank ${rankOf(info, 0)} makes more requests and moves more bytes than any other. Collective I/O would share that work.`,
        ),
      overloaded.length > 0 &&
        h(
          "p",
          "",
          `Far above the mean in requests, bytes and time: ${overloaded.length > 1 ? "ranks" : "rank"} ${listOf(overloaded, LISTED_RANKS)}. ${advice}`,
        ),
    ),
    h(
      "section",
      "files",
      h("h2", "", plural(survey.fileCount, "file") + (survey.share < 1 ? " in the sample" : "")),
      table(["Click to filter", "Requests", "Bytes", "Time"], files),
    ),
  ];
}

export function listPhases(
  info: FileInfo,
  layers: LayerPhases[],
  zoomTo: (phase: Phase) => void,
): HTMLElement[] {
  return layers.flatMap(({ phases, count, gap }, layer) => {
    if (count === 0) return [];
    const longest = phases
      .toSorted((a, b) => b.end - b.begin - (a.end - a.begin))
      .slice(0, LISTED_PHASES);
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
      h("h2", "", plural(count, `${LAYERS[layer]} phase`)),
      gap > 0 && h("p", "", `A gap of more than ${duration(info, gap)}, the mean, ends a phase.`),
      count > phases.length &&
        h("p", "", `Only the first ${formatCount(phases.length)} are shown.`),
      table(["The longest", "Duration", "First rank", "Last rank"], lines),
    );
  });
}
