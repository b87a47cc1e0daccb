export { elapsed } from './clock';
export { eitherSignal, inParallel, together } from './concurrency';
export { describeSystemError, isUserFacing, UserError } from './errors';
export { contentOf, isScratch, withScratch, withScratchFiles, writeOutput } from './files';
export { makeFolders } from './folders';
export { faultAt, readJson, type JsonPath } from './json-file';
export { buildNative, nativePath, runtimeFolder, type NativeSetting } from './native';
export { isSuspended, takeName } from './other-processes';
export {
  absolute,
  findExecutables,
  hasLostBytes,
  mayAccess,
  realPathOf,
  searchPlaces,
  signatureOf,
  statOf,
  type Environment,
} from './paths';
export {
  childProcesses,
  finishOf,
  runProgram,
  stdioWith,
  type Finished,
  type RunOptions,
  type RunProgram,
} from './process';
export { optimiseOnlyHotCode } from './v8-flags';
export { CODE_IDENTITY, INSTALLATION, VERSION } from './version';
export { splitCommand } from './words';
