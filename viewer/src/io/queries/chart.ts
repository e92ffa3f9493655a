/** Draws requests as bars, and finds the one under the pointer. */
import { GROUP_COUNT, rgb } from "../../core/palette";
import { timeAt } from "../../core/time";
import { ticksAcross } from "../../data/coverage";
import type { QueryContext } from "../../data/host";
import { borrow, giveBack } from "../../data/scratch";
import { lanesOf } from "../../timeline/lanes";
import { picture } from "../../timeline/queries/pictures";
import {
  type ChartName,
  CHARTS,
  POSIX,
  type Range,
  type Request,
  type Scope,
  sizeBin,
} from "../model";
import { chooseReading, scan } from "./requests";
import { eachOst } from "./stripes";

/** In pixels, so that the shortest request is seen. */
const LEAST_MARK = 2;
const GAPPED_LINE = 6;
const REACH = 3;
const BUSY_BUDGET = 7e5;

export interface ChartArgs {
  readonly scope: Scope;
  readonly chart: ChartName;
  /** Of each panel, in pixels. */
  readonly width: number;
  readonly height: number;
  /** `x` counts only for offsets. Lanes and OSTs run downwards, offsets upwards. */
  readonly x: Range;
  readonly y: Range;
  /** The OST on each line. */
  readonly osts: readonly number[];
  /** For each operation or size bin, and last for time that is only known to be busy. */
  readonly colours: readonly string[];
}

export interface Chart {
  readonly args: ChartArgs;
  /** Null for a panel without requests. */
  readonly panels: (ImageData | null)[];
  /** The panels all show the time that ranks spend in any request, on these lanes. */
  readonly busy: Range | null;
}

type Mark = (panel: number, left: number, right: number, top: number, bottom: number) => void;

/** Gives a function that visits the bars of a request, in pixels. */
function placer(context: QueryContext, args: ChartArgs): (request: Request, mark: Mark) => void {
  const kind = CHARTS[args.chart];
  const { from, to } = ticksAcross(context.file(args.scope.file).info.clock, 0n, args.scope.span);
  const [x0, x1] = kind.x === "time" ? [from, to] : args.x;
  const [perX, perY] = [args.width / (x1 - x0), args.height / (args.y[1] - args.y[0])];
  const lines = new Map(args.osts.map((ost, line) => [ost, line]));
  const gap = kind.y !== "offset" && perY >= GAPPED_LINE ? 1 : 0;
  return (request, mark) => {
    const { offset, size } = request;
    if (
      (kind.panels !== "layers" && request.layer !== POSIX) ||
      (offset < 0 && (kind.x === "offset" || kind.y === "offset"))
    )
      return;
    const panel =
      kind.panels === "layers"
        ? request.layer
        : kind.panels === "operations"
          ? request.operation
          : 0;
    const left = ((kind.x === "time" ? request.begin : offset) - x0) * perX;
    const right = Math.max(
      left + LEAST_MARK,
      ((kind.x === "time" ? request.end : offset + size) - x0) * perX,
    );
    const onLine = (line = NaN): void => {
      const top = (line - args.y[0]) * perY;
      mark(panel, left, right, top, top + Math.max(1, perY - gap));
    };
    if (kind.y === "ost") eachOst(request, (ost) => onLine(lines.get(ost)));
    else if (kind.y === "rank") onLine(request.lane);
    else {
      const bottom = args.height - (offset - args.y[0]) * perY;
      mark(panel, left, right, bottom - Math.max(LEAST_MARK, size * perY), bottom);
    }
  };
}

/** Sums colours at the corners of each bar, so that a bar costs the same at any size. Sums may wrap. */
class Sheet {
  private readonly corners: Int32Array<ArrayBuffer>;

  constructor(
    private readonly width: number,
    private readonly height: number,
  ) {
    const count = 4 * (width + 1) * (height + 1);
    this.corners = new Int32Array(borrow(4 * count), 0, count);
  }

  add(left: number, right: number, top: number, bottom: number, colour: readonly number[]): void {
    const { width, height, corners } = this;
    if (!(right > 0 && left < width + 1 && bottom > 0 && top < height)) return;
    const [x0, y0] = [
      Math.min(width - 1, Math.max(0, Math.round(left))),
      Math.min(height - 1, Math.max(0, Math.round(top))),
    ];
    const [x1, y1] = [
      Math.max(x0 + 1, Math.min(width, Math.round(right))),
      Math.max(y0 + 1, Math.min(height, Math.round(bottom))),
    ];
    const [upper, lower] = [4 * y0 * (width + 1), 4 * y1 * (width + 1)];
    for (let channel = 0; channel < 4; channel++) {
      corners[upper + 4 * x0 + channel] += colour[channel];
      corners[upper + 4 * x1 + channel] -= colour[channel];
      corners[lower + 4 * x0 + channel] -= colour[channel];
      corners[lower + 4 * x1 + channel] += colour[channel];
    }
  }

