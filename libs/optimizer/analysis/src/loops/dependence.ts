/** Whether two accesses in a loop can touch the same memory, and how many iterations apart. */
import { GlobalVariable, type LoadInst, StoreInst, type Type } from '@defuse/ir';
import { pointIntoDistinctObjects } from '../alias';
import { underlyingObject } from '../pointers';
import { haveUnrelatedTypes } from './access-types';
import type { Comparison } from './entry-facts';
import { type Evolution, firstValue, isInvariant, type LoopEvolution } from './evolution';
import { Expression, magnitude } from './expression';
import { noWrapRequirement, type TripCount } from './trip-count';

export interface MemoryAccess {
  readonly instruction: LoadInst | StoreInst;
  readonly isWrite: boolean;
  readonly type: Type;
  readonly size: bigint;
  readonly runsAlways: boolean;
  readonly address: Evolution;
  /** What must hold on entry for `address` to be true. */
  readonly requirements: readonly Comparison[];
}

/** Two accesses meet only if `position` is less than `length`, unsigned. */
export interface Overlap {
  readonly position: Expression;
  readonly length: Expression;
}

/** What stands in the way of running `first` for several iterations, and only then `second` for the same ones. */
export type Dependence =
  | { readonly kind: 'none' }
  /** Up to `lanes` iterations may run so. `second` starts `distance` bytes further in the direction of travel. */
  | { readonly kind: 'known'; readonly lanes: number; readonly distance?: bigint }
  /** They move in step, at a distance that is known only at run time. */
  | { readonly kind: 'distance'; overlapAt(lanes: number): Overlap }
  /** They are independent unless all that one touches overlaps all that the other does. */
  | { readonly kind: 'ranges'; readonly overlap: Overlap; readonly requirements: readonly Comparison[] }
  | { readonly kind: 'unknown'; readonly cause: string };

/** An index that may span more bytes than this would nearly always fail a test of ranges. */
const widestTable = 1n << 20n;

export function describeAccess(
  instruction: LoadInst | StoreInst,
  evolution: LoopEvolution,
  count: TripCount,
): MemoryAccess {
  const { facts, layout } = evolution;
  const isWrite = instruction instanceof StoreInst;
  const { type } = isWrite ? instruction.value : instruction;
  const common = {
    instruction,
    isWrite,
    type,
    size: BigInt(layout.storeSize(type)),
    runsAlways: evolution.runsAlways(instruction.parent!),
  };
  if (evolution.describes(instruction.pointer.type)) {
    const address = evolution.of(instruction.pointer);
    const requirements = address.assumptions.map((assumption) => noWrapRequirement(assumption, count.backedges));
    if (requirements.every((requirement) => facts.decide(requirement) !== false)) {
      return { ...common, address, requirements: requirements.filter((requirement) => !facts.proves(requirement)) };
    }
  }
  const zero = Expression.constant(layout.indexType().bits, 0);
  const address = { base: instruction.pointer, start: zero, step: zero, isAffine: false, assumptions: [] };
  return { ...common, address, requirements: [] };
}

/** `first` comes before `second` in the loop's body. */
export function dependenceBetween(
  first: MemoryAccess,
  second: MemoryAccess,
  evolution: LoopEvolution,
  count: TripCount,
): Dependence {
  if (neverConflict(first, second)) return { kind: 'none' };
  const [one, other] = [first.address, second.address];
  const [spaceOfOne, spaceOfOther] = [one, other].map(
    ({ base }) => base!.type.kind === 'pointer' && base!.type.addressSpace,
  );
  if (spaceOfOne !== spaceOfOther)
    return { kind: 'unknown', cause: 'may overlap, but lie in different address spaces' };
  if (!evolution.describes(one.base!.type))
    return { kind: 'unknown', cause: 'may overlap, and their addresses are not integers' };
  // The last iteration's second store hides every first one.
  const isSamePlace =
    isInvariant(one) && isInvariant(other) && one.base === other.base && one.start.equals(other.start);
  if (isSamePlace && first.isWrite && second.isWrite && second.runsAlways && second.size >= first.size)
    return { kind: 'known', lanes: Infinity };
  const step = one.step.signed;
  if (!one.isAffine || !other.isAffine || !step || !one.step.equals(other.step))
    return rangeDependence(first, second, evolution, count);

  // Mirrored where they move down, `first` of k iterations later meets `second` if -behind < distance - k * stride < ahead.
  const stride = magnitude(step);
  const distance = firstValue(other)
    .minus(firstValue(one))
    .times(step / stride);
  const [ahead, behind] = step > 0n ? [first.size, second.size] : [second.size, first.size];
  if (distance.signed === undefined) {
    // Only a test of ranges lets a store to one field of a record be delayed until the other fields are ready.
    const ranges = first.isWrite && stride > first.size ? rangeDependence(first, second, evolution, count) : undefined;
    if (ranges?.kind === 'ranges') return ranges;
    const overlapAt = (lanes: number): Overlap => ({
      position: distance.minus(stride - behind + 1n),
      length: Expression.constant(distance.bits, BigInt(lanes - 2) * stride + ahead + behind - 1n),
    });
    return { kind: 'distance', overlapAt };
  }
  const nearest = floorDivide(distance.signed - ahead, stride) + 1n;
  const farthest = floorDivide(distance.signed + behind - 1n, stride);
  const backedges = evolution.facts.range(count.backedges).high;
  if (nearest > farthest || nearest > backedges || farthest < -backedges) return { kind: 'none' };
  return { kind: 'known', lanes: farthest < 1n ? Infinity : Math.max(1, Number(nearest)), distance: distance.signed };
}

