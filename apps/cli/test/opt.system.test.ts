import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder, workspaceRoot } from '@defuse/testing';
import { Sandbox } from './harness';

const example = (name: string) => readFileSync(join(workspaceRoot, 'examples/plugin', name), 'utf8');

const input = `; two functions
define i32 @f(i32 %x) {
  %a = add i32 %x, 1
  %b = add i32 %a, 2
  ret i32 %b
}

define i8 @g(<2 x i8> %v, i8 %s) {
  %w = insertelement <2 x i8> %v, i8 %s, i32 0
  %e = extractelement <2 x i8> %w, i32 0
  ret i8 %e
}
`;
const passes = ['--passes', 'scalar-folds,vector-folds'];
const withoutLlvm = () => ({ PATH: scratchFolder() });

it('reads standard input and writes standard output, with no LLVM', () => {
  const sandbox = new Sandbox({}, withoutLlvm());
  expect(sandbox.defuse(['opt', '--passes', '', '-'], {}, { input })).toEqual({
    status: 0,
    stdout: input.replace(/;.*\n/, ''),
    stderr: '',
  });
  const { stdout, stderr } = sandbox.defuse(['opt', ...passes, '--print-after-all'], {}, { input });
  expect(stdout).toMatch(/%b = add i32 %x, 3[^]*ret i8 %s/);
  expect(stderr).toMatch(/^; IR after scalar-folds\n[^]*%x, 3[^]*ret i8 %e[^]*; IR after vector-folds\n[^]*ret i8 %s/);
});

it('caches per function, remarks too, and shares that cache with build', () => {
  const sandbox = new Sandbox({ 'a.ll': input }, withoutLlvm());
  const opt = () => sandbox.defuse(['opt', ...passes, '--remarks', '--json', 'a.ll', '-o', 'b.ll']);
  const cold = opt();
  expect(JSON.parse(cold.stdout)).toMatchObject({ ok: true, mode: 'functions', functions: 2, rebuilt: ['f', 'g'] });
  expect(cold.stderr).toMatch(/^remark: @f: scalar-folds: applied: .*\n[^]*remark: @g: vector-folds: applied: /);
  sandbox.edit('a.ll', '%a, 2', '%a, 7');
  const warm = opt();
  expect([JSON.parse(warm.stdout).rebuilt, warm.stderr]).toEqual([['f'], cold.stderr]);
  expect(sandbox.read('b.ll').toString()).toContain('%x, 8');
  const built = sandbox.defuse(['build', 'a.ll', '-o', 'c.ll', ...passes, '--json']);
  expect(JSON.parse(built.stdout)).toMatchObject({ ok: true, rebuilt: [] });
  expect(sandbox.read('c.ll')).toEqual(sandbox.read('b.ll'));
});

it('--check passes a right fold, and shows a counter-example for a wrong one', () => {
  const wrong = `import { definePass, Flag } from 'defuse-build';
export default definePass({ name: 'wrong', run(fn) {
  console.log('at', fn.name);
  for (const each of fn.instructions) if (each.opcode === 'add') each.flags = Flag.nsw;
  return 'instructions';
} });`;
  const sandbox = new Sandbox({ 'a.ll': input, 'wrong.ts': wrong });
  const { status, stdout, stderr } = sandbox.defuse([
    'opt',
    '--passes',
    'vector-folds,wrong',
    '--plugin',
    'wrong.ts',
    '--check',
    'a.ll',
    '-o',
    'b.ll',
  ]);
  expect([status, stdout, sandbox.has('b.ll')]).toEqual([1, '', false]);
  expect(stderr).toMatch(
    /^at f\n[^]*counter-example for @f after wrong:[^]*poison[^]*check: 1 passed, 1 failed, 0 not run/,
  );
});

it.each([
  [['bad.ll'], "bad.ll:3:8: error: 'ad' is not an instruction\n  %a = ad i32 %x, 1\n       ^\n"],
  [['gone.ll'], expect.stringMatching(/^defuse: error: cannot read gone\.ll: .*\n$/)],
  [
    ['--passes', 'scalar-fold', 'bad.ll'],
    expect.stringMatching(/^defuse: error: unknown pass 'scalar-fold'\. Did you mean 'scalar-folds'\?.*\n$/),
  ],
])('%j fails with a message, and keeps the last output', (args, stderr) => {
  const sandbox = new Sandbox({ 'bad.ll': input.replace('add', 'ad'), 'out.ll': 'last' });
  expect(sandbox.defuse(['opt', ...args, '-o', 'out.ll'])).toEqual({ status: 1, stdout: '', stderr });
  expect(sandbox.read('out.ll').toString()).toBe('last');
});

