/** The panel beside the timeline: the cause of a wait, the picked call, and the selection. */
import { h } from "../core/dom";
import type { State } from "../core/state";
import { CallPanel } from "./call-panel";
import { Cause } from "./cause";
import type { Pane } from "./pane";
import { ProfilePanel } from "./profile-panel";
import type { Services } from "./scene";
import type { Pick } from "./settings";

export class Details {
  readonly element: HTMLElement;
  readonly cause: Cause;
  readonly call: CallPanel;
  private readonly profiles: ProfilePanel[];
  private readonly sections: HTMLElement[];

  constructor(
    private readonly services: Services,
    panes: readonly Pane[],
    choose: (pick: Pick) => void,
  ) {
    this.cause = new Cause(services, panes, choose);
    this.call = new CallPanel(services, panes, {
      choose,
      showCause: (pick) => this.cause.follow(pick),
    });
    this.profiles = panes.map((pane) => new ProfilePanel(services, pane, panes.length > 1));
    this.sections = [this.cause, this.call, ...this.profiles].map(({ element }) => element);
    this.element = h("aside", "side details", ...this.sections);
    this.element.hidden = true;
  }

  draw(state: State): void {
    this.element.classList.toggle("by-function", this.services.settings.byFunction);
    this.cause.draw();
    this.call.draw();
    for (const profile of this.profiles) profile.draw(state);
    this.element.hidden = this.sections.every(({ hidden }) => hidden);
  }
}
