import { cpSync, readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { defuseCommand } from '@defuse/testing';
import { CLANG, Sandbox, until } from './harness';

const config = (more) => JSON.stringify({ cc: CLANG, flags: ['-O1', '-Werror'], files: ['src/*'], ...more });
const executable = (more = {}) => config({ link: { type: 'executable', output: 'build/app', ...more } });
const printing = (declarations, value) =>
  `#include <stdio.h>\n${declarations}\nint main(int n, char **words) { printf("%d%s\\n", ${value}, n > 1 ? words[1] : ""); }\n`;
const sandbox = (files) => new Sandbox(files, { DEFUSE_SPLIT: 'auto' });

/** What `build` says of each link. */
function links(box, folder = '.', ...args) {
  const ran = box.defuse(['build', ...args], {}, { cwd: box.path(folder) });
  const lines = [...(ran.stdout + ran.stderr).matchAll(/^(.*): (linked|up to date|the link failed)/gm)];
  return { ...ran, said: lines.map(([, output, what]) => `${output} ${what}`) };
}

test('a link has exactly the current objects, runs only after a change, and leaves the last good program', () => {
  const box = sandbox({
    'defuse.config.json': executable(),
    'src/main.c': printing('__attribute__((weak)) int value(void) { return 1; }', 'value()'),
    'src/strong.c': 'int value(void) { return 2; }\n',
    'src/taken.c': 'int taken;\n',
    'build/src/foreign.o': 'not ours',
  });
  const first = links(box, '.', '--json');
  expect(first.stdout.trim().split('\n')).toHaveLength(3);
  expect([first.said, box.exec('build/app')]).toEqual([['build/app linked'], '2\n']);
  box.edit('src/strong.c', '\n', ' // no code\n');
  expect(links(box).said).toEqual(['build/app up to date']);

  for (const name of ['src/strong.c', 'src/taken.c']) rmSync(box.path(name));
  box.write({ 'build/src/taken.o': 'no longer ours' });
  expect([links(box).said, box.exec('build/app')]).toEqual([['build/app linked'], '1\n']);
  expect(readdirSync(box.path('build/src'))).toEqual(['foreign.o', 'main.o', 'taken.o']);
  rmSync(box.path('build/app'));
  expect(links(box).said).toEqual(['build/app linked']);

  box.write({ 'src/main.c': printing('int gone(void);', 'gone()') });
  expect(links(box)).toMatchObject({ status: 1, stderr: expect.stringMatching(/undefined reference to .gone/) });
  box.write({ 'src/main.c': 'broken' });
  expect(links(box)).toMatchObject({ status: 1, said: [] });
  expect(box.exec('build/app')).toBe('1\n');
  expect(readdirSync(box.path('build')).filter((name) => name[0] !== '.')).toEqual(['app', 'src']);
});

test.each([
  [CLANG, []],
  [CLANG, ['-fuse-ld=lld']],
  ['gcc', []],
])('libraries and linker scripts are inputs of a link by %s %j', (cc, flags) => {
  const box = sandbox({
    'defuse.config.json': executable({ flags: [...flags, '-Lfirst', '-Lsecond', '-lvalue'] }),
    'src/main.c': printing('int value(void);', 'value()'),
    'second/libvalue.a': 'INPUT(one.o)',
    'one.c': 'int value(void) { return 1; }',
    'two.c': 'int value(void) { return 2; }',
  });
  box.exec(CLANG, '-c', 'one.c', 'two.c');
  const build = () => [...links(box, '.', '--cc', cc).said, box.exec('build/app')];
  expect(build()).toEqual(['build/app linked', '1\n']);
  expect(build()).toEqual(['build/app up to date', '1\n']);
  box.write({ 'second/libvalue.a': 'INPUT(two.o)' });
  expect(build()).toEqual(['build/app linked', '2\n']);
  box.write({ 'first/libvalue.a': 'INPUT(one.o)' });
  expect(build()).toEqual(['build/app linked', '1\n']);
});

const library = (type, uses = [], flags = []) => config({ link: { type, flags }, uses, publicIncludes: ['include'] });
const WORKSPACE = {
  'app/defuse.config.json': config({
    link: { type: 'executable' },
    uses: ['../libs/base', '../libs/a, b', '../libs/top'],
  }),
  'app/src/main.c': printing('#include "top.h"\n#include "limit.h"\nint twice(int);', 'top(LIMIT) + twice(0)'),
  'libs/top/defuse.config.json': library('static', ['../base']),
  'libs/top/include/top.h': 'int top(int);\n',
  'libs/top/src/top.c': '#include "base.h"\nint top(int x) { return root(x) + 100; }\n',
  'libs/a, b/defuse.config.json': library('shared', ['../base']),
  'libs/a, b/src/twice.c': 'extern int calls;\nint twice(int x) { return 2 * x + calls * x; }\n',
  'libs/base/defuse.config.json': library('static', ['../headers'], ['-lm']),
  'libs/base/include/base.h': 'int root(int);\n',
  'libs/base/src/calls.c': 'int calls;\n',
  'libs/base/src/root.cpp': 'extern "C" { double cbrt(double); int root(int x) { return *new int(cbrt(x) + 0.5); } }\n',
  'libs/headers/defuse.config.json': '{ "publicIncludes": ["."] }',
  'libs/headers/limit.h': '#define LIMIT 27\n',
};

test('a C program gets the headers, libraries, flags and C++ runtime of all that it uses, and runs when moved', () => {
  const box = sandbox(WORKSPACE);
  const outputs = [
    '../libs/base/build/libbase.a',
    '../libs/top/build/libtop.a',
    '../libs/a, b/build/liba, b.so',
    'build/app',
  ];
  expect(links(box, 'app')).toMatchObject({ stderr: '', said: outputs.map((output) => `${output} linked`) });
  expect(links(box, 'app').said).toEqual(outputs.map((output) => `${output} up to date`));
  box.edit('libs/top/src/top.c', '100', '200');
  expect(links(box, 'app', '--skip-uses').said).toEqual(['build/app up to date']);
  expect(links(box, 'app').said.filter((line) => line.endsWith('linked'))).toEqual([
    `${outputs[1]} linked`,
    'build/app linked',
  ]);
  const moved = sandbox({});
  cpSync(box.folder, moved.folder, { recursive: true });
  rmSync(box.path('libs'), { recursive: true });
  expect(moved.exec('app/build/app')).toBe('203\n');
});

test.each([
  [
    'libs/base',
    library('static', ['../top']),
    /top\/defuse.config.json:1:\d+: uses .*closes a cycle: \.\.\/libs\/base → \.\.\/libs\/top → \.\.\/libs\/base/,
  ],
  [
    'libs/base',
    library('static', ['../nowhere']),
    /base\/defuse.config.json:1:\d+: uses '..\/nowhere', which is no folder/,
  ],
  ['libs/base', library('static', ['include']), /uses 'include', which has no defuse.config/],
  ['libs/base', executable(), /app\/defuse.config.json:1:\d+: uses '..\/libs\/base', which makes an executable/],
  ['libs/base', config({}), /which makes no library/],
  ['app', config({ link: { type: 'dynamic' } }), /link: 'type' must be 'executable', 'static' or 'shared'/],
  ['app', executable({ output: 'src/main.c' }), /would overwrite another file of the build/],
])('a fault in %s is refused: %s', (folder, text, message) => {
  const ran = links(sandbox({ ...WORKSPACE, [`${folder}/defuse.config.json`]: text }), 'app');
  expect(ran).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(message) });
});

