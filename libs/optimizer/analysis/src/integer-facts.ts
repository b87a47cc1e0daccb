/** What is known of an integer: some of its bits, and bounds on it read as unsigned and as signed. */
import type { BinaryOpcode, IntegerPredicate } from '@defuse/ir';

export interface KnownBits {
  readonly bits: number;
  /** The bits known to be 0. */
  readonly zeros: bigint;
  /** The bits known to be 1. */
  readonly ones: bigint;
}

/** The bounds are included. */
export interface IntegerRange {
  readonly unsignedMin: bigint;
  readonly unsignedMax: bigint;
  readonly signedMin: bigint;
  readonly signedMax: bigint;
}

export type IntegerFacts = KnownBits & IntegerRange;

const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const max = (a: bigint, b: bigint): bigint => (a > b ? a : b);
const bitLength = (value: bigint): number => (value === 0n ? 0 : value.toString(2).length);

function lowBits(count: number): bigint {
  return (1n << BigInt(count)) - 1n;
}

function trailingOnes(value: bigint): number {
  return bitLength(value ^ (value + 1n)) - 1;
}

/** Completes partial knowledge: bits bound the value, each reading bounds the other, and bounds fix the high bits. */
export function factsOf(bits: number, known?: Partial<IntegerFacts>): IntegerFacts {
  const all = lowBits(bits);
  const sign = 1n << BigInt(bits - 1);
  if (!known)
    return { bits, zeros: 0n, ones: 0n, unsignedMin: 0n, unsignedMax: all, signedMin: -sign, signedMax: sign - 1n };
  let zeros = (known.zeros ?? 0n) & all;
  let ones = (known.ones ?? 0n) & all;
  let unsignedMin = max(known.unsignedMin ?? 0n, ones);
  let unsignedMax = min(known.unsignedMax ?? all, all ^ zeros);
  let signedMin = max(known.signedMin ?? -sign, BigInt.asIntN(bits, ones | (sign & ~zeros)));
  let signedMax = min(known.signedMax ?? sign - 1n, BigInt.asIntN(bits, (all ^ zeros) & ~(sign & ~ones)));
  const isNegative = signedMax < 0n || unsignedMin >= sign;
  if (isNegative || signedMin >= 0n || unsignedMax < sign) {
    const shift = isNegative ? all + 1n : 0n;
    unsignedMin = max(max(unsignedMin, signedMin + shift), isNegative ? sign : 0n);
    unsignedMax = min(min(unsignedMax, signedMax + shift), isNegative ? all : sign - 1n);
    signedMin = unsignedMin - shift;
    signedMax = unsignedMax - shift;
  }
  // Facts that contradict each other describe poison or code that never runs, of which anything may be said.
  if (unsignedMin > unsignedMax || signedMin > signedMax || (zeros & ones) !== 0n) return factsOf(bits);
  const shared = all ^ lowBits(bitLength(unsignedMin ^ unsignedMax));
  zeros |= shared & ~unsignedMin;
  ones |= shared & unsignedMin;
  return { bits, zeros, ones, unsignedMin, unsignedMax, signedMin, signedMax };
}

export function factsOfConstant(bits: number, value: bigint): IntegerFacts {
  const signed = BigInt.asIntN(bits, value);
  return {
    bits,
    zeros: lowBits(bits) ^ value,
    ones: value,
    unsignedMin: value,
    unsignedMax: value,
    signedMin: signed,
    signedMax: signed,
  };
}

export function constantOf({ unsignedMin, unsignedMax }: IntegerFacts): bigint | undefined {
  return unsignedMin === unsignedMax ? unsignedMin : undefined;
}

/** The value is described by both. */
export function both(a: IntegerFacts, b: IntegerFacts): IntegerFacts {
  return factsOf(a.bits, {
    zeros: a.zeros | b.zeros,
    ones: a.ones | b.ones,
    unsignedMin: max(a.unsignedMin, b.unsignedMin),
    unsignedMax: min(a.unsignedMax, b.unsignedMax),
    signedMin: max(a.signedMin, b.signedMin),
    signedMax: min(a.signedMax, b.signedMax),
  });
}

/** The value is described by one of the two. */
export function either(a: IntegerFacts, b: IntegerFacts): IntegerFacts {
  return factsOf(a.bits, {
    zeros: a.zeros & b.zeros,
    ones: a.ones & b.ones,
    unsignedMin: min(a.unsignedMin, b.unsignedMin),
    unsignedMax: max(a.unsignedMax, b.unsignedMax),
    signedMin: min(a.signedMin, b.signedMin),
    signedMax: max(a.signedMax, b.signedMax),
  });
}

