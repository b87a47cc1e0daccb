export { JobFailure } from './executor';
export type {
  Executor,
  GenerateJob,
  Job,
  JobResult,
  PrintJob,
  SimplifyJob,
  Target,
  VerifyJob,
  Violation,
} from './executor';
export { compareInputs, Graph, keyOf, resultOf, type Change, type Node, type NodeRecord, type Rebuild } from './graph';
export type { Plans } from './plans';
export { decodePiece, encodeSimplified } from './simplified';
export { Stages, type BackEnd, type Part, type PassStage } from './stages';
export type { Store, StoreEntry } from './store';
