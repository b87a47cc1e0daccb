export { Clang, type SourceRun, type Transcript } from './clang';
export { CompileError, ignoreCompileError } from './compile-error';
export { dependenciesIn, renderDependencies, takeDependencyRequest, type DependencyRequest } from './dependency-file';
export { planCompile, wantsColour, type DriverCommand, type DriverPlan } from './driver';
export { findCompiler, isMasquerade } from './find-compiler';
export type { Host } from './host';
export { Invocation, type Option } from './invocation';
export { Standby } from './standby';
export { findClang, findToolchain, type Toolchain } from './toolchain';
