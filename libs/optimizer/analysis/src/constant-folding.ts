/**
 * Operations on constants. Each gives undefined where it does not know the result, and never builds a constant
 * expression. Flags are ignored: where one would make the result poison, the plain result refines it.
 */
import {
  BinaryInst,
  type BinaryOpcode,
  CastInst,
  type CastOpcode,
  CompareInst,
  type CompareOpcode,
  Constant,
  constantBool,
  ConstantExpression,
  ConstantFloat,
  constantFloat,
  constantFloatFromBits,
  ConstantInt,
  constantInt,
  constantLanes,
  constantSplat,
  constantVector,
  convertFloatBits,
  type DataLayout,
  ExtractElementInst,
  floatBitsOfInteger,
  floatPredicates,
  type FloatPredicate,
  type FloatType,
  i1,
  InsertElementInst,
  type Instruction,
  isDivision,
  isUndefOrPoison,
  poison,
  PoisonValue,
  type Predicate,
  primitiveBits,
  SelectInst,
  ShuffleVectorInst,
  type Type,
  undef,
  UndefValue,
  type VectorType,
  vectorType,
  zero,
} from '@defuse/ir';
import { type Mask, openLaneOf } from './shuffle-masks';

type Folded = Constant | undefined;

function vectorOf(lanes: readonly Folded[]): Folded {
  return lanes.every((lane) => lane !== undefined) ? constantVector(lanes) : undefined;
}

function laneWise(operands: readonly Constant[], fold: (...lanes: Constant[]) => Folded): Folded {
  const { type } = operands[0];
  if (type.kind !== 'vector') return fold(...operands);
  const splats = operands.map((operand) => operand.splatValue);
  if (splats.every((splat) => splat !== undefined)) {
    const lane = fold(...splats);
    return lane && constantSplat(vectorType(lane.type, type.length, type.scalable), lane);
  }
  const lanes = operands.map(constantLanes);
  if (!lanes.every((known) => known !== undefined)) return undefined;
  return vectorOf(lanes[0].map((_, lane) => fold(...lanes.map((known) => known[lane]))));
}

/** Undefined for poison. A division that traps is given as poison too. */
function integerResult(opcode: BinaryOpcode, left: ConstantInt, right: ConstantInt): bigint | undefined {
  const [a, b] = [left.value, right.value];
  if (isDivision(opcode) && b === 0n) return undefined;
  if (/^(shl|lshr|ashr)$/.test(opcode) && b >= left.type.bits) return undefined;
  switch (opcode) {
    case 'add':
      return a + b;
    case 'sub':
      return a - b;
    case 'mul':
      return a * b;
    case 'udiv':
      return a / b;
    case 'urem':
      return a % b;
    case 'sdiv':
      return left.signedValue / right.signedValue;
    case 'srem':
      return left.signedValue % right.signedValue;
    case 'shl':
      return a << b;
    case 'lshr':
      return a >> b;
    case 'ashr':
      return left.signedValue >> b;
    case 'and':
      return a & b;
    case 'or':
      return a | b;
    default:
      return a ^ b;
  }
}

/** A double holds the format exactly, and a function's `denormal-fp-math` cannot change what the value means. */
function isPlainFloat(value: Constant): value is ConstantFloat {
  if (!(value instanceof ConstantFloat) || value.type.bits > 64) return false;
  const magnitude = BigInt.asUintN(value.type.bits - 1, value.bits);
  return magnitude === 0n || magnitude >> BigInt(value.type.fractionBits) !== 0n;
}

const floatOperations: Partial<Record<BinaryOpcode, (a: number, b: number) => number>> = {
  fadd: (a, b) => a + b,
  fsub: (a, b) => a - b,
  fmul: (a, b) => a * b,
  fdiv: (a, b) => a / b,
  frem: (a, b) => a % b,
};

function foldScalarBinary(opcode: BinaryOpcode, left: Constant, right: Constant): Folded {
  const { type } = left;
  if (left instanceof PoisonValue || right instanceof PoisonValue) return poison(type);
  if (left instanceof UndefValue || right instanceof UndefValue) {
    if (right instanceof UndefValue && (isDivision(opcode) || /^(shl|lshr|ashr)$/.test(opcode))) return poison(type);
    // The result is undef only where every value can come out. Otherwise the undef operand is given one value.
    if (/^(add|sub|xor)$/.test(opcode) || (left === right && opcode !== 'frem')) return undef(type);
    return type.kind === 'float' ? constantFloat(type, NaN) : opcode === 'or' ? constantInt(type, -1) : zero(type);
  }
  if (left instanceof ConstantInt && right instanceof ConstantInt) {
    const result = integerResult(opcode, left, right);
    return result === undefined ? poison(type) : constantInt(type, result);
  }
  const operation = floatOperations[opcode];
  if (!operation || !isPlainFloat(left) || !isPlainFloat(right)) return undefined;
  // A double has more than twice the precision of the narrower formats, so rounding twice does no harm.
  const result = constantFloat(type, operation(left.value, right.value));
  return isPlainFloat(result) ? result : undefined;
}

