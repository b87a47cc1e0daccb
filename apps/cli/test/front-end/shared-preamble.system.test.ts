import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { removeScratchFolders, run, scratchFolder } from '@defuse/testing';
import { Launcher, ServedLauncher } from '../../../../tools/edits/builders';

afterAll(removeScratchFolders);

const HEADER = `#pragma once
void note(const char *, int);
template <class T> int narrow(T x) { char c = 1000 * sizeof(x); return c; }
inline int base() { return 1; }
`;
const sourceOf = (name: string, comment = ''): string =>
  `${comment}#include "own.h"\nint ${name}() {\n  return base() + 10;\n}\nvoid ${name}Notes() {\n  note(__FILE__, __LINE__);\n}\n`;

function projectOf(header: string, flags: string[], kind = Launcher) {
  const folder = scratchFolder();
  const variables = { DEFUSE_CACHE_DIR: scratchFolder(), DEFUSE_SPLIT: 'always', DEFUSE_JOBS: '1' };
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  write('own.h', header);
  write('a.cpp', sourceOf('a'));
  write('b.cpp', sourceOf('b', '// Another licence,\n// on two lines.\n'));
  const setting = { folder, compiler: 'clang++-19', flags, variables };
  /** Every build is held against the full front end's object and clang's diagnostics. */
  const build = async (source: string, before = '', after = '') => {
    if (before) write(source, readFileSync(join(folder, source), 'utf8').replace(before, after));
    const own = new kind({ ...setting, source });
    const [{ result, diagnostics }, object] = [await own.next(), own.object()];
    const full = new Launcher({ ...setting, source, variables: { ...variables, DEFUSE_FRONT_END: 'full' } });
    await full.next();
    expect(object.equals(full.object())).toBe(true);
    expect(diagnostics).toBe(run('clang++-19', [...flags, '-fsyntax-only', source], { cwd: folder }).stderr);
    return result.frontEnd;
  };
  return { folder, write, build, stop: () => new kind({ ...setting, source: 'a.cpp' }).stop() };
}

test('a file takes the preamble of one that starts alike, from its first edit on', async () => {
  const { write, build } = projectOf(HEADER, ['-O2', '-g', '-Wall']);
  expect([await build('a.cpp'), await build('b.cpp'), await build('a.cpp', '10', '11')]).toEqual(Array(3).fill('full'));
  expect(await build('b.cpp', '10', '11')).toBe('preamble');
  expect(await build('b.cpp', '11;', '12;\n')).toBe('short');
  // The warning says through which file the header was included.
  await build('b.cpp', '12', 'narrow(1)');
  expect(await build('b.cpp', 'int b()', 'long b()')).toBe('preamble');
  expect(await build('b.cpp', 'long b()', 'short b()')).toBe('preamble');
  write('own.h', HEADER.replace('return 1', 'return 2'));
  expect(await build('b.cpp', 'narrow(1)', '13')).toBe('full');
});

test('headers that spell the name of their source are not shared', async () => {
  const { build } = projectOf(`${HEADER}inline const char *origin() { return __BASE_FILE__; }\n`, ['-O1']);
  await build('a.cpp');
  await build('a.cpp', '10', '11');
  expect(await build('b.cpp', '10', '*origin()')).toBe('full');
});

test('the server makes a preamble for the first edit of a file that was saved since its checkout', async () => {
  const { folder, build, stop } = projectOf(HEADER, ['-O2', '-g'], ServedLauncher);
  const later = new Date(Date.now() + 120_000);
  utimesSync(join(folder, 'a.cpp'), later, later);
  try {
    await build('a.cpp');
    // Only the preamble of the first file can serve the first build of another.
    let way = 'full';
    for (let count = 0; way === 'full' && count < 40; count++) {
      await delay(250);
      writeFileSync(join(folder, `c${count}.cpp`), sourceOf('c'));
      way = (await build(`c${count}.cpp`)) as string;
    }
    expect(await build('a.cpp', '10', '11')).toBe('short');
  } finally {
    await stop();
  }
});
