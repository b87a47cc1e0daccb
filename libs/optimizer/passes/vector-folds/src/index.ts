import { absorbingOperand, constantFolding, type Fold, identityOperand, runFolds } from '@defuse/analysis';
import { definePass, type Instruction } from '@defuse/ir';
import {
  bitcastOfBitcast,
  constantAddress,
  constantSelectToShuffle,
  extractOfKnownLane,
  extractOfShuffle,
  extractPastInsert,
  laneOutOfRange,
  needlessInsert,
  overwrittenInsert,
} from './basics';
import { extractOfBitcast, scalarizeExtract, scalarizePhi } from './extracts';
import { extractsAndInsertsToShuffle } from './insert-chains';
import {
  constantInsertIntoPermutation,
  constantInsertIntoShuffle,
  constantInsertsToShuffle,
  hoistConstantInsert,
  insertChainToSplat,
  insertIntoIdentityShuffle,
  insertIntoSplat,
  narrowInsert,
  truncatedHalves,
} from './inserts';
import { selectOfBlend, selectShuffleOfOperations } from './select-shuffles';
import {
  canonicalShuffle,
  canonicalSplat,
  identityShuffle,
  shuffleOfConstantLanes,
  shuffleOfInserts,
  shuffleOfShuffles,
} from './shuffles';
import {
  shuffleBetweenBitcasts,
  shuffleOfBitcastShuffle,
  shuffleOfScalarParts,
  shuffleToTruncation,
} from './shuffles-through-bitcasts';
import {
  gatherSplats,
  shuffleAfterOperation,
  shuffleBeforeUnaryOperations,
  shuffleIntoOperands,
} from './shuffles-through-operations';
import { afterUndefinedStore, storeOfBitcast, storeOfUnpackedVector } from './stores';
import { unusedLanes } from './unused-lanes';

// Each list is in the order in which its folds are tried: those that only remove come before those that build.

const scalarFolds = [constantFolding, identityOperand, absorbingOperand, bitcastOfBitcast, constantAddress];

const storeFolds = [afterUndefinedStore, storeOfBitcast, storeOfUnpackedVector];

const extractFolds = [
  laneOutOfRange,
  constantFolding,
  extractOfKnownLane,
  extractPastInsert,
  extractOfShuffle,
  unusedLanes,
  extractOfBitcast,
  scalarizeExtract,
];

const insertFolds = [
  laneOutOfRange,
  constantFolding,
  needlessInsert,
  overwrittenInsert,
  unusedLanes,
  insertIntoSplat,
  insertIntoIdentityShuffle,
  extractsAndInsertsToShuffle,
  insertChainToSplat,
  constantInsertIntoShuffle,
  constantInsertIntoPermutation,
  constantInsertsToShuffle,
  hoistConstantInsert,
  narrowInsert,
  truncatedHalves,
];

const shuffleFolds = [
  constantFolding,
  shuffleOfConstantLanes,
  // An identity's open lanes tell which are unused, so it goes only once that has been drawn on.
  unusedLanes,
  identityShuffle,
  canonicalShuffle,
  shuffleOfShuffles,
  shuffleOfInserts,
  canonicalSplat,
  selectShuffleOfOperations,
  shuffleIntoOperands,
  shuffleBeforeUnaryOperations,
  shuffleOfScalarParts,
  shuffleToTruncation,
  shuffleOfBitcastShuffle,
];

const otherVectorFolds = [
  ...scalarFolds,
  constantSelectToShuffle,
  selectOfBlend,
  unusedLanes,
  scalarizePhi,
  shuffleBetweenBitcasts,
  shuffleAfterOperation,
  gatherSplats,
];

function foldsFor({ opcode, type }: Instruction): readonly Fold[] {
  if (opcode === 'extractelement') return extractFolds;
  if (opcode === 'store') return storeFolds;
  if (type.kind !== 'vector') return scalarFolds;
  return opcode === 'insertelement' ? insertFolds : opcode === 'shufflevector' ? shuffleFolds : otherVectorFolds;
}

export const vectorFolds = definePass({
  name: 'vector-folds',
  description: 'Simplifies inserts, extracts and shuffles, on any target',
  run: (fn, context) => runFolds(fn, context, foldsFor, { erasesDeadCode: true }),
});
