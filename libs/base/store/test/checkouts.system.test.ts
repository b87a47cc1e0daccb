/** Fresh machines with checkouts at different paths, one shared cache, and the real compiler. */
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Environment, openStore } from '@defuse/store';
import { removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { buildIn, countersOf, defuse, manyFunctions, start, writeFiles } from '../../../../tools/harness/command';
import { makeCertificate, type Nginx, startNginx, startRedis, stopServers } from '../../../../tools/harness/servers';

let nginx: Nginx;
let remote: Environment;
let tests = 0;
beforeAll(async () => (nginx = await startNginx()));
beforeEach(() => {
  remote = { DEFUSE_REMOTE: nginx.url, DEFUSE_REMOTE_TOKEN: 'MAIN_TOKEN', DEFUSE_REMOTE_NAMESPACES: `test-${tests++}` };
});
afterAll(stopServers);
afterAll(removeScratchFolders);

type Files = Record<string, string>;

/** Builds a new checkout with absolute paths, as CMake does. `ROOT` in a flag stands for its folder. */
async function buildCheckout(
  files: Files,
  flags: string[],
  env: Environment,
  root = writeFiles(scratchFolder(), files),
) {
  const args = [
    join(root, Object.keys(files)[0]),
    '-o',
    'out.o',
    '--',
    '-O2',
    ...flags.map((flag) => flag.replace('ROOT', root)),
  ];
  const result = await buildIn(root, args, env);
  return { ...result, root, object: readFileSync(join(root, 'out.o')) };
}

/** Builds `second` after `first`, checks it against a build with no cache, and says whether the compiler was skipped. */
async function isShared(first: Files, second: Files, flags: string[]): Promise<boolean> {
  await buildCheckout(first, flags, { ...remote, DEFUSE_SPLIT: 'never' });
  const shared = await buildCheckout(second, flags, { ...remote, DEFUSE_SPLIT: 'never' });
  const clean = await buildCheckout(second, flags, { DEFUSE_SPLIT: 'never' }, shared.root);
  expect(shared.object.equals(clean.object)).toBe(true);
  expect(shared.stderr).toBe(clean.stderr);
  return shared.cached === true;
}

test('another checkout compiles nothing, and after an edit one function', async () => {
  const files = {
    'src/a.c': `#include "a.h"\n${manyFunctions(12)}int limit(void) { return LIMIT; }`,
    'include/a.h': '#define LIMIT 1',
  };
  const flags = ['-IROOT/include', '-MD', '-MF', 'a.d'];
  const first = await buildCheckout(files, flags, remote);
  expect(first.rebuilt).toHaveLength(13);

  await nginx.takeRequests();
  const second = await buildCheckout(files, flags, remote);
  expect(second).toMatchObject({ mode: 'functions', functions: 13, rebuilt: [], cached: true, stderr: '' });
  expect(await nginx.takeRequests()).toHaveLength(3);
  expect(second.object.equals((await buildCheckout(files, flags, {})).object)).toBe(true);
  const dependencies = (root: string) => readFileSync(join(root, 'a.d'), 'utf8').replaceAll(root, 'ROOT');
  expect(dependencies(second.root)).toBe(dependencies(first.root));
  await buildCheckout(files, flags, { ...remote, DEFUSE_CACHE_DIR: second.cache }, second.root);
  expect(await nginx.takeRequests()).toEqual([]);

  const edited = { ...files, 'include/a.h': '#define LIMIT 2' };
  const third = await buildCheckout(edited, flags, remote);
  expect(third).toMatchObject({ rebuilt: ['limit'], stderr: '' });
  expect((await nginx.takeRequests()).length).toBeLessThanOrEqual(10);
  expect(third.object.equals((await buildCheckout(edited, flags, {})).object)).toBe(true);
  expect(await countersOf(third.cache)).toMatchObject({ 'functions:rebuilt': 1, 'functions:reused': 12 });
});

test.each(['build', 'opt'])('defuse %s shares what passes made of IR', async (command) => {
  const transform = async (addend: number) => {
    const body = (name: string, value: number) =>
      `define i32 @${name}(i32 %x) {\n  %y = add i32 %x, ${value}\n  ret i32 %y\n}\n`;
    const root = writeFiles(scratchFolder(), { 'a.ll': body('f', 0) + body('g', addend) });
    const cache = scratchFolder();
    const args = [command, join(root, 'a.ll'), '-o', 'out.ll', '--passes', 'scalar-folds'];
    expect(await start(defuse(...args), root, { ...remote, DEFUSE_CACHE_DIR: cache }).ended).toMatchObject({
      status: 0,
    });
    return countersOf(cache);
  };
  await transform(1);
  expect(await transform(2)).toMatchObject({ 'functions:rebuilt': 1, 'functions:reused': 1 });
});

test("a cache folder that a CI saved and restored serves a new checkout's edit", async () => {
  const { cache } = await buildCheckout({ 'a.c': manyFunctions(3) }, [], {});
  const [archive, restored] = [join(scratchFolder(), 'cache.tar'), scratchFolder()];
  runOk('tar', ['cf', archive, '-C', cache, '.']);
  runOk('tar', ['xf', archive, '-C', restored]);
  const edited = { 'a.c': `${manyFunctions(3)}int added(void) { return 1; }` };
  const { rebuilt, object } = await buildCheckout(edited, [], { DEFUSE_CACHE_DIR: restored });
  expect([rebuilt, object.equals((await buildCheckout(edited, [], {})).object)]).toEqual([['added'], true]);
});

const plain = { 'a.c': 'int f(void) { return 1; }' };
const usesFile = { 'a.c': 'const char *f(void) { return __FILE__; }' };

test.each<[string, Files, string[], boolean]>([
  ['an unused macro that holds the path', plain, ['-DSOURCE="ROOT"'], true],
  ['a used one', { 'a.c': 'const char *s = SOURCE;' }, ['-DSOURCE="ROOT"'], false],
  ['__FILE__', usesFile, [], false],
  ['__FILE__ with a prefix map', usesFile, ['-ffile-prefix-map=ROOT=.'], true],
  ['__builtin_FILE', { 'a.c': 'const char *f(void) { return __builtin_FILE(); }' }, [], false],
  [
    "a lambda's name",
    { 'a.cpp': 'template <class T> auto f(T) { return __PRETTY_FUNCTION__; } auto s = f([] {});' },
    [],
    false,
  ],
  ['debug information', plain, ['-g'], false],
  ['debug information with a prefix map', plain, ['-g', '-ffile-prefix-map=ROOT=.'], true],
  ['a sanitizer', { 'a.c': 'int f(int x) { return x + 1; }' }, ['-fsanitize=undefined'], false],
  ['a warning', { 'a.c': 'int f(void) { int unused; return 1; }' }, ['-Wall'], false],
])('a finished object is shared only if the path cannot show: %s', async (_name, files, flags, expected) => {
  expect(await isShared(files, files, flags)).toBe(expected);
});

test.each<[string, Files, Files]>([
  ['a header that hides another', { 'a.c': '#include <x.h>', 'late/x.h': 'int x = 1;' }, { 'early/x.h': 'int x = 2;' }],
  ['__has_include', { 'a.c': '#if __has_include("y.h")\nint y = 1;\n#endif' }, { 'y.h': '' }],
  ['.incbin', { 'a.c': '__asm__(".incbin \\"data\\"");', data: 'one' }, { data: 'two' }],
])('the other checkout may differ by %s', async (_name, files, changes) => {
  expect(await isShared(files, { ...files, ...changes }, ['-Iearly', '-Ilate'])).toBe(false);
});

test('the launcher gets warnings back, over TLS from nginx and from Redis', async () => {
  const { certificate, key } = makeCertificate();
  const https = await startNginx((text) =>
    text.replace(/(listen .*);/, `$1 ssl; ssl_certificate ${certificate}; ssl_certificate_key ${key};`),
  );
  const redis = await startRedis(
    `port 0\ntls-port PORT\ntls-cert-file ${certificate}\ntls-key-file ${key}\ntls-auth-clients no\nrequirepass MAIN_TOKEN`,
  );
  for (const url of [https.url.replace('http', 'https'), redis.url.replace('redis', 'rediss')]) {
    const launch = async (env: Environment) => {
      const root = writeFiles(scratchFolder(), { 'a.c': 'int f(void) { int unused; return 1; }' });
      const settings = {
        ...remote,
        ...env,
        DEFUSE_REMOTE: url,
        DEFUSE_CACHE_DIR: scratchFolder(),
        DEFUSE_REPORT: 'report',
      };
      const { status, stderr } = await start(defuse('clang-19', '-Wall', '-c', 'a.c'), root, settings).ended;
      expect([status, existsSync(join(root, 'a.o'))]).toEqual([0, true]);
      return { stderr, cached: JSON.parse(readFileSync(join(root, 'report'), 'utf8')).cached };
    };
    const first = await launch({ NODE_EXTRA_CA_CERTS: certificate });
    expect(first.stderr).toMatch(/^a.c:1:19: warning: unused variable/);
    expect(await launch({ NODE_EXTRA_CA_CERTS: certificate })).toEqual({ stderr: first.stderr, cached: true });
    expect(await launch({})).toEqual({
      stderr: expect.stringMatching(/^defuse: warning: .*self.signed certificate/),
      cached: undefined,
    });
  }
});

test('the cache that version 0.1.0 wrote opens, and takes new builds', async () => {
  const cache = scratchFolder();
  const fixture = join(__dirname, 'fixtures/version-0.1.0');
  cpSync(join(fixture, 'cache'), cache, { recursive: true });
  const keys = readdirSync(cache, { recursive: true, encoding: 'utf8' })
    .map((path) => basename(path))
    .filter((name) => name.length === 64);
  expect(keys.length).toBeGreaterThan(10);
  expect(await openStore({ DEFUSE_CACHE_DIR: cache }).get(keys)).not.toContain(undefined);
  expect(await countersOf(cache)).toMatchObject({ 'mode:functions': 1, 'functions:rebuilt': 2 });
  const explained = await start(defuse('explain'), scratchFolder(), { DEFUSE_CACHE_DIR: cache }).ended;
  expect(explained).toMatchObject({ status: 0, stdout: expect.stringContaining('a.c') });
  const page = join(scratchFolder(), 'report.html');
  const reported = await start(defuse('report', '-o', page), scratchFolder(), { DEFUSE_CACHE_DIR: cache }).ended;
  expect([reported.status, reported.stderr, existsSync(page)]).toEqual([
    0,
    expect.stringContaining('about /tmp/example'),
    true,
  ]);

  const files = { 'a.c': readFileSync(join(fixture, 'a.c'), 'utf8') };
  const { object, stderr } = await buildCheckout(files, [], { DEFUSE_CACHE_DIR: cache });
  expect([stderr, object.equals((await buildCheckout(files, [], {})).object)]).toEqual(['', true]);
});

test('defuse cache shows, prunes and clears', async () => {
  const { cache } = await buildCheckout(plain, ['-fsanitize=thread'], {});
  const run = (...args: string[]) => start(defuse('cache', ...args), '.', { DEFUSE_CACHE_DIR: cache }).ended;
  expect((await run('stats', '--reset')).stdout).toMatch(
    /of 5.0 GB\n\nFiles: 1,[^]*compiled whole +1\n +sanitizers .* 1\n/,
  );
  expect(await countersOf(cache)).toEqual({});
  expect((await run('prune', '--older-than', '1h')).stdout).toMatch(/^Removed 0 entries/);
  expect((await run('prune', '--max-size', '8KiB')).stdout).toMatch(/kept 2 \(8.2 kB\)/);
  expect((await run('clear')).stdout).toBe('Removed 2 entries (8.2 kB), kept 0 (0 B)\n');
  expect(await run('prun')).toMatchObject({ status: 2, stderr: expect.stringContaining("'prune'") });
  expect(await run('clear', '--older-than', '1d')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('does not apply'),
  });
  expect(await run('prune', '--max-size', 'big')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^defuse: error: .*not a size.*\n$/),
  });
});

