/** The floating-point instructions and intrinsics, one lane at a time, with their NaNs and fast-math flags. */
import { Flag, type FloatPredicate, floatPredicates, type Type } from '@defuse/ir';
import {
  and,
  apply,
  asBit,
  below,
  bitAt,
  compute,
  concat,
  constant,
  extract,
  inOrder,
  input,
  is,
  isNegative,
  ite,
  joined,
  not,
  or,
  plus,
  resize,
  signedMinimum,
  some,
  subtract,
} from '../logic/operators';
import { no, type Term, yes } from '../logic/terms';
import { FloatFormat } from './float-format';
import { type LaneOperation, limitOf } from './integers';
import { defined } from './lanes';
import type { Run } from './run';

const rewritingFlags = [Flag.reassoc, Flag.arcp, Flag.contract, Flag.afn];

/** In SMT-LIB, over the floats `x`, `y` and `z`. */
const definitions: Readonly<Record<string, string | undefined>> = {
  fadd: '(fp.add RNE x y)',
  fsub: '(fp.sub RNE x y)',
  fmul: '(fp.mul RNE x y)',
  fdiv: '(fp.div RNE x y)',
  // `fp.rem` rounds its quotient to the nearest integer, and `frem` towards zero.
  frem: `(let ((near (fp.rem (fp.abs x) (fp.abs y))))
    (let ((size (fp.abs (ite (and (fp.isNegative near) (not (fp.isZero near))) (fp.add RNE near (fp.abs y)) near))))
    (ite (fp.isNegative x) (fp.neg size) size)))`,
  fma: '(fp.fma RNE x y z)',
  sqrt: '(fp.sqrt RNE x)',
  floor: '(fp.roundToIntegral RTN x)',
  ceil: '(fp.roundToIntegral RTP x)',
  trunc: '(fp.roundToIntegral RTZ x)',
  round: '(fp.roundToIntegral RNA x)',
  roundeven: '(fp.roundToIntegral RNE x)',
  rint: '(fp.roundToIntegral RNE x)',
  nearbyint: '(fp.roundToIntegral RNE x)',
};

/** LangRef fixes no last bit for these, so all that is known is that equal operands give equal results. */
const approximations = /^(a?(sin|cos|tan)h?|atan2|exp(2|10)?|log(2|10)?|pow)$/;

/** The rounded result, with one NaN for all. */
function rounded(
  name: string,
  expression: string | undefined,
  from: FloatFormat,
  to: FloatFormat,
  operands: Term[],
): Term {
  const floats = operands.map((_, index) => `(${'xyz'[index]} ((_ to_fp ${from.indices}) ${'abc'[index]}))`);
  const nan = `(_ bv${to.infinity | to.quietBit} ${to.width})`;
  const definition =
    expression && `(let (${floats.join(' ')}) (let ((r ${expression})) (ite (fp.isNaN r) ${nan} (fp.to_ieee_bv r))))`;
  const isCommutative = name === 'fadd' || name === 'fmul';
  const one = (to.infinity >> 1n) & to.infinity;
  const neutral = { fadd: 1n << BigInt(to.width - 1), fmul: one, fdiv: one }[name];
  return apply(
    { name: `${name}.${from.name}.${to.name}`, width: to.width, definition, isCommutative, neutral },
    ...operands,
  );
}

/** The operands of a commutative operation in the order of their bits, so that its choices mean the same either way round. */
function ordered([a, b]: readonly Term[]): Term[] {
  return ['(ite (bvult a b) a b)', '(ite (bvult a b) b a)'].map((definition, rank) =>
    apply({ name: `rank${rank}.${a.width}`, width: a.width, definition, isCommutative: true, isCheap: true }, a, b),
  );
}

/** The number with the other sign, if the operation chooses so. */
function withChosenSign(
  run: Run,
  format: FloatFormat,
  a: Term,
  when: Term,
  family: string,
  deciding: readonly Term[],
): Term {
  const flip = ite(when, run.chooseFor(deciding, family, 1), constant(1, 0));
  return concat(compute('bvxor', extract(a, format.width - 1, 1), flip), format.magnitude(a));
}

/** A NaN's sign and the top of its payload, in another format. */
function convertedNan(from: FloatFormat, to: FloatFormat, nan: Term): Term {
  if (from.name === to.name) return nan;
  const spare = to.fractionBits - from.fractionBits;
  const payload =
    spare > 0 ? concat(extract(nan, 0, from.fractionBits), constant(spare, 0)) : extract(nan, -spare, to.fractionBits);
  const kept = ite(is(payload, 0), constant(to.fractionBits, to.quietBit), payload);
  return concat(extract(nan, from.width - 1, 1), concat(constant(to.exponentBits, -1), kept));
}

