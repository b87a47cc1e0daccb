/** Where the lanes of a vector come from, and how to gather given lanes with one shuffle. */
import { type Mask, maskOf, openLaneOf } from '@defuse/analysis';
import {
  BinaryInst,
  type Builder,
  CastInst,
  CompareInst,
  Constant,
  constantVector,
  GetElementPtrInst,
  InsertElementInst,
  type Instruction,
  isFixedVector,
  isUndefOrPoison,
  poison,
  PoisonValue,
  SelectInst,
  ShuffleVectorInst,
  UnaryInst,
  undef,
  type Value,
  type VectorType,
  vectorType,
  withScalar,
} from '@defuse/ir';

/** How many inserts a search for one lane passes, and for how many of them a shuffle counts. */
const searchLimit = 64;
const shuffleSteps = 16;

/** A lane of a vector that is no constant, or the constant that a lane holds. */
export type LaneSource = { readonly vector: Value; readonly lane: number } | Constant;

export function lengthOf(vector: Value): number {
  return (vector.type as VectorType).length;
}

/** The index of an insert or extract, where it is constant and in range at every vector length. */
export function laneInRange({ lane, vector }: { lane: number | undefined; vector: Value }): number | undefined {
  return lane !== undefined && lane < lengthOf(vector) ? lane : undefined;
}

export function isInsertAtLane(value: Value | undefined): value is InsertElementInst & { lane: number } {
  return value instanceof InsertElementInst && laneInRange(value) !== undefined;
}

/** Whether the only use is as the vector of another insert at a constant lane. */
export function continuesInsertChain(insert: InsertElementInst): boolean {
  return insert.hasOneUse && isInsertAtLane(insert.users[0]);
}

/** A shuffle that reads its first operand alone. */
export function isUnaryShuffle(value: Value): value is ShuffleVectorInst & { readonly isUnary?: true } {
  return value instanceof ShuffleVectorInst && value.mask.every((element) => element < value.sourceLength);
}

export function sourceOfLane(vector: Value, lane: number): LaneSource {
  return (vector instanceof Constant && vector.elementAt(lane)) || { vector, lane };
}

export function sourceOfElement({ left, right, sourceLength, type }: ShuffleVectorInst, element: number): LaneSource {
  return element < 0
    ? poison(type.element)
    : sourceOfLane(element < sourceLength ? left : right, element % sourceLength);
}

/** For a fold that spells the lane out as a constant, where `sourceOfElement` serves one that builds another mask. */
export function sourceOrOpenLane(shuffle: ShuffleVectorInst, lane: number): LaneSource {
  return shuffle.mask[lane] < 0 ? openLaneOf(shuffle) : sourceOfElement(shuffle, shuffle.mask[lane]);
}

export function sourcesOfShuffle(shuffle: ShuffleVectorInst): LaneSource[] {
  return shuffle.mask.map((element) => sourceOfElement(shuffle, element));
}

/** The scalar that a lane holds, where inserts, shuffles and constants show it. */
export function scalarInLane(vector: Value, lane: number): Value | undefined {
  let source = sourceOfLane(vector, lane);
  for (let steps = 0; steps < searchLimit && !(source instanceof Constant);) {
    const holder = source.vector;
    steps += holder instanceof ShuffleVectorInst ? shuffleSteps : 1;
    if (holder instanceof ShuffleVectorInst) source = sourceOrOpenLane(holder, source.lane);
    else if (!isInsertAtLane(holder)) return undefined;
    else if (holder.lane === source.lane) return holder.element;
    else source = sourceOfLane(holder.vector, source.lane);
  }
  return source instanceof Constant ? source : undefined;
}

export interface ShufflePlan {
  readonly left: Value;
  readonly right: Value;
  readonly mask: Mask;
}

