/**
 * One copy of the vector body. With interleaving, each copy is written whole before the next, so only the iterations
 * within one vector are reordered and the interleave count has no bearing on dependences.
 */
import type { Evolution } from '@defuse/analysis';
import {
  BinaryInst,
  CallInst,
  CastInst,
  CompareInst,
  constantBool,
  constantFloat,
  ConstantFloat,
  constantInt,
  fastMathFlags,
  Flag,
  GetElementPtrInst,
  type Instruction,
  PhiInst,
  poison,
  SelectInst,
  UnaryInst,
  type Value,
} from '@defuse/ir';
import type { CarriedValue } from '../legality/header-phis';
import { isFlagArgument } from '../legality/operations';
import type { Selection } from '../legality/selections';
import { type Guard, isMemoryRecipe, type Recipe } from '../plan/plan';
import type { Frame } from './frame';
import { Masks } from './masks';
import type { MemoryWriter } from './memory';
import { writeStamps } from './selections';
import type { SharedValues } from './shared-values';
import { initialTotals, stepPastNaNs } from './totals';

export class BodyCopy {
  readonly masks: Masks;
  /** By the phi of each reduction: its lanes' totals after this copy, or the whole of a scalar sum. */
  readonly totals = new Map<Value, Value>();
  readonly stamps = new Map<Selection, PhiInst>();
  /** Until it has, a load gives the same value if it is repeated. */
  hasStored = false;
  private readonly vectors = new Map<Value, Value>();
  private readonly scalars = new Map<Value, Value[]>();

  /** `firstLane` counts the lanes of the copies before this one. */
  constructor(
    private readonly frame: Frame,
    readonly shared: SharedValues,
    readonly firstLane: number,
  ) {
    const { builder, index } = frame;
    const own = firstLane === 0 ? index : builder.add(index, constantInt(index.type, firstLane));
    this.masks = new Masks(frame, own, (value) => this.vectorOf(value));
  }

  /** Writes the recipes that a search's exits are computed from, or else all the others. */
  write(memory: MemoryWriter, isAhead: boolean): void {
    const { builder, plan } = this.frame;
    for (const [instruction, recipe] of plan.recipes) {
      if ((plan.legal.search?.ahead.has(instruction) ?? false) !== isAhead) continue;
      builder.debugLocation = instruction.debugLocation;
      if (isMemoryRecipe(recipe)) memory.write(recipe, this);
      else if (recipe.kind === 'replicate') this.replicate(instruction);
      else this.define(instruction, this.compute(instruction, recipe));
      this.hasStored ||= instruction.opcode === 'store';
    }
  }

  /** Passes the lanes of reductions and selections on to the next trip. */
  finish(): void {
    const { builder, lanes, plan, latch } = this.frame;
    for (const { kind, phi, start, next } of plan.legal.carried.values()) {
      if ((kind !== 'reduction' && kind !== 'selection') || !plan.recipes.has(phi)) continue;
      const [before, after, { active }] = [this.vectorOf(phi), this.vectorOf(next), this.masks];
      let totals = active ? builder.select(active, after, before) : after;
      if (before instanceof PhiInst) before.addIncoming(totals, latch);
      const isCount = plan.recipes.get(next as Instruction)?.kind === 'count';
      if (plan.scalarSums.has(phi))
        totals = this.addToSum(phi, start, isCount ? totals : lanes.reduce(builder, 'add', totals));
      this.totals.set(phi, totals);
    }
    for (const selection of new Set(plan.legal.selections.values()))
      this.stamps.set(selection, writeStamps(this.frame, this, selection));
  }

  private addToSum(phi: PhiInst, start: Value, addend: Value): Value {
    const { builder } = this.frame;
    let sum = start;
    this.shared.carry(
      phi,
      'sum',
      () => start,
      (earlier) => (sum = builder.add(earlier, addend, 'sum.next')),
    );
    return sum;
  }

  define(value: Value, vector: Value): void {
    this.vectors.set(value, vector);
  }