/** The value is one of `low`, `low + 1`, … `high`, modulo its width. */
export function factsOfInterval(bits: number, low: bigint, high: bigint): IntegerFacts {
  if (high - low > lowBits(bits)) return factsOf(bits);
  const [unsignedMin, unsignedMax] = [BigInt.asUintN(bits, low), BigInt.asUintN(bits, high)];
  const [signedMin, signedMax] = [BigInt.asIntN(bits, low), BigInt.asIntN(bits, high)];
  return factsOf(bits, {
    ...(unsignedMin <= unsignedMax && { unsignedMin, unsignedMax }),
    ...(signedMin <= signedMax && { signedMin, signedMax }),
  });
}

/** What `x P other` says about `x`. */
export function factsOfComparison(predicate: IntegerPredicate, other: IntegerFacts): IntegerFacts {
  const { bits } = other;
  if (predicate === 'eq') return other;
  if (predicate === 'ne') {
    const excluded = constantOf(other);
    return excluded === undefined ? factsOf(bits) : factsOfInterval(bits, excluded + 1n, excluded + lowBits(bits));
  }
  const gap = predicate.endsWith('t') ? 1n : 0n;
  const bounds = {
    ul: { unsignedMax: other.unsignedMax - gap },
    ug: { unsignedMin: other.unsignedMin + gap },
    sl: { signedMax: other.signedMax - gap },
    sg: { signedMin: other.signedMin + gap },
  };
  return factsOf(bits, bounds[predicate.slice(0, 2) as keyof typeof bounds]);
}

/** A bit of a sum is known where both operands' bits are, and the carry is the same in the least and greatest sums. */
function bitsOfSum(a: KnownBits, b: KnownBits, carry: bigint): Partial<KnownBits> {
  const least = a.ones + b.ones + carry;
  const greatest = ~a.zeros + ~b.zeros + carry;
  const known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(least ^ a.ones ^ b.ones ^ greatest ^ a.zeros ^ b.zeros);
  return { zeros: known & ~least, ones: known & least };
}

export interface NoWrap {
  readonly unsigned: boolean;
  readonly signed: boolean;
}

/** From the bounds that the result would have in unlimited precision. */
function factsOfArithmetic(bits: number, known: Partial<KnownBits>, exact: IntegerRange, noWrap: NoWrap): IntegerFacts {
  const { unsignedMin, unsignedMax, signedMin, signedMax } = exact;
  const unsigned = noWrap.unsigned
    ? factsOf(bits, { unsignedMin, unsignedMax })
    : factsOfInterval(bits, unsignedMin, unsignedMax);
  const signed = noWrap.signed ? factsOf(bits, { signedMin, signedMax }) : factsOfInterval(bits, signedMin, signedMax);
  return both(both(unsigned, signed), factsOf(bits, known));
}

function factsOfShift(opcode: BinaryOpcode, a: IntegerFacts, b: IntegerFacts): IntegerFacts {
  const { bits } = a;
  if (b.unsignedMin >= bits) return factsOf(bits);
  const least = b.unsignedMin;
  const most = min(b.unsignedMax, BigInt(bits - 1));
  const isFixed = least === most;
  if (opcode === 'shl') {
    const zeros = isFixed
      ? (a.zeros << least) | lowBits(Number(least))
      : lowBits(trailingOnes(a.zeros) + Number(least));
    const bounds = factsOfInterval(bits, a.unsignedMin << least, a.unsignedMax << most);
    return both(bounds, factsOf(bits, { zeros, ones: isFixed ? a.ones << least : 0n }));
  }
  if (opcode === 'lshr') {
    const known = isFixed && { zeros: a.zeros >> least, ones: a.ones >> least };
    return factsOf(bits, { ...known, unsignedMin: a.unsignedMin >> most, unsignedMax: a.unsignedMax >> least });
  }
  return factsOf(bits, {
    ...(isFixed && { zeros: BigInt.asIntN(bits, a.zeros) >> least, ones: BigInt.asIntN(bits, a.ones) >> least }),
    signedMin: min(a.signedMin >> least, a.signedMin >> most),
    signedMax: max(a.signedMax >> least, a.signedMax >> most),
  });
}

