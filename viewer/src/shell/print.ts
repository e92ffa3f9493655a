/** Makes the page ready for paper. A report flows over light pages; a picture is printed as it is on screen. */
import { h } from "../core/dom";
import { preparePrint } from "../report/print";

/**
 * Call it right after the view was drawn, for WebGL keeps its picture only until the browser shows it.
 * Canvases are printed as images, because Chromium would make the clear parts of one white.
 */
export function startPrinting(stage: HTMLElement, dark: boolean): void {
  const { dataset, style } = document.documentElement;
  dataset.theme = dark ? "dark" : "light";
  style.setProperty("--screen-width", String(innerWidth));
  style.setProperty("--screen-height", String(innerHeight));
  preparePrint();
  for (const canvas of stage.querySelectorAll<HTMLCanvasElement>(
    ".view:not([hidden]) :is(.plot, .scene) > canvas",
  ))
    canvas.after(Object.assign(h("img", "printed"), { src: canvas.toDataURL(), alt: "" }));
}

export function stopPrinting(stage: HTMLElement): void {
  for (const copy of stage.querySelectorAll(".printed")) copy.remove();
}
