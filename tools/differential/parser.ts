/**
 * The parser's fuzzer. Usage: parser.ts COUNT SEED [--llvm]. With --llvm each input is also given to `llvm-as`.
 * An input that shows a fault is written to the folder for temporary files.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withoutComments } from '@defuse/ir';
import { llvmTestFiles, Random } from '@defuse/testing';
import { fromClang, sample } from './ir/compiled';
import { damage, judge, type Seed } from './ir/fuzzer';

const [count = '2000', first = '1', option] = process.argv.slice(2);
const slowMs = 2000;

async function main(): Promise<void> {
  const own: Seed[] = [
    { text: readFileSync(sample('syntax.ll'), 'utf8'), release: 19 },
    { text: fromClang(14, sample('features.c'), ['-O1']), release: 14 },
    { text: fromClang(22, sample('features.c'), ['-O1', '-g']), release: 22 },
    { text: fromClang(19, sample('features.cpp'), ['-O1', '--target=i686-pc-windows-msvc']), release: 19 },
  ];
  const outside = llvmTestFiles()
    .map(({ path, llvm }): Seed => ({ text: withoutComments(readFileSync(path, 'utf8')), release: llvm }))
    .filter(({ text }) => text.length < 6000);
  const totals = { accepted: 0, refused: 0, faults: 0 };
  for (let seed = Number(first); seed < Number(first) + Number(count); seed++) {
    const random = new Random(seed);
    const { text, release } = random.pick(
      outside.length > 0 && random.chance(0.6) ? outside : random.chance(0.6) ? [own[0]] : own,
    );
    const input = damage(text, random);
    const began = performance.now();
    const verdict = await judge(input, option === '--llvm' ? release : undefined);
    const fault = verdict.fault ?? (performance.now() - began > slowMs ? `it took over ${slowMs} ms` : undefined);
    totals[verdict.isAccepted ? 'accepted' : 'refused']++;
    if (fault === undefined) continue;
    totals.faults++;
    const path = join(tmpdir(), `defuse-parser-${seed}.ll`);
    writeFileSync(path, input);
    console.log(`seed ${seed} (${path}): ${fault}\n`);
  }
  console.log(totals);
  process.exitCode = totals.faults > 0 ? 1 : 0;
}

void main();
