/** Which types suit which operations. Each function returns the problem in words, or undefined. */
import { integerOrSplat } from './constants';
import { fastMathFlags, Flag, spellFlags } from './flags';
import type { Instruction } from './instruction';
import {
  aggregateMemberType,
  type AllocaInst,
  type AtomicInst,
  type CallInst,
  type CompareInst,
  elementPointerType,
  type ExtractValueInst,
  type GetElementPtrInst,
  type InsertValueInst,
  type MemoryInst,
  type ShuffleVectorInst,
} from './instructions';
import { binaryOpcodeSet, type CastOpcode, castOpcodeSet, floatPredicates, integerPredicates } from './opcodes';
import { limits } from './text/source';
import { i1, i32, labelType, primitiveBits, type StructType, type Type, voidType, withScalar } from './types';
import type { Value } from './values';

type Problem = string | undefined;

function sameShape(a: Type, b: Type): boolean {
  if (a.kind !== 'vector' || b.kind !== 'vector') return a.kind !== 'vector' && b.kind !== 'vector';
  return a.length === b.length && a.scalable === b.scalable;
}

/** The kinds of the source and the result, and the sign of the change in width where that is fixed. */
const castRules: Record<Exclude<CastOpcode, 'bitcast'>, readonly [Type['kind'], Type['kind'], number?]> = {
  trunc: ['integer', 'integer', -1],
  zext: ['integer', 'integer', 1],
  sext: ['integer', 'integer', 1],
  fptrunc: ['float', 'float', -1],
  fpext: ['float', 'float', 1],
  fptoui: ['float', 'integer'],
  fptosi: ['float', 'integer'],
  uitofp: ['integer', 'float'],
  sitofp: ['integer', 'float'],
  ptrtoint: ['pointer', 'integer'],
  ptrtoaddr: ['pointer', 'integer'],
  inttoptr: ['integer', 'pointer'],
  addrspacecast: ['pointer', 'pointer'],
};

function isValidCast(opcode: CastOpcode, from: Type, to: Type): boolean {
  const source = from.scalar;
  const result = to.scalar;
  if (opcode !== 'bitcast') {
    const [sourceKind, resultKind, growth] = castRules[opcode];
    if (source.kind !== sourceKind || result.kind !== resultKind || !sameShape(from, to)) return false;
    return growth === undefined || Math.sign(primitiveBits(result) - primitiveBits(source)) === growth;
  }
  const lanes = (type: Type): number => (type.kind === 'vector' ? type.length : 1);
  if ((from.kind === 'vector' && from.scalable) !== (to.kind === 'vector' && to.scalable)) return false;
  if (source.kind === 'pointer' && result.kind === 'pointer')
    return source.addressSpace === result.addressSpace && lanes(from) === lanes(to);
  return (
    primitiveBits(from) === primitiveBits(to) && (primitiveBits(from) > 0 || (from === to && from.kind === 'target'))
  );
}

export function castProblem(opcode: CastOpcode, from: Type, to: Type): Problem {
  return isValidCast(opcode, from, to) ? undefined : `${opcode} cannot turn ${from} into ${to}`;
}

/** How deep each struct is nested, or Infinity where it has no size. */
const structDepths = new WeakMap<StructType, number>();

function nestingOf(type: Type, outer: number): number {
  if (outer > limits.nesting) return Infinity;
  if (type.kind === 'array') return 1 + nestingOf(type.element, outer + 1);
  if (type.kind !== 'struct')
    return ['void', 'label', 'metadata', 'token', 'function'].includes(type.kind) ? Infinity : 0;
  let depth = structDepths.get(type);
  if (depth === undefined) {
    structDepths.set(type, Infinity);
    depth = type.opaque
      ? Infinity
      : type.fields.reduce((deepest, field) => Math.max(deepest, 1 + nestingOf(field, outer + 1)), 1);
    structDepths.set(type, depth);
  }
  return depth;
}

function sizeProblem(type: Type): Problem {
  if (type.kind === 'integer' || type.kind === 'pointer' || nestingOf(type, 0) <= limits.nesting) return undefined;
  return `${type} has no size, or is nested deeper than the limit of ${limits.nesting} levels`;
}

function pointeeProblem(pointer: Type, pointee: Type): Problem {
  if (pointer.kind !== 'pointer') return `a pointer is needed, not ${pointer}`;
  return pointer.pointee && pointer.pointee !== pointee ? `${pointer} does not point to ${pointee}` : undefined;
}

function mismatch(what: string, found: Type, wanted: Type): Problem {
  return found === wanted ? undefined : `${what} has type ${found}, but ${wanted} is expected`;
}

