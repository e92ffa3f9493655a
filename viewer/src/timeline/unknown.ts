/** Marks what is not known: a damaged or absent row, a call's guessed end, lanes that did not load. */
import type { FileInfo } from "../data/model";
import type { LaneScale, Rect } from "./layout";
import type { LanePicture } from "./queries/pictures";
import { clipped, font, type InkScene } from "./scene";

const STRIPE_SPACING = 7;
/** A damaged row must be seen among thousands. */
const THINNEST = 2;
const LABEL = { width: 90, height: 13 };

function hatch(scene: InkScene, area: Path2D, bounds: Rect, colour: string): void {
  const { ink } = scene;
  const height = bounds.bottom - bounds.top;
  clipped(scene, bounds, () => {
    ink.clip(area);
    ink.fillStyle = colour + "22";
    ink.fill(area);
    ink.beginPath();
    for (let x = bounds.left - height; x < bounds.right; x += STRIPE_SPACING) {
      ink.moveTo(x, bounds.bottom);
      ink.lineTo(x + height, bounds.top);
    }
    [ink.lineWidth, ink.strokeStyle] = [1, colour + "99"];
    ink.stroke();
  });
}

function label(scene: InkScene, text: string, x: number, y: number): void {
  const { ink, colours } = scene;
  ink.font = font(scene, 11, 600);
  [ink.textAlign, ink.textBaseline, ink.fillStyle] = ["left", "middle", colours.panel];
  ink.fillRect(x + 4, y - LABEL.height / 2, ink.measureText(text).width + 8, LABEL.height);
  ink.fillStyle = colours.text;
  ink.fillText(text, x + 8, y);
}

export function drawNotLoaded(scene: InkScene, area: Rect): void {
  const all = new Path2D();
  all.rect(area.left, area.top, area.right - area.left, area.bottom - area.top);
  hatch(scene, all, area, scene.colours.muted);
  label(scene, "Not loaded", area.left, (area.top + area.bottom) / 2);
}

export function drawLost(scene: InkScene, { gaps }: FileInfo, scale: LaneScale, area: Rect): void {
  if (gaps.lost.size === 0) return;
  const { lanes, laneHeight } = scale;
  const [damaged, absent] = [new Path2D(), new Path2D()];
  const labels: [string, number, number][] = [];
  let bottom = -Infinity;
  for (const [row, from] of gaps.lost) {
    const lane = lanes.ofRow[row];
    const left = Math.max(area.left, scene.time.x(from));
    if (lane < scale.first || lane >= scale.end || left >= area.right) continue;
    // In a lane of several rows, only this row's part of the height is unknown.
    const height = laneHeight / (lanes.endRow[lane] - lanes.firstRow[lane]);
    const top = scale.y(lane) + (row - lanes.firstRow[lane]) * height;
    if (top < bottom && top + height > bottom - THINNEST && height < THINNEST) continue;
    bottom = top + Math.max(THINNEST, height);
    const isAbsent = gaps.absent.has(row);
    (isAbsent ? absent : damaged).rect(left, top, area.right - left, bottom - top);
    if (height >= LABEL.height && area.right - left > LABEL.width)
      labels.push([isAbsent ? "Not recorded" : "No data", left, top + height / 2]);
  }
  if (gaps.lost.size > gaps.absent.size) hatch(scene, damaged, area, scene.colours.damage);
  if (gaps.absent.size > 0) hatch(scene, absent, area, scene.colours.muted);
  clipped(scene, area, () => labels.forEach((placed) => label(scene, ...placed)));
}

/** A torn edge where a call was cut off. */
export function drawGuessedEnds(
  scene: InkScene,
  { span, guessedEnds }: LanePicture,
  scale: LaneScale,
  area: Rect,
): void {
  if (guessedEnds.length === 0) return;
  const { ink, time } = scene;
  const [left, right] = [time.x(span.begin), time.x(span.end)];
  const edges = new Path2D();
  for (const [place, row] of guessedEnds) {
    const [x, [top, bottom]] = [left + place * (right - left) - 2, scale.ofRow(row)];
    edges.moveTo(x, top);
    for (let y = top + 3, side = -1; y < bottom + 3; y += 3, side = -side)
      edges.lineTo(x + 2 * side, Math.min(y, Math.max(bottom, top + THINNEST)));
  }
  [ink.lineWidth, ink.strokeStyle] = [1.5, scene.colours.damage];
  clipped(scene, area, () => ink.stroke(edges));
}
