/** Whether the loads and stores of several iterations may run together, and what must be checked first. */
import {
  type Comparison,
  type Dependence,
  dependenceBetween,
  describeAccess,
  type Loop,
  type LoopEvolution,
  type MemoryAccess,
  rangeDependence,
  type TripCount,
} from '@defuse/analysis';
import { type Instruction, LoadInst, StoreInst } from '@defuse/ir';
import { isParallelAccess } from '../hints';
import { because, type Refusal } from '../refusal';
import type { Reduction } from './reductions';
import type { Search } from './search';

/** Two accesses whose order matters or has to be checked. `first` comes first in the body. */
export interface Conflict {
  readonly first: MemoryAccess;
  readonly second: MemoryAccess;
  readonly dependence: Dependence;
}

export interface LegalMemory {
  readonly accesses: ReadonlyMap<Instruction, MemoryAccess>;
  readonly conflicts: readonly Conflict[];
  /** What makes the descriptions of the addresses true. */
  readonly requirements: readonly Comparison[];
  /** How many iterations may run together, and the cause of that limit. */
  readonly widthLimit?: { readonly lanes: number; readonly reason: Refusal };
}

/** Whether the two must stay in order even after the run-time checks have passed. */
export function isOrdered({ dependence }: Conflict): boolean {
  return dependence.kind !== 'ranges';
}

export function checkMemory(
  evolution: LoopEvolution,
  count: TripCount,
  reductions: readonly Reduction[],
  search: Search | undefined,
): LegalMemory | Refusal {
  const { loop } = evolution;
  const instructions = loop.instructions.filter(
    (instruction) => instruction instanceof LoadInst || instruction instanceof StoreInst,
  );
  const accesses = instructions.map((instruction) =>
    assumeUnitStride(describeAccess(instruction, evolution, count), loop, count),
  );
  const wrapping = accesses.find(({ instruction, address }) => search?.spans.has(instruction) && !address.isAffine);
  if (wrapping) return because`it cannot read ahead of its exit: the index of ${wrapping.instruction.pointer} wraps`;
  const sunkBy = new Map<Instruction, Reduction>(
    reductions.flatMap((reduction) => reduction.stores.map((store) => [store, reduction])),
  );
  const isParallel = instructions.every((instruction) => isParallelAccess(loop, instruction));
  const conflicts: Conflict[] = [];
  let widthLimit: LegalMemory['widthLimit'];
  for (const [index, second] of accesses.entries()) {
    for (const first of accesses.slice(0, index)) {
      const sunk = [first, second].map(({ instruction }) => sunkBy.get(instruction));
      if (sunk[0] && sunk[0] === sunk[1]) continue;
      let dependence = search
        ? dependenceInSearch(first, second, evolution, search)
        : dependenceBetween(first, second, evolution, count);
      if (dependence.kind === 'none') continue;
      if (search?.spans.has(first.instruction) || search?.spans.has(second.instruction)) {
        if (dependence.kind === 'unknown')
          return because`it cannot read ahead of its exit: ${describePair(first, second)} ${dependence.cause}`;
      } else if (sunk[0] || sunk[1]) {
        if (dependence.kind !== 'ranges')
          return because`${describePair(first, second)} may meet at a stored running total`;
      } else if (isParallel && dependence.kind !== 'known') dependence = { kind: 'known', lanes: Infinity };
      conflicts.push({ first, second, dependence });
      const lanes = dependence.kind === 'known' ? dependence.lanes : dependence.kind === 'unknown' ? 1 : Infinity;
      if (lanes >= (widthLimit?.lanes ?? Infinity)) continue;
      const cause =
        dependence.kind === 'unknown'
          ? dependence.cause
          : `touch the same memory ${lanes} iteration${lanes > 1 ? 's' : ''} apart`;
      widthLimit = { lanes, reason: because`${describePair(first, second)} ${cause}` };
    }
  }
  return {
    accesses: new Map(accesses.map((access) => [access.instruction, access])),
    conflicts,
    requirements: accesses.flatMap(({ requirements }) => requirements),
    widthLimit,
  };
}

/** A load that runs ahead overtakes every store of its trip, those of its own iteration too. */
function dependenceInSearch(
  first: MemoryAccess,
  second: MemoryAccess,
  evolution: LoopEvolution,
  { spans, count }: Search,
): Dependence {
  // The count is only a limit, so neither access need get that far.
  const [one, other] = [first, second].map((access) => ({ ...access, runsAlways: false }));
  const dependence = dependenceBetween(one, other, evolution, count);
  const overtakes =
    spans.has(second.instruction) ||
    (spans.has(first.instruction) && !(dependence.kind === 'known' && dependence.lanes === Infinity));
  if (!overtakes || (dependence.kind !== 'known' && dependence.kind !== 'distance')) return dependence;
  const ranges = rangeDependence(one, other, evolution, count);
  // At a known distance, a test of the ranges would nearly always fail.
  return dependence.kind === 'known' && ranges.kind !== 'none'
    ? { kind: 'unknown', cause: 'touch the same memory' }
    : ranges;
}

/** A stride that is a parameter is 1 more often than not, unless the access walks down the column of a matrix. */
function assumeUnitStride(access: MemoryAccess, { parent }: Loop, count: TripCount): MemoryAccess {
  const { address, size, requirements } = access;
  const { step } = address;
  if (!address.isAffine || step.offset !== 0n || step.terms.length !== 1 || step.terms[0].factor !== size)
    return access;
  const startMoves = [address.base!, ...address.start.values].some((value) => parent?.contains(value));
  if (startMoves || step.values.some((value) => count.backedges.values.includes(value))) return access;
  const unit = step.times(0n).plus(size);
  return {
    ...access,
    address: { ...address, step: unit },
    requirements: [...requirements, { predicate: 'eq', left: step, right: unit }],
  };
}

function describePair(...accesses: MemoryAccess[]): Refusal {
  const [first, second] = accesses.map(
    ({ instruction, isWrite }) => because`the ${isWrite ? 'store to' : 'load from'} ${instruction.pointer}`,
  );
  return because`${first} and ${second}`;
}
