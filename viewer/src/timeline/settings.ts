/** The timeline's own keys in the address. */
import type { Store } from "../core/state";
import { parseTime, secondsText, type Time } from "../core/time";
import type { Grouping } from "./lanes";

/** The call that the details panel describes. */
export interface Pick {
  readonly file: number;
  readonly row: number;
  readonly time: Time;
  /** Infinity for the innermost call. */
  readonly depth: number;
}

/** The part of a file's lanes on screen: how many fit the pane, and how many lie above it. */
export interface Scroll {
  readonly top: number;
  readonly visible: number;
}

export type MessageMode = "auto" | "all" | "off";

type NumberSet = `stacks${number}` | `counters${number}` | "hide";

function parsePick(text: string): Pick | null {
  const [file, row, seconds = "", depth] = text.split("~");
  const time = parseTime(seconds);
  if (time === null || !/^\d+$/.test(file + row)) return null;
  return {
    file: Number(file),
    row: Number(row),
    time,
    depth: /^\d+$/.test(depth) ? Number(depth) : Infinity,
  };
}

function pickText(pick: Pick | null): string {
  if (!pick) return "";
  const { file, row, time, depth } = pick;
  return [file, row, secondsText(time), ...(depth < Infinity ? [depth] : [])].join("~");
}

export class Settings {
  /** What a set holds while the address does not say. */
  readonly defaults = new Map<NumberSet, number[]>();
  /** By file, the rows that are in sight until the user scrolls. */
  readonly firstScrolls = new Map<number, Scroll>();

  constructor(private readonly store: Store) {}

  get grouping(): Grouping {
    const value = this.get("by");
    return value === "processes" || value === "nodes" ? value : "threads";
  }

  set grouping(value: Grouping) {
    this.putForLanes("by", value === "threads" ? "" : value);
  }

  get messages(): MessageMode {
    const value = this.get("messages");
    return value === "all" || value === "off" ? value : "auto";
  }

  set messages(value: MessageMode) {
    this.put("messages", value === "auto" ? "" : value);
  }

  get search(): string {
    return this.get("find");
  }

  set search(text: string) {
    this.put("find", text);
  }

  /** "caused" for the waiting that a rank caused, or "in:" and a function; empty for the rows' own order. */
  get order(): string {
    return this.get("sort");
  }

  set order(value: string) {
    if (value !== this.order) this.putForLanes("sort", value);
  }

  get byFunction(): boolean {
    return this.get("colour") === "functions";
  }

  set byFunction(on: boolean) {
    this.put("colour", on ? "functions" : "");
  }

  get pick(): Pick | null {
    return parsePick(this.get("call"));
  }

  set pick(pick: Pick | null) {
    this.put("call", pickText(pick));
  }

  /** The call whose wait is followed back to its cause. */
  get cause(): Pick | null {
    return parsePick(this.get("cause"));
  }

  set cause(pick: Pick | null) {
    this.put("cause", pickText(pick));
  }

  /** Null shows all lanes. */
  scroll(file: number): Scroll | null {
    if (!this.get(`lanes${file}`) && this.grouping === "threads")
      return this.firstScrolls.get(file) ?? null;
    const [top, visible] = this.get(`lanes${file}`).split("~").map(Number);
    return top >= 0 && visible > 0 && top + visible < Infinity ? { top, visible } : null;
  }

  setScroll(file: number, scroll: Scroll | null): void {
    this.put(
      `lanes${file}`,
      scroll
        ? [scroll.top, scroll.visible].map((lanes) => Number(lanes.toFixed(3))).join("~")
        : this.firstScrolls.has(file)
          ? "all"
          : "",
    );
  }

  /** The rows that show their call stack, the counters that have a track, or the groups that are left out. */
  numbers(set: NumberSet): number[] {
    if (!this.get(set)) return this.defaults.get(set) ?? [];
    return [
      ...new Set(
        this.get(set)
          .match(/\d{1,9}/g)
          ?.map(Number),
      ),
    ].sort((a, b) => a - b);
  }

  toggle(set: NumberSet, number: number): void {
    const numbers = this.numbers(set);
    const next = numbers.includes(number)
      ? numbers.filter((other) => other !== number)
      : [...numbers, number];
    this.put(set, next.join("~") || (this.defaults.has(set) ? "none" : ""));
  }

  private get(key: string): string {
    return this.store.param(`timeline.${key}`) ?? "";
  }

  /** Lanes get other numbers, so scrolling starts anew. */
  private putForLanes(key: string, value: string): void {
    const scrolls = Object.keys(this.store.state.params).filter((other) =>
      other.startsWith("timeline.lanes"),
    );
    this.store.setParams({
      ...Object.fromEntries(scrolls.map((other) => [other, null])),
      [`timeline.${key}`]: value || null,
    });
  }

  private put(key: string, value: string): void {
    this.store.setParams({ [`timeline.${key}`]: value || null });
  }
}
