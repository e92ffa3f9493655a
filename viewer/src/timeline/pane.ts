/** One file's part of the timeline: asks for what should be on screen, and draws what it has. */
import { formatDuration } from "../core/format";
import { Group, inkOn } from "../core/palette";
import { length, type Span } from "../core/time";
import type { OpenFile } from "../app/view";
import { Latest } from "../app/latest";
import type { FileInfo } from "../data/model";
import { Arrows } from "./arrows";
import { Gutter } from "./gutter";
import { type Lanes, lanesOf } from "./lanes";
import { FRAME_HEIGHT, LaneScale, type Opening, type Rect } from "./layout";
import { BOX_SIZE, type Picture } from "./queries/painter";
import type { LaneArgs, LanePicture, Path } from "./queries/pictures";
import type { Placement } from "./renderer";
import { clipped, fitText, font, type Scene, type Services } from "./scene";
import { Sorting } from "./sorting";
import { StepMarks } from "./steps";
import { drawGuessedEnds, drawLost, drawNotLoaded } from "./unknown";

/** The bytes that one view may read, over all files. With indexes and names they stay under 4 MB. */
const BUDGET = { picture: 1.6e6, stretch: 2.7e6, messages: 5e5, overlay: 5e5, stack: 6e5 };
/** What one picture may read if the user asks for all of its calls. */
const ASKED_BYTES = 2e8;
const WIDEST_PICTURE = 2560;
const MOST_LINES = 1200;
/** The least heights of a lane whose calls get edges, and names. */
const BOX_HEIGHT = 7;
const NAME_HEIGHT = 13;
const MOST_NAMES = 400;
const OPENING_TRACKS = 3;

type StackArgs = Parameters<Services["ask"]["stack"]>[0];

/** Names the boxes of a picture. */
function drawNames(scene: Scene, picture: Picture, at: Placement, clip: Rect): void {
  const { ink } = scene;
  const { boxes } = picture;
  const pixelWidth = (at.right - at.left) / picture.width;
  const edges = (i: number): [number, number] => [
    Math.max(clip.left, at.left + boxes[i * BOX_SIZE] * pixelWidth),
    Math.min(clip.right, at.left + boxes[i * BOX_SIZE + 1] * pixelWidth),
  ];
  const widths = Float32Array.from(picture.names, (_, i) => edges(i)[1] - edges(i)[0]);
  const narrowest = Math.max(
    34,
    widths
      .filter((width) => width > 34)
      .sort()
      .at(-MOST_NAMES) ?? 0,
  );
  clipped(scene, clip, () => {
    ink.font = font(scene, 11);
    ink.textAlign = "left";
    ink.textBaseline = "middle";
    let fill = "";
    picture.names.forEach((name, i) => {
      if (widths[i] <= narrowest) return;
      const colour = inkOn(boxes.subarray(i * BOX_SIZE + 3));
      if (colour !== fill) ink.fillStyle = fill = colour;
      ink.fillText(
        fitText(ink, name, widths[i] - 8),
        edges(i)[0] + 5,
        at.top + (boxes[i * BOX_SIZE + 2] + 0.5) * at.lineHeight,
      );
    });
  });
}

export class Pane {
  /** As of the last frame. */
  scale: LaneScale;
  readonly arrows: Arrows;
  readonly sorting: Sorting;
  private readonly gutter: Gutter;
  private readonly steps: StepMarks;
  private readonly picture: Latest<LaneArgs, LanePicture>;
  private readonly waits: Latest<LaneArgs, LanePicture>;
  private readonly path: Latest<LaneArgs, Path>;
  private readonly stacks = new Map<
    number,
    { data: Latest<StackArgs, Picture | null>; frames: number }
  >();
  /** The whole run, to fill in while a sharper picture is on its way. */
  private backdrop: { picture: LanePicture; look: string } | null = null;
  private lastSpan: Span | null = null;
  /** The window whose calls the user has asked for. */
  private askedFor: Span | null = null;
  private prefetching = new AbortController();

