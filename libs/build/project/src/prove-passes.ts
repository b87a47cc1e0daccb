/** `--prove`: a proof for each function that each pass changed. */
import type { Services } from '@defuse/compile';
import type { Scope } from '@defuse/graph';
import type { StageChange } from '@defuse/plugins';
import type { ProofLimits } from '@defuse/prover';

export interface ProofReport {
  /** A line for each function that is not proved outright, and then the counts. */
  readonly text: string;
  readonly isRefuted: boolean;
}

export const REFUTED = 'a pass changed what a function does, so nothing was written';

export async function provePasses(
  changes: readonly StageChange[],
  limits: ProofLimits,
  scope: Scope,
  services: Services,
): Promise<ProofReport> {
  const [prover, { describeVerdict, summariseProofs }] = await Promise.all([
    services.prover(),
    import('@defuse/prover'),
  ]);
  const pending = changes.flatMap(({ pass, before, after, changed, seesModule }) =>
    prover
      .prove(before, after, { ...limits, functions: changed, mayUseCallees: seesModule }, scope)
      .map(async (proof) => ({ ...(await proof), pass })),
  );
  const proofs = await Promise.all(pending);
  const lines = proofs
    .filter((proof) => proof.verdict !== 'proved' || proof.iterations !== undefined)
    .map((proof) => `@${proof.functionName} after ${proof.pass}: ${describeVerdict(proof)}`);
  return {
    text: [...lines, summariseProofs(proofs)].map((line) => `prove: ${line}\n`).join(''),
    isRefuted: proofs.some(({ verdict }) => verdict === 'counter-example'),
  };
}
