/** Labelled controls, each bound to one key of the settings. */
import { type Child, h, select } from "../core/dom";
import type { Settings } from "./settings";

export function field(label: string, ...controls: Child[]): HTMLElement {
  return h("label", "field", h("span", "", label), ...controls);
}

export function input(
  type: string,
  label: string,
  value: string,
  onChange: (value: string) => void,
): HTMLInputElement {
  const element = Object.assign(h("input"), { type, value, ariaLabel: label, spellcheck: false });
  element.addEventListener(type === "text" ? "change" : "input", () => onChange(element.value));
  return element;
}

/** The first option is the default. */
export function choice(
  settings: Settings,
  key: string,
  label: string,
  options: readonly (readonly [string, string])[],
  onChange = (value: string): void => settings.put({ [key]: value === options[0][0] ? "" : value }),
): HTMLSelectElement {
  const element = select(label, options, onChange);
  element.value = settings.choice(
    key,
    options.map(([value]) => value),
  );
  return element;
}

export interface TextRule {
  /** Shown while the field is empty. */
  readonly usual: string;
  /** Null refuses the text. */
  parse(text: string): unknown;
  /** Says what to type instead. */
  readonly example: string;
}

/** `resets` are other keys to put along with a new text. */
export function text(
  settings: Settings,
  key: string,
  label: string,
  rule: TextRule,
  resets: Readonly<Record<string, string>> = {},
): HTMLInputElement {
  const element = input("text", label, settings.text(key), (typed) => {
    const valid = !typed.trim() || rule.parse(typed) !== null;
    element.setCustomValidity(valid ? "" : `Type ${rule.example}.`);
    if (element.reportValidity()) settings.put({ ...resets, [key]: typed.trim() });
  });
  element.placeholder = rule.usual;
  return element;
}

export function check(
  settings: Settings,
  key: string,
  label: string,
  checked = settings.flag(key),
): HTMLElement {
  const element = input("checkbox", label, "", () =>
    settings.put({ [key]: element.checked ? "1" : "0" }),
  );
  element.checked = checked;
  return field(label, element);
}

export function slider(
  label: string,
  [min, max]: readonly number[],
  value: number,
  onChange: (value: number) => void,
): HTMLInputElement {
  const element = input("range", label, "", (typed) => onChange(Number(typed)));
  return Object.assign(element, { min, max }, { value });
}