export function foldBinary(opcode: BinaryOpcode, left: Constant, right: Constant): Folded {
  return laneWise([left, right], (a, b) => foldScalarBinary(opcode, a, b));
}

function foldNegation(operand: Constant): Folded {
  return laneWise([operand], (lane) => {
    if (!(lane instanceof ConstantFloat) || lane.type.format === 'ppc_fp128')
      return isUndefOrPoison(lane) ? lane : undefined;
    return constantFloatFromBits(lane.type, lane.bits ^ (1n << BigInt(lane.type.bits - 1)));
  });
}

function foldScalarCompare(opcode: CompareOpcode, predicate: Predicate, left: Constant, right: Constant): Folded {
  if (left instanceof PoisonValue || right instanceof PoisonValue) return poison(i1);
  const hasUndef = left instanceof UndefValue || right instanceof UndefValue;
  if (opcode === 'fcmp') {
    // An undef operand is taken to be a NaN.
    const [a, b] = hasUndef ? [NaN, NaN] : isPlainFloat(left) && isPlainFloat(right) ? [left.value, right.value] : [];
    if (a === undefined || b === undefined) return undefined;
    const outcome = a === b ? 1 : a > b ? 2 : a < b ? 4 : 8;
    return constantBool((floatPredicates.indexOf(predicate as FloatPredicate) & outcome) !== 0);
  }
  let difference = 0n;
  // An undef operand is taken to equal the other.
  if (!hasUndef && !(left.isZero && right.isZero)) {
    if (!(left instanceof ConstantInt && right instanceof ConstantInt)) return undefined;
    difference = predicate[0] === 's' ? left.signedValue - right.signedValue : left.value - right.value;
  }
  if (predicate === 'eq' || predicate === 'ne') return constantBool((difference === 0n) === (predicate === 'eq'));
  return constantBool(difference === 0n ? predicate[2] === 'e' : difference < 0n === (predicate[1] === 'l'));
}

function foldCompare(opcode: CompareOpcode, predicate: Predicate, left: Constant, right: Constant): Folded {
  return laneWise([left, right], (a, b) => foldScalarCompare(opcode, predicate, a, b));
}

function foldScalarCast(opcode: CastOpcode, source: Constant, type: Type): Folded {
  if (source instanceof PoisonValue) return poison(type);
  if (opcode === 'addrspacecast' || (type.kind === 'float' && type.bits > 64)) return undefined;
  if (source instanceof UndefValue) return opcode === 'trunc' ? undef(type) : zero(type);
  if (source.isZero) return zero(type);
  if (source instanceof ConstantInt && opcode !== 'inttoptr') {
    const value = opcode === 'sext' || opcode === 'sitofp' ? source.signedValue : source.value;
    return type.kind === 'float'
      ? constantFloatFromBits(type, floatBitsOfInteger(type, value))
      : constantInt(type, value);
  }
  if (!isPlainFloat(source)) return undefined;
  if (type.kind === 'integer') {
    if (!Number.isFinite(source.value)) return poison(type);
    const whole = BigInt(Math.trunc(source.value));
    const fits = (opcode === 'fptosi' ? BigInt.asIntN : BigInt.asUintN)(type.bits, whole) === whole;
    return fits ? constantInt(type, whole) : poison(type);
  }
  if (Number.isNaN(source.value)) return constantFloat(type, NaN);
  const converted = constantFloatFromBits(
    type as FloatType,
    convertFloatBits(source.type, source.bits, type as FloatType),
  );
  return isPlainFloat(converted) ? converted : undefined;
}

