import type { BasicBlock } from './block';
import type { IrFunction } from './globals';

/** Which blocks dominate which, by Lengauer and Tarjan's semidominators. Nothing recurses, so any depth is fine. */
export class Dominance {
  /** The reachable blocks' numbers in depth-first order. */
  private readonly numbers = new Map<BasicBlock, number>();
  /** A block dominates those whose place in the tree's preorder is in [entered, entered + size). */
  private readonly entered: Int32Array;
  private readonly size: Int32Array;

  constructor(fn: IrFunction) {
    const blocks: BasicBlock[] = [];
    const parents: number[] = [];
    const predecessors: number[][] = [];
    const stack: [BasicBlock, number][] = [[fn.entry, -1]];
    for (let top; (top = stack.pop());) {
      const [block, from] = top;
      const known = this.numbers.get(block);
      if (known !== undefined) {
        predecessors[known].push(from);
        continue;
      }
      const number = blocks.push(block) - 1;
      this.numbers.set(block, number);
      parents.push(from);
      predecessors.push(from < 0 ? [] : [from]);
      for (const successor of block.successors) stack.push([successor, number]);
    }
    const dominators = immediateDominators(parents, predecessors);
    this.size = new Int32Array(blocks.length).fill(1);
    for (let block = blocks.length - 1; block > 0; block--) this.size[dominators[block]] += this.size[block];
    this.entered = new Int32Array(blocks.length);
    const nextFree = new Int32Array(blocks.length).fill(1);
    for (let block = 1; block < blocks.length; block++) {
      const dominator = dominators[block];
      this.entered[block] = this.entered[dominator] + nextFree[dominator];
      nextFree[dominator] += this.size[block];
    }
  }

  isReachable(block: BasicBlock): boolean {
    return this.numbers.has(block);
  }

  /** Every block dominates itself, and those that cannot be reached. */
  dominates(dominator: BasicBlock, block: BasicBlock): boolean {
    const inner = this.numbers.get(block);
    const outer = this.numbers.get(dominator);
    if (inner === undefined || outer === undefined) return inner === undefined;
    const distance = this.entered[inner] - this.entered[outer];
    return distance >= 0 && distance < this.size[outer];
  }
}

/** Blocks are their depth-first numbers. */
function immediateDominators(parents: readonly number[], predecessors: readonly number[][]): Int32Array {
  const count = parents.length;
  const semi = Int32Array.from(parents, (_, block) => block);
  const best = semi.slice();
  const ancestor = new Int32Array(count).fill(-1);
  const dominators = new Int32Array(count);
  const waitingFirst = new Int32Array(count).fill(-1);
  const waitingNext = new Int32Array(count);
  const path: number[] = [];

  /** The block of least semidominator on the way from `block` up to its root in the forest built so far. */
  const evaluate = (block: number): number => {
    for (let at = block; ancestor[at] >= 0 && ancestor[ancestor[at]] >= 0; at = ancestor[at]) path.push(at);
    for (let at; (at = path.pop()) !== undefined;) {
      const above = ancestor[at];
      if (semi[best[above]] < semi[best[at]]) best[at] = best[above];
      ancestor[at] = ancestor[above];
    }
    return best[block];
  };

  for (let block = count - 1; block > 0; block--) {
    for (const predecessor of predecessors[block]) semi[block] = Math.min(semi[block], semi[evaluate(predecessor)]);
    waitingNext[block] = waitingFirst[semi[block]];
    waitingFirst[semi[block]] = block;
    const parent = (ancestor[block] = parents[block]);
    for (let waiting = waitingFirst[parent]; waiting >= 0; waiting = waitingNext[waiting]) {
      const least = evaluate(waiting);
      dominators[waiting] = semi[least] < semi[waiting] ? least : parent;
    }
    waitingFirst[parent] = -1;
  }
  for (let block = 1; block < count; block++)
    if (dominators[block] !== semi[block]) dominators[block] = dominators[dominators[block]];
  return dominators;
}
