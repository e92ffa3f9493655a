/** The line that stands above a preview while the server converts the whole run. */
import type { Connection } from "../app/connection";
import { fill, h } from "../core/dom";
import { type Inputs, servedInputs } from "./inputs";

const POLL_MS = 250;

export class Arrival {
  readonly element: HTMLElement;
  private readonly label: string;
  private readonly stage = h("span");
  private readonly bar = h("progress");
  private readonly firstAddress = location.href;
  private touched = false;

  constructor(preview: Inputs) {
    const parts = preview.files.flatMap(({ name, part }) =>
      part === null ? [] : preview.files.length > 1 ? `${name}: ${part}` : part,
    );
    this.label = `This is only a part: ${parts.join("; ")}, without messages.`;
    const text = `${this.label} The whole run and its findings follow by themselves.`;
    this.element = h(
      "div",
      "notice arrival",
      h("span", "", text),
      h("label", "", this.stage, this.bar),
    );
    this.element.role = "status";
    this.element.ariaBusy = "true";
    this.show(preview);
  }

  /** Follows the server's progress, and gives the whole run once it is there. */
  async whole(connection: Connection, signal: AbortSignal): Promise<Inputs> {
    for (const type of ["pointerdown", "wheel", "keydown", "hashchange"])
      addEventListener(type, () => (this.touched = true), { signal, capture: true });
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      const inputs = await connection.persist(() => servedInputs(signal));
      if (!inputs.progress) return inputs;
      this.show(inputs);
    }
  }

  /** A link may point beyond the part. It is followed again, unless the user has moved on. */
  restoreLink(): void {
    if (!this.touched) history.replaceState(null, "", this.firstAddress);
  }

  /** The whole run will not come. */
  fail(): void {
    this.element.ariaBusy = null;
    fill(this.element, h("span", "", this.label));
  }

  private show({ progress }: Inputs): void {
    this.stage.textContent = progress?.stage ?? "";
    this.bar.value = progress?.fraction ?? 1;
  }
}
