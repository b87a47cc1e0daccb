/**
 * Edits a generated C++ header that two sources include, each in its own surroundings. Their objects must be those of
 * the full front end with a cache of its own, and their diagnostics too.
 *
 *   npx tsx tools/differential/cxx-headers.ts [FIRST_SEED] [COUNT]
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Random, scratchFolder } from '@defuse/testing';
import { Launcher, ServedLauncher, type BuildSetting } from '../edits/builders';
import { IDIOM_DECLARATIONS, IDIOMS } from '../edits/idioms';
import { PLACE_DECLARATIONS } from '../edits/places';
import { CASE, MADE_UP, Program } from './cxx/program';
import { countWay, flagsOf, report, runPrograms, type Summary } from './cxx/runs';

const KINDS = [
  ['inline unsigned q#(unsigned x) {', '}', 'q#(x)'],
  ['inline unsigned q#(unsigned x)\n{', '}', 'q#(x)'],
  ['static inline unsigned q#(unsigned x) {', '}', 'q#(x)'],
  ['__attribute__((always_inline)) inline unsigned q#(unsigned x) {', '}', 'q#(x)'],
  ['struct H# {\nunsigned get(unsigned x) const {', '}\n};', 'H#().get(x)'],
  ['class H# {\nunsigned own = 1;\npublic:\nunsigned get(unsigned x) const { x += own;', '}\n};', 'H#().get(x)'],
  ['struct H# { unsigned y;\nH#(unsigned x) : y(x) {', '}\n}; ', 'H#(x).y'],
  ['struct H# { unsigned x = 1;\nvirtual ~H#() {', '}\n}; ', 'H#().x'],
  ['struct H# {\nvirtual unsigned get(unsigned x) {', '}\n};', 'H#().get(x)'],
  [
    'struct H# { unsigned get(unsigned); unsigned get(long) { return 2; } };\ninline unsigned H#::get(unsigned x) {',
    '}',
    'H#().get(x)',
  ],
  ['struct H# {};\ninline unsigned operator<<(H#, unsigned x) {', '}', '(H#() << x)'],
  ['namespace n# {\ninline unsigned get(unsigned x) {', '}\n}', 'n#::get(x)'],
  ['template <typename T> T q#(T x) {', '}', 'q#(x)'],
];
/** What these mean depends on what a source has before the header, or after it. */
const IN_CONTEXT = [
  '  x += chosen(x);',
  '  x += chosen(1L);',
  '  x += later(x);',
  '  { idioms::Scope scope(x); x += later(x); }',
  '  x += LEVEL;',
  '  x += __LINE__;',
  '  x += __LINE__;',
  '  if (LATE_CONSTANT) x++;',
  '  { Late *late = nullptr; idioms::sink(late); }',
  '  takeLate(*findLate());',
  '  { Shade shade{}; idioms::sink(&shade); }',
  '  x += sizeof(idioms::Pair<int>);',
  '  x += sizeof(idioms::Opaque);',
  '  x += findOwn()->field;',
];
const DECLARED = [
  'unsigned chosen(unsigned);',
  'unsigned later(unsigned);',
  'extern const int LATE_CONSTANT;',
  'struct Late;',
  'Late *findLate();',
  'void takeLate(Late &);',
  'enum class Shade : int;',
  'struct Own { int field; };',
  'Own *findOwn();',
  'using Alias = Own;',
  '#ifndef LEVEL\n#define LEVEL 1\n#endif',
];
const BEFORE = [
  'unsigned chosen(long);',
  '#define LEVEL 2',
  'template <class T> unsigned chosen(T) { return 3; }',
  'int x;',
  '#pragma GCC diagnostic ignored "-Wunused"',
];
const AFTER = [
  'unsigned later(unsigned x) { return x; }',
  'const int LATE_CONSTANT = 0;',
  'struct Late { long field; }; long useLate(Late *late) { return late->field; }',
  'enum class Shade : int { DARK };',
  'void takePair(idioms::Pair<int> &pair) { idioms::sink(&pair); }',
  'void takeOwn(Own *own, idioms::Opaque *opaque) { idioms::sink(own ? (void *)own : opaque); }',
  'namespace elsewhere { int new1, new2; }',
  'Members *members; Kept kept;',
];
const DECLARATIONS = [
  'void new#(int);',
  'idioms::Pair<int> new#(Own, const idioms::Opaque &);',
  'inline int new#(int y) {\n  return y + 1;\n}',
  'inline int new#() { return findOwn()->field; }',
  'inline int new#() { return idioms::Box<int>(1).twice(); }',
  'constexpr int new#(Own *own) { return own ? own->field : 0; }',
  'static int new#() { return 1; }',
  'int new#() { return 1; }',
  'struct new# { int field; };',
  'struct new# {\n  Alias own;\n};',
  'struct new# : idioms::Opaque {};',
  'struct new# { idioms::Pair<int> pair; };',
  'class new# { int unused = 0; };',
  'struct new#;',
  'enum new# { NEW# = 1 };',
  'enum { NEW# = sizeof(Own) };',
  'using new# = idioms::Pair<int>;',
  'typedef Own new#;',
  'const int new# = 4;',
  'static int new# = 4;',
  'inline int new# = later(1);',
  'inline auto new# = [] { return 1; };',
  'static inline __attribute__((used)) int new#() { return 1; }',
  'extern int new#;',
  'template <class T> T new#(T y) { return y; }',
  'unsigned chosen(char (&)[#]);',
  'using idioms::quiet;',
];
const MEMBERS = [
  '  void new#(int);',
  '  int new#() { return spare; }',
  '  static int new#;',
  '  int new#;',
  '  virtual void new#();',
  '  typedef int new#;',
  '  enum { NEW# };',
];
const COMMENTS = ['', '', '// A remark.', '// Another.', '/* One\n   more. */', '/** \\param none */', '// Résumé'];
const ODD_COMMENTS = ['/* /* nested */', '// \\\n'];

