/** Large working buffers, used again. Left to the collector, those of many pictures would pile up. */

/** One for each group of a picture. */
const MOST_KEPT = 6;

/** Largest first. */
const kept: ArrayBuffer[] = [];

/** A buffer that starts with at least `bytes` zeros. */
export function borrow(bytes: number): ArrayBuffer {
  const index = kept.findLastIndex((buffer) => buffer.byteLength >= bytes);
  if (index < 0) return new ArrayBuffer(bytes);
  const [buffer] = kept.splice(index, 1);
  new Uint8Array(buffer).fill(0, 0, bytes);
  return buffer;
}

/** Nothing may use `buffer` afterwards. */
export function giveBack(buffer: ArrayBuffer): void {
  kept.push(buffer);
  kept.sort((a, b) => b.byteLength - a.byteLength).splice(MOST_KEPT);
}
