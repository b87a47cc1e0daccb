export { type CheckOptions, checkRefinement, type CheckResult, replayExample } from './check';
export type { Example, ExampleLane, ExampleObject } from './example';
export { type Promises, promisesOf } from './promises';
export { type Input, type Output, runFunction, type RunOptions, type RunResult } from './run';
