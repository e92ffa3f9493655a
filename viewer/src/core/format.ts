/** Numbers as people read them. */

function withUnit(value: number, units: readonly (readonly [number, string])[]): string {
  const [size, name] = units.find(([least]) => Math.abs(value) >= least * 0.9995) ??
    units.at(-1) ?? [1, ""];
  const scaled = value / size;
  return `${Math.abs(scaled) >= 1000 ? formatCount(scaled) : Number(scaled.toPrecision(3))} ${name}`.trimEnd();
}

export function formatDuration(seconds: number): string {
  if (seconds === 0) return "0 s";
  return withUnit(seconds, [
    [1, "s"],
    [1e-3, "ms"],
    [1e-6, "µs"],
    [1e-9, "ns"],
    [1e-12, "ps"],
  ]);
}

export function formatBytes(bytes: number): string {
  return withUnit(bytes, [
    [2 ** 40, "TiB"],
    [2 ** 30, "GiB"],
    [2 ** 20, "MiB"],
    [2 ** 10, "KiB"],
    [1, "B"],
  ]);
}

/** Three digits and an SI prefix. */
export function formatQuantity(value: number): string {
  return withUnit(value, [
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

export function formatPercent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
