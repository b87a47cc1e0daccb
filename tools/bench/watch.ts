/**
 * From the save to the finished object, over seeded random edits to function bodies, beside clang with the same flags.
 * Usage: npm run build && npx tsx tools/bench/watch.ts [--edits COUNT] [--seed SEED] [O2] [launcher] [O2-g] [O0-g] [c++]
 */
import { copyFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { childrenOf, readProcess, removeScratchFolders, scratchFolder } from '@defuse/testing';
import { SourceEditor } from '../edits';
import { Launcher, Watcher, type Builder, type BuildSetting } from '../edits/builders';
import { copySqlite } from './support/inputs';
import { printTable, seconds, times } from './support/table';
import { percentile, timed } from './support/timing';

interface Case {
  readonly title: string;
  readonly flags: readonly string[];
  /** For the median and the 90th percentile. */
  readonly targets: readonly [number, number];
  readonly kind?: new (setting: BuildSetting) => Builder;
  readonly variables?: Record<string, string>;
  readonly isCxx?: true;
}

const CASES: Record<string, Case> = {
  O2: { title: '`sqlite3.c`, `-O2`', flags: ['-O2'], targets: [50, 20] },
  launcher: { title: '`sqlite3.c`, `-O2`, through the launcher', flags: ['-O2'], targets: [25, 12], kind: Launcher },
  'O2-g': { title: '`sqlite3.c`, `-O2 -g`', flags: ['-O2', '-g'], targets: [30, 15] },
  'O0-g': {
    title: '`sqlite3.c`, `-O0 -g`, `DEFUSE_SPLIT=always`',
    flags: ['-O0', '-g'],
    targets: [3, 2],
    variables: { DEFUSE_SPLIT: 'always' },
  },
  'c++': { title: 'A C++ file heavy in templates, `-O2`', flags: ['-O2', '-std=c++17'], targets: [4, 3], isCxx: true },
};

const { values, positionals } = parseArgs({
  options: { edits: { type: 'string' }, seed: { type: 'string' } },
  allowPositionals: true,
});
const [edits, seed] = [Number(values.edits ?? 30), Number(values.seed ?? 1)];
const cache = scratchFolder();
let runs = 0;

function copyTemplates(folder: string): string {
  copyFileSync(join(__dirname, 'projects-templates.cpp'), join(folder, 'orders.cpp'));
  return 'orders.cpp';
}

function isBusy(pid: number): boolean {
  return /\) [RD] /.test(readProcess(pid, 'stat')) || childrenOf(pid).some(isBusy);
}

/** People type between saves, so the watcher has time for what it does after a build. */
async function untilIdle(builder: Builder): Promise<void> {
  for (let quiet = 0; builder instanceof Watcher && quiet < 8; await delay(10))
    quiet = isBusy(builder.child.pid as number) ? 0 : quiet + 1;
}

function prepare({ isCxx }: Case): { folder: string; source: string; compiler: string } {
  const folder = scratchFolder();
  const source = basename(isCxx ? copyTemplates(folder) : copySqlite(folder));
  return { folder, source, compiler: isCxx ? 'clang++-19' : 'clang-19' };
}

/** Clang compiles the whole file after any edit. */
function timeClang(each: Case): number {
  const { folder, source, compiler } = prepare(each);
  return timed(compiler, [...each.flags, '-c', source, '-o', 'clang.o'], { cwd: folder }).wall;
}

async function measure(each: Case, count: number): Promise<{ ours: number[]; fast: number }> {
  const { folder, source, compiler } = prepare(each);
  const { flags } = each;
  // The cases share a cache, so each needs edits of its own.
  const editor = new SourceEditor({ compiler, flags, source: join(folder, source), seed: seed * 1000 + runs++ });
  const builder = new (each.kind ?? Watcher)({
    folder,
    source,
    compiler,
    flags,
    variables: { DEFUSE_CACHE_DIR: cache, ...each.variables },
  });
  const ours: number[] = [];
  let fast = 0;
  try {
    await builder.next();
    while (ours.length < count) {
      const { contents, description } = editor.next();
      await untilIdle(builder);
      builder.save(source, contents);
      const began = performance.now();
      const { result, diagnostics } = await builder.next();
      ours.push((performance.now() - began) / 1000);
      if (!result.ok) throw new Error(diagnostics);
      if (result.frontEnd === 'short' || result.frontEnd === 'preamble') fast++;
      else console.error(`${description}: ${result.frontEndReason ?? result.reason}`);
    }
  } finally {
    await builder.stop();
  }
  return { ours, fast };
}

async function main(): Promise<void> {
  const unknown = positionals.find((name) => !(name in CASES));
  if (unknown) throw new Error(`'${unknown}' is none of ${Object.keys(CASES).join(', ')}`);
  const rows: string[][] = [];
  for (const [name, each] of Object.entries(CASES)) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    // A machine's speed drifts, so clang is timed on both sides of the edits.
    const before = timeClang(each);
    const { ours, fast } = await measure(each, edits);
    const clang = (before + timeClang(each)) / 2;
    const cell = (share: number, target: number): string =>
      `${seconds(percentile(ours, share))}, ${times(clang / percentile(ours, share))} (${target} ×)`;
    rows.push([
      each.title,
      seconds(clang),
      cell(0.5, each.targets[0]),
      cell(0.9, each.targets[1]),
      `${fast} of ${edits}`,
    ]);
  }
  printTable(
    ['From save to object', 'clang', 'Median (target)', '90th percentile (target)', 'Short front end or preamble'],
    rows,
  );
}

void main().finally(removeScratchFolders);
