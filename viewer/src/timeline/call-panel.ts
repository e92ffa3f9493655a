/** The panel of the picked call. */
import { Latest } from "../app/latest";
import { cutNote, listNote } from "../core/cut";
import { button, type Child, facts, h, refill, swatch } from "../core/dom";
import { formatBytesFully, formatCount, plural } from "../core/format";
import { reveal } from "../core/navigate";
import { Group } from "../core/palette";
import { ordered, type Span } from "../core/time";
import type { fileQueries, RowName } from "../data/files";
import { rowTitle } from "./gutter";
import type { Pane } from "./pane";
import type { CallDetails, Frame } from "./queries/inspect";
import { isGpuWork, type Launch, LAUNCH_DELAY, LAUNCH_THREAD } from "./queries/launch";
import type { Message } from "./queries/messages";
import type { Services } from "./scene";
import type { Pick } from "./settings";
import { Changes, entry, panelHeader } from "./side";
import {
  briefName,
  callDuration,
  clockFacts,
  durationOf,
  exactDuration,
  exactText,
  missingEnd,
  noCallTitle,
  peerTitle,
  samplingNote,
} from "./words";

const FIRST_MESSAGES = 24;

interface Answer extends CallDetails {
  readonly pick: Pick;
  readonly name: RowName | undefined;
  readonly launch: Launch | null;
}

export interface Picked {
  readonly pick: Pick;
  readonly span: Span;
  readonly launch: Launch | null;
}

export interface CallActions {
  choose(pick: Pick): void;
  showCause(pick: Pick): void;
}

