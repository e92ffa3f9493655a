/** Keeps a view's data up to date with the least work, however fast its wishes change. */
import { messageOf } from "../core/format";
import type { App } from "./view";

/** A query younger than this may finish, so that a continuous pan still gets pictures. */
const PATIENCE_MS = 120;
/** After this long, what is on screen no longer passes for the answer. */
const OVERDUE_MS = 700;

function keyOf(args: unknown): string {
  return JSON.stringify(args, (_, value: unknown) =>
    typeof value === "bigint" ? value.toString() : value,
  );
}

/**
 * Call `want` from `draw` with what should be on screen, and draw `result`. One query runs at a
 * time, a stale one is cancelled, and an answer redraws the view. A failure drops the old answer
 * and becomes a notice; if the server was lost, the query is repeated until it is back.
 */
export class Latest<Args, Result> {
  /** The newest answer, which may be for earlier arguments. */
  result: Result | null = null;
  /** Whether the last wish could not be met, for now or for good. */
  failed = false;
  /** Whether `result` is for earlier arguments, and has been so for long enough to mislead. */
  overdue = false;
  private wanted: { key: string; args: Args } | null = null;
  private answered = "";
  private running: { key: string; stop: AbortController; stale: boolean } | null = null;

  constructor(
    private readonly app: App,
    private readonly query: (args: Args, signal: AbortSignal) => Promise<Result>,
    private readonly onResult?: (result: Result, args: Args) => void,
  ) {}

  /** Whether the last wish has been answered. */
  get current(): boolean {
    return this.wanted === null || this.wanted.key === this.answered;
  }

  /** Null forgets the result. */
  want(args: Args | null): void {
    this.wanted = args === null ? null : { key: keyOf(args), args };
    if (args === null)
      [this.result, this.answered, this.failed, this.overdue] = [null, "", false, false];
    this.advance();
  }

  private advance(): void {
    const { running, wanted } = this;
    if (running) {
      if (!wanted || (running.stale && running.key !== wanted.key)) running.stop.abort();
    } else if (wanted && wanted.key !== this.answered) {
      void this.app.data.track(this.run(wanted.key, wanted.args));
    }
  }

  private async run(key: string, args: Args): Promise<void> {
    const running = (this.running = { key, stop: new AbortController(), stale: false as boolean });
    const timer = setTimeout(() => {
      running.stale = true;
      this.advance();
    }, PATIENCE_MS);
    const reminder = setTimeout(() => {
      this.overdue = true;
      this.app.redraw();
    }, OVERDUE_MS);
    const fail = (): void => {
      [this.result, this.answered, this.failed] = [null, "", true];
      this.app.redraw();
    };
    const { signal } = running.stop;
    try {
      const result = await this.app.connection.persist(
        () => this.query(args, signal),
        signal,
        fail,
      );
      signal.throwIfAborted();
      [this.result, this.answered, this.failed] = [result, key, false];
      this.onResult?.(result, args);
    } catch (error) {
      if (!signal.aborted) {
        fail();
        this.answered = key;
        this.app.notice("data", messageOf(error), "error");
      }
    }
    clearTimeout(timer);
    clearTimeout(reminder);
    if (!signal.aborted || this.current) this.overdue = false;
    this.running = null;
    this.app.redraw();
    this.advance();
  }
}
