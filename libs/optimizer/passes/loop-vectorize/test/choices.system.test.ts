/** Searches, kept values, minima and maxima in the forms that each clang gives everyday C. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Sandbox } from '../../../../../apps/cli/test/harness';

const files = { 'choices.c': readFileSync(join(__dirname, 'choices.c'), 'utf8') };
const loops = [...files['choices.c'].matchAll(/^(?:LOOP|SEARCH)\((\w+)/gm)].map(([, name]) => name);
const flags = ['-O2', '-fno-vectorize', '-fno-slp-vectorize'];

/** Those of the loops whose code compares no vectors. */
function scalarLoops(sandbox: Sandbox): string[] {
  const listing = sandbox.exec('llvm-objdump-19', '-d', 'choices.o').split(/^\w+ </m);
  const comparesVectors = /\tv?(pcmp|pmin|pmax|(cmp\w+|min|max)p[sd])/;
  return loops.filter((name) => listing.some((code) => code.startsWith(`${name}>`) && !comparesVectors.test(code)));
}

let expected: string;
beforeAll(() => {
  expected = new Sandbox(files).output('clang-22', '-O0', 'choices.c', '-lm');
  expect(expected.trim().split('\n')).toHaveLength(loops.length);
});

test('without the pass, every loop is scalar', () => {
  const sandbox = new Sandbox(files);
  sandbox.exec('clang-22', ...flags, '-c', 'choices.c');
  expect(scalarLoops(sandbox)).toEqual(loops);
});

test.each([
  // Clang 14 does not say how much malloc allocates.
  [14, 'loop-vectorize<width=8;interleave=2>', ['allocated']],
  [19, 'loop-vectorize<width=4;interleave=3;fold-tail>', []],
  [22, 'loop-vectorize<width=16>', []],
])('with clang %i and %s, the results stay and nothing is read past an array', (release, passes, refused) => {
  const sandbox = new Sandbox(files, { DEFUSE_PASSES: passes, DEFUSE_SPLIT: 'always' });
  expect(sandbox.launch([`clang-${release}`, ...flags, '-g', '-c', 'choices.c'])).toMatchObject({
    status: 0,
    stderr: '',
  });
  expect(scalarLoops(sandbox)).toEqual(refused);
  expect(sandbox.output('clang-19', 'choices.o', '-lm')).toBe(expected);
});

test('so they do in loops that clang has unrolled, at the widths that suit this processor', () => {
  const sandbox = new Sandbox(files);
  sandbox.exec('clang-22', ...flags, '-march=native', '-S', '-emit-llvm', 'choices.c');
  const { status, stderr } = sandbox.defuse([
    'opt',
    '--passes',
    'loop-vectorize',
    '--remarks',
    'choices.ll',
    '-o',
    'out.ll',
  ]);
  expect(status).toBe(0);
  expect(stderr).toMatch(/@first_minimum: .* vectorized: /);
  expect(sandbox.output('clang-22', '-march=native', 'out.ll', '-lm')).toBe(expected);
});
