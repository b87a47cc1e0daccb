import { absorbingOperand, constantFolding, identityOperand, runFolds } from '@defuse/analysis';
import { definePass } from '@defuse/ir';
import {
  bitcastOfBitcast, constantSelectToShuffle, extractOfKnownLane, extractOfShuffle, extractPastInsert, laneOutOfRange, needlessInsert,
  overwrittenInsert,
} from './basics';
import { extractOfBitcast, scalarizeExtract } from './extracts';
import { extractsAndInsertsToShuffle } from './insert-chains';
import {
  constantInsertIntoShuffle, constantInsertsToShuffle, hoistConstantInsert, insertChainToSplat, insertIntoIdentityShuffle,
  insertIntoSplat, narrowInsert, truncatedHalves,
} from './inserts';
import { selectShuffleOfOperations } from './select-shuffles';
import { canonicalShuffle, canonicalSplat, identityShuffle, shuffleOfConstantLanes, shuffleOfInserts, shuffleOfShuffles } from './shuffles';
import { shuffleBetweenBitcasts, shuffleOfBitcastShuffle, shuffleOfScalarParts, shuffleToTruncation } from './shuffles-through-bitcasts';
import { gatherSplats, shuffleAfterOperation, shuffleBeforeUnaryOperations, shuffleIntoOperands } from './shuffles-through-operations';
import { unusedLanes } from './unused-lanes';

/** In the order in which they are tried: those that only remove come before those that build. */
const folds = [
  laneOutOfRange,
  constantFolding,
  identityOperand,
  absorbingOperand,
  bitcastOfBitcast,
  constantSelectToShuffle,
  extractOfKnownLane,
  extractPastInsert,
  extractOfShuffle,
  needlessInsert,
  overwrittenInsert,
  shuffleOfConstantLanes,
  identityShuffle,
  canonicalShuffle,
  unusedLanes,

  extractOfBitcast,
  scalarizeExtract,

  insertIntoSplat,
  insertIntoIdentityShuffle,
  extractsAndInsertsToShuffle,
  insertChainToSplat,
  constantInsertIntoShuffle,
  constantInsertsToShuffle,
  hoistConstantInsert,
  narrowInsert,
  truncatedHalves,

  shuffleOfShuffles,
  shuffleOfInserts,
  canonicalSplat,
  selectShuffleOfOperations,
  shuffleIntoOperands,
  shuffleBeforeUnaryOperations,
  shuffleOfScalarParts,
  shuffleToTruncation,
  shuffleOfBitcastShuffle,
  shuffleBetweenBitcasts,
  shuffleAfterOperation,
  gatherSplats,
];

export const vectorFolds = definePass({
  name: 'vector-folds',
  description: 'Simplifies inserts, extracts and shuffles, on any target',
  run: (fn, context) => runFolds(fn, context, folds, { erasesDeadCode: true }),
});
