/** Shuffles of constants, of other shuffles and of inserts. */
import { areMasksEqual, commutedMask, defineFold, openLaneOf, refuse, splatElementOf } from '@defuse/analysis';
import {
  type Builder,
  Constant,
  constantVector,
  type InsertElementInst,
  isFixedVector,
  m,
  type Pattern,
  poison,
  PoisonValue,
  ShuffleVectorInst,
  type Value,
} from '@defuse/ir';
import {
  buildShuffle,
  isIdentityPlan,
  isInsertAtLane,
  type LaneSource,
  planShuffle,
  scalarInLane,
  type ShufflePlan,
  sourceOfElement,
  sourceOfLane,
  sourcesOfShuffle,
  suppliersOf,
} from './lanes';

export function fixedShuffle<A, B>(
  left: Pattern<A>,
  right: Pattern<B>,
): Pattern<A & B & { readonly mask: readonly number[] }, ShuffleVectorInst> {
  return m.where(m.shuffle(left, right, 'mask'), (shuffle) => isFixedVector(shuffle.type));
}

const anyShuffle = fixedShuffle(m.any('left'), m.any('right'));

function scalarsOfShuffle(shuffle: ShuffleVectorInst): (Value | undefined)[] {
  return shuffle.mask.map((_, lane) => scalarInLane(shuffle, lane));
}

/** A shuffle that takes only constant lanes is a constant. */
export const shuffleOfConstantLanes = defineFold({
  name: 'shuffle-of-constant-lanes',
  pattern: anyShuffle,
  guard({ root, mask }) {
    const isConstant = mask.every((_, lane) => scalarInLane(root, lane) instanceof Constant);
    return isConstant && constantVector(scalarsOfShuffle(root) as Constant[]);
  },
  rewrite: (_found, _rewriter, constant) => constant,
});

/** A shuffle that leaves each lane of one operand in its place is that operand. */
export const identityShuffle = defineFold({
  name: 'identity-shuffle',
  pattern: anyShuffle,
  guard({ root }) {
    const plan = planShuffle(sourcesOfShuffle(root));
    return plan && isIdentityPlan(plan) && plan.left;
  },
  rewrite: (_found, _rewriter, operand) => operand,
});

/** A shuffle names each operand once, a lone or variable operand first, and a poison lane as -1. Other folds rely on that. */
export const canonicalShuffle = defineFold({
  name: 'canonical-shuffle',
  pattern: anyShuffle,
  guard({ root, left, right, mask }): ShufflePlan | false {
    const { sourceLength } = root;
    if (left === right) return { left, right: poison(left.type), mask: mask.map((element) => element % sourceLength) };
    const readsLeft = mask.some((element) => element >= 0 && element < sourceLength);
    if (!(right instanceof Constant) && (!readsLeft || left instanceof Constant)) {
      return { left: right, right: readsLeft ? left : poison(left.type), mask: commutedMask(mask, sourceLength) };
    }
    const withoutPoison = mask.map((element, lane) => (scalarInLane(root, lane) instanceof PoisonValue ? -1 : element));
    return !areMasksEqual(mask, withoutPoison) && { left, right, mask: withoutPoison };
  },
  rewrite: (_found, { builder }, { left, right, mask }) => builder.shuffle(left, right, mask),
});

/** `splat (insert V, s, i)` of lane i is `splat (insert poison, s, 0)` of lane 0. */
export const canonicalSplat = defineFold({
  name: 'canonical-splat',
  pattern: fixedShuffle(m.capture('insert', m.insertElement(m.any(), m.any('scalar'), m.int())), m.any()),
  guard({ insert, mask }) {
    if (!isInsertAtLane(insert) || insert.lane === 0 || splatElementOf(mask) !== insert.lane) return false;
    return insert.hasOneUse || refuse('the insert has another use');
  },
  rewrite: ({ insert, scalar, mask }, { builder }) =>
    builder.shuffle(
      builder.insertElement(poison(insert.type), scalar, 0),
      undefined,
      mask.map((element) => Math.min(element, 0)),
    ),
});

function lanesThrough(shuffle: ShuffleVectorInst, inner: readonly Value[]): LaneSource[] {
  return sourcesOfShuffle(shuffle).map((source) => {
    if (source instanceof Constant || !(source.vector instanceof ShuffleVectorInst) || !inner.includes(source.vector))
      return source;
    return sourceOfElement(source.vector, source.vector.mask[source.lane]);
  });
}

