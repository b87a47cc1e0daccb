export {
  type Violation,
  JobFailure,
  type JobResult,
  type Executor,
  type Job,
  type Target,
  type GenerateJob,
  type SimplifyJob,
} from './job';
export { isMachineOption } from './machine-options';
export { WorkerPool, type LocalWorkers, type PoolOptions } from './pool';
export { addressSanitizerOf, sanitizerObstacle, type AddressSanitizer } from './sanitizers';
export { SUPPORTED_LLVM, targetOf, isElf, targetObstacle } from './target';
