/** The tests that choose, on entry, between the vector loop and the scalar one. */
import type { Comparison, Overlap } from '@defuse/analysis';
import type { LegalLoop } from '../legality/legality';

/** Two overlap tests are merged where this many bytes between them, or fewer, become forbidden too. */
const widestGap = 128n;

/** No loop is vectorized with more, so the search for them stops there. */
export const mostForcedChecks = 128;

/** What must hold for the accesses of `width` iterations to run together. */
export function overlapChecks(
  { memory, reductions, schedule, evolution, search }: LegalLoop,
  width: number,
): Comparison[] {
  const storesTotals = [...reductions.values()].some(({ stores }) => stores.length > 0);
  const overlaps: Overlap[] = [];
  const requirements = new Map<string, Comparison>();
  const positions = new Map(schedule.map((instruction, position) => [instruction, position]));
  for (const { first, second, dependence } of memory.conflicts) {
    if (overlaps.length > mostForcedChecks) return overlaps.map(apart);
    // At width 1 an access overtakes another only where the schedule, a sunk store or a search moves it.
    if (
      width === 1 &&
      !storesTotals &&
      !search &&
      positions.get(first.instruction)! < positions.get(second.instruction)!
    )
      continue;
    if (dependence.kind === 'distance' && width > 1) addOverlap(overlaps, dependence.overlapAt(width));
    if (dependence.kind !== 'ranges') continue;
    addOverlap(overlaps, dependence.overlap);
    for (const requirement of dependence.requirements) requirements.set(requirement.right.key, requirement);
  }
  return [...requirements.values(), ...overlaps.map(apart)].filter((check) => !evolution.facts.proves(check));
}

function apart({ position, length }: Overlap): Comparison {
  return { predicate: 'uge', left: position, right: length };
}

function addOverlap(overlaps: Overlap[], added: Overlap): void {
  for (const [index, { position, length }] of overlaps.entries()) {
    if (position.termsKey !== added.position.termsKey || length.termsKey !== added.length.termsKey) continue;
    const shift = position.minus(added.position).signed!;
    const growth = added.length.minus(length).signed!;
    // Measured from the start of the old forbidden span, the new one starts at `shift`.
    const reach = widestGap + (length.unsigned ?? 0n);
    if (shift > reach || -shift > reach) continue;
    const [before, after] = [shift < 0n ? -shift : 0n, shift + growth > 0n ? shift + growth : 0n];
    overlaps[index] = { position: position.plus(before), length: length.plus(before + after) };
    return;
  }
  overlaps.push(added);
}
