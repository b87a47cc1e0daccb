export { alias, type AliasResult, locationOf, mayReadFrom, mayWriteTo, type MemoryLocation } from './alias';
export { type AssumptionCache, assumptions } from './assumptions';
export { foldBinary, foldExtract, foldInstruction, foldShuffle } from './constant-folding';
export { CostModel, targetCosts } from './costs';
export { DominatorTree, dominatorTree } from './dominators';
export { eraseDeadCode, hasSideEffects, mayReadMemory, mayWriteMemory } from './effects';
export type { IntegerRange, KnownBits } from './integer-facts';
export { alignmentAtOffset, isDereferenceable, knownAlignment } from './pointers';
export { canCreatePoison, cannotBePoison, cannotBeUndefOrPoison } from './poison';
export {
  areMasksEqual,
  commutedMask,
  isIdentityMask,
  isSelectMask,
  type Mask,
  maskOf,
  maskOverNarrowerLanes,
  maskOverWiderLanes,
  openLaneOf,
  splatElementOf,
} from './shuffle-masks';
export { cannotTrap, forbidsExtraLoads, isSafeToSpeculate } from './speculation';
export { ValueFacts, valueFacts } from './value-facts';
export * from './loops';
export { emptyBlock } from './dead-blocks';
export { absorbingOperand, constantFolding, identityOperand, rightIdentityOf } from './folding/common-folds';
export { runFolds } from './folding/driver';
export { defineFold, type Fold, type FoldQueries, Refusal, refuse, type Rewriter } from './folding/fold';
export { type FunctionUnit, ModuleFacts, parseUnit, placeholderPattern, unitOf } from './fingerprint';
export { declarationOf } from './fingerprint-declarations';
export { CanonicalWriter, type Renamer } from './fingerprint-writer';
export {
  type AddedGlobal,
  captureResult,
  restoreMessage,
  restoreResult,
  type RewrittenFunction,
  signatureOf,
  type UnitResult,
} from './fingerprint-restore';
