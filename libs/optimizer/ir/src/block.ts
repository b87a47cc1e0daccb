import { poison } from './constants';
import type { IrFunction } from './globals';
import type { Instruction } from './instruction';
import type { PhiInst } from './instructions';
import { joinRecords, noRecords } from './record-list';
import { labelType } from './types';
import { Value } from './values';

/** The gap between the orders of neighbours, which lets most insertions keep the numbering. */
const orderGap = 1024;

/** A doubly linked list of instructions. Its uses are the terminators that lead to it. */
export class BasicBlock extends Value {
  parent: IrFunction | undefined = undefined;
  first: Instruction | undefined = undefined;
  last: Instruction | undefined = undefined;
  /** @internal */
  previousBlock: BasicBlock | undefined = undefined;
  /** @internal */
  nextBlock: BasicBlock | undefined = undefined;
  /** A `blockaddress` names it, so it must be kept even when it cannot be reached. */
  isAddressTaken = false;
  /** @internal */
  isNumbered = false;
  /** Records whose instruction left the end of the block. The next one to be appended takes them. */
  private trailingRecords = noRecords;

  /** `fn.addBlock` makes one and places it. */
  constructor(name = '') {
    super(labelType, name, true);
  }

  /** A snapshot: instructions may be added and erased while it is walked. */
  get instructions(): Instruction[] {
    const all: Instruction[] = [];
    for (let instruction = this.first; instruction; instruction = instruction.next) all.push(instruction);
    return all;
  }

  get phis(): PhiInst[] {
    const phis: PhiInst[] = [];
    for (let phi = this.first; phi?.opcode === 'phi'; phi = phi.next) phis.push(phi as PhiInst);
    return phis;
  }

  get firstNonPhi(): Instruction | undefined {
    let instruction = this.first;
    while (instruction?.opcode === 'phi') instruction = instruction.next;
    return instruction;
  }

  /** The first instruction after the phis and any exception pad. Undefined in a catchswitch's block. */
  get firstInsertionPoint(): Instruction | undefined {
    const first = this.firstNonPhi;
    return first && /^(landingpad|catchpad|cleanuppad|catchswitch)$/.test(first.opcode) ? first.next : first;
  }

  get terminator(): Instruction | undefined {
    return this.last?.isTerminator ? this.last : undefined;
  }

  /** One entry for each edge. */
  get successors(): BasicBlock[] {
    return this.terminator?.successors ?? [];
  }

  /** One entry for each edge. */
  get predecessors(): BasicBlock[] {
    const blocks: BasicBlock[] = [];
    for (let use = this.lastUse; use; use = use.previous) {
      if (use.user.parent && use.user.isTerminator) blocks.push(use.user.parent);
    }
    return blocks.reverse();
  }

  append<T extends Instruction>(instruction: T): T {
    return this.insert(instruction, undefined);
  }

  /** Puts it before `position`, or at the end. An instruction that is in a block is moved. */
  insert<T extends Instruction>(instruction: T, position: Instruction | undefined): T {
    instruction.parent?.remove(instruction);
    const previous = position ? position.previous : this.last;
    instruction.parent = this;
    instruction.previous = previous;
    instruction.next = position;
    if (previous) previous.next = instruction;
    else this.first = instruction;
    if (position) position.previous = instruction;
    else this.last = instruction;
    if (this.isNumbered) this.numberInserted(instruction);
    if (this.trailingRecords !== noRecords && !position && instruction.opcode !== 'phi') {
      instruction.records = joinRecords(this.trailingRecords, instruction.records);
      this.trailingRecords = noRecords;
    }
    return instruction;
  }

  /** Where neighbours leave no room, spreads out the following instructions until they are sparse enough. */
  private numberInserted(instruction: Instruction): void {
    const low = instruction.previous?.order ?? 0;
    let count = 1;
    let end = instruction.next;
    while (end && end.order - low <= count * count) {
      end = end.next;
      count++;
    }
    const step = end ? Math.floor((end.order - low) / (count + 1)) : orderGap;
    let order = low;
    for (let moved: Instruction | undefined = instruction; moved && moved !== end; moved = moved.next)
      moved.order = order += step;
  }

  /** @internal */
  remove(instruction: Instruction): void {
    const { previous, next, records } = instruction;
    if (next) next.records = joinRecords(records, next.records);
    else this.trailingRecords = joinRecords(records, this.trailingRecords);
    instruction.records = noRecords;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    instruction.parent = instruction.previous = instruction.next = undefined;
  }

  /** @internal */
  numberInstructions(): void {
    if (this.isNumbered) return;
    let order = 0;
    for (let instruction = this.first; instruction; instruction = instruction.next)
      instruction.order = order += orderGap;
    this.isNumbered = true;
  }

  /** Drops one edge from `predecessor` out of the phis. */
  removePredecessor(predecessor: BasicBlock): void {
    for (const phi of this.phis) phi.removeIncoming(predecessor);
  }

  /** Makes the phis name `to` where they named `from`. */
  replacePredecessor(from: BasicBlock, to: BasicBlock): void {
    for (const phi of this.phis) phi.replaceIncomingBlock(from, to);
  }

  /**
   * Moves `position` and all that follows it into a new block after this one, and mends the successors' phis.
   * This block is left without a terminator.
   */
  splitBefore(position: Instruction, name = ''): BasicBlock {
    if (!this.parent || position.parent !== this) throw new Error('the instruction to split at is not in this block');
    const tail = this.parent.addBlock(name, { after: this });
    tail.first = position;
    tail.last = this.last;
    this.last = position.previous;
    if (this.last) this.last.next = undefined;
    else this.first = undefined;
    position.previous = undefined;
    for (let moved: Instruction | undefined = position; moved; moved = moved.next) moved.parent = tail;
    for (const successor of new Set(tail.successors)) successor.replacePredecessor(this, tail);
    return tail;
  }

  /** @internal Drops its edges from its successors' phis, and its instructions, whose other users get poison. */
  clear(): void {
    for (const successor of this.successors) successor.removePredecessor(this);
    for (const instruction of this.instructions.reverse()) {
      if (instruction.isUsed) instruction.replaceAllUsesWith(poison(instruction.type));
      instruction.debugRecords = [];
      instruction.erase();
    }
  }

  /** See `fn.eraseBlocks`. */
  erase(): void {
    this.parent?.eraseBlocks([this]);
  }
}
