/**
 * Looks for false alarms of the refinement check, by checking what LLVM's own passes do to its regression files, or to
 * the given files. Each counter-example is a fault of the checker or of LLVM.
 * Usage: npx tsx tools/differential/checker.ts [SEED] [INPUTS] [PASSES FILE...]
 */
import { readFileSync } from 'node:fs';
import { checkRefinement } from '@defuse/interpreter';
import { parseModule } from '@defuse/ir';
import { llvmTestFiles, runOk } from '@defuse/testing';

const [seed = '1', inputs = '32', passes, ...files] = process.argv.slice(2);
const passesByFolder = {
  instcombine: 'instcombine<no-verify-fixpoint>',
  'vector-combine': 'vector-combine',
  'loop-vectorize': 'loop-vectorize',
  mve: 'early-cse,simplifycfg',
};
const jobs = passes
  ? files.map((path) => ({ path, passes }))
  : Object.entries(passesByFolder).flatMap(([folder, passes]) =>
      llvmTestFiles(folder).flatMap(({ path, llvm }) => (llvm === 19 ? [{ path, passes }] : [])),
    );

const totals = { passed: 0, 'counter-example': 0, 'could-not-run': 0 };
for (const { path, passes } of jobs) {
  const optimised = parseModule(runOk('opt-19', ['-S', `-passes=${passes}`, '-force-vector-width=4', path]));
  for (const before of parseModule(readFileSync(path, 'utf8')).definedFunctions) {
    const after = optimised.getFunction(before.name);
    if (!after) continue;
    const result = checkRefinement(before, after, { seed: Number(seed), inputs: Number(inputs) });
    totals[result.verdict]++;
    if (result.verdict === 'passed') continue;
    const details = result.verdict === 'counter-example' ? result.counterExample : result.reason;
    console.log(`${path} @${before.name}: ${result.verdict}: ${details}`);
  }
}
console.log(totals);