  defineLanes(value: Value, scalars: Value[]): void {
    this.scalars.set(value, scalars);
    this.define(value, this.frame.lanes.pack(this.frame.builder, scalars));
  }

  vectorOf(value: Value): Value {
    return this.frame.plan.legal.loop.contains(value) ? this.vectors.get(value)! : this.shared.splat(value);
  }

  laneOf(value: Value, lane: number): Value {
    const { builder, lanes, plan } = this.frame;
    if (!plan.legal.loop.contains(value)) return value;
    if (!this.scalars.has(value)) this.scalars.set(value, []);
    return (this.scalars.get(value)![lane] ??= lanes.extract(builder, this.vectorOf(value), lane));
  }

  private replicate(call: Instruction): void {
    const { builder, lanes } = this.frame;
    this.defineLanes(
      call,
      lanes.numbers.map((lane) => builder.insert(call.clone((operand) => this.laneOf(operand, lane)))),
    );
  }

  private compute(
    instruction: Instruction,
    recipe: Exclude<Recipe, { access: unknown } | { kind: 'replicate' }>,
  ): Value {
    const { builder, before, lanes } = this.frame;
    switch (recipe.kind) {
      case 'induction':
        return this.induction(instruction, recipe.evolution);
      case 'float-induction':
        return this.floatInduction(recipe);
      case 'reduction':
        if (this.frame.plan.scalarSums.has(instruction)) return constantInt(lanes.typeOf(instruction.type), 0);
        return this.shared.phi(
          initialTotals(
            before,
            lanes,
            recipe.reduction,
            this.frame.numericStarts.get(recipe.reduction.phi) ?? recipe.start,
            this.firstLane === 0,
          ),
          'vec.phi',
        );
      case 'selection':
        return this.shared.phi(this.shared.splat(recipe.start), 'vec.kept');
      case 'count': {
        const bits = lanes.bitsOf(builder, this.vectorOf(recipe.condition));
        return builder.zextOrTrunc(builder.intrinsic('llvm.ctpop', [bits.type], bits.type, [bits]), instruction.type);
      }
      case 'recurrence': {
        const [last, next] = [lanes.width - 1, this.vectorOf(recipe.next)];
        const initial = (): Value => lanes.insert(before, poison(next.type), recipe.start, last, 'vector.recur.init');
        const earlier = this.shared.carry(instruction, 'vector.recur', initial, () => next);
        return lanes.width === 1
          ? earlier
          : builder.shuffle(
              earlier,
              next,
              lanes.numbers.map((lane) => last + lane),
            );
      }
      case 'blend': {
        const [first, ...others] = recipe.choices;
        let blended = this.chosen(instruction, first.value);
        for (const { value, path } of others) {
          blended = builder.select(this.masks.ofPath(path), this.chosen(instruction, value), blended, 'predphi');
        }
        return blended;
      }
      case 'widen':
        return this.widen(instruction, recipe.guard);
    }
  }

  /** An alternative of a select or a phi. In an `any` reduction, the replacement is recorded as a flag. */
  private chosen(user: Instruction, value: Value): Value {
    const isReplacement = this.frame.plan.legal.reductions.get(user)?.replacement === value;
    return this.vectorOf(isReplacement ? constantBool(true) : value);
  }

  private induction(owner: Instruction, { base, start, step }: Evolution): Value {
    const { builder, lanes, expander } = this.frame;
    const stride = this.shared.splat(expander.expand(step.times(BigInt(lanes.width))));
    const initial = (): Value => this.shared.multiplesOf(step, start);
    const values = this.shared.carry(owner, 'vec.ind', initial, (current) =>
      builder.add(current, stride, 'vec.ind.next'),
    );
    return base ? lanes.offsetPointer(builder, base, values, lanes.typeOf(owner.type), 'next.gep') : values;
  }

