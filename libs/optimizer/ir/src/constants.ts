import type { BasicBlock } from './block';
import { floatBitsOfNumber, numberOfFloatBits } from './floats';
import type { GlobalValue, IrFunction } from './globals';
import { type Anchor, intern, nextId } from './interning';
import type { Opcode, Predicate } from './opcodes';
import {
  type ArrayType,
  type FloatType,
  i1,
  i8,
  type IntegerType,
  memberType,
  type StructType,
  type Type,
  type VectorType,
  vectorType,
} from './types';
import { Value } from './values';

/** Scalar and vector constants are interned and have one form each, so `===` compares them. */
export abstract class Constant extends Value {
  /** @internal */
  declare readonly id: number;
  /** @internal */
  declare anchor: Anchor | undefined;

  protected constructor(type: Type, anchor: Anchor | undefined = type.anchor) {
    super(type, '', false);
    this.id = nextId();
    this.anchor = anchor;
  }

  /** A lane or a member. Undefined where it is not known, as in a constant expression. */
  elementAt(_index: number): Constant | undefined {
    return undefined;
  }

  /** What every lane of a vector holds, if they all hold the same. */
  get splatValue(): Constant | undefined {
    return undefined;
  }

  /** All bits are zero: so not `-0.0`. */
  get isZero(): boolean {
    return false;
  }

  get isAllOnes(): boolean {
    return this.splatValue?.isAllOnes ?? false;
  }
}

export class ConstantInt extends Constant {
  declare readonly type: IntegerType;

  /** @internal */
  constructor(
    type: IntegerType,
    /** Read as unsigned: in [0, 2^bits). */
    readonly value: bigint,
  ) {
    super(type);
  }

  get signedValue(): bigint {
    return BigInt.asIntN(this.type.bits, this.value);
  }

  override get isZero(): boolean {
    return this.value === 0n;
  }

  override get isAllOnes(): boolean {
    return this.signedValue === -1n;
  }
}

export class ConstantFloat extends Constant {
  declare readonly type: FloatType;

  /** @internal */
  constructor(
    type: FloatType,
    /** What a bitcast to an integer gives. */
    readonly bits: bigint,
  ) {
    super(type);
  }

  /** Exact for the formats up to double. */
  get value(): number {
    return numberOfFloatBits(this.type, this.bits);
  }

  override get isZero(): boolean {
    return this.bits === 0n;
  }
}

/** A constant whose members are all of its own kind. */
abstract class UniformConstant extends Constant {
  protected abstract ofType(type: Type): Constant;

  override elementAt(index: number): Constant | undefined {
    const type = memberType(this.type, index);
    return type && this.ofType(type);
  }

  override get splatValue(): Constant | undefined {
    return this.type.kind === 'vector' ? this.ofType(this.type.element) : undefined;
  }
}

/** `null`, `none` or `zeroinitializer`. A scalar integer or float zero is a ConstantInt or a ConstantFloat. */
export class ConstantZero extends UniformConstant {
  declare private readonly zeroBrand: never;

  /** @internal */
  constructor(type: Type) {
    super(type);
  }

  protected ofType(type: Type): Constant {
    return zero(type);
  }

  override get isZero(): boolean {
    return true;
  }
}

/** `undef` alone: poison is no instance of this class. */
export class UndefValue extends UniformConstant {
  declare private readonly undefBrand: never;

  /** @internal */
  constructor(type: Type) {
    super(type);
  }

  protected ofType(type: Type): Constant {
    return undef(type);
  }
}

export class PoisonValue extends UniformConstant {
  declare private readonly poisonBrand: never;

  /** @internal */
  constructor(type: Type) {
    super(type);
  }

  protected ofType(type: Type): Constant {
    return poison(type);
  }
}

/** A fixed-length vector that is not wholly zero, undef or poison. */
export class ConstantVector extends Constant {
  declare readonly type: VectorType;

  /** @internal A splat is given as its one lane, and is spelled out only on request. */
  constructor(
    type: VectorType,
    private lanes: readonly Constant[],
    private readonly isSplat: boolean,
    anchor: Anchor | undefined,
  ) {
    super(type, anchor);
  }

  get elements(): readonly Constant[] {
    const { length } = this.type;
    if (this.lanes.length < length) this.lanes = new Array<Constant>(length).fill(this.lanes[0]);
    return this.lanes;
  }

