/** Reads both spellings of "lane i is on if index + i is less than the element count". */
import type { Expression, LoopEvolution } from '@defuse/analysis';
import {
  BinaryInst,
  CallInst,
  CompareInst,
  Constant,
  ConstantInt,
  constantLanes,
  Flag,
  InsertElementInst,
  type Instruction,
  isFixedVector,
  isUndefOrPoison,
  ShuffleVectorInst,
  type Value,
  type VectorType,
} from '@defuse/ir';

export interface LaneMask {
  readonly instruction: Instruction;
  readonly lanes: number;
  /** The element number in the first lane. */
  readonly index: Value;
  /** The element count, or in the older spelling one less. */
  readonly limit: Value;
  readonly isOlderSpelling: boolean;
}

/** Whether this is a lane mask, or near enough to one to deserve a remark. */
export function resemblesLaneMask(instruction: Instruction): boolean {
  if (!isFixedVector(instruction.type)) return false;
  if (instruction instanceof CallInst) return instruction.isIntrinsic('llvm.get.active.lane.mask');
  if (!(instruction instanceof CompareInst) || instruction.opcode !== 'icmp' || !instruction.predicate.startsWith('u'))
    return false;
  const { left } = instruction;
  return (
    left instanceof BinaryInst && (left.opcode === 'add' || left.opcode === 'or') && left.operands.some(isBroadcast)
  );
}

function isBroadcast(value: Value): value is ShuffleVectorInst & { left: InsertElementInst } {
  return value instanceof ShuffleVectorInst && value.left instanceof InsertElementInst;
}

/** The mask's parts, or what is wrong with its spelling. */
export function readLaneMask(instruction: Instruction, evolution: LoopEvolution): LaneMask | string {
  const lanes = (instruction.type as VectorType).length;
  const [first, second] = instruction.operands;
  if (!(instruction instanceof CompareInst))
    return { instruction, lanes, index: first, limit: second, isOlderSpelling: false };

  if (instruction.predicate !== 'ule') return `the mask compares with ${instruction.predicate}, not ule`;
  const sum = first as BinaryInst;
  const [indices, offsets] = isBroadcast(sum.left) ? sum.operands : [sum.right, sum.left];
  const index = splattedValue(indices, 'index');
  if (typeof index === 'string') return index;
  const limit = splattedValue(second, 'bound');
  if (typeof limit === 'string') return limit;
  const numbers = constantLanes(offsets)?.map((lane) => (lane instanceof ConstantInt ? lane.value : undefined));
  if (!numbers || numbers.includes(undefined)) return 'the lane offsets are not constant';
  if (numbers.some((number, lane) => number !== BigInt(lane)))
    return `the lane offsets are <${numbers.join(', ')}>, not the lane numbers`;
  const isAligned = (expression: Expression): boolean => expression.isMultipleOf(BigInt(lanes));
  if (sum.opcode === 'or' && !sum.hasFlags(Flag.disjoint) && !isAligned(evolution.of(index).start)) {
    return 'the lane offsets are joined by an or that may not add';
  }
  return { instruction, lanes, index, limit, isOlderSpelling: true };
}

function splattedValue(vector: Value, role: string): Value | string {
  if (!isBroadcast(vector)) return (vector instanceof Constant && vector.splatValue) || `the ${role} is not a splat`;
  const { left: insert, right, mask } = vector;
  if (insert.lane !== 0) return `the splat of the ${role} inserts at lane ${insert.lane ?? 'unknown'}, not lane 0`;
  if (!isUndefOrPoison(insert.vector)) return `the splat of the ${role} is built over a defined base vector`;
  if (!isUndefOrPoison(right)) return `the shuffle that splats the ${role} has a defined second operand`;
  return mask.every((lane) => lane === 0)
    ? insert.element
    : `the shuffle that splats the ${role} does not take lane 0 throughout`;
}
