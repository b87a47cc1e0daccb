export type { Remark } from '@defuse/ir';
export {
  checkChange,
  type FunctionCheck,
  type OptimisedModule,
  optimiseModule,
  type OptimiseOptions,
  type PassStage,
  type PlacedRemark,
  spellChecks,
  spellRemark,
  type StageChange,
} from '@defuse/runner';
export { availablePasses, loadPipeline, type Pipeline, type PipelineRequest, type Reporting } from './load-pipeline';
