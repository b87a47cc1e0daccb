export { type ProofLimits, proveModules } from './jobs';
export { z3 } from './logic/z3';
export { ProofPool } from './pool';
export { proveRefinement, type Verdict } from './prove';
export { type CachedProof, Prover } from './prover';
export { describeVerdict, summariseProofs } from './wording';
