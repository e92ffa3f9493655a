/** Turns intervals into a picture: each pixel mixes the calls' colours by their share of its time. */
import { Group, GROUP_COUNT, rgb } from "../../core/palette";
import type { Span } from "../../core/time";
import { Coverage, type TickRange } from "../../data/coverage";
import type { QueryContext } from "../../data/host";
import type { Region } from "../../data/model";

/** Numbers for each box: left and right in pixels of the picture, line, red, green and blue. */
export const BOX_SIZE = 6;
const NARROWEST_BOX = 3;
/** How much is left of a call that the search does not match. */
const FADED = 0.2;

export interface Picture {
  readonly span: Span;
  readonly width: number;
  readonly lines: number;
  /** Red, green, blue and alpha, premultiplied. */
  readonly pixels: Uint8Array;
  /** The calls wide enough to be drawn one by one, and their names. */
  readonly boxes: Float32Array;
  readonly names: readonly string[];
  /** Whether any of its calls was made up from samples. */
  readonly sampled: boolean;
}

export interface PaintStyle {
  readonly span: Span;
  readonly width: number;
  /** For each group; null leaves it out. */
  readonly colours: readonly (string | null)[];
  /** Names and colours, to colour by function. All other functions get the colour of the name "". */
  readonly functions: readonly (readonly [string, string])[] | null;
  readonly boxes: boolean;
}

/** Tells neighbouring functions apart without leaving the group's colour. */
function shadeOf(region: Region): number {
  if (region.group !== Group.compute) return 1;
  let hash = 0;
  for (let i = 0; i < region.name.length; i++)
    hash = (hash * 31 + region.name.charCodeAt(i)) % 1009;
  return 0.9 + (hash % 5) * 0.045;
}

type Colour = readonly [number, number, number];

/** What a channel adds to red, green, blue and alpha. Functions are too many for a channel each. */
const PRIMARIES = [
  [1, 0, 0, 0],
  [0, 1, 0, 0],
  [0, 0, 1, 0],
  [0, 0, 0, 1],
];

interface OpenBox {
  begin: number;
  end: number;
  region: Region | null;
}

export class Painter {
  readonly coverage: Coverage;
  private readonly colours: (Colour | null)[];
  private readonly functions: ReadonlyMap<string, Colour> | null;
  /** Each line's last call, which the next tile may continue. */
  private readonly open: OpenBox[];
  private readonly boxes: number[] = [];
  private readonly names: string[] = [];
  private sampled = false;

  /** Regions outside `matches` are faded, unless it is null. */
  constructor(
    private readonly style: PaintStyle,
    lines: number,
    range: TickRange,
    private readonly matches: ReadonlySet<number> | null,
  ) {
    this.coverage = new Coverage(style.width, lines, range);
    this.colours = style.colours.map((colour) => (colour === null ? null : rgb(colour)));
    this.functions =
      style.functions && new Map(style.functions.map(([name, colour]) => [name, rgb(colour)]));
    this.open = Array.from({ length: style.boxes ? lines : 0 }, () => ({
      begin: 0,
      end: 0,
      region: null,
    }));
  }

  /** A line's calls come in order of time. `weight` is the call's part of the line's height. */
  call(
    line: number,
    weight: number,
    begin: number,
    end: number,
    region: Region,
    resumed: boolean,
  ): void {
    const colour = this.colourOf(region);
    if (!colour) return;
    this.sampled ||= region.sampled;
    const part = weight * this.strength(region);
    if (!this.functions) this.coverage.add(region.group, line, begin, end, part);
    else
      for (let channel = 0; channel < 4; channel++)
        this.coverage.add(channel, line, begin, end, part * (colour[channel] ?? 1));
    if (!this.style.boxes) return;
    const open = this.open[line];
    if (!(resumed && open.region?.id === region.id && open.end === begin)) {
      this.close(line);
      open.begin = begin;
      open.region = region;
    }
    open.end = end;
  }

  cell(line: number, weight: number, begin: number, end: number, shares: Float64Array): void {
    for (let group = 0; group < GROUP_COUNT; group++) {
      if (shares[group] > 0 && this.colours[group])
        this.coverage.add(group, line, begin, end, weight * shares[group]);
    }
  }

  finish(give: QueryContext["give"]): Picture {
    const { width, lines, stride } = this.coverage;
    for (let line = 0; line < this.open.length; line++) this.close(line);
    const tints = this.functions
      ? PRIMARIES
      : this.colours.map((colour) => colour && [...colour, 1]);
    const layers = tints.flatMap((colour, channel) => {
      const values = this.coverage.finish(channel);
      return colour && values ? [{ values, colour }] : [];
    });
    const pixels = new Uint8ClampedArray(4 * width * lines);
    const sums = new Float32Array(4 * width);
    for (let line = 0; line < lines; line++) {
      sums.fill(0);
      for (const { values, colour } of layers) {
        const [red, green, blue, alpha] = colour;
        for (let x = 0, at = line * stride; x < 4 * width; x += 4, at++) {
          const share = 255 * values[at];
          if (share < 0.01) continue;
          sums[x] += red * share;
          sums[x + 1] += green * share;
          sums[x + 2] += blue * share;
          sums[x + 3] += alpha * share;
        }
      }
      pixels.set(sums, 4 * width * line);
    }
    this.coverage.release();
    const boxes = give(Float32Array.from(this.boxes));
    return {
      span: this.style.span,
      width,
      lines,
      pixels: give(new Uint8Array(pixels.buffer)),
      boxes,
      names: this.names,
      sampled: this.sampled,
    };
  }

  private colourOf({ name, group }: Region): Colour | null {
    const { functions } = this;
    return functions ? (functions.get(name) ?? functions.get("") ?? null) : this.colours[group];
  }

  private strength(region: Region): number {
    return this.matches === null || this.matches.has(region.id) ? 1 : FADED;
  }

  private close(line: number): void {
    const { begin, end, region } = this.open[line];
    if (!region || this.strength(region) < 1) return;
    const left = Math.max(-2, this.coverage.pixelOf(begin));
    const right = Math.min(this.style.width + 2, this.coverage.pixelOf(end));
    const colour = this.colourOf(region);
    if (right - left < NARROWEST_BOX || !colour) return;
    const shade = this.functions ? 1 : shadeOf(region);
    this.boxes.push(left, right, line, colour[0] * shade, colour[1] * shade, colour[2] * shade);
    this.names.push(region.name);
  }
}
