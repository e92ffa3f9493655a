/** The time axis, with the selected time. */
import { formatDuration } from "../core/format";
import { decimalsFor, length, secondsText, type Time, toSeconds } from "../core/time";
import { AXIS_HEIGHT } from "./layout";
import { font, type InkScene } from "./scene";

const TICK_SPACING = 96;
/** So that a narrow axis still has two labels. */
const FEWEST_STEPS = 4;
/** Past this many digits, labels count from a time that is written once. */
const MOST_DIGITS = 6;
const UNITS = ["s", "ms", "µs", "ns", "ps"];

/** The least of 1, 2 and 5 times a power of ten that is `least` or more. */
export function roundStep(least: bigint): bigint {
  const power = 10n ** BigInt(least.toString().length - 1);
  return [power, 2n * power, 5n * power].find((step) => step >= least) ?? 10n * power;
}

function floorTo(time: Time, step: Time): Time {
  return time - (((time % step) + step) % step);
}

/** `time` in the unit that suits `largest`, with the decimals that `step` needs. */
function label(time: Time, step: Time, largest: Time): string {
  const power = Math.min(UNITS.length - 1, Math.ceil(decimalsFor(largest) / 3));
  const factor = 1000n ** BigInt(power);
  return `${secondsText(time * factor, decimalsFor(step * factor))} ${UNITS[power]}`;
}

export function drawAxis(scene: InkScene): void {
  const { ink, colours, time, state } = scene;
  const { window } = time;
  const step = roundStep(
    length(window) / BigInt(Math.max(FEWEST_STEPS, Math.floor(time.width / TICK_SPACING))),
  );
  const largest = window.end > -window.begin ? window.end : -window.begin;
  const base =
    largest / step >= 10 ** MOST_DIGITS
      ? floorTo(window.begin, 10n ** BigInt(step.toString().length + 1))
      : null;
  const left = state.range ? Math.max(time.left, time.x(state.range.begin)) : NaN;
  const right = state.range ? Math.min(time.right, time.x(state.range.end)) : NaN;
  const selected = left < right;
  ink.font = font(scene, 11);
  ink.textBaseline = "middle";
  ink.textAlign = "center";
  ink.fillStyle = colours.line;
  ink.fillRect(0, AXIS_HEIGHT - 1, time.right, 1);
  ink.fillStyle = colours.muted;
  const baseText = base === null ? "" : `${secondsText(base)} s`;
  const baseWidth = 10 + ink.measureText(baseText).width;
  for (let tick = floorTo(window.begin + step - 1n, step); tick <= window.end; tick += step) {
    const x = Math.round(time.x(tick));
    ink.fillRect(x, AXIS_HEIGHT - 6, 1, 5);
    if (x < time.right - 24 && (base === null || x > Math.max(time.left, baseWidth) + 36)) {
      ink.fillText(
        base === null
          ? label(tick, step, largest)
          : `+${label(tick - base, step, window.end - base)}`,
        x,
        12,
      );
    }
  }
  ink.textAlign = "left";
  ink.fillText(baseText, 10, 12);

  if (!selected || !state.range) return;
  ink.fillStyle = colours.accent;
  ink.fillRect(left, AXIS_HEIGHT - 4, right - left, 3);
  ink.beginPath();
  ink.roundRect((left + right) / 2 - 32, AXIS_HEIGHT - 5, 64, 15, 7);
  ink.fill();
  ink.fillStyle = colours.panel;
  ink.textAlign = "center";
  ink.fillText(formatDuration(toSeconds(length(state.range))), (left + right) / 2, AXIS_HEIGHT + 3);
}
