export type { Remark } from '@defuse/ir';
export {
  type FunctionCheck,
  type OptimisedModule,
  optimiseModule,
  type OptimiseOptions,
  type PassStage,
  type StageChange,
} from '@defuse/runner';
export { availablePasses, loadPipeline, type Pipeline, type PipelineRequest } from './load-pipeline';
