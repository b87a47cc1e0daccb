/** Symbolic integers: a constant plus multiples of atoms, modulo 2^bits. Equal keys mean equal values. */
import type { Value } from '@defuse/ir';

export type Extreme = 'umin' | 'umax' | 'smin' | 'smax';

/** What a sum cannot take apart. A pointer `value` stands for its address. */
export type Atom = { readonly key: string; readonly bits: number } & (
  | { readonly kind: 'value'; readonly value: Value }
  | { readonly kind: 'zext' | 'sext' | 'trunc' | 'freeze' | 'mul' | 'udiv' | Extreme; readonly operands: Expression[] }
);

export interface Term {
  readonly atom: Atom;
  /** Signed, and never zero. */
  readonly factor: bigint;
}

/** The numbers depend on what was analysed before, so they decide equality and never the order of any output. */
const valueNumbers = new WeakMap<Value, number>();
let nextValueNumber = 0;

export class Expression {
  /** Unsigned. */
  readonly offset: bigint;
  /** Identifies the terms, without the offset. */
  readonly termsKey: string;
  /** How many atoms it is written with. The length of a key is no measure: that depends on the values' numbers. */
  readonly size: number;

  private constructor(
    readonly bits: number,
    offset: bigint,
    readonly terms: readonly Term[],
  ) {
    this.offset = BigInt.asUintN(bits, offset);
    this.termsKey = `${bits}:${terms
      .map(({ atom, factor }) => `${factor}*${atom.key}`)
      .sort()
      .join('+')}`;
    const operands = terms.flatMap(({ atom }) => (atom.kind === 'value' ? [] : atom.operands));
    this.size = operands.reduce((sum, { size }) => sum + size, terms.length);
  }

  static constant(bits: number, value: bigint | number): Expression {
    return new Expression(bits, BigInt(value), []);
  }

  static ofValue(value: Value, bits: number): Expression {
    if (!valueNumbers.has(value)) valueNumbers.set(value, nextValueNumber++);
    return Expression.ofAtom({ kind: 'value', value, bits, key: `v${valueNumbers.get(value)}` });
  }

  static ofAtom(atom: Atom): Expression {
    return new Expression(atom.bits, 0n, [{ atom, factor: BigInt.asIntN(atom.bits, 1n) }]);
  }

  private static operation(kind: Exclude<Atom['kind'], 'value'>, bits: number, ...operands: Expression[]): Expression {
    const keys = operands.map(({ key }) => key);
    return Expression.ofAtom({ kind, bits, operands, key: `${kind}(${kind === 'udiv' ? keys : keys.sort()})` });
  }

  get key(): string {
    return `${this.termsKey}+${this.offset}`;
  }

  /** The unsigned value, if it is constant. */
  get unsigned(): bigint | undefined {
    return this.terms.length === 0 ? this.offset : undefined;
  }

  /** The signed value, if it is constant. */
  get signed(): bigint | undefined {
    return this.terms.length === 0 ? BigInt.asIntN(this.bits, this.offset) : undefined;
  }

  get isZero(): boolean {
    return this.unsigned === 0n;
  }

  /** The atom that is all of this expression. */
  get atom(): Atom | undefined {
    return this.offset === 0n && this.terms.length === 1 && this.terms[0].factor === 1n
      ? this.terms[0].atom
      : undefined;
  }

  /** The IR values that it is computed from. */
  get values(): Value[] {
    return this.terms.flatMap(({ atom }) =>
      atom.kind === 'value' ? atom.value : atom.operands.flatMap(({ values }) => values),
    );
  }

  /** Whether it is always a multiple of this power of two. */
  isMultipleOf(powerOfTwo: bigint): boolean {
    return this.offset % powerOfTwo === 0n && this.terms.every(({ factor }) => factor % powerOfTwo === 0n);
  }

  equals(other: Expression): boolean {
    return this.offset === other.offset && this.termsKey === other.termsKey;
  }

  private like(other: Expression | bigint): Expression {
    return typeof other === 'bigint' ? Expression.constant(this.bits, other) : other;
  }

