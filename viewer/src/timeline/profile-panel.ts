/** The panel of one file's selected time: its ledger, its groups and its functions. */
import { Latest } from "../app/latest";
import { describeRanks, fetchReport, scopedUrl, scopeOf } from "../app/reports";
import { cutNote, listNote } from "../core/cut";
import { button, type Child, facts, h, pressable, refill, rounded, swatch } from "../core/dom";
import { formatCount, formatDuration, formatExact, formatPercent, plural } from "../core/format";
import type { State } from "../core/state";
import { renderLedger } from "../report/ledger";
import type { Report } from "../report/types";
import { rowTitle } from "./gutter";
import type { Pane } from "./pane";
import type { Profile } from "./queries/profile";
import type { Services } from "./scene";
import { Changes, panelHeader } from "./side";
import { exactDuration, exactText } from "./words";

const FIRST_FUNCTIONS = 40;

type Scope = Parameters<Services["ask"]["profile"]>[0];

export class ProfilePanel {
  readonly element = h("section", "profile");
  private readonly profile: Latest<Scope, Profile & { scope: Scope }>;
  private readonly report: Latest<string, Report>;
  private readonly changes = new Changes();
  private readonly selections = new Changes();
  /** What the user has asked for of this selection. */
  private extent = { listed: FIRST_FUNCTIONS, readAll: false };

  /** `named` says that the title should tell its file from others. */
  constructor(
    private readonly services: Services,
    private readonly pane: Pane,
    private readonly named: boolean,
  ) {
    const { app, ask } = services;
    this.profile = new Latest(app, async (scope, signal) => ({
      ...(await ask.profile(scope, signal)),
      scope,
    }));
    this.report = new Latest(app, fetchReport);
  }

  /** Whether the server can give a report of the selection. */
  private get analysed(): boolean {
    const { kind, reportUrl } = this.pane.file;
    const { live, store } = this.services.app;
    const { range } = store.state;
    const { span } = this.pane.info;
    const meets = range !== null && range.begin < span.end && range.end > span.begin;
    return live && kind === "trace" && reportUrl !== null && meets;
  }

  draw(state: State): void {
    const { range, rows } = state;
    const { file, info } = this.pane;
    if (this.selections.in(range, rows)) this.extent = { listed: FIRST_FUNCTIONS, readAll: false };
    const [firstRow, endRow] = [rows?.begin ?? 0, Math.min(rows?.end ?? Infinity, info.rows.count)];
    const span = (rows?.file ?? file.index) === file.index && firstRow < endRow ? range : null;
    const scope = scopeOf(state, file);
    this.profile.want(span && { file: file.index, span, firstRow, endRow, ...this.extent });
    this.report.want(span && this.analysed ? scopedUrl(file, scope) : null);
    const { result, failed, overdue } = this.profile;
    const report = this.report.current ? this.report.result : null;
    if (
      !this.changes.in(
        result,
        failed,
        overdue,
        report,
        this.report.failed,
        this.services.app.colours,
      )
    )
      return;
    this.element.hidden = !result && !failed && !overdue;
    const { store } = this.services.app;
    const title = this.named ? `Selection in ${file.name}` : "Selection";
    refill(
      this.element,
      panelHeader(store, [title], range, () => store.set({ range: null, rows: null })),
      ...(result && !overdue
        ? [
            this.bounds(result.scope),
            ...this.ledger(report, describeRanks(scope)),
            ...this.groups(result),
            ...this.functions(result),
          ]
        : [h("p", "", failed ? "Not loaded." : "Loading…")]),
    );
  }

  private bounds({ span, firstRow, endRow }: Scope): HTMLElement {
    const { info } = this.pane;
    const { rows } = info;
    const wholeRanks =
      rows.rank[firstRow] >= 0 &&
      rows.rank[endRow - 1] >= 0 &&
      rows.thread[firstRow] === 0 &&
      rows.process[endRow] !== rows.process[endRow - 1];
    const ends = [firstRow, endRow - 1].map((row) =>
      wholeRanks ? `Rank ${rows.rank[row]}` : rowTitle(rows, row),
    );
    return facts([
      [
        "Rows",
        endRow - firstRow === info.rows.count
          ? `All ${formatCount(info.rows.count)}`
          : [...new Set(ends)].join(" to "),
      ],
      ["Duration", exactDuration(info, span)],
      ["Begins", exactText(info, span.begin)],
      ["Ends", exactText(info, span.end)],
    ]);
  }

