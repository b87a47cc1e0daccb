/**
 * A 512 × 512 int8 multiplication: lowered by amx-lower, by LLVM's scalar lowering, and as plain C.
 * Usage: npm run build && npx tsx tools/bench/amx.ts
 */
import { join } from 'node:path';
import { defuseCommand, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { printTable, seconds, times } from './support/table';

const folder = scratchFolder();
const [source, object, program] = [
  join(__dirname, 'amx-multiply.c'),
  join(folder, 'multiply.o'),
  join(folder, 'multiply'),
];
const files = ['-c', source, '-o', object];

function lowered(passes: string, form: string): () => void {
  const env = { ...process.env, DEFUSE_PASSES: passes, DEFUSE_CACHE_DIR: join(folder, 'cache') };
  return () => runOk('node', [defuseCommand, 'clang-19', '-O2', '-mamx-int8', `-D${form}`, ...files], { env });
}

function plain(form: string): () => void {
  return () => runOk('clang-19', ['-O2', `-D${form}`, ...files]);
}

function llvmScalar(): void {
  // LLVM runs its lowering on unoptimised code alone, and that of later releases crashes on this program.
  runOk('clang-14', ['-O0', '-mllvm', '-enable-x86-scalar-amx', '-mamx-int8', '-DTILE_VALUES', ...files]);
}

const contestants: Record<string, () => void> = {
  '`amx-lower`, `__tile1024i`': lowered('amx-lower', 'TILE_VALUES'),
  '`amx-lower`, tile registers': lowered('amx-lower', 'TILE_REGISTERS'),
  '`amx-lower<scalar>`': lowered('amx-lower<scalar>', 'TILE_VALUES'),
  "LLVM's scalar lowering (`clang-14 -O0`)": llvmScalar,
  'C triple loop (m, n, k)': plain('PLAIN'),
  'C triple loop (m, k, n)': plain('PLAIN_ROWS'),
  'C triple loop, B transposed beforehand': plain('PLAIN_TRANSPOSED'),
};

const results = Object.entries(contestants).map(([name, build]) => {
  build();
  runOk('clang-19', [object, '-o', program]);
  const [checksum, milliseconds] = runOk(program, []).split(' ').map(Number);
  return { name, checksum, milliseconds };
});
removeScratchFolders();
if (new Set(results.map(({ checksum }) => checksum)).size > 1)
  throw new Error(`the products differ: ${JSON.stringify(results)}`);

printTable(
  ['512 × 512 int8, SSE2, `-O2` unless stated', 'CPU time', 'Beside the first'],
  results.map(({ name, milliseconds }) => [
    name,
    seconds(milliseconds / 1000),
    times(milliseconds / results[0].milliseconds),
  ]),
);
