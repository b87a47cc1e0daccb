/**
 * A new workspace with two C libraries and an app. By default it unpacks the package, and links to the Nx that we pin.
 * With DEFUSE_TEST_NX=VERSION it installs that Nx from the registry, and the packed package through `nx add`.
 * DEFUSE_TEST_NX_DAEMON=true runs every command with Nx's daemon.
 */
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { BuildResult } from '@defuse/compile';
import { packedPackage, removeScratchFolders, runOk, scratchFolder, workspaceRoot } from '@defuse/testing';
import { killGroup, start, writeFiles } from '../../../tools/harness/command';

const nxVersion = process.env['DEFUSE_TEST_NX'];
const root = scratchFolder();
const report = join(scratchFolder(), 'report');
const env = {
  DEFUSE_CACHE_DIR: scratchFolder(),
  DEFUSE_SPLIT: 'always',
  DEFUSE_REPORT: report,
  NX_DAEMON: process.env['DEFUSE_TEST_NX_DAEMON'] ?? 'false',
  NX_ISOLATE_PLUGINS: nxVersion ? 'true' : 'false',
  NX_NO_CLOUD: 'true',
  NX_TUI: 'false',
  NO_COLOR: '1',
  // `nx add` goes to the registry.
  NODE_EXTRA_CA_CERTS: nxVersion && process.env['NODE_EXTRA_CA_CERTS'],
  FORCE_COLOR: '0',
  HOME: scratchFolder(),
  npm_config_userconfig: runOk('npm', ['config', 'get', 'userconfig']).trim(),
};
const nxCommand = (...args: string[]) => [join(root, 'node_modules/.bin/nx'), ...args];
const git = (...args: string[]) =>
  runOk('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: root });

async function nx(...args: string[]): Promise<string> {
  const { status, stdout, stderr } = await start(nxCommand(...args), root, env).ended;
  if (status !== 0) throw new Error(`nx ${args.join(' ')} ended with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** The files that Defuse was asked for since the last call, with the functions that it rebuilt. */
function takeRebuilt(): Record<string, BuildResult['rebuilt']> {
  const lines = existsSync(report) ? readFileSync(report, 'utf8').trim().split('\n') : [];
  rmSync(report, { force: true });
  return Object.fromEntries(
    lines.map((line) => JSON.parse(line) as BuildResult).map(({ input, rebuilt }) => [input, rebuilt]),
  );
}

async function linkAndRun(): Promise<{ rebuilt: ReturnType<typeof takeRebuilt>; printed: string }> {
  await nx('run', 'app:link');
  return { rebuilt: takeRebuilt(), printed: runOk(join(root, 'apps/app/app'), []) };
}

/** The builds that `nx affected` selects for these changed files. */
async function affectedBy(...changed: string[]): Promise<string[]> {
  const graph = await nx(
    'affected',
    '-t',
    'build',
    `--files=${changed.join()}`,
    '--exclude-task-dependencies',
    '--graph=stdout',
  );
  return Object.keys(JSON.parse(graph).tasks.tasks).sort();
}

const config = (...includes: string[]) => ({
  cc: 'clang-19',
  flags: ['-O2', ...includes.map((path) => `-I${path}`)],
  files: ['src/*.c'],
});
const shapesHeader = (sides: number) => `#define SIDES ${sides}\nint perimeter(int), area(int);\n`;
const objects = 'build/src/main.o ../../libs/shapes/build/src/shapes.o ../../libs/text/build/src/text.o';
const files = {
  '.gitignore': 'node_modules\n.nx\nbuild\ngenerated\nlocal.h\napps/app/app\n',
  'package.json': '{ "name": "sample", "private": true }',
  'nx.json':
    '{\n  // Comments are allowed here.\n  "analytics": false, "neverConnectToCloud": true, "cacheDirectory": ".nx/cache"\n}',
  'libs/shapes/defuse.config.ts': `export default ${JSON.stringify(config('include'))} satisfies object;`,
  'libs/shapes/include/shapes.h': shapesHeader(4),
  'libs/shapes/src/shapes.c': `#include "shapes.h"\n#include "../../../loose.h"\n#if __has_include("local.h")\n#include "local.h"\n#endif
    int perimeter(int a) { return SIDES * a; }\nint area(int a) { return a * a * SCALE; }\n`,
  'loose.h': '#define SCALE 1\n',
  'libs/text/defuse.config.js': `module.exports = ${JSON.stringify(config('generated'))};`,
  'libs/text/project.json': JSON.stringify({
    name: 'text',
    targets: {
      generate: {
        command: 'mkdir -p generated && cp version.in generated/version.h',
        options: { cwd: '{projectRoot}' },
      },
    },
  }),
  'libs/text/version.in': '#define VERSION 1\n',
  'libs/text/include/text.h': 'int version(void), width(void);\n',
  'libs/text/src/text.c':
    '#include "version.h"\nint version(void) { return VERSION; }\nint width(void) { return 80; }\n',
  'apps/app/defuse.config.json': JSON.stringify(config('../../libs/shapes/include', '../../libs/text/include')),
  'apps/app/project.json': JSON.stringify({
    name: 'app',
    targets: {
      link: { command: `clang-19 ${objects} -o app`, options: { cwd: '{projectRoot}' }, dependsOn: ['build'] },
    },
  }),
  'apps/app/src/main.c': `#include <stdio.h>\n#include "shapes.h"\n#include "text.h"\nint sides(void) { return SIDES; }
    int main(void) { printf("%d %d", perimeter(10), version()); }\n`,
};

beforeAll(async () => {
  writeFiles(root, files);
  git('init', '-q', '-b', 'main');
  const tarball = packedPackage();
  if (nxVersion) {
    runOk('npm', ['install', '--save-dev', '--no-audit', `nx@${nxVersion}`], { cwd: root });
    await nx('add', `defuse-build@file:${tarball}`);
  } else {
    const installed = join(root, 'node_modules/defuse-build');
    mkdirSync(installed, { recursive: true });
    runOk('tar', ['xzf', tarball, '--strip-components=1', '-C', installed]);
    symlinkSync(join(workspaceRoot, 'node_modules'), join(installed, 'node_modules'));
    mkdirSync(join(root, 'node_modules/.bin'));
    for (const name of ['nx', '.bin/nx'])
      symlinkSync(join(workspaceRoot, 'node_modules', name), join(root, 'node_modules', name));
    await nx('generate', 'defuse-build:init');
  }
}, 600_000);

afterAll(async () => {
  if (env.NX_DAEMON === 'true') await nx('daemon', '--stop');
  removeScratchFolders();
});

test('the first build works, and the second is a hit that restores the objects', async () => {
  expect(await linkAndRun()).toEqual({
    printed: '40 1',
    rebuilt: {
      'src/shapes.c': ['area', 'perimeter'],
      'src/text.c': ['version', 'width'],
      'src/main.c': ['main', 'sides'],
    },
  });
  rmSync(join(root, 'libs/shapes/build'), { recursive: true });
  expect(await linkAndRun()).toEqual({ printed: '40 1', rebuilt: {} });
});

test('an edited header reruns the projects that include it, and in them the functions that use it', async () => {
  git('add', '.');
  git('commit', '-qm', 'Start');
  writeFiles(root, { 'libs/shapes/include/shapes.h': shapesHeader(5) });
  expect(JSON.parse(await nx('show', 'projects', '--affected', '--base=main', '--json')).sort()).toEqual([
    'app',
    'shapes',
  ]);
  expect(await affectedBy('libs/shapes/include/shapes.h')).toEqual(['app:build', 'shapes:build']);
  expect(await linkAndRun()).toEqual({
    printed: '50 1',
    rebuilt: { 'src/shapes.c': ['perimeter'], 'src/main.c': ['sides'] },
  });
});

test('a generated header that git ignores is an input, read after it is made', async () => {
  writeFiles(root, { 'libs/text/version.in': '#define VERSION 2\n' });
  expect(await linkAndRun()).toEqual({ printed: '50 2', rebuilt: { 'src/text.c': ['version'] } });
});

test('nx affected follows deleted files and the templates of generated ones', async () => {
  expect(await affectedBy('libs/shapes/src/deleted.c', 'libs/shapes/README.md')).toEqual(['app:build', 'shapes:build']);
  expect(await affectedBy('libs/text/version.in', 'libs/shapes/README.md')).toEqual(['app:build', 'text:build']);
  rmSync(join(root, 'loose.h'));
  const withoutHeader = await affectedBy('loose.h');
  writeFiles(root, { 'loose.h': files['loose.h'] });
  expect(withoutHeader).toEqual(['app:build', 'shapes:build']);
});

test('the daemon, which watches no ignored file, gives no stale hit when one changes', async () => {
  const build = async (scale: number) => {
    writeFiles(root, { 'libs/shapes/include/local.h': `#undef SCALE\n#define SCALE ${scale}\n` });
    const { status } = await start(nxCommand('build', 'shapes'), root, { ...env, NX_DAEMON: 'true' }).ended;
    return [status, takeRebuilt()];
  };
  try {
    expect(await build(2)).toEqual([0, { 'src/shapes.c': ['area'] }]);
    expect(await build(2)).toEqual([0, {}]);
    expect(await build(3)).toEqual([0, { 'src/shapes.c': ['area'] }]);
  } finally {
    rmSync(join(root, 'libs/shapes/include/local.h'));
    await nx('daemon', '--stop');
  }
});

test('another compiler under the same name is a miss', async () => {
  const folder = scratchFolder();
  symlinkSync(runOk('which', ['clang-22']).trim(), join(folder, 'clang-19'));
  const { status } = await start(nxCommand('build', 'shapes'), root, {
    ...env,
    PATH: `${folder}:${process.env['PATH']}`,
  }).ended;
  expect([status, takeRebuilt()]).toEqual([0, { 'src/shapes.c': ['area', 'perimeter'] }]);
});

test('the watch target rebuilds after a save', async () => {
  const watch = start(nxCommand('run', 'shapes:watch'), root, env, true);
  try {
    await watch.printed(/of 2 functions rebuilt/);
    writeFiles(root, { 'libs/shapes/include/shapes.h': shapesHeader(6) });
    await watch.printed(/1 of 2 functions rebuilt/);
  } finally {
    killGroup(watch, 'SIGINT');
  }
  await watch.ended;
  takeRebuilt();
});

test('projects may include each other and headers yet to be generated, and a broken configuration fails only its own build', async () => {
  writeFiles(root, {
    'apps/app/app.h': '',
    'libs/shapes/src/back.c': '#include "../../../apps/app/app.h"\n',
    'libs/shapes/src/late.c': '#include "../../tables/generated/table.h"\n',
    'libs/tables/project.json': JSON.stringify({
      name: 'tables',
      targets: {
        generate: { command: 'mkdir -p generated && touch generated/table.h', options: { cwd: '{projectRoot}' } },
      },
    }),
    'libs/broken/defuse.config.json': '{ "flag": [] }',
  });
  const { status, stdout, stderr } = await start(nxCommand('run-many', '-t', 'build'), root, env).ended;
  expect([status, stdout + stderr]).toEqual([1, expect.stringContaining("unknown key 'flag'")]);
  expect(Object.keys(takeRebuilt())).toEqual(expect.arrayContaining(['src/back.c', 'src/main.c']));
  expect(existsSync(join(root, 'libs/shapes/build/src/late.o'))).toBe(true);
});

test('a generated pass passes its own test', async () => {
  await nx('generate', 'defuse-build:pass', 'shift-multiplies');
  expect(await nx('test', 'shift-multiplies', '--output-style=static')).toMatch(/pass 2\b/);
});

test('a generated application runs with its generated library, and a hit restores both', async () => {
  for (const folder of ['apps', 'libs']) rmSync(join(root, folder), { recursive: true });
  await nx('generate', 'defuse-build:library', 'greeter', '--language=cpp', '--type=shared');
  await nx('generate', 'defuse-build:application', 'hello', '--uses=greeter');
  const config = JSON.parse(readFileSync(join(root, 'apps/hello/defuse.config.json'), 'utf8'));
  writeFiles(root, {
    'apps/hello/defuse.config.json': JSON.stringify({ ...config, link: { ...config.link, flags: ['local.ld'] } }),
    'apps/hello/.gitignore': '/build\nlocal.ld\n',
    'apps/hello/local.ld': 'first = 1;',
  });
  const run = async () => {
    takeRebuilt();
    const printed = await nx('run', 'hello:run', '--output-style=static');
    return [printed.match(/^(?:Hello|Bye) from .*/gm), Object.keys(takeRebuilt())];
  };
  expect(await run()).toEqual([
    ['Hello from hello', 'Hello from greeter'],
    ['src/greeter.cpp', 'src/main.c'],
  ]);
  for (const folder of ['apps/hello/build', 'libs/greeter/build']) rmSync(join(root, folder), { recursive: true });
  expect(await run()).toEqual([['Hello from hello', 'Hello from greeter'], []]);
  writeFiles(root, { 'apps/hello/local.ld': 'second = 1;' });
  expect(await run()).toEqual([['Hello from hello', 'Hello from greeter'], ['src/main.c']]);
  const source = 'libs/greeter/src/greeter.cpp';
  writeFiles(root, { [source]: readFileSync(join(root, source), 'utf8').replace('Hello', 'Bye') });
  expect(await run()).toEqual([
    ['Hello from hello', 'Bye from greeter'],
    ['src/greeter.cpp', 'src/main.c'],
  ]);
});
