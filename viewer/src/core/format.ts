/** Numbers as people read them. */

/** The significant digits of a rounded figure. */
const DIGITS = 3;

function withUnit(
  value: number,
  digits: number,
  units: readonly (readonly [number, string])[],
): string {
  const [size, name] = units.find(
    ([least]) => Math.abs(value) >= least * (1 - 0.5 * 10 ** -digits),
  ) ??
    units.at(-1) ?? [1, ""];
  const scaled = value / size;
  const whole = Math.abs(scaled) >= 10 ** digits;
  return `${whole ? formatCount(scaled) : Number(scaled.toPrecision(digits))} ${name}`.trimEnd();
}

export function formatDuration(seconds: number, digits = DIGITS): string {
  if (seconds === 0) return "0 s";
  return withUnit(seconds, digits, [
    [1, "s"],
    [1e-3, "ms"],
    [1e-6, "µs"],
    [1e-9, "ns"],
    [1e-12, "ps"],
  ]);
}

/** Tracers spell this unit in several ways. */
export function isBytes(unit: string): boolean {
  return /^(B|[bB]ytes?)$/.test(unit);
}

export function formatBytes(bytes: number, digits = DIGITS): string {
  return withUnit(bytes, digits, [
    [2 ** 40, "TiB"],
    [2 ** 30, "GiB"],
    [2 ** 20, "MiB"],
    [2 ** 10, "KiB"],
    [1, "B"],
  ]);
}

/** Three digits and an SI prefix. */
export function formatQuantity(value: number): string {
  return withUnit(value, DIGITS, [
    [1e15, "P"],
    [1e12, "T"],
    [1e9, "G"],
    [1e6, "M"],
    [1e3, "k"],
    [1, ""],
  ]);
}

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export function formatCount(count: number | bigint): string {
  return grouped.format(count);
}

const unrounded = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15 });

/** All the digits that a number has. */
export function formatExact(value: number): string {
  return Number.isInteger(value) ? formatCount(value) : unrounded.format(value);
}

/** "32 MiB" if that is all there is to it, else "32 MiB (33,547,048 B)". */
export function formatBytesFully(bytes: number): string {
  const rounded = formatBytes(bytes);
  return rounded === formatBytes(bytes, 15) ? rounded : `${rounded} (${formatExact(bytes)} B)`;
}

/** Labels for an axis, with as many digits as it takes for no two to read the same. */
export function distinctLabels(
  values: readonly number[],
  format: (value: number, digits: number) => string,
): string[] {
  for (let digits = DIGITS; ; digits++) {
    const labels = values.map((value) => format(value, digits));
    if (new Set(labels).size === new Set(values).size || digits === 15) return labels;
  }
}

/** Such as "3, 5 and 2 more". */
export function formatList(items: readonly (number | string)[], most: number): string {
  const more = items.length > most ? ` and ${formatCount(items.length - most)} more` : "";
  return items.slice(0, most).join(", ") + more;
}

export function formatPercent(share: number): string {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
