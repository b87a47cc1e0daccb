/** The launcher with its resident server, started as users start it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { childrenOf, defuseCommand, readProcess, scratchFolder } from '@defuse/testing';
import { manyFunctions } from '../../../tools/harness/command';
import { CLANG, Sandbox, slowFunction, until, workersOf } from './harness';

const boxes = [];
afterEach(() => boxes.splice(0).forEach((box) => box.defuse(['server', 'stop'])));

function served(files, env = {}) {
  const box = new Sandbox(files, { DEFUSE_SERVER: 'on', TMPDIR: scratchFolder(), ...env });
  boxes.push(box);
  box.server = (action = 'status') => JSON.parse(box.defuse(['server', action, '--json']).stdout);
  box.compile = (name, variables = {}, flags = ['-O2']) => {
    const child = spawn(defuseCommand, [CLANG, ...flags, '-c', name], {
      cwd: box.folder,
      env: { ...box.env, ...variables },
    });
    let stderr = '';
    child.stderr.on('data', (chunk) => (stderr += chunk));
    return { child, ended: once(child, 'close').then(([status, signal]) => [status ?? signal, stderr]) };
  };
  return box;
}

const DONE = [0, ''];
const isGone = (pid) => readProcess(pid, 'cmdline') === '';
const below = (pid) => childrenOf(pid).flatMap((child) => [child, ...below(child)]);
const untilWorking = (pid) => until(() => workersOf(pid).some(({ cpuSeconds }) => cpuSeconds > 0.3), 'a busy worker');

test("many launchers start one server, which holds nobody's pipe and gives the bytes of no server", async () => {
  const names = [0, 1, 2, 3, 4, 5].map((index) => `f${index}.c`);
  const box = served(Object.fromEntries(names.map((name, index) => [name, manyFunctions(4, index)])));
  expect(box.server()).toEqual({ running: false });
  // Each ends only when its pipes are closed.
  for (const expected of [{ hits: 0 }, { hits: 6 }]) {
    expect(await Promise.all(names.map((name) => box.compile(name).ended))).toEqual(names.map(() => DONE));
    expect(box.server()).toMatchObject({ running: true, requests: 6 + expected.hits, ...expected });
  }
  expect(box.read('f3.o')).toEqual(box.cleanBuild('f3.c'));
  const { pid, socket } = box.server();
  expect(statSync(dirname(socket)).mode & 0o777).toBe(0o700);
  expect(box.defuse(['doctor', '--cc', CLANG]).stdout).toMatch(new RegExp(`ok +server +process ${pid} answers`));
  expect([box.server('stop'), isGone(pid)]).toEqual([{ running: false }, true]);
});

test('links, preprocessing and probes never reach it', () => {
  const box = served({ 'conftest.c': 'int main(void) { return 0; }\n', 'b/meson-private/tmp1/testfile.c': 'int a;' });
  box.server('start');
  const script = `for rest in --version '-E conftest.c' 'conftest.c -o conftest' "-c $PWD/b/meson-private/tmp1/testfile.c"; do "$0" ${CLANG} $rest || exit; done; ./conftest`;
  box.exec('sh', '-c', script, defuseCommand);
  expect(box.server()).toMatchObject({ requests: 0 });
});

test('a terminal gets colour, and a pipe none', () => {
  const box = served({ 'a.c': 'int f(void) { return; }\n' }, { TERM: 'xterm' });
  const command = `${defuseCommand} ${CLANG} -Wno-error=return-mismatch -c a.c`;
  expect(box.exec('script', '-qec', command, '/dev/null')).toContain('\x1b[0;1;35mwarning');
  expect(box.exec('sh', '-c', `${command} 2>&1`)).toContain(': warning: ');
  expect(box.server()).toMatchObject({ requests: 2 });
});

test.each(['SIGKILL', 'SIGSTOP', 'SIGTERM'])('after %s to the server, the build still ends well', async (signal) => {
  const box = served({ 'a.c': slowFunction('f', 150), 'b.c': 'int g;' });
  const { pid } = box.server('start');
  const { ended } = box.compile('a.c');
  await untilWorking(pid);
  const workers = workersOf(pid);
  process.kill(pid, signal);
  expect(await ended).toEqual(DONE);
  expect(box.exec('llvm-nm-19', 'a.o')).toContain('T f');
  await until(() => isGone(pid) && !workers.some(({ isAlive }) => isAlive()), 'the end of the server');
  expect(await box.compile('b.c').ended).toEqual(DONE);
  expect(box.server()).toMatchObject({ running: true, requests: 1 });
});

test('a slow file holds up no hit, and Ctrl-C cancels its work', async () => {
  const box = served({ 'slow.c': slowFunction('f'), 'b.c': 'int g;' });
  await box.compile('b.c').ended;
  const { pid } = box.server();
  const slow = box.compile('slow.c');
  await untilWorking(pid);
  expect([await box.compile('b.c').ended, slow.child.exitCode]).toEqual([DONE, null]);
  const workers = workersOf(pid);
  slow.child.kill('SIGINT');
  expect(await slow.ended).toEqual(['SIGINT', '']);
  await until(() => workers.some(({ isAlive }) => !isAlive()), 'the end of the worker');
  expect([box.has('slow.o'), readdirSync(box.env.TMPDIR), box.server()]).toMatchObject([false, [], { pid, active: 0 }]);
});

test.each(['on', 'off'])(
  'with the server %s, a signal leaves no compiler and no temporary file',
  async (DEFUSE_SERVER) => {
    const box = served({ 'a.c': slowFunction('f') }, { DEFUSE_SERVER, DEFUSE_SPLIT: 'never' });
    if (DEFUSE_SERVER === 'on') box.server('start');
    const { child, ended } = box.compile('a.c');
    const compilers = () => below(child.pid).filter((pid) => readProcess(pid, 'cmdline').includes('-emit-obj'));
    await until(() => compilers().length > 0, 'the compiler');
    const [compiler] = compilers();
    child.kill('SIGTERM');
    expect(await ended).toEqual(['SIGTERM', '']);
    await until(() => isGone(compiler) && readdirSync(box.env.TMPDIR).length === 0, 'the tidying');
  },
);

test.each(['on', 'off'])('with the server %s, a suspended build stalls nobody', async (DEFUSE_SERVER) => {
  const box = served(
    { 'a.c': slowFunction('f', 150), 'b.c': 'int g(void) { return 1; }' },
    { DEFUSE_SERVER, DEFUSE_JOBS: '1' },
  );
  const server = DEFUSE_SERVER === 'on' && box.server('start').pid;
  const { child, ended } = box.compile('a.c');
  await untilWorking(server || child.pid);
  const stopped = [child.pid, ...below(child.pid)];
  for (const pid of stopped) process.kill(pid, 'SIGSTOP');
  const other = await box.compile('b.c').ended;
  for (const pid of stopped) process.kill(pid, 'SIGCONT');
  expect([other, await ended]).toEqual([DONE, DONE]);
});

const canUnshare = new Sandbox().tryExec('unshare', ['-rm', 'true']).status === 0;
if (!canUnshare) console.warn('this machine allows no mount namespace, so that test is skipped');
(canUnshare ? test : test.skip)('a client that sees other files is served from those', async () => {
  const box = served({ 'a.c': '#include "seen/n.h"\n', 'seen/n.h': 'int outside;', 'other/n.h': 'int inside;' });
  await box.compile('a.c').ended;
  const script = `mount --bind other seen && "$0" ${CLANG} -O2 -c a.c; "$0" server stop`;
  box.exec('unshare', '-rm', 'sh', '-c', script, defuseCommand);
  expect([box.exec('llvm-nm-19', '-j', 'a.o'), box.server().requests]).toEqual(['inside\n', 1]);
});

test('it leaves when it is idle, and gives memory back down to its cap', async () => {
  const box = served({ 'a.c': manyFunctions(60) }, { DEFUSE_SERVER_IDLE: '8', DEFUSE_SERVER_MEMORY: '130M' });
  expect(await box.compile('a.c').ended).toEqual(DONE);
  let status;
  await until(() => !((status = box.server()).memory > 130e6), 'less memory');
  expect(status).toMatchObject({ running: true, workers: 0, maxMemory: 130e6 });
  await until(() => isGone(status.pid), 'the end of the server');
});

test('after Ninja, build and watch redo nothing and leave Ninja clean', async () => {
  const box = served({
    'CMakeLists.txt': 'cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(p a.c b.c)\n',
    'a.c': manyFunctions(3),
    'b.c': '#include <stdio.h>\nint g;',
  });
  const settings = [`C_COMPILER=${CLANG}`, `C_COMPILER_LAUNCHER=${defuseCommand}`, 'EXPORT_COMPILE_COMMANDS=ON'];
  box.exec('cmake', '-B', 'build', '-G', 'Ninja', ...settings.map((setting) => `-DCMAKE_${setting}`));
  box.exec('ninja', '-C', 'build');
  const watcher = box.start(['watch', '-p', 'build', '--json']);
  expect([await watcher.next(), await watcher.next()]).toMatchObject([{ cached: true }, { cached: true }]);
  expect(box.defuse(['build', '-p', 'build', '--json']).stdout.match(/"cached":true/g)).toHaveLength(2);
  expect(box.exec('ninja', '-C', 'build')).toContain('no work to do');
});
