/** Sums, for each pixel and channel, the part of its time that intervals cover. */
import { type Clock, type Span, ticksAfter } from "../core/time";
import { borrow, giveBack } from "./scratch";

/** The ticks after some base at the left and the right edge. */
export interface TickRange {
  readonly from: number;
  readonly to: number;
}

export function ticksAcross(clock: Clock, base: bigint, span: Span): TickRange {
  return { from: ticksAfter(clock, base, span.begin), to: ticksAfter(clock, base, span.end) };
}

export class Coverage {
  /** Values in a line of a channel: two more than its pixels. */
  readonly stride: number;
  /** Differences from the pixel to the left, so that an interval costs the same at any length. */
  private readonly channels: (Float32Array<ArrayBuffer> | undefined)[] = [];
  private readonly from: number;
  private readonly pixelsPerTick: number;

  constructor(
    readonly width: number,
    readonly lines: number,
    range: TickRange,
  ) {
    this.stride = width + 2;
    this.from = range.from;
    this.pixelsPerTick = width / (range.to - range.from);
  }

  /** May lie outside the picture. */
  pixelOf(tick: number): number {
    return (tick - this.from) * this.pixelsPerTick;
  }

  add(channel: number, line: number, begin: number, end: number, weight: number): void {
    const left = Math.max(0, this.pixelOf(begin));
    const right = Math.min(this.width, this.pixelOf(end));
    if (!(left < right && weight > 0)) return;
    const values = (this.channels[channel] ??= this.blank());
    const first = left | 0;
    const last = right | 0;
    const at = line * this.stride;
    values[at + first] += weight * (1 - (left - first));
    values[at + first + 1] += weight * (left - first);
    values[at + last] -= weight * (1 - (right - last));
    values[at + last + 1] -= weight * (right - last);
  }

  /** The sums, line by line; null if nothing was added. Call it once for a channel. */
  finish(channel: number): Float32Array | null {
    const values = this.channels[channel];
    if (!values) return null;
    for (let at = 0; at < values.length; at += this.stride) {
      for (let i = at, sum = 0; i < at + this.stride; i++) values[i] = sum += values[i];
    }
    return values;
  }

  /** Ends the life of what `finish` gave. */
  release(): void {
    for (const values of this.channels.splice(0)) if (values) giveBack(values.buffer);
  }

  private blank(): Float32Array<ArrayBuffer> {
    const count = this.stride * this.lines;
    return new Float32Array(borrow(4 * count), 0, count);
  }
}