  override elementAt(index: number): Constant | undefined {
    return this.lanes[this.isSplat && index >= 0 && index < this.type.length ? 0 : index];
  }

  override get splatValue(): Constant | undefined {
    return this.isSplat ? this.lanes[0] : undefined;
  }
}

/** A scalable vector with one value in every lane. */
export class ConstantSplat extends Constant {
  declare readonly type: VectorType;

  /** @internal */
  constructor(
    type: VectorType,
    readonly element: Constant,
  ) {
    super(type, element.anchor);
  }

  override elementAt(): Constant {
    return this.element;
  }

  override get splatValue(): Constant {
    return this.element;
  }
}

/** An array or a struct. It is not interned. */
export class ConstantAggregate extends Constant {
  declare readonly type: ArrayType | StructType;

  constructor(
    type: ArrayType | StructType,
    readonly elements: readonly Constant[],
  ) {
    super(type, {});
  }

  override elementAt(index: number): Constant | undefined {
    return this.elements[index];
  }
}

/** `c"…"`. It is not interned. */
export class ConstantString extends Constant {
  declare readonly type: ArrayType;

  constructor(
    type: ArrayType,
    readonly bytes: Uint8Array,
  ) {
    super(type, {});
  }

  override elementAt(index: number): Constant | undefined {
    return index < this.bytes.length ? constantInt(i8, this.bytes[index]) : undefined;
  }
}

export type ConstantOpcode = Opcode | 'dso_local_equivalent' | 'no_cfi' | 'ptrauth';

export interface ConstantExpressionDetails {
  readonly flags?: number;
  readonly predicate?: Predicate;
  /** Of a getelementptr. */
  readonly sourceType?: Type;
  /** Of an extractvalue or insertvalue. */
  readonly indices?: readonly number[];
  /** The bounds in `inrange(…)`, or the position of the operand that the older `inrange` marks. */
  readonly inRange?: string | number;
}

/** Its operands are those of the instruction of that opcode; a shufflevector's mask is the third. */
export class ConstantExpression extends Constant {
  readonly flags: number;

  /** @internal */
  constructor(
    readonly opcode: ConstantOpcode,
    type: Type,
    readonly operands: readonly Constant[],
    readonly details: ConstantExpressionDetails,
    anchor: Anchor | undefined,
  ) {
    super(type, anchor);
    this.flags = details.flags ?? 0;
  }

  /** Before `splat (…)`, a scalable splat was spelled as a zero-mask shuffle of an insert at lane 0. */
  override get splatValue(): Constant | undefined {
    if (this.opcode !== 'shufflevector' || !this.operands[2].isZero) return undefined;
    const insert = this.operands[0];
    const isInsert = insert instanceof ConstantExpression && insert.opcode === 'insertelement';
    return isInsert && insert.operands[2].isZero ? insert.operands[1] : undefined;
  }
}

export class BlockAddress extends Constant {
  /** @internal Set when the function's body is parsed. */
  resolved: BasicBlock | undefined;
  /** @internal Where the text first names the block. */
  sourceOffset = -1;

  /** @internal */
  constructor(
    type: Type,
    readonly fn: IrFunction,
    /** @internal The block's name or number in the source. */
    readonly label: string | number,
  ) {
    super(type, fn);
  }

  get block(): BasicBlock | undefined {
    this.fn.materialise();
    return this.resolved;
  }
}

/** The callee of a call to inline assembly. */
export class InlineAsm extends Constant {
  constructor(
    type: Type,
    readonly assembly: string,
    readonly constraints: string,
    /** `sideeffect`, `alignstack`, `inteldialect` and `unwind`. */
    readonly keywords: readonly string[],
  ) {
    super(type, {});
  }
}

/** Wraps to the type's width. A vector type gives a splat. */
export function constantInt(type: IntegerType, value: bigint | number): ConstantInt;
export function constantInt(type: Type, value: bigint | number): Constant;
export function constantInt(type: Type, value: bigint | number): Constant {
  if (type.kind === 'vector') return constantSplat(type, constantInt(type.element, value));
  if (type.kind !== 'integer') throw new TypeError(`an integer constant cannot have type ${type}`);
  const wrapped = BigInt.asUintN(type.bits, BigInt(value));
  let constant = type.constants.get(wrapped) as ConstantInt | undefined;
  if (!constant) type.constants.set(wrapped, (constant = new ConstantInt(type, wrapped)));
  return constant;
}

