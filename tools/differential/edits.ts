/**
 * Makes seeded random edits to C and C++ projects. Each build must have a clean build's bytes, and plain clang's status,
 * diagnostics, symbols, lines and behaviour. A seed stands for one program, its flags and a run of edits that pile up.
 *
 *   npx tsx tools/differential/edits.ts [FIRST_SEED] [COUNT] [--language c|c++] [--input NAME] [--sanitize]
 *     [--log FILE] [--verbose]
 *
 * `--log` keeps each program's outcome, and a later run goes on from there.
 */
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Random, removeScratchFolders, run, scratchFolder } from '@defuse/testing';
import { BODY_EDITS, DECLARATION_EDITS, OTHER_BODY_EDITS } from '../edits';
import { Launcher, ServedLauncher, Watcher } from '../edits/builders';
import {
  C_EDITS,
  FILE_EDITS,
  IDIOM_EDITS,
  ProjectEditor,
  TEXT_EDITS,
  type ProjectEditKind,
} from '../edits/project-editor';
import { INPUTS, ROTATIONS, type Program } from './edits/programs';
import { Referee } from './edits/referee';

const EDITS_PER_PROGRAM = 25;
/** A real program gets this many everyday edits first, of which most must take the short path. */
const EVERYDAY = { edits: 12, shortShare: 0.9 };
/** An edit to a header costs a C++ file its preamble for a few builds, so such edits come together, at these places. */
const CXX_HEADER_EDITS = [20, 21];

const BUILDERS = [Launcher, ServedLauncher, Watcher];
const VERSIONS = [19, 19, 19, 14, 22];
const LEVELS = [['-O2'], ['-O2', '-g'], ['-O0', '-g'], ['-O0', '-g'], ['-O1', '-fPIC'], ['-O0']];
const SANITIZERS = ['address,undefined', 'address,undefined', 'undefined', 'address'];
const WARNINGS = [[], [], ['-Wall'], ['-Wall', '-Wextra'], ['-Wall', '-Werror=deprecated-pragma']];
const MACROS = [
  [],
  ['-DTRACE=1', '-ULIMIT'],
  ['-UMODE', '-DMODE=3', '-DLIMIT=4'],
  ['-DTRACE=2', '-include', 'forced.h'],
];

const WITHIN_FUNCTIONS: readonly ProjectEditKind[] = [...BODY_EDITS, ...BODY_EDITS, ...OTHER_BODY_EDITS];
const EVERYDAY_KINDS = [...WITHIN_FUNCTIONS, ...DECLARATION_EDITS];
const ALL_KINDS: readonly ProjectEditKind[] = [
  ...EVERYDAY_KINDS,
  ...TEXT_EDITS,
  ...FILE_EDITS,
  ...([
    'layout',
    'layout',
    'layout',
    'pragma',
    'remove',
    'probe',
    'probe',
    'probe',
    'probe',
    'probe',
    'probe',
  ] as const),
];

const C_KINDS = [...ALL_KINDS, ...C_EDITS, ...C_EDITS, ...(['retype', 'macro', 'macro', 'directive'] as const)];

/** Most edits to C++ stay within bodies, where the short path has the most to decide. */
const CXX_KINDS = [
  ...ALL_KINDS,
  ...Array.from({ length: 8 }, () => [...IDIOM_EDITS, ...IDIOM_EDITS, ...BODY_EDITS]).flat(),
];

export interface Summary {
  edits: number;
  /** The everyday edits within real programs' functions that needed a front end, and those that took the short path. */
  bodyEdits: number;
  short: number;
  /** How many edits went each way, such as `full: a pragma changed`. */
  readonly ways: Record<string, number>;
  readonly failures: string[];
}

interface Options {
  readonly language?: keyof typeof ROTATIONS;
  readonly input?: string;
  readonly builder?: (typeof BUILDERS)[number];
  /** Every program is built with sanitizers, and not only some. */
  readonly sanitize?: boolean;
  /** The file that keeps the outcomes. */
  readonly log?: string;
  readonly print?: (line: string) => void;
}

const emptySummary = (): Summary => ({ edits: 0, bodyEdits: 0, short: 0, ways: {}, failures: [] });

interface Command {
  readonly compiler: string;
  readonly flags: string[];
}

function pickCommand(random: Random, program: Program): Command {
  const isCxx = program.source.endsWith('.cpp');
  const dialect = isCxx ? [random.pick(['-std=c++17', '-std=c++20']), ...random.pick([[], ['-fno-exceptions']])] : [];
  return {
    compiler: `${isCxx ? 'clang++' : 'clang'}-${random.pick(VERSIONS)}`,
    flags: [...program.flags, ...dialect, ...random.pick(LEVELS), ...random.pick(WARNINGS), ...random.pick(MACROS)],
  };
}

/** Random leading directives can make a library's macros fail, and then another program is picked. */
function pickProgram(random: Random, name: string, tries = 5): { folder: string; plain: Program; command: Command } {
  const folder = scratchFolder();
  const plain = INPUTS[name](folder, random);
  const command = pickCommand(random, plain);
  const { status } = run(command.compiler, [...command.flags, '-fsyntax-only', plain.source], { cwd: folder });
  return status === 0 || tries === 0 ? { folder, plain, command } : pickProgram(random, name, tries - 1);
}

