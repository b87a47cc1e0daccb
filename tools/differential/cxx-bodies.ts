/**
 * Edits the bodies of generated C++ files, and holds each module of the short path against that of a whole compile.
 * It leaves out the preamble's upkeep and the back end, and so makes several times as many edits a minute as `edits.ts`.
 *
 *   npx tsx tools/differential/cxx-bodies.ts [FIRST_SEED] [COUNT]
 */
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Doubt } from '@defuse/c-source';
import { indexWithDebugInfo } from '@defuse/debug-info';
import {
  classesIn,
  compareVersions,
  digestOf,
  findPendingList,
  headerFactsOf,
  instancesAfter,
  instantiationsIn,
  markedText,
  outlineOf,
  rebuild,
  showPendingList,
  tokensOf,
  tracing,
} from '@defuse/front-cxx';
import type { Compiled, Snapshot } from '@defuse/front-cxx';
import { Random, run, runOk, scratchFolder } from '@defuse/testing';
import { scanModule } from '@defuse/units';
import { IDIOM_DECLARATIONS, IDIOMS, LIBRARY_HEADERS, LIBRARY_IDIOMS } from '../edits/idioms';
import { DISGUISED_PLACES, LIBRARY_PLACES, PLACE_DECLARATIONS, PLACES } from '../edits/places';
import { CASE, MADE_UP, Program } from './cxx/program';
import { countWay, flagsOf, report, runPrograms, type Summary } from './cxx/runs';

const [SOURCE, INCLUDE] = ['main.cpp', '#include "idioms.h"\n'];
const EMIT = ['-S', '-emit-llvm', '-Xclang', '-disable-llvm-passes', '-fdiscard-value-names', '-o'];

/** The back end draws facts of the whole file from these. */
function usesIn({ module }: Snapshot): string {
  return module.globals
    .flatMap(({ name, uses }) => (uses?.calls.length ? name + JSON.stringify(uses.calls) : []))
    .sort()
    .join();
}

