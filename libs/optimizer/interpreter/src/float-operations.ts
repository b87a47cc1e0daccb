/** The floating-point instructions and intrinsics, one lane at a time, with their fast-math flags. */
import { type FloatPredicate, floatPredicates } from '@defuse/ir';
import type { Choices, LaneOperation } from './choices';
import { type HasFlag, saturate, truth } from './integer-operations';
import { allOnes, knownBits, type Lane, partlyKnown, poison, signBit, unknownBits, Unsettled } from './lanes';
import {
  add,
  divide,
  type FloatFormat,
  fromInteger,
  multiply,
  negate,
  type Real,
  remainder,
  roundAt,
  type Rounding,
  roundToIntegral,
  squareRoot,
} from './soft-float';

type Exact = LaneOperation['exact'];

/** A computed NaN may have any sign and payload. */
function anyNan(choices: Choices, format: FloatFormat): Lane {
  if (choices.isWitness) return format.quietNan;
  return new Unsettled(format.infinity, format.sign | format.payload, true, format.payload);
}

function encode(choices: Choices, format: FloatFormat, real: Real): Lane {
  const bits = format.encode(real, choices);
  return real.kind === 'nan' ? anyNan(choices, format) : bits;
}

/** Adds the meaning of fast-math flags to an operation on `arity` floats, whose result is a `to` or no float. */
function withFlags(
  operation: LaneOperation,
  arity: number,
  from: FloatFormat,
  to: FloatFormat | undefined,
  has: HasFlag,
): LaneOperation {
  const [nnan, ninf] = [has('nnan'), has('ninf')];
  const relaxes = ['reassoc', 'contract', 'arcp', 'afn'].some(has);
  const nsz = has('nsz');
  if (!nnan && !ninf && !nsz && !relaxes) return operation;
  const forbidden = (format: FloatFormat, lane: Lane): boolean => {
    if (typeof lane === 'bigint') return (nnan && format.isNan(lane)) || (ninf && format.isInfinite(lane));
    if (!(lane instanceof Unsettled)) return nnan || ninf;
    // Such as a zero of either sign, which is always finite.
    const greatest = knownBits(lane) | unknownBits(lane);
    if (!format.isNan(greatest) && !format.isInfinite(greatest)) return false;
    return nnan || (ninf && lane.nanPayload === 0n);
  };
  const exact: Exact = (choices, a, b, c) => {
    if (relaxes) choices.relaxed = true;
    const operands = [a, b, c].slice(0, arity);
    if (operands.some((operand) => forbidden(from, operand))) return poison;
    let result = operation.exact(choices, a, b, c);
    if (!to) return result;
    if (forbidden(to, result)) return poison;
    if (!nsz || typeof result !== 'bigint') return result;
    // The sign of a zero operand reaches the result only as its sign, as in 1 / 0 and copysign.
    const flipped = arity === 2 && from.isZero(b) ? operation.exact(choices, a, b ^ from.sign, c) : result;
    if (to.isZero(result) || flipped !== result) result = choices.either(result, result ^ to.sign);
    return result;
  };
  const widen: LaneOperation['widen'] = nsz ? undefined : operation.widen;
  return { ...operation, exact, widen, mayGivePoison: nnan || ninf || operation.mayGivePoison };
}

function computing(format: FloatFormat, arity: number, has: HasFlag, exact: Exact): LaneOperation {
  return withFlags({ width: format.width, exact, ignoresPayload: true }, arity, format, format, has);
}

const binaryOnReals: Readonly<Record<string, (a: Real, b: Real) => Real>> = {
  fadd: add,
  fsub: (a, b) => add(a, negate(b)),
  fmul: multiply,
  fdiv: divide,
  frem: remainder,
};

export function floatBinary(opcode: string, format: FloatFormat, has: HasFlag): LaneOperation {
  const compute = binaryOnReals[opcode];
  return computing(format, 2, has, (choices, a, b) =>
    encode(choices, format, compute(format.decode(a), format.decode(b))),
  );
}

/** An operation that only moves bits, so it keeps a NaN's payload. */
function onSign(
  format: FloatFormat,
  arity: number,
  has: HasFlag,
  change: (a: bigint, b: bigint) => bigint,
): LaneOperation {
  const widen: LaneOperation['widen'] = ([a], frozen) =>
    a instanceof Unsettled && a.nanPayload !== 0n
      ? new Unsettled(a.bits, a.mask, frozen, a.nanPayload)
      : partlyKnown(knownBits(a), unknownBits(a) | format.sign, frozen);
  return withFlags({ width: format.width, exact: (_, a, b) => change(a, b), widen }, arity, format, format, has);
}

export function floatNegation(format: FloatFormat, has: HasFlag): LaneOperation {
  return onSign(format, 1, has, (a) => a ^ format.sign);
}

/** What the fast-math flags of a `select`, `phi` or call do to its result. */
export function floatIdentity(format: FloatFormat, has: HasFlag): LaneOperation {
  return onSign(format, 1, has, (a) => a);
}

export function floatCompare(predicate: FloatPredicate, format: FloatFormat, has: HasFlag): LaneOperation {
  // A predicate's position spells what it accepts: 1 for equal, 2 for greater, 4 for less, 8 for unordered.
  const accepted = floatPredicates.indexOf(predicate);
  const exact: Exact = (_, a, b) => {
    if (format.isNan(a) || format.isNan(b)) return truth((accepted & 8) !== 0);
    const [first, second] = [format.rank(a), format.rank(b)];
    return truth((accepted & (first === second ? 1 : first > second ? 2 : 4)) !== 0);
  };
  return withFlags({ width: 1, exact, ignoresPayload: true }, 2, format, undefined, has);
}