  /** Where bars overlap, a pixel has the mean of their colours. Call it once. */
  finish(): ImageData {
    const { width, height, corners } = this;
    const image = new ImageData(width, height);
    const { data } = image;
    const columns = new Int32Array(4 * width);
    for (let y = 0; y < height; y++) {
      let [red, green, blue, count] = [0, 0, 0, 0];
      for (let x = 0, from = 4 * y * (width + 1), to = 4 * y * width; x < 4 * width; x += 4) {
        red += columns[x] += corners[from + x];
        green += columns[x + 1] += corners[from + x + 1];
        blue += columns[x + 2] += corners[from + x + 2];
        count += columns[x + 3] += corners[from + x + 3];
        if (count === 0) continue;
        data[to + x] = (red >>> 0) / count;
        data[to + x + 1] = (green >>> 0) / count;
        data[to + x + 2] = (blue >>> 0) / count;
        data[to + x + 3] = 255;
      }
    }
    giveBack(corners.buffer);
    return image;
  }
}

function bytesOf(colour: string): number[] {
  return [...rgb(colour).map((value) => Math.round(255 * value)), 1];
}

/** From the pyramid, which knows every request's time but not its kind. */
async function busyChart(context: QueryContext, args: ChartArgs): Promise<Chart> {
  const { file, span } = args.scope;
  const firstLane = Math.floor(args.y[0]);
  const lanes =
    Math.min(Math.ceil(args.y[1]), lanesOf(context.file(file).info.rows, "processes").count) -
    firstLane;
  const lanesPerLine = Math.ceil(lanes / args.height);
  const style = {
    span,
    width: args.width,
    colours: new Array<string>(GROUP_COUNT).fill("#000000"),
    boxes: false,
    functions: null,
    search: "",
  };
  const layout = {
    grouping: "processes",
    ranking: null,
    firstLane,
    lanesPerLine,
    lines: Math.ceil(lanes / lanesPerLine),
  } as const;
  const drawn = await picture(
    { ...context, give: (array) => array },
    { file, ...style, ...layout, budget: BUSY_BUDGET, stretch: BUSY_BUDGET },
  );
  const image = new ImageData(new Uint8ClampedArray(drawn.pixels), drawn.width);
  const tint = bytesOf(args.colours[args.colours.length - 1]).slice(0, 3);
  for (let at = 0; at < image.data.length; at += 4) image.data.set(tint, at);
  return {
    args,
    panels: [image],
    busy: [drawn.firstLane, drawn.firstLane + drawn.lines * drawn.lanesPerLine],
  };
}

export async function chart(context: QueryContext, args: ChartArgs): Promise<Chart> {
  const kind = CHARTS[args.chart];
  const reading = await chooseReading(context, args.scope, kind.y === "rank" ? args.y : undefined);
  if (reading.share < 1 && kind.x === "time" && kind.y === "rank") return busyChart(context, args);
  const [place, colours] = [placer(context, args), args.colours.map(bytesOf)];
  const sheets: (Sheet | null)[] = [null, null];
  let colour = colours[0];
  const mark: Mark = (panel, left, right, top, bottom) =>
    (sheets[panel] ??= new Sheet(args.width, args.height)).add(left, right, top, bottom, colour);
  await scan(context, args.scope, reading, (requests) => {
    for (const request of requests) {
      colour = colours[kind.colour === "size" ? sizeBin(request.size) : request.operation];
      place(request, mark);
    }
  });
  const panels = sheets.map((sheet) => sheet?.finish() ?? null);
  for (const image of panels) if (image) context.give(image.data);
  return { args, panels, busy: null };
}

export interface Hit {
  /** The nearest, and among those the longest. */
  readonly request: Request;
  readonly osts: number[];
  /** The others within reach. */
  readonly others: number;
}

/** `x` and `y` are pixels of a panel; a `panel` of -1 stands for all. */
export async function hit(
  context: QueryContext,
  { args, panel, x, y }: { args: ChartArgs; panel: number; x: number; y: number },
): Promise<Hit | null> {
  const kind = CHARTS[args.chart];
  const around = (at: number, size: number): number[] => [
    (at - REACH - LEAST_MARK) / size,
    (at + REACH) / size,
  ];
  const [begin, end] = around(x, args.width).map((fraction) => timeAt(args.scope.span, fraction));
  const [top, bottom] = around(y, args.height).map(
    (fraction) => args.y[0] + fraction * (args.y[1] - args.y[0]),
  );
  const scope = {
    ...args.scope,
    readAll: false,
    ...(kind.x === "time" && { span: { begin, end } }),
  };
  const reading = await chooseReading(
    context,
    scope,
    kind.y === "rank" ? [top, bottom] : undefined,
  );
  const place = placer(context, args);
  let best = null as Request | null;
  let [nearest, count] = [Infinity, 0];
  await scan(context, scope, reading, (requests) => {
    for (const request of requests) {
      let distance = Infinity;
      place(request, (on, left, right, upper, lower) => {
        const away = Math.max(0, left - x, x - right, upper - y, y - lower);
        if ((panel < 0 || on === panel) && away < distance) distance = away;
      });
      if (distance > REACH) continue;
      count++;
      if (
        distance < nearest ||
        (distance === nearest && best && request.end - request.begin > best.end - best.begin)
      )
        [best, nearest] = [request, distance];
    }
  });
  if (!best) return null;
  const osts = new Set<number>();
  eachOst(best, (ost) => osts.add(ost));
  return { request: best, osts: [...osts], others: count - 1 };
}
