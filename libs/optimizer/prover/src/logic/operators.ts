/** Builds terms, with the few identities that let moved lanes, constant addresses and known branches vanish. */
import { no, type Operator, subterms, term, type Term, yes } from './terms';

export const isConstant = ({ op }: Term): boolean => op === 'constant';

export function constant(width: number, value: bigint | number): Term {
  return term('constant', width, [], { value: BigInt.asUintN(width, BigInt(value)) });
}

export const truth = (holds: boolean): Term => (holds ? yes : no);
export const signedMinimum = (width: number): Term => constant(width, 1n << BigInt(width - 1));
const signed = ({ width, value }: Term): bigint => BigInt.asIntN(width, value);
const holds = (a: Term, value: bigint): boolean => isConstant(a) && a.value === BigInt.asUintN(a.width, value);

/** One order for the operands of a commutative operation, whichever function they come from. A constant is last. */
export function inOrder(a: Term, b: Term): number {
  return Number(isConstant(a)) - Number(isConstant(b)) || a.shape - b.shape || a.id - b.id;
}

export function not(a: Term): Term {
  return isConstant(a) ? truth(a === no) : a.op === 'not' ? a.args[0] : term('not', 0, [a]);
}

function connective(op: 'and' | 'or', operands: readonly Term[]): Term {
  const [neutral, deciding] = op === 'and' ? [yes, no] : [no, yes];
  const kept = new Set(operands.flatMap((one) => (one.op === op && one.args.length <= 8 ? one.args : one)));
  kept.delete(neutral);
  if (kept.has(deciding)) return deciding;
  for (const one of kept) if (one.op === 'not' && kept.has(one.args[0])) return deciding;
  const args = [...kept].sort(inOrder);
  return args.length > 1 ? term(op, 0, args) : (args[0] ?? neutral);
}

export const every = (operands: readonly Term[]): Term => connective('and', operands);
export const some = (operands: readonly Term[]): Term => connective('or', operands);
export const and = (...operands: Term[]): Term => every(operands);
export const or = (...operands: Term[]): Term => some(operands);

export function ite(condition: Term, a: Term, b: Term): Term {
  if (isConstant(condition) || a === b) return condition === no ? b : a;
  if (condition.op === 'not') return ite(condition.args[0], b, a);
  if (a.width === 0 && isConstant(a)) return a === yes ? or(condition, b) : and(not(condition), b);
  if (a.width === 0 && isConstant(b)) return b === yes ? or(not(condition), a) : and(condition, a);
  return term('ite', a.width, [condition, a, b]);
}

/** A sum as the part that is not constant, if there is one, and the rest. */
export function splitSum(a: Term): [Term | undefined, bigint] {
  if (isConstant(a)) return [undefined, a.value];
  return a.op === 'bvadd' && isConstant(a.args[1]) ? [a.args[0], a.args[1].value] : [a, 0n];
}

export function equal(first: Term, second: Term): Term {
  const [[firstBase, firstOffset], [secondBase, secondOffset]] = [splitSum(first), splitSum(second)];
  if (firstBase === secondBase) return truth(firstOffset === secondOffset);
  if (firstBase && secondBase && firstOffset !== 0n && firstOffset === secondOffset)
    return equal(firstBase, secondBase);
  const isPartOf = (part: Term | undefined, sum: Term | undefined): boolean =>
    sum?.op === 'bvadd' && sum.args.includes(part as Term);
  if (isPartOf(secondBase, firstBase))
    return is(subtract(plus(first, -firstOffset), secondBase as Term), secondOffset - firstOffset);
  if (isPartOf(firstBase, secondBase)) return equal(second, first);
  const [a, b] = [first, second].sort(inOrder);
  if (a.op === 'concat' && b.op === 'concat' && a.args[1].width === b.args[1].width)
    return and(equal(a.args[0], b.args[0]), equal(a.args[1], b.args[1]));
  if (isConstant(b)) {
    if (a.width === 0) return b === yes ? a : not(a);
    if (a.op === 'ite' && isConstant(a.args[1]) && isConstant(a.args[2]))
      return ite(a.args[0], equal(a.args[1], b), equal(a.args[2], b));
    if (a.op === 'concat' && isConstant(a.args[0]) && a.args[0].value !== b.value >> BigInt(a.args[1].width)) return no;
  }
  return term('=', 0, [a, b]);
}

