export { type CheckOptions, checkRefinement, type CheckResult } from './check';
export { type Input, type Output, runFunction, type RunOptions, type RunResult } from './run';
