import type { Verdict } from './prove';
import type { CachedProof } from './prover';

export function describeVerdict(result: Verdict): string {
  if (result.verdict === 'unknown') return `unknown: ${result.reason}`;
  if (result.verdict === 'counter-example') return `counter-example: ${result.counterExample}`;
  return result.iterations === undefined ? 'proved' : `proved up to ${result.iterations} iterations`;
}

export function summariseProofs(proofs: readonly CachedProof[]): string {
  const count = (accepts: (proof: CachedProof) => boolean): number => proofs.filter(accepts).length;
  const [bound] = proofs.flatMap((proof) => (proof.verdict === 'proved' && proof.iterations) || []);
  const bounded = count((proof) => proof.verdict === 'proved' && proof.iterations !== undefined);
  const refuted = count(({ verdict }) => verdict === 'counter-example');
  const counts = [
    `${count(({ verdict }) => verdict === 'proved') - bounded} proved`,
    ...(bounded > 0 ? [`${bounded} proved up to ${bound} iterations`] : []),
    `${refuted} counter-example${refuted === 1 ? '' : 's'}`,
    `${count(({ verdict }) => verdict === 'unknown')} unknown`,
  ];
  return `${counts.join(', ')} (${count(({ isFresh }) => isFresh)} tried anew)`;
}