export const differs = (a: Term, b: Term): Term => not(equal(a, b));
export const is = (a: Term, value: bigint | number): Term => equal(a, constant(a.width, value));

export function below(a: Term, b: Term): Term {
  if (a === b || holds(b, 0n)) return no;
  return isConstant(a) && isConstant(b) ? truth(a.value < b.value) : term('bvult', 0, [a, b]);
}

export function less(a: Term, b: Term): Term {
  if (a === b) return no;
  return isConstant(a) && isConstant(b) ? truth(signed(a) < signed(b)) : term('bvslt', 0, [a, b]);
}

export const atMost = (a: Term, b: Term): Term => not(below(b, a));

export function extract(a: Term, low: number, width: number): Term {
  if (width === a.width) return a;
  if (isConstant(a)) return constant(width, a.value >> BigInt(low));
  if (a.op === 'extract') return extract(a.args[0], low + Number(a.value), width);
  if (a.op === 'concat') {
    const [upper, lower] = a.args;
    if (low + width <= lower.width) return extract(lower, low, width);
    if (low >= lower.width) return extract(upper, low - lower.width, width);
    return concat(extract(upper, 0, low + width - lower.width), extract(lower, low, lower.width - low));
  }
  return term('extract', width, [a], { value: BigInt(low) });
}

/** The two as one term, where they are neighbouring parts of it. */
function fused(upper: Term, lower: Term): Term | undefined {
  const width = upper.width + lower.width;
  if (isConstant(upper) && isConstant(lower))
    return constant(width, (upper.value << BigInt(lower.width)) | lower.value);
  if (upper.op !== lower.op || upper.args[0] !== lower.args[0]) return undefined;
  if (upper.op === 'extract' && upper.value === lower.value + BigInt(lower.width))
    return extract(upper.args[0], Number(lower.value), width);
  return undefined;
}

export function concat(upper: Term, lower: Term): Term {
  const whole = fused(upper, lower);
  if (whole) return whole;
  const top = lower.op === 'concat' && fused(upper, lower.args[0]);
  if (top) return concat(top, lower.args[1]);
  return term('concat', upper.width + lower.width, [upper, lower]);
}

/** The parts as one row of bits, the first part lowest. */
export function joined(parts: readonly Term[]): Term {
  return parts.reduce((lower, upper) => concat(upper, lower));
}

/** Widens with zeros or copies of the sign, or narrows. */
export function resize(a: Term, width: number, isSigned = false): Term {
  if (width <= a.width) return extract(a, 0, width);
  if (!isSigned) return concat(constant(width - a.width, 0), a);
  return isConstant(a) ? constant(width, signed(a)) : term('sign_extend', width, [a]);
}

export const bitAt = (a: Term, position: number): Term => is(extract(a, position, 1), 1);
export const isNegative = (a: Term): Term => bitAt(a, a.width - 1);
export const asBit = (condition: Term): Term => ite(condition, constant(1, 1), constant(1, 0));

export function add(a: Term, b: Term): Term {
  const [[firstBase, firstOffset], [secondBase, secondOffset]] = [splitSum(a), splitSum(b)];
  const offset = constant(a.width, firstOffset + secondOffset);
  const base =
    firstBase && secondBase ? term('bvadd', a.width, [firstBase, secondBase].sort(inOrder)) : (firstBase ?? secondBase);
  return !base ? offset : offset.value === 0n ? base : term('bvadd', a.width, [base, offset]);
}

export const plus = (a: Term, amount: bigint | number): Term => add(a, constant(a.width, amount));

export function subtract(a: Term, b: Term): Term {
  const [[firstBase, firstOffset], [secondBase, secondOffset]] = [splitSum(a), splitSum(b)];
  const zero = constant(a.width, 0);
  let base = firstBase ?? zero;
  if (secondBase === firstBase) base = zero;
  else if (secondBase && base.op === 'bvadd' && base.args.includes(secondBase))
    base = base.args[1 - base.args.indexOf(secondBase)];
  else if (secondBase) base = term('bvsub', a.width, [base, secondBase]);
  return plus(base, firstOffset - secondOffset);
}

