/** The system tree as blocks within blocks: ranks in their node, nodes under their switch. */
import { plural } from "../../core/format";
import { type Label, nearSquare, type Places, type Site } from "./layout";

/** Deeper trees are cut off, which also ends a circle of parents in a damaged file. */
const DEEPEST = 8;

interface Branch {
  readonly name: string;
  readonly units: number[];
  readonly branches: Map<number, Branch>;
}

interface Block {
  readonly width: number;
  readonly height: number;
  readonly levels: number;
  put(x: number, y: number): void;
}

/** Lays equal slots, each large enough for any of `blocks`, in a near square. */
function packed(blocks: readonly Block[]): Block {
  if (blocks.length === 1) return blocks[0];
  const most = (key: "width" | "height" | "levels"): number =>
    blocks.reduce((greatest, block) => Math.max(greatest, block[key]), 0);
  const gap = 0.7 + 0.7 * most("levels");
  const [width, height] = [most("width") + gap, most("height") + gap];
  const [long, short] = nearSquare(blocks.length);
  const across = width * long > 2.6 * height * short ? short : long;
  return {
    width: across * width - gap,
    height: Math.ceil(blocks.length / across) * height - gap,
    levels: most("levels") + 1,
    put: (x, y) =>
      blocks.forEach((block, i) =>
        block.put(x + (i % across) * width, y + Math.floor(i / across) * height),
      ),
  };
}

export function inMachine(
  units: number,
  nodeOf: (unit: number) => number,
  nodes: Site["nodes"],
): Places {
  const root: Branch = { name: "", units: [], branches: new Map() };
  const homes = new Map<number, Branch>();
  const branchOf = (node: number, depth: number): Branch => {
    if (!nodes[node] || depth === DEEPEST) return root;
    const { branches } = branchOf(nodes[node].parent, depth + 1);
    const branch = branches.get(node) ?? { name: nodes[node].name, units: [], branches: new Map() };
    branches.set(node, branch);
    return branch;
  };
  for (let unit = 0; unit < units; unit++) {
    const home = homes.get(nodeOf(unit)) ?? branchOf(nodeOf(unit), 0);
    homes.set(nodeOf(unit), home);
    home.units.push(unit);
  }

  const centres = new Float32Array(3 * units);
  const labels: Label[] = [];
  const ownBlock = ({ name, units }: Branch): Block => {
    const [width, height] = nearSquare(units.length);
    const put = (x: number, y: number): void => {
      units.forEach((unit, i) =>
        centres.set([x + (i % width), y + Math.floor(i / width)], 3 * unit),
      );
      labels.push({ text: name, from: [x, y, 0], to: [x + width - 1, y + height - 1, 0] });
    };
    return { width, height, levels: 1, put };
  };
  const blockOf = (branch: Branch): Block =>
    packed([
      ...(branch.units.length > 0 ? [ownBlock(branch)] : []),
      ...[...branch.branches.values()].map(blockOf),
    ]);
  blockOf(root).put(0, 0);
  return { title: plural(homes.size, "node"), centres, labels };
}
