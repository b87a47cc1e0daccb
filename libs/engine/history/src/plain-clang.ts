/** What plain clang would take for a file that was built function by function, and that it therefore never ran on. */
import type { NodeRecord } from '@defuse/graph';

const LLVM_STAGES = ['simplify', 'generate'];

/** A unit is parsed and printed, and optimises its own copies of its callees. The rest of its time clang needs too. */
const SHARE_OF_A_STAGE = 0.7;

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
    const fixed = times[times.length >> 2];
    for (const ms of times) total += Math.max(0, ms - fixed);
  }
  return total * SHARE_OF_A_STAGE;
}
