export type { FunctionCheck } from './check';
export { defineExternalPass, type ExternalPass, isExternalPass } from './external-pass';
export type { FunctionReport, ModuleReport } from './module-report';
export {
  functionStage,
  type OptimisedModule,
  optimiseModule,
  type OptimiseOptions,
  type StageChange,
} from './optimise-module';
export { parsePassList } from './pass-list';
export { builtInPasses } from './registry';
export { digestOf, type PassStage } from './stage';
