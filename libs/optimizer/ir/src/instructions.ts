import { AttributeSet } from './attributes';
import type { BasicBlock } from './block';
import { ConstantInt, integerOrSplat } from './constants';
import { IrFunction } from './globals';
import { Instruction } from './instruction';
import type { BinaryOpcode, CastOpcode, CompareOpcode, OtherOpcode, Predicate } from './opcodes';
import {
  type FunctionType,
  i1,
  memberType,
  type PointerType,
  pointerType,
  type Type,
  type VectorType,
  vectorType,
  voidType,
  withScalar,
} from './types';
import type { Value } from './values';

export class BinaryInst extends Instruction {
  declare readonly opcode: BinaryOpcode;

  constructor(opcode: BinaryOpcode, left: Value, right: Value, flags = 0) {
    super(opcode, left.type, [left, right], flags);
  }

  get left(): Value {
    return this.operands[0];
  }
  get right(): Value {
    return this.operands[1];
  }
}

export class UnaryInst extends Instruction {
  declare readonly opcode: 'fneg' | 'freeze';

  constructor(opcode: 'fneg' | 'freeze', operand: Value, flags = 0) {
    super(opcode, operand.type, [operand], flags);
  }

  get operand(): Value {
    return this.operands[0];
  }
}

export class CastInst extends Instruction {
  declare readonly opcode: CastOpcode;

  constructor(opcode: CastOpcode, source: Value, type: Type, flags = 0) {
    super(opcode, type, [source], flags);
  }

  get source(): Value {
    return this.operands[0];
  }
}

export class CompareInst extends Instruction {
  declare readonly opcode: CompareOpcode;

  constructor(
    opcode: CompareOpcode,
    public predicate: Predicate,
    left: Value,
    right: Value,
    flags = 0,
  ) {
    super(opcode, withScalar(left.type, i1), [left, right], flags);
  }

  get left(): Value {
    return this.operands[0];
  }
  get right(): Value {
    return this.operands[1];
  }
}

export class SelectInst extends Instruction {
  constructor(condition: Value, whenTrue: Value, whenFalse: Value, flags = 0) {
    super('select', whenTrue.type, [condition, whenTrue, whenFalse], flags);
  }

  get condition(): Value {
    return this.operands[0];
  }
  get whenTrue(): Value {
    return this.operands[1];
  }
  get whenFalse(): Value {
    return this.operands[2];
  }
}

/** `operands[i]` arrives from `blocks[i]`. There is one entry for each edge. */
export class PhiInst extends Instruction {
  blocks: BasicBlock[] = [];

  constructor(type: Type, flags = 0) {
    super('phi', type, [], flags);
  }

  get incoming(): { value: Value; block: BasicBlock }[] {
    return this.operands.map((value, index) => ({ value, block: this.blocks[index] }));
  }

  addIncoming(value: Value, block: BasicBlock): this {
    this.appendOperand(value);
    this.blocks.push(block);
    return this;
  }

  incomingFor(block: BasicBlock): Value | undefined {
    return this.operands[this.blocks.indexOf(block)];
  }

  setIncomingFor(block: BasicBlock, value: Value): void {
    this.blocks.forEach((from, index) => from === block && this.setOperand(index, value));
  }

  /** Removes the entry of one edge from `block`. */
  removeIncoming(block: BasicBlock): void {
    const index = this.blocks.lastIndexOf(block);
    if (index < 0) return;
    this.blocks.splice(index, 1);
    this.removeOperands(index, 1);
  }

  replaceIncomingBlock(from: BasicBlock, to: BasicBlock): void {
    this.blocks = this.blocks.map((block) => (block === from ? to : block));
  }

  /** `map` is given the incoming blocks as well. */
  override clone(map: (operand: Value) => Value = (operand) => operand): this {
    const copy = super.clone(map);
    copy.blocks = this.blocks.map((block) => map(block) as BasicBlock);
    return copy;
  }
}

function laneOf(index: Value): number | undefined {
  return index instanceof ConstantInt ? Number(index.value) : undefined;
}

export class ExtractElementInst extends Instruction {
  constructor(vector: Value, index: Value) {
    super('extractelement', vector.type.scalar, [vector, index]);
  }

