/** The folds that tidy up after the others, which more than one pass lists. */
import { allOnes, type BinaryOpcode, type Constant, constantInt, m, type Type, zero } from '@defuse/ir';
import { foldInstruction } from '../constant-folding';
import { defineFold } from './fold';

/** An operation on constants is its result. */
export const constantFolding = defineFold({
  name: 'constant-folding',
  pattern: m.instruction(),
  guard: ({ root }, { layout }) => foldInstruction(root, layout),
  rewrite: (_found, _rewriter, result) => result,
});

/** The integer `c` for which `x op c` is `x`, whatever flags the operation has. */
export function rightIdentityOf(opcode: BinaryOpcode, type: Type): Constant | undefined {
  if (/^(add|sub|or|xor|shl|lshr|ashr)$/.test(opcode)) return zero(type);
  if (opcode === 'and') return allOnes(type);
  // The 1 of `i1` is also -1, by which a signed division can overflow.
  const isSignedBit = opcode === 'sdiv' && type.scalar.kind === 'integer' && type.scalar.bits === 1;
  return /^(mul|udiv|sdiv)$/.test(opcode) && !isSignedBit ? constantInt(type, 1) : undefined;
}

/** `x | 0`, `x + 0`, `x & -1`, `x * 1` and their like are `x`. */
export const identityOperand = defineFold({
  name: 'identity-operand',
  pattern: m.commuted.binary(m.any('x'), m.int('c')),
  guard: ({ root, c }) => c === rightIdentityOf(root.opcode, c.type),
  rewrite: ({ x }) => x,
});

/** `x | -1` is -1. `x & 0`, `x * 0` and `x % 1` are 0. */
export const absorbingOperand = defineFold({
  name: 'absorbing-operand',
  pattern: m.commuted.binary(m.any(), m.int('c')),
  guard({ root: { opcode, type }, c }) {
    if (opcode === 'or') return c.isAllOnes && allOnes(type);
    if (opcode === 'and' || opcode === 'mul') return c.isZero && zero(type);
    return (opcode === 'urem' || opcode === 'srem') && c.value === 1n && zero(type);
  },
  rewrite: (_found, _rewriter, result) => result,
});
