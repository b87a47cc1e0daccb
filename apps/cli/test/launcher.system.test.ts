/** Plain clang with the same arguments is the oracle. */
import { rmSync } from 'node:fs';
import { defuseCommand } from '@defuse/testing';
import { CLANG, Sandbox } from './harness';

const FILES = {
  'a.h': '#define VALUE 7\n',
  'a.c': '#include <stdio.h>\n#include "a.h"\nint b(void);\nint main(void) { printf("%d\\n", VALUE + b()); }\n',
  'b.c': 'int b(void) { int unused; return 1; }\n',
};

/** Runs clang, then the launcher cold and warm, and compares what they print and the named files. */
function expectSameAsClang(box, args, files = [], options = {}) {
  const observe = ({ status, stdout, stderr }) => {
    const written = files.map((name) => (box.has(name) ? box.read(name).toString() : null));
    for (const name of files) rmSync(box.path(name), { force: true });
    return { status, stdout, stderr, written };
  };
  const expected = observe(box.tryExec(CLANG, args, options));
  return [1, 2].map(() => {
    const ran = box.launch([CLANG, ...args], {}, options);
    expect(observe(ran)).toEqual(expected);
    return ran.result;
  });
}

test.each([
  [['-MD'], 'a.d'],
  [['-MMD', '-MP', '-MF', 'deps.mk', '-MT', 'other.o', '-o', 'out.o'], 'deps.mk'],
  [['-MMD', '-MQ', '$(OUT)/a.o', '-o', 'sub dir.o'], 'sub dir.d'],
  [['-Wp,-MD,kernel.d'], 'kernel.d'],
])('dependency files with %j', (flags, file) => {
  const [cold, warm] = expectSameAsClang(new Sandbox(FILES), ['-O2', '-c', 'a.c', ...flags], [file]);
  expect(cold).toMatchObject({ mode: 'functions', rebuilt: ['main'] });
  expect(warm).toMatchObject({ cached: true, rebuilt: [] });
});

test('files with the same flags each get their own names', () => {
  const box = new Sandbox(FILES);
  for (const name of ['a', 'b']) {
    expectSameAsClang(
      box,
      ['-O2', '-MD', '-MT', `${name}.o`, '-MF', `${name}.o.d`, '-o', `${name}.o`, '-c', `${name}.c`],
      [`${name}.o.d`],
    );
    expect(box.exec('llvm-readelf-19', '-s', `${name}.o`)).toMatch(new RegExp(`FILE .* ${name}\\.c`));
  }
});

test.each([
  ['warnings', ['-Wall']],
  ['warnings in colour', ['-Wall', '-fcolor-diagnostics']],
  ["the driver's warnings", ['-Wall', '-lm']],
  ['-Werror', ['-Wall', '-Werror']],
  ['an unknown flag', ['--no-such-flag']],
  ['a missing input', ['absent.c']],
])('%s come back as from clang, also on a hit', (_, flags) => {
  const box = new Sandbox(FILES);
  expect(box.tryExec(CLANG, ['-O2', '-c', 'b.c', ...flags]).stderr).not.toBe('');
  expectSameAsClang(box, ['-O2', '-c', 'b.c', ...flags]);
});

test('a terminal gets colour, and a pipe then gets none', () => {
  const box = new Sandbox(FILES, { TERM: 'xterm', NO_COLOR: '' });
  const command = `${process.execPath} ${defuseCommand} ${CLANG} -O2 -Wall -c b.c`;
  for (let round = 0; round < 2; round++)
    expect(box.exec('script', '-qec', command, '/dev/null')).toContain('\x1b[0;1;35mwarning');
  expect(box.launch([CLANG, '-O2', '-Wall', '-c', 'b.c']).stderr).not.toContain('\x1b');
});

test('a failed compile leaves no old object', () => {
  const box = new Sandbox(FILES);
  box.launch([CLANG, '-O2', '-c', 'b.c']);
  box.write({ 'b.c': 'int b(void) { return }\n' });
  const { status, result } = box.launch([CLANG, '-O2', '-c', 'b.c']);
  expect([status, box.has('b.o')]).toEqual([1, false]);
  expect(result).toMatchObject({ ok: false, error: expect.stringContaining('b.c:1:22: error') });
});

