import { chmodSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { listen, startRedis, stopServers } from '../../../tools/harness/servers';
import { CLANG, Sandbox } from './harness';

afterEach(stopServers);

/** Without a compiler on the path, the other checks are quick. */
async function doctor(env, args = [], box = new Sandbox()) {
  const running = box.start(['doctor', '--json', ...args], { PATH: '', ...env });
  const status = await running.ended;
  const [{ ok, findings }] = running.results;
  for (const { status: verdict, fix } of findings)
    expect(fix !== undefined).toBe(verdict === 'problem' || verdict === 'warning');
  return {
    status,
    ok,
    text: running.stdout + running.stderr,
    ...Object.fromEntries(findings.map((finding) => [finding.check, finding])),
  };
}

const { PATH } = process.env;

test('a sound machine passes every check', () => {
  const { status, stdout } = new Sandbox(
    { 'defuse.config.json': `{"cc": "${CLANG}", "files": ["a.c"]}` },
    { DEFUSE_SPLIT: '' },
  ).defuse(['doctor']);
  expect(stdout).toMatch(
    /^ok +compiler +\S+ is clang 19.*\nok +libLLVM .*\nok +linker .*\nok +cache .*\nskipped +remote [^]*ok +project [^]*Defuse is ready\.\n$/,
  );
  expect(status).toBe(0);
});

test('no compiler', async () => {
  expect(await doctor({})).toMatchObject({
    status: 1,
    ok: false,
    compiler: { status: 'problem', fix: expect.stringContaining('apt install') },
    cache: { status: 'ok' },
  });
});

test('a compiler that is not clang', async () => {
  const box = new Sandbox({ cc: '#!/bin/sh\nexit 0\n' });
  chmodSync(box.path('cc'), 0o755);
  expect((await doctor({}, ['--cc', './cc'], box)).compiler.detail).toContain('is not clang');
});

test('a libLLVM that is absent or cannot be loaded', async () => {
  const box = new Sandbox({ 'broken.so': 'no library' });
  for (const name of ['absent.so', 'broken.so']) {
    const found = await doctor({ PATH, DEFUSE_LIBLLVM: box.path(name) }, ['--cc', CLANG]);
    expect(found).toMatchObject({
      status: 1,
      libLLVM: { status: 'problem', detail: expect.stringContaining(name) },
      linker: { status: 'ok' },
    });
  }
});

test('a linker that fails', async () => {
  const box = new Sandbox({ cc: `#!/bin/sh\nexec ${CLANG} -Qunused-arguments -B"$TOOLS" "$@"\n` });
  chmodSync(box.path('cc'), 0o755);
  symlinkSync('/bin/false', box.path('ld'));
  expect(await doctor({ PATH, TOOLS: box.folder }, ['--cc', './cc'], box)).toMatchObject({
    libLLVM: { status: 'ok' },
    linker: { status: 'problem' },
  });
});

test('a cache that cannot be written, bad and mistyped variables, and a bad configuration', async () => {
  const box = new Sandbox({ file: '', 'defuse.config.json': '{"files": ["a.c"], "passes": "scalar-fold"}' });
  const found = await doctor(
    { DEFUSE_CACHE_DIR: box.path('file/cache'), DEFUSE_JOBS: 'many', DEFUSE_MAXSIZE: '1G' },
    [],
    box,
  );
  expect(found).toMatchObject({
    cache: { status: 'problem' },
    settings: { detail: expect.stringContaining('DEFUSE_JOBS') },
    project: { detail: expect.stringContaining('scalar-folds') },
  });
  expect(found.text).toContain("did you mean 'DEFUSE_MAX_SIZE'?");
  expect((await doctor({ DEFUSE_MAX_SIZE: 'big', DEFUSE_REMOTE: 'ftp://x' })).cache.detail).toContain(
    "'big' is not a size",
  );
});

test('a Redis as the remote and as the queue', async () => {
  const { url } = await startRedis();
  expect(await doctor({ DEFUSE_REMOTE: url, DEFUSE_QUEUE: url })).toMatchObject({
    remote: { detail: expect.stringContaining('read and written') },
    queue: { status: 'ok' },
  });
});

test('a Redis that refuses the database', async () => {
  const url = `${(await startRedis('databases 4')).url}/7`;
  const refused = { status: 'problem', detail: expect.stringContaining('DB index is out of range') };
  expect(await doctor({ DEFUSE_REMOTE: url, DEFUSE_QUEUE: url })).toMatchObject({ remote: refused, queue: refused });
});

test('a server that refuses uploads or the token, or is gone; no secret is shown', async () => {
  const server = createServer(({ method, headers }, response) =>
    response.writeHead(headers.authorization !== 'Bearer hunter2' ? 401 : method === 'GET' ? 404 : 405).end(),
  );
  const DEFUSE_REMOTE = `http://127.0.0.1:${await listen(server)}`;
  const env = { DEFUSE_REMOTE, DEFUSE_REMOTE_TOKEN: 'hunter2' };
  const runs = [
    await doctor(env),
    await doctor({ ...env, DEFUSE_REMOTE_READONLY: '1' }),
    await doctor({ DEFUSE_REMOTE: DEFUSE_REMOTE.replace('//', '//me:hunter2@') }),
  ];
  await new Promise((closed) => server.close(closed));
  runs.push(await doctor(env));
  expect(runs.map(({ remote }) => `${remote.status} ${remote.detail}`)).toEqual(
    [/^problem .*405 to PUT/, /^ok .*only read/, /^problem .*401/, /^problem .*ECONNREFUSED/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
  expect(runs.map(({ text }) => text).join()).not.toContain('hunter2');
});
