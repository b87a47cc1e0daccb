/** The worker pool, with real workers. It is here because their target comes from the planner. */
import { planCommand, poolOptionsOf } from '@defuse/compile';
import { findToolchain } from '@defuse/driver';
import { targetOf, WorkerPool } from '@defuse/workers';
import { CLANG, inProcess, installation } from './harness';

let pool;
afterEach(() => pool.close());

async function start(jobs) {
  const { services, requestIn } = inProcess();
  const request = requestIn({ 'a.c': '' });
  const scope = services.scopeFor(request);
  const command = { compiler: CLANG, args: ['-c', 'a.c'] };
  const { invocations, version } = await planCommand(command, scope, services.hostFor(request));
  const toolchain = await findToolchain(invocations[0].program, version, scope);
  const warnings = [];
  pool = new WorkerPool({
    ...poolOptionsOf({ jobs, jobTimeoutMs: 100_000 }, request.cwd, installation),
    env: request.env,
    warn: (message) => warnings.push(message),
  });
  pool.register(toolchain);
  const target = targetOf(invocations[0], toolchain);
  const job = (subject, unit = `define void @${subject}() { ret void }`) => ({
    stage: 'generate',
    subject,
    target,
    pipeline: '',
    unit,
  });
  return { job, warnings, target };
}

const outcomesOf = async (results) =>
  (await Promise.allSettled(results)).map(({ value, reason }) => value?.worker ?? reason.kind ?? reason.message);

test('small jobs share one worker, and one that fails stops no other', async () => {
  const { job, target } = await start(4);
  const jobs = [job('a'), job('b', 'no IR'), job('c'), { ...job('d'), target: { ...target, toolchain: 'another' } }];
  expect(await outcomesOf(pool.run(jobs))).toEqual(['worker 1', 'rejected', 'worker 1', 'unavailable']);
  expect(pool.pids).toHaveLength(1);
});

test("a cancelled request's jobs do not run, and another's do", async () => {
  const { job } = await start(1);
  const cancel = new AbortController();
  const results = [...pool.run([job('a'), job('b')], cancel.signal), ...pool.run([job('c')])];
  cancel.abort(new Error('cancelled'));
  expect(await outcomesOf(results)).toEqual(['cancelled', 'cancelled', 'worker 1']);
});

test('the job of a worker that dies runs again, and idle workers can be retired', async () => {
  const { job, warnings, target } = await start(1);
  await pool.warm(target);
  const results = pool.run([job('a')]);
  process.kill(pool.pids[0], 'SIGKILL');
  expect(await outcomesOf(results)).toEqual(['worker 1']);
  expect(warnings).toEqual([expect.stringContaining('a worker died while compiling a (SIGKILL)')]);
  pool.retireIdle();
  expect(pool.pids).toEqual([]);
});
