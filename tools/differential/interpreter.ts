/**
 * Compares the interpreter with `lli`: on single operations, and on whole programs from Csmith at -O0 and -O2.
 * Usage: npx tsx tools/differential/interpreter.ts [SEED] [COUNT]
 */
import { Random, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { compareWithLli, printedByBoth } from '../../libs/optimizer/interpreter/test/lli-comparison';

const [seed = 1, count = 10] = process.argv.slice(2).map(Number);
const totals = { operations: 0, programs: 0, programsTooLong: 0, faults: 0 };
const folder = scratchFolder();

function report(round: number, fault: string): void {
  totals.faults++;
  console.log(`seed ${round}: ${fault}`);
}

for (let round = seed; round < seed + count; round++) {
  const { compared, faults } = compareWithLli(new Random(round), 300, 16);
  totals.operations += compared;
  for (const fault of faults) report(round, fault);

  const source = runOk('csmith', ['--seed', String(round), '--no-argc', '--max-funcs', '5'], { cwd: folder });
  const release = [14, 19, 22][round % 3];
  for (const level of ['-O0', '-O2']) {
    const flags = [level, '-w', '-I/usr/include/csmith', '-S', '-emit-llvm', '-xc', '-', '-o', '-'];
    const { ours, lli } = printedByBoth(runOk(`clang-${release}`, flags, { input: source }), release, 5_000_000);
    if (typeof ours === 'string' && ours.includes('runs for too long')) totals.programsTooLong++;
    else if (String(ours) === String(lli())) totals.programs++;
    else report(round, `Csmith's program from clang ${release} at ${level} gives ${ours}, and lli ${lli()}`);
  }
}
removeScratchFolders();
console.log(totals);
process.exitCode = totals.faults > 0 ? 1 : 0;
