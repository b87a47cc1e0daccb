/** How integers and pointers change from one iteration of a loop to the next. */
import {
  type Analyses,
  type BasicBlock,
  BinaryInst,
  CallInst,
  CastInst,
  CompareInst,
  ConstantExpression,
  ConstantInt,
  type DataLayout,
  ExtractValueInst,
  Flag,
  GetElementPtrInst,
  Instruction,
  type IntegerPredicate,
  inversePredicate,
  memberType,
  PhiInst,
  SelectInst,
  type Type,
  type Value,
} from '@defuse/ir';
import { type DominatorTree, dominatorTree } from '../dominators';
import { valueFacts } from '../value-facts';
import { type Comparison, EntryFacts, fullInterval } from './entry-facts';
import { Expression, type Extreme, isPowerOfTwo } from './expression';
import type { EntryGuard, Loop } from './loop';

/** `start + iteration * step` stays within the signed or the unsigned range for as long as the loop runs. */
export interface NoWrap {
  readonly start: Expression;
  readonly step: bigint;
  readonly signed: boolean;
}

/** In iteration k, counted from 0, the value is `base + start + k * step`, or else it is poison. */
export interface Evolution {
  /** Only a pointer has one. Its `start` and `step` are in bytes. */
  readonly base?: Value;
  readonly start: Expression;
  readonly step: Expression;
  /** False where `base` or `start` holds a value that itself changes in the loop. */
  readonly isAffine: boolean;
  /** What must be proved or checked before this is relied on. */
  readonly assumptions: readonly NoWrap[];
}

export function isInvariant({ isAffine, step }: Evolution): boolean {
  return isAffine && step.isZero;
}

/** The first value as an integer: for a pointer, its address. */
export function firstValue({ base, start }: Evolution): Expression {
  return base ? Expression.ofValue(base, start.bits).plus(start) : start;
}

function invariant(start: Expression): Evolution {
  return { start, step: Expression.constant(start.bits, 0), isAffine: true, assumptions: [] };
}

function combine(start: Expression, step: Expression, ...sources: Evolution[]): Evolution {
  const assumptions = [...new Set(sources.flatMap((source) => source.assumptions))];
  return { base: sources[0].base, start, step, isAffine: sources.every((source) => source.isAffine), assumptions };
}

function sum(left: Evolution, right: Evolution): Evolution {
  return combine(left.start.plus(right.start), left.step.plus(right.step), left, right);
}

function scale(source: Evolution, factor: bigint): Evolution {
  return combine(source.start.times(factor), source.step.times(factor), source);
}

function product(left: Evolution, right: Evolution): Evolution | undefined {
  if (!isInvariant(right)) return isInvariant(left) ? product(right, left) : undefined;
  return combine(left.start.times(right.start), left.step.times(right.start), left, right);
}

/** Applies an operation that is not linear, which only an invariant survives. */
function whenInvariant(
  operate: (...starts: Expression[]) => Expression,
  ...sources: Evolution[]
): Evolution | undefined {
  if (!sources.every((source) => isInvariant(source) && source.assumptions.length === 0)) return undefined;
  return invariant(operate(...sources.map(({ start }) => start)));
}

/** The width and the kind of extension under which a value is being read. */
interface View {
  readonly bits: number;
  readonly signed: boolean;
}

/** The limits on recursion and on the size of a description, beyond which a value is left opaque. */
const deepest = 48;
const mostAtoms = 100;
const mostGuards = 24;

export class LoopEvolution {
  readonly facts: EntryFacts;
  /** Dominance within one iteration. */
  readonly bodyTree: DominatorTree;
  readonly latch: BasicBlock;
  readonly entering: BasicBlock;
  readonly layout: DataLayout;
  private readonly results = new Map<Value, Map<string, Evolution>>();
  private readonly open = new Set<Value>();
  private positions: Map<Instruction, number> | undefined;

