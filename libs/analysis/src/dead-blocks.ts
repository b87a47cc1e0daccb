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

/** Erases the blocks that the entry does not reach. One whose address is taken stays, emptied. */
export function eraseUnreachableBlocks(fn: IrFunction): void {
  const reachable = new Set(reversePostOrder(fn));
  const dead = fn.blocks.filter((block) => !reachable.has(block));
  dead.forEach(emptyBlock);
  fn.eraseBlocks(dead.filter((block) => !block.isAddressTaken));
}
