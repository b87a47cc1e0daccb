/** The arguments that every command which proves shares. */
import type { ProofLimits } from '@defuse/prover';
import { type Arguments, type OptionSpec, UsageError } from './command';

export const PROOF_LIMITS: Record<string, OptionSpec> = {
  unroll: { value: 'N', help: 'Prove loops up to this many iterations (default: 8)' },
  'proof-timeout': { value: 'SECONDS', help: 'The time for each proof (default: 10)' },
};

export const PROVE_OPTIONS: Record<string, OptionSpec> = {
  prove: {
    help: 'Prove each function that a pass changed, and fail on a counter-example',
  },
  ...PROOF_LIMITS,
};

export function proofLimitsOf(args: Arguments): ProofLimits {
  const positive = (option: string, form: RegExp, noun: string): number | undefined => {
    const given = args.value(option);
    if (given === undefined) return undefined;
    if (!form.test(given) || Number(given) === 0)
      throw new UsageError(`--${option} takes a positive ${noun}, not '${given}'`);
    return Number(given);
  };
  return {
    iterations: positive('unroll', /^\d{1,9}$/, 'whole number'),
    seconds: positive('proof-timeout', /^\d{1,9}(\.\d+)?$/, 'number'),
  };
}

/** Undefined without `--prove`. */
export function proofRequestOf(args: Arguments): ProofLimits | undefined {
  if (args.has('prove')) return proofLimitsOf(args);
  const stray = Object.keys(PROOF_LIMITS).find((option) => args.has(option));
  if (stray) throw new UsageError(`--${stray} goes with --prove`);
  return undefined;
}
