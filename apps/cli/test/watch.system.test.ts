import { renameSync, rmSync } from 'node:fs';
import { childrenOf, defuseCommand, readProcess } from '@defuse/testing';
import { CLANG, Sandbox, slowFunction, until, workersOf } from './harness';

const source = (value) =>
  `#include <stdio.h>\n#include <h.h>\nint other(void) { return 5; }\nint main(void) { printf("%d\\n", N + ${value}); }\n`;
const WATCH = ['watch', 'a.c', '-o', 'a.o', '--cc', CLANG, '--json'];
const FLAGS = ['-O2', '-Ifirst', '-Iinclude'];

async function watching(files = {}, args = []) {
  const box = new Sandbox({ 'a.c': source(1), 'include/h.h': '#define N 10\n', ...files });
  const watcher = box.start([...WATCH, ...args, '--', ...FLAGS]);
  return { box, watcher, first: await watcher.next() };
}

test('it follows saves, headers, errors and deletions', async () => {
  const { box, watcher, first } = await watching();
  const prints = async (expected) => {
    const result = await watcher.next(({ ok }) => ok);
    expect(box.output(CLANG, 'a.o')).toBe(`${expected}\n`);
    return result;
  };
  const save = (name, text) => {
    box.write({ 'swap~': text });
    renameSync(box.path('swap~'), box.path(name));
  };
  expect(first).toMatchObject({ ok: true, rebuilt: ['main', 'other'] });

  for (const value of [2, 3]) {
    save('a.c', source(value));
    expect(await prints(10 + value)).toMatchObject({ rebuilt: ['main'] });
  }
  save('include/h.h', '#define N 20\n');
  await prints(23);

  const good = box.read('a.o');
  save('a.c', source('missing'));
  expect(await watcher.next()).toMatchObject({ ok: false, error: expect.stringMatching(/^a\.c:4:\d+: error: /) });
  await until(() => watcher.stderr.includes("undeclared identifier 'missing'"), 'the diagnostics');
  rmSync(box.path('a.c'));
  expect(await watcher.next()).toMatchObject({ ok: false, error: expect.stringContaining("cannot read 'a.c'") });
  expect(box.read('a.o')).toEqual(good);
  save('a.c', source(4));
  await prints(24);

  rmSync(box.path('include'), { recursive: true });
  expect(await watcher.next()).toMatchObject({ ok: false, error: expect.stringContaining("'h.h' file not found") });
  box.write({ 'new/h.h': '#define N 30\n' });
  renameSync(box.path('new'), box.path('include'));
  await prints(34);

  box.write({ 'new/h.h': '#define N 40\n' });
  renameSync(box.path('new'), box.path('first'));
  await prints(44);
  expect(box.read('a.o')).toEqual(box.cleanBuild('a.c', FLAGS));
});

test('a burst of saves ends on the newest', async () => {
  const { box, watcher } = await watching();
  for (let value = 100; value <= 140; value++) {
    box.write({ 'a.c': source(value) });
    await new Promise((settle) => setTimeout(settle, value % 7 === 0 ? 90 : value % 4));
  }
  const newest = box.cleanBuild('a.c', FLAGS);
  await watcher.next(({ ok }) => ok && box.read('a.o').equals(newest));
  expect(box.output(CLANG, 'a.o')).toBe('150\n');
});

test('a newer save cancels the build under way', async () => {
  const { box, watcher } = await watching();
  box.write({ 'a.c': source(1) + slowFunction('slow') });
  await until(
    () => workersOf(watcher.child.pid).some(({ cpuSeconds }) => cpuSeconds > 1),
    'the slow function to be under way',
  );
  box.write({ 'a.c': source(7) });
  expect(await watcher.next()).toMatchObject({ ok: true, functions: 2, rebuilt: ['main'] });
  expect(box.output(CLANG, 'a.o')).toBe('17\n');
});

test('--exec runs after good builds only, and Ctrl-C ends everything', async () => {
  const { box, watcher } = await watching({}, ['--exec', `${CLANG} a.o -o program && ./program >> log`]);
  await until(() => box.has('log') && box.read('log').length > 0, 'the first run');
  box.write({ 'a.c': 'broken' });
  await watcher.next(({ ok }) => !ok);
  box.write({ 'a.c': source(2) });
  await until(() => box.read('log').includes('12'), 'the second run');
  expect(box.read('log').toString()).toBe('11\n12\n');
  const workers = workersOf(watcher.child.pid);
  expect(workers).not.toEqual([]);
  watcher.child.kill('SIGINT');
  expect(await watcher.ended).toBe(0);
  expect(watcher.stderr).not.toMatch(/\n\s+at /);
  await until(() => workers.every(({ isAlive }) => !isAlive()), 'the workers to end');
});

test('nothing outlives a watcher that is killed', async () => {
  const { watcher } = await watching();
  const isCompiler = (pid) => readProcess(pid, 'cmdline').includes('-cc1');
  await until(() => childrenOf(watcher.child.pid).filter(isCompiler).length >= 2, 'compilers to stand by');
  await new Promise((settle) => setTimeout(settle, 1000));
  const children = childrenOf(watcher.child.pid);
  watcher.child.kill('SIGKILL');
  await until(() => children.every((pid) => readProcess(pid, 'cmdline') === ''), 'its children to end');
});

test('a terminal shows a progress bar for long work, then one line', () => {
  const functions = Array.from({ length: 1001 }, (_, n) => `int f${n}(int x) { return x * ${n}; }\n`);
  const box = new Sandbox({ 'a.c': functions.join('') }, { TERM: 'xterm' });
  const shown = box.exec(
    'script',
    '-qec',
    `${process.execPath} ${defuseCommand} build a.c --cc ${CLANG} -- -O2`,
    '/dev/null',
  );
  expect(shown).toMatch(/[█░]{24} [\d,]+\/[\d,]+ a\.c/);
  expect(shown).toMatch(/a\.c: 1,001 of 1,001 functions rebuilt in [\d.]+ m?s.*\r\n$/);
});

test('a compiler that does not exist ends the watch', () => {
  const ran = new Sandbox({ 'a.c': '' }).defuse(['watch', 'a.c', '--cc', 'no-such-compiler']);
  expect(ran).toMatchObject({ status: 1, stderr: "defuse: error: the compiler 'no-such-compiler' was not found\n" });
});