export function floatResize(from: FloatFormat, to: FloatFormat, has: HasFlag): LaneOperation {
  const exact: Exact = (choices, a) => encode(choices, to, from.decode(a));
  return withFlags({ width: to.width, exact, ignoresPayload: true }, 1, from, to, has);
}

export function integerToFloat(width: number, isSigned: boolean, to: FloatFormat, nonNegative: boolean): LaneOperation {
  return {
    width: to.width,
    mayGivePoison: nonNegative,
    exact: (choices, a) =>
      nonNegative && a >= signBit(width)
        ? poison
        : to.encode(fromInteger(isSigned ? BigInt.asIntN(width, a) : a), choices),
  };
}

export function floatToInteger(
  from: FloatFormat,
  width: number,
  isSigned: boolean,
  outOfRange: 'poison' | 'saturate' | 'arbitrary',
  rounding: Rounding = 'zero',
): LaneOperation {
  const exact: Exact = (choices, a) => {
    const real = from.decode(a);
    const magnitude = real.kind === 'finite' ? roundAt(real, 0, rounding, { rounded: false }) : allOnes(width + 1);
    const value = real.negative ? -magnitude : magnitude;
    const nearest = saturate(value, width, isSigned);
    if (outOfRange === 'saturate') return real.kind === 'nan' ? 0n : nearest;
    if ((isSigned ? BigInt.asIntN(width, nearest) : nearest) === value) return nearest;
    return outOfRange === 'poison' ? poison : choices.freeze(poison, width);
  };
  return { width, exact, ignoresPayload: true, mayGivePoison: outOfRange === 'poison' };
}

function extremum(name: string, format: FloatFormat, has: HasFlag): LaneOperation {
  const [wantsLeast, spreadsNan, isLoose] = [name.startsWith('min'), name.endsWith('mum'), name.length === 6];
  const exact: Exact = (choices, a, b) => {
    if (format.isNan(a) || format.isNan(b)) {
      const [nan, other] = format.isNan(a) ? [a, b] : [b, a];
      if (spreadsNan || format.isNan(other)) return anyNan(choices, format);
      // Releases of LLVM differ on whether minnum ignores a signalling NaN.
      const maySpread = isLoose && (nan & format.quietBit) === 0n && !choices.isWitness;
      return maySpread ? choices.either(other, anyNan(choices, format)) : other;
    }
    if (format.rank(a) !== format.rank(b)) return format.rank(a) < format.rank(b) === wantsLeast ? a : b;
    return isLoose ? choices.either(a, b) : wantsLeast ? a | b : a & b;
  };
  return withFlags({ width: format.width, exact, ignoresPayload: !isLoose }, 2, format, format, has);
}

const roundings: Readonly<Record<string, Rounding | undefined>> = {
  floor: 'down',
  ceil: 'up',
  trunc: 'zero',
  round: 'away',
  roundeven: 'even',
  rint: 'even',
  nearbyint: 'even',
};

/** LangRef fixes no last bit for these, so a run that uses one counts as relaxed and rounded. */
const approximations: Readonly<Record<string, ((a: number, b: number) => number) | undefined>> = {
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  exp: Math.exp,
  exp2: (a) => 2 ** a,
  exp10: (a) => 10 ** a,
  log: Math.log,
  log2: Math.log2,
  log10: Math.log10,
  pow: (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b),
};

/** A lane-wise intrinsic on floats by its name without `llvm.` and type suffixes. */
export function floatIntrinsic(
  name: string,
  format: FloatFormat,
  resultWidth: number,
  has: HasFlag,
): LaneOperation | undefined {
  const unary = (compute: (a: Real) => Real): LaneOperation =>
    computing(format, 1, has, (choices, a) => encode(choices, format, compute(format.decode(a))));
  const rounding = roundings[name];
  if (rounding) return unary((a) => roundToIntegral(a, rounding));
  const approximate = approximations[name];
  if (approximate) {
    return computing(format, approximate.length, has, (choices, a, b) => {
      choices.relaxed = choices.rounded = true;
      const result = approximate(format.toNumber(a), format.toNumber(b));
      return Number.isNaN(result) ? anyNan(choices, format) : format.fromNumber(result);
    });
  }
  if (/^(min|max)(num|imum|imumnum)$/.test(name)) return extremum(name, format, has);
  switch (name) {
    case 'fabs':
      return onSign(format, 1, has, (a) => a & ~format.sign);
    case 'copysign':
      return onSign(format, 2, has, (a, b) => (a & ~format.sign) | (b & format.sign));
    case 'sqrt':
      return unary(squareRoot);
    case 'canonicalize':
      return unary((a) => a);
    case 'fma':
    case 'fmuladd':
      return computing(format, 3, has, (choices, a, b, c) => {
        const product = multiply(format.decode(a), format.decode(b));
        const finish = (left: Real): Lane => encode(choices, format, add(left, format.decode(c)));
        if (name === 'fma') return finish(product);
        const [fused, separate] = [finish(product), finish(format.decode(format.encode(product, choices)))];
        return fused instanceof Unsettled && separate instanceof Unsettled ? fused : choices.either(fused, separate);
      });
    case 'fptosi.sat':
    case 'fptoui.sat':
      return floatToInteger(format, resultWidth, name === 'fptosi.sat', 'saturate');
    case 'lround':
    case 'llround':
    case 'lrint':
    case 'llrint':
      return floatToInteger(format, resultWidth, true, 'arbitrary', name.endsWith('round') ? 'away' : 'even');
    case 'is.fpclass':
      return { width: 1, exact: (_, a, classes) => truth((format.classBit(a) & Number(classes)) !== 0) };
    default:
      return undefined;
  }
}
