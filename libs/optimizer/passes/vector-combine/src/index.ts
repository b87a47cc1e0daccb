import { runFolds, targetCosts } from '@defuse/analysis';
import { definePass } from '@defuse/ir';
import { extractedCompares, extractExtract, negatedLane } from './extract-pairs';
import { mergedShuffles, movedLane, reducedPermutation } from './lane-moves';
import { scalarLoads, scalarStore, widenLoad } from './memory-access';
import { scalarizeOperation } from './scalarize';

const folds = [
  scalarStore,
  scalarLoads,
  widenLoad,
  scalarizeOperation,
  extractExtract,
  extractedCompares,
  negatedLane,
  movedLane,
  mergedShuffles,
  reducedPermutation,
];

/** Every fold starts from one of these. */
const laneOpcodes = new Set(['extractelement', 'insertelement', 'shufflevector']);

export const vectorCombine = definePass({
  name: 'vector-combine',
  description: "Moves work between vectors and scalars where the target's cost table says that it pays",
  run(fn, context) {
    if (!fn.instructions.some(({ opcode }) => laneOpcodes.has(opcode))) return 'nothing';
    if (context.get(targetCosts).registerBits > 0) return runFolds(fn, context, () => folds);
    context.remark('missed', 'the target has no vector registers');
    return 'nothing';
  },
});
