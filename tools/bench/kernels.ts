/**
 * The run time of C kernels on AVX2: scalar, with LLVM's loop vectorizer, and with `loop-vectorize` in its place.
 *
 *   npm run build && npx tsx tools/bench/kernels.ts [ROUNDS]
 */
import { join } from 'node:path';
import { defuseCommand, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';

const sources = join(__dirname, 'kernels');
const folder = scratchFolder();
/** Aligned code keeps the layout from deciding between equal loops. */
const flags = ['-O2', '-mavx2', '-fno-slp-vectorize', '-falign-functions=64', '-falign-loops=64'];

function compile(variant: string, ...extraFlags: string[]): { args: string[]; object: string } {
  const object = join(folder, `${variant}.o`);
  return { args: [...flags, ...extraFlags, `-DVARIANT=${variant}`, '-c', join(sources, 'kernels.c'), '-o', object], object };
}

const [scalar, llvm, defuse] = [compile('scalar', '-fno-vectorize'), compile('llvm'), compile('defuse', '-fno-vectorize')];
runOk('clang-19', scalar.args);
runOk('clang-19', llvm.args);
const env = { ...process.env, DEFUSE_PASSES: 'loop-vectorize', DEFUSE_CACHE_DIR: join(folder, 'cache') };
runOk(process.execPath, [defuseCommand, 'clang-19', ...defuse.args], { env });
const program = join(folder, 'kernels');
runOk('clang-19', ['-O2', join(sources, 'driver.c'), scalar.object, llvm.object, defuse.object, '-o', program]);

const rows = runOk(program, process.argv.slice(2)).trim().split('\n').map((line) => {
  const [name, same, ...times] = line.split(' ');
  if (same !== '1') throw new Error(`the builds of ${name} give different results`);
  const [scalarTime, llvmTime, defuseTime] = times.map(Number);
  return { name, times, toLlvm: defuseTime / llvmTime, toScalar: defuseTime / scalarTime };
});
removeScratchFolders();

const geometricMean = (ratios: number[]): string => Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length).toFixed(2);
console.log('| Kernel | Scalar, ns | LLVM, ns | Defuse, ns | Defuse / LLVM | Defuse / scalar |\n|---|---:|---:|---:|---:|---:|');
for (const { name, times, toLlvm, toScalar } of rows) console.log(`| ${[name, ...times, toLlvm.toFixed(2), toScalar.toFixed(2)].join(' | ')} |`);
console.log(`| geometric mean of ${rows.length} | | | | ${geometricMean(rows.map((row) => row.toLlvm))} | ${geometricMean(rows.map((row) => row.toScalar))} |`);
console.log(`| worst | | | | ${Math.max(...rows.map((row) => row.toLlvm)).toFixed(2)} | ${Math.max(...rows.map((row) => row.toScalar)).toFixed(2)} |`);
