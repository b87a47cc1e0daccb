/** Which instructions can run on many iterations at once. */
import { cannotTrap, hasSideEffects, mayReadMemory } from '@defuse/analysis';
import {
  BinaryInst,
  CallInst,
  CastInst,
  CompareInst,
  ConstantExpression,
  describeValue,
  GetElementPtrInst,
  type Instruction,
  LoadInst,
  PhiInst,
  SelectInst,
  StoreInst,
  type Type,
  UnaryInst,
  type Value,
} from '@defuse/ir';
import { Refusal } from '../refusal';

const names = (list: string): Set<string> => new Set(list.split(/\s+/).map((name) => `llvm.${name}`));

/** These take vectors as they take scalars, and never trap. */
const lanewiseIntrinsics = names(`smin smax umin umax abs ctlz cttz ctpop bswap bitreverse fshl fshr
  sadd.sat uadd.sat ssub.sat usub.sat fabs copysign sqrt fma fmuladd minnum maxnum minimum maximum
  floor ceil trunc rint nearbyint round roundeven canonicalize sin cos exp exp2 log log2 log10 pow fptosi.sat fptoui.sat`);
const intrinsicsWithFlagArgument = names('abs ctlz cttz');
/** These only inform the optimiser, so the vector loop may leave them out. */
const annotations = names('assume experimental.noalias.scope.decl sideeffect pseudoprobe donothing');

export function isLanewiseCall(call: CallInst): boolean {
  return lanewiseIntrinsics.has(call.intrinsicName ?? '');
}

/** Whether this argument of a lanewise call stays scalar. */
export function isFlagArgument(call: CallInst, index: number): boolean {
  return index === 1 && intrinsicsWithFlagArgument.has(call.intrinsicName!);
}

export function isAnnotation(instruction: Instruction): boolean {
  return instruction instanceof CallInst && annotations.has(instruction.intrinsicName ?? '');
}

export function mayTrap(instruction: Instruction): boolean {
  return instruction instanceof BinaryInst && !cannotTrap(instruction.opcode, instruction.right);
}

function isLaneType(type: Type): boolean {
  return type.kind === 'integer' || type.kind === 'float' || type.kind === 'pointer';
}

function isPureCall(call: CallInst): boolean {
  const isPlain = call.calledFunction !== undefined && call.bundles.length === 0;
  const isBound = ['convergent', 'noduplicate', 'strictfp'].some((name) => call.hasAttribute(name));
  return isPlain && !isBound && !mayReadMemory(call) && !hasSideEffects(call);
}

/** Before LLVM 15 a constant could divide, and so trap wherever it is used. */
export function isTrappingConstant(value: Value): boolean {
  return (
    value instanceof ConstantExpression &&
    (/^[su](div|rem)$/.test(value.opcode) || value.operands.some(isTrappingConstant))
  );
}

const plainOperations = [BinaryInst, UnaryInst, CastInst, CompareInst, SelectInst, PhiInst, GetElementPtrInst];

export function checkOperation(instruction: Instruction, isConditional: boolean): Refusal | undefined {
  if (instruction instanceof CallInst) {
    if (isAnnotation(instruction)) return undefined;
    const callee = instruction.calledFunction
      ? describeValue(instruction.callee)
      : 'inline assembly or a function pointer';
    if (!isLanewiseCall(instruction)) {
      if (!isPureCall(instruction)) return new Refusal(`it calls ${callee}, which may have side effects`);
      if (isConditional) return new Refusal(`it calls ${callee} under a condition`);
    }
  } else if (instruction instanceof LoadInst || instruction instanceof StoreInst) {
    if (!instruction.isSimple) return new Refusal(`it has a volatile or atomic ${instruction.opcode}`);
  } else if (!plainOperations.some((kind) => instruction instanceof kind)) {
    return new Refusal(`its ${instruction.opcode} has no vector form`);
  }
  const types = [instruction, ...instruction.operands].map(({ type }) => type);
  const unfit = types.find((type) => type.kind !== 'void' && !isLaneType(type));
  return unfit && new Refusal(`it computes with ${unfit}, which cannot be a vector's element`);
}
