/** Which of Lustre's storage targets a request touches. */
import type { Component, Request } from "../model";

/** Reads "BEGIN:STRIPE_SIZE:OST,OST;…". Null for anything else. */
export function parseStripes(text: string): Component[] | null {
  const parts = text.split(";").map((part) => /^(\d+):([1-9]\d*):(\d+(?:,\d+)*)$/.exec(part));
  const components = parts
    .filter((part) => part !== null)
    .map(([, begin, size, osts]) => ({
      begin: Number(begin),
      stripeSize: Number(size),
      osts: osts.split(",").map(Number),
    }));
  return components.length > 0 ? components : null;
}

/** Visits each OST with the bytes that fall on it; once for each component that the request meets. */
export function eachOst(
  { stripes, offset, size }: Request,
  visit: (ost: number, bytes: number) => void,
): void {
  if (!stripes || offset < 0) return;
  stripes.forEach(({ begin, stripeSize, osts }, i) => {
    const [from, to] = [
      Math.max(offset, begin),
      Math.min(offset + size, stripes[i + 1]?.begin ?? Infinity),
    ];
    if (from >= to) return;
    const round = stripeSize * osts.length;
    const bytesBefore = (end: number, slot: number): number =>
      Math.floor(end / round) * stripeSize +
      Math.max(0, Math.min(stripeSize, (end % round) - slot * stripeSize));
    const first = Math.floor(from / stripeSize);
    const touched = Math.min(osts.length, Math.ceil(to / stripeSize) - first);
    for (let step = 0; step < touched; step++) {
      const slot = (first + step) % osts.length;
      visit(osts[slot], bytesBefore(to, slot) - bytesBefore(from, slot));
    }
  });
}
