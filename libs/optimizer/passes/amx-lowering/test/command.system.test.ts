import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defuseCommand, type Ran, removeScratchFolders, run, scratchFolder, workspaceRoot } from '@defuse/testing';
import { allRight, amxFlags, compareWithPlainC } from './native';

afterAll(removeScratchFolders);

const environment = { ...process.env, DEFUSE_CACHE_DIR: scratchFolder() };

function launch(release: number, args: readonly string[], split = 'auto'): Ran {
  const env = { ...environment, DEFUSE_PASSES: 'amx-lower', DEFUSE_SPLIT: split };
  return run('node', [defuseCommand, `clang-${release}`, ...args], { env });
}

test.each([
  [19, '-O0', 'auto'],
  [19, '-O2 -g', 'always'],
  [14, '-O1', 'always'],
  [22, '-O3 -fPIC', 'auto'],
  [19, '-Os', 'never'],
])('the launcher with clang %i at %s, split %s, gives objects that agree with plain C', (release, level, split) => {
  const compile = (source: string, object: string): void =>
    expect(
      launch(release, [...level.split(' '), ...amxFlags(release), '-c', source, '-o', object], split),
    ).toMatchObject({
      status: 0,
      stderr: '',
    });
  expect(compareWithPlainC(compile, release, 40)).toBe(allRight(40));
});

test('a tile operation that has no lowering leaves no object', () => {
  const folder = scratchFolder();
  const [source, object] = [join(folder, 'fp8.c'), join(folder, 'fp8.o')];
  writeFileSync(source, '#include <immintrin.h>\nvoid kernel(void) { _tile_zero(0); _tile_dpbf8ps(0, 1, 2); }\n');
  const { status, stderr } = launch(22, ['-O2', '-mamx-fp8', '-c', source, '-o', object]);
  expect(stderr).toMatch(/kernel.*llvm\.x86\.tdpbf8ps/);
  expect(status).toBe(1);
  expect(existsSync(object)).toBe(false);
});

test.each([
  ['int8', 128, 64],
  ['bf16', 100, 38],
])('the %s example runs under watch, and again after an edit', async (name, size, editedSize) => {
  const folder = scratchFolder();
  const text = readFileSync(join(workspaceRoot, 'examples/amx', `${name}.c`), 'utf8');
  writeFileSync(join(folder, 'example.c'), text);
  const options = ['--cc', 'clang-19', '--passes', 'amx-lower', '--exec', 'clang-19 example.o -o example && ./example'];
  const args = [defuseCommand, 'watch', 'example.c', '-o', 'example.o', ...options, '--', '-O2', ...amxFlags(14)];
  const watcher = spawn('node', args, {
    cwd: folder,
    env: environment,
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: 100_000,
  });
  const exited = once(watcher, 'exit');
  const wanted = [size, editedSize].map((side) => `${name} ${side} x ${side}: 0 wrong`);
  const reports: string[] = [];
  for await (const chunk of watcher.stdout) {
    const report = /\w+ \d+ x \d+: \d+ wrong/.exec(String(chunk));
    if (!report) continue;
    if (reports.push(report[0]) === 2) break;
    writeFileSync(join(folder, 'example.c'), text.replace(`SIZE ${size}`, `SIZE ${editedSize}`));
  }
  watcher.kill();
  await exited;
  expect(reports).toEqual(wanted);
});
