/**
 * One large C file through the launcher, with default settings and plain flags, beside ccache.
 * Usage: npx tsx tools/bench/large-file.ts [sqlite|duktape] [--flags '-O2 -g'] [--edits COUNT] [--seed SEED] [--all]
 * `--all` adds the same edits in the watcher, and a fresh machine with a shared cache.
 */
import { copyFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { formatBytes } from '@defuse/wording';
import { SourceEditor } from '../edits';
import { Watcher } from '../edits/builders';
import { freshMachineRows } from './large-file/fresh-machine';
import { Contestant } from './support/contestants';
import { copySqlite } from './support/inputs';
import { besideRow, figure, printTable } from './support/table';
import { median, medianOfHits, percentile, timed, timedOnMachine, untilMachineIdle } from './support/timing';

const CLANG = 'clang-19';
const { values, positionals } = parseArgs({
  // A value that begins with a dash is taken only after `=`.
  args: process.argv
    .slice(2)
    .flatMap((arg, at, all) => (arg === '--flags' ? [] : all[at - 1] === '--flags' ? `--flags=${arg}` : arg)),
  options: { flags: { type: 'string' }, edits: { type: 'string' }, seed: { type: 'string' }, all: { type: 'boolean' } },
  allowPositionals: true,
});
const [name, flags] = [positionals[0] ?? 'sqlite', (values.flags ?? '-O2').split(' ')];

/** From Debian's `duktape-dev`. */
function copyDuktape(folder: string): string {
  for (const file of ['duktape.c', 'duktape.h', 'duk_config.h'])
    copyFileSync(join('/usr/share/duktape', file), join(folder, file));
  return join(folder, 'duktape.c');
}

const cwd = scratchFolder();
const path = (name === 'duktape' ? copyDuktape : copySqlite)(cwd);
const [source, original] = [basename(path), readFileSync(path)];
const command = (output: string): string[] => [CLANG, ...flags, '-c', source, '-o', output];
const compile = ({ launcher, name: maker, env }: Contestant, output = `${maker}.o`) =>
  timedOnMachine(launcher, command(output), { cwd, env });

/** Each has one more edit than the last. `#line` would hide the functions from the editor, so it sees a comment. */
function editedVersions(): Buffer[] {
  const swap = (text: Buffer, from: string, to: string): Buffer =>
    Buffer.from(text.toString('latin1').replaceAll(`\n${from} `, `\n${to} `), 'latin1');
  writeFileSync(path, swap(original, '#line', '//#line'));
  const editor = new SourceEditor({ compiler: CLANG, flags, source: path, seed: Number(values.seed ?? 1) });
  const versions = Array.from({ length: Number(values.edits ?? 20) }, () => editor.next().contents);
  writeFileSync(path, original);
  return versions.map((text) => swap(text, '//#line', '#line'));
}

function programRows(): string[][] {
  const [makers, workload] = [['ccache', 'Defuse'], join(__dirname, 'large-file', `${name}-workload.c`)];
  for (const maker of makers) runOk(CLANG, [...flags, '-I.', workload, `${maker}.o`, '-lm', '-o', maker], { cwd });
  const rounds = Array.from({ length: 5 }, () => makers.map((maker) => timed(`./${maker}`, [], { cwd })));
  if (new Set(rounds.flat().map(({ stdout }) => stdout)).size > 1)
    throw new Error('the programs print different results');
  const best = makers.map((_, index) => Math.min(...rounds.map((round) => round[index].wall)));
  const sizes = makers.map((maker) => Number(/\n\s*(\d+)/.exec(runOk('llvm-size-19', [`${maker}.o`], { cwd }))?.[1]));
  return [besideRow("The program's run time", best), besideRow('Code and constants, bytes', sizes, figure)];
}

async function editsInWatcher(versions: readonly Buffer[], cache: string): Promise<number[]> {
  writeFileSync(path, original);
  const watcher = new Watcher({ folder: cwd, source, compiler: CLANG, flags, variables: { DEFUSE_CACHE_DIR: cache } });
  const walls: number[] = [];
  await watcher.next();
  for (const text of versions) {
    untilMachineIdle();
    watcher.save(source, text);
    const began = performance.now();
    await watcher.next();
    walls.push((performance.now() - began) / 1000);
  }
  await watcher.stop();
  return walls;
}

async function measure(ccache: Contestant, defuse: Contestant, clean: Contestant): Promise<string[][]> {
  const versions = editedVersions();
  runOk('sleep', ['1']);
  const both = [ccache, defuse];
  const cold = both.map((each) => compile(each));
  const rows = [
    besideRow(
      'Cold',
      cold.map(({ wall }) => wall),
    ),
    besideRow(
      'Cold, CPU time',
      cold.map(({ cpu }) => cpu),
    ),
    besideRow(
      'The cache',
      both.map((each) => each.cacheBytes()),
      formatBytes,
    ),
    ...programRows(),
    besideRow('A hit', medianOfHits(both, command('hit.o'), cwd)),
  ];
  const copy = scratchFolder();
  if (values.all) cpSync(defuse.cache, copy, { recursive: true });
  const miss = cold[0].wall;
  if (values.all)
    rows.push(...(await freshMachineRows(both, command('out.o'), cwd, source, versions.slice(0, 3), miss)));

  const walls = versions.map((text) => (writeFileSync(path, text), compile(defuse).wall));
  rows.push(besideRow('An edit, median', [miss, median(walls)]));
  rows.push(besideRow('An edit, 90th percentile', [miss, percentile(walls, 0.9)]));
  compile(clean, 'clean.o');
  if (!readFileSync(join(cwd, 'clean.o')).equals(readFileSync(join(cwd, 'Defuse.o'))))
    throw new Error('a clean build gives other bytes');
  if (values.all)
    rows.push(
      besideRow('The same edits in `defuse watch`, median', [miss, median(await editsInWatcher(versions, copy))]),
    );
  return rows;
}

const contestants = [
  new Contestant('ccache'),
  new Contestant('Defuse'),
  new Contestant('Defuse', { DEFUSE_JOBS: '3' }),
] as const;
void measure(...contestants)
  .then((rows) => printTable([`\`${source}\`, \`${flags.join(' ')}\``, 'ccache', 'Defuse', 'Ratio'], rows))
  .finally(() => {
    for (const contestant of contestants) contestant.stop();
    removeScratchFolders();
  });