  /** `share` is its part of the budget. */
  constructor(
    private readonly services: Services,
    readonly file: OpenFile,
    readonly info: FileInfo,
    private readonly share: number,
  ) {
    const { app, ask } = services;
    this.scale = new LaneScale(lanesOf(info.rows, "threads"), [], null, 0, 1);
    this.arrows = new Arrows(services, file.index);
    this.sorting = new Sorting(services, file, info.rows);
    this.gutter = new Gutter(services, file.index, info);
    this.picture = new Latest(app, ask.picture, (picture, args) => this.received(picture, args));
    this.waits = new Latest(app, ask.picture);
    this.path = new Latest(app, ask.path);
    this.steps = new StepMarks(services, file);
    const top = info.firstRecordedRow;
    if (top > 0)
      services.settings.firstScrolls.set(file.index, { top, visible: info.rows.count - top });
    const memory = info.counters.findIndex(({ name }) => /^GPU \d+ memory allocated/.test(name));
    if (memory >= 0) services.settings.defaults.set(`counters${file.index}`, [memory]);
    if (info.rows.count > 1) return;
    // One row alone would leave the page empty.
    services.settings.defaults.set(`stacks${file.index}`, [0]);
    services.settings.defaults.set(
      `counters${file.index}`,
      [...info.counters.keys()].slice(0, OPENING_TRACKS),
    );
  }

  get exact(): boolean {
    return this.picture.result?.exact ?? true;
  }

  get sampled(): boolean {
    return this.picture.result?.sampled ?? false;
  }

  /** How far the lanes on screen can be taken at their word, worst first. */
  get standing(): "failed" | "loading" | "rows mixed" | "sums" | "exact" {
    const { result, failed, overdue } = this.picture;
    if (failed) return "failed";
    if (overdue || !result) return "loading";
    return result.mixesRows ? "rows mixed" : result.exact ? "exact" : "sums";
  }

  get lanes(): Lanes {
    return lanesOf(this.info.rows, this.services.settings.grouping, this.sorting.current?.values);
  }

  get readsAll(): boolean {
    const { app, settings } = this.services;
    return settings.byFunction && this.askedFor === app.store.state.window;
  }

  /** Draws the time on screen from single calls, until the user moves on. */
  readAll(): void {
    this.askedFor = this.services.app.store.state.window;
    this.services.app.redraw();
  }

  openings(): Opening[] {
    const { settings, app, ask } = this.services;
    const rows =
      settings.grouping === "threads"
        ? settings.numbers(`stacks${this.file.index}`).filter((row) => row < this.info.rows.count)
        : [];
    for (const row of this.stacks.keys()) if (!rows.includes(row)) this.stacks.delete(row);
    const { ofRow } = this.lanes;
    return rows
      .sort((a, b) => ofRow[a] - ofRow[b])
      .map((row) => {
        const stack = this.stacks.get(row) ?? { data: new Latest(app, ask.stack), frames: 1 };
        this.stacks.set(row, stack);
        // It never shrinks, or the lanes below would jump during a pan.
        stack.frames = Math.max(stack.frames, stack.data.result?.lines ?? 0);
        return { lane: ofRow[row], frames: stack.frames };
      });
  }

  draw(scene: Scene, top: number, bottom: number): void {
    const { settings } = this.services;
    const { grouping } = settings;
    const strip = { left: scene.time.left, right: scene.time.right, top, bottom };
    top += this.steps.height;
    const scale = (this.scale = new LaneScale(
      this.lanes,
      this.openings(),
      settings.scroll(this.file.index),
      top,
      bottom,
    ));
    const area = { ...strip, top };
    const args = this.laneArgs(scene);
    this.picture.want(args);
    if (this.backdrop?.look !== this.lookOf(args)) this.backdrop = null;
    if (this.backdrop) scene.renderer.keep(this.backdrop.picture);
    if (this.backdrop)
      for (const part of this.uncovered(scene)) this.drawLanes(scene, this.backdrop.picture, part);
    const picture = this.picture.result;
    if (picture?.ranking === args.ranking) {
      this.drawLanes(scene, picture, { names: scale.laneHeight >= NAME_HEIGHT });
      drawGuessedEnds(scene, picture, scale, area);
    }
    if (this.picture.failed) drawNotLoaded(scene, area);
    else drawLost(scene, this.info, scale, area);
    for (const opening of scale.openings) this.drawStack(scene, opening, args, area);
    this.drawOverlays(scene, args, area);
    if (this.info.messages + this.info.gaps.unmatched > 0)
      this.arrows.draw(scene, scale, area, BUDGET.messages * this.share);
    this.steps.draw(scene, strip);
    this.gutter.draw(scene, scale, grouping);
  }

