/** Exact conversions between the bit patterns of the floating-point formats. */
import { doubleType, type FloatType } from './types';

const view = new DataView(new ArrayBuffer(8));

/** A finite value is `significand × 2^exponent`. A NaN's `significand` is its payload, aligned to 112 bits. */
interface Unpacked {
  readonly negative: boolean;
  readonly category: 'finite' | 'infinite' | 'nan';
  readonly significand: bigint;
  readonly exponent: number;
}

/** x86_fp80 stores the leading bit that the other formats imply. */
function precisionOf(type: FloatType): number {
  return type.format === 'x86_fp80' ? 63 : type.fractionBits;
}

function unpack(type: FloatType, bits: bigint): Unpacked {
  if (type.format === 'ppc_fp128') return unpack(doubleType, BigInt.asUintN(64, bits));
  const precision = precisionOf(type);
  const negative = bits >> BigInt(type.bits - 1) === 1n;
  const biased = Number(BigInt.asUintN(type.exponentBits, bits >> BigInt(type.fractionBits)));
  const fraction = BigInt.asUintN(precision, bits);
  if (biased === 2 ** type.exponentBits - 1) {
    const significand = fraction << BigInt(112 - precision);
    return { negative, category: fraction === 0n ? 'infinite' : 'nan', significand, exponent: 0 };
  }
  const significand = biased === 0 ? fraction : fraction | (1n << BigInt(precision));
  const exponent = Math.max(biased, 1) - (2 ** (type.exponentBits - 1) - 1) - precision;
  return { negative, category: 'finite', significand, exponent };
}

function shiftRightToNearestEven(value: bigint, count: number): bigint {
  if (count <= 0) return value << BigInt(-count);
  const kept = value >> BigInt(count);
  const lost = BigInt.asUintN(count, value);
  const half = 1n << BigInt(count - 1);
  return lost > half || (lost === half && (kept & 1n) === 1n) ? kept + 1n : kept;
}

function pack(type: FloatType, value: Unpacked): bigint {
  if (type.format === 'ppc_fp128') return pack(doubleType, value);
  const precision = precisionOf(type);
  const highest = 2 ** type.exponentBits - 1;
  const assemble = (biased: number, fraction: bigint): bigint =>
    (value.negative ? 1n << BigInt(type.bits - 1) : 0n) |
    (BigInt(biased) << BigInt(type.fractionBits)) |
    (type.format === 'x86_fp80' && biased !== 0 ? 1n << 63n : 0n) |
    BigInt.asUintN(precision, fraction);
  if (value.category === 'infinite') return assemble(highest, 0n);
  if (value.category === 'nan') {
    return assemble(highest, value.significand >> BigInt(112 - precision) || 1n << BigInt(precision - 1));
  }
  if (value.significand === 0n) return assemble(0, 0n);
  const bias = 2 ** (type.exponentBits - 1) - 1;
  let leading = Math.max(value.significand.toString(2).length - 1 + value.exponent, 1 - bias);
  let rounded = shiftRightToNearestEven(value.significand, leading - precision - value.exponent);
  if (rounded >> BigInt(precision + 1) !== 0n) {
    rounded >>= 1n;
    leading++;
  }
  if (leading + bias >= highest) return assemble(highest, 0n);
  return assemble(rounded >> BigInt(precision) === 0n ? 0 : leading + bias, rounded);
}

/** Rounds to nearest, ties to even. A NaN keeps the top of its payload. Of a ppc_fp128 only the high double counts. */
export function convertFloatBits(from: FloatType, bits: bigint, to: FloatType): bigint {
  return from === to ? bits : pack(to, unpack(from, bits));
}

/** The nearest value of the format to an integer, rounded once. */
export function floatBitsOfInteger(type: FloatType, value: bigint): bigint {
  return pack(type, {
    negative: value < 0n,
    category: 'finite',
    significand: value < 0n ? -value : value,
    exponent: 0,
  });
}

/** The nearest value of the format. */
export function floatBitsOfNumber(type: FloatType, value: number): bigint {
  view.setFloat64(0, value);
  return convertFloatBits(doubleType, Number.isNaN(value) ? 0x7ff8n << 48n : view.getBigUint64(0), type);
}

/** Exact for the formats up to double. */
export function numberOfFloatBits(type: FloatType, bits: bigint): number {
  view.setBigUint64(0, convertFloatBits(type, bits, doubleType));
  return view.getFloat64(0);
}
