import { type BasicBlock, BranchInst, defineAnalysis, Instruction, MetadataNode, type Value } from '@defuse/ir';
import { DominatorTree, dominatorTree } from '../dominators';

/** A branch that goes one way on every path to a loop, and the guards of that branch. */
export interface EntryGuard {
  readonly branch: BranchInst;
  readonly holds: boolean;
  readonly earlier: EntryGuard | undefined;
}

/** `earlier`, and in front of it the branch from `source` to `target` if that has a condition. */
export function guardAlong(source: BasicBlock, target: BasicBlock, earlier?: EntryGuard): EntryGuard | undefined {
  const branch = source.terminator;
  return branch instanceof BranchInst && branch.condition
    ? { branch, holds: branch.successors[0] === target, earlier }
    : earlier;
}

/** A natural loop: a header, and the blocks that it dominates and that can return to it. */
export class Loop {
  /** In reverse postorder, so the header is first. Those of inner loops are included. */
  readonly blocks = new Set<BasicBlock>();
  readonly children: Loop[] = [];
  parent: Loop | undefined = undefined;
  /** None lies in an innermost loop, so they stay true while a pass rewrites such loops one after another. */
  guard: EntryGuard | undefined = undefined;

  constructor(readonly header: BasicBlock) {}

  /** What an innermost loop has become, given its blocks in reverse postorder. The loops around it are not told. */
  rewrittenAs(blocks: readonly BasicBlock[], guard = this.guard): Loop {
    const loop = Object.assign(new Loop(blocks[0]), { parent: this.parent, guard });
    for (const block of blocks) loop.blocks.add(block);
    return loop;
  }

  /** Dominance within one iteration, in time that depends on the loop alone. */
  dominators(): DominatorTree {
    return new DominatorTree({
      entry: this.header,
      successors: (block) => block.successors.filter((next) => this.blocks.has(next)),
      predecessors: (block) => block.predecessors,
    });
  }

  /** Post-dominance within an iteration that reaches the latch, of which there must be one. */
  postDominators(): DominatorTree {
    return new DominatorTree({
      entry: this.latch!,
      successors: (block) => (block === this.header ? [] : block.predecessors.filter((one) => this.blocks.has(one))),
      predecessors: (block) => block.successors.filter((next) => next !== this.header),
    });
  }

  /** Whether the loop holds this block or instruction. */
  contains(value: Value): boolean {
    return this.blocks.has((value instanceof Instruction ? value.parent : value) as BasicBlock);
  }

  /** The blocks that branch back to the header. */
  get latches(): BasicBlock[] {
    return [...new Set(this.header.predecessors)].filter((block) => this.blocks.has(block));
  }

  get latch(): BasicBlock | undefined {
    return only(this.latches);
  }

  /** The only block outside the loop that branches to it. */
  get entering(): BasicBlock | undefined {
    return only([...new Set(this.header.predecessors)].filter((block) => !this.blocks.has(block)));
  }

  /** The entering block, if it leads nowhere else. */
  get preheader(): BasicBlock | undefined {
    const { entering } = this;
    return entering?.terminator?.opcode === 'br' && entering.successors.length === 1 ? entering : undefined;
  }

  /** The blocks in the loop that can leave it. */
  get exitingBlocks(): BasicBlock[] {
    return [...this.blocks].filter((block) => block.successors.some((successor) => !this.blocks.has(successor)));
  }

  /** The blocks outside the loop that it branches to. */
  get exitBlocks(): BasicBlock[] {
    return [...new Set([...this.blocks].flatMap((block) => block.successors))].filter(
      (block) => !this.blocks.has(block),
    );
  }

  get instructions(): Instruction[] {
    return [...this.blocks].flatMap((block) => block.instructions);
  }

  /** Whether, but for the backedges, each of its blocks is entered only from earlier ones. */
  get hasAcyclicBody(): boolean {
    const earlier = new Set<BasicBlock>();
    for (const block of this.blocks) {
      if (block !== this.header && !block.predecessors.every((source) => earlier.has(source))) return false;
      earlier.add(block);
    }
    return true;
  }

  /** Its `!llvm.loop` node. */
  get metadata(): MetadataNode | undefined {
    return this.latches.map((latch) => latch.terminator?.getMetadata('llvm.loop')).find((node) => node);
  }

  /** Where the source has it, for a remark: at its keyword, or else where it is entered. */
  get location(): MetadataNode | undefined {
    const stated = this.metadata?.operands.find(
      (operand): operand is MetadataNode => operand instanceof MetadataNode && operand.kind === 'DILocation',
    );
    return stated ?? this.preheader?.terminator?.debugLocation ?? this.header.terminator?.debugLocation;
  }
}

function only<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}

/** Every loop of the function, each before the loops inside it and those that it leads to. */
export const loops = defineAnalysis({
  name: 'loops',
  dependsOn: 'control-flow',
  compute(_fn, analyses): Loop[] {
    const tree = analyses.get(dominatorTree);
    const innermost = new Map<BasicBlock, Loop>();
    const found: Loop[] = [];
    for (const header of tree.reversePostOrder) {
      const pending = header.predecessors.filter(
        (block) => tree.isReachable(block) && tree.blockDominates(header, block),
      );
      if (pending.length === 0) continue;
      const loop = new Loop(header);
      loop.parent = innermost.get(header);
      loop.parent?.children.push(loop);
      found.push(loop);
      innermost.set(header, loop);
      for (let block = pending.pop(); block; block = pending.pop()) {
        if (innermost.get(block) === loop || !tree.isReachable(block)) continue;
        innermost.set(block, loop);
        pending.push(...block.predecessors);
      }
    }
    const guards = new Map<BasicBlock | undefined, EntryGuard | undefined>();
    for (const block of tree.reversePostOrder) {
      for (let loop = innermost.get(block); loop; loop = loop.parent) loop.blocks.add(block);
      const source = only(block.predecessors.filter((one) => !tree.blockDominates(block, one)));
      const earlier = guards.get(tree.immediateDominator(block));
      const isGuarded = source && innermost.get(source)?.children.length !== 0;
      guards.set(block, isGuarded ? guardAlong(source, block, earlier) : earlier);
    }
    for (const loop of found) loop.guard = guards.get(loop.header);
    return found;
  },
});
