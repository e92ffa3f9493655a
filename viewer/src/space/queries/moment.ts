/** What all colour modes need of one frame: the slice, and which thread speaks for each rank. */
import type { Cache } from "../../data/cache";
import type { FileInfo } from "../../data/model";
import { borrow, giveBack } from "../../data/scratch";
import type { Cells } from "../cells";
import { GAP, type Interest, type RowPhases, walkPhases } from "./phases";
import type { Slice, Slices } from "./slices";

/** One value for each cell, before it gets a colour. */
export interface Measure {
  /** Classes, or quantities in `unit`; NaN for none. */
  readonly values: Float32Array;
  /** How far each cell is through its call, from 0 to 1. */
  readonly progress?: Float32Array;
  readonly classes?: readonly string[];
  readonly unit?: string;
  readonly detail?: string;
  readonly note?: string;
  /** The upper end of a ramp that suits the whole run. */
  readonly most?: number;
  /** Of all values in the run. */
  readonly quantiles?: readonly number[];
}

export class Moment {
  /** For each cell, the row that speaks for it; `speakers` sets it. */
  readonly rows: Int32Array;
  /** The time of the next step of any row, as far as the slice tells. */
  nextStep = Infinity;
  readonly tickSeconds: number;
  /** For each row, its cell or -1. */
  readonly cellOf: Int32Array;
  private readonly borrowed: ArrayBuffer[] = [];

  constructor(
    readonly file: number,
    readonly info: FileInfo,
    readonly cells: Cells,
    readonly slices: Slices,
    readonly cache: Cache,
  ) {
    this.rows = cells.firstRow.slice();
    this.tickSeconds = 1 / Number(info.clock.ticksPerSecond);
    this.cellOf = new Int32Array(this.borrow(4 * info.rows.count), 0, info.rows.count).fill(-1);
    for (let cell = 0; cell < cells.count; cell++) {
      for (let row = cells.firstRow[cell]; row < cells.endRow[cell]; row++) this.cellOf[row] = cell;
    }
  }

  /** A working buffer, which lasts until `release`. */
  borrow(bytes: number): ArrayBuffer {
    const buffer = borrow(bytes);
    this.borrowed.push(buffer);
    return buffer;
  }

  release(): void {
    this.borrowed.splice(0).forEach(giveBack);
  }

  blank(): Float32Array {
    return new Float32Array(this.cells.count).fill(NaN);
  }

  async slice(withContext: boolean): Promise<Slice> {
    const slice = await this.slices.calls(0, withContext);
    return slice ?? { begin: 0, end: 1, bands: [], regions: new Map() };
  }

  /** Visits every row of every cell. */
  walk(
    slice: Slice,
    options: { interest: Interest; moment?: number; ahead?: number },
    visit: (cell: number, phases: RowPhases, row: number) => void,
  ): void {
    const { interest, moment = 0, ahead = 0 } = options;
    const own = moment === 0 && slice.begin <= 0 && slice.end > 0;
    if (own) this.nextStep = Math.min(this.nextStep, slice.end);
    walkPhases(slice, { tick: this.slices.tick, moment, interest, ahead }, (row, phases) => {
      if (own && phases.nextStep < this.nextStep) this.nextStep = phases.nextStep;
      if (this.cellOf[row] >= 0) visit(this.cellOf[row], phases, row);
    });
  }

  /**
   * Visits, last of a cell's rows, the one that speaks for it: the first that is in a call of
   * interest, else the one that left such a call last, else the first. Without the layer `context`,
   * only the first rule applies.
   */
  speakers(
    slice: Slice,
    options: { interest: Interest; ahead?: number },
    visit: (cell: number, phases: RowPhases) => void,
  ): void {
    const informed = this.info.extended && slice.bands.some((band) => band.context);
    const { firstRow, endRow } = this.cells;
    let [chosen, best] = [-1, -Infinity];
    this.walk(slice, options, (cell, phases, row) => {
      const { current, regions, bounds } = phases;
      if (firstRow[cell] + 1 === endRow[cell]) return visit(cell, phases);
      const left = informed && phases.column(current) > 0 && phases.livesAt(0);
      const claim = regions[current] !== GAP ? Infinity : left ? bounds[current] : -Infinity;
      if (cell === chosen && claim <= best) return;
      [chosen, best] = [cell, claim];
      this.rows[cell] = row;
      visit(cell, phases);
    });
  }
}
