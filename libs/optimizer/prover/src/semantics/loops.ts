/** A function's blocks as nested loops, in an order in which they can be run. */
import { DominatorTree } from '@defuse/analysis';
import type { BasicBlock, Instruction, IrFunction } from '@defuse/ir';
import { unsupported } from '../unsupported';

export interface Loop {
  readonly header: BasicBlock;
  readonly blocks: ReadonlySet<BasicBlock>;
  /** Its own blocks and its inner loops, each after all that lead to it. */
  readonly body: (BasicBlock | Loop)[];
  /** What it computes for uses outside. */
  readonly results: readonly Instruction[];
}

export function loopNest(fn: IrFunction): (BasicBlock | Loop)[] {
  const tree = new DominatorTree(fn);
  const order = tree.reversePostOrder;
  const positions = new Map(order.map((block, position) => [block, position]));
  const outermost: (BasicBlock | Loop)[] = [];
  const innermost = new Map<BasicBlock, Loop>();
  order.forEach((header, position) => {
    const latches = header.predecessors.filter((block) => (positions.get(block) ?? -1) >= position);
    const siblings = innermost.get(header)?.body ?? outermost;
    if (latches.length === 0) return void siblings.push(header);
    if (!latches.every((latch) => tree.blockDominates(header, latch))) unsupported('a loop with two entries');
    const blocks = new Set([header, ...latches]);
    for (const block of blocks) {
      if (block !== header) for (const earlier of block.predecessors) if (positions.has(earlier)) blocks.add(earlier);
    }
    const results = [...blocks]
      .flatMap(({ instructions }) => instructions)
      .filter(({ users }) => users.some(({ parent }) => !blocks.has(parent as BasicBlock)));
    const loop = { header, blocks, body: [header], results };
    siblings.push(loop);
    for (const block of blocks) innermost.set(block, loop);
  });
  return outermost;
}