  private laneArgs({ state, colours, time, functions }: Scene): LaneArgs {
    const { app, settings } = this.services;
    const { scale } = this;
    const lineRoom = Math.min(MOST_LINES, scale.height * devicePixelRatio);
    const lanesPerLine = Math.max(1, Math.ceil(scale.height / scale.laneHeight / lineRoom - 0.25));
    const firstLine = Math.floor(scale.first / lanesPerLine);
    const hidden = settings.numbers("hide");
    // The whole run is the first picture, which must be quick. Tracks take all that is spare.
    const spare =
      (functions !== null || length(state.window) < length(app.store.extent)) &&
      settings.numbers(`counters${this.file.index}`).length === 0;
    const overlaid = state.waits || state.criticalPath ? BUDGET.overlay : 0;
    return {
      file: this.file.index,
      span: state.window,
      width: Math.min(WIDEST_PICTURE, Math.round(time.width * devicePixelRatio)),
      colours: colours.groups.map((colour, group) => (hidden.includes(group) ? null : colour)),
      boxes: scale.laneHeight >= BOX_HEIGHT && scale.lanes.count === this.info.rows.count,
      functions,
      grouping: settings.grouping,
      ranking: this.sorting.current?.key ?? null,
      firstLane: firstLine * lanesPerLine,
      lanesPerLine,
      lines: Math.ceil(scale.end / lanesPerLine) - firstLine,
      search: settings.search,
      budget: BUDGET.picture * this.share,
      stretch:
        (this.readsAll ? ASKED_BYTES : spare ? BUDGET.stretch - overlaid : BUDGET.picture) *
        this.share,
    };
  }

  /** The strips, from left to right, that the newest picture leaves to the backdrop. */
  private uncovered({ time }: Scene): { left: number; right: number }[] {
    const picture = this.picture.result;
    if (!picture || this.picture.current) return [];
    const endLane = picture.firstLane + picture.lines * picture.lanesPerLine;
    if (picture.firstLane > this.scale.first || endLane < this.scale.end) return [time];
    return [
      { left: time.left, right: Math.min(time.right, time.x(picture.span.begin)) },
      { left: Math.max(time.left, time.x(picture.span.end)), right: time.right },
    ];
  }

  private lookOf(args: LaneArgs): string {
    return JSON.stringify([args.colours, args.functions, args.grouping, args.ranking, args.search]);
  }

  private received(picture: LanePicture, args: LaneArgs): void {
    const { app, ask } = this.services;
    const { extent } = app.store;
    const allLanes = picture.lines * picture.lanesPerLine >= this.scale.lanes.count;
    if (allLanes && args.span.begin === extent.begin && args.span.end === extent.end)
      this.backdrop = { picture, look: this.lookOf(args) };

    const shortest = formatDuration(picture.omitsBelow / Number(this.info.clock.ticksPerSecond));
    const omission = `${this.file.name} is a plain version 3 file, and lacks calls shorter than ${shortest} here. Convert the trace with rankscope to see them all.`;
    app.notice(`plain ${this.file.index}`, picture.omitsBelow > 0 ? omission : null);

    const last = this.lastSpan;
    this.lastSpan = args.span;
    this.prefetching.abort();
    if (!last || last.begin === args.span.begin || length(last) !== length(args.span)) return;
    this.prefetching = new AbortController();
    const ahead = {
      ...args,
      direction: args.span.begin > last.begin ? 1 : -1,
    } as const;
    // If it fails, so will the query that needs the tiles, and that one says why.
    ask.prefetch(ahead, this.prefetching.signal).catch(() => undefined);
  }

