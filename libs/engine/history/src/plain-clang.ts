/** What plain clang would take for a file that was built function by function, and that it therefore never ran on. */
import type { NodeRecord } from '@defuse/graph';

const LLVM_STAGES = ['simplify', 'generate'];

/** A unit is also parsed and printed, which clang is spared. The share errs low, so that a saving is not overstated. */
const SHARE_OF_A_STAGE = 0.85;

/** For a file that has no tiny function. */
const MOST_FIXED_MS = 20;

/**
 * Clang sets LLVM up once, and each unit does so again. Most functions are tiny, so the lower quartile of a stage's
 * times stands for that fixed cost on this machine.
 */
export function estimateBackEndMs(records: readonly Pick<NodeRecord, 'stage' | 'ms'>[]): number {
  let total = 0;
  for (const name of LLVM_STAGES) {
    const times = Float64Array.from(
      records.filter(({ stage }) => stage === name),
      ({ ms }) => ms,
    ).sort();
    const fixed = Math.min(MOST_FIXED_MS, times[times.length >> 2]);
    for (const ms of times) total += Math.max(0, ms - fixed);
  }
  return total * SHARE_OF_A_STAGE;
}
