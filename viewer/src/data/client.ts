/** The page's end of the worker: typed, cancellable queries. */
import { Unreachable } from "../core/unreachable";
import type { Reply, Request } from "./protocol";

type Handler = (context: never, args: never) => Promise<unknown>;
type ArgsOf<H> = H extends (context: never, args: infer Args) => unknown ? Args : never;
type ResultOf<H> = H extends (context: never, args: never) => Promise<infer Result>
  ? Result
  : never;

/** A query as the page calls it. Aborting `signal` rejects it and stops the reads that only it needs. */
export type Remote<H> = (args: ArgsOf<H>, signal?: AbortSignal) => Promise<ResultOf<H>>;

/** A worker would resolve a relative address against its own. */
export function absolute(url: string): string {
  return new URL(url, location.href).href;
}

export class DataClient {
  private readonly worker = new Worker("worker.js");
  private readonly pending = new Map<
    number,
    { resolve(result: unknown): void; reject(error: unknown): void }
  >();
  private nextId = 0;
  private failure: Error | null = null;
  private work = 0;
  /** Told whether anything that the user waits for is under way. */
  onBusy: (busy: boolean) => void = () => undefined;

  constructor() {
    this.worker.onmessage = ({ data }: MessageEvent<Reply>): void => {
      const waiting = this.pending.get(data.id);
      this.pending.delete(data.id);
      if ("error" in data)
        waiting?.reject(new (data.unreachable ? Unreachable : Error)(data.error));
      else waiting?.resolve(data.result);
    };
    this.worker.onerror = (): void => {
      this.failure = new Error("The viewer's background worker stopped. Reload the page.");
      for (const waiting of this.pending.values()) waiting.reject(this.failure);
    };
  }

  get busy(): boolean {
    return this.work > 0;
  }

  /**
   * The queries that `worker.ts` serves under `scope`. Import their type only, so that their code
   * stays in the worker: `data.queries<typeof spaceQueries>("space").frame(args, signal)`.
   */
  queries<Table extends Record<string, Handler>>(
    scope: string,
  ): { [Name in keyof Table]: Remote<Table[Name]> } {
    const get = (_: object, name: string) => (args: unknown, signal?: AbortSignal) =>
      this.ask(`${scope}.${name}`, args, signal);
    return new Proxy({}, { get }) as { [Name in keyof Table]: Remote<Table[Name]> };
  }

  /** Shows the page as busy until `promise` settles. */
  async track<Result>(promise: Promise<Result>): Promise<Result> {
    if (this.work++ === 0) this.onBusy(true);
    try {
      return await promise;
    } finally {
      if (--this.work === 0) this.onBusy(false);
    }
  }

  close(): void {
    this.worker.terminate();
  }

  private ask(name: string, args: unknown, signal?: AbortSignal): Promise<unknown> {
    const id = this.nextId++;
    const post = (request: Request): void => {
      this.worker.postMessage(request);
    };
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.failure) throw this.failure;
      this.pending.set(id, { resolve, reject });
      signal?.addEventListener("abort", () => {
        if (!this.pending.delete(id)) return;
        post({ id, cancel: true });
        reject(signal.reason as Error);
      });
      post({ id, name, args });
    });
  }
}
