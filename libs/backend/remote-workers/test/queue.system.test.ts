/** Scheduling, faults and refusals against real Redis and nginx. `builds.system.test.ts` runs the real compiler through them. */
import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '@defuse/store';
import { type Executor, type GenerateJob, JobFailure } from '@defuse/workers';
import { QueueExecutor, startWorker } from '@defuse/remote-workers';
import { removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { listen, startNginx, startRedis, stopServers } from '../../../../tools/harness/servers';
import { reasonToRefuse } from '../src/job-rules';

const cleanUps: (() => Promise<void>)[] = [];
afterEach(async () => {
  await Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp()));
  await stopServers();
});
afterAll(removeScratchFolders);

const target = {
  toolchain: 'llvm-a',
  llvmOptions: [],
  triple: 'x86_64-pc-linux-gnu',
  cpu: 'x86-64',
  features: '+sse2',
  codeGenLevel: 2,
  relocation: 'pic',
  codeModel: 'default',
} as const;
const abilities = { toolchain: 'llvm-a', passNames: new Set(['function', 'instcombine']) };
const jobOf = (subject: string, changes: Partial<GenerateJob> = {}): GenerateJob => ({
  stage: 'generate',
  subject,
  target,
  pipeline: 'function<eager-inv>(instcombine<max-iterations=1;no-verify-fixpoint>)',
  unit: 'x'.repeat(6000),
  ...changes,
});
const jobsOf = (count: number, changes?: Partial<GenerateJob>) =>
  Array.from({ length: count }, (_, index) => jobOf(`f${index}`, changes));

function executorThat(wait: () => Promise<unknown>): Executor {
  return {
    run: (jobs) =>
      jobs.map(async ({ subject }) => {
        await wait();
        if (subject === 'bad') throw new JobFailure('diagnostic', subject, 'stack frame too large');
        return { bytes: Buffer.from(`code of ${subject}`), ms: 1, worker: 'local' };
      }),
  };
}

async function addWorker(env: Environment, executor = executorThat(() => sleep(1)), toolchain = 'llvm-a') {
  const lines: string[] = [];
  const options = {
    ...abilities,
    toolchain,
    version: '1',
    executor,
    slots: 2,
    log: (line: string) => lines.push(line),
  };
  const worker = await startWorker({ ...options, env: { ...env, DEFUSE_CACHE_DIR: scratchFolder() } });
  cleanUps.push(() => worker.stop());
  const waitUntilReady = async (times: number) => {
    while (lines.filter((line) => line.startsWith('ready')).length < times) await sleep(10);
  };
  await waitUntilReady(1);
  return { lines, waitUntilReady };
}

function openBuild(env: Environment) {
  const warnings: string[] = [];
  const counters: Record<string, number> = {};
  const executor = new QueueExecutor({
    env: { ...env, DEFUSE_CACHE_DIR: scratchFolder() },
    version: '1',
    toolchain: 'llvm-a',
    local: executorThat(() => sleep(5)),
    localSlots: 1,
    warn: (message) => warnings.push(message),
    count: (name, amount = 1) => (counters[name] = (counters[name] ?? 0) + amount),
  });
  cleanUps.push(() => executor.close());
  /** Returns how many ran remotely. */
  const run = async (jobs: GenerateJob[]) => {
    const results = await Promise.all(executor.run(jobs));
    expect(results.map(({ bytes }) => String(bytes))).toEqual(jobs.map(({ subject }) => `code of ${subject}`));
    return results.filter(({ worker }) => worker !== 'local').length;
  };
  return { executor, run, warnings, counters };
}

test('jobs travel in batches through the shared cache, and a lone one stays here', async () => {
  const [redis, nginx] = [await startRedis(), await startNginx()];
  const env = { DEFUSE_QUEUE: redis.url, DEFUSE_REMOTE: nginx.url, DEFUSE_REMOTE_TOKEN: 'MAIN_TOKEN' };
  await addWorker(env);
  const { run, warnings, counters } = openBuild(env);
  expect(await run(jobsOf(1))).toBe(0);
  expect(await run(jobsOf(200))).toBeGreaterThan(100);
  expect(counters['queue:batches']).toBeLessThan(20);
  expect(readdirSync(join(nginx.root, 'queue'))).toHaveLength(2 * counters['queue:batches']);
  expect(await run(jobsOf(20, { unit: `${'x'.repeat(6000)} call void asm "nop", ""()` }))).toBe(0);
  expect(warnings).toEqual([]);
});

test('neither a build nor a worker uses database 0 when Redis refuses theirs', async () => {
  const { url, port } = await startRedis('databases 4');
  const env = { DEFUSE_QUEUE: `${url}/7`, DEFUSE_CACHE_DIR: scratchFolder() };
  const lines: string[] = [];
  const executor = executorThat(() => sleep(1));
  const worker = await startWorker({
    ...abilities,
    env,
    version: '1',
    executor,
    slots: 2,
    log: (line) => lines.push(line),
  });
  cleanUps.push(() => worker.stop());
  const { run, warnings } = openBuild(env);
  expect(await run(jobsOf(20))).toBe(0);
  expect(warnings).toEqual([expect.stringContaining('DB index is out of range')]);
  const statistics = () => runOk('redis-cli', ['-p', `${port}`, 'info', 'commandstats']);
  // The worker's connections try again and again.
  while (Number(/cmdstat_select:calls=(\d+)/.exec(statistics())?.[1]) < 10) await sleep(100);
  expect(
    statistics()
      .match(/(?<=cmdstat_)[a-z]+/g)
      ?.filter((name) => !/^(?:select|info|client)$/.test(name)),
  ).toEqual([]);
  expect(lines).toEqual([expect.stringContaining('DB index is out of range')]);
});

