import { Launcher } from '../../../../tools/edits/builders';
import { Project } from './project';

const HEADER = `#pragma once
void use(const void *);
template <class T> struct Held { T value; Held() : value(1) {} ~Held() { use(this); } friend T peek(Held &held) { return held.value; } };
template <class T> T twice(T x) { return x + x; }
inline int unused() { Held<int> held; return peek(held) + twice(1) + twice(1L); }
template <class T> struct Pair { T first, second; };
Pair<int> makePair();
`;
const MAIN = `#include "own.h"
template <class T> int width(T) {
  return sizeof(T) + 10;
}
template <class T> struct Cell {
  int get() {
    return 20;
  }
};
inline void idle() {
  use(nullptr);
}
int leaf(int x) {
  Held<int> held;
  return twice(x) + 30;
}
int wide() {
  return width(1L) + Cell<int>().get();
}
int narrow() {
  return width(1);
}
int deref(Pair<int> &pair) {
  use(&pair);
  return *(volatile int *)0 ? *(int *)&pair : 0;
}
static int forty = 40;
`;
const FILES = { 'main.cpp': MAIN, 'own.h': HEADER };

async function withPreamble(flags: string[], compiler = 'clang++-19'): Promise<Project> {
  const project = await Project.start(FILES, flags, { compiler, kind: Launcher });
  await project.edit('main.cpp', '= 40', '= 41');
  return project;
}

async function expectWays(project: Project, edits: [before: string, after: string, way: RegExp][]): Promise<void> {
  for (const [before, after, expected] of edits) {
    const { result } = await project.edit('main.cpp', before, after);
    expect([after, `${result.frontEnd}: ${result.frontEndReason}`]).toEqual([after, expect.stringMatching(expected)]);
  }
  await project.stop();
}

test.each(['clang++-14', 'clang++-22'])(
  '%s makes an instance that only the headers had asked for once a body needs it',
  async (compiler) => {
    await expectWays(await withPreamble(['-O0', '-g', '-fno-exceptions'], compiler), [
      ['+ 30', '+ 31', /^short/],
      ['+ 31', '+ 31 + twice(2L)', /^short/],
      ['+ 31', '+ 31 + peek(held)', /^short/],
    ]);
  },
);

test.each([
  ['clang++-14', '-g'],
  ['clang++-19', '-g0'],
])('%s with %s compiles each instance of an edited template', async (compiler, debug) => {
  await expectWays(await withPreamble(['-O1', debug], compiler), [
    ['+ 10', '+ 11', /^short/],
    ['return 20', 'return 21', /^short/],
    ['return width(1);', "if (false) width('1');\n  return width(2);", /^short/],
    // Only the instance that no code comes of divides by zero.
    ['sizeof(T) + 11', '8 / (sizeof(T) - 1)', /changes the warnings/],
  ]);
});

test('an instance that only dead code in another body asks for is not overlooked', async () => {
  const files = { ...FILES, 'main.cpp': `${MAIN}void dead() {\n  if (false) width('1');\n}\n` };
  const project = await Project.start(files, ['-O1'], { kind: Launcher });
  await project.edit('main.cpp', '= 40', '= 41');
  const { diagnostics } = await project.edit(
    'main.cpp',
    'return sizeof',
    'static_assert(sizeof(T) > 1, "narrow");\n  return sizeof',
  );
  expect(diagnostics).toMatch(/narrow/);
  await project.stop();
});

test.each([
  ['in code that is not emitted', 'use(nullptr);', 'use(nullptr);\n  makePair();'],
  ['only for its size', '+ 30', '+ sizeof(Pair<int>)'],
  ['for the size of a result', '+ 30', '+ sizeof(makePair())'],
])('a class that an edit completes %s is known to be complete below it', async (_, before, after) => {
  for (const debug of ['-g', '-g0']) {
    const project = await withPreamble(['-O2', debug, '-w']);
    await project.edit('main.cpp', before, after);
    await project.edit('main.cpp', '= 41', '= 42');
    await project.edit('main.cpp', after, before);
    await project.stop();
  }
});

test('a function that stops throwing may leave an inline caller marked, as the order of the whole file decides', async () => {
  const text = `#include "own.h"
inline int calm() { return 1; }
int early() { return calm(); }
int leaf(int x) {
  use(&x);
  return x;
}
inline int middle() {
  return leaf(1) + calm();
}
inline int top() {
  middle();
  Held<int> held;
  return middle();
}
int last() {
  return middle() + top();
}
static int forty = 40;
`;
  const project = await Project.start({ ...FILES, 'main.cpp': text }, ['-O0'], { kind: Launcher });
  await project.edit('main.cpp', '= 40', '= 41');
  expect((await project.edit('main.cpp', '  use(&x);\n', '')).result.frontEndReason).toMatch(/may throw/);
  await project.stop();
});

test('with clang 22, virtual tables are described in one order whichever is used first', async () => {
  const classes = ['A', 'B'].map((name) => `struct ${name} { virtual int get() { return 1; } };\n`).join('');
  const text = `#include "own.h"\n${classes}int early() {\n  return 1 + 1;\n}\nint late() {\n  return A().get() + B().get();\n}\nstatic int forty = 40;\n`;
  const project = await Project.start({ ...FILES, 'main.cpp': text }, ['-O0', '-g', '-fno-exceptions'], {
    compiler: 'clang++-22',
    kind: Launcher,
  });
  await project.edit('main.cpp', '= 40', '= 41');
  await expectWays(project, [['1 + 1', 'B().get()', /^short/]]);
});

test('a function is declared as the first of all deferred functions spells it', async () => {
  const text = `#include "own.h"
extern "C" int printf(const char *, ...);
inline int loud() { return __builtin_printf("a%d", 1); }
int first = loud();
static int leaf() {
  return 30;
}
int last() {
  return leaf();
}
static int forty = 40;
`;
  const project = await Project.start({ ...FILES, 'main.cpp': text }, ['-O0'], { kind: Launcher });
  await project.edit('main.cpp', '= 40', '= 41');
  await expectWays(project, [['30', 'printf("b%d", 2)', /how printf is declared/]]);
});
