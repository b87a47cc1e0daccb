/** Select-like shuffles of binary operations. Each lane goes on computing what it did before, so no division starts to trap. */
import {
  defineFold,
  foldBinary,
  foldShuffle,
  type FoldQueries,
  isSelectMask,
  type Mask,
  refuse,
  rightIdentityOf,
} from '@defuse/analysis';
import {
  allOnes,
  BinaryInst,
  type BinaryOpcode,
  Constant,
  constantInt,
  constantLanes,
  Flag,
  isCommutative,
  isFixedVector,
  isUndefOrPoison,
  m,
  SelectInst,
  ShuffleVectorInst,
  type Value,
} from '@defuse/ir';
import { fixedShuffle } from './shuffles';

interface Operation {
  readonly opcode: BinaryOpcode;
  readonly operands: readonly [Value, Value];
  readonly flags: number;
}

const hasKnownLanes = (value: Value): value is Constant => constantLanes(value) !== undefined;

/** The ways to spell a value as an operation, with a constant second where the order is free. */
function spellingsOf(value: Value, queries: FoldQueries): Operation[] {
  if (!(value instanceof BinaryInst)) return [];
  const { opcode, flags, type } = value;
  const [x, y] = isCommutative(opcode) && value.left instanceof Constant ? [value.right, value.left] : value.operands;
  const spellings: Operation[] = [{ opcode, operands: [x, y], flags }];
  if (opcode === 'shl' && hasKnownLanes(y)) {
    const factors = foldBinary('shl', constantInt(type, 1), y);
    if (factors) spellings.push({ opcode: 'mul', operands: [x, factors], flags: flags & Flag.nuw });
  } else if (opcode === 'sub' && constantLanes(x)?.every((lane) => lane.isZero || isUndefOrPoison(lane))) {
    spellings.push({ opcode: 'mul', operands: [y, allOnes(type)], flags: flags & Flag.nsw });
  } else if (opcode === 'or' && hasKnownLanes(y)) {
    const [a, b] = [queries.facts.knownBits(x), queries.facts.knownBits(y)];
    const isDisjoint = value.hasFlags(Flag.disjoint) || BigInt.asIntN(a.bits, a.zeros | b.zeros) === -1n;
    if (isDisjoint) spellings.push({ opcode: 'add', operands: [x, y], flags: Flag.nuw | Flag.nsw });
  }
  return spellings;
}

/** `x` as `x op identity`, to match an operation on `x` and a constant. Floats have none: `x + -0.0` may change a NaN's bits. */
function asIdentityOperation(value: Value, other: Operation): Operation[] {
  const identity = other.operands[0] === value && rightIdentityOf(other.opcode, value.type);
  return identity ? [{ ...other, operands: [value, identity] }] : [];
}

/** How many operands must be blended by a new shuffle. */
function blendCount(first: Operation, second: Operation): number {
  return first.operands.filter((operand, side) => {
    const other = second.operands[side];
    return operand !== other && !(hasKnownLanes(operand) && hasKnownLanes(other));
  }).length;
}

/** A poison lane in a divisor would trap, so each lane that the mask leaves open takes the first operation's. */
function withoutOpenLanes(mask: Mask): number[] {
  return mask.map((element, lane) => (element < 0 ? lane : element));
}

/** `blend (op A, B), (op C, D)` is `op (blend A, C), (blend B, D)`, where a blend of constants or of one value is free. */
export const selectShuffleOfOperations = defineFold({
  name: 'select-shuffle-of-operations',
  pattern: fixedShuffle(m.any('left'), m.any('right')),
  guard({ root, left, right, mask }, queries) {
    if (!isSelectMask(mask, root.sourceLength)) return false;
    const [lefts, rights] = [spellingsOf(left, queries), spellingsOf(right, queries)];
    const withIdentity = [
      ...lefts.flatMap((first) => asIdentityOperation(right, first).map((second) => [first, second])),
      ...rights.flatMap((second) => asIdentityOperation(left, second).map((first) => [first, second])),
    ];
    const alike = lefts.flatMap((first) =>
      rights.filter(({ opcode }) => opcode === first.opcode).map((second) => [first, second]),
    );
    const free = [...withIdentity, ...alike].find(([first, second]) => blendCount(first, second) === 0);
    if (free || lefts.length === 0 || rights.length === 0) return free;
    if (alike.length === 0) return refuse('the operations differ');
    const withOneBlend = alike.find(([first, second]) => blendCount(first, second) === 1);
    if (!withOneBlend) return refuse('both operands would need a shuffle');
    return left.hasOneUse || right.hasOneUse ? withOneBlend : refuse('both operations have other uses');
  },
  rewrite({ mask }, { builder }, [first, second]) {
    const blend = withoutOpenLanes(mask);
    const [x, y] = first.operands.map((operand, side) => {
      const other = second.operands[side];
      if (operand === other) return operand;
      return (
        (hasKnownLanes(operand) && hasKnownLanes(other) && foldShuffle(operand, other, blend)) ||
        builder.shuffle(operand, other, blend)
      );
    });
    return builder.binary(first.opcode, x, y, first.flags & second.flags);
  },
});

/** `select C, (blend X, Y), Y` is `blend (select C, X, Y), Y`, which reads fewer lanes of `C`. The same holds for the other arm. */
export const selectOfBlend = defineFold({
  name: 'select-of-blend',
  pattern: m.select(m.any('condition'), m.any('whenTrue'), m.any('whenFalse')),
  guard({ condition, whenTrue, whenFalse }) {
    const arms = [whenTrue, whenFalse];
    const arm = arms.findIndex(
      (one, side) => one instanceof ShuffleVectorInst && one.hasOneUse && one.operands.includes(arms[1 - side]),
    );
    const [blend, shared] = [arms[arm], arms[1 - arm]];
    if (!(blend instanceof ShuffleVectorInst) || !isFixedVector(condition.type) || blend.left === blend.right)
      return false;
    if (!isSelectMask(blend.mask, blend.sourceLength)) return false;
    if (blend.mask.includes(-1)) return refuse('an open lane would be poison whatever the condition is');
    return { arm, blend, shared };
  },
  rewrite({ root, condition }, { builder }, { arm, blend, shared }) {
    const own = blend.left === shared ? blend.right : blend.left;
    const [whenTrue, whenFalse] = arm === 0 ? [own, shared] : [shared, own];
    const select = builder.insert(new SelectInst(condition, whenTrue, whenFalse, root.flags));
    const [left, right] = blend.operands.map((operand) => (operand === shared ? shared : select));
    return builder.shuffle(left, right, blend.mask);
  },
});