describe('a fresh machine with the same command', () => {
  const FILES = {
    'a.c':
      '#include <a.h>\n#include "once.h"\n#include "twice.h"\n#if __has_include("extra.h")\nint extra;\n#endif\nint limit = LIMIT;\n',
    'second/a.h': '#define LIMIT 1\n',
    'once.h': '#pragma once\n#ifdef SEEN\nint again;\n#endif\n#define SEEN\n',
  };
  const ARGS = ['a.c', '-o', 'a.o', '--', '-Ifirst', '-Isecond', '-MD'];
  const checkout = (changes: Files = {}) =>
    writeFiles(scratchFolder(), { ...FILES, 'twice.h': FILES['once.h'], ...changes });
  const outputsIn = (root: string) => ['a.o', 'a.d'].map((name) => readFileSync(join(root, name), 'latin1'));

  /** Also compares the outputs with those of a build without the shared cache. A run of the preprocessor uploads. */
  async function runsPreprocessor(root: string, args = ARGS): Promise<boolean> {
    await nginx.takeRequests();
    await buildIn(root, args, remote);
    const [requests, outputs] = [await nginx.takeRequests(), outputsIn(root)];
    await buildIn(root, args, {});
    expect(outputs).toEqual(outputsIn(root));
    return requests.some((request) => JSON.stringify(request).includes('PUT'));
  }

  test('only hashes the headers, while all that the preprocessor read or sought holds', async () => {
    const linked = checkout();
    runOk('ln', ['-f', 'once.h', 'twice.h'], { cwd: linked });
    const changed = [{ 'second/a.h': '#define LIMIT 2' }, { 'first/a.h': '#define LIMIT 3' }, { 'extra.h': '' }];
    expect([await runsPreprocessor(checkout()), await runsPreprocessor(checkout())]).toEqual([true, false]);
    for (const root of [linked, ...changed.map(checkout)]) expect(await runsPreprocessor(root)).toBe(true);
    expect(await runsPreprocessor(checkout(changed[1]))).toBe(false);
  });

  test("does not take another checkout's file for its own", async () => {
    const first = checkout();
    const args = [...ARGS, '-include', join(first, 'second/a.h')];
    await runsPreprocessor(first, args);
    writeFiles(first, { 'second/a.h': '#define LIMIT 1\nint more;\n' });
    expect(await runsPreprocessor(checkout(), args)).toBe(true);
  });
});
