/**
 * Edits the bodies of generated C++ files, and holds each module of the short path against that of a whole compile.
 * It leaves out the preamble and the back end, and so makes several times as many edits a minute as `edits.ts`.
 *
 *   npx tsx tools/differential/cxx-bodies.ts [FIRST_SEED] [COUNT]
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Doubt } from '@defuse/c-source';
import { indexWithDebugInfo } from '@defuse/debug-info';
import {
  classesIn,
  compareVersions,
  digestOf,
  headerFactsOf,
  markedText,
  outlineOf,
  rebuild,
  tokensOf,
} from '@defuse/front-cxx';
import type { Compiled, Snapshot } from '@defuse/front-cxx';
import { Random, removeScratchFolders, run, runOk, scratchFolder } from '@defuse/testing';
import { scanModule } from '@defuse/units';
import { IDIOM_DECLARATIONS, IDIOMS, LIBRARY_HEADERS, LIBRARY_IDIOMS } from '../edits/idioms';
import { DISGUISED_PLACES, LIBRARY_PLACES, PLACE_DECLARATIONS, PLACES } from '../edits/places';

const EDITS_PER_PROGRAM = 25;
/** Each has the compiler make up a function or a variable. */
const MADE_UP = [
  '  { static idioms::Scope both[2] = {idioms::Scope(1), idioms::Scope(2)}; idioms::sink(both); }',
  '  { static thread_local idioms::Scope own(x); idioms::sink(&own); }',
  '  { static const unsigned &kept = x + 1; idioms::sink(&kept); }',
  '  idioms::sink("text");',
  // These draw warnings.
  '  x += (char)1000 + (signed char){1} / 0;',
  '  { int unused; char narrow = 1000 +\n    1; }',
  '  idioms::sink(__func__);',
];
/** Like GoogleTest's `TEST`. */
const CASE = `struct Case { virtual unsigned run(unsigned) = 0; };
template <class T> Case *makeCase() { return new T; }
int enrol(const char *, int, Case *(*)());
#define CASE(n) static_assert(n + 1, ""); class Case##n : public Case { unsigned run(unsigned) override; static const int at; }; \\
  const int Case##n::at = enrol(__FILE__, __LINE__, makeCase<Case##n>); unsigned Case##n::run(unsigned x)`;
const [SOURCE, INCLUDE] = ['main.cpp', '#include "idioms.h"\n'];
const EMIT = ['-S', '-emit-llvm', '-Xclang', '-disable-llvm-passes', '-fdiscard-value-names', '-o', '-'];

/** How function `#` is opened, closed and called. Clang emits each kind at another time. */
const KINDS = [
  ['unsigned f#(unsigned x) {', '}', 'f#(x)'],
  ['unsigned f#(unsigned x) {', '}', 'f#(x)'],
  ['static unsigned f#(unsigned x) {', '}', 'f#(x)'],
  ['inline unsigned f#(unsigned x)\n{', '}', 'f#(x)'],
  ['struct S# { unsigned get(unsigned x) const {', '} };', 'S#().get(x)'],
  ['struct S# { S#(unsigned); unsigned y; };\nS#::S#(unsigned x) : y(x) {', '} ', 'S#(x).y'],
  ['struct S# { ~S#(); unsigned x; };\nS#::~S#() {', '} ', 'S#{x}.x'],
  [
    'namespace {\nstruct S# { virtual unsigned get(unsigned); };\nunsigned S#::get(unsigned x) {',
    '}\n}',
    'S#().get(x)',
  ],
  // As a test does that registers itself.
  [
    'namespace {\nstruct S# { S#(); virtual unsigned get(unsigned); } t#;\nS#::S#() {}\nunsigned S#::get(unsigned x) {',
    '}\n}',
    't#.get(x)',
  ],
  // LLVM numbers the initialisers and the strings with one counter.
  ['unsigned f#(unsigned x) {', '}\nidioms::Scope g#(1), h#[1] = {idioms::Scope(2)};', 'f#(x)'],
  ['unsigned f#(unsigned x) {', '}\nconst unsigned &r# = idioms::loud(3);', 'f#(x) + r#'],
  ['int at# = (idioms::note(__FILE__, __LINE__), #);\nunsigned f#(unsigned x) {', '}', 'f#(x)'],
  // A partial compile leaves these definitions out, unless it uses them.
  [
    'struct S# : idioms::Shape { S#(); ~S#(); idioms::Box<short> box; virtual unsigned get(unsigned); };\n' +
      'S#::S#() : box{1} {}\nS#::~S#() = default;\nunsigned S#::get(unsigned x) {',
    '}',
    'S#().get(x)',
  ],
  [
    'struct S# { virtual ~S#(); virtual unsigned get(unsigned); };\nS#::~S#() {}\nunsigned S#::get(unsigned x) {',
    '}',
    '(dynamic_cast<idioms::Shape *>((S# *)idioms::findOpaque()) ? 1 : S#().get(x))',
  ],
  [
    'struct S# { static unsigned get(unsigned); static unsigned get(long); };\nidioms::Pair<S#> *p#(idioms::Pair<S#> *p) { return p; }\n' +
      'inline unsigned S#::get(long) { return 1; }\nunsigned S#::get(unsigned x) {',
    '}',
    'S#::get(x)',
  ],
  ['CASE(#) {', '}', 'x'],
  ['namespace {\nCASE(#) {', '}\n}', 'x'],
  ['struct S# {};\nunsigned operator<<(S#, unsigned x) {', '}', '(S#() << x)'],
  ['struct S# { unsigned operator()(unsigned) const; };\nunsigned S#::operator()(unsigned x) const {', '}', 'S#()(x)'],
  ['template <class T> T f#(T x) {', '}', 'f#(x)'],
  ['struct S# { inline unsigned get(unsigned); };\nusing A# = S#;\nunsigned A#::get(unsigned x) {', '}', 'S#().get(x)'],
];

