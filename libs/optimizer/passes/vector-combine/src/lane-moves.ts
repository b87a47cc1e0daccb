/** Moves of single lanes become shuffles, shuffles merge, and a reduction needs none. */
import {
  defineFold,
  type FoldQueries,
  isIdentityMask,
  type Mask,
  maskOf,
  type Refusal,
  refuse,
} from '@defuse/analysis';
import {
  BinaryInst,
  type Builder,
  CallInst,
  CastInst,
  Constant,
  type Instruction,
  isDivision,
  isFixedVector,
  m,
  poison,
  PoisonValue,
  ShuffleVectorInst,
  type Value,
  type VectorType,
} from '@defuse/ir';
import { costFreedBy, ifNoCostlier } from './profit';

interface Shuffle {
  readonly left: Value;
  readonly right: Value;
  readonly mask: Mask;
}

/** The operand that the shuffle gives unchanged. */
function unchangedOperand({ left, right, mask }: Shuffle): Value | undefined {
  const { length } = left.type as VectorType;
  if (mask.length !== length) return undefined;
  if (mask.every((element, lane) => element < 0 || (left === right ? element % length : element) === lane)) return left;
  return mask.every((element, lane) => element < 0 || element === length + lane) ? right : undefined;
}

function ifShufflePays(shuffle: Shuffle, before: number, { costs }: FoldQueries): Shuffle | Refusal {
  const after = unchangedOperand(shuffle) ? 0 : costs.shuffle(shuffle.left.type as VectorType, shuffle.mask);
  return ifNoCostlier(shuffle, before, after, costs);
}

const build = (builder: Builder, shuffle: Shuffle): Value =>
  unchangedOperand(shuffle) ?? builder.shuffle(shuffle.left, shuffle.right, shuffle.mask);

/** `insert V, (extract X, i), j` is a shuffle of `V` and `X`, or of `X` alone where `V` is poison. */
export const movedLane = defineFold({
  name: 'moved-lane',
  pattern: m.insertElement(m.any('base'), m.capture('extract', m.extractElement(m.any('source'), m.int())), m.int()),
  guard({ root, base, extract, source }, queries) {
    const [from, to, { type }] = [extract.lane as number, root.lane as number, root];
    if (!isFixedVector(type) || !isFixedVector(source.type) || from >= source.type.length || to >= type.length)
      return false;
    const isAlone = base instanceof PoisonValue;
    if (!isAlone && source.type !== type) return refuse('the vectors have different types');
    // The releases with typed pointers read an open lane as undef, which still refines poison.
    const shuffle = isAlone
      ? { left: source, right: poison(source.type), mask: maskOf(type.length, (lane) => (lane === to ? from : -1)) }
      : { left: base, right: source, mask: maskOf(type.length, (lane) => (lane === to ? type.length + from : lane)) };
    const { costs } = queries;
    return ifShufflePays(shuffle, costFreedBy(root, [extract], costs) + costs.instruction(root), queries);
  },
  rewrite: (_found, { builder }, shuffle) => build(builder, shuffle),
});

/** `shuffle (shuffle A, B), poison` is one shuffle of `A` and `B`. */
export const mergedShuffles = defineFold({
  name: 'merged-shuffles',
  pattern: m.shuffle(m.capture('inner', m.shuffle(m.any('left'), m.any('right'))), m.any('unread'), 'outer'),
  guard({ root, inner, left, right, unread, outer }, queries) {
    const isOpen = (element: number): boolean => element < 0 || element >= root.sourceLength;
    if (
      !isFixedVector(root.type) ||
      !(unread instanceof PoisonValue || outer.every((element) => element < root.sourceLength))
    )
      return false;
    const shuffle = { left, right, mask: outer.map((element) => (isOpen(element) ? -1 : inner.mask[element])) };
    if (!inner.hasOneUse && !unchangedOperand(shuffle)) return refuse('the inner shuffle has another use');
    const { costs } = queries;
    return ifShufflePays(shuffle, costFreedBy(root, [inner], costs) + costs.instruction(root), queries);
  },
  rewrite: (_found, { builder }, shuffle) => build(builder, shuffle),
});

const longestWayToReduction = 8;

/** The one operand through which a reduction's lanes come, if every lane is treated alike. */
function uniformInput(operation: Value): number | undefined {
  if (operation instanceof CastInst) return operation.opcode === 'bitcast' ? undefined : 0;
  if (!(operation instanceof BinaryInst) || isDivision(operation.opcode)) return undefined;
  const isSplat = (operand: Value): boolean => operand instanceof Constant && operand.splatValue !== undefined;
  return isSplat(operation.right) ? 0 : isSplat(operation.left) ? 1 : undefined;
}

/** An integer reduction does not depend on the order of the lanes, nor do operations with splats on the way to it. */
export const reducedPermutation = defineFold({
  name: 'reduced-permutation',
  pattern: m.instruction(),
  guard({ root }) {
    if (!(root instanceof CallInst) || !/\.reduce\.(add|mul|and|or|xor|[su]m(in|ax))$/.test(root.intrinsicName ?? ''))
      return false;
    let [user, index]: [Instruction, number | undefined] = [root, 0];
    for (let steps = 0; index !== undefined && steps < longestWayToReduction; steps++) {
      const operand: Value = user.operands[index];
      if (operand instanceof ShuffleVectorInst) {
        const { mask, left, type } = operand;
        if (left.type !== type || !isFixedVector(type)) return false;
        const isPermutation =
          isIdentityMask(
            mask.toSorted((a, b) => a - b),
            type.length,
          ) && !mask.includes(-1);
        return isPermutation ? { user, index, left } : refuse('the shuffle does not take each lane once');
      }
      if (!operand.hasOneUse) return false;
      [user, index] = [operand as Instruction, uniformInput(operand)];
    }
    return false;
  },
  rewrite({ root }, rewriter, { user, index, left }) {
    rewriter.setOperand(user, index, left);
    return root;
  },
});