  /** The loop must have one entering block and one latch. */
  constructor(
    readonly loop: Loop,
    readonly analyses: Analyses,
  ) {
    this.bodyTree = loop.dominators();
    this.latch = loop.latch!;
    this.entering = loop.entering!;
    this.layout = loop.header.parent!.module.dataLayout;
    this.facts = new EntryFacts((value, bits) => {
      if (value.type.kind !== 'integer') return fullInterval(bits, false);
      const point = loop.contains(value) ? undefined : loop.header.first;
      const { unsignedMin, unsignedMax, signedMin, signedMax } = analyses.get(valueFacts).range(value, point);
      return unsignedMax - unsignedMin <= signedMax - signedMin
        ? { low: unsignedMin, high: unsignedMax }
        : { low: signedMin, high: signedMax };
    });
    const guards: EntryGuard[] = [];
    for (let guard = loop.guard; guard && guards.length < mostGuards; guard = guard.earlier) guards.push(guard);
    for (const { branch, holds } of guards.reverse()) this.assume(branch.condition!, holds);
  }

  /** That of the whole function. */
  get tree(): DominatorTree {
    return this.analyses.get(dominatorTree);
  }

  /** Whether `of` can describe values of this type. */
  describes(type: Type): boolean {
    if (type.kind !== 'pointer') return type.kind === 'integer';
    const { layout } = this;
    return !layout.isNonIntegral(type.addressSpace) && layout.pointerBits(type.addressSpace) === this.bitsOf(type);
  }

  /** Whether the block runs in every iteration that reaches the latch. */
  runsAlways(block: BasicBlock): boolean {
    return this.bodyTree.blockDominates(block, this.latch);
  }

  /** Instructions of the loop, in the order of `loop.instructions`. */
  inOrder<Kind extends Instruction>(instructions: Iterable<Kind>): Kind[] {
    const positions = (this.positions ??= new Map(this.loop.instructions.map((one, position) => [one, position])));
    return [...instructions].sort((first, second) => positions.get(first)! - positions.get(second)!);
  }

  /** The value must be an integer or a pointer. */
  of(value: Value): Evolution {
    return this.read(value, { bits: this.bitsOf(value.type), signed: false });
  }

  /** The evolution of an integer after it is extended or truncated. */
  read(value: Value, view: View): Evolution {
    const ownBits = this.bitsOf(value.type);
    const key = view.bits > ownBits ? `${view.bits}${view.signed}` : `${view.bits}`;
    let results = this.results.get(value);
    if (!results) this.results.set(value, (results = new Map()));
    let result = results.get(key);
    if (result) return result;
    if (view.bits < ownBits) return this.resize(this.of(value), view)!;
    if (this.open.has(value) || this.open.size > deepest) return this.opaque(value, view);
    this.open.add(value);
    result = view.bits === ownBits ? this.describe(value, ownBits) : this.distribute(value, view);
    this.open.delete(value);
    if (view.bits > ownBits) result ??= this.resize(this.of(value), view);
    if (!result || result.start.size + result.step.size > mostAtoms) result = this.opaque(value, view);
    results.set(key, result);
    return result;
  }

  private bitsOf(type: Type): number {
    return type.kind === 'pointer' ? this.layout.indexType(type.addressSpace).bits : this.layout.sizeInBits(type);
  }

  private opaque(value: Value, { bits, signed }: View): Evolution {
    const isAffine = !this.loop.contains(value);
    if (value.type.kind === 'pointer') return { ...invariant(Expression.constant(bits, 0)), base: value, isAffine };
    return { ...invariant(Expression.ofValue(value, this.bitsOf(value.type)).resize(bits, signed)), isAffine };
  }

  private resize(source: Evolution, { bits, signed }: View): Evolution | undefined {
    const start = source.start.resize(bits, signed);
    if (bits <= source.start.bits || source.step.isZero) return combine(start, source.step.resize(bits), source);
    const step = source.step.signed;
    if (!source.isAffine || step === undefined) return undefined;
    const assumptions = [...source.assumptions, { start: source.start, step, signed }];
    return { start, step: Expression.constant(bits, step), isAffine: true, assumptions };
  }

  /** Moves an extension inside an operation whose flags say that it does not wrap. */
  private distribute(value: Value, view: View): Evolution | undefined {
    if (value instanceof PhiInst) return this.phi(value, view);
    if (value instanceof BinaryInst) return this.arithmetic(value, view);
    if (!(value instanceof CastInst)) return undefined;
    if (value.opcode === 'zext') return this.zeroExtension(value, view.bits);
    const keepsValue =
      value.opcode === 'trunc'
        ? value.hasFlags(view.signed ? Flag.nsw : Flag.nuw)
        : value.opcode === 'sext' && view.signed;
    return keepsValue ? this.read(value.source, view) : undefined;
  }

