/** Programs with seeded bugs must get the reports that they get from clang. */
import { Sandbox } from './harness';

const BUGS = `#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define APART __attribute__((noinline))
int exported[4] = {1, 2, 3, 4};
static int twin[3];
int other(int);
APART int peek(const void *bytes, int at) { return ((const volatile char *)bytes)[at]; }
APART int edited(int n) {
  return n - 7;
}
APART int heap(int n) {
  char *block = calloc(8, 1);
  return peek(block, 7 + n);
}
APART int stack(int n) {
  char first[10] = "abc";
  int second[3] = {n};
  return peek(second, 0) + peek(first, 9 + n);
}
APART int scope(int n) {
  char *volatile kept;
  {
    char inner[4] = {n};
    kept = inner;
    if (!n) return peek(kept, 0);
  }
  return peek(kept, 0);
}
APART int global(int n) { return peek(exported, 15 + n); }
APART int hidden(int n) { twin[0]++; return peek(twin, 11 + n); }
APART int local(int n) { static char own[5]; own[0]++; return peek(own, 4 + n); }
APART int string(int n) { return peek("literal", 7 + n); }
APART int freed(int n) {
  char *block = calloc(8, 1);
  if (n) free(block);
  return peek(block, 0);
}
APART int overflow(int n) {
  int most = INT_MAX;
  return most + n;
}
APART int shift(int n) { return 1 << (30 + 2 * n); }
int (*const bugs[])(int) = {heap, stack, scope, global, hidden, local, string, freed, overflow, shift};
int main(int count, char **words) {
  if (count > 1) return bugs[atoi(words[1])](1) & 0;
  for (int bug = 0; bug < 10; bug++) printf("%d ", bugs[bug](0) ^ other(bug) ^ edited(bug));
}
`;
/** It has a static and a string of the same names, and exports no variable. */
const OTHER = `static int twin[9];
int peek(const void *, int);
int other(int n) { return twin[n % 9]++ + peek("literal", n % 7); }
`;
const KINDS = [
  ...['heap-buffer-overflow', 'stack-buffer-overflow', 'stack-use-after-scope'],
  ...Array(4).fill('global-buffer-overflow'),
  ...['heap-use-after-free', 'signed integer overflow', 'shift exponent'],
];

/** A report without its addresses and its views of memory. */
function reportOf(box, cc, program, args, options = '') {
  const env = {
    ASAN_OPTIONS: `detect_leaks=0:${options}`,
    ASAN_SYMBOLIZER_PATH: `/usr/bin/llvm-symbolizer-${cc.split('-')[1]}`,
  };
  const { status, stdout, stderr } = box.tryExec(box.path(program), args, { env });
  const report = stderr
    .split('Shadow bytes')[0]
    .replace(/0x[0-9a-f]+|==\d+==|BuildId: \w+/g, '')
    .replace(/^(?: +[0-9a-f]{2})+$/gm, '')
    // Variables lie in another order, so the one after the overflow is another.
    .replace(/.* bytes (?:before|to the left of) global variable .*\n(?: +'.*' is ascii string .*\n)?/g, '')
    .replaceAll(program, '')
    // Where a string is written is not described, and clang numbers strings as it meets them.
    .replace(/'\.str[.\d]*' defined in '.*?'/, "'.str'")
    .replace(/'\.str[.\d]*' is ascii/, "'.str' is ascii");
  return { status, stdout, report };
}

function link(box, cc, flags, sources) {
  box.exec(cc, ...flags, ...sources, '-o', 'by-clang');
  box.exec(cc, ...flags, ...sources.map((name) => name.replace(/\.\w+$/, '.o')), '-o', 'by-defuse');
}

function expectReport(box, cc, args, kind, options?) {
  const expected = reportOf(box, cc, 'by-clang', args, options);
  if (kind) expect(expected.report).toContain(kind);
  else expect(expected).toMatchObject({ status: 0, report: '' });
  expect(reportOf(box, cc, 'by-defuse', args, options)).toEqual(expected);
}

test.each([
  ['clang-14', '-O1 -g -fsanitize=address,undefined', [1, 3, 4, 6, 8]],
  ['clang-19', '-O1 -g -fsanitize=address,undefined', [...KINDS.keys()]],
  ['clang-22', '-O0 -g -fsanitize=address', [1, 2, 4, 7]],
  ['clang-22', '-O2 -fsanitize=undefined -fno-sanitize-recover=all', [8, 9]],
])("%s %s: the reports are clang's, and a new line rebuilds only its function", (cc, line, bugs) => {
  const flags = line.split(' ');
  const box = new Sandbox({ 'a.c': BUGS, 'b.c': OTHER });
  for (const name of ['a.c', 'b.c']) expect(box.build(name, flags, { cc })).toMatchObject({ mode: 'functions' });
  box.edit('a.c', '  return n - 7;', '  char more[2] = {n * 3};\n  n += peek(more, 0);\n  return n - 7;');
  expect(box.build('a.c', flags, { cc }).rebuilt.filter((name) => name !== 'main')).toEqual(['edited']);
  expect(box.read('a.o')).toEqual(box.cleanBuild('a.c', flags, { cc }));
  link(box, cc, flags, ['a.c', 'b.c']);
  expectReport(box, cc, [], undefined);
  for (const bug of bugs) expectReport(box, cc, [String(bug)], KINDS[bug]);
});

test.each(['clang++-14', 'clang++-22'])('%s: constructors, exceptions and inline variables', (cc) => {
  const shared = `extern "C" int printf(const char *, ...);
struct Base { virtual int size() { return 1; } };
struct Wide : Base { int field = 2; int size() override { return field; } };
inline int &counter() { static int count = printf("once "); return count; }
extern int late;
`;
  const box = new Sandbox({
    'a.cpp': `${shared}int early = late + counter();
int main(int count, char **) {
  Base base;
  try { throw counter(); } catch (int thrown) { printf("%d %d", thrown, Wide().size()); }
  return count > 1 ? static_cast<Wide *>(&base)->size() : 0;
}
`,
    'b.cpp': `${shared}int late = counter()++;\n`,
  });
  const flags = ['-O1', '-g', '-fsanitize=address,undefined'];
  for (const name of ['a.cpp', 'b.cpp']) expect(box.build(name, flags, { cc })).toMatchObject({ mode: 'functions' });
  link(box, cc, flags, ['a.cpp', 'b.cpp']);
  expectReport(box, cc, [], undefined);
  expectReport(box, cc, ['cast'], 'downcast of address');
  const { report } = reportOf(box, cc, 'by-defuse', [], 'check_initialization_order=1');
  expect(report).toMatch(/initialization-order-fiasco[^]*a\.cpp:6[^]*'late' defined in '.*b\.cpp:6/);
});

test.each([
  ['-fsanitize=memory', /such as memory/],
  ['-fsanitize=local-bounds', /such as local-bounds/],
  ['-fsanitize=address -fno-sanitize-address-use-after-scope', /default settings/],
  ['-fsanitize=address -fsanitize-address-use-after-return=always', /with -fsanitize-address-use-after-return/],
  ['-fsanitize=undefined --target=aarch64-linux-gnu', /only for x86-64/],
])('%s is compiled whole', (line, reason) => {
  const result = new Sandbox({ 'b.c': OTHER }).build('b.c', ['-O1', ...line.split(' ')]);
  expect(result).toMatchObject({ mode: 'whole-file', reason: expect.stringMatching(reason) });
});
