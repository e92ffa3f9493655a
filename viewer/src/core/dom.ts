/** Builds elements. Strings always become text nodes, so no name from a trace is read as markup. */

export type Child = Node | string | null | false;

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

const CONTROLS = "button, select, input, summary, [tabindex]";

/** Like `fill`, but if a control in `element` has the focus, its successor gets it. */
export function refill(element: HTMLElement, ...children: Child[]): void {
  const controls = (): HTMLElement[] => [...element.querySelectorAll<HTMLElement>(CONTROLS)];
  const nameOf = (control: Element): string | null => control.ariaLabel ?? control.textContent;
  const before = controls();
  const place = before.findIndex((control) => control === document.activeElement);
  fill(element, ...children);
  if (place < 0) return;
  const after = controls();
  const namesakes = after.filter((control) => nameOf(control) === nameOf(before[place]));
  const successor =
    namesakes.length === 1 ? namesakes[0] : after.at(Math.min(place, after.length - 1));
  successor?.focus({ preventScroll: true });
}

/** Makes an element that is no button act as one, for the mouse and the keyboard. */
export function pressable<Kind extends HTMLElement>(element: Kind, onPress: () => void): Kind {
  element.tabIndex = 0;
  element.addEventListener("click", (event) => {
    if (event.detail > 0) element.blur();
    onPress();
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    event.stopPropagation();
    onPress();
  });
  return element;
}

/** A rounded figure that shows the exact one when pointed at. */
export function rounded(text: string, exact: string): HTMLElement {
  return Object.assign(h("span", "", text), { title: exact });
}

/** `label` names the button for screen readers and as its tooltip; `content` defaults to it. */
export function button(label: string, onClick: () => void, ...content: Child[]): HTMLButtonElement {
  const element = h("button", "", ...(content.length ? content : [label]));
  element.type = "button";
  if (content.length) element.title = element.ariaLabel = label;
  element.addEventListener("click", (event) => {
    // After a mouse click the space bar should play, not press the button again.
    if (event.detail > 0) element.blur();
    onClick();
  });
  return element;
}

/** `options` are pairs of value and text. */
export function select(
  label: string,
  options: readonly (readonly [string, string])[],
  onChange: (value: string) => void,
): HTMLSelectElement {
  const element = h("select", "", ...options.map(([value, text]) => new Option(text, value)));
  element.title = element.ariaLabel = label;
  let byMouse = false;
  element.addEventListener("pointerdown", () => (byMouse = true));
  element.addEventListener("keydown", () => (byMouse = false));
  element.addEventListener("change", () => {
    if (byMouse) element.blur();
    onChange(element.value);
  });
  return element;
}

export function swatch(colour: string): HTMLElement {
  const element = h("i", "swatch");
  element.style.background = colour;
  return element;
}

/** A list of names and values. */
export function facts(pairs: readonly (readonly [string, Child])[]): HTMLElement {
  return h(
    "dl",
    "facts",
    ...pairs.flatMap(([name, value]) => [h("dt", "", name), h("dd", "", value)]),
  );
}

/** Outlines on a grid of 16 by 16. */
const ICONS = {
  play: "M4.5 2.5v11l9-5.5z",
  pause: "M5 3v10M11 3v10",
  previous: "M10 3.5 5.5 8l4.5 4.5",
  next: "M6 3.5 10.5 8 6 12.5",
  close: "M4 4l8 8M12 4l-8 8",
  fit: "M2 6V2.5h4M14 6V2.5h-4M2 10v3.5h4M14 10v3.5h-4",
  theme: "M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7z",
  open: "M1.5 3.5h4.5l1.5 2h7v7.5h-13z",
  help: "M5.5 5.8a2.5 2.5 0 1 1 3.8 2.1C8.4 8.4 8 9 8 10M8 12.8v.2",
  picture: "M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3 14 14",
  logo: "M2 3.5h3m3 0h6M2 8h5.5m3 0H14M2 12.5h8m3 0h1",
} as const;

export function icon(name: keyof typeof ICONS): SVGElement {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.classList.add("icon");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/** Sizes a canvas to its box at the screen's density, clears it, and scales it to CSS pixels. */
export function paintOn(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
): CanvasRenderingContext2D {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser cannot draw on a canvas.");
  const [wide, high] = [
    Math.round(width * devicePixelRatio),
    Math.round(height * devicePixelRatio),
  ];
  if (canvas.width !== wide || canvas.height !== high) [canvas.width, canvas.height] = [wide, high];
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** Offers `content` to the user as a file. */
export function download(name: string, content: Blob): void {
  const link = h("a");
  link.download = name;
  link.href = URL.createObjectURL(content);
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Follows one drag from its `pointerdown` until the button is released. */
export function drag(
  start: PointerEvent,
  onMove: (event: PointerEvent) => void,
  onClick?: (event: PointerEvent) => void,
): void {
  const target = start.currentTarget as HTMLElement;
  const stop = new AbortController();
  let moved = false;
  target.setPointerCapture(start.pointerId);
  target.addEventListener(
    "pointermove",
    (event) => {
      moved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > 3;
      if (moved) onMove(event);
    },
    stop,
  );
  target.addEventListener(
    "pointerup",
    (event) => {
      if (!moved) onClick?.(event);
    },
    stop,
  );
  target.addEventListener(
    "lostpointercapture",
    () => {
      stop.abort();
    },
    stop,
  );
}

/** The factor by which a turn of the wheel should scale a span. */
export function wheelFactor(event: WheelEvent): number {
  const pixels =
    (event.deltaY || event.deltaX) * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  return Math.exp(Math.max(-300, Math.min(300, pixels)) * 0.0025);
}

/** An element's size in CSS pixels, kept up to date without making the browser lay out the page. */
export class Size {
  width = 0;
  height = 0;

  constructor(element: Element, onChange: () => void) {
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      onChange();
    }).observe(element);
  }
}

/** A button that is on or off. Show its state with `press`. */
export function toggle(label: string, onClick: () => void, ...content: Child[]): HTMLButtonElement {
  const element = button(label, onClick, ...content);
  element.classList.add("toggle");
  return element;
}

export function press(element: HTMLElement, on: boolean): void {
  if (element.ariaPressed !== String(on)) element.ariaPressed = String(on);
}
