/**
 * The run time of C kernels on AVX2: scalar, with clang 22's loop vectorizer, and with `loop-vectorize` in its place.
 *
 *   npm run build && npx tsx tools/bench/kernels.ts [ROUNDS]
 */
import { join } from 'node:path';
import { defuseCommand, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { figure, printTable, times } from './support/table';

const sources = join(__dirname, 'kernels');
const folder = scratchFolder();
/** Aligned functions keep the layout from deciding between equal loops. */
const flags = ['-O2', '-mavx2', '-fno-slp-vectorize', '-falign-functions=64'];

function compile(variant: string, ...extraFlags: string[]): { args: string[]; object: string } {
  const object = join(folder, `${variant}.o`);
  return {
    args: [...flags, ...extraFlags, `-DVARIANT=${variant}`, '-c', join(sources, 'kernels.c'), '-o', object],
    object,
  };
}

const [scalar, llvm, defuse] = [
  compile('scalar', '-fno-vectorize'),
  compile('llvm'),
  compile('defuse', '-fno-vectorize'),
];
runOk('clang-22', scalar.args);
runOk('clang-22', llvm.args);
const env = { ...process.env, DEFUSE_PASSES: 'loop-vectorize', DEFUSE_CACHE_DIR: join(folder, 'cache') };
runOk(process.execPath, [defuseCommand, 'clang-22', ...defuse.args], { env });
const program = join(folder, 'kernels');
runOk('clang-22', ['-O2', join(sources, 'driver.c'), scalar.object, llvm.object, defuse.object, '-lm', '-o', program]);

const rows = runOk(program, process.argv.slice(2))
  .trim()
  .split('\n')
  .map((line) => {
    const [name, same, ...fields] = line.split(' ');
    if (same !== '1') throw new Error(`the builds of ${name} give different results`);
    const nanoseconds = fields.map(Number);
    const [scalarTime, llvmTime, defuseTime] = nanoseconds;
    return { name, nanoseconds, ratios: [defuseTime / llvmTime, defuseTime / scalarTime] };
  });
removeScratchFolders();

const columns = [0, 1].map((column) => rows.map(({ ratios }) => ratios[column]));
const geometricMean = (ratios: number[]): number =>
  Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
printTable(
  ['Kernel', 'Scalar, ns', 'LLVM, ns', 'Defuse, ns', 'Defuse / LLVM', 'Defuse / scalar'],
  [
    ...rows.map(({ name, nanoseconds, ratios }) => [name, ...nanoseconds.map(figure), ...ratios.map(times)]),
    [`geometric mean of ${rows.length}`, '', '', '', ...columns.map(geometricMean).map(times)],
    ['worst', '', '', '', ...columns.map((ratios) => times(Math.max(...ratios)))],
  ],
);