test.each([
  ['a large frame', 'void use(char *);\nvoid f(void) { char big[999]; use(big); }\n', ['-Wframe-larger-than=100']],
  ['bad inline assembly', '\nvoid f(void) { __asm__("no_such_instruction"); }\n', []],
  ['a call that is marked as an error', '__attribute__((error("no"))) void bad(void);\nvoid f(void) { bad(); }\n', []],
  [
    'a loop that cannot be vectorized as asked',
    'void g(void);\nvoid f(int n) {\n#pragma clang loop vectorize(enable)\nwhile (n--) g(); }\n',
    [],
  ],
  ['remarks', 'static int g(void) { return 1; }\nint f(void) { return g(); }\n', ['-Rpass=inline']],
])('the back end names the file and line of %s', (_, source, flags) => {
  const box = new Sandbox({ 'a.c': source });
  const args = ['-O2', '-c', 'a.c', ...flags];
  expect(box.tryExec(CLANG, args).stderr).toMatch(/^a\.c:\d+:\d+: /m);
  expectSameAsClang(box, args);
});

describe('the command lines of build tools', () => {
  test('a response file, also when it changes', () => {
    const box = new Sandbox({ 'a.c': 'int main(void) { return CODE; }\n' });
    for (const code of [3, 4]) {
      box.write({ flags: `-O2 "-DCODE=1 + ${code}"\r\n-c a.c` });
      expect(box.launch([CLANG, '@flags']).result).toMatchObject({ mode: 'functions', output: 'a.o' });
      box.exec(CLANG, 'a.o', '-o', 'program');
      expect(box.tryExec(box.path('program'), []).status).toBe(1 + code);
    }
  });

  test('several inputs', () => {
    const box = new Sandbox(FILES);
    expect(box.launch([CLANG, '-O2', '-c', 'a.c', 'b.c']).results).toMatchObject([
      { rebuilt: ['main'] },
      { rebuilt: ['b'] },
    ]);
    expect(box.output(CLANG, 'a.o', 'b.o')).toBe('8\n');
  });

  test('compile and link in one call', () => {
    const box = new Sandbox({ ...FILES, 'b.txt': FILES['b.c'] });
    const ran = box.launch([CLANG, '-O2', '-Werror', 'a.c', '-x', 'c', 'b.txt', '-lm', '-o', 'program']);
    expect(ran).toMatchObject({ status: 0, stderr: '', results: [{ mode: 'functions' }, { mode: 'functions' }] });
    expect(box.exec(box.path('program'))).toBe('8\n');
    expect(box.launch([CLANG, '-O2', 'a.c']).stderr).toContain("undefined reference to `b'");
  });

  test('standard input', () => {
    const box = new Sandbox(FILES);
    for (const value of [2, 3]) {
      const ran = box.launch(
        [CLANG, '-O2', '-xc', '-', '-c', '-o', 'b.o'],
        {},
        { input: `int b(void) { return ${value}; }` },
      );
      expect(ran.result).toMatchObject({ mode: 'functions', rebuilt: ['b'] });
      expect(box.output(CLANG, 'a.c', 'b.o')).toBe(`${7 + value}\n`);
    }
  });

  test('paths with spaces, accents and signs', () => {
    const box = new Sandbox({
      'é $x/ü "q".c': '#include "ñ #1.h"\nint b(void) { return N; }\n',
      'é $x/ñ #1.h': '#define N 2\n',
      ...FILES,
    });
    const args = ['-O2', '-MD', '-c', 'é $x/ü "q".c', '-o', 'é $x/ö.o'];
    expect(expectSameAsClang(box, args, ['é $x/ö.d'])).toMatchObject([{ mode: 'functions' }, { cached: true }]);
    box.write({ 'é $x/ñ #1.h': '#define N 5\n' });
    box.launch([CLANG, ...args]);
    expect(box.output(CLANG, 'a.c', 'é $x/ö.o')).toBe('12\n');
  });

  test.each([
    ['-include', () => undefined, ['-include', 'p.h']],
    ['a precompiled header', ['-o', 'p.pch'], ['-include-pch', 'p.pch']],
    ['a precompiled header found by -include', ['-o', 'p.h.gch'], ['-include', 'p.h']],
  ])('%s', (_, precompile, flags) => {
    const box = new Sandbox({ ...FILES, 'b.c': 'int b(void) { return p(); }\n' });
    for (const value of [1, 20]) {
      box.write({ 'p.h': `static inline int p(void) { return ${value}; }\n` });
      if (Array.isArray(precompile))
        expect(box.launch([CLANG, '-O2', '-x', 'c-header', 'p.h', ...precompile]).status).toBe(0);
      expect(box.launch([CLANG, '-O2', ...flags, '-c', 'b.c']).result).toMatchObject({ ok: true, mode: 'functions' });
      expect(box.output(CLANG, 'a.c', 'b.o')).toBe(`${7 + value}\n`);
    }
  });

  test.each([
    [['--version']],
    [['-E', 'b.c']],
    [['-S', '-O2', 'b.c', '-o', '-']],
    [['-MM', 'a.c']],
    [['-fsyntax-only', '-Wall', 'b.c']],
    [[]],
  ])('%j is left to clang', (args) => expect(expectSameAsClang(new Sandbox(FILES), args)[0].mode).toBe('passthrough'));
});

