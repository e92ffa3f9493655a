/** The space view's own keys in the address. Each reads as its default if it is absent or wrong. */
import type { Store } from "../core/state";

/** "m" alone is in neither: it could be milli, mega or minutes. */
const UNITS = {
  time: new Map(
    Object.entries({
      "": 1,
      s: 1,
      ms: 1e-3,
      us: 1e-6,
      µs: 1e-6,
      μs: 1e-6,
      ns: 1e-9,
      min: 60,
      h: 3600,
    }),
  ),
  amount: new Map(
    Object.entries({ "": 1, k: 1e3, K: 1e3, M: 1e6, G: 1e9, g: 1e9, T: 1e12, t: 1e12 }),
  ),
};

export type QuantityKind = keyof typeof UNITS;

/** Reads a time such as "2.5" or "3 ms", or an amount such as "4G"; null if `text` is anything else. */
export function parseQuantity(text: string, kind: QuantityKind): number | null {
  const [, digits, unit = ""] = /^\s*(-?[\d.]+(?:e-?\d+)?)\s*(\S*)\s*$/i.exec(text) ?? [];
  const value =
    Number(digits) * (UNITS[kind].get(kind === "time" ? unit.toLowerCase() : unit) ?? NaN);
  return Number.isFinite(value) ? value : null;
}

/** Reads "12x6", "12 × 6" or "12, 6"; null if `text` is anything else. */
export function parseSizes(text: string): number[] | null {
  const parts = text.trim().split(/\s*[x×*,\s]\s*/i);
  return parts.length <= 8 && parts.every((part) => /^[1-9]\d{0,7}$/.test(part))
    ? parts.map(Number)
    : null;
}

export class Settings {
  /** `suffix` sets apart the keys of the second picture of a split view. */
  constructor(
    private readonly store: Store,
    private readonly suffix = "",
  ) {}

  /** The settings of the left and, if the view is split, the right picture. */
  get panes(): Settings[] {
    return this.text("mode2") ? [this, this.second] : [this];
  }

  get second(): Settings {
    return new Settings(this.store, "2");
  }

  text(key: string): string {
    return this.store.param(`space.${key}${this.suffix}`) ?? "";
  }

  /** The first of `choices` is the default. */
  choice<Choice extends string>(key: string, choices: readonly Choice[]): Choice {
    return choices.find((choice) => choice === this.text(key)) ?? choices[0];
  }

  flag(key: string, usual = false): boolean {
    return this.text(key) ? this.text(key) === "1" : usual;
  }

  quantity(key: string, kind: QuantityKind = "amount"): number | null {
    return parseQuantity(this.text(key), kind);
  }

  /** Numbers between tildes; `usual` stands in for each that is missing. */
  numbers(key: string, usual: readonly number[]): number[] {
    const parts = this.text(key).split("~");
    return usual.map((value, i) =>
      parts[i] && Math.abs(Number(parts[i])) < 1e9 ? Number(parts[i]) : value,
    );
  }

  /** An empty text removes its key. */
  put(values: Readonly<Record<string, string>>): void {
    this.store.setParams(
      Object.fromEntries(
        Object.entries(values).map(([key, value]) => [`space.${key}${this.suffix}`, value || null]),
      ),
    );
  }

  putNumbers(key: string, values: readonly number[]): void {
    this.put({ [key]: values.map((value) => Number(value.toFixed(3))).join("~") });
  }
}