interface Definition {
  readonly kind: readonly string[];
  readonly lines: string[];
}

class Program {
  private readonly functions: Definition[] = [];
  private count = 0;
  /** Few, so that bodies often share what they use. */
  private readonly idioms: string[];

  constructor(
    private readonly random: Random,
    idioms: readonly string[],
    more: readonly string[],
  ) {
    this.idioms = Array.from({ length: random.between(5, 14) }, () => random.pick(idioms)).concat(more);
    for (let at = 0, count = random.between(3, 7); at < count; at++) {
      const { lines } = this.add(at, random.pick(KINDS));
      for (let more = random.between(0, 3); more > 0; more--) lines.push(this.statement(at));
    }
    const calls = this.functions.flatMap(({ kind }) => (random.chance(0.7) ? `  x += ${kind[2]};` : []));
    this.add(this.functions.length, KINDS[0]).lines.push(...calls);
  }

  get text(): string {
    const spell = ({ kind: [open, close], lines }: Definition): string[] =>
      // A space marks those that return nothing.
      [open, ...lines, close.endsWith(' ') ? '  idioms::sink(&x);' : '  return x;', close];
    return `${INCLUDE}${this.functions.flatMap(spell).join('\n')}\n`;
  }

  edit(): void {
    const { random, functions } = this;
    const at = random.between(0, functions.length - 1);
    const { kind, lines } = functions[at];
    const [choice, line] = [random.next(), random.between(0, lines.length)];
    if (choice < 0.45) lines.splice(line, 0, this.statement(at));
    else if (choice < 0.65) lines.splice(Math.min(line, lines.length - 1), 1);
    else if (choice < 0.8) lines.splice(line, 1, this.statement(at));
    else if (choice < 0.83) lines.reverse();
    else if (choice < 0.88) lines.splice(line, 0, '');
    else if (choice < 0.95) {
      const helper = this.add(at, random.pick(KINDS.slice(1, 4)));
      helper.lines.push(this.statement(at));
      lines.push(`  x += ${helper.kind[2]};`);
    } else if (at + 1 < functions.length) {
      functions.splice(at, 1);
      for (const other of functions)
        other.lines.splice(0, Infinity, ...other.lines.filter((each) => !each.includes(kind[2])));
    }
  }

  private add(at: number, kind: readonly string[]): Definition {
    const number = String(this.count++);
    this.functions.splice(at, 0, { kind: kind.map((part) => part.replaceAll('#', number)), lines: [] });
    return this.functions[at];
  }

  private statement(at: number): string {
    const { random } = this;
    if (at > 0 && random.chance(0.2)) return `  x += ${this.functions[random.between(0, at - 1)].kind[2]};`;
    return random.chance(0.8) ? random.pick(this.idioms) : random.pick(['', `  x ^= ${random.between(1, 99)};`]);
  }
}

export interface Summary {
  readonly ways: Record<string, number>;
  readonly failures: string[];
}

/** The back end draws facts of the whole file from these. */
function usesIn({ module }: Snapshot): string {
  return module.globals
    .flatMap(({ name, uses }) => (uses?.calls.length ? name + JSON.stringify(uses.calls) : []))
    .sort()
    .join();
}

