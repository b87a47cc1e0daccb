export { compileFile } from './compile-file';
export type { CompileJob, Watched } from './job';
export { launch, type Caller, type Launch } from './launch';
export { identityOfPasses, loadPasses, passesSkipped } from './passes';
export { planCommand, type Compiles } from './plan-command';
export { filesOfAssembly } from './portable/preprocessed';
export { createRequest, inFolder, withAbsolutePaths, type Request } from './request';
export type { BuildResult, Outcome } from './result';
export { Services, type ServiceOptions } from './services';
export { isDisabled, readSettings, type Settings } from './settings';
export {
  distrust,
  findProjectSettings,
  PROJECT_SETTINGS,
  readSettingsFiles,
  trust,
  variablesOf,
  withheldNotice,
  type FileSettings,
} from './settings-files/files';
export { poolOptionsOf } from './workers';
export { SpareTime } from './spare-time';
export { compileWholeCommand } from './whole-command/compile';
