import { BasicBlock } from './block';
import { Constant, constantInt, constantSplat, poison } from './constants';
import type { IrFunction } from './globals';
import type { Instruction } from './instruction';
import {
  AllocaInst,
  BinaryInst,
  BranchInst,
  CallInst,
  CastInst,
  CompareInst,
  ExtractElementInst,
  ExtractValueInst,
  GetElementPtrInst,
  InsertElementInst,
  InsertValueInst,
  LoadInst,
  OtherInst,
  PhiInst,
  ReturnInst,
  SelectInst,
  ShuffleVectorInst,
  StoreInst,
  SwitchInst,
  UnaryInst,
} from './instructions';
import type { MetadataNode } from './metadata';
import type { IrModule } from './module';
import type { BinaryOpcode, CastOpcode, FloatPredicate, IntegerPredicate } from './opcodes';
import {
  functionType,
  i32,
  i64,
  pointerType,
  primitiveBits,
  type Type,
  type VectorType,
  vectorType,
  withScalar,
} from './types';
import type { Value } from './values';

/** A number stands for an integer constant of the type that the operation needs. */
export type Operand = Value | number | bigint;

function operand(value: Operand, type: Type): Value {
  return typeof value === 'object' ? value : constantInt(type, value);
}

function moduleOf(block: BasicBlock | undefined): IrModule {
  if (!block?.parent) throw new Error('a builder needs a position inside a function');
  return block.parent.module;
}

/**
 * Makes instructions at a position. It folds nothing, except that a cast to the same type is the value itself and the
 * splat of a constant is a constant. With typed pointers it adds the bitcasts that loads, stores, getelementptrs and
 * calls need, so one pass serves both dialects.
 */
export class Builder {
  /** Given to each new instruction. `before` and `after` take it from their instruction. */
  debugLocation: MetadataNode | undefined = undefined;
  private currentBlock: BasicBlock | undefined = undefined;
  private position: Instruction | undefined = undefined;

  constructor(
    readonly module: IrModule,
    private readonly onInsert?: (instruction: Instruction) => void,
  ) {}

  static before(instruction: Instruction): Builder {
    return new Builder(moduleOf(instruction.parent)).before(instruction);
  }

  static after(instruction: Instruction): Builder {
    return new Builder(moduleOf(instruction.parent)).after(instruction);
  }

  static atStart(block: BasicBlock): Builder {
    return new Builder(moduleOf(block)).atStart(block);
  }

  static atEnd(block: BasicBlock): Builder {
    return new Builder(moduleOf(block)).atEnd(block);
  }

  get block(): BasicBlock {
    const block = this.position ? this.position.parent : this.currentBlock;
    if (!block) throw new Error('the builder has no position, or the instruction at its position was erased');
    return block;
  }

  private moveTo(block: BasicBlock | undefined, position: Instruction | undefined): this {
    this.currentBlock = block;
    this.position = position;
    return this;
  }

  before(instruction: Instruction): this {
    this.debugLocation = instruction.debugLocation;
    return this.moveTo(instruction.parent, instruction);
  }

  /** After a phi means after all the phis. */
  after(instruction: Instruction): this {
    this.debugLocation = instruction.debugLocation;
    return this.moveTo(
      instruction.parent,
      instruction.opcode === 'phi' ? instruction.parent?.firstInsertionPoint : instruction.next,
    );
  }

  /** After the phis and any exception pad. */
  atStart(block: BasicBlock): this {
    return this.moveTo(block, block.firstInsertionPoint);
  }

  /** After the last instruction, even a terminator. */
  atEnd(block: BasicBlock): this {
    return this.moveTo(block, undefined);
  }

  /** A phi joins the block's phis, wherever in the block the position is. */
  insert<T extends Instruction>(instruction: T, name = ''): T {
    const block = this.block;
    const isPhi = instruction.opcode === 'phi';
    block.insert(instruction, isPhi && this.position?.opcode !== 'phi' ? block.firstNonPhi : this.position);
    if (name !== '' && instruction.type.kind !== 'void') instruction.name = name;
    if (this.debugLocation && !isPhi && !instruction.debugLocation) instruction.debugLocation = this.debugLocation;
    this.onInsert?.(instruction);
    return instruction;
  }

