/** Byte ranges of a file on a server or on this computer. */
import { Unreachable } from "../core/unreachable";
import { damaged } from "./model";

export interface Bytes {
  readonly size: number;
  read(offset: number, size: number, signal: AbortSignal): Promise<Uint8Array>;
}

interface Wish {
  readonly offset: number;
  readonly end: number;
  readonly signal: AbortSignal;
  resolve(bytes: Uint8Array): void;
  reject(error: unknown): void;
}

type Fetch = (offset: number, end: number, signal: AbortSignal) => Promise<ArrayBuffer>;

/** Reads this close together are cheaper as one request. */
const GAP = 1024;

class MergedReads implements Bytes {
  private wishes: Wish[] = [];

  constructor(
    readonly size: number,
    private readonly fetchRange: Fetch,
  ) {}

  read(offset: number, size: number, signal: AbortSignal): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (!(offset >= 0 && size >= 0 && offset + size <= this.size))
        throw damaged("it points past its own end");
      if (size === 0) resolve(new Uint8Array());
      else if (this.wishes.push({ offset, end: offset + size, signal, resolve, reject }) === 1) {
        queueMicrotask(() => this.flush());
      }
    });
  }

  private flush(): void {
    const wishes = this.wishes.splice(0).sort((a, b) => a.offset - b.offset);
    for (let first = 0, next = 0; first < wishes.length; first = next) {
      let end = wishes[first].end;
      while (next < wishes.length && wishes[next].offset <= end + GAP)
        end = Math.max(end, wishes[next++].end);
      void this.grant(wishes.slice(first, next), end);
    }
  }

  private async grant(wishes: Wish[], end: number): Promise<void> {
    const stop = new AbortController();
    let wanted = wishes.length;
    const leave = (): void => {
      if (--wanted === 0) stop.abort();
    };
    for (const wish of wishes) wish.signal.addEventListener("abort", leave);
    try {
      const start = wishes[0].offset;
      const bytes = new Uint8Array(await this.fetchRange(start, end, stop.signal));
      if (bytes.length !== end - start) throw damaged("it is shorter than it was");
      // Copies, so that one cached tile does not keep its neighbours alive.
      for (const wish of wishes) wish.resolve(bytes.slice(wish.offset - start, wish.end - start));
    } catch (error) {
      for (const wish of wishes) wish.reject(error);
    }
    for (const wish of wishes) wish.signal.removeEventListener("abort", leave);
  }
}

export function localBytes(file: Blob): Bytes {
  return new MergedReads(file.size, (offset, end) => file.slice(offset, end).arrayBuffer());
}

export function remoteBytes(url: string, size: number): Bytes {
  return new MergedReads(size, async (offset, end, signal) => {
    // The browser's own cache would make requests for one URL wait for each other.
    const response = await request(url, {
      headers: { Range: `bytes=${offset}-${end - 1}` },
      cache: "no-store",
      signal,
    });
    const total = Number(response.headers.get("Content-Range")?.split("/")[1]);
    const changed = total > 0 && total !== size;
    if (!changed && (response.status === 206 || end - offset === size))
      return response.arrayBuffer().catch(() => lost(signal));
    void response.body?.cancel();
    if (changed) throw new Error("The file on the server has changed. Reload the page.");
    throw new Error(
      "This web server does not serve byte ranges. Use one that does, or drop the file on this page.",
    );
  });
}

/** For a file whose size the manifest does not give. */
export async function remoteSize(url: string, signal: AbortSignal): Promise<number> {
  const response = await request(url, {
    headers: { Range: "bytes=0-0" },
    cache: "no-store",
    signal,
  });
  void response.body?.cancel();
  return Number(
    response.headers.get("Content-Range")?.split("/")[1] ?? response.headers.get("Content-Length"),
  );
}

/** What a proxy answers for a server that it cannot reach, and a server that is busy. */
const PASSING_STATUSES = [502, 503, 504];

function lost(signal?: AbortSignal | null): never {
  signal?.throwIfAborted();
  throw new Unreachable("The server does not answer. Check that it and the SSH tunnel still run.");
}

export async function requestJson(url: string, signal?: AbortSignal): Promise<unknown> {
  const response = await request(url, { signal });
  return JSON.parse(await response.text().catch(() => lost(signal)));
}

/** Like `fetch`, but every failure is a sentence for the user. */
async function request(url: string, options: RequestInit): Promise<Response> {
  const response = await fetch(url, options).catch(() => lost(options.signal));
  if (PASSING_STATUSES.includes(response.status)) lost();
  if (response.ok) return response;
  const isText = response.headers.get("Content-Type")?.startsWith("text/plain");
  const reason = isText ? (await response.text()).trim().slice(0, 600) : "";
  throw new Error(reason || `The server answered ${response.status} for ${url}.`);
}
