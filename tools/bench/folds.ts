/**
 * The folds beside opt-22 on LLVM's `instcombine` and `vector-combine` regression files, and their time on large functions.
 *   npx tsx tools/bench/folds.ts [--misses | --scaling]
 * A function counts where LLVM leaves fewer inserts, extracts and shuffles than it had. It is matched where we leave no more
 * instructions of any kind than LLVM does. Both start from the text that opt-22 prints for the file, with the target and
 * layout of its first RUN line.
 */
import { readFileSync } from 'node:fs';
import { type IrFunction, parseModule, type Pass, printFunction, runPass, runPassOnText } from '@defuse/ir';
import { scalarFolds } from '@defuse/scalar-folds';
import { hasLlvmTests, llvmTestFiles, run, runOk } from '@defuse/testing';
import { vectorCombine } from '@defuse/vector-combine';
import { vectorFolds } from '@defuse/vector-folds';
import { largeFunctions } from './folds-large-functions';
import { figure, printTable, seconds, times } from './support/table';

const contests = [
  { folder: 'instcombine', theirs: 'instcombine<no-verify-fixpoint>', ours: vectorFolds },
  { folder: 'vector-combine', theirs: 'vector-combine', ours: vectorCombine },
];

/** One file has an `llvm.assume` that LLVM 22's verifier no longer accepts. */
const asText = ['-S', '-disable-verify', '-disable-auto-upgrade-debug-info'];

const laneMoves = (fn: IrFunction): number =>
  fn.instructions.filter(({ opcode }) => /element$|^shufflevector$/.test(opcode)).length;

function inputOf(path: string, llvm: number): string {
  const text = readFileSync(path, 'utf8');
  const flags = (/RUN:.*/.exec(text)?.[0] ?? '').match(/-(mtriple|mattr|data-layout)=\S+/g) ?? [];
  const options = flags.map((flag) =>
    flag.replaceAll('"', '').replace(/^-mattr=(?![+-])(.*)/, (_, name: string) => `-mattr=+${name.toLowerCase()}`),
  );
  const read = run('opt-22', [...asText, ...options, path]);
  // Some files have a spelling that only their own release reads, though opt-22 reads its bitcode.
  if (read.status === 0) return read.stdout;
  return runOk('sh', ['-c', `llvm-as-${llvm} "$0" -o - | opt-22 "$@"`, path, ...asText, ...options]);
}

function compare(folder: string, theirs: string, ours: Pass): { counted: number; matched: number; fewer: number } {
  const tally = { counted: 0, matched: 0, fewer: 0 };
  for (const { path, name, llvm } of llvmTestFiles(folder)) {
    const input = inputOf(path, llvm);
    const byLlvm = parseModule(runOk('opt-22', [...asText, `-passes=${theirs}`], { input })).definedFunctions;
    const byUs = runPassOnText(ours, input).module.definedFunctions;
    parseModule(input).definedFunctions.forEach((original, index) => {
      if (laneMoves(byLlvm[index]) >= laneMoves(original)) return;
      const excess = byUs[index].instructions.length - byLlvm[index].instructions.length;
      tally.counted++;
      tally.matched += Number(excess <= 0);
      tally.fewer += Number(excess < 0);
      if (excess > 0 && process.argv.includes('--misses')) {
        console.log(`; ${name}: ours, then LLVM's\n${printFunction(byUs[index])}${printFunction(byLlvm[index])}`);
      }
    });
  }
  return tally;
}

function printComparison(): void {
  const rows = contests.map(({ folder, theirs, ours }) => ({
    label: `\`${folder}\`, by \`${ours.name}\``,
    ...compare(folder, theirs, ours),
  }));
  const sum = (column: 'counted' | 'matched' | 'fewer'): number => rows.reduce((total, row) => total + row[column], 0);
  printTable(
    ['Files', 'Functions where opt-22 removes lane moves', 'We leave no more instructions', 'Share', 'We leave fewer'],
    [...rows, { label: 'Both', counted: sum('counted'), matched: sum('matched'), fewer: sum('fewer') }].map(
      ({ label, counted, matched, fewer }) => [
        label,
        `${counted}`,
        `${matched}`,
        `${figure((100 * matched) / counted)}%`,
        `${fewer}`,
      ],
    ),
  );
}

function processorSeconds(text: string): number {
  const [fn] = parseModule(text).definedFunctions;
  fn.materialise();
  const start = process.cpuUsage();
  for (const pass of [vectorCombine, vectorFolds, scalarFolds]) runPass(pass, fn);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

function printScaling(): void {
  const rows = Object.entries(largeFunctions).map(([name, write]) => {
    processorSeconds(write(4_000));
    const [small, large] = [10_000, 100_000].map((size) => processorSeconds(write(size)));
    return [name, seconds(small), seconds(large), times(large / small)];
  });
  printTable(['One function, all three passes (CPU)', '10,000 instructions', '100,000 instructions', 'Ratio'], rows);
}

if (!process.argv.includes('--scaling')) {
  if (hasLlvmTests) printComparison();
  else console.log("LLVM's regression files are not beside the project, so there is no comparison with opt-22.\n");
}
if (!process.argv.includes('--misses')) printScaling();
