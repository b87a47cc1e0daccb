export { EMIT_IR, fullFrontEnd, indexIr, indexRun, SourceFile } from './front-end';
export type { Continuity, FrontEnd, FrontEndChoice, FrontEndResult } from './front-end';
export { StoredModule, type ModuleHead } from './stored-module';