class Header {
  private readonly program: Program;
  private readonly lists = {
    above: [] as string[],
    between: [] as string[],
    below: [] as string[],
    members: [] as string[],
    kept: [] as string[],
  };
  private count = 0;

  constructor(private readonly random: Random) {
    const more = Array.from({ length: random.between(2, 5) }, () => random.pick(IN_CONTEXT));
    this.program = new Program(random, [...IDIOMS, ...MADE_UP], [...more, '  x += 3;', '  x = x * x;'], KINDS);
    this.program.pin();
  }

  get calls(): string[] {
    return this.program.calls;
  }

  get text(): string {
    const { above, between, below, members, kept } = this.lists;
    const classes = [
      'class Members {',
      '  int spare;',
      ' public:',
      '  int get() { return spare; }',
      ...members,
      '};',
      'struct Kept {',
      '  int spare;',
      ...kept,
      '};',
    ];
    return [
      '#pragma once',
      '#include "idioms.h"',
      ...above,
      ...DECLARED,
      ...classes,
      ...between,
      this.program.text,
      ...below,
      '',
    ].join('\n');
  }

  edit(): void {
    const { random, lists } = this;
    if (random.chance(0.55)) return this.program.edit();
    const name = random.pick(['above', 'between', 'below', 'below', 'members', 'kept'] as const);
    const [list, at] = [lists[name], random.between(0, lists[name].length)];
    const kinds = name === 'above' || random.chance(0.2) ? COMMENTS : /^be/.test(name) ? DECLARATIONS : MEMBERS;
    if (at < list.length && random.chance(0.5)) list.splice(at, 1);
    else
      list.splice(at, 0, random.pick(random.chance(0.02) ? ODD_COMMENTS : kinds).replaceAll('#', String(++this.count)));
  }
}

class Source {
  private readonly program: Program;
  private readonly around: string[];