describe('a plugin in a compile', () => {
  const files = { 'a.c': example('average.c'), 'p.ts': example('checked-division.ts') };
  const env = { DEFUSE_PLUGINS: 'p.ts', DEFUSE_PASSES: 'scalar-folds,checked-division<handler=divided_by_zero>' };

  it.each([
    ['clang-19 -O2', 'always', 'functions'],
    ['clang-22 -O2 -g', 'always', 'functions'],
    ['clang-14 -O1 -g', 'always', 'functions'],
    ['clang-19 -O2 -g', 'never', 'whole-file'],
  ])('runs in the launcher for %s, split %s', (command, split, mode) => {
    const sandbox = new Sandbox(files, { ...env, DEFUSE_SPLIT: split });
    expect(sandbox.launch([...command.split(' '), '-c', 'a.c'])).toMatchObject({
      status: 0,
      stderr: '',
      result: { mode },
    });
    expect(sandbox.output('clang-19', 'a.o')).toBe('there is nothing to average\n');
    expect(sandbox.exec(sandbox.path('program'), '4', '8')).toBe('6\n');
  });

  it.each(['always', 'never'])('is named where only LLVM sees what it broke, split %s', (split) => {
    const plugin = `import { Builder, definePass, i32 } from 'defuse-build';
export default definePass({ name: 'bad', run(fn) {
  if (fn.name === 'bucket') Builder.atStart(fn.entry).intrinsic('llvm.smax', [i32], i32, [fn.args[0]]);
  return 'instructions';
} });`;
    const sandbox = new Sandbox({ ...files, 'p.ts': plugin }, { ...env, DEFUSE_PASSES: 'bad', DEFUSE_SPLIT: split });
    const { status, stderr } = sandbox.launch(['clang-19', '-O2', '-g', '-c', 'a.c']);
    expect([status, sandbox.has('a.o')]).toEqual([1, false]);
    expect(stderr).toContain("pass 'bad' of the plugin p.ts broke @bucket, says LLVM: ");
  });

  it("sees the source's true lines if it asks for them", () => {
    const plugin = `import { definePass } from 'defuse-build';
export default definePass({ name: 'lines', readsDebugInfo: true, run(fn) {
  if (fn.name === 'average') console.log('line', fn.entry.terminator.debugLocation.field('line'));
  return 'nothing';
} });`;
    const sandbox = new Sandbox({ ...files, 'p.ts': plugin }, { ...env, DEFUSE_PASSES: 'lines' });
    expect(sandbox.launch(['clang-19', '-O2', '-g', '-c', 'a.c'])).toMatchObject({
      stderr: 'line 9\n',
      result: { mode: 'whole-file', reason: 'the pass lines reads debug information' },
    });
  });

  it('may be an external command', () => {
    const plugin = `import { defineExternalPass } from 'defuse-build';
export default defineExternalPass({ name: 'halve', command: ['sed', 's/ = sdiv / = ashr /'] });`;
    const sandbox = new Sandbox({ ...files, 'p.ts': plugin }, { ...env, DEFUSE_PASSES: 'halve' });
    expect(sandbox.launch(['clang-19', '-O2', '-c', 'a.c']).result).toMatchObject({ ok: true, mode: 'functions' });
    sandbox.exec('clang-19', 'a.o', '-o', 'program');
    expect(sandbox.exec(sandbox.path('program'), '4', '8')).toBe('3\n');
  });
});

it('under watch, an edited plugin reruns its stage and only what its new output reaches', async () => {
  const plugin = `import { constantInt, definePass, i32 } from 'defuse-build';
import { answers } from './answers';
export default definePass({ name: 'answer', run(fn) {
  fn.entry.terminator.setOperand(0, constantInt(i32, answers[fn.name]));
  return 'instructions';
} });`;
  const answers = (f: string) => `export const answers = { f: ${f}, g: 2 };`;
  const sandbox = new Sandbox({
    'a.c': 'int f(void) { return 0; }\nint g(void) { return 0; }\n',
    'p.ts': plugin,
    'answers.ts': answers('1'),
  });
  sandbox.write({
    'log.ts': `import { definePass } from 'defuse-build';
export const passes = ['before', 'after'].map((name) => definePass({ name, run: (fn) => (console.log(name, fn.name), 'nothing') }));`,
  });
  const args = [
    'a.c',
    '--cc',
    'clang-19',
    '--plugin',
    'p.ts',
    '--plugin',
    'log.ts',
    '--passes',
    'before,answer,after',
    '--json',
    '--',
    '-O2',
  ];
  const watcher = sandbox.start(['watch', ...args]);
  expect(await watcher.next()).toMatchObject({ ok: true });

  sandbox.write({ 'answers.ts': `import { late } from './late';\n${answers('late')}` });
  expect((await watcher.next(({ ok }) => !ok)).error).toContain('Could not resolve "./late"');
  sandbox.write({ 'late.ts': 'export const late = 77;' });
  expect(await watcher.next(({ ok }) => ok)).toMatchObject({ rebuilt: ['f', 'g'] });
  expect(sandbox.exec('llvm-objdump-19', '-d', 'a.o')).toContain('$0x4d');
  watcher.child.kill('SIGINT');
  await watcher.ended;
  expect(watcher.stderr.match(/^(?:before|after) \w+$/gm).sort()).toEqual([
    'after f',
    'after f',
    'after g',
    'before f',
    'before g',
  ]);
  expect(sandbox.defuse(['build', '-o', 'clean.o', ...args], { DEFUSE_CACHE_DIR: scratchFolder() }).status).toBe(0);
  expect(sandbox.read('a.o')).toEqual(sandbox.read('clean.o'));
});
