/** The labels to the left of a file's lanes: nodes, processes and threads. */
import { Latest } from "../app/latest";
import type { fileQueries, RowName } from "../data/files";
import { type FileInfo, METER, type Rows, STREAM } from "../data/model";
import { roundStep } from "./axis";
import { type Grouping, lanesOf } from "./lanes";
import type { LaneScale } from "./layout";
import { clipped, fitText, font, type Scene, type Services } from "./scene";

const NODE_WIDTH = 18;
const TEXT_LEFT = NODE_WIDTH + 18;
/** The least height at which every lane gets a label, and an arrow that opens its call stack. */
const LABEL_HEIGHT = 10;
/** The least height of a process of several rows for a line between it and the next. */
const PARTED_HEIGHT = 12;
const SPARSE_SPACING = 26;
const NAMED_NODE_HEIGHT = 40;
/** Above this, scattered labels would each need a page of names. */
const MOST_NAMED_ROWS = 4096;

function isAlone(rows: Rows, row: number): boolean {
  return rows.thread[row] === 0 && rows.process[row + 1] !== rows.process[row];
}

/** For a row that has no name of its own. */
export function threadName(rows: Rows, row: number): string {
  // A GPU numbers its streams in its own way, so the place among the rows would pass for another's.
  if (rows.type[row] === STREAM) return "a GPU stream";
  return `${rows.type[row] === METER ? "meter" : "thread"} ${rows.thread[row]}`;
}

export function gutterWidth({ rows, ranks, kind }: FileInfo): number {
  // Profilers give their threads long names.
  if (kind === "chrome" && ranks < rows.count) return 250;
  return ranks === rows.count ? (ranks > 9999 ? 112 : 104) : 200;
}

/** How a row is called in a sentence. */
export function rowTitle(rows: Rows, row: number, named?: RowName): string {
  if (rows.rank[row] < 0)
    return named
      ? [...new Set([named.process, named.name])].filter(Boolean).join(" · ")
      : `Row ${row}`;
  return `Rank ${rows.rank[row]}${isAlone(rows, row) ? "" : ` · ${named?.name || threadName(rows, row)}`}`;
}

export function isOnArrow(x: number, scale: LaneScale): boolean {
  return scale.laneHeight >= LABEL_HEIGHT && x > NODE_WIDTH && x < TEXT_LEFT;
}

/** Behind the labels of sorted lanes, a bar for what they are sorted by. */
function drawValues({ ink, colours, time }: Scene, scale: LaneScale, values: Float64Array): void {
  const step = Math.ceil(1 / scale.laneHeight);
  const gap = scale.laneHeight >= LABEL_HEIGHT ? 2 : 0;
  ink.fillStyle = colours.accent + "38";
  for (let lane = scale.first; lane < scale.end && values[lane] > 0; lane += step)
    ink.fillRect(
      4,
      scale.y(lane) + gap / 2,
      ((time.left - 10) * values[lane]) / values[0],
      step * scale.laneHeight - gap,
    );
}

export class Gutter {
  private readonly names: Latest<{ file: number; rows: number[] }, Map<number, RowName>>;
  private readonly nodeNames: Latest<{ file: number; nodes: number[] }, Map<number, string>>;
  private readonly rows: Rows;
  private readonly incomplete: boolean;

  constructor(
    { app }: Services,
    private readonly file: number,
    info: FileInfo,
  ) {
    const { rowNames, nodeNames } = app.data.queries<typeof fileQueries>("files");
    this.names = new Latest(app, rowNames);
    this.nodeNames = new Latest(app, nodeNames);
    this.rows = info.rows;
    this.incomplete = info.incomplete;
  }

  draw(scene: Scene, scale: LaneScale, grouping: Grouping): void {
    const { ink, time } = scene;
    clipped(scene, { left: 0, top: scale.top, right: time.right, bottom: scale.bottom }, () => {
      ink.textBaseline = "middle";
      ink.font = font(scene, 11);
      if (grouping === "threads" && !scale.lanes.values) this.drawPartings(scene, scale);
      const nodes = scale.lanes.values ? [] : this.drawNodes(scene, scale, grouping);
      if (scale.lanes.values) drawValues(scene, scale, scale.lanes.values);
      ink.textAlign = "left";
      const dense = scale.laneHeight >= LABEL_HEIGHT;
      if (dense && scale.laneHeight < LABEL_HEIGHT + 2) ink.font = font(scene, 10);
      const labelled = dense
        ? Array.from({ length: scale.end - scale.first }, (_, i) => scale.first + i)
        : this.someLanes(scale);
      const rows = labelled.map((lane) => scale.lanes.firstRow[lane]);
      const needName = (row: number): boolean =>
        (this.incomplete || this.rows.rank[row] < 0 || !isAlone(this.rows, row)) &&
        (dense || this.rows.count <= MOST_NAMED_ROWS);
      this.names.want({ file: this.file, rows: grouping === "nodes" ? [] : rows.filter(needName) });
      this.nodeNames.want({
        file: this.file,
        nodes: (grouping === "nodes" ? rows.map((row) => this.rows.node[row]) : nodes).filter(
          (node) => node >= 0,
        ),
      });
      for (const lane of labelled) this.drawLabel(scene, scale, lane, grouping, dense);
    });
  }

  /** A line above each process that has several rows, or a rank's last stream would seem the next one's. */
  private drawPartings({ ink, colours, time }: Scene, scale: LaneScale): void {
    const { count, firstRow, endRow, ofRow } = lanesOf(this.rows, "processes");
    if (count === this.rows.count || (scale.laneHeight * this.rows.count) / count < PARTED_HEIGHT)
      return;
    ink.fillStyle = colours.muted + "70";
    // Beside thin lanes a label is taller than its row, and the line would strike it out.
    const left = scale.laneHeight < LABEL_HEIGHT ? time.left : NODE_WIDTH + 4;
    for (let next = ofRow[scale.first] + 1; next < count && firstRow[next] < scale.end; next++) {
      if (endRow[next] - firstRow[next - 1] === 2) continue;
      const y = Math.round(scale.y(firstRow[next])) - 1;
      ink.fillRect(left, y, time.right - left, 1);
    }
  }