  private ledger(report: Report | null, ranks: string): Child[] {
    if (!this.analysed) return [];
    const ledger = report
      ? renderLedger(report)
      : h("p", "", this.report.failed ? "Not loaded." : "Analysing…");
    return ledger
      ? [h("h3", "", `Where the time went: ${ranks.toLowerCase()}, all threads`), ledger]
      : [];
  }

  private groups({ groups, scope, exact }: Profile & { scope: Scope }): Child[] {
    const total = groups.reduce((sum, seconds) => sum + seconds, 0);
    const used = groups
      .map((seconds, group) => ({ seconds, group }))
      .filter(({ seconds }) => seconds > total * 1e-9);
    const bar = used.map(({ seconds, group }) => {
      const part = this.mark(group);
      part.style.flexGrow = String((1000 * seconds) / total);
      return part;
    });
    const damaged = [...this.pane.info.gaps.lost].some(
      ([row, from]) => row >= scope.firstRow && row < scope.endRow && from < scope.span.end,
    );
    return [
      h("h3", "", "Time in calls, by group"),
      h("div", "shares", ...bar),
      ...used.map(({ seconds, group }) =>
        h(
          "div",
          "entry",
          h("span", "", this.mark(group), this.pane.info.groupNames[group]),
          h("span", "", this.about(exact) + formatPercent(seconds / total)),
        ),
      ),
      damaged &&
        cutNote({
          how: "omitted",
          what: "what could be read",
          rest: "some rows have no data here",
        }),
    ];
  }

  private functions({ regions, regionCount, exact, guessedEnds }: Profile): Child[] {
    const { app, settings } = this.services;
    const extend = (change: Partial<typeof this.extent>): void => {
      this.extent = { ...this.extent, ...change };
      app.redraw();
    };
    const lines = regions.map(({ region, seconds, calls }) => {
      const about = region.sampled ? "≈" : this.about(exact);
      const time = about
        ? about + formatDuration(seconds)
        : rounded(formatDuration(seconds), `${formatExact(seconds)} s`);
      const name = h("th", "", this.mark(region.group), region.name);
      name.title = region.name;
      return pressable(
        h(
          "tr",
          "",
          name,
          h("td", "", region.sampled ? "" : about + formatCount(calls)),
          h("td", "", time),
        ),
        () => {
          settings.search = settings.search === region.name ? "" : region.name;
        },
      );
    });
    const heading = h(
      "tr",
      "",
      h("th", "", "Function"),
      h("td", "", "Begun"),
      h("td", "", "Own time"),
    );
    const shortfall = this.pane.info.extended
      ? cutNote({ how: "estimated", what: "sums over time" }, [
          "Count every call",
          () => extend({ readAll: true }),
        ])
      : cutNote({ how: "omitted", what: "the longer calls", rest: "this file lacks the shortest" });
    return [
      lines.length > 0 && h("table", "", h("thead", "", heading), h("tbody", "", ...lines)),
      listNote(lines.length, regionCount, "functions", (listed) => extend({ listed })),
      !exact && shortfall,
      regions.some(({ region }) => region.sampled) &&
        cutNote({ how: "estimated", what: "samples, where a function has no count" }),
      guessedEnds > 0 &&
        cutNote({
          how: "estimated",
          what: `where ${plural(guessedEnds, "call")} without a known end ${guessedEnds > 1 ? "are" : "is"} drawn`,
        }),
      this.analysed &&
        h(
          "div",
          "action",
          button("Matrix and flame graph", () =>
            app.store.jump(() => app.store.set({ tab: "selection" })),
          ),
        ),
    ];
  }

  /** The sign before a figure that comes from sums. */
  private about(exact: boolean): string {
    return exact || !this.pane.info.extended ? "" : "≈";
  }

  private mark(group: number): HTMLElement {
    return swatch(this.services.app.colours.groups[group]);
  }
}