  binary(opcode: BinaryOpcode, left: Value, right: Operand, flags = 0, name = ''): BinaryInst {
    return this.insert(new BinaryInst(opcode, left, operand(right, left.type), flags), name);
  }

  add(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('add', left, right, 0, name);
  }
  sub(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('sub', left, right, 0, name);
  }
  mul(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('mul', left, right, 0, name);
  }
  udiv(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('udiv', left, right, 0, name);
  }
  urem(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('urem', left, right, 0, name);
  }
  and(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('and', left, right, 0, name);
  }
  or(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('or', left, right, 0, name);
  }
  xor(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('xor', left, right, 0, name);
  }
  shl(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('shl', left, right, 0, name);
  }
  lshr(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('lshr', left, right, 0, name);
  }
  ashr(left: Value, right: Operand, name = ''): BinaryInst {
    return this.binary('ashr', left, right, 0, name);
  }
  not(value: Value, name = ''): BinaryInst {
    return this.binary('xor', value, -1, 0, name);
  }

  fneg(value: Value, flags = 0, name = ''): UnaryInst {
    return this.insert(new UnaryInst('fneg', value, flags), name);
  }

  /** Check `module.dialect.hasFreeze` first. */
  freeze(value: Value, name = ''): UnaryInst {
    return this.insert(new UnaryInst('freeze', value), name);
  }

  icmp(predicate: IntegerPredicate, left: Value, right: Operand, name = ''): CompareInst {
    return this.insert(new CompareInst('icmp', predicate, left, operand(right, left.type)), name);
  }

  fcmp(predicate: FloatPredicate, left: Value, right: Value, name = ''): CompareInst {
    return this.insert(new CompareInst('fcmp', predicate, left, right), name);
  }

  select(condition: Value, whenTrue: Value, whenFalse: Value, name = ''): SelectInst {
    return this.insert(new SelectInst(condition, whenTrue, whenFalse), name);
  }

  cast(opcode: CastOpcode, value: Value, type: Type, name = ''): Value {
    return value.type === type ? value : this.insert(new CastInst(opcode, value, type), name);
  }

  bitcast(value: Value, type: Type, name = ''): Value {
    return this.cast('bitcast', value, type, name);
  }

  zextOrTrunc(value: Value, type: Type, name = ''): Value {
    return this.cast(primitiveBits(type) < primitiveBits(value.type) ? 'trunc' : 'zext', value, type, name);
  }

  sextOrTrunc(value: Value, type: Type, name = ''): Value {
    return this.cast(primitiveBits(type) < primitiveBits(value.type) ? 'trunc' : 'sext', value, type, name);
  }

  /** The pointer, or vector of pointers, as one to `pointee`. An opaque pointer is that already. */
  pointerCast(pointer: Value, pointee: Type): Value {
    const scalar = pointer.type.scalar;
    if (scalar.kind !== 'pointer' || !scalar.pointee) return pointer;
    return this.bitcast(pointer, withScalar(pointer.type, pointerType(pointee, scalar.addressSpace)));
  }

  extractElement(vector: Value, index: Operand, name = ''): ExtractElementInst {
    return this.insert(new ExtractElementInst(vector, operand(index, i64)), name);
  }

  insertElement(vector: Value, element: Value, index: Operand, name = ''): InsertElementInst {
    return this.insert(new InsertElementInst(vector, element, operand(index, i64)), name);
  }

  /** Without a second operand it is poison. -1 in the mask gives a poison lane. */
  shuffle(left: Value, right: Value | undefined, mask: readonly number[], name = ''): ShuffleVectorInst {
    return this.insert(new ShuffleVectorInst(left, right ?? poison(left.type), mask), name);
  }

  /** `shape` is a lane count, or a vector type with the wanted lanes. */
  splat(shape: number | VectorType, scalar: Value, name = ''): Value {
    const type =
      typeof shape === 'number'
        ? vectorType(scalar.type, shape)
        : vectorType(scalar.type, shape.length, shape.scalable);
    if (scalar instanceof Constant) return constantSplat(type, scalar);
    const inserted = this.insertElement(poison(type), scalar, constantInt(i32, 0), name && `${name}.splatinsert`);
    return this.shuffle(inserted, undefined, new Array<number>(type.length).fill(0), name && `${name}.splat`);
  }

  extractValue(aggregate: Value, indices: readonly number[], name = ''): ExtractValueInst {
    return this.insert(new ExtractValueInst(aggregate, indices), name);
  }

