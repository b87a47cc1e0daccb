/**
 * Looks for wrong folds.
 *   npx tsx tools/differential/folds.ts [SEED] [COUNT]   random functions, on little- and big-endian targets
 *   npx tsx tools/differential/folds.ts llvm-tests       LLVM's regression files
 *   npx tsx tools/differential/folds.ts mutants [SEED]   LLVM's tests of folds, changed at random
 *   npx tsx tools/differential/folds.ts FILE.ll...       files that LLVM 19 reads
 */
import { readFileSync } from 'node:fs';
import { llvmTestFiles, Random } from '@defuse/testing';
import { FoldChecker } from './folds-check';
import { mutate } from './folds-mutants';

const args = process.argv.slice(2);
const checker = new FoldChecker(48);

if (args[0] === 'llvm-tests') {
  for (const { name, path, llvm } of llvmTestFiles()) checker.check(name, readFileSync(path, 'utf8'), llvm);
} else if (args[0] === 'mutants') {
  const random = new Random(Number(args[1] ?? 1));
  for (const { name, path, llvm } of llvmTestFiles('instcombine', 'vector-combine')) {
    checker.check(name, mutate(readFileSync(path, 'utf8'), random), llvm);
  }
} else if (args[0]?.endsWith('.ll')) {
  for (const path of args) checker.check(path, readFileSync(path, 'utf8'), 19);
} else {
  const [seed = 1, count = 4000] = args.map(Number);
  checker.checkRandom(seed, count);
}

for (const fault of checker.faults.slice(0, 10)) console.log(`${fault}\n`);
const reasons = new Map<string, number>();
for (const line of checker.notRun) {
  const reason = line
    .replace(/^.*?@\S*: /, '')
    .replace(/[:%@].*/s, '')
    .slice(0, 70);
  reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
}
const listed = (counts: Map<string, number>): string =>
  [...counts]
    .sort((a, b) => b[1] - a[1])
    .map(([name, count]) => `${name} (${count})`)
    .join(', ');
console.log(`Fired: ${listed(checker.fired)}`);
if (reasons.size > 0) console.log(`Not run: ${listed(reasons)}`);
console.log(
  `${checker.checked} changed functions passed, ${checker.notRun.length} could not be run, ${checker.faults.length} faults`,
);
process.exitCode = checker.faults.length > 0 ? 1 : 0;
