export { Disk } from './disk';
export { Inputs } from './inputs';
export { portableObservations, readsIn } from './portable-reads';
export { filesIn, mergeReads, NO_READS, withoutFiles, type Observation, type Reads, type Volatility } from './reads';
export type { Traced } from './trace';
export { findTracer, runTraced, TRACE_VARIABLE, tracingVariables } from './tracer';
export { bundleUserModule, SourceFaults, type SourcePlace, type UserModule } from './user-module';
export type { Snapshot } from './validity';
