/** The package as users get it: installed outside the checkout, from a tarball and from a git URL. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { packedPackage, removeScratchFolders, runOk, scratchFolder, workspaceRoot } from '@defuse/testing';

afterAll(removeScratchFolders);

const env = { ...process.env, DEFUSE_SPLIT: 'always' };

function install(specifier) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'package.json'), '{ "private": true }');
  runOk('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', specifier], { cwd });
  copyFileSync(join(workspaceRoot, 'examples/tour/words.c'), join(cwd, 'words.c'));
  return { cwd, env: { ...env, DEFUSE_CACHE_DIR: join(cwd, 'cache') } };
}

async function expectWatchRebuildsOneFunction(options) {
  const watcher = spawn('node_modules/.bin/defuse', ['watch', 'words.c', '-o', 'words.o', '--', '-O2'], options);
  const lines = createInterface(watcher.stdout)[Symbol.asyncIterator]();
  try {
    expect((await lines.next()).value).toMatch(/^words\.c: \d+ of \d+ functions rebuilt/);
    const source = join(options.cwd, 'words.c');
    writeFileSync(source, readFileSync(source, 'utf8').replace('rank < 2', 'rank < 1'));
    expect((await lines.next()).value).toMatch(/^words\.c: 1 of \d+ functions rebuilt/);
  } finally {
    watcher.kill('SIGINT');
  }
  expect(await once(watcher, 'exit')).toEqual([0, null]);
  runOk('clang-19', ['words.o', '-o', 'words'], options);
  expect(runOk('./words', [], options)).toBe('3 function\n');
}

test('from a tarball, the command watches and the library builds and watches', async () => {
  const options = install(packedPackage());
  await expectWatchRebuildsOneFunction(options);
  const program = `import { appendFileSync } from 'node:fs';
    import { build, watch } from 'defuse-build';
    const options = { files: ['words.c'], flags: ['-O2'] };
    console.log((await build(options))[0].rebuilt);
    const watching = watch(options).subscribe(({ rebuilt }) => {
      if (rebuilt.length === 0) return appendFileSync('words.c', 'int added(void) { return 1; }');
      console.log(rebuilt);
      watching.unsubscribe();
    });`;
  expect(runOk(process.execPath, ['--input-type=module', '-e', program], options)).toBe("[]\n[ 'added' ]\n");
});

test('from a git URL, the package builds itself, with its types', async () => {
  const repository = scratchFolder();
  const files = runOk('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: workspaceRoot,
  }).split('\0');
  for (const file of files.filter((name) => name !== '' && existsSync(join(workspaceRoot, name)))) {
    cpSync(join(workspaceRoot, file), join(repository, file));
  }
  const git = (...args) =>
    runOk('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], { cwd: repository });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'Snapshot');
  const options = install(`git+file://${repository}`);
  await expectWatchRebuildsOneFunction(options);
  const typed = `import { build, definePass, type BuildResult } from 'defuse-build';
    export const results: Promise<BuildResult[]> = build({ files: ['words.c'] });
    // @ts-expect-error A pass needs more than a name.
    definePass({ name: 'incomplete' });`;
  writeFileSync(join(options.cwd, 'typed.ts'), typed);
  runOk(
    join(workspaceRoot, 'node_modules/.bin/tsc'),
    ['--strict', '--noEmit', '--module', 'node20', 'typed.ts'],
    options,
  );
}, 400_000);
