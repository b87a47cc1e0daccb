import { CLANG, Sandbox, slowFunction, until, workersOf } from './harness';

const BUILD = ['build', 'a.c', '--cc', CLANG, '--json', '--', '-O2'];

test('a worker that is killed is replaced, and its function is named', async () => {
  const box = new Sandbox({ 'a.c': slowFunction('slow', 300) });
  const build = box.start(BUILD, { DEFUSE_JOBS: '1' });
  await until(() => workersOf(build.child.pid).some(({ cpuSeconds }) => cpuSeconds > 0.5), 'the job to be under way');
  process.kill(workersOf(build.child.pid)[0].pid, 'SIGKILL');
  expect(await build.ended).toBe(0);
  expect(build.stderr).toMatch(/a worker died while compiling slow \(SIGKILL\)/);
  expect(build.results).toMatchObject([{ mode: 'functions', rebuilt: ['slow'] }]);
});

test('a worker that hangs is named, and the file is compiled whole this once', () => {
  const box = new Sandbox({ 'a.c': 'int f(int x) { return x + 1; }\n' });
  const ran = box.defuse(BUILD, { DEFUSE_JOB_TIMEOUT: '0.000001' });
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining('a worker hung on f') });
  expect(JSON.parse(ran.stdout).mode).toBe('whole-file');
  expect(box.build('a.c').mode).toBe('functions');
});

test('launchers that run at once share one job limit', async () => {
  const names = ['a', 'b', 'c', 'd'];
  const functions = (name) =>
    Array.from({ length: 150 }, (_, n) => `int ${name}${n}(int x) { return x * ${n}; }\n`).join('');
  const box = new Sandbox(Object.fromEntries(names.map((name) => [`${name}.c`, functions(name)])), {
    DEFUSE_JOBS: '2',
  });
  const launchers = names.map((name) => box.start([CLANG, '-O2', '-c', `${name}.c`]));
  let most = 0;
  await until(() => {
    most = Math.max(
      most,
      launchers.flatMap(({ child }) => workersOf(child.pid)).filter(({ isAlive }) => isAlive()).length,
    );
    return launchers.every(({ child }) => child.exitCode !== null);
  }, 'the launchers to end');
  expect(await Promise.all(launchers.map(({ ended }) => ended))).toEqual([0, 0, 0, 0]);
  expect(most).toBeGreaterThan(0);
  expect(most).toBeLessThanOrEqual(2);
});
