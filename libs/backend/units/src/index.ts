export { checkTableOf, isCheckTable, LINE_MARK, ownerOfCheckTable } from './check-tables';
export { assemblyWords } from './facts';
export { fingerprint } from './fragments';
export { IndexMemo } from './index-memo';
export { indexModule } from './index-module';
export { byName, hasLastingAssembly, Layout } from './layout';
export { liftLineNumbers } from './line-numbers';
export { COMDAT, LINKAGE, LOCAL, SHARED } from './model';
export {
  identityOfGlobal,
  isDiscardable,
  isLocal,
  isReplaceable,
  type Defined,
  type Fragment,
  type Global,
  type Module,
  type OfFunction,
  type ReportNotes,
  type SharedEntry,
} from './model';
export { movedFunction, moveOf } from './moved-lines';
export { extractPiece, summarisePiece, type Piece, type PieceSummary } from './piece';
export { Planner, type Simplified, type SimplifyPlan, type UnitPlan } from './planner';
export { withoutReferenceAlignments } from './reference-loads';
export { withoutReportedLines } from './report-notes';
export { scanModule, type ScannedModule } from './scan';
export {
  definedName,
  displayName,
  listItems,
  NAME,
  outsideStrings,
  skipNested,
  symbolName,
  unquote,
  Unsplittable,
} from './syntax';
export { SLOT_NAME, SLOT_TAG, slotTag } from './value-names';
export { CALLED_ONLY, SHADOW_SECTION } from './views';
export { decodePiece, decodeSummary, encodeSimplified } from './simplified';
