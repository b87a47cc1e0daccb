import {
  type BasicBlock,
  CallInst,
  defineAnalysis,
  Instruction,
  type IrFunction,
  PhiInst,
  type Use,
  type Value,
} from '@defuse/ir';

/** The edges that a tree is built over: a function's, a part of them, or the reverse of those. */
export interface FlowGraph {
  readonly entry: BasicBlock;
  successors(block: BasicBlock): BasicBlock[];
  /** May include blocks that are not in the graph. */
  predecessors(block: BasicBlock): BasicBlock[];
}

function graphOf({ entry }: IrFunction): FlowGraph {
  return { entry, successors: (block) => block.successors, predecessors: (block) => block.predecessors };
}

interface DepthFirstWalk {
  readonly preorder: BasicBlock[];
  readonly postorder: BasicBlock[];
  /** Positions in `preorder`, as are the entries of `parents`. */
  readonly numbers: Map<BasicBlock, number>;
  readonly parents: number[];
}

function walkDepthFirst({ entry, successors }: FlowGraph): DepthFirstWalk {
  const walk: DepthFirstWalk = { preorder: [entry], postorder: [], numbers: new Map([[entry, 0]]), parents: [0] };
  const stack = [{ number: 0, pending: successors(entry) }];
  while (stack.length > 0) {
    const { number, pending } = stack[stack.length - 1];
    const next = pending.pop();
    if (!next) {
      walk.postorder.push(walk.preorder[number]);
      stack.pop();
    } else if (!walk.numbers.has(next)) {
      walk.numbers.set(next, walk.preorder.length);
      stack.push({ number: walk.preorder.length, pending: successors(next) });
      walk.preorder.push(next);
      walk.parents.push(number);
    }
  }
  return walk;
}

/** Lengauer and Tarjan's algorithm with path compression, free of recursion so that no chain of blocks is too long. */
function immediateDominators({ preorder, numbers, parents }: DepthFirstWalk, graph: FlowGraph): Int32Array {
  const semi = Int32Array.from(preorder.keys());
  const best = semi.slice();
  const ancestors = new Int32Array(preorder.length).fill(-1);
  const dominators = new Int32Array(preorder.length);
  const waiting: number[][] = preorder.map(() => []);
  const lowestOnPath = (start: number): number => {
    const path: number[] = [];
    for (let node = start; ancestors[node] >= 0 && ancestors[ancestors[node]] >= 0; node = ancestors[node])
      path.push(node);
    for (const node of path.reverse()) {
      const above = ancestors[node];
      if (semi[best[above]] < semi[best[node]]) best[node] = best[above];
      ancestors[node] = ancestors[above];
    }
    return best[start];
  };
  for (let node = preorder.length - 1; node > 0; node--) {
    for (const predecessor of graph.predecessors(preorder[node])) {
      const from = numbers.get(predecessor);
      if (from !== undefined) semi[node] = Math.min(semi[node], semi[lowestOnPath(from)]);
    }
    waiting[semi[node]].push(node);
    const parent = (ancestors[node] = parents[node]);
    for (const other of waiting[parent].splice(0)) {
      const lowest = lowestOnPath(other);
      dominators[other] = semi[lowest] < semi[other] ? lowest : parent;
    }
  }
  for (let node = 1; node < preorder.length; node++) {
    if (dominators[node] !== semi[node]) dominators[node] = dominators[dominators[node]];
  }
  return dominators;
}

/** The blocks that the entry reaches, each before its successors except along back edges. */
export function reversePostOrder(fn: IrFunction): BasicBlock[] {
  return walkDepthFirst(graphOf(fn)).postorder.reverse();
}

/** A block that cannot be reached is dominated by every block, and dominates no reachable one. */
export class DominatorTree {
  readonly reversePostOrder: readonly BasicBlock[];
  private readonly blocks: readonly BasicBlock[];
  private readonly numbers: ReadonlyMap<BasicBlock, number>;
  private readonly dominators: Int32Array;
  private readonly childLists: BasicBlock[][];
  /** The blocks that a block dominates have the positions from its own, for the size of its subtree. */
  private readonly positions: Int32Array;
  private readonly sizes: Int32Array;

  constructor(source: IrFunction | FlowGraph) {
    const graph = 'successors' in source ? source : graphOf(source);
    const walk = walkDepthFirst(graph);
    const count = walk.preorder.length;
    this.reversePostOrder = walk.postorder.reverse();
    this.blocks = walk.preorder;
    this.numbers = walk.numbers;
    this.dominators = immediateDominators(walk, graph);
    this.childLists = walk.preorder.map(() => []);
    this.sizes = new Int32Array(count).fill(1);
    this.positions = new Int32Array(count);
    for (let node = count - 1; node > 0; node--) this.sizes[this.dominators[node]] += this.sizes[node];
    const taken = new Int32Array(count).fill(1);
    for (let node = 1; node < count; node++) {
      const dominator = this.dominators[node];
      this.positions[node] = this.positions[dominator] + taken[dominator];
      taken[dominator] += this.sizes[node];
      this.childLists[dominator].push(this.blocks[node]);
    }
  }

  isReachable(block: BasicBlock): boolean {
    return this.numbers.has(block);
  }

  immediateDominator(block: BasicBlock): BasicBlock | undefined {
    const node = this.numbers.get(block);
    return node ? this.blocks[this.dominators[node]] : undefined;
  }

  children(block: BasicBlock): readonly BasicBlock[] {
    return this.childLists[this.numbers.get(block) ?? -1] ?? [];
  }

  /** A block dominates itself. Constant time. */
  blockDominates(dominator: BasicBlock, block: BasicBlock): boolean {
    const above = this.numbers.get(dominator);
    const below = this.numbers.get(block);
    if (above === undefined || below === undefined) return below === undefined;
    const distance = this.positions[below] - this.positions[above];
    return distance >= 0 && distance < this.sizes[above];
  }

  /** Whether every path to `block` takes the edge from `from` to `to`. */
  edgeDominates(from: BasicBlock, to: BasicBlock, block: BasicBlock): boolean {
    if (!this.blockDominates(to, block)) return false;
    const entries = to.predecessors.filter(
      (predecessor) => predecessor === from || !this.blockDominates(to, predecessor),
    );
    return entries.length === 1 && entries[0] === from;
  }

  /** Whether `value` has been computed whenever `point` is about to run. For a phi's operands see `dominatesUse`. */
  dominates(value: Value, point: Instruction): boolean {
    if (!(value instanceof Instruction)) return true;
    if (!value.parent || !point.parent) return false;
    if (!this.isReachable(point.parent)) return true;
    if (value instanceof CallInst && value.isTerminator)
      return this.edgeDominates(value.parent, value.successors[0], point.parent);
    return value.parent === point.parent ? value.comesBefore(point) : this.blockDominates(value.parent, point.parent);
  }

  /** A phi uses its operand at the end of the block that it arrives from. */
  dominatesUse(value: Value, { user, index }: Use): boolean {
    if (!(user instanceof PhiInst)) return this.dominates(value, user);
    const end = user.blocks[index].last as Instruction;
    return end === value ? end.successors[0] === user.parent : this.dominates(value, end);
  }

  nearestCommonDominator(first: BasicBlock, second: BasicBlock): BasicBlock | undefined {
    let block: BasicBlock | undefined = first;
    while (block && !this.blockDominates(block, second)) block = this.immediateDominator(block);
    return block;
  }
}

export const dominatorTree = defineAnalysis({
  name: 'dominators',
  dependsOn: 'control-flow',
  compute: (fn) => new DominatorTree(fn),
});
