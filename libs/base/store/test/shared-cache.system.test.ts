import { createHash } from 'node:crypto';
import { readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createServer } from 'node:net';
import { basename, join } from 'node:path';
import { type Environment, openLocalStore, openStore } from '@defuse/store';
import { Random, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { actionResultFor, blobOfActionResult } from '../src/remote/action-result';
import { build } from './build';
import { keyOf, noise } from './entries';
import {
  documentedRedisConfiguration,
  listen,
  startNginx,
  startRedis,
  stopServers,
} from '../../../../tools/harness/servers';

afterEach(stopServers);
afterAll(removeScratchFolders);

const functions = (count: number, prefix = 'f') => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

type Login = (role: 'main' | 'branch' | 'reader') => Environment;

async function nginxLogin(extra: Environment = {}): Promise<Login> {
  const { url } = await startNginx();
  return (role) => ({ DEFUSE_REMOTE: url, DEFUSE_REMOTE_TOKEN: `${role.toUpperCase()}_TOKEN`, ...extra });
}

async function redisLogin(): Promise<Login> {
  const { port } = await startRedis(documentedRedisConfiguration());
  return (role) => ({
    DEFUSE_REMOTE: `redis://${role}@127.0.0.1:${port}/1`,
    DEFUSE_REMOTE_TOKEN: `${role.toUpperCase()}_TOKEN`,
  });
}

describe.each([
  ['nginx', () => nginxLogin()],
  ['nginx in the Bazel layout', () => nginxLogin({ DEFUSE_REMOTE_LAYOUT: 'bazel' })],
  ['Redis', redisLogin],
])('%s', (_name, start) => {
  test('a fresh machine fetches a chain of entries in two requests, and uploads only its edit', async () => {
    const env = (await start())('main');
    const names = functions(200);
    expect(await build(env, names)).toMatchObject({ rebuilt: names, warnings: [], uploaded: 200 });
    const second = await build(env, names);
    expect(second).toMatchObject({ rebuilt: [], warnings: [], requests: 2 });
    expect(await build({ DEFUSE_CACHE_DIR: second.directory }, names)).toMatchObject({ rebuilt: [] });
    expect(await build({ ...env, DEFUSE_CACHE_DIR: second.directory }, names)).toMatchObject({ requests: 1 });
    expect(await build(env, names.with(7, 'edited'))).toMatchObject({ rebuilt: ['edited'], uploaded: 1, requests: 5 });
    expect(await build(env, names.with(7, 'edited'), ['a.c -O2 -DX', 'a.c'])).toMatchObject({
      rebuilt: [],
      uploaded: 0,
    });
  });

  test('a branch reads main and cannot write to it', async () => {
    const login = await start();
    const main = { ...login('main'), DEFUSE_REMOTE_NAMESPACES: 'main' };
    const branch = { ...login('branch'), DEFUSE_REMOTE_NAMESPACES: 'pr-fix/../main é,main' };
    await build(main, ['a', 'b']);
    expect(await build(branch, ['a', 'b', 'c'])).toMatchObject({ rebuilt: ['c'], uploaded: 1, warnings: [] });
    await build(main, ['a', 'b', 'd']);
    expect(await build(branch, ['a', 'b', 'c', 'd'])).toMatchObject({ rebuilt: [], warnings: [] });

    const mistaken = await build({ ...branch, DEFUSE_REMOTE_NAMESPACES: 'main' }, ['a', 'c']);
    expect(mistaken).toMatchObject({
      rebuilt: ['c'],
      warnings: [expect.stringMatching(/(403|NOPERM).*not uploading/)],
    });
    const reader = { ...login('reader'), DEFUSE_REMOTE_NAMESPACES: 'main', DEFUSE_REMOTE_READONLY: '1' };
    expect(await build(reader, ['a', 'b', 'c'])).toMatchObject({ rebuilt: ['c'], uploaded: 0, warnings: [] });
  });

  test('a wrong token costs one warning, and is written nowhere', async () => {
    const result = await build({ ...(await start())('main'), DEFUSE_REMOTE_TOKEN: 'hunter2' }, ['a']);
    expect(result).toMatchObject({ requests: 1, warnings: [expect.stringMatching(/403|WRONGPASS|NOAUTH/)] });
    const written = [...result.warnings, ...filesUnder(result.directory).map((path) => readFileSync(path, 'latin1'))];
    expect(written.join()).not.toContain('hunter2');
  });
});

describe('packs', () => {
  async function start(edit?: (configuration: string) => string) {
    const nginx = await startNginx(edit);
    return { nginx, env: { DEFUSE_REMOTE: nginx.url, DEFUSE_REMOTE_TOKEN: 'MAIN_TOKEN' } };
  }

  test('requests stay few over a long history of edits, and nothing is built twice', async () => {
    const { nginx, env } = await start();
    const random = new Random(9);
    const names = functions(40);
    await build(env, names);
    for (let edit = 0; edit < 25; edit++) {
      const count = random.chance(0.1) ? 25 : 1;
      const added = functions(count, `edit${edit}.`);
      names.splice(random.between(0, names.length - count), count, ...added);
      await nginx.takeRequests();
      expect((await build(env, names)).rebuilt).toEqual(added);
      expect((await nginx.takeRequests()).length).toBeLessThanOrEqual(9);
    }
  });

  test('two branches that take turns in one namespace both stay cached', async () => {
    const { env } = await start();
    const [first, second] = [functions(20, 'first'), functions(20, 'second')];
    await build(env, first);
    await build(env, second);
    expect(await build(env, first)).toMatchObject({ rebuilt: [], uploaded: 0 });
    expect(await build(env, second)).toMatchObject({ rebuilt: [], uploaded: 0 });
  });

  test('a build that was cut short leaves the packs listed', async () => {
    const { env } = await start();
    await build(env, functions(1200));
    await build(env, functions(2));
    expect((await build(env, functions(1200))).rebuilt).toEqual([]);
  });

  test('a large pack is copied to the local store by the second build that fetches it', async () => {
    const { env } = await start();
    const names = functions(300);
    await build(env, names);
    const { directory, rebuilt } = await build(env, names);
    expect([rebuilt, openLocalStore({ DEFUSE_CACHE_DIR: directory }).statistics().entries]).toEqual([[], 1]);
    expect(await build({ ...env, DEFUSE_CACHE_DIR: directory }, names)).toMatchObject({ rebuilt: [], requests: 2 });
    expect(await build({ DEFUSE_CACHE_DIR: directory }, names)).toMatchObject({ rebuilt: [] });
  });

  test('large builds are cut into several packs', async () => {
    const { env } = await start();
    const padding = Buffer.alloc(3 << 20);
    await build(env, functions(7), ['big.c'], padding);
    expect(await build(env, functions(7), ['big.c'], padding)).toMatchObject({ rebuilt: [], requests: 4 });
  });

  test('entries that were only local or only kept are uploaded, and a record is replaced', async () => {
    const { env } = await start();
    const { directory } = await build({}, ['a', 'b']);
    for (const text of ['old', 'new']) {
      const store = openStore({ ...env, DEFUSE_CACHE_DIR: directory });
      const session = await store.session(['a.c']);
      session.keep([keyOf('a'), keyOf('b'), keyOf('evicted')]);
      await session.put([{ key: keyOf('record'), value: Buffer.from(text) }]);
      await session.finish();
      await store.close();
    }
    const store = openStore({ ...env, DEFUSE_CACHE_DIR: scratchFolder() });
    const values = await (await store.session(['a.c'])).get(['a', 'b', 'record'].map(keyOf));
    await store.close();
    expect(String(values)).toBe('code of a,code of b,new');
  });

  test.each([
    [
      'flipped',
      1,
      (path: string) =>
        writeFileSync(
          path,
          readFileSync(path).map((byte, at) => (at === 60 ? ~byte : byte)),
        ),
    ],
    ['replaced by a web page', 1, (path: string) => writeFileSync(path, '<html>Sign in</html>')],
    ['deleted', 0, (path: string) => rmSync(path)],
  ])('any file on the server may be %s, and the next build heals it', async (_name, warnings, damage) => {
    const { nginx, env } = await start();
    await build(env, ['a', 'b'], ['a.c']);
    const files = filesUnder(nginx.root);
    expect(files).toHaveLength(2);
    for (const path of files) {
      damage(path);
      const damaged = await build(env, ['a', 'b'], ['a.c']);
      expect([damaged.rebuilt, damaged.warnings.length]).toEqual([['a', 'b'], warnings]);
      expect(await build(env, ['a', 'b'], ['a.c'])).toMatchObject({ rebuilt: [], warnings: [] });
    }
  });

  test('basic authentication', async () => {
    const passwords = join(scratchFolder(), 'passwords');
    writeFileSync(passwords, 'ci:{PLAIN}p@ss/word\n');
    const { nginx } = await start((text) =>
      text.replace(/if .*/, `auth_basic cache; auth_basic_user_file ${passwords};`),
    );
    const as = (password: string) => ({ DEFUSE_REMOTE: `http://ci:${password}@127.0.0.1:${nginx.port}/team/` });
    await build(as('p%40ss%2Fword'), ['a']);
    expect(await build(as('p%40ss%2Fword'), ['a'])).toMatchObject({ rebuilt: [], warnings: [] });
    expect((await build(as('hunter2'), ['a'])).warnings).toEqual([expect.stringMatching(/^(?!.*hunter2).*401/)]);
  });

  test('a limit on uploads is named', async () => {
    const { env } = await start((text) => text.replace('512m', '1k'));
    const { warnings } = await build(env, ['a'], ['a.c'], noise(new Random(1), 5000));
    expect(warnings).toEqual([expect.stringMatching(/413.*client_max_body_size/)]);
  });

  test("Bazel's layout holds blobs under their digests and action results that name them", async () => {
    const { nginx, env } = await start();
    await build({ ...env, DEFUSE_REMOTE_LAYOUT: 'bazel' }, ['a'], ['a.c']);
    const blobs = filesUnder(join(nginx.root, 'cas'));
    const digests = blobs.map((path) => createHash('sha256').update(readFileSync(path)).digest('hex'));
    expect(blobs.map((path) => basename(path))).toEqual(digests);
    const [result] = filesUnder(join(nginx.root, 'ac'));
    expect(digests).toContain(blobOfActionResult(readFileSync(result)));

    const digest = 'a'.repeat(64);
    expect(actionResultFor(digest, 300).toString('latin1')).toBe(
      `\x12\x4f\x0a\x06defuse\x12\x45\x0a\x40${digest}\x10\xac\x02`,
    );
    const withOtherFields = Buffer.concat([Buffer.from('2000' + '4a030a0178', 'hex'), actionResultFor(digest, 1)]);
    expect(blobOfActionResult(withOtherFields)).toBe(digest);
  });
});

describe('a faulty server costs one warning', () => {
  const http = async (listener: RequestListener) => `http://127.0.0.1:${await listen(createHttpServer(listener))}`;
  const raw = async (scheme: string, answer?: string) =>
    `${scheme}://127.0.0.1:${await listen(createServer((socket) => answer && socket.on('data', () => socket.write(answer))))}`;
  const stopped = async (starting: ReturnType<typeof startNginx | typeof startRedis>) => {
    const server = await starting;
    await server.stop();
    return server.url;
  };
  const trickle: RequestListener = (_request, response) => {
    const timer = setInterval(() => response.write('.'), 20);
    response.on('close', () => clearInterval(timer));
  };

  /** Opens an answer, and then sends this many bytes every 5 ms for ever. */
  const endless = async (scheme: string, opening: string, bytes: number) => {
    const chunk = Buffer.alloc(bytes, 'x');
    const server = createServer((socket) =>
      socket.once('data', () => {
        socket.write(opening);
        const timer = setInterval(() => socket.writableNeedDrain || socket.write(chunk), 5);
        socket.on('close', () => clearInterval(timer));
      }),
    );
    return `${scheme}://127.0.0.1:${await listen(server)}`;
  };

  test.each<[string, () => Promise<string>, RegExp]>([
    ['nginx is down', () => stopped(startNginx()), /ECONNREFUSED/],
    ['Redis is down', () => stopped(startRedis()), /ECONNREFUSED/],
    ['HTTP hangs', () => raw('http'), /in time/],
    ['Redis hangs', () => raw('redis'), /in time/],
    ['HTTP trickles', () => http(trickle), /in time/],
    ['HTTP streams for ever', () => endless('http', 'HTTP/1.1 200 OK\r\n\r\n', 20_000), /in time/],
    ['Redis streams for ever', () => endless('redis', '$400000000\r\n', 20_000), /in time/],
    ['it speaks no HTTP', () => raw('http', 'hello\r\n'), /Parse Error/],
    ['it speaks no Redis', () => raw('redis', 'hello\r\n'), /RESP/],
    ['it fails', () => http((_request, response) => response.writeHead(500).end()), /500/],
    ['it redirects', () => http((_request, response) => response.writeHead(302, { location: '/' }).end()), /302/],
    [
      'it cuts an answer short',
      () => http((request, response) => response.write('x', () => request.destroy())),
      /abort|reset/i,
    ],
    ['it sends rubbish', () => http((_request, response) => response.end('rubbish')), /damaged/],
    [
      'HTTP is full',
      () => http(({ method }, response) => response.writeHead(method === 'GET' ? 404 : 507).end()),
      /full/,
    ],
    ['Redis is full', async () => (await startRedis('maxmemory 1')).url, /OOM/],
  ])('%s', async (_name, start, cause) => {
    const env = { DEFUSE_REMOTE: await start(), DEFUSE_REMOTE_TIMEOUT: '0.4', DEFUSE_CACHE_DIR: scratchFolder() };
    const first = await build(env, ['a', 'b']);
    expect(first).toMatchObject({ rebuilt: ['a', 'b'], warnings: [expect.stringMatching(cause)] });
    // The next file of the same `make` neither warns nor waits again.
    const next = await build(env, ['a', 'c']);
    expect(next).toMatchObject({ rebuilt: ['c'], warnings: [] });
    expect(next.requests === 0).toBe(cause.source === 'in time');
  });

  test.each([
    ['a number beyond its databases', 'databases 4'],
    ['a user who may not select', 'user default on nopass ~* +@all -select'],
  ])('Redis refuses the database, for %s, and database 0 stays empty', async (_name, configuration) => {
    const { url, port } = await startRedis(configuration);
    const { rebuilt, warnings } = await build({ DEFUSE_REMOTE: `${url}/7` }, ['a']);
    expect([rebuilt, warnings]).toEqual([['a'], [expect.stringMatching(/DB index is out of range|NOPERM.*select/)]]);
    expect(runOk('redis-cli', ['-p', `${port}`, 'info', 'commandstats'])).not.toMatch(/cmdstat_[gs]et/);
  });

  test('it answers every request just in time', async () => {
    const url = await http((_request, response) => setTimeout(() => response.writeHead(404).end(), 1200));
    const env = { DEFUSE_REMOTE: url, DEFUSE_REMOTE_TIMEOUT: '1.5', DEFUSE_CACHE_DIR: scratchFolder() };
    expect(await build(env, ['a'])).toMatchObject({ requests: 2, warnings: [expect.stringContaining('too slow')] });
    expect(await build(env, ['b'])).toMatchObject({ rebuilt: ['b'], requests: 0, warnings: [] });
  });

  test.each([
    [{ DEFUSE_REMOTE: 'ftp://user:hunter2@127.0.0.1' }, 'DEFUSE_REMOTE is not a valid URL'],
    [{ DEFUSE_REMOTE: 'http://127.0.0.1:1/hunter2@127.0.0.1' }, 'DEFUSE_REMOTE is not a valid URL'],
    [{ DEFUSE_REMOTE: 'redis://127.0.0.1:1/cache' }, 'a number for a Redis database'],
    [{ DEFUSE_REMOTE_NAMESPACES: ',main' }, 'empty name'],
    [{ DEFUSE_REMOTE_LAYOUT: 'flat' }, 'not plain or bazel'],
    [{ DEFUSE_REMOTE_TIMEOUT: 'soon' }, 'positive number'],
  ])('so does the setting %j', async (env, message) => {
    const result = await build({ DEFUSE_REMOTE: await raw('http'), ...env }, ['a']);
    expect(result).toMatchObject({ rebuilt: ['a'], requests: 0, warnings: [expect.stringContaining(message)] });
    expect(result.warnings[0]).not.toContain('hunter2');
  });
});
