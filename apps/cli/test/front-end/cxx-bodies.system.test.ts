import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOk, scratchFolder } from '@defuse/testing';
import { compareBodies } from '../../../../tools/differential/cxx-bodies';
import { Launcher } from '../../../../tools/edits/builders';
import { Project } from './project';

const HEADER = `#pragma once
void risky();
struct Guard { ~Guard(); };
inline int quiet(int x) { return x + 1; }
template <class T> T twice(T x) { return x + x; }
template <class F> int apply(F function) { return function(1); }
template <class T> struct Lazy { static int value; };
template <class T> int Lazy<T>::value = (risky(), 1);
struct Plain { int field; };
Plain *find();
#define CHECK(x) ((x) ? 0 : __LINE__)
#define DEFINE(name) struct name { int run(); }; int name::run()
namespace shop {
class Till {
  int total;
 public:
  Till();
  int add(int);
};
}
`;
const MAIN = `#include "own.h"
namespace shop {
Till::Till() : total(0) {
  total += 10;
}
int Till::add(int x) {
  static int calls = 20;
  return total += twice(x) + calls++;
}
}
static int helper(int x) {
  Guard guard;
  return quiet(x) + 30;
}
int leaf(int x) {
  return quiet(x) + 40;
}
int caller(Plain *plain) {
  Guard guard;
  return leaf(twice(2)) + helper(50) + !plain;
}
DEFINE(Case) {
  return CHECK(apply([](int y) { return y + 60; }));
}
int warned(int x) {
  return x / 0;
}
`;
const FILES = { 'main.cpp': MAIN, 'own.h': HEADER };
const SHORT = /^short/;

/** Each edit builds on those before it. Every one is also compared with the full front end's object and diagnostics. */
const EDITS: [before: string, after: string, way: RegExp][] = [
  ['+= 10', '+= 11', SHORT],
  ['calls = 20', 'calls = 21', SHORT],
  ['+ 30', '+ 31', SHORT],
  ['y + 60', 'y + 61', SHORT],
  // This moves a warning, a lambda, and a use of `__LINE__`.
  ['  total += 11;', '  total += 11;\n\n  total += twice(1L);', SHORT],
  ['total += twice(1L);', 'total++;', /^short|last use of _Z5twiceIlE/],
  // Another body still uses this instance.
  ['leaf(twice(2))', 'leaf(2)', SHORT],
  ['int leaf(int x) {\n', 'static int fresh(int x) {\n  return x * 3;\n}\nint leaf(int x) {\n  x = fresh(x);\n', SHORT],
  // The caller now needs a landing pad.
  ['x = fresh(x);', 'x = fresh(x); risky();', SHORT],
  ['twice(x) + calls', 'x + calls', /last use of _Z5twiceIiE/],
  ['+ 40', '+ Lazy<int>::value', /global_ctors|__cxx_global_var_init|_GLOBAL__/],
  ['y + 61', 'y / 0', /changes the warnings/],
  ['  return x / 0;', '  x++;\n  return x / 0;', SHORT],
  ['x / 0', '(x + 1) / 0', /changes the warnings/],
  ['int warned(int x)', 'long warned(int x)', /a declaration changed at line/],
];

test.each([
  ['clang++-19', '-O2'],
  ['clang++-22', '-O0'],
])('%s at %s -g compiles only the C++ bodies that an edit reaches', async (compiler, level) => {
  const project = await Project.start(FILES, [level, '-g', '-Wall'], { compiler });
  let way = 'full';
  for (let count = 50; way === 'full' && count < 70; count++)
    way = (await project.edit('main.cpp', `(${count})`, `(${count + 1})`)).result.frontEnd as string;
  for (const [before, after, expected] of EDITS) {
    const { result } = await project.edit('main.cpp', before, after);
    expect([after, `${result.frontEnd}: ${result.frontEndReason}`]).toEqual([after, expect.stringMatching(expected)]);
  }
  await project.stop();
});

