export { Clang, type SourceRun, type Transcript } from './clang';
export {
  argumentsIn,
  readCommandLine,
  stemOf,
  withRelativePaths,
  type Argument,
  type CommandLine,
} from './command-line';
export { findGcc, type Gcc } from './compiler-kind';
export { CompileError, ignoreCompileError } from './compile-error';
export { dependenciesIn, renderDependencies, takeDependencyRequest, type DependencyRequest } from './dependency-file';
export { bootId, planCompile, wantsColour, type DriverCommand, type DriverPlan } from './driver';
export { findCompiler, isMasquerade } from './find-compiler';
export type { Host } from './host';
export { Invocation, type Option } from './invocation';
export { responseFileOf } from './response-file';
export { Standby } from './standby';
export { findClang, findToolchain, identityOfProgram, type Toolchain } from './toolchain';
