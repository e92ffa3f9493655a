/** Who talks to whom, as a graph of units: ranks, or processes without one. */

export interface Pair {
  readonly a: number;
  readonly b: number;
  /** Its traffic in both directions. */
  weight: number;
}

export type Graph = readonly (readonly number[])[];

export function graphOf(units: number, pairs: readonly Pick<Pair, "a" | "b">[]): Graph {
  const neighbours = Array.from({ length: units }, (): number[] => []);
  for (const { a, b } of pairs) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  return neighbours;
}

/** The pairs that carry at least `part` of what the heaviest pair of one of their units does. */
export function heavyPairs(units: number, pairs: readonly Pair[], part: number): Pair[] {
  const heaviest = new Float64Array(units);
  for (const { a, b, weight } of pairs)
    for (const unit of [a, b]) heaviest[unit] = Math.max(heaviest[unit], weight);
  return pairs.filter(({ a, b, weight }) => weight >= part * Math.min(heaviest[a], heaviest[b]));
}

/** Without the pairs of a unit that talks to most others while they do not, such as one that gathers the output. */
export function withoutHubs(units: number, pairs: readonly Pair[]): Pair[] {
  const degrees = graphOf(units, pairs).map(({ length }) => length);
  const isHub = (unit: number): boolean =>
    degrees[unit] > units / 2 && degrees[unit] > (4 * pairs.length) / units;
  return pairs.filter(({ a, b }) => !isHub(a) && !isHub(b));
}

/** The steps from `start` to each unit; -1 for those out of its reach. */
export function distancesFrom(graph: Graph, start: number): Int32Array {
  const distances = new Int32Array(graph.length).fill(-1);
  const queue = [start];
  distances[start] = 0;
  for (const unit of queue) {
    for (const other of graph[unit]) {
      if (distances[other] >= 0) continue;
      distances[other] = distances[unit] + 1;
      queue.push(other);
    }
  }
  return distances;
}

/** Sets that can be joined. */
export class Sets {
  private readonly parents: Int32Array;

  constructor(count: number) {
    this.parents = Int32Array.from({ length: count }, (_, i) => i);
  }

  find(item: number): number {
    const { parents } = this;
    while (parents[item] !== item) {
      parents[item] = parents[parents[item]];
      item = parents[item];
    }
    return item;
  }

  join(a: number, b: number): void {
    this.parents[this.find(a)] = this.find(b);
  }
}
