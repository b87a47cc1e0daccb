/** Shuffles move after lane-wise operations, where they meet and merge, or into operands that absorb them. */
import {
  areMasksEqual,
  cannotTrap,
  defineFold,
  foldInstruction,
  type Mask,
  openLaneOf,
  refuse,
  splatElementOf,
} from '@defuse/analysis';
import {
  BinaryInst,
  type Builder,
  CastInst,
  Constant,
  constantLanes,
  constantSplat,
  constantVector,
  type DataLayout,
  type Instruction,
  isFixedVector,
  isUndefOrPoison,
  m,
  poison,
  PoisonValue,
  primitiveBits,
  ShuffleVectorInst,
  undef,
  type Value,
  vectorType,
} from '@defuse/ir';
import {
  buildShuffle,
  isInsertAtLane,
  isLaneWise,
  isUnaryShuffle,
  type LaneSource,
  lengthOf,
  planShuffle,
  repeatOperation,
  sourceOfElement,
  sourceOfLane,
} from './lanes';
import { buildInserts, fixedShuffle, planInserts } from './shuffles';

const depthLimit = 5;
const trapRefusal = refuse('the division would run on lanes where it may trap');

type Build = (builder: Builder) => Value;

function mayTrap(operation: Instruction): boolean {
  return operation instanceof BinaryInst && !cannotTrap(operation.opcode, operation.right);
}

/** How to build the shuffle of `value` by the root's mask with no more instructions than `value` has now. */
function planAbsorption(value: Value, root: ShuffleVectorInst, depth: number): Build | undefined {
  if (value.type.kind !== 'vector') return () => value;
  const { element } = value.type;
  const { mask } = root;
  const openLane = openLaneOf(root) instanceof PoisonValue ? poison(element) : undef(element);
  const lanes: LaneSource[] = mask.map((from) => (from < 0 ? poison(element) : sourceOfLane(value, from)));
  const splat = value instanceof Constant ? value.splatValue : undefined;
  if (splat) return () => constantSplat(vectorType(element, mask.length), splat);
  if (lanes.every((lane) => lane instanceof Constant))
    return () => constantVector(lanes.map((lane, index) => (mask[index] < 0 ? openLane : lane)));
  if (!value.hasOneUse) return undefined;
  if (isInsertAtLane(value)) {
    const inserts = planInserts(lanes, openLane);
    return inserts && ((builder) => buildInserts(builder, inserts));
  }
  if (value instanceof ShuffleVectorInst) {
    const merged = planShuffle(mask.map((from) => sourceOfElement(value, from < 0 ? -1 : value.mask[from])));
    return merged && ((builder) => buildShuffle(builder, merged));
  }
  if (!isLaneWise(value) || depth >= depthLimit || mask.length > lengthOf(value)) return undefined;
  // Any divisor but a splat would get a poison lane.
  const keepsDivisor =
    value instanceof BinaryInst && value.right instanceof Constant && value.right.splatValue && !mayTrap(value);
  if (mask.includes(-1) && /^[su](div|rem)$/.test(value.opcode) && !keepsDivisor) return undefined;
  const operands = value.operands.map((operand) => planAbsorption(operand, root, depth + 1));
  if (!operands.every((operand) => operand !== undefined)) return undefined;
  return (builder) =>
    repeatOperation(
      builder,
      value,
      operands.map((operand) => operand(builder)),
    );
}

/** `shuffle (op A, B)` is `op (shuffle A), (shuffle B)`, where constants, inserts and shuffles absorb the new shuffles. */
export const shuffleIntoOperands = defineFold({
  name: 'shuffle-into-operands',
  pattern: fixedShuffle(m.oneUse(m.where(m.any('operation'), isLaneWise)), m.any()),
  guard: ({ root, operation }) => isUnaryShuffle(root) && planAbsorption(operation, root, 0),
  rewrite: (_found, { builder }, build) => build(builder),
});

/** The constant whose shuffle by the mask is `constant`. Lanes that the mask does not take repeat one that it does. */
function unshuffle(constant: Value, mask: Mask, sourceLength: number): Constant | undefined {
  const lanes = constantLanes(constant);
  if (!lanes) return undefined;
  const placed = new Map<number, Constant>();
  for (const [lane, element] of mask.entries()) {
    if (element < 0 || lanes[lane] instanceof PoisonValue) continue;
    if ((placed.get(element) ?? lanes[lane]) !== lanes[lane]) return undefined;
    placed.set(element, lanes[lane]);
  }
  const [filler = lanes[0]] = placed.values();
  return constantVector(Array.from({ length: sourceLength }, (_, lane) => placed.get(lane) ?? filler));
}

