import { runFolds, targetCosts } from '@defuse/analysis';
import { definePass } from '@defuse/ir';
import { extractedCompares, extractExtract, negatedLane } from './extract-pairs';
import { scalarLoads, scalarStore, widenLoad } from './memory-access';
import { scalarizeOperation } from './scalarize';

const folds = [scalarStore, scalarLoads, widenLoad, scalarizeOperation, extractExtract, extractedCompares, negatedLane];

export const vectorCombine = definePass({
  name: 'vector-combine',
  description: "Moves work between vectors and scalars where the target's cost table says that it pays",
  run(fn, context) {
    if (context.get(targetCosts).registerBits > 0) return runFolds(fn, context, folds);
    if (fn.instructions.some(({ type }) => type.kind === 'vector')) context.remark('missed', 'the target has no vector registers');
    return 'nothing';
  },
});
