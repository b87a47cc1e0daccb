/** What the bits of an IEEE 754 number tell without arithmetic. */
import type { Type } from '@defuse/ir';
import {
  and,
  asBit,
  below,
  bitAt,
  concat,
  constant,
  equal,
  extract,
  is,
  isNegative,
  ite,
  not,
  or,
  some,
} from '../logic/operators';
import type { Term } from '../logic/terms';
import { unsupported } from '../unsupported';

export class FloatFormat {
  readonly name: string;
  readonly width: number;
  readonly exponentBits: number;
  readonly fractionBits: number;
  readonly infinity: bigint;
  readonly quietBit: bigint;

  constructor({ scalar }: Type) {
    if (scalar.kind !== 'float' || scalar.format === 'x86_fp80' || scalar.format === 'ppc_fp128')
      unsupported(`arithmetic on ${scalar}`);
    ({
      format: this.name,
      bits: this.width,
      exponentBits: this.exponentBits,
      fractionBits: this.fractionBits,
    } = scalar);
    this.infinity = ((1n << BigInt(this.exponentBits)) - 1n) << BigInt(this.fractionBits);
    this.quietBit = 1n << BigInt(this.fractionBits - 1);
  }

  /** The indices of the format's sort in SMT-LIB. */
  get indices(): string {
    return `${this.exponentBits} ${this.fractionBits + 1}`;
  }

  magnitude(a: Term): Term {
    return extract(a, 0, this.width - 1);
  }

  exponent(a: Term): Term {
    return extract(a, this.fractionBits, this.exponentBits);
  }

  withSign(a: Term, isMinus: Term): Term {
    return concat(asBit(isMinus), this.magnitude(a));
  }

  isZero(a: Term): Term {
    return is(this.magnitude(a), 0);
  }

  isInfinite(a: Term): Term {
    return is(this.magnitude(a), this.infinity);
  }

  isNan(a: Term): Term {
    return below(constant(this.width - 1, this.infinity), this.magnitude(a));
  }

  isSignalling(a: Term): Term {
    return and(this.isNan(a), not(bitAt(a, this.fractionBits - 1)));
  }

  /** The order of all but NaNs, with -0 below +0. */
  comesBefore(a: Term, b: Term): Term {
    const [x, y] = [this.magnitude(a), this.magnitude(b)];
    return ite(isNegative(a), or(not(isNegative(b)), below(y, x)), and(not(isNegative(b)), below(x, y)));
  }

  /** `accepted` is a predicate's truth table: 1 for equal, 2 for greater, 4 for less, 8 for unordered. */
  compare(accepted: number, a: Term, b: Term): Term {
    const isUnordered = or(this.isNan(a), this.isNan(b));
    const areZeros = and(this.isZero(a), this.isZero(b));
    const outcomes = [
      and(not(isUnordered), or(areZeros, equal(a, b))),
      and(not(isUnordered), not(areZeros), this.comesBefore(b, a)),
      and(not(isUnordered), not(areZeros), this.comesBefore(a, b)),
      isUnordered,
    ];
    return some(outcomes.filter((_, bit) => accepted & (1 << bit)));
  }

  /** `classes` is a mask as for `llvm.is.fpclass`. */
  isInClasses(a: Term, classes: number): Term {
    const [isTiny, isHuge] = [is(this.exponent(a), 0), is(this.exponent(a), -1)];
    const sizes = [this.isZero(a), and(isTiny, not(this.isZero(a))), not(or(isTiny, isHuge)), this.isInfinite(a)];
    const members = [
      this.isSignalling(a),
      and(this.isNan(a), not(this.isSignalling(a))),
      ...sizes.toReversed().map((size) => and(isNegative(a), size)),
      ...sizes.map((size) => and(not(isNegative(a)), size)),
    ];
    return some(members.filter((_, bit) => classes & (1 << bit)));
  }
}
