/** The ranges of symbolic integers where a loop is entered, given the comparisons that are known to hold there. */
import { type IntegerPredicate, inversePredicate, swappedPredicate, type Value } from '@defuse/ir';
import { type Atom, Expression } from './expression';

export interface Comparison {
  readonly predicate: IntegerPredicate;
  readonly left: Expression;
  readonly right: Expression;
}

/** The integers from `low` to `high`, both included, taken modulo 2^bits. So a range may wrap. */
export interface Interval {
  readonly low: bigint;
  readonly high: bigint;
}

export function fullInterval(bits: number, signed: boolean): Interval {
  const low = signed ? -(1n << BigInt(bits - 1)) : 0n;
  return { low, high: low + (1n << BigInt(bits)) - 1n };
}

const least = (first: bigint, second: bigint): bigint => (first < second ? first : second);
const greatest = (first: bigint, second: bigint): bigint => (first > second ? first : second);

/** Where the true intersection has two pieces, gives the smaller operand. */
function intersect(first: Interval, second: Interval, bits: number): Interval {
  const modulus = 1n << BigInt(bits);
  const [small, large] = first.high - first.low <= second.high - second.low ? [first, second] : [second, first];
  if (large.high - large.low >= modulus - 1n) return small;
  const low = small.low - BigInt.asUintN(bits, small.low - large.low);
  const high = low + large.high - large.low;
  const [meetsStart, meetsEnd] = [high >= small.low, low + modulus <= small.high];
  if (meetsStart === meetsEnd) return small;
  return meetsStart ? { low: small.low, high: least(small.high, high) } : { low: low + modulus, high: small.high };
}

export class EntryFacts {
  /** By the key of the terms: the range of their sum. */
  private readonly bounds = new Map<string, Interval>();
  private readonly known = new Set<string>();

  constructor(private readonly rangeOfValue: (value: Value, bits: number) => Interval) {}

  assume({ predicate, left, right }: Comparison): void {
    this.assumeOneWay(predicate, left, right);
    this.assumeOneWay(swappedPredicate(predicate), right, left);
  }

  private assumeOneWay(predicate: IntegerPredicate, left: Expression, right: Expression): void {
    this.known.add(`${left.key} ${predicate} ${right.key}`);
    const isStrict = predicate === 'ne' || predicate.endsWith('t');
    if (isStrict) this.bound(left.minus(right), { low: 1n, high: fullInterval(left.bits, false).high });
    if (predicate === 'eq') this.bound(left, this.interval(right));
    if (predicate === 'eq' || predicate === 'ne') return;
    const signed = predicate.startsWith('s');
    const [full, other, gap] = [fullInterval(left.bits, signed), this.range(right, signed), isStrict ? 1n : 0n];
    this.bound(
      left,
      predicate[1] === 'l' ? { low: full.low, high: other.high - gap } : { low: other.low + gap, high: full.high },
    );
  }

  private bound(expression: Expression, { low, high }: Interval): void {
    if (low > high || expression.terms.length === 0) return;
    const terms = expression.minus(expression.offset);
    const shifted = { low: low - expression.offset, high: high - expression.offset };
    this.bounds.set(terms.termsKey, intersect(this.interval(terms), shifted, terms.bits));
  }

  /** The least and the greatest value, read as signed or unsigned. */
  range(expression: Expression, signed = false): Interval {
    const { bits } = expression;
    const interval = this.interval(expression);
    const full = fullInterval(bits, signed);
    const low = signed ? BigInt.asIntN(bits, interval.low) : BigInt.asUintN(bits, interval.low);
    const high = low + interval.high - interval.low;
    return high <= full.high ? { low, high } : full;
  }

  /** True or false where the facts settle it. */
  decide(comparison: Comparison): boolean | undefined {
    if (this.proves(comparison)) return true;
    const predicate = inversePredicate('icmp', comparison.predicate) as IntegerPredicate;
    return this.proves({ ...comparison, predicate }) ? false : undefined;
  }

  proves({ predicate, left, right }: Comparison): boolean {
    if (this.known.has(`${left.key} ${predicate} ${right.key}`)) return true;
    if (predicate === 'eq') return this.range(left.minus(right)).high === 0n;
    if (predicate === 'ne') return this.range(left.minus(right)).low > 0n;
    if (predicate[1] === 'g') return this.proves({ predicate: swappedPredicate(predicate), left: right, right: left });
    const signed = predicate.startsWith('s');
    const [lower, upper] = [this.range(left, signed), this.range(right, signed)];
    if (predicate.endsWith('t') ? lower.high < upper.low : lower.high <= upper.low) return true;
    // Adding a constant that cannot overflow gives a greater value.
    const gap = right.minus(left).unsigned;
    return (
      gap !== undefined &&
      (gap > 0n || predicate.endsWith('e')) &&
      lower.high + gap <= fullInterval(left.bits, signed).high
    );
  }

  /** `expression.resize`, but with the constant kept outside the extension where it cannot make the sum wrap. */
  widen(expression: Expression, bits: number): Expression {
    if (bits <= expression.bits) return expression.resize(bits);
    const offset = BigInt.asIntN(expression.bits, expression.offset);
    const terms = expression.minus(offset);
    const { low, high } = this.range(terms);
    const fits = low + offset >= 0n && high + offset <= fullInterval(terms.bits, false).high;
    return fits ? terms.resize(bits).plus(offset) : expression.resize(bits);
  }

  private interval(expression: Expression): Interval {
    let [low, high] = [0n, 0n];
    for (const { atom, factor } of expression.terms) {
      const range = this.narrow(Expression.ofAtom(atom), this.atomInterval(atom));
      low += factor * (factor > 0n ? range.low : range.high);
      high += factor * (factor > 0n ? range.high : range.low);
    }
    const sum = this.narrow(expression, { low, high });
    return { low: sum.low + expression.offset, high: sum.high + expression.offset };
  }

  private narrow({ termsKey, bits }: Expression, interval: Interval): Interval {
    const bound = this.bounds.get(termsKey);
    return bound ? intersect(interval, bound, bits) : interval;
  }

  private atomInterval(atom: Atom): Interval {
    if (atom.kind === 'value') return this.rangeOfValue(atom.value, atom.bits);
    if (atom.kind === 'freeze') return fullInterval(atom.bits, false);
    if (atom.kind === 'trunc') return this.interval(atom.operands[0]);
    const [first, second] = atom.operands.map((operand) => this.range(operand, atom.kind.startsWith('s')));
    switch (atom.kind) {
      case 'zext':
      case 'sext':
        return first;
      case 'mul':
        return { low: first.low * second.low, high: first.high * second.high };
      case 'udiv':
        return { low: first.low / second.low, high: first.high / second.low };
      default: {
        const pick = atom.kind.endsWith('min') ? least : greatest;
        return { low: pick(first.low, second.low), high: pick(first.high, second.high) };
      }
    }
  }
}
