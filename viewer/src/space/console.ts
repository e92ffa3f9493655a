/** The controls in a headset: a board that follows the head, with the legend, buttons and a time bar. */
import { CanvasTexture, Mesh, MeshBasicMaterial, PlaneGeometry, type Ray, Raycaster } from "three";
import { h } from "../core/dom";
import { seek } from "../core/navigate";
import { fractionOf, timeAt } from "../core/time";
import { penFor } from "./captions";
import { stepMode, valueText } from "./colouring";
import type { Director } from "./director";
import { box, clockText, drawKey, drawTitle, write } from "./legend";
import { cellName, type Shot } from "./shot";

const [WIDTH, HEIGHT, PADDING] = [640, 190, 16];
const METRES = 0.6;
/** The upper edges of the buttons and of the time bar. */
const [BUTTONS, BAR] = [118, 160];

export class Console {
  readonly mesh: Mesh;
  private readonly canvas = Object.assign(h("canvas"), { width: 2 * WIDTH, height: 2 * HEIGHT });
  private readonly texture = new CanvasTexture(this.canvas);
  private drawn: unknown[] = [];

  constructor(
    private readonly director: Director,
    private readonly actions: { play(): void; leave(): void },
  ) {
    const material = new MeshBasicMaterial({
      map: this.texture,
      transparent: true,
      depthTest: false,
    });
    this.mesh = new Mesh(new PlaneGeometry(METRES, (METRES * HEIGHT) / WIDTH), material);
  }

  draw(shot: Shot): void {
    const { state } = this.director.app.store;
    const ink = this.canvas.getContext("2d");
    if (!ink || (this.drawn[0] === shot.frame && this.drawn[1] === state)) return;
    this.drawn = [shot.frame, state];
    const { colours, frame, selected } = shot;
    const pen = penFor(ink, { ...shot, look: { ...shot.look, background: colours.panel } });
    const room = WIDTH - 2 * PADDING;
    ink.reset();
    ink.scale(2, 2);
    box(ink, colours.background, [0, 0, WIDTH, HEIGHT], 12);
    drawTitle(pen, shot, 0, PADDING, 12, room, 200);
    write(pen, clockText(shot), WIDTH - PADDING, 22, { size: 17, bold: true, align: "right" });
    if (selected[1] === selected[0] + 1) {
      const value = valueText(frame, 0, selected[0]);
      write(pen, `${cellName(shot, selected[0])}  ${value}`, WIDTH - PADDING, 43, {
        align: "right",
      });
    }
    drawKey(pen, shot, 0, PADDING, BUTTONS - 10, room);
    this.buttons().forEach(([label], i, { length }) => {
      const left = PADDING + (room * i) / length;
      box(ink, colours.line, [left + 2, BUTTONS, room / length - 4, 32], 8);
      write(pen, label, left + room / length / 2, BUTTONS + 17, { bold: true, align: "center" });
    });
    const part = Math.max(0, Math.min(1, fractionOf(state.range ?? state.window, state.cursor)));
    box(ink, colours.line, [PADDING, BAR + 4, room, 10], 5);
    box(ink, colours.accent, [PADDING, BAR + 4, room * part, 10], 5);
    this.texture.needsUpdate = true;
  }

  /** Acts on what `ray` points at; false if it misses the board. */
  press(ray: Ray): boolean {
    const uv = new Raycaster(ray.origin, ray.direction).intersectObject(this.mesh).at(0)?.uv;
    if (!uv) return false;
    const { store } = this.director.app;
    const part = Math.max(0, Math.min(0.9999, (uv.x * WIDTH - PADDING) / (WIDTH - 2 * PADDING)));
    const [y, buttons] = [(1 - uv.y) * HEIGHT, this.buttons()];
    if (y >= BAR - 5) seek(store, timeAt(store.state.range ?? store.state.window, part));
    else if (y >= BUTTONS) buttons[Math.floor(part * buttons.length)][1]();
    return true;
  }

  private buttons(): [string, () => void][] {
    const { settings, app, modes } = this.director;
    const { playing, waits, criticalPath } = app.store.state;
    return [
      [playing ? "Pause" : "Play", this.actions.play],
      ["‹ Mode", () => stepMode(settings, modes, -1)],
      ["Mode ›", () => stepMode(settings, modes, 1)],
      ["Waits", () => app.store.set({ waits: !waits })],
      ["Critical path", () => app.store.set({ criticalPath: !criticalPath })],
      ["Leave", this.actions.leave],
    ];
  }
}
