/** The keys that work in every view, and the help that lists them. */
import { button, h, icon } from "../core/dom";
import { pan, PAN_STEP, seek, zoom, ZOOM_STEP } from "../core/navigate";
import type { Store } from "../core/state";
import { length, widened } from "../core/time";
import type { ViewDefinition } from "../app/view";
import type { Player } from "../app/player";

const STEPS_IN_WINDOW = 200n;

const TIME_HELP = [
  ["W  S", "Zoom in and out"],
  ["A  D", "Pan left and right"],
  ["F", "Fit the selected time, or the whole run"],
  ["0", "See the whole run"],
  ["Space", "Play or pause; a selected time loops"],
  ["←  →", "Step the cursor; ten steps with Shift"],
] as const;

const PAGE_HELP = [
  ["Esc", "Leave a field, or clear the selection"],
  ["Back", "The browser's Back undoes a jump"],
  ["1 … 9", "Choose a tab"],
  ["?", "This help"],
] as const;

/** True if the key has a meaning. */
export function timeKey(event: KeyboardEvent, store: Store, player: Player): boolean {
  const { cursor, window, range } = store.state;
  const step = (length(window) / STEPS_IN_WINDOW) * (event.shiftKey ? 10n : 1n);
  const actions: Partial<Record<string, () => void>> = {
    w: () => zoom(store, 1 / ZOOM_STEP),
    s: () => zoom(store, ZOOM_STEP),
    a: () => pan(store, -PAN_STEP),
    d: () => pan(store, PAN_STEP),
    f: () => store.set({ window: range ? widened(range, 0.05) : store.extent }),
    0: () => store.set({ window: store.extent }),
    " ": () => player.toggle(),
    arrowleft: () => seek(store, cursor - step),
    arrowright: () => seek(store, cursor + step),
  };
  const action = actions[event.key.toLowerCase()];
  action?.();
  return action !== undefined;
}

const FIELDS = "textarea, select, input:not([type=checkbox])";

/** Whether the key belongs to the browser, to a dialog, or to the control that has the focus. */
export function isTaken(event: KeyboardEvent): boolean {
  const target = event.target as Element;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))
    return true;
  if (event.key === "Escape") return false;
  const pressing = event.key === " " || event.key === "Enter";
  return target.matches(FIELDS) || (pressing && target.matches("button, summary, input, a"));
}

/** Esc undoes one thing at a time, and these come first. True if there was one. */
export function leaveControl({ target }: KeyboardEvent): boolean {
  const menu = document.querySelector<HTMLDetailsElement>(".menu[open]");
  if (menu) {
    menu.open = false;
    if (menu.contains(target as Node)) menu.querySelector("summary")?.focus();
    return true;
  }
  if (!(target instanceof HTMLElement) || !target.matches(FIELDS)) return false;
  if (target instanceof HTMLInputElement && target.type === "search") {
    target.value = "";
    target.dispatchEvent(new Event("input"));
  }
  target.blur();
  return true;
}

export function showHelp(view: ViewDefinition): void {
  const part = (title: string, pairs: ViewDefinition["help"]): HTMLElement | false =>
    pairs.length > 0 &&
    h(
      "section",
      "",
      h("h3", "", title),
      h(
        "dl",
        "",
        ...pairs.flatMap(([keys, effect]) => [
          h("dt", "", h("kbd", "", keys)),
          h("dd", "", effect),
        ]),
      ),
    );
  const dialog: HTMLDialogElement = h(
    "dialog",
    "help",
    h(
      "header",
      "",
      h("h2", "", "Keys and gestures"),
      button("Close", () => dialog.close(), icon("close")),
    ),
    h(
      "div",
      "",
      part(view.label, view.help),
      part("Everywhere", [...(view.timed ? TIME_HELP : []), ...PAGE_HELP]),
    ),
    h(
      "p",
      "",
      "The address holds the view: copy it to share what you see. Drop a .pv3dbin file on the page to open it.",
    ),
  );
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("keydown", (event) => {
    if (event.key !== "?") return;
    event.stopPropagation();
    dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
}