  private withTerms(offset: bigint, terms: readonly Term[]): Expression {
    const merged = new Map<string, Term>();
    for (const { atom, factor } of terms) {
      merged.set(atom.key, { atom, factor: BigInt.asIntN(this.bits, factor + (merged.get(atom.key)?.factor ?? 0n)) });
    }
    return new Expression(
      this.bits,
      offset,
      [...merged.values()].filter(({ factor }) => factor !== 0n),
    );
  }

  plus(other: Expression | bigint): Expression {
    const { offset, terms } = this.like(other);
    return this.withTerms(this.offset + offset, [...this.terms, ...terms]);
  }

  minus(other: Expression | bigint): Expression {
    return this.plus(this.like(other).times(-1n));
  }

  times(other: Expression | bigint): Expression {
    const multiplier = this.like(other);
    const scale = multiplier.signed;
    if (scale !== undefined) {
      return this.withTerms(
        this.offset * scale,
        this.terms.map(({ atom, factor }) => ({ atom, factor: factor * scale })),
      );
    }
    if (this.terms.length === 0) return multiplier.times(this);
    if (this.terms.length * multiplier.terms.length > 4)
      return Expression.operation('mul', this.bits, this, multiplier);
    // Multiplying out lets (i + 1) * n and i * n differ by n.
    let product = this.times(multiplier.offset).plus(multiplier.minus(multiplier.offset).times(this.offset));
    for (const left of this.terms) {
      for (const right of multiplier.terms) {
        const atoms = Expression.operation(
          'mul',
          this.bits,
          Expression.ofAtom(left.atom),
          Expression.ofAtom(right.atom),
        );
        product = product.plus(atoms.times(left.factor * right.factor));
      }
    }
    return product;
  }

  /** Unsigned, rounding down. The divisor is positive. */
  dividedBy(divisor: bigint): Expression {
    if (divisor === 1n) return this;
    if (this.terms.length === 0) return this.like(this.offset / divisor);
    if (isPowerOfTwo(divisor) && this.isMultipleOf(divisor)) {
      // (d * (x / d) + m) / d = (x + m) / d where d divides m, wrapping or not.
      for (const { atom, factor } of this.terms) {
        if (atom.kind !== 'udiv' || factor !== divisor || atom.operands[1].unsigned !== divisor) continue;
        return this.minus(Expression.ofAtom(atom).times(divisor)).plus(atom.operands[0]).dividedBy(divisor);
      }
    }
    return Expression.operation('udiv', this.bits, this, this.like(divisor));
  }

  extreme(kind: Extreme, other: Expression | bigint): Expression {
    const second = this.like(other);
    if (this.equals(second)) return this;
    const view = kind.startsWith('s') ? 'signed' : 'unsigned';
    const [left, right] = [this[view], second[view]];
    if (left === undefined || right === undefined) return Expression.operation(kind, this.bits, this, second);
    return left < right === kind.endsWith('min') ? this : second;
  }

  /** The same value, but never poison. */
  frozen(): Expression {
    const add = (sum: Expression, { atom, factor }: Term): Expression =>
      sum.plus(Expression.operation('freeze', this.bits, Expression.ofAtom(atom)).times(factor));
    return this.terms.reduce(add, Expression.constant(this.bits, this.offset));
  }

  /** Truncates, or extends in the given way. */
  resize(bits: number, signed = false): Expression {
    if (bits === this.bits) return this;
    if (bits < this.bits) {
      const add = (sum: Expression, { atom, factor }: Term): Expression =>
        sum.plus(Expression.truncate(atom, bits).times(factor));
      return this.terms.reduce(add, Expression.constant(bits, this.offset));
    }
    const value = signed ? this.signed : this.unsigned;
    if (value !== undefined) return Expression.constant(bits, value);
    const { atom } = this;
    if (atom?.kind === 'zext' || (atom?.kind === 'sext' && signed))
      return atom.operands[0].resize(bits, atom.kind === 'sext');
    return Expression.operation(signed ? 'sext' : 'zext', bits, this);
  }

  private static truncate(atom: Atom, bits: number): Expression {
    if (atom.kind === 'zext' || atom.kind === 'sext' || atom.kind === 'trunc') {
      return atom.operands[0].resize(bits, atom.kind === 'sext');
    }
    return Expression.operation('trunc', bits, Expression.ofAtom(atom));
  }
}

export function isPowerOfTwo(value: bigint): boolean {
  return value > 0n && (value & (value - 1n)) === 0n;
}

export function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}
