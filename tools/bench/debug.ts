/** Debug builds of `sqlite3.c`, cold and after edits, beside clang with the same flags. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defuseCommand, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { verify } from '../differential/debug-info/compare';
import { copySqlite } from './support/inputs';
import { printTable, seconds, times } from './support/table';
import { median, timed, type Timed } from './support/timing';

const CLANG = 'clang-19';
const EDITS = 3;
const FUNCTION_HEAD = /^SQLITE_\w+ [^;\n]*\b(\w+)\([^;\n]*\)\{$/;

interface Built extends Timed {
  readonly rebuilt: readonly string[] | null;
}

const folder = scratchFolder();
const source = copySqlite(folder);
const original = readFileSync(source, 'latin1').split('\n');
const lines = [...original];
let editCount = 0;

function save(): void {
  writeFileSync(source, lines.join('\n'), 'latin1');
}

function clang(flags: readonly string[]): Timed {
  return timed(CLANG, [...flags, '-c', 'sqlite3.c', '-o', 'clang.o'], { cwd: folder });
}

function defuse(flags: readonly string[], cache: string, split = 'auto'): Built {
  const report = join(folder, 'report.json');
  writeFileSync(report, '');
  const env = { ...process.env, DEFUSE_CACHE_DIR: cache, DEFUSE_SPLIT: split, DEFUSE_REPORT: report };
  const time = timed(process.execPath, [defuseCommand, CLANG, ...flags, '-c', 'sqlite3.c', '-o', 'defuse.o'], {
    cwd: folder,
    env,
  });
  const { rebuilt, reason } = JSON.parse(readFileSync(report, 'utf8')) as Built & { reason?: string };
  if (!rebuilt && (split === 'always' || !flags.includes('-O0')))
    throw new Error(`sqlite3.c was compiled whole: ${reason}`);
  return { ...time, rebuilt };
}

function insertComment(): void {
  lines.unshift(`/* Edit ${++editCount}. */`);
  save();
}

/** Each call edits the next of the first functions in the file that end up in the object. */
function statementInserter(): () => void {
  const symbols = new Set(runOk('llvm-nm-19', ['--defined-only', '-j', join(folder, 'clang.o')]).split('\n'));
  const heads = original.filter((line) => symbols.has(FUNCTION_HEAD.exec(line)?.[1] ?? ' '));
  return () => {
    const head = heads.shift() as string;
    lines.splice(lines.indexOf(head) + 1, 0, `  { volatile int probe = ${++editCount}; (void)probe; }`);
    save();
  };
}

function repeat<Result>(once: () => Result, before?: () => void): Result[] {
  return Array.from({ length: EDITS }, () => {
    before?.();
    return once();
  });
}

function row(
  title: string,
  peers: readonly Timed[],
  builds: readonly Built[],
  target: string,
  asSpeedUp = false,
): string[] {
  const [theirs, ours] = [peers, builds].map((runs) => median(runs.map(({ wall }) => wall)));
  const cpu = [peers, builds].map((runs) => seconds(median(runs.map((run) => run.cpu))));
  const ratio = asSpeedUp ? `${times(theirs / ours)} faster` : `${times(ours / theirs)} the time`;
  const rebuilt = builds.map((build) => build.rebuilt?.length ?? 'whole');
  return [title, seconds(theirs), seconds(ours), ratio, target, cpu.join(' / '), [...new Set(rebuilt)].join(', ')];
}

function debugBytes(object: string): number {
  const sizes = runOk('llvm-size-19', ['-A', join(folder, object)]).matchAll(/^\.debug_\w+ +(\d+)/gm);
  return [...sizes].reduce((sum, [, size]) => sum + Number(size), 0);
}

function editRows(
  title: string,
  flags: readonly string[],
  cache: string,
  peer: Timed,
  targets: readonly string[],
): string[][] {
  const statements = repeat(() => defuse(flags, cache), statementInserter());
  insertComment();
  const comment = defuse(flags, cache);
  const verdict = verify(join(folder, 'defuse.o'));
  if (verdict !== 'No errors.') throw new Error(verdict);
  return [
    row(`${title}, a statement near the top`, [peer], statements, targets[0], true),
    row(`${title}, a comment at the top`, [peer], [comment], targets[1], true),
  ];
}

function optimised(): { rows: string[][]; sizes: number[] } {
  const [flags, cache] = [['-O2', '-g'], scratchFolder()];
  const peer = clang(flags);
  const rows = [row('`-O2 -g`, cold', [peer], [defuse(flags, cache)], 'at most 1.0 ×')];
  const sizes = ['clang.o', 'defuse.o'].map(debugBytes);
  rows.push(...editRows('`-O2 -g`', flags, cache, peer, ['at least 8 ×', 'none rebuilt']));
  return { rows, sizes };
}

/** The compilers take turns, since the ratio is close to one and the machine's speed drifts. */
function unoptimised(): string[][] {
  const [flags, cache, splitCache] = [['-O0', '-g'], scratchFolder(), scratchFolder()];
  const peers: Timed[] = [];
  const cold = repeat(
    () => defuse(flags, scratchFolder()),
    () => peers.push(clang(flags)),
  );
  defuse(flags, cache);
  const splitCold = defuse(flags, splitCache, 'always');
  const edits = repeat(() => [defuse(flags, cache), defuse(flags, splitCache, 'always')], statementInserter());
  return [
    row('`-O0 -g`, cold, `auto`', peers, cold, 'at most 1.15 ×'),
    row(
      '`-O0 -g`, edited, `auto`',
      peers,
      edits.map(([auto]) => auto),
      'at most 1.15 ×',
    ),
    row('`-O0 -g`, cold, `always`', peers, [splitCold], ''),
    row(
      '`-O0 -g`, edited, `always`',
      peers,
      edits.map(([, always]) => always),
      '',
    ),
  ];
}

try {
  const { rows, sizes } = optimised();
  const heading = ['`sqlite3.c`', 'clang', 'Defuse', 'Ratio', 'Target', 'CPU, clang / Defuse', 'Functions rebuilt'];
  printTable(heading, [...rows, ...unoptimised()]);
  const spelled = sizes.map((size) => `${size.toLocaleString('en')} B`);
  printTable(
    ['', 'clang', 'Defuse', 'Ratio', 'Target'],
    [['Debug sections at `-O2 -g`', ...spelled, times(sizes[1] / sizes[0]), 'at most 1.5 ×']],
  );
} finally {
  removeScratchFolders();
}
