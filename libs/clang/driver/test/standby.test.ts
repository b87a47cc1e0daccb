import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { childrenOf, readProcess, removeScratchFolders, scratchFolder } from '@defuse/testing';
import { findExecutables } from '@defuse/sys';
import { Standby } from '../src';

const [program] = findExecutables('clang-19', process.env, '.');
const TOOLCHAIN = { program, identity: 'one' };
const waiting = () => childrenOf(process.pid).filter((pid) => readProcess(pid, 'cmdline').includes('-cc1\0@'));

let standby, cwd;
beforeEach(async () => {
  standby = new Standby(process.env);
  cwd = join(scratchFolder(), 'project');
  mkdirSync(cwd);
  standby.expect(TOOLCHAIN, cwd);
  await standby.fill(new AbortController().signal);
});
afterEach(() => standby.clear());
afterAll(removeScratchFolders);

async function preprocess(...args) {
  const { stdout } = await standby.run(program, ['-cc1', '-E', '-P', ...args], { cwd });
  return stdout.toString().trim();
}

test('a compiler that waited gets its arguments as they are', async () => {
  const before = waiting();
  writeFileSync(join(cwd, 'é a.c'), 'TEXT');
  const text = String.raw`"a \"b\" \\ 'c' #d @e $f é"`;
  expect(await preprocess(`-DTEXT=${text}`, 'é a.c')).toBe(text);
  expect(before.filter((pid) => !waiting().includes(pid))).toHaveLength(1);
});

test('arguments that a response file cannot hold go to a new process', () => {
  for (const argument of ['', '-DA=\n', 'x'.repeat(100_000)])
    expect(standby.take(program, ['-cc1', argument], cwd)).toBeUndefined();
});

test('a folder that was replaced is read anew', async () => {
  writeFileSync(join(cwd, 'a.c'), 'old');
  renameSync(cwd, `${cwd}.old`);
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'a.c'), 'new');
  standby.expect(TOOLCHAIN, cwd);
  expect(await preprocess('a.c')).toBe('new');
});

test('a compiler that was replaced is started anew', () => {
  standby.expect({ program, identity: 'two' }, cwd);
  expect(standby.take(program, ['-cc1', '-E'], cwd)).toBeUndefined();
});

test('the death of those that wait loses no compile', async () => {
  for (const pid of waiting()) process.kill(pid, 'SIGKILL');
  await new Promise((settle) => setTimeout(settle, 200));
  writeFileSync(join(cwd, 'a.c'), 'text');
  expect(await preprocess('a.c')).toBe('text');
});
