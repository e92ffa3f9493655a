/** The space tab as the shell knows it. The rest is `space.js`, loaded when the tab is first shown. */
import "./space.css";
import { fill, h } from "../core/dom";
import { messageOf } from "../core/format";
import type { App, View, ViewDefinition } from "../app/view";
import { requestJson } from "../data/bytes";
import { absolute } from "../data/client";
import { busiestMoment } from "../app/shares";
import { timelineView } from "../timeline/view";
import { subjectsOf } from "./cells";
import type * as Bundle from "./view";

const HELP = [
  ["Drag", "Turn the model"],
  ["Shift + drag", "Move it; so does the right button"],
  ["Wheel", "Come closer or step back"],
  ["Click", "Select a rank; with Shift, a range"],
  ["J  K", "Select the next or the previous rank"],
  ["Double-click", "Show the rank in the timeline"],
  ["X  Y  Z", "Look along an axis; with Shift, the other way"],
  ["Q  E", "Roll"],
  ["R", "Reset the camera"],
  ["M", "Next colour mode; with Shift, the one before"],
  ["V", "Split the view"],
  ["T", "Show the timeline below"],
] as const;

/** At the first tick nothing runs yet, so a cursor that still lies there goes where there is most to see. */
async function leaveStart(app: App): Promise<void> {
  const { store } = app;
  const unmoved = (): boolean => store.state.cursor === store.extent.begin && !store.state.playing;
  if (!unmoved()) return;
  const span = store.state.range ?? store.state.window;
  const cursor = await busiestMoment(app, subjectsOf(app.files)[0].index, span);
  if (unmoved()) store.set({ cursor });
}

let failures = 0;

/** A browser remembers that an import failed, so each attempt has an address of its own. */
async function loadBundle(): Promise<typeof Bundle> {
  const url = absolute(failures > 0 ? `space.js?attempt=${failures}` : "space.js");
  try {
    return (await import(url)) as typeof Bundle;
  } catch (error) {
    failures++;
    // It throws the reason if that is a lost server.
    await requestJson("manifest.json");
    throw error;
  }
}

function create(root: HTMLElement, app: App): View {
  let view: Bundle.Space | null = null;
  const load = async (): Promise<void> => {
    try {
      const [{ Space }] = await Promise.all([
        app.connection.persist(loadBundle),
        app.connection.persist(() => leaveStart(app)),
      ]);
      view = new Space(root, app, timelineView);
    } catch (error) {
      fill(root, h("p", "empty error", `The space view cannot start. ${messageOf(error)}`));
    }
    app.redraw();
  };
  void app.data.track(load());
  return {
    draw: (state) => view?.draw(state),
    key: (event) => view?.key(event) ?? false,
    stalled: () => view?.stalled() ?? false,
    invalidate: () => view?.invalidate(),
    hide: () => view?.hide(),
  };
}

export const spaceView: ViewDefinition = {
  id: "space",
  label: "Space",
  timed: true,
  help: HELP,
  available: (files) => subjectsOf(files).length > 0,
  create,
};
