/** The page's ways to speak: lines above the view, and the tooltip. */
import { button, type Child, fill, h, icon } from "../core/dom";

export class Notices {
  readonly element = h("div", "notices");
  private readonly shown = new Map<string, { text: string; line: HTMLElement }>();

  /** A `lasting` line cannot be dismissed. */
  set(id: string, text: string | null, level: string, lasting = false): void {
    const last = this.shown.get(id);
    if ((last?.text ?? null) === text) return;
    last?.line.remove();
    this.shown.delete(id);
    if (text === null) return;
    const line = h("div", `notice ${level}`, h("span", "", text));
    line.role = level === "info" ? "status" : "alert";
    if (!lasting) line.append(button("Dismiss", () => line.remove(), icon("close")));
    this.shown.set(id, { text, line });
    this.element.append(line);
  }
}

const POINTER_GAP = 14;

export class Tooltip {
  readonly element = h("div", "tooltip");

  constructor() {
    this.element.hidden = true;
  }

  show(at: { clientX: number; clientY: number } | null, content: Child[]): void {
    const { element } = this;
    element.hidden = at === null;
    if (!at) return;
    fill(element, ...content);
    const beside = (pointer: number, size: number, room: number): number =>
      pointer + POINTER_GAP + size < room
        ? pointer + POINTER_GAP
        : Math.max(0, pointer - POINTER_GAP - size);
    const [x, y] = [
      beside(at.clientX, element.offsetWidth, innerWidth),
      beside(at.clientY, element.offsetHeight, innerHeight),
    ];
    element.style.translate = `${x}px ${y}px`;
  }
}
