/** The chain from a wait back to the work that began it: its panel, and its line over the lanes. */
import { Latest } from "../app/latest";
import { cutNote, listNote } from "../core/cut";
import { type Child, h, refill } from "../core/dom";
import { plural } from "../core/format";
import { length, type Span, widened } from "../core/time";
import type { fileQueries, RowName } from "../data/files";
import type { FileInfo } from "../data/model";
import { rowTitle } from "./gutter";
import type { Pane } from "./pane";
import type { Chain } from "./queries/cause";
import { clipped, type Scene, type Services } from "./scene";
import type { Pick } from "./settings";
import { Changes, entry, panelHeader } from "./side";
import { briefName, callDuration, durationOf, exactText } from "./words";

const FIRST_LINKS = 12;
const FEWEST_LANES = 12;
const TALL_LANE = 30;

type Question = Pick & { readonly inCall: boolean };

interface Answer extends Chain {
  readonly file: number;
  /** The row of the call that was asked about. */
  readonly asked: number;
  readonly names: ReadonlyMap<number, RowName>;
}

function noWaitText({ gaps, incomplete }: FileInfo): string {
  const none = "No wait for another rank or thread was found in this call.";
  if (incomplete || gaps.missing) return `${none} There may be one, since the trace is incomplete.`;
  return gaps.unmatched > 0 ? `${none} There may be one, since some messages lack an end.` : none;
}

function verdictOf({ origin, cut }: Chain, title: (row: number) => string): Child[] {
  if (cut) return ["It began further back."];
  if (!origin) return ["The trace does not tell whom the first of these waited for."];
  const who = h("b", "", title(origin.row));
  if (!origin.explained) return [who, " came last, but the trace does not show what held it up."];
  const work = origin.frames.at(-1);
  return [
    "It began on ",
    who,
    ...(work ? [", in ", h("code", "", briefName(work.region))] : [", outside any call"]),
    ".",
  ];
}

/** From the cause's work, as far as it is near, to the end of the last wait. */
function spanOf({ links, origin }: Chain): Span {
  const span = { ...links[0].wait.span };
  for (const { wait } of links) if (wait.span.begin < span.begin) span.begin = wait.span.begin;
  if (!origin?.explained) return span;
  const near = origin.time - 2n * length(links[links.length - 1].wait.span);
  const work = origin.frames.at(-1)?.span.begin ?? origin.time;
  const begin = work > near ? work : near;
  return { begin: begin < span.begin ? begin : span.begin, end: span.end };
}

export class Cause {
  readonly element = h("section", "cause");
  private readonly chain: Latest<Question, Answer | null>;
  private readonly changes = new Changes();
  private listed = FIRST_LINKS;
  /** A chain that a link brought has its window in the link too. */
  private fitsNext = false;

  constructor(
    private readonly services: Services,
    private readonly panes: readonly Pane[],
    private readonly choose: (pick: Pick) => void,
  ) {
    const { app, ask } = services;
    const { rowNames } = app.data.queries<typeof fileQueries>("files");
    const query = async (pick: Question, signal: AbortSignal): Promise<Answer | null> => {
      const { file } = pick;
      const overlay = await app.openOverlay(file);
      if (overlay === null) return null;
      const chain = await ask.cause({ ...pick, overlay }, signal);
      const rows = [
        ...chain.links.slice(0, FIRST_LINKS),
        ...(chain.origin ? [chain.origin] : []),
      ].map(({ row }) => row);
      return { ...chain, file, asked: pick.row, names: await rowNames({ file, rows }, signal) };
    };
    this.chain = new Latest(app, query, (chain) => {
      if (chain && this.fitsNext) this.fit(chain);
      [this.fitsNext, this.listed] = [false, FIRST_LINKS];
    });
  }

  /** Follows the wait of the picked call, and brings the whole chain on screen. */
  follow(pick: Pick): void {
    const { app, settings } = this.services;
    this.chain.want(null);
    this.fitsNext = true;
    app.store.jump(() => (settings.cause = pick));
    app.redraw();
  }

  draw(): void {
    const { app, settings } = this.services;
    // While waits are marked, a click on one is enough.
    const asked = settings.cause !== null;
    const pick = settings.cause ?? (app.store.state.waits ? settings.pick : null);
    const valid = pick && pick.row < (this.paneOf(pick.file)?.info.rows.count ?? 0);
    this.chain.want(valid ? { ...pick, inCall: asked } : null);
    const { failed, current } = this.chain;
    const chain = current ? this.chain.result : null;
    if (!this.changes.in(chain, failed, current, asked, this.listed)) return;
    this.element.hidden = asked ? !chain && !failed && current : !chain?.links.length;
    const pane = chain && this.paneOf(chain.file);
    refill(
      this.element,
      panelHeader(app.store, ["Cause"], chain?.links.length ? spanOf(chain) : null, () =>
        asked ? (settings.cause = null) : (settings.pick = null),
      ),
      ...(chain && pane
        ? this.content(pane, chain)
        : [h("p", "", failed ? "Not loaded." : "Following the wait…")]),
    );
  }