function floorDivide(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor - (dividend % divisor < 0n ? 1n : 0n);
}

function neverConflict(first: MemoryAccess, second: MemoryAccess): boolean {
  const mayChange = ({ address, isWrite }: MemoryAccess): boolean => {
    const object = underlyingObject(address.base!);
    return isWrite || !(object instanceof GlobalVariable && object.isConstant);
  };
  if (!(first.isWrite || second.isWrite) || !mayChange(first) || !mayChange(second)) return true;
  return (
    pointIntoDistinctObjects(first.address.base!, second.address.base!) ||
    haveUnrelatedTypes(first.instruction, second.instruction)
  );
}

/** For two accesses that may be reordered across any number of iterations. Their addresses must be integers. */
export function rangeDependence(
  first: MemoryAccess,
  second: MemoryAccess,
  evolution: LoopEvolution,
  count: TripCount,
): Dependence {
  const { facts } = evolution;
  const [one, other] = [first, second].map((access) => extentOf(access, evolution, count));
  if (!one || !other) return { kind: 'unknown', cause: 'may overlap, and the bounds of one are unknown' };
  const position = other.low.minus(one.low).plus(other.length).minus(1n);
  const length = one.length.plus(other.length).minus(1n);
  const requirements = [...one.requirements, ...other.requirements].filter((requirement) => !facts.proves(requirement));
  const meet = facts.decide({ predicate: 'ult', left: position, right: length });
  if (meet === false && requirements.length === 0) return { kind: 'none' };
  const gap = firstValue(second.address).minus(firstValue(first.address)).signed;
  const startTogether = gap !== undefined && gap < first.size && -gap < second.size;
  if (meet || startTogether) return { kind: 'unknown', cause: 'overlap at no fixed distance' };
  return { kind: 'ranges', overlap: { position, length }, requirements };
}

interface Extent {
  readonly low: Expression;
  readonly length: Expression;
  readonly requirements: readonly Comparison[];
}

/** The bytes that an access may touch in the whole loop. */
function extentOf(
  { address, size, runsAlways }: MemoryAccess,
  { loop, facts }: LoopEvolution,
  count: TripCount,
): Extent | undefined {
  const { bits } = address.start;
  if (loop.contains(address.base!)) return undefined;
  const varying = address.start.terms
    .map(({ atom, factor }) => Expression.ofAtom(atom).times(factor))
    .filter(({ values }) => values.some((value) => loop.contains(value)))
    .reduce((sum, term) => sum.plus(term), Expression.constant(bits, 0));
  const table = facts.range(varying, true);
  if (table.high - table.low > widestTable) return undefined;
  const origin = firstValue(address).minus(varying).plus(table.low);
  const travel = address.step.times(facts.widen(count.backedges, bits));
  const step = address.step.signed;
  // What is really touched lies in one object, so its extent cannot wrap. A condition may hide an extent that does.
  if (step === undefined && !runsAlways) return undefined;
  const longest = step && !runsAlways ? (1n << BigInt(bits - 2)) / magnitude(step) : undefined;
  const needsBound = longest !== undefined && longest < 1n << BigInt(count.backedges.bits);
  const downward = step === undefined ? travel.extreme('smin', 0n) : travel.times(step < 0n ? 1n : 0n);
  return {
    low: origin.plus(downward),
    length: travel.minus(downward.times(2n)).plus(table.high - table.low + size),
    requirements: needsBound
      ? [{ predicate: 'ule', left: count.backedges, right: Expression.constant(count.backedges.bits, longest) }]
      : [],
  };
}