describe('what is not split', () => {
  test.each([
    [['-fsanitize=thread'], /sanitizers/],
    [['-flto'], /link-time|no object/],
    [['-fprofile-instr-generate', '-fcoverage-mapping'], /profile/],
    [['-fbasic-block-sections=all'], /-fbasic-block-sections asks for sections/],
    [['-fstack-usage'], /unknown option -stack-usage-file/],
    [['--target=riscv64-linux-gnu'], /riscv64/],
  ])("%j gives clang's bytes, and the reason is counted", (flags, reason) => {
    const box = new Sandbox(FILES);
    box.exec(CLANG, '-O2', ...flags, '-c', 'b.c', '-o', 'clang.o');
    expect(box.launch([CLANG, '-O2', ...flags, '-c', 'b.c']).result).toMatchObject({
      mode: 'whole-file',
      rebuilt: null,
      reason: expect.stringMatching(reason),
    });
    expect(box.read('b.o')).toEqual(box.read('clang.o'));
    expect(box.defuse(['cache', 'stats']).stdout).toMatch(reason);
  });

  test('--coverage writes its notes every time', () => {
    const box = new Sandbox(FILES);
    for (let round = 0; round < 2; round++) {
      box.launch([CLANG, '-O2', '--coverage', '-c', 'b.c']);
      rmSync(box.path('b.gcno'));
    }
    expect(box.has('b.o')).toBe(true);
  });

  test('gcc compiles whole, which is an error with passes', () => {
    const box = new Sandbox(FILES);
    expect(box.launch(['gcc', '-c', 'b.c'])).toMatchObject({
      status: 0,
      result: { mode: 'whole-file', reason: 'the compiler is not clang' },
    });
    expect(box.launch(['gcc', '-c', 'b.c'], { DEFUSE_PASSES: 'scalar-folds' })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('cannot run'),
    });
  });

  test.each([
    ['another object format', ['--target=x86_64-apple-macos'], {}, /does not use ELF.*use clang 14 to 22/],
    ['no libLLVM', [], { DEFUSE_LIBLLVM: '/absent/libLLVM.so' }, /no libLLVM.*apt install llvm-19/],
    ['a libLLVM that does not load', [], { DEFUSE_LIBLLVM: 'a.h' }, /libLLVM cannot be used.*apt install llvm-19/],
  ])('%s warns once and compiles whole', (_, flags, env, warning) => {
    const box = new Sandbox(FILES, env);
    const [first, second] = ['-O2', '-O1'].map((level) => box.launch([CLANG, level, ...flags, '-c', 'b.c']));
    expect(first).toMatchObject({ status: 0, stderr: expect.stringMatching(warning), result: { mode: 'whole-file' } });
    expect(second).toMatchObject({ status: 0, stderr: '', result: { mode: 'whole-file' } });
  });

  test('DEFUSE_DISABLE runs only the compiler, and auto compiles a small file whole', () => {
    const box = new Sandbox(FILES);
    expect(box.launch([CLANG, '-O2', '-c', 'b.c'], { DEFUSE_DISABLE: '1' })).toMatchObject({ status: 0, results: [] });
    const plain = box.read('b.o');
    expect(box.launch([CLANG, '-O2', '-c', 'b.c'], { DEFUSE_SPLIT: 'auto' }).result).toMatchObject({
      mode: 'whole-file',
      reason: 'the file is small',
    });
    expect(box.read('b.o')).toEqual(plain);
  });

  test.each([
    ['-O2', 140],
    ['-O0', 800],
  ])('at %s, auto splits from %d branches on, counted in the file and its headers', (level, least) => {
    const branches = (count: number): string => '  if (x) x--;\n'.repeat(count);
    const box = new Sandbox({ 'a.c': `int f(int x) {\n#include "a.h"\n${branches(9)}  return x;\n}\n` });
    const modes = [least - 1, least, least - 1].map((count, round) => {
      box.write({ 'a.h': `x += ${round};\n${branches(count - 9)}` });
      return box.launch([CLANG, level, '-g', '-c', 'a.c'], { DEFUSE_SPLIT: 'auto' }).result.mode;
    });
    expect(modes).toEqual(['whole-file', 'functions', 'whole-file']);
  });
});
