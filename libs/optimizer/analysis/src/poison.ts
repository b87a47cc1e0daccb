import {
  Argument,
  BinaryInst,
  CallInst,
  Constant,
  ConstantAggregate,
  ConstantExpression,
  ConstantInt,
  distinctLanes,
  ExtractElementInst,
  InsertElementInst,
  Instruction,
  integerOrSplat,
  LoadInst,
  poisonFlags,
  PoisonValue,
  primitiveBits,
  ShuffleVectorInst,
  UndefValue,
  type Value,
  type VectorType,
} from '@defuse/ir';

const depthLimit = 6;
const operandLimit = 4;

const harmlessOpcodes = new Set([
  'freeze',
  'fneg',
  'icmp',
  'fcmp',
  'select',
  'phi',
  'getelementptr',
  'extractvalue',
  'insertvalue',
  'trunc',
  'zext',
  'sext',
  'fptrunc',
  'fpext',
  'uitofp',
  'sitofp',
  'ptrtoint',
  'inttoptr',
  'bitcast',
]);
const harmlessIntrinsics = /^llvm\.([su]m(in|ax)|ctpop|bswap|bitreverse|fsh[lr]|[su](add|sub)\.sat|fabs|vscale)$/;

/** Whether the result can be poison although no operand is. */
export function canCreatePoison(instruction: Instruction): boolean {
  if (instruction.flags & poisonFlags) return true;
  if (instruction instanceof BinaryInst) {
    if (!/^(shl|lshr|ashr)$/.test(instruction.opcode)) return false;
    const amounts: readonly (Constant | undefined)[] = distinctLanes(instruction.right) ?? [
      integerOrSplat(instruction.right),
    ];
    return !amounts.every((amount) => amount instanceof ConstantInt && amount.value < primitiveBits(amount.type));
  }
  if (instruction instanceof ExtractElementInst || instruction instanceof InsertElementInst) {
    return (instruction.lane ?? Infinity) >= (instruction.vector.type as VectorType).length;
  }
  if (instruction instanceof ShuffleVectorInst) return instruction.mask.includes(-1);
  if (instruction instanceof CallInst) {
    const hasPromises = !instruction.resultAttributes.isEmpty || instruction.getMetadata('range') !== undefined;
    return hasPromises || !harmlessIntrinsics.test(instruction.intrinsicName ?? '');
  }
  return !harmlessOpcodes.has(instruction.opcode);
}

function isDefined(value: Value, allowsUndef: boolean, depth: number): boolean {
  if (value instanceof Argument) return value.attributes.has('noundef') || value.attributes.has('dereferenceable');
  if (value instanceof PoisonValue || value instanceof ConstantExpression) return false;
  if (value instanceof UndefValue) return allowsUndef;
  if (value instanceof Constant) {
    const members = value instanceof ConstantAggregate ? value.elements : (distinctLanes(value) ?? []);
    return members.every((member) => !member || isDefined(member, allowsUndef, depth));
  }
  if (!(value instanceof Instruction)) return false;
  if (value.opcode === 'freeze' || value.opcode === 'alloca') return true;
  if (value instanceof LoadInst) return value.getMetadata('noundef') !== undefined;
  if (value instanceof CallInst && [value, value.calledFunction].some((it) => it?.resultAttributes.has('noundef')))
    return true;
  if (depth >= depthLimit || value.operands.length > operandLimit || canCreatePoison(value)) return false;
  return value.operands.every((operand) => isDefined(operand, allowsUndef, depth + 1));
}

/** No lane is poison, though one may be undef. `ValueFacts` also knows what an assumption rules out. */
export function cannotBePoison(value: Value): boolean {
  return isDefined(value, true, 0);
}

/** Every use of the value sees the same bits. */
export function cannotBeUndefOrPoison(value: Value): boolean {
  return isDefined(value, false, 0);
}
