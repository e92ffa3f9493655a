/** The timeline tab: rows against time, one pane for each file. */
import "./timeline.css";
import { download, h, paintOn, Size } from "../core/dom";

import type { RowRange, State } from "../core/state";
import type { App, View, ViewDefinition } from "../app/view";
import { drawAxis } from "./axis";
import { Details } from "./details";
import { Gestures, HELP } from "./gestures";
import { gutterWidth } from "./gutter";
import { Hover } from "./hover";
import { AXIS_HEIGHT, FRAME_HEIGHT, TimeScale } from "./layout";
import { Legend } from "./legend";
import { drawMarks } from "./marks";
import { Pane } from "./pane";
import type { timelineQueries } from "./queries";
import { Renderer } from "./renderer";
import { fitText, font, type Scene, type Services } from "./scene";
import { Search } from "./search";
import { Settings } from "./settings";
import { Toolbar } from "./toolbar";
import { Tracks } from "./tracks";

const RIGHT_MARGIN = 14;
const NARROWEST_GUTTER = 104;
const MOST_FOR_TRACKS = 0.75;
const TITLE_HEIGHT = 22;
const SAVED_LEGEND_HEIGHT = 30;
/** A file with more lanes than this gets no more height than one with this many. */
const FAIR_LANES = 24;

class Timeline implements View {
  private readonly below = h("canvas");
  private readonly above = h("canvas", "timeline");
  private readonly cursor = h("div", "cursor");
  private readonly size: Size;
  private readonly services: Services;
  private readonly renderer: Renderer;
  private readonly panes: Pane[];
  private readonly tracks: Tracks;
  private readonly hover: Hover;
  private readonly gestures: Gestures;
  private readonly details: Details;
  private readonly search: Search;
  private readonly toolbar: Toolbar;
  private readonly legend: Legend;
  private readonly widestGutter: number;
  private followed: RowRange | null;

  constructor(
    root: HTMLElement,
    private readonly app: App,
  ) {
    const services = (this.services = {
      app,
      settings: new Settings(app.store),
      ask: app.data.queries<typeof timelineQueries>("timeline"),
    });
    const drawn = app.files.filter((file) => file.info).length;
    const panes = (this.panes = app.files.flatMap((file) =>
      file.info ? new Pane(services, file, file.info, 1 / drawn) : [],
    ));
    this.widestGutter = Math.max(...panes.map((pane) => gutterWidth(pane.info)));
    this.renderer = new Renderer(this.below, () => app.redraw());
    this.tracks = new Tracks(services, panes);
    this.hover = new Hover(services, panes, this.tracks);
    this.gestures = new Gestures(this.above, services, panes, this.hover, () => this.timeScale());
    this.details = new Details(services, panes, (pick) => this.gestures.choose(pick));
    this.search = new Search(services, panes, ({ file, row, depth, span }) =>
      this.gestures.choose({ file, row, depth, time: span.begin }),
    );
    this.toolbar = new Toolbar(services, panes, this.search.element, {
      fit: () => this.gestures.fitAll(),
      save: () => this.save(),
      findFunctions: () => this.legend.findFunctions(),
    });
    this.legend = new Legend(services, panes);
    this.followed = app.store.state.rows;
    const plot = h("div", "plot", this.below, this.above, this.cursor);
    this.above.role = "img";
    this.above.ariaLabel = "Timeline";
    this.size = new Size(plot, () => app.redraw());
    const workspace = h("div", "workspace", plot, this.details.element);
    this.gestures.watchDoubleClicks(workspace, this.above);
    root.append(this.toolbar.element, workspace, this.legend.element);
  }

  draw(state: State): void {
    const { width, height } = this.size;
    this.toolbar.draw(this.legend.leadingFunctions);
    this.search.draw();
    if (!this.gestures.dragging) this.details.draw(state);
    if (width < this.gutter + 2 * RIGHT_MARGIN || height < 2 * AXIS_HEIGHT) return;
    const { colours } = this.app;
    const scene = {
      state,
      colours,
      time: this.timeScale(),
      renderer: this.renderer,
      functions: this.legend.functions,
      ink: paintOn(this.above, width, height),
    };
    this.renderer.begin(width, height, colours.panel);
    const tracksTop = height - this.tracks.update(MOST_FOR_TRACKS * (height - AXIS_HEIGHT));
    this.drawPanes(scene, tracksTop);
    this.tracks.draw(scene, tracksTop);
    drawAxis(scene);
    this.moveCursor(state);
    this.hover.draw(scene.time);
    this.legend.draw();
    this.follow(state.rows);
    this.renderer.prepare();
  }