/** A lane of the result is poison where any of its bits were, undef where all were, and takes other undef bits as 0. */
function foldBitcast(source: Constant, type: Type, layout: DataLayout): Folded {
  const [from, to] = [primitiveBits(source.type.scalar), primitiveBits(type.scalar)];
  const isNumeric = (scalar: Type): boolean =>
    scalar.kind === 'integer' || (scalar.kind === 'float' && scalar.format !== 'ppc_fp128');
  if (source.type === type) return source;
  if (!isNumeric(source.type.scalar) || !isNumeric(type.scalar)) return undefined;
  if (isUndefOrPoison(source)) return source instanceof PoisonValue ? poison(type) : undef(type);
  if (source.isZero) return zero(type);
  const lanes = source.type.kind === 'vector' ? constantLanes(source) : [source];
  if (!lanes) return undefined;
  if (!lanes.every((lane) => isUndefOrPoison(lane) || lane instanceof ConstantInt || lane instanceof ConstantFloat))
    return undefined;
  // A row of binary digits, most significant first, in which `p` is a poison bit and `u` an undef one.
  const digits = lanes.map((lane) => {
    if (isUndefOrPoison(lane)) return (lane instanceof PoisonValue ? 'p' : 'u').repeat(from);
    return (lane instanceof ConstantInt ? lane.value : (lane as ConstantFloat).bits).toString(2).padStart(from, '0');
  });
  const row = (layout.isBigEndian ? digits : digits.reverse()).join('');
  const { scalar } = type;
  const laneAt = (index: number): Constant => {
    const start = layout.isBigEndian ? index * to : row.length - (index + 1) * to;
    const part = row.slice(start, start + to);
    if (part.includes('p')) return poison(scalar);
    if (!/[01]/.test(part)) return undef(scalar);
    const bits = BigInt(`0b${part.replaceAll('u', '0')}`);
    return scalar.kind === 'float' ? constantFloatFromBits(scalar, bits) : constantInt(scalar, bits);
  };
  return type.kind === 'vector'
    ? constantVector(Array.from({ length: type.length }, (_, index) => laneAt(index)))
    : laneAt(0);
}

function foldCast(opcode: CastOpcode, source: Constant, type: Type, layout: DataLayout): Folded {
  if (opcode === 'bitcast') return foldBitcast(source, type, layout);
  return laneWise([source], (lane) => foldScalarCast(opcode, lane, type.scalar));
}

function foldSelect(condition: Constant, whenTrue: Constant, whenFalse: Constant): Folded {
  const choose = (test: Constant, a: Constant, b: Constant): Folded => {
    if (test instanceof PoisonValue) return poison(a.type);
    return test instanceof ConstantInt || test instanceof UndefValue ? (test.isAllOnes ? a : b) : undefined;
  };
  return condition.type.kind === 'vector'
    ? laneWise([condition, whenTrue, whenFalse], choose)
    : choose(condition, whenTrue, whenFalse);
}

/** `lane` is undefined where the index is not constant. */
export function foldExtract(vector: Constant, lane: number | undefined): Folded {
  const type = vector.type as VectorType;
  if (lane !== undefined && lane >= type.length && !type.scalable) return poison(type.element);
  return (lane === undefined ? undefined : vector.elementAt(lane)) ?? vector.splatValue;
}

function foldInsert(vector: Constant, element: Constant, lane: number): Folded {
  const lanes = constantLanes(vector);
  return lanes && (lane < lanes.length ? constantVector(lanes.with(lane, element)) : poison(vector.type));
}

export function foldShuffle(left: Constant, right: Constant, mask: Mask, openLane?: Constant): Folded {
  const { element, length, scalable } = left.type as VectorType;
  const laneAt = (index: number): Folded =>
    index < 0 ? (openLane ?? poison(element)) : foldExtract(index < length ? left : right, index % length);
  if (!scalable) return vectorOf(mask.map(laneAt));
  // Only the uniform constants have a spelling as a scalable vector in every dialect.
  const lane = laneAt(mask[0]);
  return lane && (lane.isZero || isUndefOrPoison(lane))
    ? constantSplat(vectorType(element, mask.length, true), lane)
    : undefined;
}

/** LLVM leaves a bitcast that changes the lane count as an expression, since its value depends on the layout. */
function withoutBitcast(constant: Constant, layout: DataLayout): Constant {
  const isBitcast = constant instanceof ConstantExpression && constant.opcode === 'bitcast';
  return (isBitcast && foldBitcast(constant.operands[0], constant.type, layout)) || constant;
}

/** What the instruction gives for these operands, which are its own by default, if all are constants. */
export function foldInstruction(instruction: Instruction, layout: DataLayout, operands = instruction.operands): Folded {
  if (operands.length === 0 || !operands.every((operand) => operand instanceof Constant)) return undefined;
  const [first, second, third] = operands.map((operand) => withoutBitcast(operand, layout));
  const laneOf = (index: Constant): number | undefined =>
    index instanceof ConstantInt ? Number(index.value) : undefined;
  if (instruction instanceof BinaryInst) return foldBinary(instruction.opcode, first, second);
  if (instruction instanceof CompareInst) return foldCompare(instruction.opcode, instruction.predicate, first, second);
  if (instruction instanceof CastInst) return foldCast(instruction.opcode, first, instruction.type, layout);
  if (instruction instanceof SelectInst) return foldSelect(first, second, third);
  if (instruction instanceof ExtractElementInst) return foldExtract(first, laneOf(second));
  if (instruction instanceof ShuffleVectorInst)
    return foldShuffle(first, second, instruction.mask, openLaneOf(instruction));
  if (instruction instanceof InsertElementInst) {
    const lane = laneOf(third);
    return lane === undefined ? undefined : foldInsert(first, second, lane);
  }
  return instruction.opcode === 'fneg' ? foldNegation(first) : undefined;
}
