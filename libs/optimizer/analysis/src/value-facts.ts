import {
  Argument,
  type AttributeSet,
  BinaryInst,
  CallInst,
  CastInst,
  CompareInst,
  Constant,
  ConstantInt,
  distinctLanes,
  defineAnalysis,
  Flag,
  Instruction,
  type IntegerPredicate,
  inversePredicate,
  PhiInst,
  PoisonValue,
  primitiveBits,
  SelectInst,
  swappedPredicate,
  type Value,
} from '@defuse/ir';
import { type AssumptionCache, assumptions, operandOfNot } from './assumptions';
import {
  both,
  constantOf,
  either,
  factsOf,
  factsOfBinary,
  factsOfComparison,
  factsOfConstant,
  factsOfInterval,
  factsOfMinMax,
  factsOfResize,
  type IntegerFacts,
  type IntegerRange,
  type KnownBits,
} from './integer-facts';
import { cannotBePoison, cannotBeUndefOrPoison } from './poison';

const depthLimit = 6;
const phiOperandLimit = 4;

/** How many operations may lie between a value and the comparison that an assume makes of it. */
const stepsBack = 2;

/** Whether `result` is computed from `value`, in a way that passes poison on. */
function spreadsTo(value: Value, result: Value, steps: number): boolean {
  if (result === value) return true;
  const passesPoison = result instanceof CompareInst || result instanceof BinaryInst || result instanceof CastInst;
  return steps > 0 && passesPoison && result.operands.some((operand) => spreadsTo(value, operand, steps - 1));
}

/** A `range(i32 0, 8)` attribute and each pair of `!range` exclude their upper bound, and may wrap. */
function factsOfHalfOpen(bits: number, low: bigint, end: bigint): IntegerFacts {
  return factsOfInterval(bits, low, low + BigInt.asUintN(bits, end - 1n - low));
}

function declaredFacts(value: Value, bits: number): IntegerFacts | undefined {
  const attributes: AttributeSet | undefined =
    value instanceof Argument ? value.attributes : value instanceof CallInst ? value.resultAttributes : undefined;
  const spelled = /(-?\d+)\s*,\s*(-?\d+)\s*$/.exec(attributes?.get('range')?.value ?? '');
  if (spelled) return factsOfHalfOpen(bits, BigInt(spelled[1]), BigInt(spelled[2]));
  const node = value instanceof Instruction ? value.getMetadata('range') : undefined;
  const pairs: IntegerFacts[] = [];
  for (let index = 0; node && index < node.operands.length; index += 2) {
    const [low, end] = [node.valueAt(index), node.valueAt(index + 1)];
    if (!(low instanceof ConstantInt && end instanceof ConstantInt)) return undefined;
    pairs.push(factsOfHalfOpen(bits, low.value, end.value));
  }
  return pairs.length > 0 ? pairs.reduce(either) : undefined;
}

/**
 * Known bits and ranges of integers, and of all the lanes of an integer vector together. They hold unless the value is
 * poison. With a `point`, the assumptions that are valid there count too. Nothing is remembered between queries.
 */
export class ValueFacts {
  constructor(private readonly assumptionCache: AssumptionCache) {}

  knownBits(value: Value, point?: Instruction): KnownBits {
    return this.factsAbout(value, point, 0);
  }

  range(value: Value, point?: Instruction): IntegerRange {
    return this.factsAbout(value, point, 0);
  }

  /** An assume's condition is not poison, and so neither are the operands of its comparison. */
  cannotBePoison(value: Value, point?: Instruction): boolean {
    if (cannotBePoison(value)) return true;
    if (!point || value.type.kind === 'vector') return false;
    return this.assumptionCache
      .assumesValidAt(value, point)
      .some(
        ({ operands: [condition], bundles }) =>
          spreadsTo(value, condition, stepsBack + 1) ||
          bundles.some(({ tag, inputs }) => tag === 'noundef' && inputs[0] === value),
      );
  }

  private factsAbout(value: Value, point: Instruction | undefined, depth: number): IntegerFacts {
    const { scalar } = value.type;
    if (scalar.kind !== 'integer') throw new TypeError(`bits and ranges are known of integers, not of ${value.type}`);
    const { bits } = scalar;
    if (value instanceof Constant) {
      const lanes = (distinctLanes(value) ?? [value]).filter((lane) => !(lane instanceof PoisonValue));
      if (lanes.length === 0 || !lanes.every((lane) => lane instanceof ConstantInt)) return factsOf(bits);
      return [...new Set(lanes)].map((lane) => factsOfConstant(bits, lane.value)).reduce(either);
    }
    const isOpen = depth < depthLimit;
    let facts =
      (isOpen && value instanceof Instruction && this.factsOfInstruction(value, bits, point, depth + 1)) ||
      factsOf(bits);
    const declared = declaredFacts(value, bits);
    if (declared) facts = both(facts, declared);
    for (const assume of point && isOpen ? this.assumptionCache.assumesValidAt(value, point) : []) {
      facts = both(facts, this.factsOfCondition(assume.operands[0], value, bits));
    }
    return facts;
  }

