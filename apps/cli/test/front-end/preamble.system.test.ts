import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Launcher, ServedLauncher } from '../../../../tools/edits/builders';
import type { Compared } from '../../../../tools/edits/twins';
import { Project } from './project';

const HEADER = `#pragma once
struct Tag {};
template <class T> int hook(T) { return 1; }
template <class T> int call(T value) { return hook(value); }
inline int fromHeader() { return call(Tag{}); }
template <class T> int divide(T x) { return x / 0; }
template <class T> const char *place(T, const char *file = __builtin_FILE()) { return file; }
template <class T> const char *here(T x) { return place(x); }
class Counter {
  int used = 0;
 public:
  int next();
};
`;
const MAIN = `// A comment first.
#define FIRST 1
#include <utility>
#include "own.h"
int Counter::next() {
  return used++;
}
int edited(int x) {
  return std::move(x) + fromHeader() + __LINE__ + FIRST + 100;
}
`;
const FILES = { 'main.cpp': MAIN, 'own.h': HEADER };

/** Changes a constant until the preamble is ready. */
async function editUntilPreamble(project: Project): Promise<Compared> {
  for (let attempt = 0; attempt < 20; attempt++) {
    const constant = /\d+(?=;\n\}\n$)/.exec(project.read('main.cpp'))?.[0] as string;
    const build = await project.edit('main.cpp', `+ ${constant};`, `+ ${Number(constant) + 1};`);
    if (build.result.frontEnd !== 'full') return build;
    expect(build.result.frontEndReason).toMatch(/no preamble yet|being built|header changed/);
  }
  throw new Error('no preamble was built');
}

test('the watcher keeps a preamble, with the same diagnostics, until a header changes', async () => {
  const project = await Project.start(FILES, ['-O2', '-g', '-Wall']);
  expect((await editUntilPreamble(project)).result.rebuilt).toEqual(['_Z6editedi']);
  const failed = await project.edit('main.cpp', 'std::move(x)', 'call(x, x)');
  expect(failed.diagnostics).toContain('no matching function');
  const warned = await project.edit('main.cpp', 'call(x, x)', 'x / 0');
  expect(warned.result.frontEnd).toBe('preamble');
  expect(warned.diagnostics).toContain('division by zero');
  expect((await project.edit('main.cpp', 'x / 0', '*here(x)')).result.frontEndReason).toBe(
    "the code holds a header's path",
  );
  expect((await project.edit('main.cpp', '*here(x)', 'divide(x)')).diagnostics).toContain(
    'In file included from main.cpp:4:\n./own.h',
  );
  await project.edit('main.cpp', 'divide(x)', 'x');
  expect((await project.edit('own.h', 'return 1;', 'return 2;')).result).toMatchObject({
    frontEnd: 'full',
    frontEndReason: 'a header changed',
  });
  await editUntilPreamble(project);
  expect((await project.edit('main.cpp', 'used++', '0')).diagnostics).toContain("private field 'used' is not used");
  expect((await project.edit('main.cpp', 'FIRST 1', 'FIRST 2')).result.frontEndReason).toBe(
    'the leading includes changed',
  );
  await project.stop();
});

test.each(['clang++-14', 'clang++-19', 'clang++-22'])(
  'the launcher for %s builds a preamble once a file is being edited',
  async (compiler) => {
    const project = await Project.start(
      FILES,
      ['-O2', '-g', '-fcolor-diagnostics', '-MD', '-MF', 'main.d', '-MT', 'main'],
      { compiler, kind: Launcher },
    );
    const dependencies = project.read('main.d');
    expect((await project.edit('main.cpp', '100', '101')).result.frontEnd).toBe('full');
    rmSync(join(project.twins.subject.setting.folder, 'main.d'));
    expect((await project.edit('main.cpp', '101', '102')).result.frontEnd).toBe('short');
    expect(project.read('main.d')).toBe(dependencies);
    const warned = await project.edit('main.cpp', 'std::move(x)', 'divide(x) + divide(2L) + x / (FIRST - 1)');
    expect(warned.result.frontEndReason).toContain('in colour');
    const { result, diagnostics } = await project.edit('main.cpp', '102', '103');
    expect(result.frontEnd).toBe('preamble');
    expect(diagnostics).toContain('In file included from main.cpp:4:');
    await project.stop();
  },
);

test('the server renews the preamble of a file that is worked on, ahead of its next edit', async () => {
  const project = await Project.start(FILES, ['-O2', '-g'], { kind: ServedLauncher });
  await editUntilPreamble(project);
  let next: Compared | undefined;
  // Nothing shows when the server has finished, so it is given longer each time.
  for (let pause = 500; pause <= 16_000 && next?.result.frontEnd !== 'short'; pause *= 2) {
    const header = await project.save('own.h', `${project.read('own.h')}int unused${pause}();\n`);
    expect(header.result.frontEnd).toBe('full');
    await sleep(pause);
    next = await project.edit('main.cpp', 'FIRST + ', 'FIRST + 1');
  }
  expect(next?.result.frontEnd).toBe('short');
  await project.stop();
});

test('a new function that a template in a header finds is more than an edit of bodies', async () => {
  const project = await Project.start(FILES, ['-O2', '-fno-exceptions'], { kind: Launcher });
  await project.edit('main.cpp', '100', '101');

  const { result } = await project.edit('main.cpp', 'int edited', 'int hook(Tag) { return 5; }\nint edited');
  expect(result).toMatchObject({ frontEnd: 'preamble', frontEndReason: 'a declaration changed at line 8' });
  expect(result.rebuilt).toContain('_Z4callI3TagEiT_');
  await project.stop();
});

test('a warning in a header is spelled as without a preamble', async () => {
  const project = await Project.start(
    { ...FILES, 'main.cpp': MAIN.replace('std::move(x)', 'divide(x) + x / (FIRST - 1)') },
    ['-O2'],
    { kind: Launcher },
  );
  await project.edit('main.cpp', '100', '101');
  const { result, diagnostics } = await project.edit('main.cpp', 'divide(x)', 'divide(x) + divide(2L)');
  expect(result.frontEnd).toBe('preamble');
  expect(diagnostics).toContain('In file included from main.cpp:4:\n./own.h:');
  await project.stop();
});

test('warnings that the leading includes draw are given at every edit, on top of a preamble too', async () => {
  const header = `${HEADER}#warning old header\ninline int ignore(int unused) { return 0; }\n`;
  const project = await Project.start({ ...FILES, 'own.h': header }, ['-O2', '-g', '-Wextra'], { kind: Launcher });
  await project.edit('main.cpp', '100', '101');
  for (const [before, after, frontEnd] of [
    ['101;', '102;\n', 'short'],
    ['int edited', 'int added;\nint edited', 'preamble'],
    ['102', 'divide(x)', 'preamble'],
  ]) {
    const { result, diagnostics } = await project.edit('main.cpp', before, after);
    expect(result.frontEnd).toBe(frontEnd);
    expect(diagnostics).toMatch(/old header[^]*unused parameter 'unused'/);
  }
  await project.stop();
});

test('a header whose effect a precompiled header loses gets no preamble', async () => {
  const project = await Project.start(
    { ...FILES, 'own.h': `${HEADER}#pragma GCC visibility push(hidden)\n` },
    ['-O2'],
    { kind: Launcher },
  );
  await project.edit('main.cpp', '100', '101');
  expect((await project.edit('main.cpp', '101', '102')).result).toMatchObject({
    frontEnd: 'full',
    frontEndReason: 'the leading includes leave #pragma GCC visibility open',
  });
  await project.stop();
});
