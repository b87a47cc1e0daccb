/** Scalar operations on extracted lanes become vector operations. */
import { type CostModel, defineFold, maskOf, refuse } from '@defuse/analysis';
import {
  type Constant,
  CompareInst,
  constantVector,
  type ExtractElementInst,
  Flag,
  InsertElementInst,
  type Instruction,
  integerType,
  isDivision,
  isFixedVector,
  m,
  type Pattern,
  poison,
  type VectorType,
  vectorType,
} from '@defuse/ir';
import { costFreedBy, costOn, ifNoCostlier, repeatOn } from './profit';

type LaneExtract = ExtractElementInst & { readonly lane: number };

const typeOf = (extract: ExtractElementInst): VectorType => extract.vector.type as VectorType;

function extractAtLane<Name extends string>(name: Name) {
  const pattern = m.where(
    m.extractElement(m.any(), m.int()),
    (extract) => (extract.lane as number) < typeOf(extract).length,
  );
  return m.capture(name, pattern as Pattern<unknown, LaneExtract>);
}

/** The lane of the result and the other one. It is the cheaper to extract, or else the one that an insert wants, or the lower. */
function chooseLane(
  first: LaneExtract,
  second: LaneExtract,
  result: Instruction,
  costs: CostModel,
): { kept: number; moved: number } {
  const [user] = result.hasOneUse ? result.users : [];
  const wanted = user instanceof InsertElementInst ? user.lane : undefined;
  const [kept, moved] = [first.lane, second.lane].sort(
    (a, b) =>
      costs.extract(typeOf(first), a) - costs.extract(typeOf(first), b) ||
      Number(b === wanted) - Number(a === wanted) ||
      a - b,
  );
  return { kept, moved };
}

function laneMove(type: VectorType, { kept, moved }: { kept: number; moved: number }): number[] {
  return maskOf(type.length, (lane) => (lane === kept ? moved : -1));
}

/** `op (extract A, i), (extract B, j)` is `extract (op A, B'), i`, where `B'` has lane j of `B` moved to lane i. */
export const extractExtract = defineFold({
  name: 'extract-extract',
  pattern: m.either(
    m.binary(extractAtLane('first'), extractAtLane('second')),
    m.compare('predicate', extractAtLane('first'), extractAtLane('second')),
  ),
  guard({ root, first, second }, { costs }) {
    const type = typeOf(first);
    if (isDivision(root.opcode)) return refuse('the division could trap on the other lanes');
    if (type !== typeOf(second)) return refuse('the vectors have different types');
    if (type.scalable && first.lane !== second.lane) return refuse('no shuffle moves one lane of a scalable vector');
    const lanes = chooseLane(first, second, root, costs);
    const isOneExtract = first.vector === second.vector && first.lane === second.lane;
    const extracts = costFreedBy(root, [first, second], costs);
    const before =
      costOn(root, first.type, costs) + (isOneExtract ? Math.min(extracts, costs.instruction(first)) : extracts);
    const move = first.lane === second.lane ? 0 : costs.shuffle(type, laneMove(type, lanes));
    return ifNoCostlier(lanes, before, move + costOn(root, type, costs) + costs.extract(type, lanes.kept), costs);
  },
  rewrite({ root, first, second }, { builder }, lanes) {
    const [left, right] = [first, second].map(({ vector, lane }) =>
      lane === lanes.kept ? vector : builder.shuffle(vector, undefined, laneMove(typeOf(first), lanes), 'shift'),
    );
    return builder.extractElement(
      repeatOn(builder, root, left, right),
      (first.lane === lanes.kept ? first : second).index,
    );
  },
});

/** `logic (cmp X[i], c), (cmp X[j], d)` is lane i of `logic C, C'`, with `C = cmp X, <c, d>` and `C'` its lane j moved to i. */
export const extractedCompares = defineFold({
  name: 'extracted-compares',
  pattern: m.binary(
    m.capture('firstCompare', m.compare('firstPredicate', extractAtLane('first'), m.constant())),
    m.capture('secondCompare', m.compare('secondPredicate', extractAtLane('second'), m.constant())),
  ),
  guard({ root, first, second, firstCompare, secondCompare }, { costs, layout }) {
    const type = typeOf(first);
    if (
      !/^(and|or|xor)$/.test(root.opcode) ||
      first.vector !== second.vector ||
      first.lane === second.lane ||
      type.scalable
    )
      return false;
    if (firstCompare.predicate !== secondCompare.predicate) return refuse('the predicates differ');
    if (!firstCompare.hasOneUse || !secondCompare.hasOneUse) return refuse('a compare has another use');
    const lanes = chooseLane(first, second, root, costs);
    const extracts = costFreedBy(firstCompare, [first], costs) + costFreedBy(secondCompare, [second], costs);
    const before = extracts + 2 * costs.compare(first.type) + costs.instruction(root);
    // The compare's result is held at the width of its operands.
    const held = vectorType(integerType(Math.max(8, layout.sizeInBits(type.element))), type.length);
    const move = costs.shuffle(held, laneMove(type, lanes));
    return ifNoCostlier(
      lanes,
      before,
      costs.compare(type) + move + costs.arithmetic(root.opcode, held) + costs.extract(held, lanes.kept),
      costs,
    );
  },
  rewrite({ root, first, second, firstCompare, secondCompare }, { builder }, lanes) {
    const type = typeOf(first);
    const bounds = new Map([
      [first.lane, firstCompare.right as Constant],
      [second.lane, secondCompare.right as Constant],
    ]);
    const constants = constantVector(
      Array.from({ length: type.length }, (_, lane) => bounds.get(lane) ?? poison(type.element)),
    );
    const { opcode, predicate, flags } = firstCompare;
    const compared = builder.insert(
      new CompareInst(opcode, predicate, first.vector, constants, flags & secondCompare.flags),
    );
    const moved = builder.shuffle(compared, undefined, laneMove(type, lanes), 'shift');
    return builder.extractElement(repeatOn(builder, root, compared, moved), lanes.kept);
  },
});

const negated = m.either(m.fneg(extractAtLane('extract')), m.fsub(m.float('minuend'), extractAtLane('extract')));

/** `insert V, (fneg (extract X, i)), j` is a shuffle of `V` and `fneg X`. */
export const negatedLane = defineFold({
  name: 'negated-lane',
  pattern: m.insertElement(m.any('base'), m.capture('negation', m.oneUse(negated)), m.int()),
  guard(found, { costs }) {
    const { root, negation, extract } = found;
    const isNegation =
      !('minuend' in found) ||
      Object.is(found.minuend.value, -0) ||
      (found.minuend.isZero && negation.hasFlags(Flag.nsz));
    if (
      !isNegation ||
      !isFixedVector(root.type) ||
      typeOf(extract) !== root.type ||
      (root.lane as number) >= root.type.length
    )
      return false;
    const mask = maskOf(root.type.length, (lane) => (lane === root.lane ? root.type.length + extract.lane : lane));
    const before = costFreedBy(negation, [extract], costs) + costs.instruction(negation) + costs.instruction(root);
    return ifNoCostlier(mask, before, costs.arithmetic('fneg', root.type) + costs.shuffle(root.type, mask), costs);
  },
  rewrite: ({ base, negation, extract }, { builder }, mask) =>
    builder.shuffle(base, builder.fneg(extract.vector, negation.flags), mask),
});