  private drawLanes(
    scene: Scene,
    picture: LanePicture,
    how: { names?: boolean; overlay?: boolean; left?: number; right?: number },
  ): void {
    const { time, renderer } = scene;
    const { laneHeight } = this.scale;
    for (const { origin, top, bottom } of this.scale.bands()) {
      const clip = { left: how.left ?? time.left, right: how.right ?? time.right, top, bottom };
      const at = {
        left: time.x(picture.span.begin),
        right: time.x(picture.span.end),
        top: origin + picture.firstLane * laneHeight,
        lineHeight: picture.lanesPerLine * laneHeight,
        gap: picture.lanesPerLine === 1 && laneHeight >= BOX_HEIGHT ? 1 : 0,
        overlay: how.overlay,
      };
      renderer.picture(picture, at, clip);
      if (how.names) drawNames(scene, picture, at, clip);
    }
  }

  private drawStack(scene: Scene, opening: Opening, lanes: LaneArgs, area: Rect): void {
    const { ink, time } = scene;
    const top = this.scale.stackTop(opening);
    const row = this.scale.lanes.firstRow[opening.lane];
    const data = this.stacks.get(row)?.data;
    if (!data || top > area.bottom || top + opening.frames * FRAME_HEIGHT < area.top) return;
    const { file, span, width, colours, functions, search } = lanes;
    const budget = this.exact ? lanes.stretch : BUDGET.stack * this.share;
    data.want({ file, row, span, width, colours, functions, search, boxes: true, budget });
    const picture = data.result;
    if (picture) {
      const at = {
        left: time.x(picture.span.begin),
        right: time.x(picture.span.end),
        top,
        lineHeight: FRAME_HEIGHT,
        gap: 1,
      };
      scene.renderer.picture(picture, at, area);
      drawNames(scene, picture, at, area);
    } else if (data.current && !data.failed) {
      ink.font = font(scene, 11);
      ink.textAlign = "left";
      ink.fillStyle = scene.colours.muted;
      clipped(scene, area, () =>
        ink.fillText("Zoom in to see the call stack.", area.left + 5, top + FRAME_HEIGHT / 2),
      );
    }
  }

  private drawOverlays(scene: Scene, lanes: LaneArgs, area: Rect): void {
    const { state, colours, ink, time } = scene;
    const file = this.services.app.overlayOf(this.file.index);
    const budget = BUDGET.overlay * this.share;
    const argsFor = (on: boolean, isPath: boolean): LaneArgs | null => {
      const tints = colours.groups.map((_, group) =>
        (group === Group.compute) === isPath ? colours.waits : null,
      );
      return on && file !== null
        ? {
            ...lanes,
            file,
            colours: tints,
            functions: null,
            boxes: false,
            search: "",
            budget,
            stretch: budget,
          }
        : null;
    };
    this.waits.want(argsFor(state.waits, false));
    this.path.want(argsFor(state.criticalPath, true));
    if (this.waits.result?.ranking === lanes.ranking)
      this.drawLanes(scene, this.waits.result, { overlay: true });
    const path = this.path.result;
    if (!path) return;
    const left = time.x(path.span.begin);
    const step = (time.x(path.span.end) - left) / path.lanes.length;
    const line = new Path2D();
    for (let x = 0, end = 1; x < path.lanes.length; x = end++) {
      if (Number.isNaN(path.lanes[x])) continue;
      while (path.lanes[end] === path.lanes[x]) end++;
      const y = this.scale.y(path.lanes[x]);
      line[x > 0 && !Number.isNaN(path.lanes[x - 1]) ? "lineTo" : "moveTo"](left + x * step, y);
      line.lineTo(left + end * step, y);
    }
    clipped(scene, area, () => {
      ink.lineJoin = "round";
      for (const [width, colour] of [
        [4.5, colours.panel],
        [2.5, colours.criticalPath],
      ] as const) {
        [ink.lineWidth, ink.strokeStyle] = [width, colour];
        ink.stroke(line);
      }
    });
  }
}