const wrapFlags = Flag.nuw | Flag.nsw;
const allowedFlags = new Map<string, number>([
  ['add', wrapFlags],
  ['sub', wrapFlags],
  ['mul', wrapFlags],
  ['shl', wrapFlags],
  ['trunc', wrapFlags],
  ['udiv', Flag.exact],
  ['sdiv', Flag.exact],
  ['lshr', Flag.exact],
  ['ashr', Flag.exact],
  ['or', Flag.disjoint],
  ['zext', Flag.nneg],
  ['uitofp', Flag.nneg],
  ['icmp', Flag.samesign],
  ['getelementptr', Flag.inbounds | Flag.nusw | Flag.nuw],
  ...['fadd', 'fsub', 'fmul', 'fdiv', 'frem', 'fneg', 'fcmp', 'fptrunc', 'fpext'].map(
    (opcode) => [opcode, fastMathFlags] as const,
  ),
]);

function holdsFloats(type: Type): boolean {
  if (type.kind === 'array') return holdsFloats(type.element);
  return type.kind === 'struct'
    ? type.fields.every((field) => field.scalar.kind === 'float')
    : type.scalar.kind === 'float';
}

function flagProblem({ opcode, flags, type }: Instruction): Problem {
  const dependsOnType = opcode === 'phi' || opcode === 'select' || opcode === 'call';
  const extra = flags & ~(dependsOnType ? (holdsFloats(type) ? fastMathFlags : 0) : (allowedFlags.get(opcode) ?? 0));
  return extra === 0 ? undefined : `this ${opcode} cannot be${spellFlags(extra)}`;
}

function accessProblem(access: MemoryInst, pointer: Value, type: Type): Problem {
  if (access.align !== undefined && !Number.isInteger(Math.log2(access.align)))
    return 'an alignment must be a power of two';
  return pointeeProblem(pointer.type, type) ?? sizeProblem(type);
}

function compareProblem({ opcode, predicate, left, right, type }: CompareInst): Problem {
  const kind = left.type.scalar.kind;
  if (opcode === 'fcmp' ? kind !== 'float' : kind !== 'integer' && kind !== 'pointer')
    return `${opcode} cannot compare ${left.type}`;
  const predicates: readonly string[] = opcode === 'fcmp' ? floatPredicates : integerPredicates;
  if (!predicates.includes(predicate)) return `'${predicate}' is no predicate of ${opcode}`;
  return (
    mismatch('the second operand', right.type, left.type) ?? mismatch('the result', type, withScalar(left.type, i1))
  );
}

function shuffleProblem({ left, right, maskElements, maskLength, type }: ShuffleVectorInst): Problem {
  if (left.type.kind !== 'vector') return `shufflevector needs vectors, not ${left.type}`;
  const end = left.type.scalable ? 1 : 2 * left.type.length;
  const outside = maskElements.find((lane) => !Number.isInteger(lane) || lane < -1 || lane >= end);
  if (outside !== undefined) return `the mask element ${outside} is out of range`;
  if (type.scalable && maskElements.some((lane) => lane !== maskElements[0]))
    return "a scalable shuffle's mask must be all zero or all poison";
  if (maskLength !== type.length || type.element !== left.type.element)
    return `these operands and this mask do not give ${type}`;
  return mismatch('the second operand', right.type, left.type);
}

function elementPointerProblem(instruction: GetElementPtrInst): Problem {
  const { sourceType, pointer, indices, type } = instruction;
  let reached: Type | undefined;
  for (const index of indices) {
    if (index.type.scalar.kind !== 'integer') return `an index must be an integer, not ${index.type}`;
    if (index.type.kind === 'vector' && !sameShape(index.type, type)) return 'the vector operands differ in length';
    if (reached?.kind === 'struct' && index.type.scalar !== i32) return "a struct's index must be an i32 constant";
    if (!reached) reached = sourceType;
    else if (reached.kind === 'struct')
      reached = reached.fields[Number(integerOrSplat(index)?.value ?? -1)] ?? voidType;
    else if (reached.kind === 'array' || reached.kind === 'vector') reached = reached.element;
  }
  if (pointer.type.kind === 'vector' && !sameShape(pointer.type, type)) return 'the vector operands differ in length';
  if (elementPointerType(sourceType, pointer, indices) !== type)
    return `these getelementptr operands do not give ${type}`;
  return pointeeProblem(pointer.type.scalar, sourceType) ?? (indices.length > 0 ? sizeProblem(sourceType) : undefined);
}

function callProblem(call: CallInst): Problem {
  const { parameters, variadic } = call.functionType;
  if (variadic ? call.argumentCount < parameters.length : call.argumentCount !== parameters.length) {
    return `${call.functionType} takes ${parameters.length} arguments, but ${call.argumentCount} are given`;
  }
  for (let index = 0; index < parameters.length; index++) {
    if (call.operands[index].type !== parameters[index])
      return mismatch(`argument ${index + 1}`, call.operands[index].type, parameters[index]);
  }
  return pointeeProblem(call.callee.type, call.functionType);
}

