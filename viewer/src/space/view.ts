/** The space tab: a cell for each rank, where it lies in the run's domain, and time as a film. */
import { download, h, paintOn, Size } from "../core/dom";
import { messageOf } from "../core/format";
import type { State } from "../core/state";
import type { App, View, ViewDefinition } from "../app/view";
import { TimeScale } from "../timeline/layout";
import { drawNotLoaded } from "../timeline/unknown";
import { describe, drawCaptions } from "./captions";
import { Director } from "./director";
import { still } from "./film";
import { Gestures } from "./gestures";
import { hasHeadset, Headset } from "./headset";
import { Hover } from "./hover";
import { showRecorder } from "./recorder";
import type { Shot } from "./shot";
import { Stage } from "./stage";
import { type Actions, Controls } from "./toolbar";

export class Space implements View {
  private readonly stage = new Stage(h("canvas"));
  private readonly captions = h("canvas", "space");
  private readonly strip = h("div", "strip view-timeline");
  private readonly size: Size;
  private readonly director: Director;
  private readonly gestures: Gestures;
  private readonly hover: Hover;
  private readonly controls: Controls;
  private timeline: View | null = null;
  private headset: Headset | null = null;

  constructor(
    root: HTMLElement,
    private readonly app: App,
    private readonly lanes: ViewDefinition,
  ) {
    this.director = new Director(app);
    this.gestures = new Gestures(this.captions, this.director, this.stage);
    this.hover = new Hover(app);
    const actions: Actions = {
      save: () => this.withShot((shot) => this.save(shot)),
      record: () => this.withShot((shot) => showRecorder(this.director, shot)),
      immerse: null,
    };
    void hasHeadset().then((has) => {
      if (has) actions.immerse = () => this.withShot((shot) => this.immerse(shot));
      app.redraw();
    });
    this.controls = new Controls(this.director, actions);
    const scene = h("div", "scene", this.stage.canvas, this.captions);
    this.captions.role = "img";
    this.stage.canvas.addEventListener("webglcontextrestored", () => app.redraw());
    this.size = new Size(scene, () => app.redraw());
    this.strip.hidden = true;
    root.append(
      this.controls.toolbar,
      h("div", "body", h("div", "column", scene, this.strip), this.controls.panel),
    );
  }

  draw(state: State): void {
    const { director, gestures, stage } = this;
    const { width, height } = this.size;
    if (this.headset) {
      this.headset.pageDrewAt = performance.now();
      return;
    }
    this.strip.hidden = !director.settings.flag("timeline");
    if (!this.strip.hidden) (this.timeline ??= this.lanes.create(this.strip, this.app)).draw(state);
    const plain = director.shoot();
    if (width < 1 || height < 1) return;
    if (!plain) {
      if (director.failed) this.drawFailure(state);
      return;
    }
    const { pointer } = gestures;
    const hovered =
      pointer && gestures.shot?.layout === plain.layout
        ? stage.pick(plain, pointer.offsetX, pointer.offsetY)
        : -1;
    const shot = { ...plain, hovered };
    gestures.shot = plain;
    stage.draw(shot, width, height, devicePixelRatio);
    drawCaptions(paintOn(this.captions, width, height), stage, shot);
    if (!state.playing) this.captions.ariaLabel = describe(stage, shot);
    this.hover.draw(pointer, shot, director.site);
    this.controls.draw(shot);
  }

  key(event: KeyboardEvent): boolean {
    return this.gestures.key(event);
  }

  stalled(): boolean {
    return this.director.stalled;
  }

  invalidate(): void {
    this.stage.invalidate();
  }

  hide(): void {
    this.gestures.pointer = null;
    this.hover.hide();
    this.timeline?.hide?.();
    this.headset?.end();
  }

  /** Covers the last picture, which would pass for this moment's. */
  private drawFailure(state: State): void {
    const { width, height } = this.size;
    const { colours } = this.app;
    const ink = paintOn(this.captions, width, height);
    ink.fillStyle = colours.panel;
    ink.fillRect(0, 0, width, height);
    const time = new TimeScale(state.window, 0, width);
    drawNotLoaded({ ink, colours, state, time }, { left: 0, top: 0, right: width, bottom: height });
    this.captions.ariaLabel = "Not loaded";
    this.gestures.shot = null;
    this.hover.hide();
  }

  private withShot(act: (shot: Shot) => Promise<void>): void {
    const { shot } = this.gestures;
    if (shot)
      act(shot).catch((error: unknown) => this.app.notice("space", messageOf(error), "error"));
  }

  private async save(shot: Shot): Promise<void> {
    const picture = await still(shot, this.size.width, this.size.height);
    if (picture) download(`${shot.title}.png`, picture);
  }

  private async immerse(shot: Shot): Promise<void> {
    if (this.headset) return this.headset.end();
    this.headset = await Headset.start(this.director, shot, () => {
      this.headset = null;
      this.app.notice("space", null);
      this.app.redraw();
    });
    this.app.notice("space", "The view is in the headset. Press Enter VR again to bring it back.");
  }
}
