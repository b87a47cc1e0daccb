import { join } from 'node:path';
import { planCommand } from '@defuse/compile';
import { writeFiles } from '../../../../tools/harness/command';
import { CLANG, inProcess } from './harness';

function planner() {
  const { services, requestIn, takeRan } = inProcess();
  const request = requestIn({ 'a.c': '', 'b.c': '', 'c.s': '', flags: '-O1' });
  const plan = (line, { compiler = CLANG, env = {}, hasPasses = false } = {}) =>
    planCommand(
      { compiler, args: line.split(' '), isTerminal: false, hasPasses },
      services.scopeFor({ env: { ...request.env, ...env } }),
      services.hostFor(request),
    );
  return { plan, takeRan, cwd: request.cwd };
}

test('the driver is asked once for all files with the same flags, and again when its inputs change', async () => {
  const { plan, takeRan, cwd } = planner();
  await plan('@flags -c a.c -o a.o');
  expect(await takeRan()).toEqual(['driver']);
  const [invocation] = (await plan('@flags -c b.c -o other.o')).invocations;
  expect([invocation.input, invocation.output, invocation.level, await takeRan()]).toEqual(['b.c', 'other.o', '1', []]);
  await plan('@flags -c b.c -o other.o', { env: { UNREAD: '1' } });
  expect(await takeRan()).toEqual([]);
  await plan('@flags -c b.c -o other.o', { env: { CPATH: join(cwd, 'include') } });
  expect(await takeRan()).toEqual(['driver']);
  writeFiles(cwd, { flags: '-O3' });
  expect([(await plan('@flags -c a.c -o a.o')).invocations[0].level, await takeRan()]).toEqual(['3', ['driver']]);
});

test.each([
  ['-c a.c b.c', {}, { links: false, invocations: [{ input: 'a.c' }, { input: 'b.c' }] }, ['driver']],
  ['a.c -o a', {}, { links: true }, ['driver']],
  ['-E a.c', {}, { reason: 'nothing is compiled', compiles: false }, ['driver']],
  ['-c a.c -o absent/a.o', {}, { reason: 'an output cannot be written' }, ['driver']],
  ['-c a.c -MD -MF /dev/fd/3', {}, { reason: 'an input or output is no file' }, []],
  ['-c a.c', { env: { CC_PRINT_OPTIONS: '1' } }, { reason: 'the driver handles CC_PRINT_OPTIONS' }, []],
  ['-c c.s', {}, { whole: { reason: 'it is assembled or precompiled' } }, ['driver']],
  ['-c a.c --coverage', {}, { whole: { line: { output: 'a.o' } } }, ['driver']],
  ['-c a.c', { compiler: '/usr/bin/gcc' }, { whole: { reason: 'the compiler is not clang' } }, ['kind of compiler']],
  ['-c a.c', { compiler: '/usr/bin/gcc', hasPasses: true }, { compiles: true }, ['kind of compiler']],
])('%s %j', async (line, options, expected, queries) => {
  const { plan, takeRan } = planner();
  expect(await plan(line, options)).toMatchObject(expected);
  expect(await takeRan()).toEqual(queries);
});