  private zeroExtension(cast: CastInst, bits: number): Evolution {
    const unsigned = this.read(cast.source, { bits, signed: false });
    if (!cast.hasFlags(Flag.nneg) || (unsigned.isAffine && unsigned.assumptions.length === 0)) return unsigned;
    return this.read(cast.source, { bits, signed: true });
  }

  private describe(value: Value, bits: number): Evolution | undefined {
    const view = { bits, signed: false };
    if (value instanceof ConstantInt) return invariant(Expression.constant(bits, value.value));
    if (value instanceof PhiInst) return this.phi(value, view);
    if (value instanceof BinaryInst) return this.arithmetic(value, view) ?? this.bitwise(value, bits);
    if (value instanceof GetElementPtrInst)
      return this.elementPointer(value.sourceType, this.of(value.pointer), value.indices);
    if (value instanceof ConstantExpression && value.opcode === 'getelementptr') {
      return this.elementPointer(value.details.sourceType!, this.of(value.operands[0]), value.operands.slice(1));
    }
    if (value instanceof CastInst) return this.cast(value, bits);
    if (value instanceof SelectInst) return this.selectedExtreme(value);
    if (value instanceof CallInst) return this.call(value);
    if (value instanceof ExtractValueInst && value.aggregate instanceof CallInst && value.indices[0] === 0) {
      if (value.aggregate.isIntrinsic('llvm.test.start.loop.iterations')) return this.of(value.aggregate.args[0]);
    }
    return undefined;
  }

  private cast(cast: CastInst, bits: number): Evolution | undefined {
    const { opcode, source } = cast;
    if (!this.describes(source.type)) return undefined;
    if (opcode === 'zext') return this.zeroExtension(cast, bits);
    if (opcode === 'sext' || opcode === 'trunc') return this.read(source, { bits, signed: true });
    if (opcode === 'bitcast') return this.of(source);
    if (opcode !== 'ptrtoint') return undefined;
    const pointer = this.of(source);
    return this.resize({ ...pointer, base: undefined, start: firstValue(pointer) }, { bits, signed: false });
  }

  /** Whether the operation gives the same result on operands that were extended first. */
  private commutesWith(operation: Instruction, view: View): boolean {
    return view.bits === this.bitsOf(operation.type) || operation.hasFlags(view.signed ? Flag.nsw : Flag.nuw);
  }

  private arithmetic(operation: BinaryInst, view: View): Evolution | undefined {
    const { opcode, left, right } = operation;
    const mask = (opcode === 'or' || opcode === 'xor') && right instanceof ConstantInt ? right.value : undefined;
    if (operation.hasFlags(Flag.disjoint) || (mask !== undefined && this.lacksBits(left, mask))) {
      return sum(this.read(left, view), this.read(right, view));
    }
    // x ^ c = c - x, where c has all the bits that x may have.
    if (opcode === 'xor' && mask !== undefined && this.lacksBits(left, BigInt.asUintN(this.bitsOf(left.type), ~mask))) {
      return sum(scale(this.read(left, view), -1n), this.read(right, view));
    }
    if (!this.commutesWith(operation, view)) return undefined;
    if (opcode === 'add') return sum(this.read(left, view), this.read(right, view));
    if (opcode === 'sub') return sum(this.read(left, view), scale(this.read(right, view), -1n));
    if (opcode === 'mul') return product(this.read(left, view), this.read(right, view));
    const shift = opcode === 'shl' ? shiftOf(operation) : undefined;
    return shift === undefined ? undefined : scale(this.read(left, view), 1n << BigInt(shift));
  }

  private lacksBits(value: Value, mask: bigint): boolean {
    if (mask === 0n) return true;
    const { start, step, assumptions } = this.of(value);
    const above = 1n << BigInt(mask.toString(2).length);
    return assumptions.length === 0 && start.isMultipleOf(above) && step.isMultipleOf(above);
  }

