export { type FunctionCheck, spellChecks } from './check';
export { defineExternalPass, type ExternalPass, isExternalPass } from './external-pass';
export type { FunctionReport, ModuleReport } from './module-report';
export {
  checkChange,
  functionStage,
  type OptimisedModule,
  optimiseModule,
  type OptimiseOptions,
  type StageChange,
} from './optimise-module';
export { parsePassList } from './pass-list';
export { type Place, type PlacedRemark, spellRemark } from './remarks';
export { builtInPasses } from './registry';
export { digestOf, type PassStage } from './stage';
