/** The one way to say that something is cut, sampled or estimated. The terminal has the same words. */
import { button, h } from "./dom";
import { formatCount } from "./format";

export interface Cut {
  readonly how: "omitted" | "sampled" | "estimated";
  /** So many of `total` are shown, or went into the estimate. Without them, `what` says it all. */
  readonly shown?: number;
  readonly total?: number;
  readonly what: string;
  /** How to get the rest, where no button can. */
  readonly rest?: string;
}

const OPENINGS = { omitted: "Cut to", sampled: "Sampled:", estimated: "Estimated from" };

export function cutText({ how, shown, total, what, rest }: Cut): string {
  const part =
    shown === undefined || total === undefined
      ? ""
      : `${formatCount(shown)} of ${formatCount(total)} `;
  return `${OPENINGS[how]} ${part}${what}${rest ? `; ${rest}` : ""}.`;
}

/** False if nothing is missing. `more` is the label and the action of a button that gets the rest. */
export function cutNote(cut: Cut, more?: readonly [string, () => void]): HTMLElement | false {
  if ((cut.shown ?? 0) >= (cut.total ?? Infinity)) return false;
  return h("p", "cut", cutText(cut), !!more && " ", !!more && button(...more));
}

/** A list can grow by this many items at a click without making the page slow. */
const MOST_ADDED = 2000;

/** The note under a list that shows its first `shown` items; `grow` gets the new number. */
export function listNote(
  shown: number,
  total: number,
  what: string,
  grow: (shown: number) => void,
): HTMLElement | false {
  const label = total - shown > MOST_ADDED ? `Show ${formatCount(MOST_ADDED)} more` : "Show all";
  return cutNote({ how: "omitted", shown, total, what }, [label, () => grow(shown + MOST_ADDED)]);
}
