import { type Builder, constantInt, integerType, type Value } from '@defuse/ir';
import type { Comparison } from './entry-facts';
import { type Atom, Expression, isPowerOfTwo, magnitude } from './expression';

/** Writes symbolic integers as instructions, each once. Every place that it writes at must dominate the later ones. */
export class Expander {
  private readonly written = new Map<string, Value>();

  constructor(private readonly builder: Builder) {}

  /** The name goes to the last instruction, if one is needed. */
  expand(expression: Expression, name = ''): Value {
    let value = this.written.get(expression.key);
    if (!value) this.written.set(expression.key, (value = this.write(expression, name)));
    return value;
  }

  compare({ predicate, left, right }: Comparison, name = ''): Value {
    return this.builder.icmp(predicate, this.expand(left), this.expand(right), name);
  }

  private write(expression: Expression, name: string): Value {
    const { builder } = this;
    const type = integerType(expression.bits);
    const { terms, offset, atom } = expression;
    if (terms.length === 0) return constantInt(type, offset);
    if (atom) return this.writeAtom(atom, name);
    const last = terms.findLast(({ factor }) => factor < 0n) ?? terms.at(-1)!;
    if (offset !== 0n && terms.some(({ factor }) => factor > 0n)) {
      return builder.add(this.expand(expression.minus(offset)), constantInt(type, offset), name);
    }
    const single = Expression.ofAtom(last.atom);
    const rest = expression.minus(single.times(last.factor));
    if (rest.isZero && last.factor !== -1n)
      return builder.mul(this.expand(single), constantInt(type, last.factor), name);
    if (expression.bits === 1 && rest.isZero) return this.writeAtom(last.atom, name);
    const [left, right] = [this.expand(rest), this.expand(single.times(magnitude(last.factor)))];
    return last.factor < 0n ? builder.sub(left, right, name) : builder.add(left, right, name);
  }

  private writeAtom(atom: Atom, name: string): Value {
    const { builder } = this;
    const type = integerType(atom.bits);
    if (atom.kind === 'value')
      return atom.value.type === type ? atom.value : builder.cast('ptrtoint', atom.value, type, name);
    const [first, second] = atom.operands.map((operand) => this.expand(operand));
    switch (atom.kind) {
      case 'zext':
      case 'sext':
      case 'trunc':
        return builder.cast(atom.kind, first, type, name);
      case 'freeze':
        return builder.freeze(first, name);
      case 'mul':
        return builder.mul(first, second, name);
      case 'udiv': {
        const divisor = atom.operands[1].offset;
        if (!isPowerOfTwo(divisor)) return builder.udiv(first, second, name);
        return builder.lshr(first, constantInt(type, divisor.toString(2).length - 1), name);
      }
      default: {
        const predicate = ({ umin: 'ult', umax: 'ugt', smin: 'slt', smax: 'sgt' } as const)[atom.kind];
        return builder.select(builder.icmp(predicate, first, second), first, second, name);
      }
    }
  }
}