  constructor(
    random: Random,
    readonly name: string,
    calls: readonly string[],
  ) {
    const some = (lines: readonly string[], chance: number): string[] => lines.filter(() => random.chance(chance));
    const uses = [
      'unsigned use(unsigned x) {',
      ...some(calls, random.pick([0.2, 0.7, 1])).map((call) => `  x += ${call};`),
      '  return x;',
      '}',
    ];
    const include = random.pick(['#include "own.h"', '#include "own.h"', '#include "outer.h"\n#include "own.h"']);
    this.around = [...some(BEFORE, 0.15), include, ...some(AFTER, 0.5), ...uses];
    this.program = new Program(random, IDIOMS, []);
  }

  get text(): string {
    return [...this.around, this.program.text].join('\n');
  }

  edit(): void {
    this.program.edit();
  }
}

async function editProgram(seed: number, count: number, summary: Summary): Promise<void> {
  const random = new Random(Math.imul(seed + 1, 0x9e3779b1));
  const [folder, compiler] = [scratchFolder(), `clang++-${random.pick([14, 19, 19, 22])}`];
  const flags = [
    ...flagsOf(random, random.chance(0.5)),
    ...random.pick([[], [], ['-gdwarf-4'], ['-Wshadow'], ['-Wdocumentation']]),
  ];
  const save = (name: string, text: string): void => writeFileSync(join(folder, name), text);
  const header = new Header(random);
  const sources = ['a.cpp', 'b.cpp'].map((name) => new Source(random, name, header.calls));
  save('idioms.h', ['#pragma once', ...IDIOM_DECLARATIONS, ...PLACE_DECLARATIONS, CASE, ''].join('\n'));
  save(
    'outer.h',
    '#ifndef OUTER\n#define OUTER\n#if 1\n#include "own.h"\n#endif\nstruct Outer { Own own; };\n#endif\n',
  );
  for (const { name, text } of sources) save(name, text);
  const settings = ['auto', 'full'].map((frontEnd): Omit<BuildSetting, 'source'> => {
    const variables = {
      DEFUSE_CACHE_DIR: scratchFolder(),
      DEFUSE_SPLIT: 'always',
      DEFUSE_JOBS: '1',
      DEFUSE_SERVER: 'on',
      DEFUSE_FRONT_END: frontEnd,
    };
    return { folder, compiler, flags, variables };
  });
  const servers = settings.map((setting) => new ServedLauncher({ ...setting, source: '' }));
  let kept = header.text;
  try {
    for (let step = 0; step <= count; step++) {
      const edited = step > 0 && random.chance(0.1) ? random.pick(sources) : undefined;
      if (step > 0) (edited ?? header).edit();
      if (edited) save(edited.name, edited.text);
      else save('own.h', header.text);
      for (const { name: source } of sources) {
        const outputs = [`${source}.o`, `${source}.full.o`];
        const [own, full] = await Promise.all(
          settings.map((setting, at) => new Launcher({ ...setting, source, output: outputs[at] }).next()),
        );
        const { ok, cached, frontEnd, frontEndReason } = own.result;
        const [found, expected] = outputs.map((name) => (ok ? readFileSync(join(folder, name)) : Buffer.alloc(0)));
        if (step > 0)
          countWay(
            summary,
            !ok
              ? 'errors'
              : cached || !frontEnd
                ? 'cached'
                : `${frontEnd}: ${frontEndReason?.replace(/^[^,]*, and /, '')}`,
          );
        if (!ok && step === 0) throw new Error(`seed ${seed} does not compile in ${folder}:\n${own.diagnostics}`);
        if (ok === full.result.ok && own.diagnostics === full.diagnostics && found.equals(expected)) continue;
        save('before.h', kept);
        return void summary.failures.push(
          `seed ${seed} (${compiler} ${flags.join(' ')}), edit ${step}, ${frontEndReason}: ${source} differs in ${folder}`,
        );
      }
      kept = header.text;
    }
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}

export const compareHeaders = (firstSeed: number, count: number): Promise<Summary> =>
  runPrograms(editProgram, firstSeed, count);

if (require.main === module) void report(compareHeaders);
