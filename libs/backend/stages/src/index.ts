export { buildObject } from './build-object';
export { findLlvmPipeline } from './llvm-pipeline';
export { previousBuildOf } from './previous-build';
export type { BackEnd, PassStage } from './stages';
