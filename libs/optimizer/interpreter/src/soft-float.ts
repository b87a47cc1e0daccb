/** IEEE 754 arithmetic on bit patterns, for any binary format, rounding to nearest with ties to even. */
import { allOnes, bitLength, signBit } from './lanes';

/** Records that a result was not the real-number one. */
export interface RoundingLog {
  rounded: boolean;
}

/** `(-1) ** negative * significand * 2 ** exponent`, or an infinity, or a NaN. */
export interface Real {
  readonly kind: 'finite' | 'infinite' | 'nan';
  readonly negative: boolean;
  readonly significand: bigint;
  readonly exponent: number;
}

const notANumber: Real = { kind: 'nan', negative: false, significand: 0n, exponent: 0 };

function finite(negative: boolean, significand: bigint, exponent: number): Real {
  return { kind: 'finite', negative, significand, exponent };
}

function infinite(negative: boolean): Real {
  return { kind: 'infinite', negative, significand: 0n, exponent: 0 };
}

export function fromInteger(value: bigint): Real {
  return finite(value < 0n, value < 0n ? -value : value, 0);
}

function isZero(real: Real): boolean {
  return real.kind === 'finite' && real.significand === 0n;
}

export class FloatFormat {
  readonly width: number;
  readonly sign: bigint;
  readonly infinity: bigint;
  readonly payload: bigint;
  readonly quietBit: bigint;
  readonly quietNan: bigint;
  private readonly storedBits: bigint;
  /** The exponent of the last place of a subnormal number. */
  private readonly leastExponent: number;

  constructor(
    private readonly exponentBits: number,
    /** Significant bits, the leading one included. */
    private readonly precision: number,
    private readonly storesLeadingBit = false,
  ) {
    this.storedBits = BigInt(storesLeadingBit ? precision : precision - 1);
    this.width = 1 + exponentBits + Number(this.storedBits);
    this.sign = signBit(this.width);
    this.payload = allOnes(precision - 1);
    this.infinity = (this.sign - 1n) & ~this.payload;
    this.quietBit = signBit(precision - 1);
    this.quietNan = this.infinity | this.quietBit;
    this.leastExponent = 3 - 2 ** (exponentBits - 1) - precision;
  }

  isNan(bits: bigint): boolean {
    return (bits & ~this.sign) > this.infinity;
  }

  isInfinite(bits: bigint): boolean {
    return (bits & ~this.sign) === this.infinity;
  }

  isZero(bits: bigint): boolean {
    return bits === 0n || bits === this.sign;
  }

  /** An integer that is ordered as the numbers are. Both zeros give zero. */
  rank(bits: bigint): bigint {
    return bits >= this.sign ? this.sign - bits : bits;
  }

  /** The value's bit in the masks of `llvm.is.fpclass`. */
  classBit(bits: bigint): number {
    if (this.isNan(bits)) return bits & this.quietBit ? 2 : 1;
    const magnitude = bits & ~this.sign;
    const distance = magnitude === 0n ? 0 : magnitude <= this.payload ? 1 : magnitude < this.infinity ? 2 : 3;
    return bits & this.sign ? 32 >> distance : 64 << distance;
  }

  decode(bits: bigint): Real {
    const negative = bits >= this.sign;
    if (this.isNan(bits)) return notANumber;
    if (this.isInfinite(bits)) return infinite(negative);
    const biased = Number((bits & ~this.sign) >> this.storedBits);
    const fraction = bits & this.payload;
    if (biased === 0) return finite(negative, fraction, this.leastExponent);
    return finite(negative, fraction + this.payload + 1n, this.leastExponent + biased - 1);
  }

  encode(real: Real, log: RoundingLog = { rounded: false }): bigint {
    const sign = real.negative ? this.sign : 0n;
    if (real.kind !== 'finite') {
      log.rounded = true;
      return real.kind === 'nan' ? this.quietNan : sign | this.infinity;
    }
    if (real.significand === 0n) return sign;
    let lastPlace = Math.max(real.exponent + bitLength(real.significand) - this.precision, this.leastExponent);
    let kept = roundAt(real, lastPlace, 'even', log);
    if (kept > allOnes(this.precision)) {
      kept >>= 1n;
      lastPlace++;
    }
    if (kept <= this.payload) return sign | kept;
    const biased = lastPlace - this.leastExponent + 1;
    if (biased >= 2 ** this.exponentBits - 1) return this.encode(infinite(real.negative), log);
    return sign | (BigInt(biased) << this.storedBits) | (this.storesLeadingBit ? kept : kept & this.payload);
  }

  fromNumber(value: number): bigint {
    scratch.setFloat64(0, value);
    const bits = scratch.getBigUint64(0);
    return this === double ? bits : this.encode(double.decode(bits));
  }

