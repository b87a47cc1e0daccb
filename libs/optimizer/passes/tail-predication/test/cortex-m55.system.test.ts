/** Plain C, through the command, to tail-predicated loops that run on an emulated Cortex-M55. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Sandbox } from '../../../../../apps/cli/test/harness';

const sources = join(__dirname, 'cortex-m55');
const loops = join(sources, 'loops.c');
const names = [...readFileSync(loops, 'utf8').matchAll(/^LOOP\((\w+)/gm)].map((match) => match[1]);
/** The board passes overlapping arrays of different types. */
const target = ['--target=thumbv8.1m.main-none-eabihf', '-mcpu=cortex-m55', '-ffreestanding', '-fno-strict-aliasing'];
const passes = 'loop-vectorize<fold-tail>,tail-predication';
const flags = [...target, '-O2', '-fno-vectorize', '-DVARIANT=predicated'];
const sandbox = new Sandbox();

beforeAll(() => {
  const scalar = [...target, '-O1', '-fno-vectorize', '-fno-slp-vectorize', '-DVARIANT=scalar', '-c'];
  sandbox.exec('clang-19', ...scalar, loops, join(sources, 'board.c'));
});

function expectScalarResults(object: string): void {
  sandbox.exec('ld.lld-19', '-T', join(sources, 'board.ld'), 'board.o', 'loops.o', object, '-o', 'image');
  const machine = ['-M', 'mps3-an547', '-nographic', '-semihosting', '-nic', 'none', '-kernel', 'image'];
  const { status, stdout, stderr } = sandbox.tryExec('qemu-system-arm', machine, { timeout: 120_000, input: '' });
  expect((stdout + stderr).match(/^(\w+ (same|differs)|fault)$/gm)?.sort()).toEqual(
    names.map((name) => `${name} same`).sort(),
  );
  expect(status).toBe(0);
}

/** The functions of the object that have this instruction. */
function functionsWith(instruction: RegExp, object: string): string[] {
  const listing = sandbox.exec('llvm-objdump-19', '--mcpu=cortex-m55', '-d', object).split(/^\w+ </m);
  return names.filter((name) => listing.some((code) => code.startsWith(`${name}>`) && instruction.test(code)));
}

test('every loop has vctp in the IR that we write, and gives the scalar results', () => {
  const built = sandbox.defuse([
    'build',
    loops,
    '-o',
    'predicated.ll',
    '--cc',
    'clang-19',
    '--passes',
    passes,
    '--',
    ...flags,
  ]);
  expect(built.status).toBe(0);
  const bodies = sandbox
    .read('predicated.ll')
    .toString()
    .split(/^define /m)
    .slice(1);
  expect(bodies.filter((body) => /call .*@llvm\.arm\.mve\.vctp/.test(body))).toHaveLength(names.length);
  sandbox.exec('clang-19', ...target, '-O2', '-c', 'predicated.ll');
  expectScalarResults('predicated.o');
});

test.each([
  [14, '-g'],
  [19, '-g0'],
  [19, '-g'],
  [22, '-g0'],
])('the launcher with clang %i %s makes tail-predicated loops that give the scalar results', (release, debug) => {
  const { status, result } = sandbox.launch([`clang-${release}`, ...flags, debug, '-c', loops, '-o', 'launched.o'], {
    DEFUSE_PASSES: passes,
  });
  expect({ status, mode: result.mode }).toEqual({ status: 0, mode: 'functions' });
  expect(functionsWith(/vctp|letp/, 'launched.o')).toEqual(names);
  // Whether `vctp` then becomes `dlstp` and `letp` is the code generator's choice.
  expect(functionsWith(/letp/, 'launched.o')).toEqual(
    expect.arrayContaining(['multiply_words', 'widen_bytes', 'sum_words', 'dot_product']),
  );
  expectScalarResults('launched.o');
});
