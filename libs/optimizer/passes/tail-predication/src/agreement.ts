/** Proves that a mask's element count, its index's step and the loop's iteration count agree. */
import { countTrips, type Expression, isInvariant, type LoopEvolution } from '@defuse/analysis';
import type { Value } from '@defuse/ir';
import type { LaneMask } from './lane-mask';

/**
 * How many elements are left on entry, or why that is not known. If the loop runs ceil(elements / lanes) times, then
 * `elements - iteration * lanes` never wraps, and a lane is on exactly when its number is less than that.
 */
export function countElements(
  { lanes, index, limit, isOlderSpelling }: LaneMask,
  evolution: LoopEvolution,
  describe: (value: Value) => string,
): Expression | string {
  const { facts } = evolution;
  const step = BigInt(lanes);
  const [position, bound] = [evolution.of(index), evolution.of(limit)];
  const isNotTheIndex = `the mask is built from ${describe(index)}, which is not the loop's index`;
  if (!position.isAffine || position.step.isZero || position.assumptions.length > 0) return isNotTheIndex;
  if (position.step.signed !== step)
    return `the index steps by ${position.step.signed ?? 'a variable'}, not by the lane count ${lanes}`;
  if (!isInvariant(bound) || bound.assumptions.length > 0) return 'the element count changes in the loop';
  const trips = countTrips(evolution);
  if (typeof trips === 'string') return `its iteration count is unknown: ${trips}`;
  if (trips.requirements.length > 0) return 'its iteration count is unknown: the counter may step over its bound';

  const count = isOlderSpelling ? bound.start.plus(1n) : bound.start;
  const elements = count.minus(position.start);
  const isAtLeastOne = facts.range(elements).low > 0n;
  const agreesWith = (candidate: Expression): boolean => {
    const bits = Math.max(candidate.bits, trips.backedges.bits);
    const equals = (expected: Expression): boolean =>
      facts.widen(expected, bits).equals(facts.widen(trips.backedges, bits));
    if (equals(candidate.minus(1n).dividedBy(step))) return true;
    const { low, high } = facts.range(candidate);
    return (
      low > 0n &&
      high + step <= 1n << BigInt(candidate.bits) &&
      equals(
        candidate
          .plus(step - 1n)
          .dividedBy(step)
          .minus(1n),
      )
    );
  };
  if (!agreesWith(elements)) {
    if (agreesWith(count)) return isNotTheIndex;
    const shortfall =
      isOlderSpelling && elements.unsigned === undefined && [1n, 2n, 3n].find((gap) => agreesWith(elements.plus(gap)));
    if (shortfall) return `the mask's bound is the element count - ${shortfall + 1n}, not the element count - 1`;
    return "the element count does not provably agree with the loop's iteration count";
  }
  if (!position.start.isZero && !facts.proves({ predicate: 'ult', left: position.start, right: count })) {
    return 'the index may start at or past the element count';
  }
  // The intrinsic is poison for a count of 0, so any mask will do there.
  if (isOlderSpelling && !isAtLeastOne)
    return 'the element count may be 0, where this spelling of the mask enables every lane';
  if (isOlderSpelling && !position.start.isMultipleOf(step)) return 'the index may wrap in the last lanes';
  return facts.range(elements).high < 1n << 32n ? elements.resize(32) : 'the element count may not fit in 32 bits';
}
