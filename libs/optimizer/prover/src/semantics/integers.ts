/** The integer instructions and intrinsics, one lane at a time. */
import { Flag } from '@defuse/ir';
import {
  add,
  and,
  below,
  bitAt,
  type BitOperation,
  compute,
  concat,
  constant,
  differs,
  equal,
  extract,
  is,
  isNegative,
  ite,
  joined,
  less,
  not,
  or,
  resize,
  signedMinimum,
  subtract,
} from '../logic/operators';
import { no, type Term } from '../logic/terms';
import { defined, type Lane } from './lanes';

/** The result for operands that are not poison. */
export type LaneOperation = (...operands: Term[]) => Lane;

const when = (flags: number, flag: number, condition: () => Term): Term => (flags & flag ? condition() : no);
const exceedsWidth = (amount: Term): Term => not(below(amount, constant(amount.width, amount.width)));

function wrapped(opcode: string, a: Term, b: Term): Term {
  return opcode === 'add'
    ? add(a, b)
    : opcode === 'sub'
      ? subtract(a, b)
      : compute(`bv${opcode}` as BitOperation, a, b);
}

/** Whether `add`, `sub`, `mul` or `shl` loses bits. */
export function overflows(opcode: string, isSigned: boolean, a: Term, b: Term): Term {
  if (opcode === 'shl') return differs(compute(isSigned ? 'bvashr' : 'bvlshr', wrapped(opcode, a, b), b), a);
  const width = opcode === 'mul' ? 2 * a.width : a.width + 1;
  const full = wrapped(opcode, resize(a, width, isSigned), resize(b, width, isSigned));
  return differs(full, resize(resize(full, a.width), width, isSigned));
}

/** Undefined behaviour is left to `divisionTraps`. */
export function integerBinary(opcode: string, flags = 0): LaneOperation {
  return (a, b) => {
    const bits = wrapped(opcode, a, b);
    const isInexact = (): Term =>
      opcode.endsWith('div')
        ? not(is(compute(opcode === 'sdiv' ? 'bvsrem' : 'bvurem', a, b), 0))
        : differs(compute('bvshl', bits, b), a);
    const poison = or(
      /^(shl|lshr|ashr)$/.test(opcode) ? exceedsWidth(b) : no,
      when(flags, Flag.nuw, () => overflows(opcode, false, a, b)),
      when(flags, Flag.nsw, () => overflows(opcode, true, a, b)),
      when(flags, Flag.exact, isInexact),
      when(flags, Flag.disjoint, () => not(is(compute('bvand', a, b), 0))),
    );
    return { bits, poison };
  };
}

export function divisionTraps(opcode: string, a: Lane, b: Lane): Term {
  const overflow = and(is(b.bits, -1), or(a.poison, equal(a.bits, signedMinimum(a.bits.width))));
  return or(b.poison, is(b.bits, 0), opcode[0] === 's' ? overflow : no);
}

export function comparison(predicate: string, a: Term, b: Term): Term {
  if (predicate === 'eq' || predicate === 'ne') return predicate === 'eq' ? equal(a, b) : differs(a, b);
  const isLess = predicate[0] === 's' ? less : below;
  const [low, high] = predicate[1] === 'l' ? [a, b] : [b, a];
  return predicate[2] === 't' ? isLess(low, high) : not(isLess(high, low));
}

export function signsDiffer(a: Term, b: Term): Term {
  return differs(isNegative(a), isNegative(b));
}

/** `trunc`, `zext` and `sext`. */
export function integerCast(opcode: string, width: number, flags: number): LaneOperation {
  return (a) => {
    const bits = resize(a, width, opcode === 'sext');
    const poison = or(
      when(flags, Flag.nuw, () => differs(resize(bits, a.width), a)),
      when(flags, Flag.nsw, () => differs(resize(bits, a.width, true), a)),
      when(flags, Flag.nneg, () => isNegative(a)),
    );
    return { bits, poison };
  };
}

export function limitOf(width: number, isSigned: boolean, isLow: Term): Term {
  const least = isSigned ? 1n << BigInt(width - 1) : 0n;
  return ite(isLow, constant(width, least), constant(width, least - 1n));
}

function saturating(opcode: string, isSigned: boolean): LaneOperation {
  return (a, b) => {
    const isLow = isSigned ? isNegative(a) : opcode === 'sub' ? not(no) : no;
    return {
      bits: ite(overflows(opcode, isSigned, a, b), limitOf(a.width, isSigned, isLow), wrapped(opcode, a, b)),
      poison: opcode === 'shl' ? exceedsWidth(b) : no,
    };
  };
}

function groupsOf(a: Term, width: number): Term[] {
  return Array.from({ length: a.width / width }, (_, index) => extract(a, index * width, width));
}

function zerosBeforeOne(a: Term, fromTop: boolean): Term {
  let count = constant(a.width, a.width);
  for (let zeros = a.width - 1; zeros >= 0; zeros--)
    count = ite(bitAt(a, fromTop ? a.width - 1 - zeros : zeros), constant(a.width, zeros), count);
  return count;
}

function funnelShift(isLeft: boolean): LaneOperation {
  return (a, b, c) => {
    const { width } = a;
    const isPowerOfTwo = (width & (width - 1)) === 0;
    const amount = isPowerOfTwo
      ? compute('bvand', c, constant(width, width - 1))
      : compute('bvurem', c, constant(width, width));
    const shifted = compute(isLeft ? 'bvshl' : 'bvlshr', concat(a, b), resize(amount, 2 * width));
    return defined(extract(shifted, isLeft ? width : 0, width));
  };
}

/** A lane-wise intrinsic by its name without `llvm.` and type suffixes. `width` is the result's. */
export function integerIntrinsic(name: string, width: number): LaneOperation | undefined {
  const sign = name[0];
  if (/^[su](add|sub|shl)\.sat$/.test(name)) return saturating(name.slice(1, 4), sign === 's');
  if (/^[su]m(in|ax)$/.test(name))
    return (a, b) => defined(ite(comparison(`${sign}${name.endsWith('min') ? 'lt' : 'gt'}`, a, b), a, b));
  switch (name) {
    case 'scmp':
    case 'ucmp':
      return (a, b) =>
        defined(
          ite(
            comparison(`${sign}lt`, a, b),
            constant(width, -1),
            ite(equal(a, b), constant(width, 0), constant(width, 1)),
          ),
        );
    case 'abs':
      return (a, strict) => ({
        bits: ite(isNegative(a), subtract(constant(width, 0), a), a),
        poison: and(is(strict, 1), equal(a, signedMinimum(width))),
      });
    case 'ctlz':
    case 'cttz':
      return (a, strict) => ({ bits: zerosBeforeOne(a, name === 'ctlz'), poison: and(is(strict, 1), is(a, 0)) });
    case 'ctpop': {
      const countBits = Math.min(width, Math.floor(Math.log2(width)) + 1);
      return (a) =>
        defined(
          resize(
            groupsOf(a, 1)
              .map((bit) => resize(bit, countBits))
              .reduce((sum, bit) => add(sum, bit)),
            width,
          ),
        );
    }
    case 'bswap':
    case 'bitreverse':
      return (a) => defined(joined(groupsOf(a, name === 'bswap' ? 8 : 1).reverse()));
    case 'fshl':
    case 'fshr':
      return funnelShift(name === 'fshl');
    default:
      return undefined;
  }
}