  drawLine(scene: Scene, { file, scale }: Pane): void {
    const chain = this.chain.current ? this.chain.result : null;
    if (chain?.file !== file.index || chain.links.length === 0) return;
    const { ink, colours, time } = scene;
    const { links, origin } = chain;
    const x = (at: bigint): number =>
      Math.max(time.left - 50, Math.min(time.right + 50, time.x(at)));
    // In a tall lane the line runs below the names of the calls.
    const depth = scale.laneHeight * (scale.laneHeight >= TALL_LANE ? 0.8 : 0.5);
    const y = (row: number): number => scale.ofRow(row)[0] + depth;
    const [line, dots] = [new Path2D(), new Path2D()];
    // A delay leaves a row when the wait for it ends, and stays on the next row until then.
    let row = origin?.row ?? links[links.length - 1].row;
    line.moveTo(x(origin?.time ?? links[links.length - 1].wait.span.begin), y(row));
    for (const link of links.toReversed()) {
      const { begin, end } = link.wait.span;
      line.lineTo(x(end), y(row));
      line.lineTo(x(end), y((row = link.row)));
      dots.moveTo(x(end), y(row));
      dots.arc(x(end), y(row), links.length > FIRST_LINKS ? 2 : 4, 0, 2 * Math.PI);
      dots.rect(x(begin), y(row) - 1.5, x(end) - x(begin), 3);
    }
    const work = origin?.explained && origin.frames.at(-1)?.span;
    if (origin && work) {
      const height = Math.max(8, scale.laneHeight);
      line.rect(
        x(work.begin),
        scale.ofRow(origin.row)[0] + (scale.laneHeight - height) / 2,
        Math.max(4, x(work.end) - x(work.begin)),
        height,
      );
    }
    clipped(
      scene,
      { left: time.left, right: time.right, top: scale.top, bottom: scale.bottom },
      () => {
        ink.lineJoin = "round";
        [ink.lineWidth, ink.strokeStyle] = [5, colours.panel];
        for (const path of [line, dots]) ink.stroke(path);
        // It must stand out from the waits that it runs over, and from the critical path.
        [ink.lineWidth, ink.strokeStyle, ink.fillStyle] = [2.5, colours.accent, colours.accent];
        ink.stroke(line);
        ink.fill(dots);
      },
    );
  }

  private paneOf(file: number): Pane | undefined {
    return this.panes.find((pane) => pane.file.index === file);
  }

  private fit(chain: Answer): void {
    const { app, settings } = this.services;
    const pane = this.paneOf(chain.file);
    if (!pane || chain.links.length === 0) return;
    const lanes = [...chain.links, chain.origin ?? chain.links[0]].map(
      ({ row }) => pane.scale.lanes.ofRow[row],
    );
    const [first, end] = [Math.min(...lanes), Math.max(...lanes) + 1];
    const visible = Math.max(FEWEST_LANES, 1.3 * (end - first));
    const top = Math.max(0, (first + end - visible) / 2);
    settings.setScroll(chain.file, visible < pane.scale.lanes.count ? { top, visible } : null);
    app.store.set({ window: widened(spanOf(chain), 0.15) });
  }

  private content(pane: Pane, answer: Answer): Child[] {
    const { links, cut, asked, names } = answer;
    const { info, file } = pane;
    if (links.length === 0) return [h("p", "", noWaitText(info))];
    const go = (row: number, time: bigint) => (): void =>
      this.choose({ file: file.index, row, time, depth: Infinity });
    const title = (row: number): string => rowTitle(info.rows, row, names.get(row));
    const work = answer.origin?.explained && answer.origin.frames.at(-1);
    const beginning = [
      links[0].row !== asked &&
        h("p", "", `During this call, ${title(links[0].row)} waits for another rank.`),
      h("p", "verdict", ...verdictOf(answer, title)),
      !!work &&
        entry(
          [`Begins ${exactText(info, work.span.begin)}`],
          callDuration(work),
          go(answer.origin.row, answer.origin.time),
        ),
    ];
    return [
      ...beginning,
      h("h3", "", plural(links.length, "wait") + (links.length > 1 ? ", the last first" : "")),
      ...links
        .slice(0, this.listed)
        .map(({ row, wait, call }) =>
          entry(
            [`${title(row)}: ${wait.region.name}${call && ` in ${call}`}`],
            durationOf(wait.span),
            go(row, wait.span.begin),
          ),
        ),
      listNote(this.listed, links.length, "waits", (listed) => {
        this.listed = listed;
        this.services.app.redraw();
      }),
      cut &&
        cutNote({
          how: "omitted",
          what: `the last ${plural(links.length, "wait")}`,
          rest: "show the cause of the first to go on",
        }),
    ];
  }
}