export function constantBool(value: boolean): ConstantInt {
  return constantInt(i1, value ? 1n : 0n);
}

export function constantFloatFromBits(type: FloatType, bits: bigint): ConstantFloat {
  return intern(`f${bits}`, [type], () => new ConstantFloat(type, bits));
}

/** Rounds to the type. A vector type gives a splat. */
export function constantFloat(type: FloatType, value: number): ConstantFloat;
export function constantFloat(type: Type, value: number): Constant;
export function constantFloat(type: Type, value: number): Constant {
  if (type.kind === 'vector') return constantSplat(type, constantFloat(type.element, value));
  if (type.kind !== 'float') throw new TypeError(`a floating-point constant cannot have type ${type}`);
  return constantFloatFromBits(type, floatBitsOfNumber(type, value));
}

export function zero(type: Type): Constant {
  if (type.kind === 'integer') return constantInt(type, 0n);
  if (type.kind === 'float') return constantFloatFromBits(type, 0n);
  return intern('zero', [type], () => new ConstantZero(type));
}

export function allOnes(type: Type): Constant {
  return constantInt(type, -1n);
}

export function undef(type: Type): UndefValue {
  return intern('undef', [type], () => new UndefValue(type));
}

/** A dialect that has no `poison` prints it as `undef`, which refines it. */
export function poison(type: Type): PoisonValue {
  return intern('poison', [type], () => new PoisonValue(type));
}

export function isUndefOrPoison(value: Value): value is UndefValue | PoisonValue {
  return value instanceof UndefValue || value instanceof PoisonValue;
}

function uniformVector(type: VectorType, element: Constant): Constant | undefined {
  if (element instanceof PoisonValue) return poison(type);
  if (element instanceof UndefValue) return undef(type);
  return element.isZero ? zero(type) : undefined;
}

/** A fixed-length vector. Lanes that are all zero, all undef or all poison give that constant. */
export function constantVector(elements: readonly Constant[]): Constant {
  const type = vectorType(elements[0].type, elements.length);
  if (elements.every((element) => element === elements[0])) return constantSplat(type, elements[0]);
  return intern('<', elements, (anchor) => new ConstantVector(type, [...elements], false, anchor));
}

export function constantSplat(type: VectorType, element: Constant): Constant {
  const uniform = uniformVector(type, element);
  if (uniform) return uniform;
  return intern('splat', [type, element], () =>
    type.scalable ? new ConstantSplat(type, element) : new ConstantVector(type, [element], true, element.anchor),
  );
}

/** Builds the expression as given, without folding it. */
export function constantExpression(
  opcode: ConstantOpcode,
  type: Type,
  operands: readonly Constant[],
  details: ConstantExpressionDetails = {},
): ConstantExpression {
  const { flags = 0, predicate = '', indices = [], inRange = '', sourceType = type } = details;
  return intern(
    `${opcode} ${flags} ${predicate} ${indices.join(' ')} ${inRange}`,
    [...operands, type, sourceType],
    (anchor) => new ConstantExpression(opcode, type, operands, details, anchor),
  );
}

/** The lanes of a fixed-length vector constant, where all are known. */
export function constantLanes(value: Value): readonly Constant[] | undefined {
  if (value instanceof ConstantVector) return value.elements;
  if (!(value instanceof Constant) || value.type.kind !== 'vector' || value.type.scalable) return undefined;
  const element = value.splatValue;
  return element && new Array<Constant>(value.type.length).fill(element);
}

/** Every constant that the lanes of a vector hold, where all are known. A splat's is listed once. */
export function distinctLanes(value: Value): readonly Constant[] | undefined {
  const element = value instanceof Constant ? value.splatValue : undefined;
  return element ? [element] : constantLanes(value);
}

/** The integer constant that a scalar is, or that every lane of a vector is. */
export function integerOrSplat(value: Value): ConstantInt | undefined {
  if (value instanceof ConstantInt) return value;
  const element = value instanceof Constant ? value.splatValue : undefined;
  return element instanceof ConstantInt ? element : undefined;
}

/** @internal The one address of a block, which may be named before its function's body is read. */
export function blockAddress(type: Type, fn: GlobalValue, label: string | number): BlockAddress {
  return intern(`address ${typeof label} ${label}`, [fn], () => new BlockAddress(type, fn as IrFunction, label));
}