/** A shuffle of shuffles is one shuffle, where two vectors supply all the lanes and an instruction goes or a splat remains. */
export const shuffleOfShuffles = defineFold({
  name: 'shuffle-of-shuffles',
  pattern: anyShuffle,
  guard({ root, left, right }) {
    const inner = [left, right].filter((operand) => operand instanceof ShuffleVectorInst);
    if (inner.length === 0) return false;
    const choices = inner.length === 1 ? [inner] : [inner, [left], [right]];
    const plans = choices.map((bypassed) => planShuffle(lanesThrough(root, bypassed)));
    const isGain = (plan: ShufflePlan | undefined, choice: number): boolean =>
      plan !== undefined &&
      (isIdentityPlan(plan) ||
        splatElementOf(plan.mask) !== undefined ||
        choices[choice].some((shuffle) => shuffle.hasOneUse && shuffle !== plan.left && shuffle !== plan.right));
    const reason = plans.some(Boolean)
      ? 'the inner shuffle has another use'
      : 'the lanes do not come from two vectors of one type';
    return plans.find(isGain) ?? refuse(reason);
  },
  rewrite: (_found, { builder }, plan) => buildShuffle(builder, plan),
});

/** A vector as inserts of scalars, each used once, into a base. */
export interface InsertsPlan {
  readonly base: Value;
  readonly scalars: ReadonlyMap<number, Value>;
}

/** The last insert at each lane in a chain of inserts, as far as its first shared insert, and what lies below them. */
function chainBelow(vector: Value, limit: number): { inserts: Map<number, InsertElementInst>; base: Value } {
  const inserts = new Map<number, InsertElementInst>();
  let base = vector;
  for (let steps = 0; isInsertAtLane(base) && steps < limit; steps++, base = base.vector) {
    if (!inserts.has(base.lane)) inserts.set(base.lane, base);
    if (!base.hasOneUse) break;
  }
  return { inserts, base };
}

/** Where the lanes that are not inserted scalars are constants, or all in their own places in one vector as long as the result. */
export function planInserts(sources: readonly LaneSource[], openLane: Constant): InsertsPlan | undefined {
  const scalars = new Map<number, Value>();
  const chains = new Map(suppliersOf(sources).vectors.map((top) => [top, chainBelow(top, sources.length + 64)]));
  const rest = sources.map((source, lane): LaneSource => {
    if (source instanceof Constant) return source;
    const { inserts, base } = chains.get(source.vector) as ReturnType<typeof chainBelow>;
    const insert = inserts.get(source.lane);
    // A shared insert whose scalar stays in its lane serves as the base.
    if (!insert || (!insert.hasOneUse && source.lane === lane && insert.type.length === sources.length))
      return sourceOfLane(base, source.lane);
    scalars.set(lane, insert.element);
    return poison(insert.type.element);
  });
  if (new Set(scalars.values()).size < scalars.size) return undefined;
  if (rest.every((source) => source instanceof Constant)) {
    return {
      base: constantVector(rest.map((lane, index) => (sources[index] instanceof PoisonValue ? openLane : lane))),
      scalars,
    };
  }
  const plan = planShuffle(rest);
  return plan && isIdentityPlan(plan) ? { base: plan.left, scalars } : undefined;
}

function ownedInsertCount(vector: Value, limit: number): number {
  let count = 0;
  for (let insert = vector; count < limit && isInsertAtLane(insert) && insert.hasOneUse; insert = insert.vector)
    count++;
  return count;
}

/** A shuffle that only moves inserted scalars is inserts at their final lanes. */
export const shuffleOfInserts = defineFold({
  name: 'shuffle-of-inserts',
  pattern: anyShuffle,
  guard({ root, left, right, mask }) {
    const plan =
      (isInsertAtLane(left) || isInsertAtLane(right)) && planInserts(sourcesOfShuffle(root), openLaneOf(root));
    if (!plan || plan.scalars.size === 0) return false;
    // A scalar that is in several lanes is a splat, which `insertChainToSplat` would bring back.
    const variables = scalarsOfShuffle(root).filter((scalar) => scalar && !(scalar instanceof Constant));
    if (new Set(variables).size < variables.length) return false;
    const removed = 1 + ownedInsertCount(left, mask.length) + ownedInsertCount(right, mask.length);
    return plan.scalars.size <= removed ? plan : refuse('the inserts have other uses');
  },
  rewrite: (_found, { builder }, plan) => buildInserts(builder, plan),
});

export function buildInserts(builder: Builder, { base, scalars }: InsertsPlan): Value {
  return [...scalars].reduce((vector, [lane, scalar]) => builder.insertElement(vector, scalar, lane), base);
}
