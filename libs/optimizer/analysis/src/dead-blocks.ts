import { type BasicBlock, type IrFunction, OtherInst, poison } from '@defuse/ir';
import { reversePostOrder } from './dominators';

/** Leaves a block that never runs with nothing but `unreachable`. Its edges leave the phis of its successors. */
export function emptyBlock(block: BasicBlock): void {
  for (const successor of block.successors) successor.removePredecessor(block);
  for (const instruction of block.instructions.reverse()) {
    if (instruction.isUsed) instruction.replaceAllUsesWith(poison(instruction.type));
    instruction.debugRecords = [];
    instruction.erase();
  }
  block.append(new OtherInst('unreachable'));
}

/**
 * Erases the blocks that the entry does not reach. One whose address is taken stays, emptied. In a block that has lost
 * an edge, now or before, a phi with one value left becomes that value.
 */
export function eraseUnreachableBlocks(fn: IrFunction, blocksThatLostEdges: Iterable<BasicBlock>): void {
  const reachable = new Set(reversePostOrder(fn));
  const dead = fn.blocks.filter((block) => !reachable.has(block));
  const toMend = new Set([...blocksThatLostEdges, ...dead.flatMap((block) => block.successors)]);
  dead.forEach(emptyBlock);
  fn.eraseBlocks(dead.filter((block) => !block.isAddressTaken));
  for (const phi of [...toMend].flatMap((block) => block.phis)) {
    if (phi.operands.every((value) => value === phi.operands[0])) phi.replaceWith(phi.operands[0]);
  }
}
