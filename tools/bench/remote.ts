/**
 * A fresh CI machine: an empty local cache, a checkout at a new path, and a shared cache 20 ms away. Beside it, clang,
 * and ccache with the same servers.
 *   npx tsx tools/bench/remote.ts [FILE]   a C file that needs no flags; by default, sqlite3.c
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Environment } from '@defuse/store';
import type { BuildResult } from '@defuse/compile';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { SourceEditor } from '../edits';
import { countersOf, defuse, start, writeFiles } from '../harness/command';
import { startDelayingProxy, startNginx, startRedis, stopServers } from '../harness/servers';
import { copySqlite } from './support/inputs';
import { printTable, seconds, times } from './support/table';
import { cpuOfEndedChildren, median } from './support/timing';

const ROUND_TRIP_MS = 20;
const ROUNDS = 3;

const source = process.argv[2] ?? copySqlite(scratchFolder());
const name = basename(source);
const original = readFileSync(source);

/** Compiles the text in a new checkout. The time runs until the process has ended, and so includes its uploads. */
async function compile(launcher: readonly string[], text: Buffer, env: Environment = {}) {
  const root = writeFiles(scratchFolder(), { [name]: text });
  const command = [...launcher, 'clang-19', '-O2', '-c', name, '-o', 'out.o'];
  const cpuBefore = cpuOfEndedChildren();
  const { status, stderr, ms } = await start(command, root, env).ended;
  if (status !== 0 || stderr !== '') throw new Error(`${command.join(' ')} ended with ${status}:\n${stderr}`);
  return { root, wall: ms / 1000, cpu: cpuOfEndedChildren() - cpuBefore, object: readFileSync(join(root, 'out.o')) };
}

async function compileWithDefuse(text: Buffer, env: Environment, cache = scratchFolder()) {
  const compiled = await compile(defuse(), text, { ...env, DEFUSE_CACHE_DIR: cache, DEFUSE_REPORT: 'report' });
  const { rebuilt } = JSON.parse(readFileSync(join(compiled.root, 'report'), 'utf8')) as BuildResult;
  return { ...compiled, cache, rebuilt: rebuilt?.length, requests: (await countersOf(cache))['remote:requests'] };
}

/** The system's ccache.conf is not read, since it may name other servers. */
function compileWithCcache(text: Buffer, storage: string, cache = scratchFolder()) {
  const env = {
    CCACHE_DIR: cache,
    CCACHE_CONFIGPATH: '/dev/null',
    CCACHE_REMOTE_STORAGE: storage,
    CCACHE_RESHARE: '1',
  };
  return compile(['ccache'], text, env);
}

async function inTurn<Item, Result>(items: readonly Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) results.push(await work(item));
  return results;
}

/** Each version has one more function edited than the last. */
function editedVersions(): Buffer[] {
  const copy = join(writeFiles(scratchFolder(), { [name]: original }), name);
  const editor = new SourceEditor({ compiler: 'clang-19', flags: ['-O2'], source: copy, seed: 9 });
  return Array.from({ length: ROUNDS }, () => {
    const { contents } = editor.next();
    writeFileSync(copy, contents);
    return contents;
  });
}

function demandSame(object: Buffer, clean: Buffer): void {
  if (!object.equals(clean)) throw new Error("an object differs from a clean build's");
}

async function main(): Promise<void> {
  // ccache asks with HEAD before it uploads.
  const nginx = await startNginx((configuration) => configuration.replace(' GET /', ' (GET|HEAD) /'));
  const redis = await startRedis();
  const [http, cached] = await Promise.all([nginx, redis].map(({ port }) => startDelayingProxy(port, ROUND_TRIP_MS)));
  const overHttp = { DEFUSE_REMOTE: `http://127.0.0.1:${http}`, DEFUSE_REMOTE_TOKEN: 'MAIN_TOKEN' };
  const overRedis = { DEFUSE_REMOTE: `redis://127.0.0.1:${cached}` };
  const patience = 'connect-timeout=3000';
  const servers = [
    { server: 'nginx', env: overHttp, storage: `${overHttp.DEFUSE_REMOTE}/ccache|bearer-token=MAIN_TOKEN|${patience}` },
    { server: 'Redis', env: overRedis, storage: `${overRedis.DEFUSE_REMOTE}|${patience}` },
  ];
  const main = { DEFUSE_REMOTE_NAMESPACES: 'main' };
  const branch = { DEFUSE_REMOTE_NAMESPACES: 'pr-1,main' };
  const versions = editedVersions();
  const unchanged = versions.map(() => original);

  const { wall: clang, cpu: clangCpu } = await compile([], original);
  const clean = await compileWithDefuse(original, {});
  const cleanEdited = await compileWithDefuse(versions[ROUNDS - 1], {});
  const rows: string[][] = [];
  const measure = async (label: string, texts: readonly Buffer[], env: Environment, ccache?: number) => {
    await nginx.takeRequests();
    const builds = await inTurn(texts, (text) => compileWithDefuse(text, { ...env, ...branch }));
    const wall = median(builds.map((build) => build.wall));
    const cpu = median(builds.map((build) => build.cpu));
    const [rebuilt, requests] = [builds.map((build) => build.rebuilt), builds.map((build) => build.requests)];
    const logged = (await nginx.takeRequests()).length;
    if (env === overHttp && logged !== requests.reduce((sum, count) => sum + count))
      throw new Error(`nginx logged ${logged} requests, not ${requests}`);
    const theirs = ccache === undefined ? ['', ''] : [seconds(ccache), times(clang / ccache)];
    rows.push([
      label,
      seconds(wall),
      times(clang / wall),
      times(clangCpu / cpu),
      `${Math.max(...requests)}`,
      rebuilt.join(', '),
      ...theirs,
    ]);
    return builds[ROUNDS - 1].object;
  };

  const ccacheFolder = scratchFolder();
  for (const { server, env, storage } of servers) {
    // The main branch's builds fill the server. They reuse their local caches only to save the benchmark's time.
    await compileWithDefuse(original, { ...env, ...main }, clean.cache);
    await compileWithCcache(original, storage, ccacheFolder);
    const hit = median((await inTurn(unchanged, (text) => compileWithCcache(text, storage))).map(({ wall }) => wall));
    demandSame(await measure(`${server}, unchanged`, unchanged, env, hit), clean.object);
    const miss = env === overHttp ? (await compileWithCcache(versions[0], storage)).wall : undefined;
    demandSame(await measure(`${server}, one function edited`, versions, env, miss), cleanEdited.object);
  }

  const against = `${name} at -O2, median of ${ROUNDS}; clang takes ${seconds(clang)}`;
  printTable(
    [
      against,
      'Defuse',
      'Against clang',
      'In CPU time',
      'Most requests',
      'Functions rebuilt',
      'ccache',
      'Against clang',
    ],
    rows,
  );
}

void main().finally(async () => {
  await stopServers();
  removeScratchFolders();
});
