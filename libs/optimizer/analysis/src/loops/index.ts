export { canCanonicalize, closeLoop, ensurePreheader, ensureSingleLatch, rotate } from './canonical-form';
export {
  type Dependence,
  dependenceBetween,
  describeAccess,
  type MemoryAccess,
  type Overlap,
  rangeDependence,
} from './dependence';
export type { Comparison } from './entry-facts';
export { conjuncts, type Evolution, isInvariant, LoopEvolution } from './evolution';
export { Expander } from './expander';
export { Expression, isPowerOfTwo, magnitude } from './expression';
export { Loop, loops } from './loop';
export { type ReadableSpan, readableSpan } from './readable';
export { countExits, countTrips, type TripCount, type UncountedExit } from './trip-count';
