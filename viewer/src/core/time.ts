/** Exact time. Everything shared between views is a `Time`; floats appear only next to pixels. */

/** Femtoseconds on the common axis of all open files: finer than any timer's tick. */
export type Time = bigint;

export interface Span {
  readonly begin: Time;
  readonly end: Time;
}

const DIGITS = 15;
export const SECOND: Time = 10n ** BigInt(DIGITS);

export function toSeconds(time: Time): number {
  return Number(time) / Number(SECOND);
}

export function fromSeconds(seconds: number): Time {
  return parseTime(seconds.toFixed(12)) ?? 0n;
}

export function length(span: Span): Time {
  return span.end - span.begin;
}

export function clampTime(time: Time, low: Time, high: Time): Time {
  return time < low ? low : time > high ? high : time;
}

export function scale(time: Time, factor: number): Time {
  return BigInt(Math.round(Number(time) * factor));
}

/** Where `time` lies in `span`: 0 at its begin, 1 at its end. */
export function fractionOf(span: Span, time: Time): number {
  return Number(time - span.begin) / Number(length(span));
}

export function timeAt(span: Span, fraction: number): Time {
  return span.begin + scale(length(span), fraction);
}

export function ordered(a: Time, b: Time): Span {
  return a <= b ? { begin: a, end: b } : { begin: b, end: a };
}

export function shifted(span: Span, by: Time): Span {
  return { begin: span.begin + by, end: span.end + by };
}

/** `span`, moved and resized as little as it takes to lie in `bounds` and last `least` or more. */
export function fitted(span: Span, bounds: Span, least: Time): Span {
  const size = clampTime(length(span) < least ? least : length(span), 1n, length(bounds));
  const begin = clampTime(span.begin + (length(span) - size) / 2n, bounds.begin, bounds.end - size);
  return { begin, end: begin + size };
}

/** `span` with `margin` times its length added on each side. */
export function widened(span: Span, margin: number): Span {
  const extra = scale(length(span), margin);
  return { begin: span.begin - extra, end: span.end + extra };
}

/** Decimal seconds, rounded to `decimals` digits; without them, exact and as short as possible. */
export function secondsText(time: Time, decimals?: number): string {
  const kept = Math.max(0, Math.min(decimals ?? DIGITS, DIGITS));
  const unit = 10n ** BigInt(DIGITS - kept);
  const digits = (((time < 0n ? -time : time) + unit / 2n) / unit)
    .toString()
    .padStart(kept + 1, "0");
  const whole = digits.slice(0, digits.length - kept);
  const fraction =
    decimals === undefined ? digits.slice(-kept).replace(/0+$/, "") : digits.slice(whole.length);
  return (time < 0n ? "-" : "") + whole + (fraction ? "." + fraction : "");
}

/** Reads decimal seconds exactly; null if `text` is anything else. */
export function parseTime(text: string): Time | null {
  const [, sign, whole, fraction = ""] = /^(-?)(\d{1,20})(?:\.(\d*))?$/.exec(text.trim()) ?? [];
  if (whole === undefined) return null;
  const time = BigInt(whole + fraction.padEnd(DIGITS, "0").slice(0, DIGITS));
  return sign ? -time : time;
}

/** The decimals of a second that tell apart two times `step` from each other. */
export function decimalsFor(step: Time): number {
  return Math.max(0, DIGITS + 1 - step.toString().length);
}

/** Maps one file's ticks to the common axis. */
export interface Clock {
  readonly ticksPerSecond: bigint;
  /** The tick that is shown as `offset`. */
  readonly origin: bigint;
  readonly offset: Time;
}

function floorDivide(a: bigint, b: bigint): bigint {
  return a / b - (a % b < 0n ? 1n : 0n);
}

/** Rounds up, so that `tickAt` gives the same tick back. */
export function timeOf(clock: Clock, tick: bigint): Time {
  return clock.offset - floorDivide((clock.origin - tick) * SECOND, clock.ticksPerSecond);
}

export function tickAt(clock: Clock, time: Time): bigint {
  return clock.origin + floorDivide((time - clock.offset) * clock.ticksPerSecond, SECOND);
}

/** How many ticks `time` lies after the tick `base`, with the fraction. */
export function ticksAfter(clock: Clock, base: bigint, time: Time): number {
  const scaled = (time - clock.offset) * clock.ticksPerSecond + (clock.origin - base) * SECOND;
  return Number(scaled / SECOND) + Number(scaled % SECOND) / Number(SECOND);
}
