import { defineFold, foldExtract, foldInstruction, refuse } from '@defuse/analysis';
import { Constant, InsertElementInst, LoadInst, m, SelectInst, type Value, type VectorType } from '@defuse/ir';
import { costFreedBy, costOn, ifNoCostlier, repeatOn } from './profit';

const nearlyConstant = <Name extends string>(name: Name) =>
  m.capture(name, m.either(m.constant(), m.insertElement(m.constant(), m.any(), m.int())));

const baseOf = (operand: Value): Constant =>
  (operand instanceof InsertElementInst ? operand.vector : operand) as Constant;

/** `op (insert C, x, i), (insert D, y, i)` is `insert (op C, D), (op x, y), i`. Either operand may be a plain constant. */
export const scalarizeOperation = defineFold({
  name: 'scalarize',
  pattern: m.either(
    m.binary(nearlyConstant('left'), nearlyConstant('right')),
    m.compare('predicate', nearlyConstant('left'), nearlyConstant('right')),
  ),
  guard({ root, left, right }, { costs, layout }) {
    const inserts = [left, right].filter((operand) => operand instanceof InsertElementInst);
    const type = left.type as VectorType;
    const lane = inserts[0]?.lane;
    if (lane === undefined || lane >= type.length) return false;
    if (inserts.some((insert) => insert.lane !== lane)) return refuse('the inserts are at different lanes');
    if (root.usersUpTo(16)?.some((user) => user instanceof SelectInst && user.condition === root)) {
      return refuse("a select's condition is best left a vector compare");
    }
    if (inserts.length === 1 && inserts[0].element instanceof LoadInst)
      return refuse('the insert of a load is one instruction on most targets');
    const [x, y] = [left, right].map((operand) =>
      operand instanceof Constant ? foldExtract(operand, lane) : operand.element,
    );
    const base = foldInstruction(root, layout, [baseOf(left), baseOf(right)]);
    if (!base || !x || !y) return refuse('the constant lanes do not fold');
    const before = costFreedBy(root, inserts, costs) + costOn(root, type, costs);
    return ifNoCostlier(
      { base, x, y, index: inserts[0].index },
      before,
      costOn(root, type.element, costs) + costs.insert(type, lane),
      costs,
    );
  },
  rewrite: ({ root }, { builder }, { base, x, y, index }) =>
    builder.insertElement(base, repeatOn(builder, root, x, y), index),
});
