/**
 * Builds seeded Csmith programs function by function, and compares what they print with clang's builds.
 * A seed alone decides its program, its release of clang and its flags, so `SEED 1` repeats one case.
 * Usage: npx tsx tools/differential/csmith.ts [SEED] [COUNT]
 */
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defuseCommand, removeScratchFolders, run, runOk, scratchFolder } from '@defuse/testing';
import { fallbacksIn, readReport, splittingEnvironment, strongSymbols } from './drop-in';

const RELEASES = [14, 19, 22];
const LEVELS = ['-O2', '-O0', '-O3', '-O1', '-Os', '-Oz'];
const EXTRAS = [[], ['-fPIC', '-ffunction-sections', '-fdata-sections'], ['-g'], ['-fstack-protector-strong']];
const CONFIGURATIONS = EXTRAS.flatMap((extras) =>
  LEVELS.flatMap((level) => RELEASES.map((release) => [`clang-${release}`, level, ...extras])),
);
/** Many of Csmith's programs are empty but for the checksum, and a few never end. Both kinds are drawn again. */
const SOURCE_BYTES = { least: 12_000, most: 90_000 };
const RUN_MS = { clang: 500, ours: 20_000 };

const [firstSeed = 1, count = 500] = process.argv.slice(2).map(Number);
const folder = scratchFolder();
const totals = { agreed: 0, faults: 0, functions: 0 };

function report(seed: number, fault: string): void {
  totals.faults++;
  console.log(`seed ${seed} (${CONFIGURATIONS[seed % CONFIGURATIONS.length].join(' ')}): ${fault}`);
}

/** Undefined if the program does not end well in time. */
function printedBy(object: string, timeout: number): string | undefined {
  runOk('ld.lld-19', ['@link.txt', object], { cwd: folder });
  const { status, stdout } = spawnSync('./program', { cwd: folder, timeout, encoding: 'utf8' });
  return status === 0 ? stdout : undefined;
}

/** Asks the driver once how it links, which saves starting it for each program. */
function prepareLinking(): void {
  const { stderr } = run('clang-19', ['-###', '-o', 'program', '-lm'], { cwd: folder });
  const linkerArguments = /^ "[^"]*" (.*)$/m.exec(stderr)?.[1];
  if (!linkerArguments) throw new Error(`clang did not say how it links:\n${stderr}`);
  writeFileSync(join(folder, 'link.txt'), linkerArguments);
}

/** Writes `SEED.c` and clang's object, and returns the checksum that it prints. */
function drawProgram(seed: number, [compiler, ...flags]: readonly string[]): string {
  for (let draw = 0; ; draw++) {
    const shape = ['--no-argc', '--max-funcs', '6', '--max-block-depth', '3', '--max-expr-complexity', '6'];
    const source = runOk('csmith', ['--seed', String(1000 * seed + draw), ...shape, '--inline-function'], {
      cwd: folder,
    });
    if (source.length < SOURCE_BYTES.least || source.length > SOURCE_BYTES.most) continue;
    writeFileSync(join(folder, `${seed}.c`), source);
    runOk(compiler, [...flags, `${seed}.c`, '-o', `${seed}.clang.o`], { cwd: folder });
    const checksum = printedBy(`${seed}.clang.o`, RUN_MS.clang);
    if (checksum?.startsWith('checksum = ')) return checksum;
  }
}

function compare(seeds: readonly number[], configuration: readonly string[]): void {
  const command = [...configuration, '-w', '-I/usr/include/csmith', '-c'];
  const checksums = seeds.map((seed) => drawProgram(seed, command));
  const reportFile = join(folder, `${seeds[0]}.jsonl`);
  const sources = seeds.map((seed) => `${seed}.c`);
  const env = splittingEnvironment(join(folder, 'cache'), reportFile);
  const { stderr } = run(process.execPath, [defuseCommand, ...command, ...sources], { cwd: folder, env });
  const results = readReport(reportFile);
  seeds.forEach((seed, index) => {
    const result = results.find(({ input }) => input === `${seed}.c`);
    if (!result?.ok) return report(seed, `the build failed: ${result?.error ?? stderr}`);
    if (result.mode !== 'functions') return report(seed, fallbacksIn([result])[0]);
    const [ours, theirs] = [`${seed}.o`, `${seed}.clang.o`].map((object) => strongSymbols(join(folder, object)));
    if (ours !== theirs) return report(seed, "the strong external symbols are not clang's");
    const checksum = printedBy(`${seed}.o`, RUN_MS.ours) ?? 'nothing';
    if (checksum !== checksums[index]) return report(seed, `prints ${checksum.trim()}, not ${checksums[index].trim()}`);
    totals.agreed++;
    totals.functions += result.functions ?? 0;
  });
}

prepareLinking();
const allSeeds = Array.from({ length: count }, (_, index) => firstSeed + index);
CONFIGURATIONS.forEach((configuration, index) => {
  const seeds = allSeeds.filter((seed) => seed % CONFIGURATIONS.length === index);
  if (seeds.length > 0) compare(seeds, configuration);
});
console.log(
  `${totals.agreed} programs print clang's checksum (${totals.functions} functions), ${totals.faults} faults`,
);
if (totals.faults === 0) removeScratchFolders();
else console.log(`The programs are in ${folder}`);
process.exitCode = totals.faults > 0 ? 1 : 0;
