/** The vectors in which reductions accumulate: how they start, and how they become one scalar again. */
import {
  type BinaryOpcode,
  type Builder,
  constantBool,
  constantFloat,
  constantInt,
  Flag,
  SelectInst,
  type Value,
} from '@defuse/ir';
import type { Reduction, ReductionKind } from '../legality/reductions';
import type { Lanes } from './lanes';

export const extremeIntrinsics: Partial<Record<ReductionKind, string>> = {
  smin: 'llvm.smin',
  smax: 'llvm.smax',
  umin: 'llvm.umin',
  umax: 'llvm.umax',
  fmin: 'llvm.minnum',
  fmax: 'llvm.maxnum',
};

/** The value that leaves any total as it is. */
function identity({ kind, phi: { type } }: Reduction): Value {
  if (kind === 'fadd' || kind === 'fmul') return constantFloat(type, kind === 'fadd' ? -0 : 1);
  return constantInt(type, kind === 'mul' ? 1 : kind === 'and' ? -1 : 0);
}

/** The lanes of an `any` are flags: whether the replacement has been chosen. */
export function initialTotals(
  builder: Builder,
  lanes: Lanes,
  reduction: Reduction,
  start: Value,
  isFirstCopy: boolean,
): Value {
  if (reduction.kind === 'any') return lanes.splat(builder, constantBool(false));
  if (extremeIntrinsics[reduction.kind]) return lanes.splat(builder, start);
  const neutral = lanes.splat(builder, identity(reduction));
  return isFirstCopy ? lanes.insert(builder, neutral, start, 0) : neutral;
}

/**
 * A step of `fmin` or `fmax`, by comparisons: they are faster than the intrinsics, and pass over a signalling NaN too,
 * which `minnum` may or may not do. A total is NaN only for as long as the start and all its values were.
 */
export function stepPastNaNs(
  builder: Builder,
  { kind }: Reduction,
  startsAsNumber: boolean,
  total: Value,
  value: Value,
): SelectInst {
  const better = new SelectInst(builder.fcmp(kind === 'fmin' ? 'olt' : 'ogt', value, total), value, total);
  if (startsAsNumber) return better;
  return new SelectInst(builder.fcmp('uno', total, total), value, builder.insert(better));
}

/** The total of all lanes of all copies. */
export function combineTotals(
  builder: Builder,
  lanes: Lanes,
  reduction: Reduction,
  start: Value,
  copies: readonly Value[],
): Value {
  const { kind, skipsNaNs, lowBits } = reduction;
  if (skipsNaNs) {
    const areNaN = copies.map((copy): Value => builder.fcmp('uno', copy, copy));
    const neutral = constantFloat(copies[0].type, kind === 'fmin' ? Infinity : -Infinity);
    const numbers = copies.map((copy, number) => builder.select(areNaN[number], neutral, copy));
    const total = reduce(builder, lanes, kind, { ...reduction, flags: Flag.nnan }, numbers);
    const allNaN = lanes.reduce(
      builder,
      'and',
      areNaN.reduce((first, second) => builder.and(first, second)),
    );
    return builder.select(allNaN, start, total, 'rdx.select');
  }
  if (kind !== 'any') {
    const total = reduce(builder, lanes, kind, reduction, copies);
    return lowBits ? builder.and(total, lowBits) : total;
  }
  // In the scalar loop a later replacement overwrites a poison total.
  const frozen = copies.map((copy) => builder.freeze(copy));
  return builder.select(reduce(builder, lanes, 'or', reduction, frozen), reduction.replacement!, start, 'rdx.select');
}

function reduce(
  builder: Builder,
  lanes: Lanes,
  kind: ReductionKind,
  reduction: Reduction,
  copies: readonly Value[],
): Value {
  const isFloat = kind.startsWith('f');
  const flags = isFloat ? reduction.flags & (Flag.reassoc | Flag.nnan | Flag.nsz) : 0;
  const extreme = extremeIntrinsics[kind];
  const vector = copies.reduce((first, second) => {
    const joined = extreme
      ? builder.intrinsic(extreme, [first.type], first.type, [first, second], 'rdx.minmax')
      : builder.binary(kind as BinaryOpcode, first, second, 0, 'bin.rdx');
    joined.flags = flags;
    return joined;
  });
  if (lanes.width === 1) return vector;
  const args = isFloat && !extreme ? [identity(reduction), vector] : [vector];
  const total = builder.intrinsic(`llvm.vector.reduce.${kind}`, [vector.type], vector.type.scalar, args, 'rdx');
  total.flags = flags;
  return total;
}
