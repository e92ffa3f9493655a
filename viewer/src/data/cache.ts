/** Decoded pieces of the open files, least recently used first out. */

/** An abandoned load goes on this long, since the next query often wants the same piece. */
const GRACE_MS = 60;

/** A frame of the space view needs some bytes for every row at once. */
export const CACHE_BYTES = { usual: 40 * 2 ** 20, perRow: 1024, most: 48 * 2 ** 20 };

export interface Sized<Value> {
  readonly value: Value;
  readonly bytes: number;
}

interface Load {
  readonly promise: Promise<unknown>;
  readonly stop: AbortController;
  waiters: number;
}

export class Cache {
  private readonly entries = new Map<string, Sized<unknown>>();
  private readonly loads = new Map<string, Load>();
  private used = 0;

  constructor(private capacity: number) {}

  makeRoomFor(rows: number): void {
    this.capacity = Math.max(this.capacity, Math.min(CACHE_BYTES.most, CACHE_BYTES.perRow * rows));
  }

  get bytes(): number {
    return this.used;
  }

  /** Queries that want the same key share one load, which stops once all of them are cancelled. */
  async get<Value>(
    key: string,
    signal: AbortSignal,
    load: (signal: AbortSignal) => Promise<Sized<Value>>,
  ): Promise<Value> {
    signal.throwIfAborted();
    const entry = this.entries.get(key);
    if (entry) {
      this.entries.delete(key);
      this.entries.set(key, entry);
      return entry.value as Value;
    }
    const shared = this.loads.get(key) ?? this.start(key, load);
    const leave = (): void => {
      shared.waiters--;
      setTimeout(() => {
        if (shared.waiters > 0 || this.loads.get(key) !== shared) return;
        this.loads.delete(key);
        shared.stop.abort();
      }, GRACE_MS);
    };
    shared.waiters++;
    signal.addEventListener("abort", leave);
    try {
      const value = (await shared.promise) as Value;
      signal.throwIfAborted();
      return value;
    } finally {
      signal.removeEventListener("abort", leave);
    }
  }

  has(key: string): boolean {
    return this.entries.has(key);
  }

  drop(key: string): void {
    this.used -= this.entries.get(key)?.bytes ?? 0;
    this.entries.delete(key);
  }

  private start(key: string, load: (signal: AbortSignal) => Promise<Sized<unknown>>): Load {
    const stop = new AbortController();
    const promise = load(stop.signal)
      .then((entry) => {
        if (!stop.signal.aborted) this.insert(key, entry);
        return entry.value;
      })
      .finally(() => {
        if (!stop.signal.aborted) this.loads.delete(key);
      });
    const started = { promise, stop, waiters: 0 };
    this.loads.set(key, started);
    return started;
  }

  private insert(key: string, entry: Sized<unknown>): void {
    this.entries.set(key, entry);
    this.used += entry.bytes;
    for (const [oldKey, old] of this.entries) {
      if (this.used <= this.capacity) break;
      this.entries.delete(oldKey);
      this.used -= old.bytes;
    }
  }
}
