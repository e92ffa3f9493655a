/** The settings at the side of the view. */
import { button, type Child, h } from "../core/dom";
import { formatDuration } from "../core/format";
import { classNames, parseCutOffs, quantityKindOf, RAMPS } from "./colouring";
import { AXIS_ORDERS, CUT_KEYS, type Director, HARDWARE, UNCUT } from "./director";
import { check, choice, field, input, slider, text, type TextRule } from "./fields";
import { nodeExtents } from "./layouts/box";
import { nodeReader } from "./layouts/choose";
import { type Colouring, MODES } from "./modes";
import { AXIS_VIEWS, setPose } from "./pose";
import { parseQuantity, parseSizes, type QuantityKind, type Settings } from "./settings";
import type { Shot } from "./shot";

const MOST_COLOUR_INPUTS = 17;
const AXES = ["width", "height", "depth"];

function quantity(
  usual: string,
  example: string,
  least: number,
  kind: QuantityKind = "amount",
): TextRule {
  return {
    usual,
    example,
    parse: (typed) => ((parseQuantity(typed, kind) ?? NaN) >= least ? typed : null),
  };
}

export function sizes(usual: string): TextRule {
  return { usual, parse: parseSizes, example: "whole numbers such as 12x6" };
}

function section(title: string, ...content: Child[]): HTMLElement {
  return h("section", "", h("h2", "", title), ...content);
}

function colourInputs(settings: Settings, colouring: Colouring): HTMLElement {
  const names = classNames(colouring);
  const inputs = colouring.colours.map((colour, i) => {
    const label = names[i] || `Colour ${i + 1}`;
    const put = (): void =>
      settings.put({ colours: inputs.map(({ value }) => value.slice(1)).join("~") });
    return Object.assign(input("color", label, colour, put), { title: label });
  });
  const reset =
    settings.text("colours") !== "" && button("Reset", () => settings.put({ colours: "" }));
  return h("div", "field", h("span", "", "Colours"), h("div", "row", ...inputs, reset));
}

function rampFields(settings: Settings, { scale, mode }: Colouring): Child[] {
  const kind = quantityKindOf(mode);
  const limit = (other: "low" | "high"): TextRule => ({
    usual: "auto",
    example: `${kind === "time" ? "a time such as 3 ms" : "a number such as 2.5 or 4G"}, ${other === "low" ? "above the low" : "below the high"} end`,
    parse(typed) {
      const [value, bound] = [parseQuantity(typed, kind), settings.quantity(other, kind)];
      return value === null ||
        (bound !== null && (other === "low" ? value <= bound : value >= bound))
        ? null
        : value;
    },
  });
  const ramps = Object.entries(RAMPS).map(([name, { label }]) => [name, label] as const);
  return [
    field(
      "Scale",
      choice(settings, "scale", "Scale", [
        ["run", "From zero"],
        ["frame", "Fit each frame"],
        ["percentile", "Percentiles"],
      ]),
    ),
    scale !== "percentile" &&
      field(
        "Range",
        text(settings, "low", "Low end", limit("high")),
        text(settings, "high", "High end", limit("low")),
      ),
    field(
      "Ramp",
      choice(settings, "ramp", "Ramp", ramps, (ramp) => settings.put({ ramp, colours: "" })),
    ),
    field(
      "Cut-offs, %",
      text(settings, "cuts", "Cut-offs", {
        usual: "75, 50, 25",
        parse: parseCutOffs,
        example: "three falling percentages such as 90, 60, 30",
      }),
    ),
  ];
}

function colourFields(settings: Settings, colouring: Colouring): Child[] {
  const { mode } = colouring;
  const { ramp, subject } = MODES[mode];
  const outside = [
    ["hold", "Hold the last colour"],
    ["blend", "Blend to the next"],
    ["blank", "No value"],
  ] as const;
  return [
    mode === "work" &&
      field(
        "Window",
        text(
          settings,
          "window",
          "Window",
          quantity(formatDuration(colouring.window), "a time such as 1 ms", 1e-15, "time"),
        ),
      ),
    mode === "iteration" &&
      field("Cycle", text(settings, "cycle", "Cycle", quantity("5", "a number from 2 to 7", 2))),
    mode === "hardware" &&
      field(
        "Ranks in a run",
        text(settings, "run", "Ranks in a run", quantity("by node", "a number such as 18", 1)),
      ),
    (mode === "mpi" || mode === "class") && check(settings, "fade", "Deepen over the call"),
    ["late-calls", "late-gaps", "call-column"].includes(mode) &&
      field(
        "Match ranks by",
        choice(settings, "match", "Match ranks by", [
          ["auto", "What lines up"],
          ["calls", "MPI calls"],
          ["waits", "Waits"],
        ]),
      ),
    !!subject &&
      field(`Between ${subject}s`, choice(settings, "outside", `Between ${subject}s`, outside)),
    ...(ramp ? rampFields(settings, colouring) : []),
    colouring.colours.length <= MOST_COLOUR_INPUTS && colourInputs(settings, colouring),
  ];
}