async function editProgram(
  seed: number,
  name: string,
  count: number,
  { builder, sanitize, print }: Options,
): Promise<Summary> {
  const summary = emptySummary();
  const random = new Random(Math.imul(seed + 1, 0x9e3779b1));
  const [{ folder, plain, command }, cache] = [pickProgram(random, name), scratchFolder()];
  const isSanitized = sanitize || (name === 'generated-c' && seed % 10 === 7);
  const sanitizers = isSanitized ? [`-fsanitize=${SANITIZERS[seed % SANITIZERS.length]}`] : [];
  const program = { ...plain, libraries: [...plain.libraries, ...sanitizers] };
  const { source, headers, isReal } = program;
  // The program is linked with clang 19's run-time library.
  const [compiler, flags] = [sanitizers.length > 0 ? 'clang-19' : command.compiler, [...command.flags, ...sanitizers]];
  const kind = builder ?? random.pick(BUILDERS);
  const title = `seed ${seed} (${name}, ${kind.name}, ${compiler} ${flags.join(' ')})`;
  const paths = { source: join(folder, source), headers: headers.map((each) => join(folder, each)) };
  const editor = new ProjectEditor({ compiler, flags, seed, ...paths });
  const isC = source.endsWith('.c');
  // Some programs are numbered from the start, as generated ones are.
  if (isC && !isReal && seed % 3 === 2) for (let count = 0; count < 3; count++) editor.edit(['renumber']);
  const variables = { DEFUSE_CACHE_DIR: cache, DEFUSE_SPLIT: 'always', DEFUSE_JOBS: '1' };
  const referee = new Referee({ folder, source, compiler, flags, variables }, program, kind);
  let step = 'the first build';
  try {
    let { compiles, difference, result } = await referee.judge(true, false);
    if (result?.mode !== 'functions' || !compiles) difference ??= result?.error ?? result?.reason;
    while (!difference && summary.edits < count) {
      const isEveryday = isReal && summary.edits < EVERYDAY.edits;
      const where = isC ? 'anywhere' : CXX_HEADER_EDITS.includes(summary.edits) ? 'headers' : 'source';
      const edit = compiles
        ? editor.edit(isEveryday ? EVERYDAY_KINDS : isC ? C_KINDS : CXX_KINDS, where)
        : editor.revert();
      step = `edit ${++summary.edits}, ${edit.description}`;
      ({ compiles, difference, result } = await referee.judge(edit.changesSource, summary.edits === count));
      const how = result?.frontEnd ? `${result.frontEnd}: ${result.frontEndReason}` : `whole: ${result?.reason}`;
      const way = !result ? 'not built' : !result.ok ? 'errors' : result.cached ? 'cached' : how.replace(folder, '');
      print?.(`${title}, ${step}: ${way}${difference ? ', DIFFERENT' : ''}`);
      summary.ways[way] = (summary.ways[way] ?? 0) + 1;
      if (!isEveryday || result?.cached || !WITHIN_FUNCTIONS.includes(edit.kind as ProjectEditKind)) continue;
      summary.bodyEdits++;
      if (result?.frontEnd === 'short') summary.short++;
    }
    if (difference) summary.failures.push(`${title} in ${folder}, ${step}: ${difference}`);
  } catch (error) {
    summary.failures.push(`${title} in ${folder}, ${step}: ${(error as Error).message}`);
  } finally {
    await referee.stop();
  }
  if (summary.failures.length === 0) for (const each of [folder, cache]) rmSync(each, { recursive: true, force: true });
  return summary;
}

export async function compareEdits(firstSeed: number, count: number, options: Options = {}): Promise<Summary> {
  const { language = 'c', input, log } = options;
  const lines = log && existsSync(log) ? readFileSync(log, 'utf8').split('\n').filter(Boolean) : [];
  const logged = new Map(lines.map((line) => JSON.parse(line) as [string, Summary]));
  const total = emptySummary();
  for (let done = 0, seed = firstSeed; done < count; done += EDITS_PER_PROGRAM, seed++) {
    const name = input ?? ROTATIONS[language][seed % ROTATIONS[language].length];
    const edits = Math.min(EDITS_PER_PROGRAM, count - done);
    const key = `${edits} edits of ${name} ${seed}${options.sanitize ? ' with sanitizers' : ''}`;
    const summary = logged.get(key) ?? (await editProgram(seed, name, edits, options));
    if (log && !logged.has(key)) appendFileSync(log, `${JSON.stringify([key, summary])}\n`);
    for (const field of ['edits', 'bodyEdits', 'short'] as const) total[field] += summary[field];
    for (const [way, times] of Object.entries(summary.ways)) total.ways[way] = (total.ways[way] ?? 0) + times;
    total.failures.push(...summary.failures);
  }
  return total;
}

async function main(): Promise<void> {
  const text = { type: 'string' } as const;
  const { values, positionals } = parseArgs({
    options: {
      language: { ...text, default: 'c' },
      input: text,
      log: text,
      sanitize: { type: 'boolean' },
      verbose: { type: 'boolean' },
    },
    allowPositionals: true,
  });
  const { language, input, log, sanitize, verbose } = values;
  if (language !== 'c' && language !== 'c++') throw new Error('--language must be c or c++');
  if (input !== undefined && !(input in INPUTS))
    throw new Error(`--input must be one of ${Object.keys(INPUTS).join(', ')}`);
  const [firstSeed = 0, count = 1000] = positionals.map(Number);
  const print = verbose ? console.log : undefined;
  const { edits, bodyEdits, short, ways, failures } = await compareEdits(firstSeed, count, {
    language,
    input,
    log,
    sanitize,
    print,
  });
  for (const [way, times] of Object.entries(ways).sort(([, left], [, right]) => right - left))
    console.log(`${times} × ${way}`);
  for (const failure of failures) console.log(failure);
  console.log(`${edits} edits, ${failures.length} differences`);
  if (bodyEdits > 0) console.log(`${short} of ${bodyEdits} everyday edits in real programs took the short path`);
  if (failures.length === 0) removeScratchFolders();
  if (failures.length > 0 || short < bodyEdits * EVERYDAY.shortShare) process.exitCode = 1;
}

if (require.main === module) void main();