  get vector(): Value {
    return this.operands[0];
  }
  get index(): Value {
    return this.operands[1];
  }
  /** The index where it is constant. It may be out of range. */
  get lane(): number | undefined {
    return laneOf(this.operands[1]);
  }
}

export class InsertElementInst extends Instruction {
  declare readonly type: VectorType;

  constructor(vector: Value, element: Value, index: Value) {
    super('insertelement', vector.type, [vector, element, index]);
  }

  get vector(): Value {
    return this.operands[0];
  }
  get element(): Value {
    return this.operands[1];
  }
  get index(): Value {
    return this.operands[2];
  }
  /** The index where it is constant. It may be out of range. */
  get lane(): number | undefined {
    return laneOf(this.operands[2]);
  }
}

/** A mask that is one element throughout. A few characters can spell a million lanes of it. */
export interface RepeatedMask {
  readonly length: number;
  readonly element: number;
}

export class ShuffleVectorInst extends Instruction {
  declare readonly type: VectorType;
  private storedMask: readonly number[] | RepeatedMask;

  constructor(left: Value, right: Value, mask: readonly number[] | RepeatedMask) {
    super('shufflevector', vectorType(left.type.scalar, mask.length, (left.type as VectorType).scalable), [
      left,
      right,
    ]);
    this.storedMask = mask;
  }

  /** -1 is an undef or poison element. A scalable shuffle's is all 0 or all -1. A new mask must be as long. */
  get mask(): readonly number[] {
    const stored = this.storedMask;
    return 'element' in stored ? (this.storedMask = new Array<number>(stored.length).fill(stored.element)) : stored;
  }

  set mask(mask: readonly number[]) {
    this.storedMask = mask;
  }

  /** @internal A list with every element that the mask holds, which does not spell a repeated mask out. */
  get maskElements(): readonly number[] {
    return 'element' in this.storedMask ? [this.storedMask.element] : this.storedMask;
  }

  /** @internal */
  get maskLength(): number {
    return this.storedMask.length;
  }

  get left(): Value {
    return this.operands[0];
  }
  get right(): Value {
    return this.operands[1];
  }
  /** The lane count of each operand. */
  get sourceLength(): number {
    return (this.operands[0].type as VectorType).length;
  }
}

/** The type that `extractvalue` reaches, if the indices are in range. */
export function aggregateMemberType(aggregate: Type, indices: readonly number[]): Type | undefined {
  let type: Type | undefined = aggregate;
  for (const index of indices) {
    if (!type || type.kind === 'vector' || (type.kind === 'array' && index >= type.length)) return undefined;
    type = memberType(type, index);
  }
  return type;
}

export class ExtractValueInst extends Instruction {
  constructor(
    aggregate: Value,
    readonly indices: readonly number[],
  ) {
    const type = aggregateMemberType(aggregate.type, indices);
    if (!type) throw new TypeError(`${aggregate.type} has no member ${indices.join(', ')}`);
    super('extractvalue', type, [aggregate]);
  }

  get aggregate(): Value {
    return this.operands[0];
  }
}

export class InsertValueInst extends Instruction {
  constructor(
    aggregate: Value,
    element: Value,
    readonly indices: readonly number[],
  ) {
    super('insertvalue', aggregate.type, [aggregate, element]);
  }

  get aggregate(): Value {
    return this.operands[0];
  }
  get element(): Value {
    return this.operands[1];
  }
}

export class AllocaInst extends Instruction {
  declare readonly type: PointerType;
  /** `inalloca` and `swifterror`, each with a space before it. */
  keywords = '';

  constructor(
    type: PointerType,
    readonly allocatedType: Type,
    count: Value | undefined,
    public align?: number,
  ) {
    super('alloca', type, count ? [count] : []);
  }

  /** Undefined for one element. */
  get count(): Value | undefined {
    return this.operands[0];
  }
}

export type AtomicOrdering = 'unordered' | 'monotonic' | 'acquire' | 'release' | 'acq_rel' | 'seq_cst';

export abstract class MemoryInst extends Instruction {
  /** In bytes. Undefined stands for the type's ABI alignment. */
  declare align: number | undefined;
  declare volatile: boolean;
  /** Undefined where the access is not atomic. */
  declare ordering: AtomicOrdering | undefined;
  declare syncScope: string | undefined;

