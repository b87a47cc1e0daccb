/** Reading, printing and running passes on SQLite's IR beside `opt-22 -S`, and how time and memory grow with the input. */
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entityText, indexModule } from '@defuse/ir';
import { defuseCommand, Random, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { copySqlite } from './support/inputs';
import { figure, printTable, seconds, times } from './support/table';
import { median, percentile, timed, type Timed } from './support/timing';

const ALL_PASSES = 'scalar-folds,loop-vectorize,vector-folds,vector-combine';
const REPORT_MEMORY =
  '--import=data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
const THROUGH_LIBRARY = `
  const [, library, input, output] = process.argv, fs = require('fs'), defuse = require(library);
  const module = defuse.parseModule(fs.readFileSync(input));
  defuse.verifyModule(module);
  fs.writeFileSync(output, defuse.printModule(module));`;

const folder = scratchFolder();
const [input, output] = [join(folder, 'input.ll'), join(folder, 'output.ll')];

function defuseOpt(passes: string, cache: string, nodeFlags: string[] = [], flags: string[] = []): Timed {
  const args = [...nodeFlags, defuseCommand, 'opt', '--passes', passes, ...flags, input, '-o', output];
  return timed(process.execPath, args, { env: { ...process.env, DEFUSE_CACHE_DIR: cache } });
}

/** Runs after edits, each checked to rebuild that one function. */
function afterEdits(count: number, cache: string, edit: (round: number) => string): Timed[] {
  return Array.from({ length: count }, (_, round) => {
    writeFileSync(input, edit(round));
    const run = defuseOpt(ALL_PASSES, cache, [], ['--json']);
    if (JSON.parse(run.stdout).rebuilt.length !== 1) throw new Error(`one function should be rebuilt: ${run.stdout}`);
    return run;
  });
}

/** In each function that adds a constant, where the first such constant starts. The largest function comes first. */
function editSites(text: string): number[] {
  const functions = indexModule({ text, fileName: input }).entities.filter(({ kind }) => kind === 'define');
  return functions
    .sort((left, right) => right.end - right.start - (left.end - left.start))
    .flatMap((fn) => {
      const found = /= add (?:nsw )?i\d+ %\d+, (?=\d)/.exec(entityText(fn));
      return found ? fn.start + found.index + found[0].length : [];
    });
}

function besideOpt(text: string): void {
  writeFileSync(input, text);
  const rounds = Array.from({ length: 3 }, () => ({
    peer: timed('opt-22', ['-S', input, '-o', output]),
    command: defuseOpt('', scratchFolder()),
    library: timed(process.execPath, ['-e', THROUGH_LIBRARY, join(dirname(defuseCommand), 'index.js'), input, output]),
  }));
  const cache = scratchFolder();
  const cold = defuseOpt(ALL_PASSES, cache);
  const random = new Random(1);
  const sites = editSites(text);
  const edited = (at: number, digits: number): string => `${text.slice(0, at)}${digits}${text.slice(at)}`;
  const edits = afterEdits(11, cache, (round) => edited(random.pick(sites), round + 11));
  const ofLargest = afterEdits(1, cache, () => edited(sites[0], 50));
  const withNewGlobal = afterEdits(1, cache, () => `${edited(random.pick(sites), 51)}@added = global i8 0\n`);

  const peer = median(rounds.map((round) => round.peer.wall));
  const row = (title: string, runs: readonly Timed[], share = 0.5): string[] => {
    const wall = percentile(
      runs.map((run) => run.wall),
      share,
    );
    return [
      title,
      seconds(wall),
      seconds(
        percentile(
          runs.map((run) => run.cpu),
          share,
        ),
      ),
      times(wall / peer),
    ];
  };
  printTable(
    [`SQLite's IR, ${figure(text.length / 1e6)} MB`, 'Time', 'CPU', 'Against opt-22'],
    [
      row(
        '`opt-22 -S`',
        rounds.map((round) => round.peer),
      ),
      row(
        '`defuse opt` with no pass: parse, verify, copy',
        rounds.map((round) => round.command),
      ),
      row(
        'The library: parse, verify, print',
        rounds.map((round) => round.library),
      ),
      row('Four passes, empty cache', [cold]),
      row('Four passes after an edit to one random function, median', edits),
      row('The same, 90th percentile', edits, 0.9),
      row('After an edit to the largest function', ofLargest),
      row('After an edit that also adds a global', withNewGlobal),
    ],
  );
}

/** A module with further copies of every definition, under other names. */
function multiplied(text: string, copies: number): string {
  const definitions = indexModule({ text, fileName: input }).entities.filter(
    ({ kind }) => kind === 'define' || kind === 'global',
  );
  const defined = new Set(definitions.map(({ key }) => key));
  const body = definitions.map(entityText).join('\n');
  const copy = (number: number): string =>
    body.replace(/"[^"]*"|@[-\w$.]+/g, (name) => (defined.has(name) ? `${name}.copy${number}` : name));
  return [text, ...Array.from({ length: copies - 1 }, (_, number) => copy(number))].join('\n');
}

/** Ten instructions in three blocks, over and over, with something for each kind of fold. */
function longFunction(instructions: number): string {
  const count = instructions / 10;
  const pieces = Array.from(
    { length: count },
    (_, n) => `b${n}:
  %sum${n} = add i32 %x${n}, 3
  %less${n} = sub i32 %sum${n}, ${n}
  %lanes${n} = insertelement <4 x i32> %v, i32 %less${n}, i32 1
  %lane${n} = extractelement <4 x i32> %lanes${n}, i32 1
  %small${n} = icmp ult i32 %lane${n}, 9
  br i1 %small${n}, label %then${n}, label %join${n}
then${n}:
  store i32 %lane${n}, ptr %p
  br label %join${n}
join${n}:
  %x${n + 1} = phi i32 [ %lane${n}, %b${n} ], [ %sum${n}, %then${n} ]
  br label %b${n + 1}`,
  );
  return `define i32 @long(i32 %x0, <4 x i32> %v, ptr %p) {\n${pieces.join('\n')}\nb${count}:\n  ret i32 %x${count}\n}\n`;
}

function growth(title: string, passes: string, texts: readonly [string, string]): string[] {
  const [small, large] = texts.map((text) => {
    writeFileSync(input, text);
    const { wall, stdout } = defuseOpt(passes, scratchFolder(), [REPORT_MEMORY]);
    return { wall, megabytes: Number(stdout) / 1024 };
  });
  const memory = [small, large].map(({ megabytes }) => `${figure(megabytes)} MB`);
  return [
    title,
    seconds(small.wall),
    seconds(large.wall),
    times(large.wall / small.wall),
    ...memory,
    times(large.megabytes / small.megabytes),
  ];
}

try {
  runOk('clang-19', ['-O2', '-Xclang', '-disable-llvm-passes', '-S', '-emit-llvm', copySqlite(folder), '-o', input]);
  const sqlite = readFileSync(input, 'utf8');
  besideOpt(sqlite);
  const modules = [sqlite, multiplied(sqlite, 10)] as const;
  const functions = [longFunction(10_000), longFunction(100_000)] as const;
  printTable(
    ['`defuse opt`, empty cache', 'Time', 'At 10 × the size', 'Growth', 'Memory', 'At 10 × the size', 'Growth'],
    [
      growth('SQLite, no pass', '', modules),
      growth('SQLite, scalar-folds', 'scalar-folds', modules),
      growth('One function of 10,000 instructions, no pass', '', functions),
      growth('One function of 10,000 instructions, four passes', ALL_PASSES, functions),
    ],
  );
} finally {
  removeScratchFolders();
}
