/**
 * Looks for faults in the prover, and for wrong folds.
 *   npx tsx tools/differential/proofs.ts operations [SEED] [COUNT]   single operations, beside the interpreter
 *   npx tsx tools/differential/proofs.ts functions [SEED] [COUNT]    random functions: folded, and folded wrongly
 *   npx tsx tools/differential/proofs.ts mutants [SEED] [PART]       LLVM's tests of folds, folded wrongly
 */
import { readFileSync } from 'node:fs';
import { runPassOnText } from '@defuse/ir';
import { llvmTestFiles, Random } from '@defuse/testing';
import { foldPasses } from './folds-check';
import { ProofChecker } from './proofs-check';

async function main([mode = 'functions', seed = '1', amount]: string[]): Promise<void> {
  const [checker, random] = [new ProofChecker(), new Random(Number(seed))];
  if (mode === 'mutants') {
    for (const { name, path } of llvmTestFiles('instcombine', 'vector-combine')) {
      if (!name.includes(amount ?? '')) continue;
      const text = readFileSync(path, 'utf8');
      const folded = foldPasses.reduce((input, pass) => runPassOnText(pass, input).text, text);
      await checker.checkMutants(text, folded, random);
    }
  } else {
    for (let done = 0; done < Number(amount ?? 500); done++)
      await (mode === 'operations' ? checker.checkOperation(random) : checker.checkRandomFunction(random));
  }
  for (const fault of checker.faults.slice(0, 10)) console.log(`${fault}\n`);
  for (const [kind, count] of [...checker.counts].sort()) console.log(`${kind}: ${count}`);
  console.log(`${checker.faults.length} faults`);
  process.exitCode = checker.faults.length > 0 ? 1 : 0;
}

void main(process.argv.slice(2));
