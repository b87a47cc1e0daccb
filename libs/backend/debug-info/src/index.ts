export { indexWithDebugInfo, type IndexedModule } from './detach/index-module';
export { linkDebugInfo } from './link/link';
export { isReplacedSection } from './link/read-part';
export { definesClass, type LineMap } from './merge/matcher';
export { mergeDebugTables, type BodyEdit } from './merge/merge';
export { spellDebugTable } from './spell';
export { functionsAround, placeInSource, type DebugTable } from './table';
export { updateDebugTable, type DebugEdit, type Unsettled } from './update';
