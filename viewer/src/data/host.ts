/** The worker's end: runs queries against the open files. */
import { messageOf } from "../core/format";
import { Unreachable } from "../core/unreachable";
import { Cache, CACHE_BYTES } from "./cache";
import type { FileInfo, Source } from "./model";
import type { Reply, Request } from "./protocol";

export interface WorkerFile {
  readonly source: Source;
  readonly info: FileInfo;
}

export interface QueryContext {
  /** Aborted when the page no longer wants the answer. Pass it to every read. */
  readonly signal: AbortSignal;
  readonly cache: Cache;
  readonly files: Map<number, WorkerFile>;
  /** The open file with this number. */
  file(index: number): WorkerFile;
  /** Hands an array of the result to the page without a copy. Never one that came from a source. */
  give<Data extends ArrayBufferView>(array: Data): Data;
}

export type Queries = Record<string, (context: QueryContext, args: never) => Promise<unknown>>;

/** Answers the page's requests; `scopes` maps the name given to `DataClient.queries` to its table. */
export function serve(scopes: Record<string, Queries>): void {
  const cache = new Cache(CACHE_BYTES.usual);
  const files = new Map<number, WorkerFile>();
  const running = new Map<number, AbortController>();

  function file(index: number): WorkerFile {
    const found = files.get(index);
    if (!found) throw new Error(`File ${index} is not open.`);
    return found;
  }

  async function answer(id: number, name: string, args: unknown): Promise<void> {
    const stop = new AbortController();
    const transfer: Transferable[] = [];
    const give = <Data extends ArrayBufferView>(array: Data): Data => {
      transfer.push(array.buffer as ArrayBuffer);
      return array;
    };
    running.set(id, stop);
    try {
      const [scope = "", query = ""] = name.split(".");
      const handler = scopes[scope]?.[query];
      if (!handler) throw new Error(`The worker has no query ${name}.`);
      const result = await handler(
        { signal: stop.signal, cache, files, file, give },
        args as never,
      );
      postMessage({ id, result } satisfies Reply, { transfer });
    } catch (error) {
      postMessage({
        id,
        error: messageOf(error),
        unreachable: error instanceof Unreachable,
      } satisfies Reply);
    }
    running.delete(id);
  }

  onmessage = ({ data }: MessageEvent<Request>): void => {
    if ("cancel" in data) running.get(data.id)?.abort();
    else void answer(data.id, data.name, data.args);
  };
}