  private factsOfInstruction(
    value: Instruction,
    bits: number,
    point: Instruction | undefined,
    depth: number,
  ): IntegerFacts | undefined {
    const operand = (index: number): IntegerFacts => this.factsAbout(value.operands[index], point, depth);
    if (value instanceof BinaryInst) {
      const noWrap = { unsigned: value.hasFlags(Flag.nuw), signed: value.hasFlags(Flag.nsw) };
      return factsOfBinary(value.opcode, operand(0), operand(1), noWrap);
    }
    if (value instanceof SelectInst) return either(operand(1), operand(2));
    if (value instanceof PhiInst) {
      if (value.operands.length === 0 || value.operands.length > phiOperandLimit) return undefined;
      // An incoming value may be of an earlier iteration, of which the assumptions at `point` say nothing.
      const shallow = Math.max(depth, depthLimit - 1);
      return value.incoming.map((edge) => this.factsAbout(edge.value, edge.block.last, shallow)).reduce(either);
    }
    if (value instanceof CallInst) {
      const name = value.intrinsicName ?? '';
      if (/^llvm\.[su]m(in|ax)$/.test(name)) return factsOfMinMax(name.slice('llvm.'.length), operand(0), operand(1));
      return /^llvm\.(ctpop|ctlz|cttz)$/.test(name) ? factsOf(bits, { unsignedMax: BigInt(bits) }) : undefined;
    }
    switch (value.opcode) {
      case 'trunc':
      case 'zext':
      case 'sext':
        return factsOfResize(value.opcode, operand(0), bits);
      case 'freeze':
        return cannotBeUndefOrPoison(value.operands[0]) ? operand(0) : undefined;
      case 'extractelement':
        return operand(0);
      case 'insertelement':
      case 'shufflevector': {
        const sources = [0, 1].filter((index) => !(value.operands[index] instanceof PoisonValue));
        return sources.length > 0 ? sources.map(operand).reduce(either) : undefined;
      }
      default:
        return undefined;
    }
  }

  /** What a condition's being true says about `value`. */
  private factsOfCondition(condition: Value, value: Value, bits: number): IntegerFacts {
    const negated = operandOfNot(condition);
    if (value === condition || value === negated) return factsOfConstant(1, value === condition ? 1n : 0n);
    const compare = negated ?? condition;
    if (!(compare instanceof CompareInst) || compare.opcode !== 'icmp' || primitiveBits(compare.left.type) === 0)
      return factsOf(bits);
    const predicate = (negated ? inversePredicate('icmp', compare.predicate) : compare.predicate) as IntegerPredicate;
    const side = spreadsTo(value, compare.left, stepsBack) ? 0 : 1;
    const facts = factsOfComparison(
      side === 0 ? predicate : swappedPredicate(predicate),
      this.shallowFacts(compare.operands[1 - side]),
    );
    return this.factsOfOperand(compare.operands[side], facts, value, stepsBack) ?? factsOf(bits);
  }

  private shallowFacts(value: Value): IntegerFacts {
    return this.factsAbout(value, undefined, depthLimit - 2);
  }

  /** Works back from the facts about `result` to `value`, through at most `steps` operations. */
  private factsOfOperand(result: Value, facts: IntegerFacts, value: Value, steps: number): IntegerFacts | undefined {
    if (result === value) return facts;
    if (steps === 0 || !(result instanceof BinaryInst)) return undefined;
    for (const side of /^(and|or|xor)$/.test(result.opcode) ? [0, 1] : [0]) {
      const undone = undo(result, facts, this.shallowFacts(result.operands[1 - side]));
      const found = undone && this.factsOfOperand(result.operands[side], undone, value, steps - 1);
      if (found) return found;
    }
    return undefined;
  }
}

/** The facts about one operand, from those about the result and the other operand. */
function undo({ opcode }: BinaryInst, result: IntegerFacts, other: IntegerFacts): IntegerFacts | undefined {
  const { bits, zeros, ones } = result;
  const wrapping = { unsigned: false, signed: false };
  if (opcode === 'and') return factsOf(bits, { ones, zeros: zeros & other.ones });
  if (opcode === 'or') return factsOf(bits, { zeros, ones: ones & other.zeros });
  if (opcode === 'xor') return factsOfBinary('xor', result, other, wrapping);
  if (opcode === 'add') return factsOfBinary('sub', result, other, wrapping);
  const amount = constantOf(other);
  if (amount === undefined || amount >= bits) return undefined;
  if (opcode === 'shl') return factsOf(bits, { zeros: zeros >> amount, ones: ones >> amount });
  return opcode === 'lshr' || opcode === 'ashr'
    ? factsOf(bits, { zeros: zeros << amount, ones: ones << amount })
    : undefined;
}

export const valueFacts = defineAnalysis({
  name: 'value-facts',
  dependsOn: 'instructions',
  compute: (_fn, analyses) => new ValueFacts(analyses.get(assumptions)),
});