  protected constructor(opcode: Instruction['opcode'], type: Type, operands: Value[], align: number | undefined) {
    super(opcode, type, operands);
    this.align = align;
    this.volatile = false;
    this.ordering = undefined;
    this.syncScope = undefined;
  }

  /** Neither volatile nor atomic. */
  get isSimple(): boolean {
    return !this.volatile && this.ordering === undefined;
  }
}

export class LoadInst extends MemoryInst {
  declare readonly opcode: 'load';

  constructor(type: Type, pointer: Value, align?: number) {
    super('load', type, [pointer], align);
  }

  get pointer(): Value {
    return this.operands[0];
  }
}

export class StoreInst extends MemoryInst {
  declare readonly opcode: 'store';

  constructor(value: Value, pointer: Value, align?: number) {
    super('store', voidType, [value, pointer], align);
  }

  get value(): Value {
    return this.operands[0];
  }
  get pointer(): Value {
    return this.operands[1];
  }
}

/** `fence`, `cmpxchg pointer, expected, new` and `atomicrmw pointer, value`. */
export class AtomicInst extends MemoryInst {
  declare readonly opcode: 'fence' | 'cmpxchg' | 'atomicrmw';
  /** Of an atomicrmw: `add`, `xchg`, … */
  operation: string | undefined = undefined;
  failureOrdering: AtomicOrdering | undefined = undefined;
  weak = false;

  constructor(opcode: AtomicInst['opcode'], type: Type, operands: Value[], ordering: AtomicOrdering) {
    super(opcode, type, operands, undefined);
    this.ordering = ordering;
  }
}

/** The type of a getelementptr's result, if its indices are valid. */
export function elementPointerType(sourceType: Type, pointer: Value, indices: readonly Value[]): Type | undefined {
  const base = pointer.type.scalar;
  if (base.kind !== 'pointer') return undefined;
  let shape = pointer.type;
  let reached: Type | undefined = sourceType;
  for (let position = 0; position < indices.length && reached; position++) {
    const index = indices[position];
    if (index.type.kind === 'vector') shape = index.type;
    if (position === 0) continue;
    reached = memberType(reached, reached.kind === 'struct' ? Number(integerOrSplat(index)?.value ?? -1) : 0);
  }
  return reached && withScalar(shape, base.pointee ? pointerType(reached, base.addressSpace) : base);
}

export class GetElementPtrInst extends Instruction {
  constructor(
    readonly sourceType: Type,
    pointer: Value,
    indices: readonly Value[],
    flags = 0,
  ) {
    const type = elementPointerType(sourceType, pointer, indices);
    if (!type) throw new TypeError(`these getelementptr indices do not lead from ${pointer.type} into ${sourceType}`);
    super('getelementptr', type, [pointer, ...indices], flags);
  }

  get pointer(): Value {
    return this.operands[0];
  }
  get indices(): Value[] {
    return this.operands.slice(1);
  }
}

export interface OperandBundle {
  readonly tag: string;
  readonly inputs: readonly Value[];
}

export interface CallDetails {
  readonly opcode?: 'call' | 'invoke' | 'callbr';
  readonly bundles?: readonly OperandBundle[];
  /** An invoke's normal and unwind blocks, or a callbr's fall-through and indirect ones. */
  readonly destinations?: readonly BasicBlock[];
}

/** `call`, `invoke` and `callbr`. The operands are the arguments, the bundles' inputs, the destinations, the callee. */
export class CallInst extends Instruction {
  declare readonly opcode: 'call' | 'invoke' | 'callbr';
  readonly argumentCount: number;
  /** @internal */
  readonly destinationCount: number;
  tail: 'tail' | 'musttail' | 'notail' | undefined = undefined;
  /** As spelled: `fastcc`, `cc 10`. Empty for the default. */
  callingConvention = '';
  /** The call's own. `hasAttribute` looks at the callee too. */
  attributes = AttributeSet.empty;
  resultAttributes = AttributeSet.empty;
  /** By argument; it may be shorter than they are. */
  argumentAttributes: readonly AttributeSet[] = [];
  /** @internal A musttail call's trailing `...`. */
  forwardsVariadicArguments = false;
  private readonly bundleShapes: readonly { tag: string; count: number }[] | undefined;

