/** The integer instructions and intrinsics, one lane at a time. */
import type { LaneOperation } from './choices';
import {
  allOnes,
  bitLength,
  knownBits,
  type Lane,
  partlyKnown,
  poison,
  signBit,
  unknownBits,
  Unsettled,
} from './lanes';
import { undefinedBehaviour } from './stops';

/** Tells whether the instruction carries a flag, such as `nsw`. */
export type HasFlag = (flag: string) => boolean;

type Exact = LaneOperation['exact'];

export function truth(condition: boolean): bigint {
  return condition ? 1n : 0n;
}

const arithmetic: Readonly<Record<string, (a: bigint, b: bigint) => bigint>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  shl: (a, b) => a << b,
};

function fitsSigned(value: bigint, width: number): boolean {
  return BigInt.asIntN(width, value) === value;
}

function wrapping(opcode: string, width: number, has: HasFlag): LaneOperation {
  const [compute, ones, nuw, nsw] = [arithmetic[opcode], allOnes(width), has('nuw'), has('nsw')];
  const [sign, isShift] = [signBit(width), opcode === 'shl'];
  const signed = (bits: bigint): bigint => (bits >= sign ? bits - ones - 1n : bits);
  const exact: Exact = (_, a, b) => {
    const full = compute(a, b);
    const wraps = full < 0n || full > ones;
    if (nuw && wraps) return poison;
    const result = wraps ? full & ones : full;
    if (!nsw || (!wraps && a < sign && b < sign && full < sign)) return result;
    return compute(signed(a), isShift ? b : signed(b)) === signed(result) ? result : poison;
  };
  // A carry only moves up, so the bits below the lowest unknown one stay known.
  const widen: LaneOperation['widen'] = ([a, b], frozen) => {
    if (opcode === 'mul' && (a === 0n || b === 0n)) return 0n;
    const unknown = unknownBits(a) | unknownBits(b);
    const factor = opcode !== 'mul' ? 1n : typeof a === 'bigint' ? a : typeof b === 'bigint' ? b : 1n;
    const lowestUnknown = (unknown & -unknown) * (factor & -factor);
    return partlyKnown(compute(knownBits(a), knownBits(b)) & ones, -lowestUnknown & ones, frozen);
  };
  return { width, exact, widen, mayGivePoison: nuw || nsw };
}

function shift(opcode: string, width: number, has: HasFlag): LaneOperation {
  const [limit, ones, isExact] = [BigInt(width), allOnes(width), has('exact')];
  const move = (bits: bigint, amount: bigint): bigint =>
    opcode === 'lshr'
      ? bits >> amount
      : (opcode === 'shl' ? bits << amount : BigInt.asIntN(width, bits) >> amount) & ones;
  const inRange: Exact =
    opcode === 'shl'
      ? wrapping(opcode, width, has).exact
      : (_, a, b) => (isExact && (a >> b) << b !== a ? poison : move(a, b));
  return {
    width,
    exact: (choices, a, b) => (b >= limit ? poison : inRange(choices, a, b, 0n)),
    mayGivePoison: isExact || has('nuw') || has('nsw'),
    widen: ([a, b], frozen) => {
      if ((knownBits(b) | unknownBits(b)) >= limit) return poison;
      if (typeof b !== 'bigint') return new Unsettled(0n, ones, frozen);
      return partlyKnown(move(knownBits(a), b), move(unknownBits(a), b), frozen);
    },
  };
}

function mayBe(lane: Lane, value: bigint): boolean {
  return lane === poison || (value & ~unknownBits(lane)) === knownBits(lane);
}

function division(opcode: string, width: number, has: HasFlag): LaneOperation {
  const [isSigned, isQuotient, isExact] = [opcode[0] === 's', opcode.endsWith('div'), has('exact')];
  const [ones, least] = [allOnes(width), signBit(width)];
  const guard = ([a, b]: readonly Lane[]): void => {
    if (mayBe(b, 0n)) undefinedBehaviour(typeof b === 'bigint' ? 'division by zero' : 'division by poison or undef');
    if (isSigned && mayBe(b, ones) && mayBe(a, least)) undefinedBehaviour('signed division overflows');
  };
  const exact: Exact = (_, a, b) => {
    if (b === 0n || b === ones) guard([a, b]);
    if (isSigned) [a, b] = [BigInt.asIntN(width, a), BigInt.asIntN(width, b)];
    if (isExact && a % b !== 0n) return poison;
    return (isQuotient ? a / b : a % b) & ones;
  };
  const widen: LaneOperation['widen'] = ([, b], frozen) =>
    partlyKnown(0n, opcode === 'urem' && typeof b === 'bigint' ? allOnes(bitLength(b - 1n)) : ones, frozen);
  return { width, exact, guard, widen, mayGivePoison: isExact };
}

/** `and` and `or` are monotonic: a bit is known where the least and the greatest operands agree on it. */
function monotonic(width: number, compute: (a: bigint, b: bigint) => bigint): LaneOperation {
  return {
    width,
    exact: (_, a, b) => compute(a, b),
    widen: ([a, b], frozen) => {
      const least = compute(knownBits(a), knownBits(b));
      return partlyKnown(least, least ^ compute(knownBits(a) | unknownBits(a), knownBits(b) | unknownBits(b)), frozen);
    },
  };
}

