/**
 * Proves what the three fold passes do to LLVM's regression files, one function at a time on one thread.
 *   npx tsx tools/bench/proofs.ts [--list] [PART OF A FILE'S NAME]
 * It counts the changed functions that have no loop and no scalable vector. `--list` names each that is not proved.
 * The status is 1 if there is a counter-example.
 */
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DominatorTree } from '@defuse/analysis';
import { type IrFunction, parseModule, printFunction, runPassOnText } from '@defuse/ir';
import { ProofPool, proveModules } from '@defuse/prover';
import { defuseCommand, hasLlvmTests, llvmTestFiles } from '@defuse/testing';
import { foldPasses } from '../differential/folds-check';
import { figure, printTable, seconds } from './support/table';

function isCounted(fn: IrFunction): boolean {
  const order = new DominatorTree(fn).reversePostOrder;
  const hasLoop = order.some((block, position) => block.successors.some((next) => order.indexOf(next) <= position));
  return !hasLoop && !printFunction(fn).includes('vscale');
}

async function main(): Promise<void> {
  const [wanted = ''] = process.argv.slice(2).filter((word) => word !== '--list');
  const pool = new ProofPool(1, join(dirname(defuseCommand), 'proof-thread.js'));
  const counts = { proved: 0, unknown: 0, 'counter-example': 0 };
  const times: number[] = [];
  for (const { name, path } of llvmTestFiles().filter((file) => file.name.includes(wanted))) {
    const before = { text: readFileSync(path, 'utf8'), fileName: name };
    for (const pass of foldPasses) {
      const { text, changed } = runPassOnText(pass, before.text);
      const counted =
        changed.length === 0
          ? []
          : parseModule(before.text).definedFunctions.filter((fn) => changed.includes(fn.name) && isCounted(fn));
      if (counted.length === 0) continue;
      const options = { functions: counted.map(({ reference }) => reference), mayUseCallees: false };
      let previous = performance.now();
      for (const pending of proveModules(before, { text, fileName: name }, options, (job) => pool.prove(job))) {
        const proof = await pending;
        const elapsed = (performance.now() - previous) / 1000;
        previous = performance.now();
        times.push(elapsed);
        counts[proof.verdict]++;
        const why =
          proof.verdict === 'unknown' ? proof.reason : proof.verdict === 'proved' ? undefined : proof.counterExample;
        if (proof.verdict === 'counter-example' || (process.argv.includes('--list') && (why || elapsed > 2)))
          console.log(`${name}, ${pass.name}, @${proof.functionName}: ${why ?? `proved in ${seconds(elapsed)}`}`);
      }
    }
  }
  await pool.close();
  times.sort((a, b) => a - b);
  const percentile = (share: number): string => seconds(times[Math.floor(share * (times.length - 1))]);
  printTable(
    ['Changed functions', 'Proved', 'Share', 'Unknown', 'Counter-examples', 'Median time', '99th percentile'],
    [
      [
        `${times.length}`,
        `${counts.proved}`,
        `${figure((100 * counts.proved) / times.length)}%`,
        `${counts.unknown}`,
        `${counts['counter-example']}`,
        percentile(0.5),
        percentile(0.99),
      ],
    ],
  );
  process.exitCode = counts['counter-example'] > 0 ? 1 : 0;
}

if (hasLlvmTests) void main();
else console.log("LLVM's regression files are not beside the project, so there is nothing to prove.");