function boxFields({ settings, app }: Director, { layout, rows, cells }: Shot): Child[] {
  const { slots } = layout;
  if (!slots) return [];
  const orders = AXIS_ORDERS.map(
    (order) =>
      [order, [...order].map((letter) => AXES[AXIS_ORDERS[0].indexOf(letter)]).join(", ")] as const,
  );
  const fromTrace = (): void => {
    const extents = nodeExtents(slots, nodeReader(rows, cells));
    app.notice(
      "space",
      extents
        ? null
        : "The nodes are not equal blocks of this layout. The colour mode Hardware shows them.",
    );
    if (extents)
      settings.put({ node: extents.slice(0, layout.shape === "flat" ? 2 : 3).join("x") });
  };
  const spacing = (node: string, socket: string, numa: string) => () =>
    settings.put({ node, socket, numa });
  return [
    field(
      "Indices run along",
      choice(settings, "axes", "Order of axes", orders, (axes) => settings.put({ ...UNCUT, axes })),
    ),
    ...HARDWARE.map(({ key, label, gap }) =>
      field(
        label,
        text(settings, key, `${label} extent`, sizes("cells")),
        text(
          settings,
          `${key}gap`,
          `${label} gap`,
          quantity(`gap ${gap}`, "a number of cells such as 0.5", 0),
        ),
      ),
    ),
    h(
      "div",
      "row",
      button("Nodes from the trace", fromTrace),
      button("72 cores", spacing("12x6", "6x6", "6x3")),
      button("None", spacing("", "", "")),
    ),
  ];
}

function cutFields(settings: Settings, { layout, look }: Shot): Child[] {
  return layout.planes.map(({ length }, axis) => {
    const name = AXES[axis];
    const ends = ["First", "Last"].map((end, i) =>
      slider(`${end} plane in ${name}`, [0, length - 1], look.cuts[axis][i], (plane) => {
        const other = ends[1 - i];
        if (i === 0 ? plane > other.valueAsNumber : plane < other.valueAsNumber)
          other.valueAsNumber = plane;
        settings.putNumbers(
          CUT_KEYS[axis],
          ends.map(({ valueAsNumber }) => valueAsNumber),
        );
      }),
    );
    return length > 1 && field(name[0].toUpperCase() + name.slice(1), ...ends);
  });
}

function lookFields(settings: Settings, { look, layout }: Shot): Child[] {
  const light = ["Light from the side", "Light from above"].map((label, i) =>
    slider(label, [-90, 90], look.light[i], () =>
      settings.putNumbers(
        "light",
        light.map(({ valueAsNumber }) => valueAsNumber),
      ),
    ),
  );
  return [
    h(
      "div",
      "row",
      ...Object.entries(AXIS_VIEWS).map(([name, pose]) =>
        button(name, () => setPose(settings, pose)),
      ),
    ),
    check(settings, "relief", layout.shape === "solid" ? "See through" : "Relief", look.relief),
    check(settings, "outlines", "Outlines"),
    check(settings, "legend", "Legend", look.legend),
    field("Light", ...light),
    field(
      "Background",
      input("color", "Background", look.background, (colour) =>
        settings.put({ background: colour.slice(1) }),
      ),
      settings.text("background") !== "" && button("Reset", () => settings.put({ background: "" })),
    ),
  ];
}

export function panelFor(director: Director, shot: Shot): Child[] {
  const { settings } = director;
  const { colourings } = director.request();
  const titles = colourings.length > 1 ? ["Colour, left", "Colour, right"] : ["Colour"];
  const box = boxFields(director, shot);
  return [
    ...settings.panes.map((pane, i) => section(titles[i], ...colourFields(pane, colourings[i]))),
    section("Cut planes", ...cutFields(settings, shot)),
    section("Look", ...lookFields(settings, shot)),
    box.length > 0 && section("Axes and hardware", ...box),
    section(
      "Playing",
      field(
        "Skip quiet over",
        text(
          settings,
          "skip",
          "Skip quiet stretches over",
          quantity("never", "a time such as 5 s", 0, "time"),
        ),
      ),
      check(settings, "thorough", "Read more for each frame"),
    ),
  ];
}