function switchProblem(operands: readonly Value[]): Problem {
  const type = operands[0].type;
  if (type.kind !== 'integer') return `switch needs an integer, not ${type}`;
  const cases = operands.filter((_, index) => index >= 2 && index % 2 === 0);
  if (cases.some((value) => value.type !== type || !integerOrSplat(value)))
    return `each case must be a constant of type ${type}`;
  return new Set(cases).size === cases.length ? undefined : 'this switch has two cases of one value';
}

function laneProblem(opcode: string, vector: Type, index: Type): Problem {
  if (vector.kind !== 'vector') return `${opcode} needs a vector, not ${vector}`;
  return index.kind === 'integer' ? undefined : `an index must be an integer, not ${index}`;
}

function operandProblem(instruction: Instruction, returnType: Type): Problem {
  const { opcode, operands, type } = instruction;
  switch (opcode) {
    case 'load':
      return accessProblem(instruction as MemoryInst, operands[0], type);
    case 'store':
      return accessProblem(instruction as MemoryInst, operands[1], operands[0].type);
    case 'call':
    case 'invoke':
    case 'callbr':
      return callProblem(instruction as CallInst);
    case 'br':
      if (operands[operands.length - 1].type !== labelType) return 'a branch needs a block';
      return operands.length === 3 ? mismatch('the condition', operands[0].type, i1) : undefined;
    case 'getelementptr':
      return elementPointerProblem(instruction as GetElementPtrInst);
    case 'icmp':
    case 'fcmp':
      return compareProblem(instruction as CompareInst);
    case 'alloca':
      if (operands.length > 0 && operands[0].type.kind !== 'integer')
        return `a count must be an integer, not ${operands[0].type}`;
      return sizeProblem((instruction as AllocaInst).allocatedType);
    case 'phi':
      return mismatch('an incoming value', operands.find((value) => value.type !== type)?.type ?? type, type);
    case 'ret':
      return mismatch('the returned value', operands[0]?.type ?? voidType, returnType);
    case 'select': {
      const condition = operands[0].type;
      if (condition !== i1 && condition !== withScalar(type, i1))
        return `${condition} cannot select between values of type ${type}`;
      return (
        mismatch('the first choice', operands[1].type, type) ?? mismatch('the second choice', operands[2].type, type)
      );
    }
    case 'switch':
      return switchProblem(operands);
    case 'fneg':
    case 'freeze':
      return opcode === 'fneg' && type.scalar.kind !== 'float'
        ? `fneg cannot work on ${type}`
        : mismatch('the operand', operands[0].type, type);
    case 'extractelement':
      return (
        laneProblem(opcode, operands[0].type, operands[1].type) ?? mismatch('the result', type, operands[0].type.scalar)
      );
    case 'insertelement':
      return (
        laneProblem(opcode, type, operands[2].type) ??
        mismatch('the vector', operands[0].type, type) ??
        mismatch('the element', operands[1].type, type.scalar)
      );
    case 'shufflevector':
      return shuffleProblem(instruction as ShuffleVectorInst);
    case 'extractvalue':
      return mismatch(
        'the result',
        type,
        aggregateMemberType(operands[0].type, (instruction as ExtractValueInst).indices) ?? voidType,
      );
    case 'insertvalue':
      return mismatch(
        'the element',
        operands[1].type,
        aggregateMemberType(type, (instruction as InsertValueInst).indices) ?? voidType,
      );
    case 'cmpxchg':
    case 'atomicrmw':
      return (
        accessProblem(instruction as AtomicInst, operands[0], operands[1].type) ??
        mismatch('the new value', operands[operands.length - 1].type, operands[1].type)
      );
    case 'indirectbr':
      return operands[0].type.kind === 'pointer' ? undefined : `a pointer is needed, not ${operands[0].type}`;
  }
  if (castOpcodeSet.has(opcode)) return castProblem(opcode as CastOpcode, operands[0].type, type);
  if (!binaryOpcodeSet.has(opcode)) return undefined;
  if (type.scalar.kind !== (opcode[0] === 'f' ? 'float' : 'integer')) return `${opcode} cannot work on ${type}`;
  return (
    mismatch('the first operand', operands[0].type, type) ?? mismatch('the second operand', operands[1].type, type)
  );
}

export function instructionProblem(instruction: Instruction, returnType: Type): Problem {
  return operandProblem(instruction, returnType) ?? (instruction.flags === 0 ? undefined : flagProblem(instruction));
}