async function editProgram(seed: number, count: number, summary: Summary): Promise<void> {
  const random = new Random(Math.imul(seed + 1, 0x9e3779b1));
  const usesLibrary = seed % 4 === 3;
  const places = Array.from({ length: random.pick([0, 4, 8]) }, () =>
    random.pick(usesLibrary ? LIBRARY_PLACES : PLACES),
  );
  if (places.length > 0 && random.chance(0.5)) places.push(random.pick(DISGUISED_PLACES));
  const program = new Program(random, usesLibrary ? LIBRARY_IDIOMS : [...IDIOMS, ...MADE_UP, ...MADE_UP], places);
  const [cwd, version] = [scratchFolder(), random.pick([14, 19, 19, 22])];
  // With exceptions, few edits of the library's uses are short.
  const hasExceptions = random.chance(usesLibrary ? 0.2 : 0.5);
  const flags = flagsOf(random, hasExceptions);
  const compiler = `clang++-${version}`;
  const save = (text: string, name = SOURCE): string => (writeFileSync(join(cwd, name), text), name);
  // Their instances are pending in a precompiled header, and the bodies use the same.
  const unused = Array.from({ length: random.pick([0, 2, 5]) }, () => program.statement()).filter(
    (line) => !/__(?:FILE|LINE)__|1000/.test(line) && !places.includes(line),
  );
  const inlines = unused.map((line, at) => `inline void unused${at}(unsigned x) {${line}}`);
  const header = [
    '#ifndef IDIOMS',
    '#define IDIOMS',
    ...IDIOM_DECLARATIONS,
    ...PLACE_DECLARATIONS,
    CASE,
    ...inlines,
    '#endif',
    '',
  ].join('\n');
  save(header, 'idioms.h');
  const headers = { fields: [], asksForLine: false, forPlaces: headerFactsOf(tokensOf(header), `"${SOURCE}"`) };
  const isPrecompiled = seed % 2 === 1;
  const includes = [...(usesLibrary ? LIBRARY_HEADERS : []).map((name) => `#include <${name}>\n`), INCLUDE];
  if (isPrecompiled) runOk(compiler, [...flags, save(includes.join(''), 'all.hpp'), '-o', 'all.pch'], { cwd });
  const pendingList = isPrecompiled ? findPendingList(readFileSync(join(cwd, 'all.pch'))) : undefined;
  if (pendingList !== undefined) {
    copyFileSync(join(cwd, 'all.pch'), join(cwd, 'lean.pch'));
    showPendingList(join(cwd, 'lean.pch'), pendingList, false);
  }
  let wasLean = false;
  const compile = (text: string, prelude: string, isTraced: boolean, mend?: (ir: string) => string): Compiled => {
    const library = isPrecompiled ? ['-include-pch', mend ? 'lean.pch' : 'all.pch'] : [];
    wasLean = !!mend;
    const first = prelude === '' ? [] : ['-include', save(prelude, 'prelude.h')];
    const output = join(cwd, 'output');
    const [traces, trace] = tracing(version, output);
    const given = [
      ...library,
      ...first,
      ...(isTraced ? traces.flatMap((each) => ['-Xclang', each]) : []),
      ...EMIT,
      output,
    ];
    const { status, stderr } = run(compiler, [...flags, ...given, save(text)], { cwd });
    if (status !== 0) throw new Error(`seed ${seed} does not compile in ${cwd}:\n${stderr}`);
    const ir = readFileSync(output, 'latin1');
    const [scanned, made] = [
      scanModule(mend?.(ir) ?? ir),
      isTraced ? instantiationsIn(readFileSync(trace)) : undefined,
    ];
    return {
      ...indexWithDebugInfo(scanned),
      diagnostics: Buffer.from(stderr),
      classes: classesIn(scanned.types),
      made,
    };
  };
  const build = (): Snapshot => {
    const text = INCLUDE + program.text;
    const expansion = runOk(
      compiler,
      [...flags, '-imacros', 'idioms.h', '-w', '-E', save(markedText(text, INCLUDE.length))],
      { cwd },
    );
    const [whole, outline] = [compile(text, '', text.includes('template')), outlineOf(expansion, headers)];
    return {
      ...whole,
      text,
      outline,
      instances: instancesAfter(outline, whole.made ?? []),
      diagnostics: whole.diagnostics.toString(),
    };
  };
  const partial = {
    path: SOURCE,
    hasExceptions,
    numbersLocally: version > 14,
    leanness: pendingList === undefined ? undefined : { friends: ' peek ' },
    compile: async ({ text, prelude }: { text: string; prelude: string }, _: string, mend?: (ir: string) => string) =>
      compile(text, prelude, true, mend),
  };
  let last = build();
  for (let step = 1; step <= count; step++) {
    program.edit();
    const expected = build();
    const now = { text: expected.text, outline: expected.outline };
    let way = 'short';
    try {
      const edit = compareVersions(last, now, '');
      const found = await rebuild(last, now, edit, partial);
      if (edit.places) way = 'short, with places moved';
      if (edit.pairs.some(({ isEdited, after }) => isEdited && after?.template)) way = 'short, of a template';
      if (wasLean) way += ', lean';
      if (
        digestOf(found) !== digestOf(expected) ||
        usesIn(found) !== usesIn(expected) ||
        found.diagnostics !== expected.diagnostics
      ) {
        const files = [save(last.text, `before${step}.cpp`), save(now.text, `after${step}.cpp`)];
        for (const [name, snapshot] of Object.entries({ found, expected }))
          save(JSON.stringify(snapshot), `${name}${step}.json`);
        summary.failures.push(
          `seed ${seed} (${compiler} ${flags.join(' ')}) differs from ${files.join(' to ')} in ${cwd}`,
        );
        last = expected;
      } else last = found;
    } catch (error) {
      if (!(error instanceof Doubt)) throw error;
      [way, last] = [error.message, expected];
    }
    countWay(summary, way);
  }
}

export const compareBodies = (firstSeed: number, count: number): Promise<Summary> =>
  runPrograms(editProgram, firstSeed, count);

if (require.main === module) void report(compareBodies);
