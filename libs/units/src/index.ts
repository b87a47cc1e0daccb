export { fingerprint } from './fragments';
export { indexModule } from './index-module';
export { byName, Layout, type Defined } from './layout';
export { isLocal, type Fragment, type Global, type Module } from './model';
export { extractPiece, summarisePiece, type Piece, type PieceSummary } from './piece';
export { Planner, type Simplified, type UnitPlan } from './planner';
export { scanModule, type ScannedModule } from './scan';
export { displayName, NAME, skipNested, symbolName, unquote, Unsplittable } from './syntax';
export { SHADOW_SECTION } from './views';
