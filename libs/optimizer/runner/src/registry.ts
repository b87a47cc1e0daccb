import { amxLower } from '@defuse/amx-lowering';
import type { Pass } from '@defuse/ir';
import { loopVectorize } from '@defuse/loop-vectorize';
import { scalarFolds } from '@defuse/scalar-folds';
import { tailPredication } from '@defuse/tail-predication';
import { vectorCombine } from '@defuse/vector-combine';
import { vectorFolds } from '@defuse/vector-folds';

/** Every built-in pass, in an order in which they work well together. */
export const builtInPasses: readonly Pass[] = [
  scalarFolds,
  loopVectorize,
  tailPredication,
  amxLower,
  vectorFolds,
  vectorCombine,
];
