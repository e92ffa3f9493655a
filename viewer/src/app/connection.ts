/** Keeps asking a server that does not answer, and says so for as long as that lasts. */
import { Unreachable } from "../core/unreachable";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 4000;

function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  const over = AbortSignal.any([signal, AbortSignal.timeout(milliseconds)]);
  return new Promise((resolve) => {
    if (over.aborted) resolve();
    over.addEventListener("abort", () => resolve());
  });
}

export class Connection {
  /** The jobs that have failed and still try. */
  private failing = 0;

  /** `report` gets the reason while the server is lost, and null once it is back. */
  constructor(
    private readonly report: (reason: string | null) => void,
    private readonly stop: AbortSignal,
  ) {}

  /** Runs `job` until it has reached the server. `onLost` hears of the first failure. */
  async persist<Result>(
    job: () => Promise<Result>,
    signal = this.stop,
    onLost?: () => void,
  ): Promise<Result> {
    let failures = 0;
    try {
      for (;;) {
        try {
          const result = await job();
          if (this.failing === Math.min(failures, 1)) this.report(null);
          return result;
        } catch (error) {
          if (!(error instanceof Unreachable)) throw error;
          this.report(error.message);
        }
        if (failures++ === 0) {
          this.failing++;
          onLost?.();
        }
        await pause(Math.min(FIRST_PAUSE_MS * failures, LONGEST_PAUSE_MS), signal);
        signal.throwIfAborted();
        this.stop.throwIfAborted();
      }
    } finally {
      if (failures > 0) this.failing--;
    }
  }
}