test('a new process finds the last build in the cache, and a class that a body now needs is described in full', async () => {
  const project = await Project.start(FILES, ['-O0', '-g', '-Werror', '-Wall', '-Wno-division-by-zero'], {
    compiler: 'clang++-14',
    kind: Launcher,
  });
  await project.edit('main.cpp', '+ 40', '+ 41');
  expect((await project.edit('main.cpp', '+ 41', '+ 42')).result).toMatchObject({
    frontEnd: 'short',
    rebuilt: ['_Z4leafi'],
  });
  expect((await project.edit('main.cpp', '+ 42', '+ find()->field')).result.frontEnd).toBe('short');
  await project.stop();
});

test('a new string does not show in the names of the initialisers below it', async () => {
  const texts =
    'void say(const char *);\nvoid greet() {\n  say("hello");\n}\nvoid talk() {\n  say("one");\n}\nGuard first, second, third[2], fourth[2];\n';
  const project = await Project.start({ ...FILES, 'main.cpp': `#include "own.h"\n${texts}` }, ['-O0', '-g'], {
    kind: Launcher,
  });
  await project.edit('main.cpp', '"one"', '"two"');
  expect((await project.edit('main.cpp', 'say("two")', 'say("two"), say("three")')).result.frontEnd).toBe('short');
  await project.stop();
});

test.each([
  ['clang++-19', /^short/],
  ['clang++-22', /Size may move to another instance of Pool/],
])('with %s, a new instance does not misplace a typedef that all instances share', async (compiler, way) => {
  const header = 'template <class T> struct Pool { typedef long Size; T first; void take(Size) {} };\n';
  const main =
    '#include "own.h"\nvoid a() {\n  Pool<int> *unused;\n}\nvoid b() {\n  Pool<char> pool;\n  pool.take(1);\n}\n';
  const project = await Project.start({ 'main.cpp': main, 'own.h': header }, ['-O0', '-g'], {
    compiler,
    kind: Launcher,
  });
  await project.edit('main.cpp', '(1)', '(2)');
  const { result } = await project.edit('main.cpp', '*unused;', '*unused; Pool<short> own; own.take(3);');
  expect(`${result.frontEnd}: ${result.frontEndReason}`).toMatch(way);
  await project.stop();
});

test('a line above tests that register themselves compiles and rebuilds only its own body', async () => {
  const header = `#include <string>
struct Origin { std::string file; int line; Origin(const std::string &in, int at) : file(in), line(at) {} };
struct Case { virtual void run() = 0; };
struct Outcome { bool holds; ~Outcome(); explicit operator bool() const { return holds; } };
int enrol(Origin, int, Case *);
int locate(const char *, int);
void fail(const char *, int);
#define EXPECT(x) if (const Outcome outcome{x}) ; else fail(__FILE__, __LINE__)
#define TEST(name) struct name : Case { void run() override; }; \\
  int name##Id = enrol(Origin(__FILE__, __LINE__), locate(__FILE__, __LINE__), new name); void name::run()
`;
  const tests = ['One', 'Two', 'Three'].map((name, at) => `TEST(${name}) {\n  EXPECT(value > ${at});\n}\n`);
  const main = `#include "own.h"\nint value;\nnamespace {\n${tests.join('')}}\n`;
  const project = await Project.start({ 'main.cpp': main, 'own.h': header }, ['-O2', '-g'], { kind: Launcher });
  await project.edit('main.cpp', '> 1', '> 5');
  expect((await project.edit('main.cpp', '> 5);', '> 5);\n  EXPECT(value < 9);')).result).toMatchObject({
    frontEnd: 'short',
    rebuilt: ['_ZN12_GLOBAL__N_13Two3runEv'],
  });
  // A number beside the file's name is no line.
  await project.edit('main.cpp', '> 2);', '> 2); fail(__FILE__, 12);');
  expect((await project.edit('main.cpp', 'int value;', '\nint value;')).result.frontEndReason).toBe(
    'a declaration that expands __LINE__ moved',
  );
  await project.stop();
});

