import { readFileSync } from 'node:fs';
import { decodeSource, parseModule, type Source, verifyModule } from '@defuse/ir';
import { type CachedProof, describeVerdict, summariseProofs } from '@defuse/prover';
import { describeSystemError, UserError } from '@defuse/sys';
import { type Command, ExitStatus, UsageError } from '../command';
import { ownRequest, withServices } from '../own-process';
import { PROOF_LIMITS, proofLimitsOf } from '../proof-options';

function readModule(path: string): Source {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UserError(`cannot read ${path}: ${describeSystemError(error)}`);
  }
  const source = decodeSource(bytes, path);
  verifyModule(parseModule(source.text, path));
  return source;
}

export const refinesCommand: Command = {
  usage: 'BEFORE.ll AFTER.ll [options]',
  options: { ...PROOF_LIMITS, json: { help: 'Print one JSON line for each function' } },
  example: 'defuse refines a.ll optimised.ll --unroll 16',
  async run(args) {
    const paths = [...args.operands, ...args.rest];
    if (paths.length !== 2) throw new UsageError(`refines takes two files, not ${paths.length}`);
    const options = { ...proofLimitsOf(args), mayUseCallees: true };
    const [before, after] = paths.map(readModule);
    const request = ownRequest();
    return withServices(request, {}, async (services) => {
      const proofs: CachedProof[] = [];
      for (const pending of (await services.prover()).prove(before, after, options, services.scopeFor(request))) {
        const proof = await pending;
        const { functionName, isFresh, ...verdict } = proof;
        const line = args.has('json')
          ? JSON.stringify({ function: functionName, ...verdict, fresh: isFresh })
          : `@${functionName}: ${describeVerdict(proof)}`;
        process.stdout.write(`${line}\n`);
        proofs.push(proof);
      }
      if (proofs.length === 0) throw new UserError(`${paths[0]} defines no function, so there is nothing to prove`);
      if (!args.has('json')) process.stdout.write(`${summariseProofs(proofs)}\n`);
      return proofs.some(({ verdict }) => verdict === 'counter-example') ? ExitStatus.failed : ExitStatus.ok;
    });
  },
};
