/** Everything that decides one picture, on screen or in a film. */
import type { Colours } from "../core/palette";
import type { Rows } from "../data/model";
import { threadName } from "../timeline/gutter";
import type { Cells } from "./cells";
import type { Layout } from "./layouts/layout";
import type { Frame } from "./modes";
import type { Pose } from "./pose";

export interface Look {
  /** Whether cells that stand out are higher, or in a cuboid larger. */
  readonly relief: boolean;
  readonly outlines: boolean;
  readonly legend: boolean;
  /** Degrees to the right of and above the viewer. */
  readonly light: readonly number[];
  readonly background: string;
  /** For each axis, the first and the last of the layout's planes that is shown. */
  readonly cuts: readonly (readonly number[])[];
}

export interface Shot {
  readonly title: string;
  readonly rows: Rows;
  readonly cells: Cells;
  readonly layout: Layout;
  readonly frame: Frame;
  readonly pose: Pose;
  readonly look: Look;
  readonly colours: Colours;
  /** Whether each group occurs in the run. */
  readonly groups: readonly boolean[];
  /** Decimals of the clock. */
  readonly decimals: number;
  /** The cells from the first up to the second. */
  readonly selected: readonly [number, number];
  /** -1 for none. */
  readonly hovered: number;
}

export function isShown({ layout, look }: Shot, cell: number): boolean {
  return look.cuts.every(([first, last], axis) => {
    const position = layout.centres[3 * cell + axis];
    return position >= layout.planes[axis][first] && position <= layout.planes[axis][last];
  });
}

export function cellName({ rows, cells }: Shot, cell: number): string {
  const row = cells.firstRow[cell];
  const unit = rows.rank[row] >= 0 ? `Rank ${rows.rank[row]}` : `Process ${rows.process[row]}`;
  return cells.count > cells.units ? `${unit} · ${threadName(rows, row)}` : unit;
}