export class CallPanel {
  readonly element = h("section", "call");
  private readonly answer: Latest<Pick, Answer>;
  private readonly changes = new Changes();
  private listed = FIRST_MESSAGES;

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
    private readonly actions: CallActions,
  ) {
    const { app, ask } = services;
    const { rowNames } = app.data.queries<typeof fileQueries>("files");
    const query = async (pick: Pick, signal: AbortSignal): Promise<Answer> => {
      const [details, names] = await Promise.all([
        ask.details(pick, signal),
        rowNames({ file: pick.file, rows: [pick.row] }, signal),
      ]);
      const { frames, attributes } = details;
      const begin = frames.at(-1)?.span.begin;
      const launch =
        begin !== undefined && attributes.some(([name]) => name === LAUNCH_DELAY)
          ? await ask.launch({ file: pick.file, row: pick.row, begin, attributes }, signal)
          : null;
      return { ...details, pick, name: names.get(pick.row), launch };
    };
    this.answer = new Latest(app, query, () => (this.listed = FIRST_MESSAGES));
  }

  /** The call to outline on the timeline. */
  get picked(): Picked | null {
    const { result, overdue } = this.answer;
    const frame = result?.frames.at(-1);
    return result && frame && !overdue ? { ...result, span: frame.span } : null;
  }

  draw(): void {
    const { app, settings } = this.services;
    const { pick } = settings;
    const pane = this.panes.find(({ file }) => file.index === pick?.file);
    this.answer.want(pick && pane && pick.row < pane.info.rows.count ? pick : null);
    const { result, failed, overdue } = this.answer;
    if (!this.changes.in(result, failed, overdue, app.colours, this.listed)) return;
    this.element.hidden = !result && !failed && !overdue;
    const answered = this.panes.find(({ file }) => file.index === result?.pick.file);
    if (result && answered && !overdue) refill(this.element, ...this.content(answered, result));
    else refill(this.element, this.header([failed ? "Not loaded" : "Loading…"], null));
  }

  private header(title: Child[], zoomTo: Span | null): HTMLElement {
    const { app, settings } = this.services;
    return panelHeader(app.store, title, zoomTo, () => {
      settings.pick = null;
      if (!app.store.state.range) app.store.set({ rows: null });
    });
  }

  private content(pane: Pane, answer: Answer): Child[] {
    const { info, file } = pane;
    const { pick, frames, attributes, name, launch } = answer;
    const where = ["On", rowTitle(info.rows, pick.row, name)] as const;
    const call = frames.at(-1);
    if (!call) return [this.header([noCallTitle(info, pick, name)], null), facts([where])];
    const { region, span, ends } = call;
    const measured = ends && !region.sampled;
    const mark = (group: number): HTMLElement => swatch(this.services.app.colours.groups[group]);
    const place = h(
      "span",
      "",
      `${region.file.replace(/^.*\//, "")}${region.line ? `:${region.line}` : ""}`,
    );
    place.title = region.file;
    const mayWait =
      region.group !== Group.compute && file.kind === "trace" && file.overlayUrl !== null;
    return [
      this.header(
        [
          mark(region.group),
          Object.assign(h("span", "", briefName(region)), { title: region.name }),
        ],
        span,
      ),
      facts([
        where,
        ["Duration", measured ? exactDuration(info, span) : callDuration(call)],
        ["Begins", exactText(info, span.begin)],
        ["Ends", ends ? exactText(info, span.end) : missingEnd(file)],
        ...(measured ? [["Ticks", formatCount(call.ticks)] as const] : []),
        ...clockFacts(info, name),
        ...(region.file ? [["Source", place] as const] : []),
        ...(launch?.operator
          ? [["Operator", launch.operator.name] as const, ...launch.operator.attributes]
          : []),
        ...(launch
          ? [
              [
                "Launched",
                `${durationOf(ordered(launch.time, span.begin))} ${launch.time > span.begin ? "later" : "earlier"}`,
              ] as const,
            ]
          : []),
        ...(!launch && info.kind === "chrome" && isGpuWork(region)
          ? [["Launched", "not recorded"] as const]
          : []),
        ...attributes.filter(([key]) => !launch || (key !== LAUNCH_DELAY && key !== LAUNCH_THREAD)),
      ]),
      samplingNote(region),
      mayWait &&
        h(
          "div",
          "action",
          button("Show the cause", () => this.actions.showCause(pick)),
        ),
      h("h3", "", "Call stack"),
      ...frames.map((frame, depth) =>
        entry(
          [mark(frame.region.group), briefName(frame.region)],
          frame.ends ? callDuration(frame) : "unknown",
          () => this.actions.choose({ ...pick, depth }),
        ),
      ),
      ...(launch ? this.launchList(pick, launch) : []),
      ...this.messageList(pane, answer, call),
    ];
  }

  private launchList({ file }: Pick, { row, time, frames }: Launch): Child[] {
    const { store, colours } = this.services.app;
    return [
      h("h3", "", "Launched by"),
      ...frames.map((frame, depth) =>
        entry(
          [swatch(colours.groups[frame.region.group]), frame.region.name],
          callDuration(frame),
          () =>
            store.jump(() => {
              reveal(store, frame.span);
              this.actions.choose({ file, row, time, depth });
            }),
        ),
      ),
    ];
  }

  private messageList(pane: Pane, { pick, messages }: Answer, call: Frame): Child[] {
    if (!messages)
      return [
        cutNote({
          how: "omitted",
          what: "the call itself",
          rest: "its messages are too many to list",
        }),
      ];
    return [
      messages.length > 0 && h("h3", "", plural(messages.length, "message")),
      ...messages
        .slice(0, this.listed)
        .flatMap((message) => this.messageEntry(pane, pick, call.span, message)),
      listNote(this.listed, messages.length, "messages", (listed) => {
        this.listed = listed;
        this.services.app.redraw();
      }),
    ];
  }

  private messageEntry({ info }: Pane, pick: Pick, span: Span, message: Message): Child[] {
    const { store } = this.services.app;
    const { sender, receiver, sent, received, lacks } = message;
    const sends = lacks
      ? lacks === "receive"
      : sender === pick.row && sent >= span.begin && sent <= span.end;
    const [row, time] = sends ? [receiver, received] : [sender, sent];
    const label = `${sends ? "To" : "From"} ${peerTitle(info.rows, row)}, tag ${message.tag}`;
    const size = formatBytesFully(message.bytes);
    if (lacks)
      return [
        h("div", "entry", h("span", "", label), h("span", "", size)),
        h("p", "lacking", `${lacks} not recorded`),
      ];
    const follow = (): void => {
      reveal(store, { begin: time, end: time });
      this.actions.choose({ file: pick.file, row, time, depth: Infinity });
    };
    return [entry([label], size, () => store.jump(follow))];
  }
}
