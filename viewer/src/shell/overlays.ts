/** The switches for waits and the critical path, and the files behind them. */
import { h, press, swatch, toggle } from "../core/dom";
import { messageOf } from "../core/format";
import type { State } from "../core/state";
import type { App } from "../app/view";
import { absolute } from "../data/client";
import type { fileQueries } from "../data/files";

export class Overlays {
  readonly element: HTMLElement;
  private readonly marks = [swatch(""), swatch("")];
  private readonly switches: HTMLElement[];
  /** By the index of the file. */
  private readonly opening = new Map<number, Promise<number | null>>();
  private readonly opened = new Map<number, number>();

  constructor(private readonly app: App) {
    const { store } = app;
    this.marks[1].classList.add("stroke");
    this.switches = [
      toggle("Waits", () => store.set({ waits: !store.state.waits }), this.marks[0], "Waits"),
      toggle(
        "Critical path",
        () => store.set({ criticalPath: !store.state.criticalPath }),
        this.marks[1],
        "Critical path",
      ),
    ];
    this.element = h("div", "overlays", ...this.switches);
    this.element.hidden = !app.files.some(
      (file) => file.kind === "trace" && file.info && file.overlayUrl,
    );
  }

  of(index: number): number | null {
    const { waits, criticalPath } = this.app.store.state;
    if (!waits && !criticalPath) return null;
    void this.open(index);
    return this.opened.get(index) ?? null;
  }

  open(index: number): Promise<number | null> {
    const opening = this.opening.get(index) ?? this.app.data.track(this.load(index));
    this.opening.set(index, opening);
    return opening;
  }

  draw(state: State): void {
    press(this.switches[0], state.waits);
    press(this.switches[1], state.criticalPath);
    this.marks[0].style.background = this.app.colours.waits;
    this.marks[1].style.background = this.app.colours.criticalPath;
  }

  private async load(index: number): Promise<number | null> {
    const { app } = this;
    const { overlayUrl, offset, name, kind } = app.files[index];
    if (!overlayUrl || kind !== "trace") return null;
    const [id, file] = [`overlay ${index}`, app.files.length + index];
    const { open } = app.data.queries<typeof fileQueries>("files");
    app.notice(id, `Finding the waits and the critical path of ${name}…`);
    try {
      await app.connection.persist(() =>
        open({ file, place: { url: absolute(overlayUrl) }, offset }),
      );
      this.opened.set(index, file);
      app.notice(id, null);
    } catch (error) {
      app.notice(id, `The waits of ${name} cannot be shown. ${messageOf(error)}`, "error");
    }
    app.redraw();
    return this.opened.get(index) ?? null;
  }
}