  private floatInduction({ phi, start, step, update }: CarriedValue & { kind: 'float-induction' }): Value {
    const { builder, before, lanes } = this.frame;
    const flags = update.flags & ~(Flag.nnan | Flag.ninf);
    const steps = this.shared.splat(step);
    const initial = (): Value => {
      const offsets = before.binary(
        'fmul',
        lanes.constant((lane) => constantFloat(phi.type, lane)),
        steps,
        flags,
      );
      // The first lane is the start itself, even where zero times the step is not a number.
      return lanes.insert(
        before,
        before.binary(update.opcode, this.shared.splat(start), offsets, flags),
        start,
        0,
        'induction',
      );
    };
    const stride = before.binary('fmul', this.shared.splat(constantFloat(phi.type, lanes.width)), steps, flags);
    return this.shared.carry(phi, 'vec.ind', initial, (current) =>
      builder.binary(update.opcode, current, stride, flags, 'vec.ind.next'),
    );
  }

  private widen(instruction: Instruction, guard: Guard | undefined): Value {
    const { builder, plan } = this.frame;
    if (instruction instanceof GetElementPtrInst) return this.widenAddress(instruction);
    const wide = builder.insert(this.wideOperation(instruction, guard));
    wide.name = instruction.name;
    wide.setMetadata('fpmath', instruction.getMetadata('fpmath'));
    // A lane's own total may wrap where the scalar one did not, and its own key may have another sign.
    const reduction = plan.legal.reductions.get(instruction);
    const isPerLane = reduction !== undefined || plan.legal.selections.has(instruction);
    wide.flags =
      instruction.flags & (!isPerLane ? ~0 : reduction?.kind === 'any' || reduction?.skipsNaNs ? 0 : fastMathFlags);
    return wide;
  }

  private wideOperation(instruction: Instruction, guard: Guard | undefined): Instruction {
    const { builder, lanes, plan } = this.frame;
    const type = lanes.typeOf(instruction.type);
    const reduction = plan.legal.reductions.get(instruction);
    if (instruction instanceof CallInst && reduction?.skipsNaNs) {
      const [total, value] = reduction.chain.has(instruction.args[0])
        ? instruction.args
        : instruction.args.toReversed();
      const { start } = plan.legal.carried.get(reduction.phi)!;
      const isNumber =
        this.frame.numericStarts.has(reduction.phi) || (start instanceof ConstantFloat && !Number.isNaN(start.value));
      return stepPastNaNs(builder, reduction, isNumber, this.vectorOf(total), this.vectorOf(value));
    }
    if (instruction instanceof CallInst) {
      const args = instruction.args.map((arg, index) =>
        isFlagArgument(instruction, index) ? arg : this.vectorOf(arg),
      );
      const overloads = instruction.intrinsicName!.startsWith('llvm.fpto') ? [type, args[0].type] : [type];
      return builder.intrinsic(instruction.intrinsicName!, overloads, type, args);
    }
    if (instruction instanceof SelectInst) {
      const { condition, whenTrue, whenFalse } = instruction;
      return new SelectInst(
        this.vectorOf(condition),
        this.chosen(instruction, whenTrue),
        this.chosen(instruction, whenFalse),
      );
    }
    const [first, second] = instruction.operands.map((operand) => this.vectorOf(operand));
    if (instruction instanceof BinaryInst) {
      const right = guard
        ? builder.select(this.masks.ofGuard(guard), second, constantInt(type, 1), 'safe.divisor')
        : second;
      return new BinaryInst(instruction.opcode, first, right);
    }
    if (instruction instanceof CompareInst)
      return new CompareInst(instruction.opcode, instruction.predicate, first, second);
    if (instruction instanceof CastInst) return new CastInst(instruction.opcode, first, type);
    return new UnaryInst((instruction as UnaryInst).opcode, first);
  }

  private widenAddress(address: GetElementPtrInst): Value {
    const { builder, lanes, plan } = this.frame;
    const [pointer, ...indices] = address.operands.map((operand) =>
      plan.legal.loop.contains(operand) ? this.vectorOf(operand) : operand,
    );
    const wide = builder.gep(address.sourceType, pointer, indices, address.flags, address.name);
    return wide.type.kind === 'vector' ? wide : lanes.splat(builder, wide);
  }
}