  constructor(
    readonly functionType: FunctionType,
    callee: Value,
    args: readonly Value[],
    details: CallDetails = {},
  ) {
    const { opcode = 'call', bundles, destinations } = details;
    const extra =
      bundles || destinations ? [...(bundles ?? []).flatMap(({ inputs }) => inputs), ...(destinations ?? [])] : [];
    super(opcode, functionType.result, [...args, ...extra, callee]);
    this.argumentCount = args.length;
    this.destinationCount = destinations?.length ?? 0;
    this.bundleShapes = bundles?.map(({ tag, inputs }) => ({ tag, count: inputs.length }));
  }

  get callee(): Value {
    return this.operands[this.operands.length - 1];
  }
  get args(): Value[] {
    return this.operands.slice(0, this.argumentCount);
  }

  /** The callee of a direct call of the right type. */
  get calledFunction(): IrFunction | undefined {
    const callee = this.callee;
    return callee instanceof IrFunction && callee.functionType === this.functionType ? callee : undefined;
  }

  /** Whether it calls this intrinsic, named without its type suffixes: `llvm.masked.load`. */
  isIntrinsic(name: string): boolean {
    return this.intrinsicName === name;
  }

  /** The called intrinsic's name without its type suffixes. */
  get intrinsicName(): string | undefined {
    return this.calledFunction?.intrinsicName;
  }

  get bundles(): OperandBundle[] {
    let next = this.argumentCount;
    return (this.bundleShapes ?? []).map(({ tag, count }) => ({
      tag,
      inputs: this.operands.slice(next, (next += count)),
    }));
  }

  /** On the call or on its callee. */
  hasAttribute(name: string): boolean {
    return this.attributes.has(name) || (this.calledFunction?.attributes.has(name) ?? false);
  }

  /** On the call's argument or on the callee's parameter. */
  argumentHasAttribute(index: number, name: string): boolean {
    return (
      (this.argumentAttributes[index]?.has(name) || this.calledFunction?.args[index]?.attributes.has(name)) ?? false
    );
  }
}

/** The operands are `[target]` or `[condition, whenTrue, whenFalse]`. */
export class BranchInst extends Instruction {
  constructor(target: BasicBlock);
  constructor(condition: Value, whenTrue: BasicBlock, whenFalse: BasicBlock);
  constructor(...operands: Value[]) {
    super('br', voidType, operands);
  }

  get condition(): Value | undefined {
    return this.operands.length === 3 ? this.operands[0] : undefined;
  }

  /** Index 0 is the only target, or the one taken on true. The phis are left to the caller. */
  setSuccessor(index: number, block: BasicBlock): void {
    this.setOperand(this.operands.length === 3 ? index + 1 : index, block);
  }
}

/** The operands are the condition, the default block, and then a value and a block for each case. */
export class SwitchInst extends Instruction {
  constructor(condition: Value, defaultBlock: BasicBlock) {
    super('switch', voidType, [condition, defaultBlock]);
  }

  get condition(): Value {
    return this.operands[0];
  }
  get defaultBlock(): BasicBlock {
    return this.operands[1] as BasicBlock;
  }

  get cases(): { value: ConstantInt; block: BasicBlock }[] {
    return Array.from({ length: this.operands.length / 2 - 1 }, (_, index) => ({
      value: this.operands[2 * index + 2] as ConstantInt,
      block: this.operands[2 * index + 3] as BasicBlock,
    }));
  }

  addCase(value: ConstantInt, block: BasicBlock): this {
    this.appendOperand(value);
    this.appendOperand(block);
    return this;
  }
}

export class ReturnInst extends Instruction {
  constructor(value?: Value) {
    super('ret', voidType, value ? [value] : []);
  }

  get value(): Value | undefined {
    return this.operands[0];
  }
}

/** `unreachable`, `indirectbr`, `va_arg` and exception handling. The operands are in the order of the text. */
export class OtherInst extends Instruction {
  declare readonly opcode: OtherOpcode;

  constructor(
    opcode: OtherOpcode,
    type: Type = voidType,
    operands: Value[] = [],
    /** A landingpad's `cleanup`, then `catch` or `filter` for each operand; `caller` for `unwind to caller`. */
    readonly keywords: readonly string[] = [],
  ) {
    super(opcode, type, operands);
  }
}