  private bitwise(operation: BinaryInst, bits: number): Evolution | undefined {
    const { opcode, left, right } = operation;
    if (!(right instanceof ConstantInt) || right.value === 0n) return undefined;
    const shift = shiftOf(operation);
    if (opcode === 'udiv') return whenInvariant((start) => start.dividedBy(right.value), this.of(left));
    if (opcode === 'urem')
      return whenInvariant((start) => start.minus(start.dividedBy(right.value).times(right.value)), this.of(left));
    if (opcode === 'lshr' && shift)
      return whenInvariant((start) => start.dividedBy(1n << BigInt(shift)), this.of(left));
    if (opcode === 'ashr' && shift && left instanceof BinaryInst && left.opcode === 'shl' && left.right === right) {
      return this.resize(this.read(left.left, { bits: bits - shift, signed: true }), { bits, signed: true });
    }
    if (opcode !== 'and') return undefined;
    const lowest = right.value & -right.value;
    if (!isPowerOfTwo(right.value + lowest)) return undefined;
    const kept = right.value.toString(2).length;
    const source = this.of(left);
    // A mask of 32 bits or more is a narrow counter in disguise. A shorter one is meant to wrap.
    if (!isInvariant(source)) {
      return lowest === 1n && kept >= 32
        ? this.resize(this.read(left, { bits: kept, signed: false }), { bits, signed: false })
        : undefined;
    }
    return whenInvariant((start) => {
      const fits = this.facts.range(start).high < 1n << BigInt(kept);
      return (fits ? start : start.resize(kept).resize(bits)).dividedBy(lowest).times(lowest);
    }, source);
  }

  private elementPointer(sourceType: Type, pointer: Evolution, indices: readonly Value[]): Evolution | undefined {
    const { bits } = pointer.start;
    let type = sourceType;
    for (const [position, index] of indices.entries()) {
      if (position > 0 && type.kind === 'struct') {
        const field = Number((index as ConstantInt).value);
        pointer = sum(pointer, invariant(Expression.constant(bits, this.layout.fieldOffset(type, field))));
        type = type.fields[field];
        continue;
      }
      if (position > 0) type = memberType(type, 0)!;
      if (isScalable(type)) return undefined;
      pointer = sum(pointer, scale(this.read(index, { bits, signed: true }), BigInt(this.layout.allocSize(type))));
    }
    return pointer;
  }

  private call(call: CallInst): Evolution | undefined {
    const name = call.intrinsicName ?? '';
    const [first, second] = call.args;
    if (name === 'llvm.start.loop.iterations') return this.of(first);
    if (name === 'llvm.loop.decrement.reg') return sum(this.of(first), scale(this.of(second), -1n));
    if (!/^llvm\.[su](min|max)$/.test(name)) return undefined;
    return whenInvariant(
      (left, right) => left.extreme(name.slice(5) as Extreme, right),
      this.of(first),
      this.of(second),
    );
  }

  private selectedExtreme({ condition, whenTrue, whenFalse, type }: SelectInst): Evolution | undefined {
    if (!(condition instanceof CompareInst) || type.kind !== 'integer') return undefined;
    const { predicate, left, right } = condition;
    if (left !== whenTrue || right !== whenFalse || predicate.length < 3) return undefined;
    const kind = `${predicate[0]}${predicate[1] === 'l' ? 'min' : 'max'}` as Extreme;
    return whenInvariant((first, second) => first.extreme(kind, second), this.of(left), this.of(right));
  }

  private phi(phi: PhiInst, view: View): Evolution | undefined {
    const { loop } = this;
    if (!loop.contains(phi)) return undefined;
    if (phi.parent !== loop.header) {
      return loop.children.length === 0 ? agreed(phi.operands.map((operand) => this.read(operand, view))) : undefined;
    }
    const first = this.read(phi.incomingFor(this.entering)!, view);
    const next = phi.incomingFor(this.latch)!;
    const step = this.increment(next, phi, view, { left: deepest });
    // The first value does not depend on the step, so zero times a poison step must not be poison.
    if (step) return isInvariant(step) ? combine(first.start, step.start.frozen(), first, step) : undefined;
    // A phi that lags an induction is one too, if it starts one step before it.
    const ahead = view.bits === this.bitsOf(phi.type) || next instanceof PhiInst ? this.read(next, view) : undefined;
    const lags = ahead?.isAffine && ahead.base === first.base && first.start.plus(ahead.step).equals(ahead.start);
    return lags ? combine(first.start, ahead.step, first, ahead) : undefined;
  }