  /** Without the domain. */
  private nodeName(node: number): string {
    return this.nodeNames.result?.get(node)?.replace(/(\.[a-z][\w-]*){2,}$/i, "") ?? "";
  }

  /** Evenly spaced lanes that start a process. */
  private someLanes({ lanes, laneHeight, first, end }: LaneScale): number[] {
    if (lanes.values) {
      const step = Math.ceil(SPARSE_SPACING / laneHeight);
      const start = Math.ceil(first / step) * step;
      return Array.from({ length: Math.ceil((end - start) / step) }, (_, i) => start + i * step);
    }
    const processes = lanesOf(this.rows, "processes");
    const units = processes.count < lanes.count && processes.count > 1 ? processes : lanes;
    const step = Number(
      roundStep(BigInt(Math.ceil((SPARSE_SPACING * units.count) / (laneHeight * lanes.count)))),
    );
    const chosen: number[] = [];
    for (
      let unit = Math.ceil(units.ofRow[lanes.firstRow[first]] / step) * step;
      unit < units.count;
      unit += step
    ) {
      const lane = lanes.ofRow[units.firstRow[unit]];
      if (lane >= end) break;
      if ((lane - (chosen.at(-1) ?? -Infinity)) * laneHeight >= LABEL_HEIGHT) chosen.push(lane);
    }
    return chosen;
  }

  private drawLabel(
    scene: Scene,
    scale: LaneScale,
    lane: number,
    grouping: Grouping,
    dense: boolean,
  ): void {
    const { ink, colours, time } = scene;
    const { rows } = this;
    const row = scale.lanes.firstRow[lane];
    const named = this.names.result?.get(row);
    const top = scale.y(lane);
    const y = dense
      ? top + scale.laneHeight / 2
      : Math.max(scale.top + 6, Math.min(scale.bottom - 6, top + scale.laneHeight / 2));
    const threaded = dense && grouping === "threads" && !isAlone(rows, row);
    const leads =
      !threaded || rows.thread[row] === 0 || lane === scale.first || scale.lanes.values !== null;
    const process =
      rows.rank[row] >= 0
        ? `Rank ${rows.rank[row]}`
        : (isAlone(rows, row) && named?.name) || named?.process || `Row ${row}`;
    // Scattered labels of a single process would all be the same.
    const byThread = !dense && grouping === "threads" && lanesOf(rows, "processes").count === 1;
    const thread = named?.name || threadName(rows, row);
    const title =
      grouping === "nodes" ? this.nodeName(rows.node[row]) : byThread ? thread : process;
    const room = time.left - TEXT_LEFT - 6;
    const split = threaded ? 58 : room;
    if (named?.damaged && dense && grouping === "threads") {
      ink.fillStyle = colours.damage + "38";
      ink.fillRect(NODE_WIDTH + 4, top, time.left - NODE_WIDTH - 4, scale.laneHeight - 1);
    }
    ink.fillStyle = dense ? colours.text : colours.muted;
    if (leads) ink.fillText(fitText(ink, title, split), TEXT_LEFT, y);
    ink.fillStyle = colours.muted;
    if (threaded)
      ink.fillText(fitText(ink, named ? thread : "", room - split), TEXT_LEFT + split + 2, y);
    if (!dense) ink.fillRect(time.left - 4, Math.round(top + scale.laneHeight / 2), 4, 1);
    else if (grouping === "threads") {
      const open = scale.openings.some((opening) => opening.lane === lane);
      ink.fill(
        new Path2D(
          open
            ? `M${NODE_WIDTH + 6} ${y - 2}h7l-3.5 4.5z`
            : `M${NODE_WIDTH + 8} ${y - 3.5}v7l4.5-3.5z`,
        ),
      );
    }
  }

  /** Returns the nodes that have room for their name. */
  private drawNodes(scene: Scene, scale: LaneScale, grouping: Grouping): number[] {
    const { ink, colours } = scene;
    const nodes = lanesOf(this.rows, "nodes");
    const [first, last] = [
      scale.lanes.firstRow[scale.first],
      scale.lanes.endRow[scale.end - 1] - 1,
    ].map((row) => nodes.ofRow[row]);
    if (grouping === "nodes" || this.rows.node[0] < 0 || (last - first) * 4 > scale.height)
      return [];
    const named: number[] = [];
    ink.textAlign = "center";
    for (let i = first; i <= last; i++) {
      const [from, to] = scale.ofRows(nodes.firstRow[i], nodes.endRow[i])[0];
      const [top, bottom] = [Math.max(scale.top, from), Math.min(scale.bottom, to)];
      ink.fillStyle = colours.raised;
      ink.beginPath();
      ink.roundRect(3, top + 1, NODE_WIDTH - 2, bottom - top - 2, 3);
      ink.fill();
      if (bottom - top < NAMED_NODE_HEIGHT) continue;
      const node = this.rows.node[nodes.firstRow[i]];
      named.push(node);
      ink.save();
      ink.translate(NODE_WIDTH / 2 + 2.5, (top + bottom) / 2);
      ink.rotate(-Math.PI / 2);
      ink.fillStyle = colours.muted;
      // Nodes differ at the end of their names.
      ink.fillText(fitText(ink, this.nodeName(node), bottom - top - 8, "end"), 0, 0);
      ink.restore();
    }
    return named;
  }
}
