// Finds times and lanes on the timeline's canvas.
import { pixels, rgb, settled } from "./browser.mjs";

export const CANVAS = "canvas.timeline";
export const AXIS = 26;
const RIGHT_MARGIN = 14;

/** The default palette in the light theme. */
export const COLOUR = {
  compute: "#b5d0ec",
  p2p: "#e2571b",
  collective: "#5d3a9b",
  openmp: "#12897b",
  io: "#f2c230",
  waits: "#c4004f",
  path: "#10151d",
  accent: "#2160d8",
  empty: "#ffffff",
};

/** Single calls of the group compute are shaded by their name. */
export const SHADED = 26;

export function mix(a, b, shareOfA) {
  return rgb(a).map((value, i) => value * shareOfA + rgb(b)[i] * (1 - shareOfA));
}

/** For a page that shows `lanes` lanes from `begin` to `end`, with labels `gutter` pixels wide and the first at `top`. */
export function timeline(page, { begin = 0, end, lanes, gutter = 104, top = AXIS }) {
  const place = async () => {
    const box = await page.locator(CANVAS).boundingBox();
    const laneHeight = Math.min(44, (box.height - top) / lanes);
    const x = (time) =>
      gutter + ((time - begin) / (end - begin)) * (box.width - gutter - RIGHT_MARGIN);
    return { box, x, y: (lane) => top + lane * laneHeight };
  };
  /** Lanes count with their fraction; -0.3 is on the axis. */
  const point = async (time, lane) => {
    await settled(page);
    const { box, x, y } = await place();
    return [box.x + x(time), box.y + y(lane)];
  };
  return {
    point,
    /** Takes a picture, and gives the colour at a time and lane in it. */
    async colours() {
      const { at } = await pixels(page, CANVAS);
      const { x, y } = await place();
      return (time, lane, below = 0) => at(x(time), y(lane) + below);
    },
    async hover(time, lane) {
      await page.mouse.move(...(await point(time, lane)));
      return textOf(page, ".tooltip");
    },
    async click(time, lane) {
      await page.mouse.click(...(await point(time, lane)));
    },
    async drag(from, to) {
      const [start, stop] = [await point(...from), await point(...to)];
      await page.mouse.move(...start);
      await page.mouse.down();
      await page.mouse.move(...stop, { steps: 2 });
      await page.mouse.up();
    },
  };
}

/** What an element says, with single spaces. */
export async function textOf(page, selector) {
  await settled(page);
  return (await page.locator(selector).innerText()).replace(/\s+/g, " ").trim();
}

/** The two ends of a span in the address. */
export function secondsOf(text) {
  return text.split("~").map(Number);
}