  toNumber(bits: bigint): number {
    if (this === single) {
      scratch.setUint32(0, Number(bits));
      return scratch.getFloat32(0);
    }
    scratch.setBigUint64(0, this === double ? bits : double.encode(this.decode(bits)));
    return scratch.getFloat64(0);
  }
}

const scratch = new DataView(new ArrayBuffer(8));
const single = new FloatFormat(8, 24);
const double = new FloatFormat(11, 53);

/** By the name of the IR type. `ppc_fp128` is no binary interchange format and is absent. */
export const floatFormats: Readonly<Record<string, FloatFormat | undefined>> = {
  half: new FloatFormat(5, 11),
  bfloat: new FloatFormat(8, 8),
  float: single,
  double,
  x86_fp80: new FloatFormat(15, 64, true),
  fp128: new FloatFormat(15, 113),
};

export type Rounding = 'even' | 'away' | 'zero' | 'up' | 'down';

/** The magnitude of a finite number in units of `2 ** place`. */
export function roundAt(real: Real, place: number, rounding: Rounding, log: RoundingLog): bigint {
  const dropped = place - real.exponent;
  if (dropped <= 0) return real.significand << BigInt(-dropped);
  const kept = real.significand >> BigInt(dropped);
  const rest = BigInt.asUintN(dropped, real.significand);
  if (rest === 0n) return kept;
  log.rounded = true;
  const half = 1n << BigInt(dropped - 1);
  const grows =
    rounding === 'even'
      ? rest > half || (rest === half && (kept & 1n) === 1n)
      : rounding === 'away'
        ? rest >= half
        : rounding === (real.negative ? 'down' : 'up');
  return grows ? kept + 1n : kept;
}

export function roundToIntegral(real: Real, rounding: Rounding): Real {
  if (real.kind !== 'finite' || real.exponent >= 0) return real;
  return finite(real.negative, roundAt(real, 0, rounding, { rounded: false }), 0);
}

export function negate(real: Real): Real {
  return { ...real, negative: !real.negative };
}

function scaled(real: Real, exponent: number): bigint {
  return real.significand << BigInt(real.exponent - exponent);
}

export function add(a: Real, b: Real): Real {
  if (a.kind === 'nan' || b.kind === 'nan') return notANumber;
  if (a.kind === 'infinite') return b.kind === 'infinite' && a.negative !== b.negative ? notANumber : a;
  if (b.kind === 'infinite') return b;
  if (isZero(a)) return isZero(b) ? finite(a.negative && b.negative, 0n, 0) : b;
  if (isZero(b)) return a;
  const exponent = Math.min(a.exponent, b.exponent);
  const sum = scaled(a, exponent) * (a.negative ? -1n : 1n) + scaled(b, exponent) * (b.negative ? -1n : 1n);
  return finite(sum < 0n, sum < 0n ? -sum : sum, exponent);
}

export function multiply(a: Real, b: Real): Real {
  if (a.kind === 'nan' || b.kind === 'nan') return notANumber;
  const negative = a.negative !== b.negative;
  if (a.kind === 'infinite' || b.kind === 'infinite') return isZero(a) || isZero(b) ? notANumber : infinite(negative);
  return finite(negative, a.significand * b.significand, a.exponent + b.exponent);
}

/** Quotients and roots get more bits than any format keeps, then a set bit if anything is left, so they round right. */
const spareBits = 120;

export function divide(a: Real, b: Real): Real {
  if (a.kind === 'nan' || b.kind === 'nan') return notANumber;
  const negative = a.negative !== b.negative;
  if (a.kind === 'infinite') return b.kind === 'infinite' ? notANumber : infinite(negative);
  if (b.kind === 'infinite') return finite(negative, 0n, 0);
  if (isZero(b)) return isZero(a) ? notANumber : infinite(negative);
  const shift = spareBits + bitLength(b.significand);
  const dividend = a.significand << BigInt(shift);
  const inexact = dividend % b.significand === 0n ? 0n : 1n;
  return finite(negative, ((dividend / b.significand) << 1n) | inexact, a.exponent - b.exponent - shift - 1);
}

export function remainder(a: Real, b: Real): Real {
  if (a.kind !== 'finite' || b.kind === 'nan' || isZero(b)) return notANumber;
  if (b.kind === 'infinite') return a;
  const exponent = Math.min(a.exponent, b.exponent);
  return finite(a.negative, scaled(a, exponent) % scaled(b, exponent), exponent);
}

export function squareRoot(a: Real): Real {
  if (isZero(a)) return a;
  if (a.negative) return notANumber;
  if (a.kind !== 'finite') return a;
  const exponent = a.exponent - 2 * spareBits - (a.exponent & 1);
  const square = scaled(a, exponent);
  let root = 1n << BigInt((bitLength(square) + 1) >> 1);
  for (let next = (root + square / root) >> 1n; next < root; next = (root + square / root) >> 1n) root = next;
  return finite(false, (root << 1n) | (root * root === square ? 0n : 1n), exponent / 2 - 1);
}