async function editProgram(seed: number, count: number, { ways, failures }: Summary): Promise<void> {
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
  const level = random.pick([
    ['-O2'],
    ['-O2', '-g'],
    ['-O2', '-g'],
    ['-O0', '-g'],
    ['-O0'],
    ['-O0', '-g', '-fstandalone-debug'],
    ['-O1', '-gline-tables-only'],
  ]);
  const flags = [random.pick(['-std=c++17', '-std=c++20']), ...level, ...random.pick([[], ['-Wall']])];
  if (!hasExceptions) flags.push('-fno-exceptions');
  const compiler = `clang++-${version}`;
  const save = (text: string, name = SOURCE): string => (writeFileSync(join(cwd, name), text), name);
  const header = [...IDIOM_DECLARATIONS, ...PLACE_DECLARATIONS, CASE, ''].join('\n');
  save(header, 'idioms.h');
  const headers = { fields: [], asksForLine: false, forPlaces: headerFactsOf(tokensOf(header), `"${SOURCE}"`) };
  const library = usesLibrary ? ['-include-pch', 'library.pch'] : [];
  const includes = save(LIBRARY_HEADERS.map((name) => `#include <${name}>\n`).join(''), 'library.hpp');
  if (usesLibrary) runOk(compiler, [...flags, includes, '-o', 'library.pch'], { cwd });
  const compile = (text: string, prelude = ''): Compiled => {
    const first = prelude === '' ? [] : ['-include', save(prelude, 'prelude.h')];
    const { status, stdout, stderr } = run(compiler, [...flags, ...library, ...first, ...EMIT, save(text)], { cwd });
    if (status !== 0) throw new Error(`seed ${seed} does not compile in ${cwd}:\n${stderr}`);
    const scanned = scanModule(stdout);
    return { ...indexWithDebugInfo(scanned), diagnostics: Buffer.from(stderr), classes: classesIn(scanned.types) };
  };
  const build = ({ text }: Program): Snapshot => {
    const expansion = runOk(
      compiler,
      [...flags, '-imacros', 'idioms.h', '-w', '-E', save(markedText(text, INCLUDE.length))],
      { cwd },
    );
    const whole = compile(text);
    return { ...whole, text, outline: outlineOf(expansion, headers), diagnostics: whole.diagnostics.toString() };
  };
  const partial = {
    path: SOURCE,
    hasExceptions,
    numbersLocally: version > 14,
    compile: async ({ text, prelude }: { text: string; prelude: string }) => compile(text, prelude),
  };
  let last = build(program);
  for (let step = 1; step <= count; step++) {
    program.edit();
    const expected = build(program);
    const now = { text: expected.text, outline: expected.outline };
    let way = 'short';
    try {
      const edit = compareVersions(last, now, '');
      const found = await rebuild(last, now, edit, partial);
      if (edit.places) way = 'short, with places moved';
      if (
        digestOf(found) !== digestOf(expected) ||
        usesIn(found) !== usesIn(expected) ||
        found.diagnostics !== expected.diagnostics
      ) {
        const files = [save(last.text, `before${step}.cpp`), save(now.text, `after${step}.cpp`)];
        for (const [name, snapshot] of Object.entries({ found, expected }))
          save(JSON.stringify(snapshot), `${name}${step}.json`);
        failures.push(`seed ${seed} (${compiler} ${flags.join(' ')}) differs from ${files.join(' to ')} in ${cwd}`);
        last = expected;
      } else last = found;
    } catch (error) {
      if (!(error instanceof Doubt)) throw error;
      [way, last] = [error.message.replace(/\b_+[A-Za-z][\w$.]*|\d+/g, '…'), expected];
    }
    ways[way] = (ways[way] ?? 0) + 1;
  }
}

export async function compareBodies(firstSeed: number, count: number): Promise<Summary> {
  const summary: Summary = { ways: {}, failures: [] };
  for (let done = 0, seed = firstSeed; done < count; done += EDITS_PER_PROGRAM, seed++)
    await editProgram(seed, Math.min(EDITS_PER_PROGRAM, count - done), summary);
  return summary;
}

async function main(): Promise<void> {
  const [firstSeed = 0, count = 1000] = process.argv.slice(2).map(Number);
  const { ways, failures } = await compareBodies(firstSeed, count);
  for (const [way, times] of Object.entries(ways).sort(([, left], [, right]) => right - left))
    console.log(`${times} × ${way}`);
  for (const failure of failures) console.log(failure);
  console.log(`${count} edits, ${failures.length} differences`);
  if (failures.length === 0) removeScratchFolders();
  else process.exitCode = 1;
}

if (require.main === module) void main();
