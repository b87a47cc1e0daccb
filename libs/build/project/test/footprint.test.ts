import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createRequest, Services } from '@defuse/compile';
import { memoryStore } from '@defuse/store';
import { defuseCommand, removeScratchFolders, scratchFolder } from '@defuse/testing';
import { footprintOf, resolveProject } from '../src';

afterAll(removeScratchFolders);

const services = new Services({
  env: process.env,
  store: memoryStore(),
  warn: () => undefined,
  installation: dirname(defuseCommand),
});

async function trace(cwd, files, flags = []) {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const request = createRequest({ cwd, env: process.env });
  const options = { cwd, files: ['a.c'], cc: 'clang-19', flags: ['-Iinclude', ...flags] };
  const { targets } = await resolveProject(options, services.scopeFor(request).inputs);
  return footprintOf(targets[0], request, services);
}

function checkout() {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, 'include'));
  return cwd;
}

const FILES = { 'a.c': '#include "a.h"\nint a = A;\n', 'include/a.h': '#define A 1\n' };

test('it lists what is read and written, under an identity that follows contents and flags but not the folder', async () => {
  const cwd = checkout();
  const first = await trace(cwd, FILES, ['-MD']);
  expect(first).toEqual({
    reads: [`${cwd}/a.c`, `${cwd}/include/a.h`],
    writes: [`${cwd}/a.o`, `${cwd}/a.d`],
    awaits: [],
    identity: expect.any(String),
  });
  expect((await trace(checkout(), FILES, ['-MD'])).identity).toBe(first.identity);
  const others = [await trace(cwd, {}, ['-MD', '-O2']), await trace(cwd, { 'include/a.h': '#define A 2\n' }, ['-MD'])];
  expect(new Set([first, ...others].map(({ identity }) => identity)).size).toBe(3);
});

test('a new header that hides the old one is seen', async () => {
  const cwd = checkout();
  await trace(cwd, FILES);
  expect((await trace(cwd, { 'a.h': '#define A 3\n' })).reads).toEqual([`${cwd}/a.c`, `${cwd}/a.h`]);
});

test('a header that is yet to be generated, and the clock, leave no identity', async () => {
  const cwd = checkout();
  const waiting = await trace(cwd, { 'a.c': FILES['a.c'] });
  expect([waiting.identity, waiting.awaits]).toEqual([undefined, expect.arrayContaining([`${cwd}/include`])]);
  expect((await trace(cwd, { 'a.c': 'char when[] = __TIME__;\n' })).identity).toBeUndefined();
});
