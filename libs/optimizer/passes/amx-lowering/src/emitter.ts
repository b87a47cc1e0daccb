import {
  AllocaInst,
  arrayType,
  type BasicBlock,
  Builder,
  constantBool,
  ConstantInt,
  constantInt,
  i64,
  i8,
  type Instruction,
  type IrFunction,
  MetadataNode,
  type Type,
  type Value,
  voidType,
} from '@defuse/ir';

export function size(value: number): Value {
  return constantInt(i64, value);
}

export function constantSize(value: Value): number | undefined {
  return value instanceof ConstantInt ? Number(value.value) : undefined;
}

const mostLoweredInBlock = 32;

/** A builder of structured control flow. Its position is always before an instruction. Counts and offsets are i64. */
export class Emitter extends Builder {
  private anchor: Instruction | undefined;
  private readonly noUnrolling = MetadataNode.of('llvm.loop.unroll.disable');

  constructor(readonly fn: IrFunction) {
    super(fn.module);
    // Only in the entry block is an alloca part of the frame, and that block is about to be split.
    const fixed = fn.entry.instructions.filter(
      (one) => one instanceof AllocaInst && (!one.count || one.count instanceof ConstantInt),
    );
    for (const alloca of fixed.reverse()) alloca.insertBefore(fn.entry.first as Instruction);
  }

  override before(instruction: Instruction): this {
    this.anchor = instruction;
    return super.before(instruction);
  }

  /** New bytes in the frame. */
  reserve(bytes: number, name: string): Value {
    return Builder.atStart(this.fn.entry).alloca(arrayType(i8, bytes), 64, name);
  }

  at(pointer: Value, offset: Value | number): Value {
    if (offset === 0) return this.pointerCast(pointer, i8);
    return this.gep(i8, pointer, [typeof offset === 'number' ? size(offset) : offset]);
  }

  /** Tile memory promises no alignment: a stride may be odd. */
  read(type: Type, pointer: Value, offset: Value | number = 0): Value {
    return this.load(type, offset === 0 ? pointer : this.at(pointer, offset), 1);
  }

  write(value: Value, pointer: Value, offset: Value | number = 0): void {
    this.store(value, offset === 0 ? pointer : this.at(pointer, offset), 1);
  }

  copy(to: Value, from: Value, bytes: Value): void {
    const [target, source] = [this.at(to, 0), this.at(from, 0)];
    this.intrinsic('llvm.memcpy', [target.type, source.type, i64], voidType, [
      target,
      source,
      bytes,
      constantBool(false),
    ]);
  }

  clear(pointer: Value, bytes: number): void {
    const target = this.at(pointer, 0);
    this.intrinsic('llvm.memset', [target.type, i64], voidType, [
      target,
      constantInt(i8, 0),
      size(bytes),
      constantBool(false),
    ]);
  }

  /** Lowering an instruction moves the rest of its block, so a block with many of them is cut up first, from its end. */
  cutLongBlocks(pending: readonly Instruction[]): void {
    let run = 0;
    for (let index = pending.length - 1; index > 0; index--) {
      const head = pending[index].parent as BasicBlock;
      run = head === pending[index - 1].parent ? run + 1 : 0;
      if (run > 0 && run % mostLoweredInBlock === 0)
        Builder.atEnd(head).br(head.splitBefore(pending[index], 'amx.continue'));
    }
  }

  /** Splits the block at the position. `build` ends the first half and joins the second, where emission then goes on. */
  private diverge(name: string, build: (head: BasicBlock, tail: BasicBlock) => void): void {
    const [resume, head] = [this.anchor as Instruction, this.block];
    build(head, head.splitBefore(resume, name));
    this.before(resume);
  }

  /** Runs `fill` in a new block that goes on to `next`, and returns that block. */
  private arm(name: string, next: BasicBlock, fill: () => void): BasicBlock {
    const block = this.fn.addBlock(name, { before: next });
    this.before(this.atEnd(block).br(next));
    fill();
    return block;
  }

  choose(name: string, condition: Value, whenTrue: () => void, whenFalse: () => void): void {
    this.diverge(`${name}.end`, (head, tail) => {
      const [first, second] = [this.arm(`${name}.then`, tail, whenTrue), this.arm(`${name}.else`, tail, whenFalse)];
      this.atEnd(head).condBr(condition, first, second);
    });
  }

  /** Raises SIGILL where the hardware would fault. */
  trapIf(name: string, ...faults: Value[]): void {
    const fault = faults.reduce((any, next) => this.or(any, next));
    this.diverge(`${name}.valid`, (head, tail) => {
      const trap = this.fn.addBlock(`${name}.fault`, { before: tail });
      this.atEnd(trap).intrinsic('llvm.trap', [], voidType, []);
      this.unreachable();
      this.atEnd(head).condBr(fault, trap, tail);
    });
  }

  /** Counts from `start` up to `end`, perhaps not at all. `body` gives the next `carried` values; the last are returned. */
  loop(
    name: string,
    start: Value,
    end: Value,
    initial: readonly Value[],
    body: (index: Value, carried: readonly Value[]) => readonly Value[] | void,
  ): readonly Value[] {
    let final: readonly Value[] = [];
    this.diverge(`${name}.end`, (head, tail) => {
      const header = this.fn.addBlock(`${name}.header`, { before: tail });
      const latch = this.fn.addBlock(`${name}.latch`, { before: tail });
      this.atEnd(head).br(header);
      const index = this.atEnd(header).phi(i64, `${name}.index`).addIncoming(start, head);
      const carried = initial.map((value) => this.phi(value.type).addIncoming(value, head));
      const first = this.arm(`${name}.body`, latch, () => {
        const next = body(index, carried) ?? [];
        carried.forEach((phi, position) => phi.addIncoming(next[position], latch));
      });
      this.atEnd(header).condBr(this.icmp('ult', index, end), first, tail);
      index.addIncoming(this.atEnd(latch).add(index, 1), latch);
      // Unrolled sixteen times at every tile operation, a kernel takes far longer to compile and runs no faster.
      this.br(header).setMetadata('llvm.loop', MetadataNode.selfReferencing([this.noUnrolling]));
      final = carried;
    });
    return final;
  }
}
