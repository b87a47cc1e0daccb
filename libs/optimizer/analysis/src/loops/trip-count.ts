/** How many times a loop runs. */
import {
  type BasicBlock,
  BranchInst,
  CallInst,
  CastInst,
  CompareInst,
  Flag,
  GetElementPtrInst,
  type IntegerPredicate,
  PhiInst,
  swappedPredicate,
  type Value,
} from '@defuse/ir';
import { type Comparison, fullInterval } from './entry-facts';
import { conjuncts, firstValue, isInvariant, type LoopEvolution, type NoWrap, predicateWhen } from './evolution';
import { Expression, isPowerOfTwo, magnitude } from './expression';

export interface TripCount {
  /** How often the backedge is taken, unsigned: one less than the trip count, which may not fit in as many bits. */
  readonly backedges: Expression;
  /** What must hold on entry for that to be true. */
  readonly requirements: readonly Comparison[];
}

interface ExitCount {
  readonly backedges: Expression;
  readonly requirements?: readonly Comparison[];
  readonly assumptions?: readonly NoWrap[];
}

/** A way out of the loop whose iteration is not known on entry. */
export interface UncountedExit {
  readonly block: BasicBlock;
  /** One part of a branch's condition. A switch has none. */
  readonly test?: { readonly condition: Value; readonly staysWhen: boolean };
  readonly reason: string;
}

/** The count, or the reason why there is none. A call that does not return may end the loop sooner. */
export function countTrips(evolution: LoopEvolution): TripCount | string {
  const { count, uncounted } = countExits(evolution);
  return uncounted[0]?.reason ?? count ?? 'it has no exit';
}

/** The count of a loop that takes none of its uncounted exits, if it has others. */
export function countExits(evolution: LoopEvolution): { count?: TripCount; uncounted: UncountedExit[] } {
  const tests = evolution.loop.exitingBlocks.flatMap((block): Omit<UncountedExit, 'reason'>[] => {
    const branch = block.terminator;
    if (!(branch instanceof BranchInst) || !branch.condition) return [{ block }];
    const staysWhen = evolution.loop.contains(branch.successors[0]);
    return conjuncts(branch.condition, staysWhen).map((condition) => ({ block, test: { condition, staysWhen } }));
  });
  const counts: ExitCount[] = [];
  const uncounted: UncountedExit[] = [];
  for (const { block, test } of tests) {
    const count = !test
      ? `it is left by a ${block.terminator?.opcode}`
      : !evolution.runsAlways(block)
        ? 'one of its exits is not tested in every iteration'
        : (countExit(evolution, test.condition, test.staysWhen, tests.length === 1) ??
          'its exit test does not compare an induction with a fixed bound');
    if (typeof count === 'string') uncounted.push({ block, test, reason: count });
    else counts.push(count);
  }
  return { count: counts.length > 0 ? earliest(counts, evolution) : undefined, uncounted };
}

function earliest(counts: readonly ExitCount[], evolution: LoopEvolution): TripCount {
  const bits = Math.max(...counts.map(({ backedges }) => backedges.bits));
  // A later test may be poison in a loop that leaves by an earlier one at once.
  const backedges = counts
    .map((count) => evolution.facts.widen(count.backedges, bits))
    .reduce((least, count) => least.extreme('umin', count.frozen()));
  const requirements = counts.flatMap(({ requirements = [], assumptions = [] }) => [
    ...requirements,
    ...assumptions.map((assumption) => noWrapRequirement(assumption, backedges)),
  ]);
  return { backedges, requirements: requirements.filter((requirement) => !evolution.facts.proves(requirement)) };
}

/** The comparison that makes the assumption true in a loop of this length. */
export function noWrapRequirement({ start, step, signed }: NoWrap, backedges: Expression): Comparison {
  const { low, high } = fullInterval(start.bits, signed);
  const room = step > 0n ? start.times(-1n).plus(high) : start.minus(low);
  const bits = Math.max(start.bits, backedges.bits);
  return { predicate: 'ule', left: backedges.resize(bits), right: room.dividedBy(magnitude(step)).resize(bits) };
}

function countExit(
  evolution: LoopEvolution,
  condition: Value,
  staysWhen: boolean,
  isOnlyExit: boolean,
): ExitCount | undefined {
  if (condition instanceof CallInst) return staysWhen ? countHardwareLoop(evolution, condition) : undefined;
  if (!(condition instanceof CompareInst) || !evolution.describes(condition.left.type)) return undefined;
  let [tested, limit] = condition.operands;
  let predicate = predicateWhen(condition, staysWhen);
  if (isInvariant(evolution.of(tested))) [tested, limit, predicate] = [limit, tested, swappedPredicate(predicate)];
  const [counter, bound] = [evolution.of(tested), evolution.of(limit)];
  const step = counter.step.signed;
  if (!counter.isAffine || !step || !isInvariant(bound)) return undefined;
  const test = { evolution, tested, predicate, start: firstValue(counter), step, bound: firstValue(bound), isOnlyExit };
  const count = predicate === 'ne' ? countUntilEqual(test) : countWhileOrdered(test);
  return count && { ...count, assumptions: [...counter.assumptions, ...bound.assumptions] };
}

