/** What is drawn over a file's lanes: the selection, the picked call and its launch, and the scroll bar. */
import type { Span } from "../core/time";
import type { Picked } from "./call-panel";
import { FRAME_HEIGHT } from "./layout";
import type { Pane } from "./pane";
import { clipped, type Scene } from "./scene";

/** A mark on lanes thinner than a pixel must still be seen. */
const THINNEST_MARK = 3;

function thick([top, bottom]: [number, number]): [number, number] {
  const extra = Math.max(0, THINNEST_MARK - (bottom - top)) / 2;
  return [top - extra, bottom + extra];
}

export function drawMarks(scene: Scene, { file, scale }: Pane, picked: Picked | null): void {
  const { ink, colours, time, state } = scene;
  const across = (span: Span): [number, number] =>
    thick([
      Math.max(time.left - 4, time.x(span.begin)),
      Math.min(time.right + 4, time.x(span.end)),
    ]);
  const rows =
    state.rows?.file === file.index
      ? scale.ofRows(state.rows.begin, state.rows.end).map(thick)
      : null;
  const visible = (span: Span): boolean =>
    span.end >= time.window.begin && span.begin <= time.window.end;
  const end = Math.min(scale.bottom, scale.y(scale.lanes.count));

  clipped(scene, { left: 0, right: time.left, top: scale.top, bottom: scale.bottom }, () => {
    for (const [top, bottom] of rows ?? []) {
      ink.fillStyle = colours.accent + "30";
      ink.fillRect(22, top, time.left - 22, bottom - top);
      ink.fillStyle = colours.accent;
      ink.fillRect(time.left - 4, top, 3, bottom - top);
    }
  });

  clipped(scene, { left: time.left, right: time.right, top: scale.top, bottom: end }, () => {
    ink.lineWidth = 1.5;
    ink.strokeStyle = colours.accent;
    if (state.range && visible(state.range) && (rows ?? !state.rows)) {
      const [left, right] = across(state.range);
      ink.fillStyle = colours.accent + "1a";
      for (const [top, bottom] of rows ?? [[scale.top - 2, end + 2]]) {
        ink.fillRect(left, top, right - left, bottom - top);
        ink.strokeRect(left, top, right - left, bottom - top);
      }
    } else if (rows && !picked)
      for (const [top, bottom] of rows)
        ink.strokeRect(time.left - 2, top, time.width + 4, bottom - top);

    if (picked?.pick.file !== file.index || !visible(picked.span)) return;
    const { row, depth } = picked.pick;
    const opening =
      depth < Infinity
        ? scale.openings.find(({ lane }) => lane === scale.lanes.ofRow[row])
        : undefined;
    const frameTop = opening ? scale.stackTop(opening) + depth * FRAME_HEIGHT : 0;
    const [top, bottom] = opening ? [frameTop, frameTop + FRAME_HEIGHT] : thick(scale.ofRow(row));
    const [left, right] = across(picked.span);
    const outline = new Path2D();
    outline.rect(left, top, right - left, bottom - top - 1);
    if (picked.launch) {
      const [x, y] = [
        time.x(picked.launch.time),
        scale.ofRow(picked.launch.row)[0] + scale.laneHeight / 2,
      ];
      // A launch far outside the window gets a line that leaves it at the edge.
      const from = Math.max(time.left - 4, Math.min(time.right + 4, x));
      outline.moveTo(left, (top + bottom) / 2);
      outline.lineTo(from, y);
      if (from === x) outline.arc(x, y, 2, 0, 2 * Math.PI);
    }
    for (const [width, colour] of [
      [4, colours.panel],
      [2, colours.text],
    ] as const) {
      [ink.lineWidth, ink.strokeStyle] = [width, colour];
      ink.stroke(outline);
    }
  });

  if (scale.overflow < 1) return;
  const size = Math.max(16, scale.height ** 2 / (scale.height + scale.overflow));
  ink.fillStyle = colours.muted + "90";
  ink.beginPath();
  ink.roundRect(
    time.right + 5,
    scale.top + (scale.scrolled / scale.overflow) * (scale.height - size),
    4,
    size,
    2,
  );
  ink.fill();
}