export function factsOfBinary(opcode: BinaryOpcode, a: IntegerFacts, b: IntegerFacts, noWrap: NoWrap): IntegerFacts {
  const { bits } = a;
  switch (opcode) {
    case 'and':
      return factsOf(bits, {
        zeros: a.zeros | b.zeros,
        ones: a.ones & b.ones,
        unsignedMax: min(a.unsignedMax, b.unsignedMax),
      });
    case 'or':
      return factsOf(bits, {
        zeros: a.zeros & b.zeros,
        ones: a.ones | b.ones,
        unsignedMin: max(a.unsignedMin, b.unsignedMin),
        unsignedMax: a.unsignedMax + b.unsignedMax,
      });
    case 'xor':
      return factsOf(bits, {
        zeros: (a.zeros & b.zeros) | (a.ones & b.ones),
        ones: (a.zeros & b.ones) | (a.ones & b.zeros),
      });
    case 'add':
      return factsOfArithmetic(
        bits,
        bitsOfSum(a, b, 0n),
        {
          unsignedMin: a.unsignedMin + b.unsignedMin,
          unsignedMax: a.unsignedMax + b.unsignedMax,
          signedMin: a.signedMin + b.signedMin,
          signedMax: a.signedMax + b.signedMax,
        },
        noWrap,
      );
    case 'sub':
      return factsOfArithmetic(
        bits,
        bitsOfSum(a, { bits, zeros: b.ones, ones: b.zeros }, 1n),
        {
          unsignedMin: a.unsignedMin - b.unsignedMax,
          unsignedMax: a.unsignedMax - b.unsignedMin,
          signedMin: a.signedMin - b.signedMax,
          signedMax: a.signedMax - b.signedMin,
        },
        noWrap,
      );
    case 'mul': {
      const corners = [a.signedMin, a.signedMax].flatMap((bound) => [bound * b.signedMin, bound * b.signedMax]);
      return factsOfArithmetic(
        bits,
        { zeros: lowBits(trailingOnes(a.zeros) + trailingOnes(b.zeros)) },
        {
          unsignedMin: a.unsignedMin * b.unsignedMin,
          unsignedMax: a.unsignedMax * b.unsignedMax,
          signedMin: corners.reduce(min),
          signedMax: corners.reduce(max),
        },
        noWrap,
      );
    }
    case 'udiv':
      return factsOf(bits, {
        unsignedMin: a.unsignedMin / max(b.unsignedMax, 1n),
        unsignedMax: a.unsignedMax / max(b.unsignedMin, 1n),
      });
    case 'urem':
      return factsOf(bits, { unsignedMax: min(a.unsignedMax, b.unsignedMax - 1n) });
    case 'sdiv':
      return b.signedMin > 0n
        ? factsOf(bits, {
            signedMin: min(a.signedMin / b.signedMin, a.signedMin / b.signedMax),
            signedMax: max(a.signedMax / b.signedMin, a.signedMax / b.signedMax),
          })
        : factsOf(bits);
    case 'srem': {
      const largest = max(-b.signedMin, b.signedMax) - 1n;
      return factsOf(bits, {
        signedMin: max(min(a.signedMin, 0n), -largest),
        signedMax: min(max(a.signedMax, 0n), largest),
      });
    }
    case 'shl':
    case 'lshr':
    case 'ashr':
      return factsOfShift(opcode, a, b);
    default:
      return factsOf(bits);
  }
}

export function factsOfResize(opcode: 'trunc' | 'zext' | 'sext', source: IntegerFacts, bits: number): IntegerFacts {
  const { unsignedMin, unsignedMax, signedMin, signedMax } = source;
  const extend = (known: bigint): bigint => (opcode === 'sext' ? BigInt.asIntN(source.bits, known) : known);
  const known = factsOf(bits, { zeros: extend(source.zeros), ones: extend(source.ones) });
  const unsigned = opcode === 'sext' ? known : both(known, factsOfInterval(bits, unsignedMin, unsignedMax));
  return opcode === 'zext' ? unsigned : both(unsigned, factsOfInterval(bits, signedMin, signedMax));
}

/** Of `llvm.umin`, `llvm.smax` and their like, named without the prefix. */
export function factsOfMinMax(name: string, a: IntegerFacts, b: IntegerFacts): IntegerFacts {
  const predicate = `${name[0]}${name.endsWith('min') ? 'l' : 'g'}e` as IntegerPredicate;
  return both(either(a, b), both(factsOfComparison(predicate, a), factsOfComparison(predicate, b)));
}
