/**
 * Vectorizes seeded random loops in random ways, and compares them with the originals by execution. Every program runs
 * in the interpreter, and one in seven natively too. Those for Arm also go through `tail-predication`.
 *
 *   npx tsx tools/differential/loops.ts [SEED] [COUNT] [--print]
 */
import { checkRefinement } from '@defuse/interpreter';
import { parseModule, runPassOnText } from '@defuse/ir';
import { loopVectorize } from '@defuse/loop-vectorize';
import { tailPredication } from '@defuse/tail-predication';
import { Random, removeScratchFolders } from '@defuse/testing';
import { printTable } from '../bench/support/table';
import { type Call, compareInterpreted, compareNatively, pageBytes, type Trial, type Verdict } from './loops/execution';
import { declarations, generateLoop, readableBytes } from './loops/generator';

const nativeShare = 5;
const nativeBatch = 200;

/** The target decides how memory is accessed, how masks are spelled and how sums are kept. */
const x86 = 'target triple = "x86_64-unknown-linux-gnu"';
const arm = 'target datalayout = "e-p:32:32-i64:64-v128:64:128"\ntarget triple = "thumbv8.1m.main-none-eabi"';
const targets = [
  { header: '', features: '' },
  { header: x86, features: '+avx2' },
  { header: x86, features: '+avx512f' },
  { header: arm, features: '+mve.fp' },
];

export interface Summary {
  vectorized: number;
  searches: number;
  selections: number;
  predicated: number;
  readonly interpreted: Verdict;
  readonly native: Verdict;
}

function randomCall(random: Random, step: number): Call {
  const n = random.chance(0.1)
    ? random.pick([0, 1, 127, 128, 255, 256])
    : Math.max(0, random.between(1, 2) * step + random.between(-1, 5));
  const near = (): number => 1536 + random.between(-9, 9) * random.pick([1, 4, 4, 8]);
  const last = Math.max(0, pageBytes - n * random.pick([1, 2, 4, 8]));
  const offsets = random.pick<Call['offsets']>([
    [1024, 2048, 3072],
    [3000, 800, 1900],
    [near(), near(), near()],
    [last, 1024, 2048],
    [1024, random.pick([0, last, pageBytes - readableBytes, pageBytes - readableBytes]), 2048],
  ]);
  return { offsets, n, x: random.chance(0.8) ? random.between(-4, 6) : random.between(-300, 300) };
}

export function fuzzLoops(firstSeed: number, count: number, print?: (text: string) => void): Summary {
  const summary: Summary = {
    vectorized: 0,
    searches: 0,
    selections: 0,
    predicated: 0,
    interpreted: { compared: 0, failures: [] },
    native: { compared: 0, failures: [] },
  };
  const batch: Trial[] = [];
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    const random = new Random(Math.imul(seed, 0x9e3779b1));
    const { header, features } = random.pick(targets);
    const isArm = header === arm;
    const loop = generateLoop('f', random).replace(' {\n', ` "target-features"="${features}" "tune-cpu"="znver2" {\n`);
    const source = `${header}\n${loop}${declarations}`;
    const width = random.pick([1, 2, 2, 3, 4, 4, 4, 5, 8, 8, 16, undefined]);
    const mostCopies = isArm && random.chance(0.7) ? 1 : width && width > 5 ? 2 : 4;
    const interleave = width === 1 ? random.between(2, 4) : width && random.between(1, mostCopies);
    const parameters = { width, interleave, 'fold-tail': random.chance(isArm ? 0.8 : 0.3) };
    const title = `seed ${seed} ${JSON.stringify(parameters)}`;
    print?.(source);
    try {
      const vectorized = runPassOnText(loopVectorize, source, parameters);
      const predicated = isArm ? runPassOnText(tailPredication, vectorized.text) : undefined;
      const { module, text } = predicated ?? vectorized;
      const remarks = [...vectorized.remarks, ...(predicated?.remarks ?? [])];
      print?.([text, ...remarks.map(({ message }) => `; ${message}`)].join('\n'));
      if (vectorized.changed.length === 0) continue;
      if (remarks[0].kind === 'applied') summary.vectorized++;
      if (text.includes('vector.early.exit')) summary.searches++;
      if (text.includes('vec.stamp')) summary.selections++;
      summary.predicated += predicated?.changed.length ?? 0;
      const calls = Array.from({ length: 6 }, () => randomCall(random, (width ?? 16) * (parameters.interleave ?? 2)));
      const trial = { title, before: parseModule(source).getFunction('f')!, after: module.getFunction('f')!, calls };
      compareInterpreted(trial, summary.interpreted);
      // This one also tries poison, and memory that ends exactly where the original's accesses do.
      const checked = checkRefinement(trial.before, trial.after, { inputs: 4, seed, maxSteps: 3000 });
      if (checked.verdict === 'passed') summary.interpreted.compared += checked.inputs;
      if (checked.verdict === 'counter-example')
        summary.interpreted.failures.push(`${title}: ${checked.counterExample}`);
      if (!isArm && seed % nativeShare === 0) batch.push(trial);
    } catch (error) {
      summary.interpreted.failures.push(`${title}: ${String(error)}`);
    }
    if (batch.length === nativeBatch) compareNatively(batch.splice(0), summary.native);
  }
  if (batch.length > 0) compareNatively(batch, summary.native);
  removeScratchFolders();
  return summary;
}

if (require.main === module) {
  const [firstSeed = 1, count = 10_000] = process.argv
    .slice(2)
    .filter((argument) => argument !== '--print')
    .map(Number);
  const { vectorized, searches, selections, predicated, interpreted, native } = fuzzLoops(
    firstSeed,
    count,
    process.argv.includes('--print') ? console.log : undefined,
  );
  const failures = [...interpreted.failures, ...native.failures];
  for (const failure of failures) console.log(failure);
  const figures = [
    count,
    vectorized,
    searches,
    selections,
    predicated,
    interpreted.compared,
    native.compared,
    failures.length,
  ];
  printTable(
    [
      'Programs',
      'Vectorized',
      'Searches',
      'Selections',
      'Predicated',
      'Interpreted calls',
      'Native calls',
      'Wrong results',
    ],
    [figures.map(String)],
  );
  process.exitCode = failures.length > 0 ? 1 : 0;
}
