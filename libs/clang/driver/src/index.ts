export { planCompile, type DriverPlan, type DriverRequest } from './driver';
export { FORCED_INCLUDE, NAMES_A_LIST } from './flags';
export { Invocation } from './invocation';
export { Standby } from './standby';
export { findClang, findToolchain, type Toolchain } from './toolchain';
