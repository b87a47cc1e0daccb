/**
 * Makes seeded random edits to real C files and Csmith programs, and compares each build's object and diagnostics
 * with those of the full front end. Each program gets a run of edits that pile up, under flags of its own.
 *
 *   npx tsx tools/differential/edits.ts [FIRST_SEED] [COUNT] [--input NAME] [--verbose]
 */
import { copyFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { Random, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { copySqlite } from '../bench/support/inputs';
import { BODY_EDITS, DECLARATION_EDITS, OTHER_BODY_EDITS, SourceEditor, type EditKind } from '../edits';
import { Launcher, Watcher } from '../edits/builders';
import { Twins } from '../edits/twins';

const COMPILER = 'clang-19';
const EDITS_PER_PROGRAM = 25;
const SHORT_SHARE = 0.9;

interface Program {
  readonly source: string;
  readonly headers: readonly string[];
  readonly flags: readonly string[];
}

type Input = (folder: string, seed: number) => Program;

/** A library in one header, compiled through a file that includes it or as a file of its own. */
function stb(name: string, switchedOn: string): Input {
  return (folder, seed) => {
    const header = `stb_${name}.h`;
    const isIncluded = seed % 3 === 0;
    copyFileSync(`/usr/include/stb/${header}`, join(folder, isIncluded ? header : 'main.c'));
    if (isIncluded) writeFileSync(join(folder, 'main.c'), `#include "${header}"\n`);
    return { source: 'main.c', headers: isIncluded ? [header] : [], flags: [`-D${switchedOn}`] };
  };
}

const INPUTS: Record<string, Input> = {
  csmith(folder, seed) {
    // A program with only `main` and one function leaves nothing to blank.
    let text = '';
    for (let attempt = 0; text.length < 25_000 || text.length > 90_000; attempt++) {
      text = runOk(
        'csmith',
        [
          '--seed',
          String(seed * 100 + attempt),
          '--max-funcs',
          '12',
          '--max-block-depth',
          '3',
          '--max-expr-complexity',
          '5',
        ],
        { cwd: folder },
      );
    }
    writeFileSync(join(folder, 'main.c'), text.replace('#include "csmith.h"', '$&\n#include "local.h"'));
    writeFileSync(join(folder, 'local.h'), '#define LOCAL_LIMIT 7\nstruct local {\n  int first;\n};\n');
    return { source: 'main.c', headers: ['local.h'], flags: ['-I/usr/include/csmith'] };
  },
  'stb-image': stb('image', 'STB_IMAGE_IMPLEMENTATION'),
  'stb-image-write': stb('image_write', 'STB_IMAGE_WRITE_IMPLEMENTATION'),
  'stb-truetype': stb('truetype', 'STB_TRUETYPE_IMPLEMENTATION'),
  'stb-vorbis': stb('vorbis', 'STB_VORBIS_NO_STDIO'),
  sqlite: (folder) => ({ source: basename(copySqlite(folder)), headers: [], flags: [] }),
};

/** SQLite's first build takes as long as all the edits of several other programs, so it comes once in 1,000 edits. */
const ROTATION = [
  ...Array.from({ length: 39 }, (_, index) =>
    index % 2 === 0 ? 'csmith' : Object.keys(INPUTS)[1 + ((index >> 1) % 4)],
  ),
  'sqlite',
];
const LEVELS = [['-O2'], ['-O2', '-g'], ['-O0', '-g'], ['-O1', '-fPIC'], ['-O0']];
const WARNINGS = [[], ['-Wall'], ['-Wall', '-Wextra']];
const KINDS: readonly EditKind[] = [...BODY_EDITS, ...BODY_EDITS, ...OTHER_BODY_EDITS, ...DECLARATION_EDITS];

export interface Summary {
  edits: number;
  /** The edits within functions that needed a front end, and those of them that took the short path. */
  bodyEdits: number;
  short: number;
  /** Why the others did not. */
  readonly reasons: Map<string, number>;
  readonly failures: string[];
}

interface Options {
  readonly input?: string;
  readonly log?: (line: string) => void;
}

async function editProgram(
  seed: number,
  count: number,
  cache: string,
  summary: Summary,
  { input, log }: Options,
): Promise<void> {
  const random = new Random(Math.imul(seed, 0x9e3779b1));
  const name = input ?? ROTATION[seed % ROTATION.length];
  const folder = scratchFolder();
  const { source, headers, ...program } = INPUTS[name](folder, seed);
  const flags = [...program.flags, ...random.pick(LEVELS), ...random.pick(WARNINGS)];
  const kind = random.chance(0.25) ? Launcher : Watcher;
  const title = `seed ${seed} (${name}, ${kind.name}, ${flags.join(' ')})`;
  const editor = new SourceEditor({
    compiler: COMPILER,
    flags,
    source: join(folder, source),
    headers: headers.map((each) => join(folder, each)),
    seed,
  });
  const twins = new Twins(
    { folder, source, compiler: COMPILER, flags, variables: { DEFUSE_CACHE_DIR: cache, DEFUSE_SPLIT: 'always' } },
    kind,
  );
  try {
    const first = await twins.first();
    if (first.result.mode !== 'functions' || !first.result.ok)
      summary.failures.push(`${title}: ${first.result.error ?? first.result.reason}`);
    for (let number = 1; number <= count; number++) {
      const edit = editor.next(KINDS);
      const { result, difference } = await twins.save(basename(edit.path), edit.contents);
      const reason = result.frontEndReason ?? result.reason ?? result.error;
      log?.(
        `${title}, edit ${number}, ${edit.description}: ${result.cached ? 'cached' : `${result.frontEnd}, ${reason}`}, ${result.ms} ms${difference ? ', DIFFERENT' : ''}`,
      );
      summary.edits++;
      if (difference) return void summary.failures.push(`${title}, edit ${number}, ${edit.description}: ${difference}`);
      if (result.cached || (DECLARATION_EDITS as readonly string[]).includes(edit.kind)) continue;
      summary.bodyEdits++;
      if (result.frontEnd === 'short') summary.short++;
      else summary.reasons.set(String(reason), (summary.reasons.get(String(reason)) ?? 0) + 1);
    }
  } finally {
    await twins.stop();
  }
}

export async function compareEdits(firstSeed: number, count: number, options: Options = {}): Promise<Summary> {
  const summary: Summary = { edits: 0, bodyEdits: 0, short: 0, reasons: new Map(), failures: [] };
  const cache = scratchFolder();
  for (let done = 0, seed = firstSeed; done < count; done += EDITS_PER_PROGRAM, seed++) {
    await editProgram(seed, Math.min(EDITS_PER_PROGRAM, count - done), cache, summary, options);
  }
  return summary;
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: { input: { type: 'string' }, verbose: { type: 'boolean' } },
    allowPositionals: true,
  });
  if (values.input !== undefined && !(values.input in INPUTS))
    throw new Error(`--input must be one of ${Object.keys(INPUTS).join(', ')}`);
  const [firstSeed = 0, count = 1000] = positionals.map(Number);
  const { edits, bodyEdits, short, reasons, failures } = await compareEdits(firstSeed, count, {
    input: values.input,
    log: values.verbose ? console.log : undefined,
  });
  for (const failure of failures) console.log(failure);
  for (const [reason, times] of reasons) console.log(`${times} × ${reason}`);
  console.log(
    `${edits} edits, ${failures.length} differences; ${short} of ${bodyEdits} body edits took the short path`,
  );
  if (failures.length === 0) removeScratchFolders();
  if (failures.length > 0 || short < bodyEdits * SHORT_SHARE) process.exitCode = 1;
}

if (require.main === module) void main();