/** The loop goes on while `tested predicate bound`, where `tested` is `start + iteration * step`. */
interface ExitTest {
  readonly evolution: LoopEvolution;
  readonly tested: Value;
  readonly predicate: IntegerPredicate;
  readonly start: Expression;
  readonly step: bigint;
  readonly bound: Expression;
  readonly isOnlyExit: boolean;
}

function countUntilEqual(test: ExitTest): ExitCount {
  const { start, step, bound, isOnlyExit } = test;
  const distance = step > 0n ? bound.minus(start) : start.minus(bound);
  const stride = magnitude(step);
  const backedges = distance.dividedBy(stride);
  // A counter that stepped over its only bound would have to wrap.
  const meetsBound =
    (isPowerOfTwo(stride) && distance.isMultipleOf(stride)) ||
    (isOnlyExit && (cannotWrap(test, true) || cannotWrap(test, false)));
  return {
    backedges,
    requirements: meetsBound ? [] : [{ predicate: 'eq', left: backedges.times(stride), right: distance }],
  };
}

function countWhileOrdered(test: ExitTest): ExitCount | undefined {
  const { evolution, predicate, start, step, isOnlyExit } = test;
  const rises = step > 0n;
  if (predicate === 'eq' || (predicate[1] === 'l') !== rises) return undefined;
  const { facts } = evolution;
  const signed = predicate.startsWith('s');
  const before = `${predicate.slice(0, 2)}t` as IntegerPredicate;
  const full = fullInterval(start.bits, signed);
  const [edge, direction] = rises ? [full.high, 1n] : [full.low, -1n];
  const isInclusive = predicate.endsWith('e');
  const bound = isInclusive ? test.bound.plus(direction) : test.bound;
  const stride = magnitude(step);
  // The counter passes the bound by less than one step, and must not wrap in doing so.
  const margin = isInclusive ? stride - 1n : stride - 2n;
  const hasRoom: Comparison = {
    predicate: before,
    left: test.bound,
    right: Expression.constant(start.bits, edge - direction * margin),
  };
  const isRoomy = margin < 0n || facts.proves(hasRoom);
  const isTrusted = isRoomy || ((isOnlyExit || !isInclusive) && cannotWrap(test, signed));
  const requirements = isTrusted ? [] : [hasRoom];
  const distanceFrom = (value: Expression, end = bound): Expression => (rises ? end.minus(value) : value.minus(end));
  // A rotated loop has usually made the same test of the value before its first step.
  const previous = start.minus(step);
  const roomBeforeStart: Comparison = {
    ...hasRoom,
    left: previous,
    right: Expression.constant(start.bits, edge - step + direction),
  };
  const startsInside =
    facts.proves({ predicate, left: previous, right: test.bound }) ||
    facts.proves({ predicate: before, left: previous, right: bound });
  if (startsInside && (isRoomy || !isTrusted || stride === 1n || facts.proves(roomBeforeStart))) {
    return { backedges: distanceFrom(previous).minus(1n).dividedBy(stride), requirements };
  }
  const distance = distanceFrom(start, bound.extreme(`${signed ? 's' : 'u'}${rises ? 'max' : 'min'}`, start));
  // Rounds up without the addition that could overflow.
  const oneUnlessZero = distance.extreme('umin', 1n);
  return { backedges: distance.minus(oneUnlessZero).dividedBy(stride).plus(oneUnlessZero), requirements };
}

/** Whether wrapping would make the tested value poison, which a loop may not branch on. */
function cannotWrap({ evolution, tested, start, step }: ExitTest, signed: boolean): boolean {
  if (tested.type.kind === 'pointer') return !signed && staysInBounds(tested, evolution, new Set());
  const exact = evolution.read(tested, { bits: 2 * start.bits, signed });
  return exact.isAffine && exact.assumptions.length === 0 && exact.step.signed === step;
}

function staysInBounds(pointer: Value, evolution: LoopEvolution, seen: Set<Value>): boolean {
  if (seen.has(pointer) || !evolution.loop.contains(pointer)) return true;
  seen.add(pointer);
  if (pointer instanceof PhiInst) return pointer.operands.every((operand) => staysInBounds(operand, evolution, seen));
  if (pointer instanceof CastInst)
    return pointer.opcode === 'bitcast' && staysInBounds(pointer.source, evolution, seen);
  if (!(pointer instanceof GetElementPtrInst) || !pointer.hasFlags(Flag.inbounds)) return false;
  return (
    pointer.indices.every((index) => !evolution.loop.contains(index)) && staysInBounds(pointer.pointer, evolution, seen)
  );
}

/** `llvm.loop.decrement` counts down a register that the entering block has set. */
function countHardwareLoop(evolution: LoopEvolution, decrement: CallInst): ExitCount | undefined {
  if (!decrement.isIntrinsic('llvm.loop.decrement') || evolution.of(decrement.args[0]).start.unsigned !== 1n)
    return undefined;
  const entering: BasicBlock = evolution.loop.entering!;
  const set = entering.instructions.findLast(
    (instruction) =>
      instruction instanceof CallInst && /^llvm\.(test\.)?set\.loop\.iterations$/.test(instruction.intrinsicName ?? ''),
  );
  return set && { backedges: evolution.of(set.operands[0]).start.minus(1n) };
}
