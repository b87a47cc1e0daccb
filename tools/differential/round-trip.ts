/**
 * Reads and writes real compilers' IR, and compares the result with the original after `llvm-as | llvm-dis`.
 * Usage: round-trip.ts COUNT SEED [FILE…]. It takes COUNT programs from Csmith, and the C, C++, Rust and IR files named.
 * A source file goes through clang 14, 19 and 22 or through rustc, with and without -g. IR must be LLVM 19's or older.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { fromClang, fromRustc } from './ir/compiled';
import { roundTripFaults } from './ir/round-trip';

const [count = '6', seed = '1', ...files] = process.argv.slice(2);
const totals = { modules: 0, megabytes: 0, faults: 0 };

async function check(title: string, text: string, release: number): Promise<void> {
  totals.modules++;
  totals.megabytes += text.length / 1e6;
  for (const fault of await roundTripFaults(text, release)) {
    totals.faults++;
    console.log(`${title}: ${fault}`);
  }
}

async function checkFile(file: string): Promise<void> {
  if (file.endsWith('.ll')) return check(file, readFileSync(file, 'utf8'), 19);
  for (const flags of [[], ['-g']]) {
    if (file.endsWith('.rs')) {
      for (const level of [[], ['-O']])
        await check(`${file} ${level} ${flags}`, fromRustc(file, [...level, ...flags]), 22);
      continue;
    }
    for (const release of [14, 19, 22]) {
      const text = fromClang(release, file, [...flags, '-O2', '-Xclang', '-disable-llvm-passes']);
      await check(`${file} from clang ${release} ${flags}`, text, release);
    }
  }
}

async function main(): Promise<void> {
  const folder = scratchFolder();
  const source = join(folder, 'random.c');
  for (let round = Number(seed); round < Number(seed) + Number(count); round++) {
    writeFileSync(source, runOk('csmith', ['--seed', String(round), '--max-funcs', '5'], { cwd: folder }));
    const release = [14, 19, 22][round % 3];
    const flags = ['-I/usr/include/csmith', round % 4 < 2 ? '-O0' : '-O2', round % 2 === 0 ? '-g' : '-g0'];
    await check(`seed ${round}`, fromClang(release, source, flags), release);
  }
  for (const file of files) await checkFile(file);
  removeScratchFolders();
  console.log({ ...totals, megabytes: Math.round(totals.megabytes) });
  process.exitCode = totals.faults > 0 ? 1 : 0;
}

void main();
