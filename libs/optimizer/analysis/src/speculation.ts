import {
  BinaryInst,
  type BinaryOpcode,
  CallInst,
  Constant,
  ConstantInt,
  distinctLanes,
  type Instruction,
  integerOrSplat,
  isDivision,
  castOpcodes,
  LoadInst,
  type Value,
} from '@defuse/ir';
import { isPureIntrinsicCall } from './effects';
import { accessSize, isDereferenceable, knownAlignment } from './pointers';

const totalOpcodes = new Set([
  'fneg',
  'freeze',
  'icmp',
  'fcmp',
  'select',
  'getelementptr',
  'extractelement',
  'insertelement',
  'shufflevector',
  'extractvalue',
  'insertvalue',
  ...castOpcodes,
]);

/** Whether the operation is defined for every left operand: no lane divides by zero, poison or a signed -1. */
export function cannotTrap(opcode: BinaryOpcode, right: Value): boolean {
  if (!isDivision(opcode)) return true;
  const isSigned = opcode === 'sdiv' || opcode === 'srem';
  const divisors: readonly (Constant | undefined)[] = distinctLanes(right) ?? [integerOrSplat(right)];
  return divisors.every(
    (divisor) => divisor instanceof ConstantInt && !divisor.isZero && !(isSigned && divisor.isAllOnes),
  );
}

/** Whether a sanitizer would report, or be confused by, a load that the source does not have. */
export function forbidsExtraLoads({ fn }: Instruction): boolean {
  return (
    fn?.attributes.all.some(({ name }) => /^sanitize_(address|hwaddress|thread|memtag|memory)$/.test(name)) ?? true
  );
}

/** Whether it may run on paths where it did not. Its result may be poison there, and a load's metadata must be dropped. */
export function isSafeToSpeculate(instruction: Instruction): boolean {
  if (instruction instanceof BinaryInst) return cannotTrap(instruction.opcode, instruction.right);
  if (instruction instanceof LoadInst) {
    const layout = instruction.fn?.module.dataLayout;
    const size = layout && accessSize(instruction.type, layout);
    if (!layout || size === undefined || !instruction.isSimple || forbidsExtraLoads(instruction)) return false;
    const isAligned =
      knownAlignment(instruction.pointer, layout) >= (instruction.align ?? layout.abiAlign(instruction.type));
    return isAligned && isDereferenceable(instruction.pointer, size, layout);
  }
  if (instruction instanceof CallInst) {
    const demandsValues = [instruction.resultAttributes, ...instruction.argumentAttributes].some((set) =>
      set.has('noundef'),
    );
    return (
      instruction.opcode === 'call' &&
      !demandsValues &&
      (isPureIntrinsicCall(instruction) || instruction.hasAttribute('speculatable'))
    );
  }
  return totalOpcodes.has(instruction.opcode);
}
