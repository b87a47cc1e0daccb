import { type BasicBlock, defineAnalysis, Instruction, type MetadataNode, type Value } from '@defuse/ir';
import { dominatorTree } from '../dominators';

/** A natural loop: a header, and the blocks that it dominates and that can return to it. */
export class Loop {
  /** In reverse postorder, so the header is first. Those of inner loops are included. */
  readonly blocks = new Set<BasicBlock>();
  readonly children: Loop[] = [];
  parent: Loop | undefined = undefined;

  constructor(readonly header: BasicBlock) {}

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
    for (const block of tree.reversePostOrder) {
      for (let loop = innermost.get(block); loop; loop = loop.parent) loop.blocks.add(block);
    }
    return found;
  },
});
