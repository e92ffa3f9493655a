/** Walks the cells of a tile of the layers `pyramid` and `overview`. */
import { GROUP_COUNT } from "../core/palette";
import type { Box, Tile } from "./model";

export const CELLS_ACROSS = 256;
const STORED_GROUPS = ["p2p", "collective", "openmp", "io", "other"];

/**
 * Visits the runs of equal cells that meet `box`, cut to it in time. Times are ticks after `base`.
 * `shares` has each group's part of the run's time over all of its rows, and is reused.
 */
export function walkCells(
  tile: Tile,
  box: Box,
  base: bigint,
  visit: (
    firstRow: number,
    endRow: number,
    begin: number,
    end: number,
    shares: Float64Array,
  ) => void,
): void {
  const { table } = tile;
  const runs = Math.max(
    1,
    ...["repeat", "idle", ...STORED_GROUPS].map((name) => table.count(name)),
  );
  const [repeat, idle] = [table.numbers("repeat", runs), table.numbers("idle", runs)];
  const stored = STORED_GROUPS.map((name) =>
    table.count(name) > 0 ? table.numbers(name, runs) : null,
  );
  const width = 2 ** table.number("time_shift");
  const height =
    tile.level.name === "overview" ? tile.endRow - tile.firstRow : 2 ** tile.level.rowShift;
  const [origin, from, to] = [
    Number(tile.begin - base),
    Number(box.begin - base),
    Number(box.end - base),
  ];
  const shares = new Float64Array(GROUP_COUNT);
  // Cells past the stored runs read as zeros, like any value past a column's count.
  const leftIn = (run: number): number => (run < runs ? repeat[run] + 1 : Infinity);
  let [run, left] = [0, leftIn(0)];
  for (let row = tile.firstRow; row < Math.min(tile.endRow, box.endRow); row += height) {
    const endRow = Math.min(row + height, tile.endRow);
    const perTick = 1 / (width * (endRow - row));
    for (let cell = 0; cell < CELLS_ACROSS;) {
      const cells = Math.min(left, CELLS_ACROSS - cell);
      const [begin, end] = [
        Math.max(from, origin + cell * width),
        Math.min(to, origin + (cell + cells) * width),
      ];
      if (begin < end && endRow > box.firstRow) {
        let rest = 1 - (run < runs ? idle[run] * perTick : 0);
        for (let group = 1; group < GROUP_COUNT; group++) {
          const column = stored[group - 1];
          rest -= shares[group] = column && run < runs ? column[run] * perTick : 0;
        }
        shares[0] = Math.max(0, rest);
        visit(row, endRow, begin, end, shares);
      }
      cell += cells;
      if ((left -= cells) === 0) left = leftIn(++run);
    }
  }
}