test('build() gives one result for each input, tells of the link, and rejects where it fails', () => {
  const box = sandbox({ 'defuse.config.json': executable(), 'src/main.c': printing('int gone(void);', 'VALUE') });
  const script = `const { build } = require(${JSON.stringify(join(dirname(defuseCommand), 'index.js'))});
    const onLink = ({ ok }) => console.log('link', ok);
    build({ flags: ['-DVALUE=1'], onLink }).then((results) => console.log(results.map(({ input }) => input).join()))
      .then(() => build({ flags: ['-DVALUE=gone()'], onLink })).catch(({ message }) => console.log(message));`;
  expect(box.exec(process.execPath, '-e', script)).toMatch(
    /^link true\nsrc\/main.c\nlink false\ncannot link .*\n[^]*gone/,
  );
});

test('watch --run restarts the program after each good link, and after nothing else', async () => {
  const box = sandbox({
    'defuse.config.json': config({ link: { type: 'executable' }, uses: ['lib'] }),
    'src/main.c': `#include <stdio.h>\n#include <unistd.h>\nint value(void);
      int main(int n, char **words) { printf("run %d %s %d\\n", value(), words[1], getpid()); fflush(stdout); pause(); }\n`,
    'lib/defuse.config.json': library('shared'),
    'lib/src/weak.c': '__attribute__((weak)) int value(void) { return 1; }\n',
  });
  const watcher = box.start(['watch', '--json', '--run', '--arg', 'a b']);
  const runs = () => [...watcher.stderr.matchAll(/^run (\d+) a b (\d+)$/gm)];
  const isAlive = ([, , pid]) => statSync(`/proc/${pid}`, { throwIfNoEntry: false }) !== undefined;
  try {
    await until(() => runs().length === 1, 'the first run');
    box.write({ 'lib/src/strong.c': 'int value(void) { return 2; }\n' });
    await until(() => runs().length === 2, 'the second run');
    watcher.taken = watcher.results.length;
    box.edit('src/main.c', 'pause();', 'pause(); /* no code */');
    await watcher.next(({ input }) => input === 'src/main.c');
    box.write({ 'src/twin.c': 'int main(void) { return 0; }\n' });
    await until(() => watcher.stderr.includes('the link failed'), 'the failure');
    expect(runs().map(isAlive)).toEqual([false, true]);
    rmSync(box.path('lib/src/strong.c'));
    await until(() => !box.has('lib/build/src/strong.o'), 'the object to go');
    rmSync(box.path('src/twin.c'));
    await until(() => runs().length === 3, 'the third run');
    expect(runs().map(([, value]) => value)).toEqual(['1', '2', '1']);
  } finally {
    watcher.child.kill('SIGTERM');
  }
  expect([await watcher.ended, runs().filter(isAlive)]).toEqual([0, []]);
});

test('--run without an executable is refused', () => {
  const ran = sandbox({ 'a.c': '' }).defuse(['watch', 'a.c', '--run']);
  expect(ran).toMatchObject({ status: 1, stderr: expect.stringContaining('--run needs a configuration') });
});