test('an annotated function may move, but an annotated local may not', async () => {
  const mark = '__attribute__((annotate("note")))';
  const main = `#include "own.h"\nint a(int x) {\n  return x + 1;\n}\n${mark} int b(int y) {\n  int z = y;\n  return z;\n}\n`;
  const project = await Project.start({ ...FILES, 'main.cpp': main }, ['-O2', '-g'], { kind: Launcher });
  await project.edit('main.cpp', '+ 1', '+ 2');
  expect((await project.edit('main.cpp', '+ 2;', '+ 3;\n')).result.frontEnd).toBe('short');
  expect((await project.edit('main.cpp', 'z = y', 'z = y * 5')).result.frontEnd).toBe('short');
  expect((await project.edit('main.cpp', 'int z', `${mark} int z`)).result.frontEnd).toBe('preamble');
  expect((await project.edit('main.cpp', '+ 3;', '+ 4;\n')).result.frontEndReason).toMatch(/annotations in its code/);
  await project.stop();
});

test('without -g, a comment in a header is a hit', async () => {
  const project = await Project.start(FILES, ['-O2', '-Wno-division-by-zero'], { kind: Launcher });
  expect((await project.edit('own.h', 'void risky', '// It may throw.\nvoid risky')).result.cached).toBe(true);
  expect((await project.edit('own.h', 'x + 1', 'x + 2')).result.rebuilt).toContain('_Z4leafi');
  await project.stop();
});

test("random edits to bodies give a whole compile's module", async () => {
  const { ways, failures } = await compareBodies(1, 20);
  expect(failures).toEqual([]);
  expect(ways['short']).toBeGreaterThan(5);
});

test("a preamble goes on top of the project's own precompiled header", async () => {
  const shared = scratchFolder();
  const [header, compiled] = ['shared.h', 'shared.pch'].map((name) => join(shared, name));
  const precompile = (text: string): void => {
    writeFileSync(header, `#pragma once\n#include <utility>\n${text}\n`);
    runOk('clang++-19', ['-O2', '-g', '-fpch-instantiate-templates', '-x', 'c++-header', header, '-o', compiled]);
  };
  precompile('#define SHARED 1');
  const includes = ['-include-pch', compiled, '-include', header].flatMap((flag) => ['-Xclang', flag]);
  const project = await Project.start(FILES, ['-O2', '-g', '-MD', '-MF', 'main.d', '-MT', 'main', ...includes], {
    kind: Launcher,
  });
  const dependencies = project.read('main.d');
  await project.edit('main.cpp', '+ 40', '+ 41');
  expect((await project.edit('main.cpp', '+ 41', '+ std::move(x) + SHARED')).result.frontEnd).toBe('short');
  expect((await project.edit('main.cpp', 'int warned', 'long warned')).result.frontEnd).toBe('preamble');
  expect(project.read('main.d')).toBe(dependencies);
  await project.stop();
  precompile('#define SHARED 22');
  const { result } = await project.twins.subject.next();
  expect(result).toMatchObject({ frontEndReason: 'a header changed', rebuilt: expect.arrayContaining(['_Z4leafi']) });
});

const SHAPES = `template <class T> struct Holder { T *held = nullptr; ~Holder() { delete held; } };
template <class T> struct Pair { T first, second; T sum() const { return first + second; } };
template <class T> Pair<T> &shared();
struct Shape { Shape(); virtual ~Shape(); virtual int sides() const; int area() const; int area(long) const; Holder<int> own; };
struct Square : Shape { Square(); ~Square() override; int sides() const override; };
int operator-(const Shape &, int);
int enrol(const char *, int, int (*)());
#define CASE(name) struct name { static int run(); static int at; }; \\
  int name::at = enrol(__FILE__, __LINE__, run); int name::run()
`;
const DEFINITIONS = `#include "own.h"
Shape::Shape() {}
Shape::~Shape() = default;
int Shape::sides() const { return 0; }
int Shape::area() const {
  return shared<long>().sum() + 10;
}
inline int Shape::area(long) const { return 1; }
Square::Square() {}
Square::~Square() = default;
int Square::sides() const {
  return 4;
}
int operator-(const Shape &shape, int x) {
  return shape.sides() - x + 20;
}
int later(Pair<long> *pair) {
  shared<long>();
  return !pair + 30;
}
CASE(First) {
  return 40;
}
CASE(Second) {
  return 50;
}
`;