test('a failing job fails as it does locally, and an abandoned build leaves its jobs unrun', async () => {
  const env = { DEFUSE_QUEUE: (await startRedis()).url };
  await addWorker(env);
  const { executor, counters } = openBuild(env);
  const [bad, ...others] = await Promise.allSettled(executor.run([jobOf('bad'), ...jobsOf(50)]));
  expect(bad).toEqual({ status: 'rejected', reason: expect.any(JobFailure) });
  expect(others.every(({ status }) => status === 'fulfilled')).toBe(true);
  expect(counters['queue:jobs-rerun']).toBe(1);

  const controller = new AbortController();
  const results = Promise.allSettled(executor.run(jobsOf(1000), controller.signal));
  controller.abort('overtaken');
  expect((await results).at(-1)).toEqual({ status: 'rejected', reason: 'overtaken' });
});

test('the batches of a worker that hangs run here', async () => {
  const env = { DEFUSE_QUEUE: (await startRedis()).url };
  let release: (value?: unknown) => void = () => undefined;
  const released = new Promise((resolve) => (release = resolve));
  await addWorker(
    env,
    executorThat(() => released),
  );
  const { run, counters } = openBuild(env);
  expect(await run(jobsOf(12))).toBe(0);
  expect(counters['queue:jobs-rerun']).toBeGreaterThan(0);
  release();
});

test('the build and the worker both outlast a restart of Redis', async () => {
  const redis = await startRedis();
  const env = { DEFUSE_QUEUE: redis.url };
  let restarted: Promise<void> | undefined;
  const worker = await addWorker(
    env,
    executorThat(() => (restarted ??= redis.restart(100))),
  );
  const { run, warnings } = openBuild(env);
  await run(jobsOf(60));
  await worker.waitUntilReady(2);
  expect(warnings).toEqual([expect.stringMatching(/^queue redis:.*; building locally$/)]);
  await sleep(2000);
  expect(await run(jobsOf(400))).toBeGreaterThan(0);
});

test.each<[string, () => Promise<string>, RegExp]>([
  ['there is no worker', async () => (await startRedis()).url, /no live worker/],
  [
    'the only worker has another toolchain',
    async () => {
      const { url } = await startRedis();
      await addWorker({ DEFUSE_QUEUE: url }, undefined, 'llvm-b');
      return url;
    },
    /no live worker/,
  ],
  [
    'the password is wrong',
    async () => (await startRedis('requirepass right')).url.replace('//', '//:hunter2@'),
    /WRONGPASS|NOAUTH/,
  ],
  ['Redis hangs', async () => `redis://127.0.0.1:${await listen(createServer())}`, /in time/],
  ['the URL is not one', async () => 'hunter2', /DEFUSE_QUEUE is not a valid URL/],
])('the build goes on locally when %s', async (_name, start, cause) => {
  const { run, warnings } = openBuild({ DEFUSE_QUEUE: await start() });
  expect(await run(jobsOf(20))).toBe(0);
  expect(warnings).toEqual([expect.stringMatching(cause)]);
  expect(warnings[0]).not.toContain('hunter2');
});

test("a worker's refusal reaches the build", async () => {
  const env = { DEFUSE_QUEUE: (await startRedis()).url };
  await addWorker(env);
  const { run, warnings } = openBuild(env);
  expect(await run(jobsOf(20, { pipeline: 'function(dot-cfg)' }))).toBe(0);
  expect(warnings).toEqual([expect.stringMatching(/refused a batch: the pass dot-cfg/)]);
});

test.each<[unknown, RegExp | undefined]>([
  [jobOf('f'), undefined],
  [jobOf('f', { target: { ...target, llvmOptions: ['-inline-threshold=500'] }, unit: '@asm_helper' }), undefined],
  [null, /malformed/],
  [{ ...jobOf('f'), unit: ['x'] }, /malformed/],
  [{ ...jobOf('f'), stage: 'simplify' }, /malformed/],
  [jobOf('f', { target: { ...target, cpu: '../cpu' } }), /malformed/],
  [{ ...jobOf('f'), stage: 'command' }, /no compile stage/],
  [jobOf('f', { target: { ...target, toolchain: 'llvm-b' } }), /another toolchain/],
  [jobOf('f', { target: { ...target, llvmOptions: ['-load=plugin.so'] } }), /LLVM option/],
  [jobOf('f', { target: { ...target, llvmOptions: ['-info-output-file=1'] } }), /LLVM option/],
  [jobOf('f', { target: { ...target, llvmOptions: ['@options.rsp'] } }), /LLVM option/],
  [jobOf('f', { pipeline: 'function(view-cfg)' }), /view-cfg/],
  [jobOf('f', { pipeline: 'instcombine<file=/data>' }), /pipelines/],
  [jobOf('f', { unit: 'module asm ".incbin \\22data\\22"' }), /assembly/],
  [jobOf('f', { unit: 'call i32asm"nop","=r"()' }), /assembly/],
])('a worker runs only plain compile jobs (%#)', (job, reason) => {
  expect(reasonToRefuse(job, abilities)).toEqual(reason && expect.stringMatching(reason));
});
