export { findPipelines } from './llvm-pipeline';
export { assembleObject, type ObjectPart } from './merge-object';
export { Plans } from './plans';
export { Stages, type BackEnd, type Part } from './stages';
