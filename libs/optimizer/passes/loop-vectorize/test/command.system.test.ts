/** The pass as a cached stage on plain C. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { workspaceRoot } from '@defuse/testing';
import { Sandbox } from '../../../../../apps/cli/test/harness';

const source = readFileSync(join(__dirname, 'program.c'), 'utf8');
const vectorizable = ['add', 'copy_positive', 'differences', 'sum', 'walk'];
const flags = ['-O2', '-fno-vectorize', '-fno-slp-vectorize'];

function functionsWithVectors(sandbox: Sandbox): string[] {
  const listing = sandbox.exec('llvm-objdump-19', '-d', 'program.o').split(/^\w+ </m);
  return vectorizable.filter((name) =>
    listing.some((code) => code.startsWith(`${name}>`) && /\tp(add|sub|cmp|srl)/.test(code)),
  );
}

let scalarOutput: string;
beforeAll(() => {
  scalarOutput = new Sandbox({ 'program.c': source }).output('clang-19', '-O0', 'program.c');
});

test.each([
  [14, '-g0', 'loop-vectorize<width=4>', 'always'],
  [14, '-g', 'loop-vectorize<width=8;fold-tail>', 'always'],
  [19, '-g', 'loop-vectorize<width=4;interleave=3>', 'never'],
  [22, '-g0', 'loop-vectorize<width=8>', 'never'],
  [22, '-g', 'loop-vectorize<width=4;fold-tail>', 'always'],
])('the launcher with clang %i %s and %s, split %s, keeps the results', (release, debug, passes, split) => {
  const sandbox = new Sandbox({ 'program.c': source }, { DEFUSE_PASSES: passes, DEFUSE_SPLIT: split });
  const { status, stderr, result } = sandbox.launch([`clang-${release}`, ...flags, debug, '-c', 'program.c']);
  expect({ status, stderr, mode: result.mode }).toEqual({
    status: 0,
    stderr: '',
    mode: split === 'never' ? 'whole-file' : 'functions',
  });
  expect(functionsWithVectors(sandbox)).toEqual(vectorizable);
  expect(sandbox.output('clang-19', 'program.o')).toBe(scalarOutput);
});

test('an edit rebuilds one function, to the bytes of a clean build', () => {
  const build = (sandbox: Sandbox) => {
    const args = [
      'build',
      'program.c',
      '-o',
      'program.o',
      '--cc',
      'clang-19',
      '--passes',
      'loop-vectorize',
      '--json',
      '--',
      ...flags,
    ];
    return JSON.parse(sandbox.defuse(args).stdout);
  };
  const sandbox = new Sandbox({ 'program.c': source });
  build(sandbox);
  expect(functionsWithVectors(sandbox)).toEqual(expect.arrayContaining(['add', 'differences', 'sum', 'walk']));
  expect(sandbox.output('clang-19', 'program.o')).toBe(scalarOutput);
  sandbox.edit('program.c', 'a[i] + b[i]', 'a[i] - b[i]');
  expect(build(sandbox).rebuilt).toEqual(['add']);
  const clean = new Sandbox({ 'program.c': sandbox.read('program.c') });
  build(clean);
  expect(sandbox.read('program.o').equals(clean.read('program.o'))).toBe(true);
});

test.each([
  [14, 'loop-vectorize<width=4;fold-tail>'],
  [19, 'loop-vectorize'],
])("--check finds no fault in the benchmark's kernels, as clang %i unrolled them, after %s", (release, passes) => {
  const sandbox = new Sandbox();
  const kernels = join(workspaceRoot, 'tools/bench/kernels/kernels.c');
  sandbox.exec(`clang-${release}`, ...flags, '-mavx2', '-g', '-DVARIANT=kernels', '-S', '-emit-llvm', kernels);
  const { status, stderr } = sandbox.defuse([
    'opt',
    '--passes',
    passes,
    '--check',
    '--remarks',
    'kernels.ll',
    '-o',
    'vectorized.ll',
  ]);
  expect(stderr).toMatch(/@conditional_sum: .* 2 unrolled copies rolled up first/);
  expect(stderr).toMatch(/check: [3-9]\d passed, 0 failed/);
  expect(status).toBe(0);
  sandbox.exec(`llvm-as-${release}`, 'vectorized.ll');
});
