import { runOk } from '@defuse/testing';
import { Launcher, OUTPUT } from '../../../../tools/edits/builders';
import type { Compared } from '../../../../tools/edits/twins';
import { Project } from './project';

/** Nothing in it shows what a pragma did, so that no state is caught when the preamble is proved. */
const MAIN = '#include "own.h"\nextern int next(int);\nstatic_assert(100, "");\n';

/** Changes a constant until the preamble is ready or refused. */
async function settle(project: Project): Promise<Compared> {
  for (let attempt = 0; attempt < 50; attempt++) {
    const constant = Number(/(?<=static_assert\()\d+/.exec(project.read('main.cpp'))?.[0]);
    const build = await project.edit('main.cpp', `assert(${constant}`, `assert(${constant + 1}`);
    // Headers that hold only directives give the tokens of an earlier case.
    if (build.result.cached) continue;
    if (!/no preamble yet|being built|(?:header|includes) changed/.test(wayOf(build))) return build;
  }
  throw new Error('no preamble was built');
}

const wayOf = ({ result }: Compared): string => (result.ok ? `${result.frontEnd}: ${result.frontEndReason}` : 'failed');
/** The declaration after it rules the short path out, which needs no preamble. */
const append = (project: Project, text: string): Promise<Compared> =>
  project.save('main.cpp', `${project.read('main.cpp')}${text}\nstatic_assert(true, "");\n`);

/** Either way, the compile is on top of the preamble. */
const PREAMBLE = /^(?:preamble|short)/;
const STATES: [name: string, header: string, ...additions: [text: string, way: RegExp, says?: RegExp][]][] = [
  ['an open visibility', '_Pragma("GCC visibility push(hidden)")', ['int f() { return 1; }', /visibility open/]],
  [
    'an open stack of severities',
    '#pragma clang diagnostic push\n#pragma clang diagnostic ignored "-Wdivision-by-zero"',
    ['#pragma clang diagnostic pop\nint f(int x) { return x / 0; }', /diagnostic open/, /division by zero/],
  ],
  [
    'a conflict of sections',
    'inline __attribute__((section("own"))) const int first = 1;',
    ['__attribute__((section("own"))) int second = 2;', /failed/, /section type conflict/],
  ],
  [
    'state that a precompiled header keeps, and regions that were ended',
    `#pragma once
struct Once {};
enum { FIRST = __COUNTER__ };
#pragma GCC poison banned
#pragma GCC diagnostic ignored "-Wdivision-by-zero"
#pragma pack(push, 1)
struct Packed { char a; int b; };
#pragma pack(pop)`,
    ['#include "own.h"\nint f(int x) { return x / 0 + __COUNTER__ + sizeof(Packed); }', PREAMBLE, /^$/],
    ['int banned;', /failed/, /poisoned/],
  ],
  [
    'macros of the command line',
    '#undef GIVEN\n#define REMOVED 5',
    ['#ifndef GIVEN\nint f() { return REMOVED; }\n#endif', PREAMBLE],
  ],
  [
    'marks on macros',
    '#define OLD 1\n#define FIXED 2\n#pragma clang deprecated(OLD)\n#pragma clang final(FIXED)',
    ['int f() { return OLD; }', /a warning that a preamble would change/, /marked as deprecated/],
    ['int g() { return 2; }', PREAMBLE, /marked as deprecated/],
    ['#undef FIXED', /failed/, /marked as final/],
  ],
  [
    'a pushed macro',
    '#define SAVE _Pragma("push_macro(\\"VALUE\\")")\n#define VALUE 1\nSAVE\n#undef VALUE\n#define VALUE 2',
    ['int f() { return VALUE; }', PREAMBLE],
    ['#pragma pop_macro("VALUE")\nint g() { return VALUE; }', /pop a macro/],
  ],
  ['the time of the source', '', ['int f() { return sizeof __TIMESTAMP__; }', /__TIMESTAMP__/]],
  [
    'numbers of unnamed types and of pasted tokens',
    '#define NAME(x) name_##x\nstatic struct { int NAME(a)() { return 1; } } first [[maybe_unused]];',
    ['int f() { int NAME(b); return 0; }', /a warning that a preamble would change/, /scratch space/],
    ['static struct { int get() { return next(2); } } second;\nint g() { return second.get(); }', /numbered/],
  ],
];

describe('the state that the leading includes leave', () => {
  let project: Project;
  const flags = ['-O0', '-DGIVEN=1', '-UREMOVED', '-Werror=final-macro', '-Wunused-variable'];
  beforeAll(async () => (project = await Project.start({ 'main.cpp': MAIN, 'own.h': '' }, flags)));
  afterAll(() => project.stop());

  test.each(STATES.map(([name, header, ...additions]) => ({ name, header, additions })))(
    '$name',
    async ({ header, additions }) => {
      await project.save('main.cpp', `${MAIN}// ${header.length}\n`);
      await project.save('own.h', `${header}\n`);
      await settle(project);
      for (const [text, way, says = /(?:)/] of additions) {
        const build = await append(project, text);
        expect(wayOf(build)).toMatch(way);
        expect(build.diagnostics).toMatch(says);
      }
    },
  );
});

test.each(['clang++-14', 'clang++-19', 'clang++-22'])(
  "under -g, %s describes the headers' using-declarations on top of a preamble",
  async (compiler) => {
    const header = `#include <cwchar>
#include <cstdarg>
#include <ctime>
namespace n { enum Level { LOW }; const Level LIMIT = LOW; struct Later; void take(Later *); inline int one() { return 1; } }
enum { FIRST = __COUNTER__ + __COUNTER__ };
namespace m = n;
using n::LIMIT, n::take, n::one;
using namespace m;
`;
    const project = await Project.start({ 'main.cpp': MAIN, 'own.h': header }, ['-O2', '-g', '-std=c++17'], {
      compiler,
    });
    expect(wayOf(await settle(project))).toMatch(PREAMBLE);
    // Each changes what an import leads to, and the types are described nowhere else.
    const uses =
      'namespace k = m;\nstruct n::Later { enum { A } a; };\nint f() { return sizeof(std::tm) + sizeof(Later) + one() + LIMIT + __COUNTER__; }\nvoid g(va_list) {}';
    expect(wayOf(await append(project, uses))).toMatch(PREAMBLE);
    await project.stop();
  },
);

test('under -g, static members keep their place in a class from the preamble', async () => {
  const header =
    'struct Pair {\n  int first;\n  static int between;\n  int second;\n};\nextern Pair given;\nint take(Pair);\ninline int get() { return given.first; }\n';
  const main = `${MAIN}Pair own;\n`;
  const project = await Project.start({ 'main.cpp': main, 'own.h': header }, ['-O0', '-g'], { kind: Launcher });
  expect(wayOf(await settle(project))).toMatch(PREAMBLE);
  const described = runOk('llvm-dwarfdump-19', ['--name=Pair', '-c', OUTPUT], {
    cwd: project.twins.subject.setting.folder,
  });
  expect(described.match(/(?<=name\s+\(")[a-z]+/g)).toEqual(['first', 'between', 'second']);
  await project.stop();
});

test('under -Wall the launcher takes the preamble, and still fails for a private field that an edit leaves unused', async () => {
  const header = 'class Counter {\n  int count = 0;\n public:\n  int get(int);\n  void add();\n};\n';
  const main = `${MAIN}int Counter::get(int x) { return next(count + x); }\nvoid Counter::add() { count++; }\n`;
  const project = await Project.start({ 'main.cpp': main, 'own.h': header }, ['-O0', '-Wall', '-Werror'], {
    kind: Launcher,
  });
  expect(wayOf(await settle(project))).toMatch(PREAMBLE);
  expect(wayOf(await project.edit('main.cpp', 'count++;', ''))).toMatch(PREAMBLE);
  expect(wayOf(await project.edit('main.cpp', 'add() {', 'add() { next(1);'))).toMatch(PREAMBLE);
  expect((await project.edit('main.cpp', 'count + x', 'x')).diagnostics).toContain(
    "error: private field 'count' is not used",
  );
  await project.stop();
});