  moveCursor({ cursor, window }: State): void {
    this.cursor.hidden = cursor < window.begin || cursor > window.end;
    if (!this.cursor.hidden)
      this.cursor.style.translate = `${Math.round(this.timeScale().x(cursor))}px`;
  }

  key(event: KeyboardEvent): boolean {
    const key = event.key.toLowerCase();
    const { pick } = this.services.settings;
    if (key === "/") this.search.focus();
    else if (key === "c" && pick) this.details.cause.follow(pick);
    else if (key === "n" || key === "p") this.search.step(key === "n" ? 1 : -1);
    else return this.gestures.key(key);
    return true;
  }

  hide(): void {
    this.hover.pointer = null;
  }

  /** In a narrow window the labels give way to the lanes. */
  private get gutter(): number {
    return Math.min(this.widestGutter, Math.max(NARROWEST_GUTTER, Math.round(this.size.width / 3)));
  }

  private timeScale(): TimeScale {
    return new TimeScale(
      this.app.store.state.window,
      this.gutter,
      Math.round(this.size.width) - RIGHT_MARGIN,
    );
  }

  private drawPanes(scene: Scene, bottom: number): void {
    const { ink, colours } = scene;
    const title = this.panes.length > 1 ? TITLE_HEIGHT : 0;
    const weights = this.panes.map(
      (pane) =>
        Math.min(FAIR_LANES, pane.lanes.count) +
        pane
          .openings()
          .reduce((sum, { frames }) => sum + (frames * FRAME_HEIGHT) / TITLE_HEIGHT, 0),
    );
    const perWeight =
      Math.max(0, bottom - AXIS_HEIGHT - title * this.panes.length) /
      weights.reduce((sum, weight) => sum + weight);
    let top = AXIS_HEIGHT;
    this.panes.forEach((pane, i) => {
      if (title) {
        ink.font = font(scene, 12, 600);
        [ink.fillStyle, ink.textAlign, ink.textBaseline] = [colours.text, "left", "middle"];
        ink.fillText(fitText(ink, pane.file.name, scene.time.right - 20), 10, top + title / 2 + 1);
      }
      const end = top + title + weights[i] * perWeight;
      pane.draw(scene, Math.round(top + title), Math.round(end));
      drawMarks(scene, pane, this.details.call.picked);
      this.details.cause.drawLine(scene, pane);
      top = end;
    });
  }

  /** Scrolls to rows that the search, a finding or another view has selected. */
  private follow(rows: RowRange | null): void {
    if (rows === this.followed) return;
    this.followed = rows;
    const scale = this.panes.find((pane) => pane.file.index === rows?.file)?.scale;
    if (!rows || !scale) return;
    const [top, bottom] = scale.lanes.values
      ? scale.ofRow(rows.begin)
      : scale.ofRows(rows.begin, rows.end)[0];
    if (bottom <= scale.top || top >= scale.bottom)
      this.services.settings.setScroll(
        rows.file,
        scale.moved(top - (scale.top + scale.bottom) / 2),
      );
  }

  /** WebGL keeps its picture only until the browser shows it, so this draws a frame of its own. */
  private save(): void {
    const { width, height } = this.size;
    const { colours, store, files } = this.app;
    this.draw(store.state);
    const canvas = h("canvas");
    const ink = paintOn(canvas, width, height + SAVED_LEGEND_HEIGHT);
    ink.fillStyle = colours.panel;
    ink.fillRect(0, 0, width, height + SAVED_LEGEND_HEIGHT);
    for (const layer of [this.below, this.above]) ink.drawImage(layer, 0, 0, width, height);
    ink.font = `12px ${colours.font}`;
    let x = this.gutter;
    const entries = this.legend.key();
    if (store.state.waits) entries.push(["Waits", colours.waits]);
    if (store.state.criticalPath) entries.push(["Critical path", colours.criticalPath]);
    for (const [name, colour] of entries) {
      ink.fillStyle = colour;
      ink.fillRect(x, height + 10, 10, 10);
      ink.fillStyle = colours.text;
      ink.fillText(name, x + 15, height + 19);
      x += ink.measureText(name).width + 34;
    }
    canvas.toBlob((blob) => blob && download(`${files[0].name}.png`, blob));
  }
}

export const timelineView: ViewDefinition = {
  id: "timeline",
  label: "Timeline",
  timed: true,
  help: HELP,
  available: (files) => files.some((file) => file.info),
  create: (root, app) => new Timeline(root, app),
};
