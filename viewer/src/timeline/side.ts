/** The parts that the panels beside the timeline are made of. */
import { button, type Child, h, icon } from "../core/dom";
import type { Store } from "../core/state";
import { type Span, widened } from "../core/time";

export function entry(label: Child[], value: string, onClick: () => void): HTMLElement {
  const element = button("", onClick, h("span", "", ...label), h("span", "", value));
  element.title = element.firstChild?.textContent ?? "";
  element.ariaLabel = null;
  element.className = "entry";
  return element;
}

export function panelHeader(
  store: Store,
  title: Child[],
  zoomTo: Span | null,
  close: () => void,
): HTMLElement {
  const zoom = (span: Span): void => store.jump(() => store.set({ window: widened(span, 0.1) }));
  return h(
    "header",
    "",
    h("h2", "", ...title),
    zoomTo && button("Zoom to it", () => zoom(zoomTo), icon("fit")),
    button("Close", close, icon("close")),
  );
}

/** Whether any of `inputs` differs from what it was the last time. */
export class Changes {
  private last: unknown[] = [];

  in(...inputs: unknown[]): boolean {
    const changed = inputs.some((input, i) => input !== this.last[i]);
    this.last = inputs;
    return changed;
  }
}
