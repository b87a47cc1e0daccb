/** Constants move together through integer add and sub. `nsw` and `nuw` are dropped: the new sum may wrap where neither old one did. */
import { defineFold, type Fold } from '@defuse/analysis';
import { type BinaryInst, constantInt, type ConstantInt, m, type Pattern, type Value } from '@defuse/ir';

interface Terms {
  readonly x: Value;
  readonly c0: ConstantInt;
  readonly c1: ConstantInt;
}

type Shape = 'x + c' | 'x - c' | 'c - x';

function reassociation(
  name: string,
  pattern: Pattern<Terms, BinaryInst>,
  shape: Shape,
  sum: (c0: bigint, c1: bigint) => bigint,
): Fold {
  return defineFold({
    name,
    pattern,
    rewrite({ x, c0, c1 }, { builder }) {
      const c = constantInt(x.type, sum(c0.value, c1.value));
      return shape === 'x + c' ? builder.add(x, c) : shape === 'x - c' ? builder.sub(x, c) : builder.sub(c, x);
    },
  });
}

const [x, c0, c1] = [m.any('x'), m.int('c0'), m.int('c1')] as const;
const { add } = m.commuted;
const { sub } = m;

export const reassociations: readonly Fold[] = [
  reassociation('(x+c0)+c1', add(add(x, c0), c1), 'x + c', (c0, c1) => c0 + c1),
  reassociation('(x-c0)+c1', add(sub(x, c0), c1), 'x + c', (c0, c1) => c1 - c0),
  reassociation('(c0-x)+c1', add(sub(c0, x), c1), 'c - x', (c0, c1) => c0 + c1),
  reassociation('c1-(x+c0)', sub(c1, add(x, c0)), 'c - x', (c0, c1) => c1 - c0),
  reassociation('(x+c0)-c1', sub(add(x, c0), c1), 'x + c', (c0, c1) => c0 - c1),
  reassociation('c1-(x-c0)', sub(c1, sub(x, c0)), 'c - x', (c0, c1) => c0 + c1),
  reassociation('c1-(c0-x)', sub(c1, sub(c0, x)), 'x + c', (c0, c1) => c1 - c0),
  reassociation('(x-c0)-c1', sub(sub(x, c0), c1), 'x - c', (c0, c1) => c0 + c1),
  reassociation('(c0-x)-c1', sub(sub(c0, x), c1), 'c - x', (c0, c1) => c0 - c1),
];
