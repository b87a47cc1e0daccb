import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { defuseCommand, runOk, scratchFolder, workspaceRoot } from '@defuse/testing';
import { bytecodePath, compileChunk } from '../src/bytecode';
import { CLANG, Sandbox } from './harness';

const dist = dirname(defuseCommand);

test('V8 takes the bytecode of every chunk', () => {
  const chunks = readdirSync(dirname(bytecodePath(dist, 'cli.js'))).map((name) => name.replace(/\.bin$/, ''));
  expect(chunks).toContain('cli.js');
  const isRejected = (chunk) =>
    compileChunk(join(dist, chunk), readFileSync(bytecodePath(dist, chunk))).cachedDataRejected;
  expect(chunks.filter(isRejected)).toEqual([]);
});

test('the command runs where its bytecode is refused, or there is none for this Node', () => {
  const box = new Sandbox({ 'a.c': 'int f(void) { return 1; }\n' }, { DEFUSE_SPLIT: 'never' });
  const copy = scratchFolder();
  cpSync(dist, copy, { recursive: true });
  symlinkSync(join(workspaceRoot, 'node_modules'), join(copy, 'node_modules'));
  const compile = (...options) =>
    runOk(process.execPath, [...options, join(copy, 'defuse.js'), CLANG, '-c', 'a.c'], {
      cwd: box.folder,
      env: box.env,
    });
  compile('--no-opt');
  const object = box.read('a.o');
  rmSync(box.path('a.o'));
  rmSync(join(copy, 'bytecode'), { recursive: true });
  compile();
  expect(box.read('a.o')).toEqual(object);
});