/** Whether the operation makes something of a lane that the shuffle leaves undef, as `and undef, 0` does. */
function definesOpenLane(operation: Instruction, shuffle: ShuffleVectorInst, layout: DataLayout): boolean {
  if (openLaneOf(shuffle) instanceof PoisonValue || !shuffle.mask.includes(-1)) return false;
  if (operation.operands.every(isUnaryShuffle) || operation.type.scalar.kind === 'float') return false;
  const result = foldInstruction(
    operation,
    layout,
    operation.operands.map((operand) => (operand === shuffle ? undef(shuffle.type) : operand)),
  );
  return shuffle.mask.some((element, lane) => element < 0 && !isUndefOrPoison(result?.elementAt(lane) ?? operation));
}

/** `op (shuffle A, mask), (shuffle B, mask)` is `shuffle (op A, B), mask`, and likewise with a constant for one of them. */
export const shuffleAfterOperation = defineFold({
  name: 'shuffle-after-operation',
  pattern: m.either(m.binary(m.any('left'), m.any('right')), m.compare('predicate', m.any('left'), m.any('right'))),
  guard({ root, left, right }, { layout }) {
    if (root.type.kind !== 'vector') return false;
    const shuffles = [left, right].filter(isUnaryShuffle);
    if (shuffles.length === 0) return false;
    const [{ mask, sourceLength, left: source }, second = shuffles[0]] = shuffles;
    if (!areMasksEqual(mask, second.mask) || source.type !== second.left.type) return false;
    if (shuffles.length === 1 && (sourceLength > mask.length || !isFixedVector(root.type))) return false;
    const sources = [left, right].map((operand) =>
      isUnaryShuffle(operand) ? operand.left : unshuffle(operand, mask, sourceLength),
    );
    if (!sources.every((operand) => operand !== undefined)) return false;
    if (root instanceof BinaryInst && !cannotTrap(root.opcode, sources[1])) return trapRefusal;
    if (definesOpenLane(root, shuffles[0], layout))
      return refuse('the operation defines a lane that the shuffle leaves undef');
    const frees = shuffles.some((shuffle) => shuffle.usersUpTo(2)?.length === 1);
    return frees ? { sources, mask } : refuse('the shuffles have other uses');
  },
  rewrite: ({ root }, { builder }, { sources, mask }) =>
    builder.shuffle(repeatOperation(builder, root, sources), undefined, mask),
});

const splatOf = <Name extends string>(name: Name) =>
  m.capture(
    name,
    m.where(
      m.shuffle(m.any(), m.any()),
      (shuffle) => isUnaryShuffle(shuffle) && splatElementOf(shuffle.mask) !== undefined,
    ),
  );

/** `(splat A) op (Y op (splat B))` is `(splat (A op B)) op Y` for an associative integer operation, without its flags. */
export const gatherSplats = defineFold({
  name: 'gather-splats',
  pattern: m.commuted.binary(
    m.oneUse(splatOf('first')),
    m.capture('inner', m.oneUse(m.commuted.binary(m.any('other'), splatOf('second')))),
  ),
  guard: ({ root, inner, first, second }) =>
    /^(add|mul|and|or|xor)$/.test(root.opcode) &&
    inner.opcode === root.opcode &&
    first.left.type === second.left.type &&
    splatElementOf(first.mask) === splatElementOf(second.mask),
  rewrite({ root: { opcode }, first, second, other }, { builder }) {
    const mask = first.mask.map(() => splatElementOf(first.mask) as number);
    return builder.binary(
      opcode,
      builder.shuffle(builder.binary(opcode, first.left, second.left), undefined, mask),
      other,
    );
  },
});

/** `shuffle (op A), (op B)` is `op (shuffle A, B)` for a negation or a cast that does not narrow: one operation for two. */
export const shuffleBeforeUnaryOperations = defineFold({
  name: 'shuffle-before-unary-operations',
  pattern: fixedShuffle(m.instruction('left'), m.instruction('right')),
  guard({ root, left, right, mask }) {
    if (left === right || left.opcode !== right.opcode || left.operands.length !== 1 || !isLaneWise(left)) return false;
    const [{ type }] = left.operands;
    if (type !== right.operands[0].type || mask.length > root.sourceLength) return false;
    if (left instanceof CastInst && (primitiveBits(type) === 0 || primitiveBits(type) > primitiveBits(left.type)))
      return false;
    return (left.hasOneUse && right.hasOneUse) || refuse('an operation has another use');
  },
  rewrite({ left, right, mask }, { builder }) {
    const result = repeatOperation(builder, left, [builder.shuffle(left.operands[0], right.operands[0], mask)]);
    result.flags &= right.flags;
    return result;
  },
});
