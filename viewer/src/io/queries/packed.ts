/** Requests as plain numbers. Kept as objects, they would make the heap grow to several times their size. */
import type { Request } from "../model";

/** Numbers for each request, in the order of the constructor. */
const WIDTH = 8;

export class PackedRequests {
  private readonly numbers: Float64Array;
  private readonly targets: Pick<Request, "file" | "stripes">[] = [];

  constructor(requests: readonly Request[]) {
    const { targets } = this;
    this.numbers = new Float64Array(WIDTH * requests.length);
    requests.forEach(({ begin, end, lane, layer, operation, offset, size, file, stripes }, i) => {
      const last = targets.at(-1);
      if (last?.file !== file || last.stripes !== stripes) targets.push({ file, stripes });
      const target = targets.length - 1;
      this.numbers.set([begin, end, lane, layer, operation, offset, size, target], WIDTH * i);
    });
  }

  get bytes(): number {
    return this.numbers.byteLength + 40 * this.targets.length;
  }

  /** Those under way at some tick of `from` to `to`, whose file `passes`. */
  unpack(from: number, to: number, passes: (file: string) => boolean): Request[] {
    const { numbers } = this;
    const requests: Request[] = [];
    for (let at = 0; at < numbers.length; at += WIDTH) {
      const { file, stripes } = this.targets[numbers[at + 7]];
      if (numbers[at + 1] < from || numbers[at] > to || !passes(file)) continue;
      requests.push({
        begin: numbers[at],
        end: numbers[at + 1],
        lane: numbers[at + 2],
        layer: numbers[at + 3],
        operation: numbers[at + 4],
        offset: numbers[at + 5],
        size: numbers[at + 6],
        file,
        stripes,
      });
    }
    return requests;
  }
}