test.each([
  ['clang++-14', '-fexceptions'],
  ['clang++-19', '-fno-exceptions'],
])('with %s %s, an edit may use the definitions that a partial compile leaves out', async (compiler, flag) => {
  const files = { 'main.cpp': DEFINITIONS, 'own.h': SHAPES };
  const project = await Project.start(files, ['-O2', '-g', '-Wall', flag], { compiler, kind: Launcher });
  await project.edit('main.cpp', '+ 10', '+ 11');
  for (const [before, after] of [
    ['x + 20', 'x + 21'],
    ['return 50', 'enrol("", 0, nullptr);\n  return 51'],
    ['return 40', 'return (Square() - 2) + 41'],
    // Only an earlier body has instantiated this class. With typed pointers, that shows in the types themselves.
    ...(compiler.endsWith('14') ? [] : [['+ 30', '+ 31']]),
    ['return 4;', 'return 4 + (dynamic_cast<const Square *>((const Shape *)this) ? area() : 0);'],
  ]) {
    const { result } = await project.edit('main.cpp', before, after);
    expect([after, result.frontEndReason]).toEqual([after, 'only functions changed']);
  }
  await project.stop();
});

test('a new variable does not depend on which body described its class first', async () => {
  const header = 'template <class T> struct Span { Span(); T from, to; };\nvoid sink(void *);\n';
  const main =
    '#include "own.h"\nvoid a() {\n  Span<int> *none = 0;\n  sink(none);\n}\n' +
    'int b(Span<int> &span) {\n  return span.from + 1;\n}\n';
  const project = await Project.start({ 'main.cpp': main, 'own.h': header }, ['-O2', '-g'], { kind: Launcher });
  await project.edit('main.cpp', '+ 1', '+ 2');
  const { result } = await project.edit('main.cpp', 'return span', 'Span<int> copy = span;\n  return copy.to * span');
  expect(result.frontEnd).toBe('short');
  await project.stop();
});

test('with clang 22, a new load of a reference does not depend on which body completed its class', async () => {
  const header = 'template <class T> struct Cell { T value; };\nstruct Link { Cell<long> &cell; };\n';
  const main =
    '#include "own.h"\nlong a(Link *link) {\n  return link->cell.value;\n}\n' +
    'long b(Link *link) {\n  return !link + 1;\n}\n';
  const project = await Project.start({ 'main.cpp': main, 'own.h': header }, ['-O2'], {
    compiler: 'clang++-22',
    kind: Launcher,
  });
  await project.edit('main.cpp', '+ 1', '+ 2');
  const { result } = await project.edit('main.cpp', '!link + 2', '(long)__builtin_addressof(link->cell) & 7');
  expect(result.frontEnd).toBe('short');
  await project.stop();
});

test('a new warning is printed where an edited function had to be emitted first', async () => {
  const main = '#include "own.h"\ninline int a(int x) {\n  return x + 1;\n}\nint b(int x) {\n  return a(x);\n}\n';
  const header = '#include <cstdio>\n#pragma once\n';
  const project = await Project.start({ 'main.cpp': main, 'own.h': header }, ['-O0', '-g'], { kind: Launcher });
  await project.edit('main.cpp', '+ 1', '+ 2');
  const { diagnostics } = await project.edit('main.cpp', '+ 2', '/ 0');
  expect(diagnostics).toContain('division by zero');
  await project.stop();
});
