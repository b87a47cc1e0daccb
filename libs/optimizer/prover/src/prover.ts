/** Proofs as queries of the engine, on a pool of threads. */
import { keyOf, type Scope } from '@defuse/graph';
import type { Source } from '@defuse/ir';
import { CODE_IDENTITY } from '@defuse/sys';
import { type FunctionProof, type ModuleProofOptions, proveModules } from './jobs';
import { ProofPool } from './pool';
import type { Verdict } from './prove';

export type CachedProof = FunctionProof & {
  /** Whether a proof ran for it, and was not taken from the cache. */
  readonly isFresh: boolean;
};

export class Prover {
  private readonly pool: ProofPool;

  /** `entry` is the bundled `thread.ts`. */
  constructor(threads: number, entry: string) {
    this.pool = new ProofPool(threads, entry);
  }

  /** In the order of the functions. Each may be awaited in turn, while the later ones run. */
  prove(before: Source, after: Source, options: ModuleProofOptions, scope: Scope): Promise<CachedProof>[] {
    const fresh = new Set<string>();
    const proofs = proveModules(before, after, options, async (job, subject) => {
      const run = async (): Promise<{ bytes: Buffer; ms: number }> => {
        const began = performance.now();
        const verdict = await this.pool.prove(job, scope.signal);
        return { bytes: Buffer.from(JSON.stringify(verdict)), ms: performance.now() - began };
      };
      const key = keyOf(CODE_IDENTITY, 'proof', JSON.stringify(job));
      const { bytes, isStored } = await scope.compute({ name: 'proof', key, subject, run });
      if (!isStored) fresh.add(subject);
      return JSON.parse(bytes.toString()) as Verdict;
    }).map(async (pending) => {
      const proof = await pending;
      return { ...proof, isFresh: fresh.has(proof.functionName) };
    });
    // The caller stops at the first that fails.
    void Promise.allSettled(proofs);
    return proofs;
  }

  close(): Promise<void> {
    return this.pool.close();
  }
}
