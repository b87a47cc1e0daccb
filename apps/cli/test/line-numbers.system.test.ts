/** Line numbers are put back after the cache. Every program here must print what clang's prints. */
import { Random } from '@defuse/testing';
import { Sandbox } from './harness';

const PRELUDE = `#include <assert.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
static jmp_buf escape;
static int last;
volatile int never;
static int describe(int code, int line) { printf("%d at %d\\n", code, line); return code; }
static int corrupt(int line) { return describe(11, line); }
static void note(const char *file, const char *function, int line) { last = line; puts(function + !file); }
static void before(int line, const char *file) { last = line + !file; }
__attribute__((noreturn)) static void raise_packed(unsigned packed) {
  printf("%u:%u\\n", packed >> 24, packed & 0xffffff);
  longjmp(escape, 1);
}
static int (*volatile logger)(const char *, ...) = printf;
#define RAISE(code) do { int c = (code); int l = __LINE__; raise_packed(((unsigned)c << 24) | (unsigned)l); } while (0)
`;

const REPORTS = [
  'assert(!never);',
  'printf("%s:%d\\n", __FILE__, __LINE__);',
  'x += corrupt(__LINE__);',
  'note(__FILE__, __func__, __LINE__);',
  'before(__LINE__, __FILE__);',
  'if (x % 5 == 0) RAISE(7);',
  'logger("%d %d %d %d %d %d %d %d\\n", 0, 1, 2, -3, 2147483647, x, __LINE__, __LINE__ + 1);',
  'printf("%d\\n", 70000);',
  'if (x & 2) corrupt(__LINE__);\n  else corrupt(__LINE__);',
  'printf("%c", 65); puts(strrchr("a/b.c", \'/\'));',
];
const COUNT = 6;

function generate(random) {
  const functions = Array.from({ length: COUNT }, (_, index) => {
    const body = [
      REPORTS[index],
      REPORTS[(index + COUNT) % REPORTS.length],
      random.pick(REPORTS),
      random.pick(REPORTS),
    ];
    const statements = body.map((report) => `  x = x * 3 + ${random.between(1, 99)};\n  ${report}\n`);
    return `__attribute__((noinline)) int step${index}(int x) {\n${statements.join('')}  return x;\n}\n`;
  });
  const main = `int (*const steps[])(int) = {${functions.map((_, index) => `step${index}`)}};
int main(void) {
  static int run;
  setvbuf(stdout, 0, _IONBF, 0);
  for (setjmp(escape); run++ < 60;) printf("%d\\n", steps[run % ${COUNT}](run)), printf("%d\\n", last);
  assert(never);
}
`;
  return PRELUDE + functions.join('') + main;
}

function behaviourOf(box, cc, ...inputs) {
  box.exec(cc, ...inputs, '-o', 'program');
  return box.tryExec(box.path('program'), []);
}

test.each([
  [1, 'clang-19', ['-O2']],
  [2, 'clang-14', ['-O2', '-g', '-fPIC']],
  [3, 'clang-22', ['-O3', '-g', '-ffunction-sections']],
  [4, 'clang-19', ['-O0', '-g']],
  [5, 'clang-19', ['-Os']],
])('seed %d, %s %j: a new line rebuilds only its function', (seed, cc, flags) => {
  const random = new Random(seed);
  const box = new Sandbox({ 'a.c': generate(random) });
  expect(box.build('a.c', flags, { cc }).mode).toBe('functions');
  const edited = `step${random.between(0, 2)}`;
  for (const [place, addition, rebuilt] of [
    ['volatile int never;', '\n'.repeat(random.between(1, 300)), []],
    [`${edited}(int x) {`, '\n  x += 2;', [edited]],
  ]) {
    box.edit('a.c', place, place + addition);
    expect(box.build('a.c', flags, { cc })).toMatchObject({ mode: 'functions', rebuilt });
    const expected = behaviourOf(box, cc, ...flags, 'a.c');
    expect(expected.stderr).toMatch(/a\.c:\d+: .*Assertion `never' failed/);
    expect(behaviourOf(box, cc, 'a.o')).toEqual(expected);
  }
  expect(box.exec('llvm-nm-19', 'a.o')).not.toContain('.line.');
  expect(box.read('a.o')).toEqual(box.cleanBuild('a.c', flags, { cc }));
});

test('a constant that decides something stays one, although it is reported', () => {
  const box = new Sandbox({
    'a.c': `#include <stdio.h>
#include <stdlib.h>
void missing(void);
static inline void check(const char *file, int line) { if (line > 1000) missing(); printf("%s %d ", file, line); }
static inline void known(int line) { printf("%d %d ", line, __builtin_constant_p(line)); }
static inline __attribute__((always_inline)) void immediate(int line) { asm volatile("# %0" :: "i"(line)); printf("%d ", line); }
static int echo(int line) { printf("%d ", line); return line; }
__attribute__((noinline, cold)) static void alone(int line) { if (line != 77) missing(); printf("%d ", line); }
volatile int ends = 1;
__attribute__((noreturn, always_inline)) static inline void leave(int code) { if (code > 9) missing(); exit(code - 3); }
int main(void) {
  check(__FILE__, __LINE__);
  known(__LINE__);
  immediate(__LINE__);
  if (echo(__LINE__) > 1000) missing();
  alone(77);
  if (ends) leave(3);
}
`,
  });
  expect(box.build('a.c').mode).toBe('functions');
  expect(box.output('clang-19', 'a.o')).toBe('a.c 12 13 1 14 15 77 ');
});

test('a line number costs what it does in the code of clang', () => {
  const box = new Sandbox({ 'a.c': '#include <assert.h>\nint f(int x) {\n  assert(x > 0);\n  return x;\n}\n' });
  box.build('a.c');
  box.exec('clang-19', '-O2', '-c', 'a.c', '-o', 'clang.o');
  for (const name of ['a', 'clang']) box.exec('llvm-objcopy-19', '-O', 'binary', '-j', '.text', `${name}.o`, name);
  expect(box.read('a')).toEqual(box.read('clang'));
});

test('C++: lines in inline functions, templates and calls that may throw', () => {
  const box = new Sandbox({
    'a.cpp': `#include <stdio.h>
struct Guard { ~Guard() { puts("left"); } };
[[noreturn]] __attribute__((noinline)) void fail(const char *, int line) { throw line; }
template <int N> inline int tell() { return fprintf(stdout, "%d %d\\n", N, __LINE__); }
int main() {
  try { Guard guard; tell<5>(); tell<6>(); fail(__FILE__, __LINE__); } catch (int line) { printf("%d\\n", line); }
}
`,
  });
  const options = { cc: 'clang++-19' };
  box.build('a.cpp', ['-O2'], options);
  box.edit('a.cpp', 'struct', '\n\nstruct');
  expect(box.build('a.cpp', ['-O2'], options)).toMatchObject({ mode: 'functions', rebuilt: [] });
  expect(box.output(options.cc, 'a.o')).toBe('5 6\n6 6\nleft\n8\n');
});
