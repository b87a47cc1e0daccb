export { indexWithDebugInfo, type IndexedModule } from './detach/index-module';
export { linkDebugInfo } from './link/link';
export { isReplacedSection } from './link/read-part';
export { spellDebugTable } from './spell';
export { placeInSource, type DebugTable } from './table';
export { updateDebugTable, type DebugEdit, type Unsettled } from './update';