/** Undefined where SMT-LIB's value for a zero divisor would be needed. */
const onConstants = {
  bvand: (a, b) => a.value & b.value,
  bvor: (a, b) => a.value | b.value,
  bvxor: (a, b) => a.value ^ b.value,
  bvmul: (a, b) => a.value * b.value,
  bvshl: (a, b) => (b.value < a.width ? a.value << b.value : 0n),
  bvlshr: (a, b) => (b.value < a.width ? a.value >> b.value : 0n),
  bvashr: (a, b) => signed(a) >> (b.value < a.width ? b.value : BigInt(a.width)),
  bvudiv: (a, b) => (b.value ? a.value / b.value : undefined),
  bvurem: (a, b) => (b.value ? a.value % b.value : undefined),
  bvsdiv: (a, b) => (b.value ? signed(a) / signed(b) : undefined),
  bvsrem: (a, b) => (b.value ? signed(a) % signed(b) : undefined),
} satisfies Record<string, (a: Term, b: Term) => bigint | undefined>;

export type BitOperation = keyof typeof onConstants;

export function compute(op: BitOperation, first: Term, second: Term): Term {
  const isCommutative = /^bv(and|or|xor|mul)$/.test(op);
  const [a, b] = isCommutative ? [first, second].sort(inOrder) : [first, second];
  const known = isConstant(a) && isConstant(b) ? onConstants[op](a, b) : undefined;
  if (known !== undefined) return constant(a.width, known);
  if (holds(b, 0n) && !/div|rem/.test(op)) return op === 'bvand' || op === 'bvmul' ? b : a;
  if (holds(b, -1n) && (op === 'bvand' || op === 'bvor')) return op === 'bvand' ? a : b;
  if (holds(b, 1n) && (op === 'bvmul' || op === 'bvudiv')) return a;
  // A circuit for one of these is large, and most proofs need only that equal operands give equal results.
  if (/div|rem/.test(op) || (op === 'bvmul' && !isConstant(b))) {
    const operator = {
      name: `${op}.${a.width}`,
      width: a.width,
      definition: `(${op} a b)`,
      isCommutative,
      neutral: 1n,
    };
    return term('apply', a.width, [a, b], { operator });
  }
  return term(op, a.width, [a, b]);
}

export function apply(operator: Operator, ...args: Term[]): Term {
  return term('apply', operator.width, operator.isCommutative ? args.sort(inOrder) : args, { operator });
}

/** Something about the input, such as an argument or a byte of memory. Both functions get the same for one name. */
export function input(name: string, width: number, ...args: Term[]): Term {
  return apply({ name, width }, ...args);
}

export function quantified(op: 'forall' | 'exists', choices: readonly Term[], body: Term): Term {
  return choices.length === 0 || !body.chooses ? body : term(op, 0, [body, ...choices]);
}

function rebuild({ op, width, value, operator }: Term, args: Term[]): Term {
  const [a, b, c] = args;
  const name = operator?.name.split('.')[0] ?? op;
  if (Object.hasOwn(onConstants, name)) return compute(name as BitOperation, a, b);
  if (operator) return apply(operator, ...args);
  if (op === 'and' || op === 'or') return connective(op, args);
  switch (op) {
    case 'not':
      return not(a);
    case 'ite':
      return ite(a, b, c);
    case '=':
      return equal(a, b);
    case 'bvult':
      return below(a, b);
    case 'bvslt':
      return less(a, b);
    case 'extract':
      return extract(a, Number(value), width);
    case 'concat':
      return concat(a, b);
    case 'sign_extend':
      return resize(a, width, true);
    case 'bvadd':
      return add(a, b);
    case 'bvsub':
      return subtract(a, b);
    default:
      throw new Error(`nothing can be substituted under ${op}`);
  }
}

/** Replaces the choices that vary, or all choices. `replace` is asked once for each, from left to right. */
export function substitute(
  terms: readonly Term[],
  among: 'varies' | 'chooses',
  replace: (choice: Term) => Term | undefined,
): Term[] {
  const results = new Map<Term, Term>();
  const resultOf = (one: Term): Term => results.get(one) ?? one;
  for (const one of subterms(terms, (below) => !below[among])) {
    if (!one[among]) continue;
    const args = one.args.map(resultOf);
    if (one.choice) results.set(one, replace(one) ?? one);
    else if (args.some((argument, index) => argument !== one.args[index])) results.set(one, rebuild(one, args));
  }
  return terms.map(resultOf);
}