/** The constant lanes as one vector of `length` lanes, each in its own lane where it can be, so that masks stay select-like. */
function gatherConstants(
  lanes: readonly LaneSource[],
  length: number,
): { vector: Constant; places: number[] } | undefined {
  const wanted = lanes.map((lane) => (lane instanceof Constant && !(lane instanceof PoisonValue) ? lane : undefined));
  const distinct = [...new Set(wanted)].filter((lane) => lane !== undefined);
  const { type } = distinct[0];
  const keepsLanes = wanted.every((lane, index) => !lane || index < length);
  if (!keepsLanes && distinct.length > length) return undefined;
  const held = keepsLanes ? wanted : distinct;
  const positions = new Map(distinct.map((lane, position) => [lane, position]));
  const isAllUndef = distinct.every(isUndefOrPoison);
  return {
    vector: isAllUndef
      ? undef(vectorType(type, length))
      : constantVector(Array.from({ length }, (_, lane) => held[lane] ?? poison(type))),
    places: wanted.map((lane, index) => (!lane ? -1 : keepsLanes ? index : (positions.get(lane) as number))),
  };
}

/** The vectors that the lanes come from, and whether any lane is a constant other than poison. */
export function suppliersOf(lanes: readonly LaneSource[]): { vectors: Value[]; hasConstants: boolean } {
  const vectors: Value[] = [];
  let hasConstants = false;
  for (const lane of lanes) {
    if (lane instanceof Constant) hasConstants ||= !(lane instanceof PoisonValue);
    else if (!vectors.includes(lane.vector)) vectors.push(lane.vector);
  }
  return { vectors, hasConstants };
}

/** One shuffle that gives these lanes, if they come from two vectors of one type, or from one vector and constants. */
export function planShuffle(lanes: readonly LaneSource[]): ShufflePlan | undefined {
  const { vectors, hasConstants } = suppliersOf(lanes);
  if (vectors.length === 0 || vectors.length + Number(hasConstants) > 2) return undefined;
  const [left, right = poison(left.type)] = vectors;
  if (!isFixedVector(left.type) || right.type !== left.type) return undefined;
  const { length } = left.type;
  const constants = hasConstants ? gatherConstants(lanes, length) : undefined;
  if (hasConstants && !constants) return undefined;
  const mask = lanes.map((lane, index) => {
    if (!(lane instanceof Constant)) return lane.vector === left ? lane.lane : length + lane.lane;
    return constants && constants.places[index] >= 0 ? length + constants.places[index] : -1;
  });
  return { left, right: constants?.vector ?? right, mask };
}

/** Whether the plan gives its first operand unchanged. */
export function isIdentityPlan({ left, mask }: ShufflePlan): boolean {
  return mask.length === lengthOf(left) && mask.every((element, lane) => element < 0 || element === lane);
}

export function buildShuffle(builder: Builder, plan: ShufflePlan): Value {
  return isIdentityPlan(plan) ? plan.left : builder.shuffle(plan.left, plan.right, plan.mask);
}

/** `vector` followed by poison lanes. */
export function wideningMask(from: number, to: number): number[] {
  return maskOf(to, (lane) => (lane < from ? lane : -1));
}

/** An operation whose lane i depends on lane i of its vector operands alone. */
export function isLaneWise(
  value: Value,
): value is BinaryInst | CompareInst | CastInst | UnaryInst | SelectInst | GetElementPtrInst {
  if (value.type.kind !== 'vector') return false;
  if (value instanceof CastInst)
    return value.source.type.kind === 'vector' && lengthOf(value.source) === value.type.length;
  if (value instanceof UnaryInst) return value.opcode === 'fneg';
  return (
    value instanceof BinaryInst ||
    value instanceof CompareInst ||
    value instanceof SelectInst ||
    value instanceof GetElementPtrInst
  );
}

/** The same lane-wise operation, with its flags, on operands of another shape: scalars, or another number of lanes. */
export function repeatOperation(builder: Builder, operation: Instruction, operands: readonly Value[]): Instruction {
  const [first, second, third] = operands;
  const { flags } = operation;
  let copy: Instruction;
  if (operation instanceof BinaryInst) copy = new BinaryInst(operation.opcode, first, second, flags);
  else if (operation instanceof CompareInst)
    copy = new CompareInst(operation.opcode, operation.predicate, first, second, flags);
  else if (operation instanceof CastInst)
    copy = new CastInst(operation.opcode, first, withScalar(first.type, operation.type.scalar), flags);
  else if (operation instanceof SelectInst) copy = new SelectInst(first, second, third, flags);
  else if (operation instanceof GetElementPtrInst)
    copy = new GetElementPtrInst(operation.sourceType, first, operands.slice(1), flags);
  else copy = new UnaryInst('fneg', first, flags);
  return builder.insert(copy);
}
