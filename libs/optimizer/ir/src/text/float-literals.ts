import { convertFloatBits, floatBitsOfNumber, numberOfFloatBits } from '../floats';
import { doubleType, type FloatFormat, type FloatType } from '../types';

/** The letter after `0x` that announces each format's own bits. Float and double are spelled as doubles. */
const prefixes: Partial<Record<FloatFormat, string>> = {
  half: 'H',
  bfloat: 'R',
  x86_fp80: 'K',
  fp128: 'L',
  ppc_fp128: 'M',
};

function hexValue(digits: string): bigint {
  return BigInt(`0x0${digits}`);
}

/** The bits of a literal, or undefined where the type cannot hold it exactly. */
export function readFloatLiteral(type: FloatType, spelling: string): bigint | undefined {
  const prefix = /^0x([KLMHR])/.exec(spelling)?.[1];
  if (prefix) {
    const digits = spelling.slice(3);
    if (prefix !== prefixes[type.format] || digits.length > type.bits / 4) return undefined;
    if (type.bits === 16) return hexValue(digits);
    if (type.bits === 80) return (hexValue(digits.slice(0, 4)) << 64n) | hexValue(digits.slice(4));
    // The 128-bit formats spell their low word first.
    const lowDigits = digits.length >= 16 ? 16 : 0;
    return (hexValue(digits.slice(lowDigits)) << 64n) | hexValue(digits.slice(0, lowDigits));
  }
  const double = spelling.startsWith('0x') ? BigInt(spelling) : floatBitsOfNumber(doubleType, Number(spelling));
  if (double >> 64n !== 0n) return undefined;
  const bits = convertFloatBits(doubleType, double, type);
  return convertFloatBits(type, bits, doubleType) === double ? bits : undefined;
}

function hexDigits(value: bigint, count: number): string {
  return value.toString(16).toUpperCase().padStart(count, '0');
}

export function spellFloatLiteral(type: FloatType, bits: bigint): string {
  const prefix = prefixes[type.format];
  if (type.bits === 128) return `0x${prefix}${hexDigits(BigInt.asUintN(64, bits), 16)}${hexDigits(bits >> 64n, 16)}`;
  if (prefix) return `0x${prefix}${hexDigits(bits, type.bits / 4)}`;
  const value = numberOfFloatBits(type, bits);
  const decimal = value.toExponential(6).replace(/(?<=e[-+])\d$/, '0$&');
  if (Number.isFinite(value) && Number(decimal) === value) return Object.is(value, -0) ? `-${decimal}` : decimal;
  return `0x${hexDigits(convertFloatBits(type, bits, doubleType), 16)}`;
}