export function integerBinary(opcode: string, width: number, has: HasFlag = () => false): LaneOperation {
  switch (opcode) {
    case 'add':
    case 'sub':
    case 'mul':
      return wrapping(opcode, width, has);
    case 'shl':
    case 'lshr':
    case 'ashr':
      return shift(opcode, width, has);
    case 'and':
      return monotonic(width, (a, b) => a & b);
    case 'or':
      if (has('disjoint')) return { width, exact: (_, a, b) => (a & b ? poison : a | b), mayGivePoison: true };
      return monotonic(width, (a, b) => a | b);
    case 'xor':
      return {
        width,
        exact: (_, a, b) => a ^ b,
        widen: ([a, b], frozen) => partlyKnown(knownBits(a) ^ knownBits(b), unknownBits(a) | unknownBits(b), frozen),
      };
    default:
      return division(opcode, width, has);
  }
}

const orders: Readonly<Record<string, (a: bigint, b: bigint) => boolean>> = {
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
};

export function integerCompare(predicate: string, width: number, sameSign = false): LaneOperation {
  const [holds, sign, isSigned] = [orders[predicate.slice(-2)], signBit(width), predicate[0] === 's'];
  return {
    width: 1,
    mayGivePoison: sameSign,
    exact: (_, a, b) => {
      const signsDiffer = (isSigned || sameSign) && a >= sign !== b >= sign;
      if (!signsDiffer) return truth(holds(a, b));
      return sameSign ? poison : truth(holds(b, a));
    },
  };
}

/** `trunc`, `zext` and `sext`. */
export function integerCast(opcode: string, from: number, to: number, has: HasFlag = () => false): LaneOperation {
  const [ones, nuw, nsw, nneg] = [allOnes(to), has('nuw'), has('nsw'), has('nneg')];
  const convert = (bits: bigint): bigint => (opcode === 'sext' ? BigInt.asIntN(from, bits) : bits) & ones;
  return {
    width: to,
    mayGivePoison: nuw || nsw || nneg,
    exact: (_, a) =>
      (nuw && a > ones) || (nsw && !fitsSigned(BigInt.asIntN(from, a), to)) || (nneg && a >= signBit(from))
        ? poison
        : convert(a),
    widen: ([a], frozen) => partlyKnown(convert(knownBits(a)), convert(unknownBits(a)), frozen),
  };
}

export function saturate(value: bigint, width: number, isSigned: boolean): bigint {
  const [least, greatest] = isSigned ? [-signBit(width), allOnes(width - 1)] : [0n, allOnes(width)];
  return BigInt.asUintN(width, value < least ? least : value > greatest ? greatest : value);
}

/** The second result of `llvm.sadd.with.overflow` and its kin, for a name such as `sadd`. */
export function overflowBit(name: string, width: number): LaneOperation {
  const checked = wrapping(name.slice(1), width, (flag) => flag === (name[0] === 's' ? 'nsw' : 'nuw'));
  return { width: 1, exact: (choices, a, b) => truth(checked.exact(choices, a, b, 0n) === poison) };
}

function reverseGroups(bits: bigint, width: number, groupWidth: number): bigint {
  let reversed = 0n;
  for (let done = 0; done < width; done += groupWidth) {
    reversed = (reversed << BigInt(groupWidth)) | ((bits >> BigInt(done)) & allOnes(groupWidth));
  }
  return reversed;
}

/**
 * A lane-wise integer intrinsic by its name without `llvm.` and type suffixes.
 * `poisonAtEdge` is the constant last argument of `abs`, `ctlz` and `cttz`.
 */
export function integerIntrinsic(
  name: string,
  width: number,
  resultWidth: number,
  poisonAtEdge: boolean,
): LaneOperation | undefined {
  const [ones, limit, isSigned] = [allOnes(width), BigInt(width), name[0] === 's'];
  const read = (bits: bigint): bigint => (isSigned ? BigInt.asIntN(width, bits) : bits);
  const total = (exact: Exact): LaneOperation => ({ width: resultWidth, exact });
  const withEdge = (edge: bigint, compute: (a: bigint) => bigint): LaneOperation => ({
    width,
    exact: (_, a) => (poisonAtEdge && a === edge ? poison : compute(a)),
    mayGivePoison: poisonAtEdge,
  });
  switch (name) {
    case 'smin':
    case 'umin':
      return total((_, a, b) => (read(a) < read(b) ? a : b));
    case 'smax':
    case 'umax':
      return total((_, a, b) => (read(a) > read(b) ? a : b));
    case 'scmp':
    case 'ucmp':
      return total((_, a, b) => (read(a) < read(b) ? allOnes(resultWidth) : truth(a !== b)));
    case 'sadd.sat':
    case 'uadd.sat':
    case 'ssub.sat':
    case 'usub.sat':
      return total((_, a, b) => saturate(arithmetic[name.slice(1, 4)](read(a), read(b)), width, isSigned));
    case 'sshl.sat':
    case 'ushl.sat':
      return {
        width,
        mayGivePoison: true,
        exact: (_, a, b) => (b >= limit ? poison : saturate(read(a) << b, width, isSigned)),
      };
    case 'abs':
      return withEdge(signBit(width), (a) => (a >= signBit(width) ? -a & ones : a));
    case 'ctlz':
      return withEdge(0n, (a) => BigInt(width - bitLength(a)));
    case 'cttz':
      return withEdge(0n, (a) => (a === 0n ? limit : BigInt(bitLength(a & -a) - 1)));
    case 'ctpop':
      return total((_, a) => BigInt(a.toString(2).replaceAll('0', '').length));
    case 'bswap':
      return total((_, a) => reverseGroups(a, width, 8));
    case 'bitreverse':
      return total((_, a) => reverseGroups(a, width, 1));
    case 'fshl':
      return total((_, a, b, c) => (((a << limit) | b) >> (limit - (c % limit))) & ones);
    case 'fshr':
      return total((_, a, b, c) => (((a << limit) | b) >> (c % limit)) & ones);
    default:
      return undefined;
  }
}
