/** The panel beside the timeline: the picked call, and the profile of the selection. */
import { button, type Child, facts, fill, h, icon, swatch } from "../core/dom";
import { formatBytes, formatCount, formatDuration, formatPercent, plural } from "../core/format";
import { reveal } from "../core/navigate";
import { GROUPS } from "../core/palette";
import type { State } from "../core/state";
import { length, type Span, toSeconds, widened } from "../core/time";
import { Latest } from "../app/latest";
import { rowTitle } from "./gutter";
import { exactText } from "./hover";
import type { Pane } from "./pane";
import type { CallDetails } from "./queries/inspect";
import type { Profile } from "./queries/profile";
import type { Services } from "./scene";
import type { Pick } from "./settings";

const LISTED_MESSAGES = 24;

type Scope = Parameters<Services["ask"]["profile"]>[0];

function durationOf(span: Span): string {
  return formatDuration(toSeconds(length(span)));
}

function listed(label: Child[], value: string, onClick: () => void): HTMLElement {
  const entry = button("", onClick, h("span", "", ...label), h("span", "", value));
  entry.title = entry.firstChild?.textContent ?? "";
  entry.ariaLabel = null;
  entry.className = "entry";
  return entry;
}

export class Details {
  readonly element = h("aside", "side details");
  private readonly call: Latest<Pick, CallDetails & { pick: Pick }>;
  private readonly profiles: Latest<Scope[], { scope: Scope; profile: Profile }[]>;
  private filled: unknown[] = [];

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
    private readonly choose: (pick: Pick) => void,
  ) {
    const { app, ask } = services;
    this.element.hidden = true;
    this.call = new Latest(app, async (pick, signal) => ({
      ...(await ask.details(pick, signal)),
      pick,
    }));
    this.profiles = new Latest(app, (scopes, signal) =>
      Promise.all(
        scopes.map(async (scope) => ({ scope, profile: await ask.profile(scope, signal) })),
      ),
    );
  }

  /** The call to outline on the timeline. */
  get picked(): { pick: Pick; span: Span } | null {
    const { result } = this.call;
    const frame = result?.frames.at(-1);
    return result && frame ? { pick: result.pick, span: frame.span } : null;
  }

  draw({ range, rows }: State): void {
    const { app, settings } = this.services;
    const { pick } = settings;
    const valid = pick && pick.row < (this.paneOf(pick.file)?.info.rows.count ?? 0);
    this.call.want(valid ? pick : null);
    const scopes = this.panes.flatMap(({ file: { index: file }, info }) => {
      const [firstRow, endRow] = [
        rows?.begin ?? 0,
        Math.min(rows?.end ?? Infinity, info.rows.count),
      ];
      return range && (rows?.file ?? file) === file && firstRow < endRow
        ? { file, span: range, firstRow, endRow }
        : [];
    });
    this.profiles.want(scopes.length > 0 ? scopes : null);
    const inputs = [this.call.result, this.profiles.result, app.colours];
    if (inputs.every((input, i) => input === this.filled[i])) return;
    this.filled = inputs;
    this.element.hidden = !this.call.result && !this.profiles.result;
    fill(
      this.element,
      this.call.result && this.callSection(this.call.result),
      ...(this.profiles.result ?? []).map(({ scope, profile }) =>
        this.profileSection(scope, profile),
      ),
    );
  }

  private paneOf(file: number): Pane | undefined {
    return this.panes.find((pane) => pane.file.index === file);
  }

  private section(
    name: string,
    title: Child[],
    zoomTo: Span | undefined,
    close: () => void,
    ...content: Child[]
  ): HTMLElement {
    const zoom =
      zoomTo &&
      button(
        "Zoom to it",
        () => this.services.app.store.set({ window: widened(zoomTo, 0.1) }),
        icon("fit"),
      );
    return h(
      "section",
      name,
      h("header", "", h("h2", "", ...title), zoom ?? null, button("Close", close, icon("close"))),
      ...content,
    );
  }

  private callSection({
    pick,
    frames,
    attributes,
    messages,
  }: CallDetails & { pick: Pick }): HTMLElement | null {
    const { app, settings } = this.services;
    const pane = this.paneOf(pick.file);
    if (!pane) return null;
    const { rows } = pane.info;
    const close = (): void => {
      settings.pick = null;
      if (!app.store.state.range) app.store.set({ rows: null });
    };
    const where = ["On", rowTitle(rows, pick.row)] as const;
    const call = frames.at(-1);
    if (!call) return this.section("call", ["Outside any call"], undefined, close, facts([where]));
    const { region, span } = call;
    const mark = (group: number): HTMLElement => swatch(app.colours.groups[group]);
    const place = h(
      "span",
      "",
      `${region.file.replace(/^.*\//, "")}${region.line ? `:${region.line}` : ""}`,
    );
    place.title = region.file;
    const source = region.file ? [["Source", place] as const] : [];
    return this.section(
      "call",
      [mark(region.group), region.name],
      span,
      close,
      facts([
        where,
        ["Duration", durationOf(span)],
        ["Begins", exactText(pane, span.begin)],
        ["Ends", exactText(pane, span.end)],
        ["Ticks", formatCount(call.ticks)],
        ...source,
        ...attributes,
      ]),
      h("h3", "", "Call stack"),
      ...frames.map((frame, depth) =>
        listed([mark(frame.region.group), frame.region.name], durationOf(frame.span), () =>
          this.choose({ ...pick, depth }),
        ),
      ),
      messages.length > 0 && h("h3", "", plural(messages.length, "message")),
      ...messages.slice(0, LISTED_MESSAGES).map((message) => {
        const sends =
          message.sender === pick.row && message.sent >= span.begin && message.sent <= span.end;
        const [row, time] = sends
          ? [message.receiver, message.received]
          : [message.sender, message.sent];
        return listed(
          [`${sends ? "To" : "From"} ${rowTitle(rows, row)}, tag ${message.tag}`],
          formatBytes(message.bytes),
          () => {
            reveal(app.store, { begin: time, end: time });
            this.choose({ file: pick.file, row, time, depth: Infinity });
          },
        );
      }),
    );
  }

  private profileSection(
    { file, span, firstRow, endRow }: Scope,
    profile: Profile,
  ): HTMLElement | null {
    const { app, settings } = this.services;
    const pane = this.paneOf(file);
    if (!pane) return null;
    const total = profile.groups.reduce((sum, seconds) => sum + seconds, 0);
    const mark = (group: number): HTMLElement => swatch(app.colours.groups[group]);
    const used = profile.groups
      .map((seconds, group) => ({ seconds, group }))
      .filter(({ seconds }) => seconds > total * 1e-9);
    const bar = used.map(({ seconds, group }) => {
      const part = mark(group);
      part.style.flexGrow = String((1000 * seconds) / total);
      return part;
    });
    const { rows } = pane.info;
    const which =
      endRow - firstRow === rows.count
        ? `All ${formatCount(rows.count)}`
        : [...new Set([firstRow, endRow - 1].map((row) => rowTitle(rows, row)))].join(" to ");
    const lines = profile.regions.map(({ region, seconds, calls }) => {
      const line = h(
        "tr",
        "",
        h("th", "", mark(region.group), region.name),
        h("td", "", formatCount(calls)),
        h("td", "", formatDuration(seconds)),
      );
      line.title = region.name;
      line.addEventListener(
        "click",
        () => (settings.search = settings.search === region.name ? "" : region.name),
      );
      return line;
    });
    return this.section(
      "profile",
      [this.panes.length > 1 ? `Selection in ${pane.file.name}` : "Selection"],
      span,
      () => app.store.set({ range: null, rows: null }),
      facts([
        ["Rows", which],
        ["Duration", durationOf(span)],
        ["Begins", exactText(pane, span.begin)],
      ]),
      h("div", "shares", ...bar),
      ...used.map(({ seconds, group }) =>
        h(
          "div",
          "entry",
          h("span", "", mark(group), GROUPS[group]),
          h("span", "", formatPercent(seconds / total)),
        ),
      ),
      lines.length > 0 &&
        h(
          "table",
          "",
          h(
            "thead",
            "",
            h("tr", "", h("th", "", "Function"), h("td", "", "Begun"), h("td", "", "Own time")),
          ),
          h("tbody", "", ...lines),
        ),
      !profile.exact &&
        h(
          "p",
          "",
          pane.info.extended
            ? "Estimated from sums. A shorter selection is counted call by call."
            : "This file lacks its shortest calls.",
        ),
      pane.file.kind === "trace" &&
        pane.file.reportUrl !== null &&
        app.live &&
        button("Matrix and flame graph", () => app.store.set({ tab: "selection" })),
    );
  }
}