/**
 * A NaN that an operation gives has either sign. It is the preferred NaN, or a NaN operand, quieted or not.
 * The choice 0 passes the first NaN operand on unchanged.
 */
function chosenNan(run: Run, from: FloatFormat, to: FloatFormat, operands: readonly Term[]): Term {
  const choice = run.chooseFor(operands, 'NaN', 3);
  const preferred = constant(to.width, to.infinity | to.quietBit);
  const takes = (condition: Term, operand: Term, otherwise: Term): Term =>
    ite(and(condition, from.isNan(operand)), convertedNan(from, to, operand), otherwise);
  const source = extract(choice, 1, 2);
  let nan = operands.reduceRight((later, operand) => takes(yes, operand, later), preferred);
  operands.slice(1).forEach((operand, index) => (nan = takes(is(source, index + 1), operand, nan)));
  nan = ite(is(source, 3), preferred, nan);
  nan = ite(bitAt(choice, 0), compute('bvor', nan, constant(to.width, to.quietBit)), nan);
  return withChosenSign(run, to, nan, yes, 'free sign of a NaN', operands);
}

/** Adds `nnan`, `ninf` and `nsz` to an operation on floats, whose result is a `to` or no float. */
function withFlags(
  run: Run,
  flags: number,
  from: FloatFormat,
  to: FloatFormat | undefined,
  operation: LaneOperation,
): LaneOperation {
  const isForbidden = (format: FloatFormat, a: Term): Term =>
    or(flags & Flag.nnan ? format.isNan(a) : no, flags & Flag.ninf ? format.isInfinite(a) : no);
  return (...operands) => {
    const withAnyZero = (format: FloatFormat, a: Term, role: string, deciding: Term[]): Term =>
      flags & Flag.nsz && to ? withChosenSign(run, format, a, format.isZero(a), role, deciding) : a;
    const { bits, poison } = operation(...operands.map((a) => withAnyZero(from, a, 'sign of an operand', [a])));
    return {
      bits: to ? withAnyZero(to, bits, 'free sign of a zero', operands.toSorted(inOrder)) : bits,
      poison: or(poison, some(operands.map((a) => isForbidden(from, a))), to ? isForbidden(to, bits) : no),
    };
  };
}

/**
 * `reassoc`, `arcp`, `contract` and `afn` allow rewrites, which no formula over one instruction can list. With any of them
 * chosen, the result is an unknown function of those flags and the operands. So they may be kept or dropped, and no more.
 */
function computing(
  run: Run,
  name: string,
  flags: number,
  from: FloatFormat,
  to: FloatFormat,
  exact: (operands: Term[]) => Term,
): LaneOperation {
  return withFlags(run, flags, from, to, (...given) => {
    const operands = name === 'fadd' || name === 'fmul' ? ordered(given) : given;
    let result = exact(given);
    if (rewritingFlags.some((flag) => flags & flag) && !run.world.isForExample) {
      const used = joined(
        rewritingFlags.map((flag) => (flags & flag ? run.chooseFor(operands, `rewrite ${flag}`, 1) : constant(1, 0))),
      );
      result = ite(
        is(used, 0),
        result,
        input(`rewritten ${name}.${from.name}.${to.name}`, to.width, used, ...operands),
      );
    }
    return defined(flags & Flag.nnan ? result : ite(to.isNan(result), chosenNan(run, from, to, operands), result));
  });
}

export function floatArithmetic(run: Run, name: string, type: Type, flags: number): LaneOperation {
  const format = new FloatFormat(type);
  return computing(run, name, flags, format, format, (operands) =>
    rounded(name, definitions[name], format, format, operands),
  );
}

/** What the flags of a `select`, a `phi` or a call do to the value that it passes on. */
export function floatIdentity(run: Run, type: Type, flags: number): LaneOperation {
  const format = new FloatFormat(type);
  return withFlags(run, flags, format, format, defined);
}

export function floatNegation(run: Run, type: Type, flags: number): LaneOperation {
  const format = new FloatFormat(type);
  return withFlags(run, flags, format, format, (a) => defined(format.withSign(a, not(isNegative(a)))));
}

export function floatCompare(run: Run, predicate: string, type: Type, flags: number): LaneOperation {
  const [format, accepted] = [new FloatFormat(type), floatPredicates.indexOf(predicate as FloatPredicate)];
  return withFlags(run, flags, format, undefined, (a, b) => defined(asBit(format.compare(accepted, a, b))));
}

export function floatResize(run: Run, source: Type, result: Type, flags: number): LaneOperation {
  const [from, to] = [new FloatFormat(source), new FloatFormat(result)];
  return computing(run, 'resize', flags, from, to, (operands) =>
    rounded('resize', `((_ to_fp ${to.indices}) RNE x)`, from, to, operands),
  );
}

