/** `defuse worker` processes and the real compiler. tools/bench/queue.ts does the same on a real project. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '@defuse/store';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import {
  buildIn,
  countersOf,
  defuse,
  killGroup,
  manyFunctions,
  start,
  type Started,
  writeFiles,
} from '../../../../tools/harness/command';
import { type RedisServer, startRedis, stopServers } from '../../../../tools/harness/servers';

const root = writeFiles(scratchFolder(), { 'a.c': manyFunctions(100) });
const workerCache = scratchFolder();
const workers: Started[] = [];
let redis: RedisServer;
let expected: Buffer;

async function build(env: Environment, flags = ['-O3']) {
  const result = await buildIn(root, ['a.c', '--', ...flags], { DEFUSE_JOBS: '1', ...env });
  expect(result.mode).toBe('functions');
  return { ...result, object: readFileSync(join(root, 'a.o')) };
}

async function startWorker(compiler = 'clang-19'): Promise<Started> {
  const env = { DEFUSE_QUEUE: redis.url, DEFUSE_JOBS: '2', DEFUSE_CACHE_DIR: workerCache };
  const worker = start(defuse('worker', '--cc', compiler), scratchFolder(), env, true);
  workers.push(worker);
  await worker.printed(/ready/);
  return worker;
}

beforeAll(async () => ({ object: expected } = await build({})));
beforeEach(async () => (redis = await startRedis()));
afterEach(async () => {
  workers.splice(0).forEach((worker) => killGroup(worker));
  await stopServers();
});
afterAll(removeScratchFolders);

test('two workers give the bytes of a local build, also when one is killed and when Redis restarts', async () => {
  const env = { DEFUSE_QUEUE: redis.url };
  const [first, second] = await Promise.all([startWorker(), startWorker()]);
  const killing = Promise.any([first, second].map((worker) => worker.printed(/ran \d+/).then(() => worker))).then(
    (victim) => {
      killGroup(victim);
      return victim === first ? second : first;
    },
  );
  const withKill = await build(env);
  expect([withKill.object.equals(expected), withKill.stderr]).toEqual([true, '']);
  expect((await countersOf(withKill.cache))['queue:jobs']).toBeGreaterThan(20);

  const survivor = await killing;
  const restarting = new Promise((resolve) => survivor.child.stdout?.once('data', () => resolve(redis.restart())));
  const withRestart = await build(env);
  await restarting;
  expect(withRestart.object.equals(expected)).toBe(true);
  expect(withRestart.stderr).toMatch(/^defuse: warning: queue redis:.*; building locally\n$/);

  await survivor.printed(/ready/, 2);
  const forArm = await build(env, ['-Os', '--target=aarch64-linux-gnu']);
  expect(forArm.stderr).toBe('');
  expect((await countersOf(forArm.cache))['queue:jobs']).toBeGreaterThan(20);
  survivor.child.kill('SIGTERM');
  expect((await survivor.ended).status).toBe(0);
});

test('a worker with another toolchain gets no job', async () => {
  const worker = await startWorker('clang-14');
  const { object, stderr } = await build({ DEFUSE_QUEUE: redis.url });
  expect(object.equals(expected)).toBe(true);
  expect(stderr).toMatch(/^defuse: warning: .*no live worker.*\n$/);
  worker.child.kill('SIGINT');
  expect(await worker.ended).toMatchObject({ status: 0, stdout: expect.not.stringContaining('ran') });
});

test.each([
  [[], undefined, 2, 'DEFUSE_QUEUE is not set'],
  [['--cc', 'clang-19'], 'queue', 1, 'DEFUSE_QUEUE is not a valid URL'],
  [['--cc', 'true'], 'queue', 1, 'a worker needs clang'],
])('defuse worker %j with the queue %s says what is wrong', async (args, queue, status, message) => {
  const ran = await start(defuse('worker', ...args), root, { DEFUSE_QUEUE: queue, DEFUSE_CACHE_DIR: workerCache })
    .ended;
  expect(ran).toMatchObject({ status, stderr: expect.stringContaining(`defuse: error: ${message}`) });
});
