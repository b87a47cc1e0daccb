/**
 * Remote workers on a real project: the same bytes under faults, the queue's overhead, and a simulation of large fleets.
 *   npx tsx tools/bench/queue.ts [FILE [FLAG...]]   by default, sqlite3.c
 */
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Environment, openStore } from '@defuse/store';
import type { Executor, GenerateJob } from '@defuse/workers';
import { type FunctionNote, Journal, readNotes, readSteps, StoredMap } from '@defuse/history';
import { QueueExecutor, startWorker } from '@defuse/remote-workers';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { countersOf, defuse, killGroup, start, type Started } from '../harness/command';
import { startNginx, startRedis, stopServers } from '../harness/servers';
import { ProcessorTime } from './queue/processor-time';
import { simulate } from './queue/simulation';
import { copySqlite } from './support/inputs';
import { figure, printTable, seconds, times } from './support/table';
import { median } from './support/timing';

const folder = scratchFolder();
const [input = copySqlite(folder), ...flags] = process.argv.slice(2).map((arg, at) => (at === 0 ? resolve(arg) : arg));
const workers: Started[] = [];

/** Each build has namespaces of its own, so that it finds nothing in the shared cache. */
async function coldBuild(env: Environment) {
  const cache = scratchFolder();
  const settings = { ...env, DEFUSE_CACHE_DIR: cache, DEFUSE_SPLIT: 'always', DEFUSE_REMOTE_NAMESPACES: cache };
  const processorTime = new ProcessorTime();
  const build = start(
    defuse('build', input, '-o', 'out.o', '--cc', 'clang-19', '--', '-O2', ...flags),
    folder,
    settings,
  );
  const { status, stderr, ms } = await build.ended;
  const used = processorTime.stop();
  if (status !== 0) throw new Error(stderr);
  const cpu = [...used.values()].reduce((sum, each) => sum + each, 0);
  const ownCpu = used.get(build.child.pid as number) ?? 0;
  return {
    cache,
    wall: ms / 1000,
    cpu,
    ownCpu,
    object: readFileSync(join(folder, 'out.o')),
    counters: await countersOf(cache),
  };
}

async function addWorker(env: Environment): Promise<Started> {
  const worker = start(
    defuse('worker', '--cc', 'clang-19'),
    folder,
    { ...env, DEFUSE_CACHE_DIR: scratchFolder() },
    true,
  );
  workers.push(worker);
  await worker.printed(/ready/);
  return worker;
}

/** The time of a batch of 40 kB of text whose jobs take none. */
async function measureTripMs(queue: Environment): Promise<number> {
  const unit = readFileSync(require.resolve('typescript'), 'latin1').slice(0, 40_000).replaceAll('asm', '');
  const instant = (worker: string): Executor => ({
    run: (jobs) => jobs.map(async () => ({ bytes: Buffer.from(unit.slice(0, 10_000)), ms: 0, worker })),
  });
  const ignore = (): void => undefined;
  const common = { env: { ...queue, DEFUSE_CACHE_DIR: scratchFolder() }, version: 'trip', toolchain: 'trip' };
  let announce = ignore;
  const isReady = new Promise<void>((settle) => (announce = settle));
  const worker = await startWorker({
    ...common,
    passNames: new Set(),
    executor: instant('remote'),
    slots: 1,
    log: announce,
  });
  await isReady;
  const executor = new QueueExecutor({
    ...common,
    local: instant('local'),
    localSlots: 1,
    warn: console.error,
    count: ignore,
  });
  const target = {
    toolchain: 'trip',
    llvmOptions: [],
    triple: '',
    cpu: '',
    features: '',
    codeGenLevel: 2,
    relocation: '',
    codeModel: '',
  } as const;
  const job: GenerateJob = { stage: 'generate', subject: 'f', target, pipeline: '', unit };
  const trips: number[] = [];
  for (let round = 0; round < 300 && trips.length < 50; round++) {
    const began = performance.now();
    const results = await Promise.all(executor.run([job, job]));
    if (results[0].worker !== 'local') trips.push(performance.now() - began);
    else await sleep(100);
  }
  await Promise.all([executor.close(), worker.stop()]);
  if (trips.length === 0) throw new Error('no batch made the trip');
  return median(trips);
}