  insertValue(aggregate: Value, element: Value, indices: readonly number[], name = ''): InsertValueInst {
    return this.insert(new InsertValueInst(aggregate, element, indices), name);
  }

  alloca(type: Type, align?: number, name = ''): AllocaInst {
    const pointer = this.module.pointerTo(type, this.module.dataLayout.allocaAddressSpace);
    return this.insert(new AllocaInst(pointer, type, undefined, align), name);
  }

  /** Without `align` the type's ABI alignment is promised. */
  load(type: Type, pointer: Value, align?: number, name = ''): LoadInst {
    return this.insert(
      new LoadInst(type, this.pointerCast(pointer, type), align ?? this.module.dataLayout.abiAlign(type)),
      name,
    );
  }

  store(value: Value, pointer: Value, align?: number): StoreInst {
    const address = this.pointerCast(pointer, value.type);
    return this.insert(new StoreInst(value, address, align ?? this.module.dataLayout.abiAlign(value.type)));
  }

  /** A number among the indices becomes an i32, as a struct field needs. */
  gep(sourceType: Type, pointer: Value, indices: readonly Operand[], flags = 0, name = ''): GetElementPtrInst {
    const values = indices.map((index) =>
      operand(index, typeof index === 'number' && (index | 0) === index ? i32 : i64),
    );
    return this.insert(new GetElementPtrInst(sourceType, this.pointerCast(pointer, sourceType), values, flags), name);
  }

  phi(type: Type, name = ''): PhiInst {
    return this.insert(new PhiInst(type), name);
  }

  call(callee: IrFunction, args: readonly Operand[], name = ''): CallInst {
    const values = args.map((argument, index) => {
      const wanted: Type | undefined = callee.functionType.parameters[index];
      const value = operand(argument, wanted ?? i32);
      return wanted?.kind === 'pointer' && wanted.pointee ? this.pointerCast(value, wanted.pointee) : value;
    });
    const call = new CallInst(callee.functionType, callee, values);
    call.callingConvention = callee.callingConvention;
    return this.insert(call, name);
  }

  /** Declares the intrinsic from the arguments' types. `overloads` are the types that its name carries. */
  intrinsic(baseName: string, overloads: readonly Type[], result: Type, args: readonly Value[], name = ''): CallInst {
    const type = functionType(
      result,
      args.map((argument) => argument.type),
    );
    return this.call(this.module.getOrAddIntrinsic(baseName, overloads, type), args, name);
  }

  br(target: BasicBlock): BranchInst {
    return this.insert(new BranchInst(target));
  }

  condBr(condition: Value, whenTrue: BasicBlock, whenFalse: BasicBlock): BranchInst {
    return this.insert(new BranchInst(condition, whenTrue, whenFalse));
  }

  switch(condition: Value, defaultBlock: BasicBlock): SwitchInst {
    return this.insert(new SwitchInst(condition, defaultBlock));
  }

  ret(value?: Value): ReturnInst {
    return this.insert(new ReturnInst(value));
  }

  unreachable(): OtherInst {
    return this.insert(new OtherInst('unreachable'));
  }
}

/**
 * Copies blocks to just after the last of them, and records each block's and instruction's copy in `map`. Operands
 * that `map` knows are replaced, so it may be seeded. The phis of successors outside the copy are left to the caller.
 */
export function cloneBlocks(blocks: readonly BasicBlock[], map: Map<Value, Value>, suffix: string): BasicBlock[] {
  const renamed = (value: Value): string => value.name && value.name + suffix;
  let after = blocks[blocks.length - 1];
  const copies = blocks.map((block) => {
    if (!block.parent) throw new Error('cannot copy a block that is in no function');
    const copy = block.parent.placeBlock(new BasicBlock(renamed(block)), { after });
    map.set(block, (after = copy));
    for (const instruction of block.instructions) {
      const twin = copy.append(instruction.clone());
      twin.name = renamed(instruction);
      map.set(instruction, twin);
    }
    return copy;
  });
  for (const twin of copies.flatMap((copy) => copy.instructions)) {
    twin.operands.forEach((value, index) => twin.setOperand(index, map.get(value) ?? value));
    if (twin instanceof PhiInst) twin.blocks = twin.blocks.map((block) => (map.get(block) ?? block) as BasicBlock);
  }
  return copies;
}