export function integerToFloat(isSigned: boolean, result: Type, flags: number): LaneOperation {
  const to = new FloatFormat(result);
  return (a) => {
    const definition = `(fp.to_ieee_bv ((_ to_fp ${to.indices}) RNE a))`;
    const wide = resize(a, a.width + 2, isSigned);
    return {
      bits: apply({ name: `convert.${wide.width}.${to.name}`, width: to.width, definition }, wide),
      poison: flags & Flag.nneg ? isNegative(a) : no,
    };
  };
}

export function floatToInteger(source: Type, width: number, isSigned: boolean, saturates: boolean): LaneOperation {
  const from = new FloatFormat(source);
  const { exponentBits, fractionBits } = from;
  const [bias, room] = [2 ** (exponentBits - 1) - 1, Math.max(width, fractionBits, exponentBits) + 16];
  return (a) => {
    const exponent = resize(from.exponent(a), room);
    const significand = resize(concat(constant(1, 1), extract(a, 0, fractionBits)), room);
    const point = constant(room, bias + fractionBits);
    const size = ite(
      below(exponent, point),
      compute('bvlshr', significand, subtract(point, exponent)),
      compute('bvshl', significand, subtract(exponent, point)),
    );
    const isHuge = or(is(from.exponent(a), -1), not(below(exponent, constant(room, bias + width))));
    const half = resize(signedMinimum(width), room);
    const fitsSign = isSigned
      ? below(size, ite(isNegative(a), plus(half, 1), half))
      : or(not(isNegative(a)), is(size, 0));
    const isOutside = or(isHuge, not(fitsSign));
    const bits = resize(ite(isNegative(a), subtract(constant(room, 0), size), size), width);
    if (!saturates) return { bits, poison: isOutside };
    return defined(
      ite(from.isNan(a), constant(width, 0), ite(isOutside, limitOf(width, isSigned, isNegative(a)), bits)),
    );
  };
}

function extremum(run: Run, name: string, format: FloatFormat, flags: number): LaneOperation {
  const [wantsLeast, spreadsNan, isLoose] = [name.startsWith('min'), name.endsWith('mum'), name.length === 6];
  return withFlags(run, flags, format, format, (...operands) => {
    const [a, b] = ordered(operands);
    const [isFirstNan, isSecondNan] = [format.isNan(a), format.isNan(b)];
    let takesFirst = wantsLeast ? format.comesBefore(a, b) : format.comesBefore(b, a);
    let givesNan = spreadsNan ? or(isFirstNan, isSecondNan) : and(isFirstNan, isSecondNan);
    if (isLoose) {
      // Releases of LLVM differ on whether `minnum` orders the zeros, and on whether it ignores a signalling NaN.
      const deviates = is(run.chooseFor([a, b], 'extremum', 1), 1);
      takesFirst = ite(and(deviates, format.isZero(a), format.isZero(b)), not(takesFirst), takesFirst);
      givesNan = or(givesNan, and(deviates, or(format.isSignalling(a), format.isSignalling(b))));
    }
    const number = ite(or(isSecondNan, and(not(isFirstNan), takesFirst)), a, b);
    return defined(ite(givesNan, chosenNan(run, format, format, [a, b]), number));
  });
}

/** A lane-wise intrinsic on floats of this type, by its name without `llvm.` and type suffixes. `width` is the result's. */
export function floatIntrinsic(
  run: Run,
  name: string,
  type: Type,
  width: number,
  flags: number,
): LaneOperation | undefined {
  if (Object.hasOwn(definitions, name) || approximations.test(name)) return floatArithmetic(run, name, type, flags);
  const format = new FloatFormat(type);
  if (/^(min|max)(num|imum|imumnum)$/.test(name)) return extremum(run, name, format, flags);
  const plain = (operation: string, ...operands: Term[]): Term =>
    rounded(operation, definitions[operation], format, format, operands);
  switch (name) {
    case 'fabs':
      return withFlags(run, flags, format, format, (a) => defined(format.withSign(a, no)));
    case 'copysign':
      return withFlags(run, flags, format, format, (a, b) => defined(format.withSign(a, isNegative(b))));
    case 'fmuladd':
      return computing(run, name, flags, format, format, ([a, b, c]) =>
        ite(is(run.chooseFor([a, b, c], 'fusion', 1), 1), plain('fma', a, b, c), plain('fadd', plain('fmul', a, b), c)),
      );
    case 'fptosi.sat':
    case 'fptoui.sat':
      return floatToInteger(type, width, name === 'fptosi.sat', true);
    case 'is.fpclass':
      return (a, classes) => defined(asBit(format.isInClasses(a, Number(classes.value))));
    default:
      return undefined;
  }
}