/** The jobs of the build that filled this cache, and the time that it spent outside them. */
async function measuredJobs(cache: string) {
  const { local } = openStore({ DEFUSE_CACHE_DIR: cache });
  const [entry] = new Journal(cache).read();
  const notes = await readNotes(local, entry);
  const steps = notes && (await readSteps(local, entry.file, notes));
  if (!notes?.stagesBeganAt || !steps) throw new Error(`${input} was not built function by function`);
  const stagesMs = Math.max(...steps.map(({ run }) => run?.endedAt ?? 0)) - notes.stagesBeganAt;
  return {
    functions: await new StoredMap<FunctionNote>(local, notes.maps?.functions).all(),
    serialMs: entry.ms - stagesMs,
  };
}

async function main(): Promise<void> {
  const [nginx, redis] = [await startNginx(), await startRedis()];
  const remote = { DEFUSE_REMOTE: nginx.url, DEFUSE_REMOTE_TOKEN: 'MAIN_TOKEN' };
  const queue = { ...remote, DEFUSE_QUEUE: redis.url, DEFUSE_JOBS: '1' };
  const tripMs = await measureTripMs(queue);
  const local = await coldBuild({ ...remote, DEFUSE_JOBS: '2' });
  const [victim] = [await addWorker(queue), await addWorker(queue)];
  const healthy = await coldBuild(queue);

  /** Resolves when the worker is some batches into the next build, and has more in hand. */
  const whenBusy = async ({ child }: Started): Promise<void> => {
    for (let batches = 0; batches < 5; batches++) await new Promise((settle) => child.stdout?.once('data', settle));
  };
  const [withKill] = await Promise.all([coldBuild(queue), whenBusy(victim).then(() => killGroup(victim))]);
  const replacement = await addWorker(queue);
  const [withRestart] = await Promise.all([coldBuild(queue), whenBusy(replacement).then(() => redis.restart(500))]);

  const builds = {
    'no queue, 2 jobs': local,
    'two workers': healthy,
    'one worker killed': withKill,
    'Redis restarted': withRestart,
  };
  printTable(
    [
      'Cold build, all on one machine',
      'Wall',
      'CPU of all processes',
      'Against no queue',
      'Remote jobs',
      'Batches',
      'Jobs run again',
      'Bytes',
    ],
    Object.entries(builds).map(([name, { wall, cpu, counters, object }]) => [
      name,
      seconds(wall),
      seconds(cpu),
      times(cpu / local.cpu),
      ...['jobs', 'batches', 'jobs-rerun'].map((counter) => `${counters[`queue:${counter}`] ?? 0}`),
      object.equals(local.object) ? 'same' : 'DIFFERENT',
    ]),
  );
  if (Object.values(builds).some(({ object }) => !object.equals(local.object))) process.exitCode = 1;

  const { functions, serialMs } = await measuredJobs(local.cache);
  const jobs = [...functions.values()].flatMap(({ stages }) => stages.map(({ ms }) => ms));
  const dispatchMs = (healthy.ownCpu * 1000) / jobs.length;
  console.log(
    `Measured: ${figure(jobs.length)} jobs, the longest ${seconds(Math.max(...jobs) / 1000)}; front end and merge ` +
      `${seconds(serialMs / 1000)}; the building process ${figure(dispatchMs)} ms a job; a trip ${figure(tripMs)} ms on loopback.\n`,
  );
  const oneCore = simulate(functions, 1, { serialMs, dispatchMs: 0, tripMs: 0 });
  const cell = (count: number, costs: { dispatchMs: number; tripMs: number }): string => {
    const ms = simulate(functions, count, { serialMs, ...costs });
    return `${seconds(ms / 1000)}, ${times(oneCore / ms)}`;
  };
  printTable(
    [`Simulation, against ${seconds(oneCore / 1000)} on one core`, 'With the measured overhead', 'With none'],
    [8, 64, 512].map((count) => [
      `${count} workers`,
      cell(count, { dispatchMs, tripMs }),
      cell(count, { dispatchMs: 0, tripMs: 0 }),
    ]),
  );
}

void main().finally(async () => {
  for (const worker of workers) killGroup(worker);
  await stopServers();
  removeScratchFolders();
});
