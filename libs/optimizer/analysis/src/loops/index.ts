export { canCanonicalize, closeLoop, ensurePreheader, ensureSingleLatch, rotate } from './canonical-form';
export { type Dependence, dependenceBetween, describeAccess, type MemoryAccess, type Overlap } from './dependence';
export type { Comparison } from './entry-facts';
export { type Evolution, isInvariant, LoopEvolution } from './evolution';
export { Expander } from './expander';
export { Expression, isPowerOfTwo, magnitude } from './expression';
export { Loop, loops } from './loop';
export { countTrips, type TripCount } from './trip-count';