  /** `value - phi`, where the value is the phi with some terms added. */
  private increment(value: Value, phi: PhiInst, view: View, budget: { left: number }): Evolution | undefined {
    if (value === phi) return invariant(Expression.constant(view.bits, 0));
    if (!(value instanceof Instruction) || !this.loop.contains(value) || budget.left-- <= 0) return undefined;
    const [first, second] = value.operands;
    const upTo = (operand: Value): Evolution | undefined => this.increment(operand, phi, view, budget);
    const plus = (operand: Value, term: Value, sign: bigint): Evolution | undefined => {
      const before = upTo(operand);
      return before && sum(before, scale(this.read(term, view), sign));
    };
    if (value instanceof PhiInst)
      return value.parent === this.loop.header ? undefined : agreed(value.operands.map(upTo));
    if (value instanceof GetElementPtrInst) {
      const before = upTo(value.pointer);
      return before && this.elementPointer(value.sourceType, before, value.indices);
    }
    if (value.opcode === 'bitcast') return first.type.kind === 'pointer' ? upTo(first) : undefined;
    if (!this.commutesWith(value, view)) return undefined;
    if (value.opcode === 'add') return plus(first, second, 1n) ?? plus(second, first, 1n);
    const subtracts =
      value.opcode === 'sub' || (value instanceof CallInst && value.isIntrinsic('llvm.loop.decrement.reg'));
    return subtracts ? plus(first, second, -1n) : undefined;
  }

  private assume(condition: Value, holds: boolean): void {
    for (const part of conjuncts(condition, holds)) {
      const sides = this.comparison(part, holds);
      if (sides) this.facts.assume(sides);
    }
  }

  private comparison(condition: Value, holds: boolean): Comparison | undefined {
    if (condition instanceof ExtractValueInst && condition.aggregate instanceof CallInst) {
      if (!holds || !condition.aggregate.isIntrinsic('llvm.test.start.loop.iterations')) return undefined;
      const { start } = this.of(condition.aggregate.args[0]);
      return { predicate: 'ne', left: start, right: Expression.constant(start.bits, 0) };
    }
    if (!(condition instanceof CompareInst) || !this.describes(condition.left.type)) return undefined;
    const [left, right] = condition.operands.map((operand) => firstValue(this.of(operand)));
    return { predicate: predicateWhen(condition, holds), left, right };
  }
}

export function predicateWhen(compare: CompareInst, holds: boolean): IntegerPredicate {
  return (holds ? compare.predicate : inversePredicate('icmp', compare.predicate)) as IntegerPredicate;
}

/** The conditions that are all `holds` exactly when this one is. */
export function conjuncts(condition: Value, holds: boolean, depth = 0): Value[] {
  let parts: readonly Value[] | undefined;
  if (condition instanceof BinaryInst && condition.opcode === (holds ? 'and' : 'or')) parts = condition.operands;
  if (condition instanceof SelectInst) {
    const [other, fixed] = holds
      ? [condition.whenTrue, condition.whenFalse]
      : [condition.whenFalse, condition.whenTrue];
    if (fixed instanceof ConstantInt && fixed.isZero === holds) parts = [condition.condition, other];
  }
  return parts && depth < 4 ? parts.flatMap((part) => conjuncts(part, holds, depth + 1)) : [condition];
}

function agreed(alternatives: (Evolution | undefined)[]): Evolution | undefined {
  const [first] = alternatives;
  const agrees = (other: Evolution | undefined): boolean =>
    other?.isAffine === true &&
    other.base === first!.base &&
    other.start.equals(first!.start) &&
    other.step.equals(first!.step);
  return first && alternatives.every(agrees)
    ? combine(first.start, first.step, ...(alternatives as Evolution[]))
    : undefined;
}

function shiftOf({ right }: BinaryInst): number | undefined {
  return right instanceof ConstantInt && right.value < right.type.bits ? Number(right.value) : undefined;
}

function isScalable(type: Type): boolean {
  if (type.kind === 'struct') return type.fields.some(isScalable);
  return type.kind === 'array' ? isScalable(type.element) : type.kind === 'vector' && type.scalable;
}
