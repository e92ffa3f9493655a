/** The order of one file's lanes: by the waiting that a rank caused, or by the time in a function. */
import { Latest } from "../app/latest";
import { fetchReport } from "../app/reports";
import type { OpenFile } from "../app/view";
import type { Cut } from "../core/cut";
import type { Rows } from "../data/model";
import type { Ranking } from "./queries/ranking";
import type { Services } from "./scene";

export const BY_WAITING_CAUSED = "caused";
export const BY_TIME_IN = "in:";

export interface Sorted extends Ranking {
  /** What the values are, in seconds. */
  readonly label: string;
  readonly cut: Cut | null;
}

export function knowsWaitingCaused({ kind, reportUrl }: OpenFile): boolean {
  return kind === "trace" && reportUrl !== null;
}

export class Sorting {
  private readonly data: Latest<{ order: string; readAll: boolean }, Sorted>;
  /** The order that the user wants from every call. */
  private exactFor = "";

  constructor(
    private readonly services: Services,
    private readonly file: OpenFile,
    private readonly rows: Rows,
  ) {
    this.data = new Latest(services.app, async ({ order, readAll }, signal) => {
      const found =
        order === BY_WAITING_CAUSED
          ? await this.caused(signal)
          : await this.timeIn(order.slice(BY_TIME_IN.length), readAll, signal);
      const sorted = { ...found, key: [file.index, readAll, order].join() };
      await services.ask.keepRanking(sorted, signal);
      return sorted;
    });
  }

  /** Null for the rows' own order, and until the values are known. */
  get current(): Sorted | null {
    const { order } = this.services.settings;
    const possible =
      order === BY_WAITING_CAUSED ? knowsWaitingCaused(this.file) : order.startsWith(BY_TIME_IN);
    this.data.want(possible ? { order, readAll: order === this.exactFor } : null);
    return this.data.result;
  }

  readAll(): void {
    this.exactFor = this.services.settings.order;
    this.services.app.redraw();
  }

  private async caused(signal: AbortSignal): Promise<Omit<Sorted, "key">> {
    const costs = (await fetchReport(this.file.reportUrl ?? "", signal)).by_rank?.cost_s ?? [];
    return {
      values: Float64Array.from(this.rows.process, (rank) => costs[rank] ?? 0),
      label: "Waiting caused",
      cut: null,
    };
  }

  private async timeIn(
    name: string,
    readAll: boolean,
    signal: AbortSignal,
  ): Promise<Omit<Sorted, "key">> {
    const { values, read, total } = await this.services.ask.timeIn(
      { file: this.file.index, name, readAll },
      signal,
    );
    const cut = { how: "estimated", shown: read, total, what: "slices of the run" } as const;
    return { values, label: `Own time in ${name}`, cut: read < total ? cut : null };
  }
}
