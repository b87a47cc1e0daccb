/** Ways in which a compile can change while its source file does not. Each case runs the program. */
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { CLANG, Sandbox } from './harness';

const main = (head, value) => `${head}\nint printf(const char *, ...);\nint main(void) { printf("%d", ${value}); }\n`;

function printed(box, flags = [], env = {}) {
  const ran = box.launch([CLANG, '-O2', ...flags, '-c', 'a.c'], env);
  expect(ran).toMatchObject({ status: 0, stderr: '' });
  return box.output(CLANG, 'a.o');
}

describe.each(['always', 'auto'])('with DEFUSE_SPLIT=%s', (DEFUSE_SPLIT) => {
  test.each([
    [
      'a new header hides one further down the path',
      { 'two/sub/h.h': '#define N 1' },
      '#include <sub/h.h>',
      ['-Ione', '-Itwo'],
      { 'one/sub/h.h': '#define N 2' },
    ],
    [
      'a new header beside its includer hides another',
      { 'two/h.h': '#define N 1', 'one/g.h': '#include "h.h"' },
      '#include "one/g.h"',
      ['-Itwo'],
      { 'one/h.h': '#define N 2' },
    ],
    [
      '__has_include turns true',
      {},
      '#if __has_include("maybe.h")\n#define N 2\n#else\n#define N 1\n#endif',
      [],
      { 'maybe.h': '' },
    ],
    [
      '__has_include of a macro turns true',
      {},
      '#define H <maybe.h>\n#if __has_include(H)\n#define N 2\n#else\n#define N 1\n#endif',
      ['-I.'],
      { 'maybe.h': '' },
    ],
    [
      'a file of #embed changes',
      { blob: '\x01' },
      'static const char data[] = {\n#embed "blob"\n};\n#define N data[0]',
      ['-std=c23'],
      { blob: '\x02' },
    ],
    [
      'a file of .incbin changes',
      { blob: '\x01' },
      '__asm__(".data\\ndata: .incbin \\"blob\\"\\n.text");\nextern char data;\n#define N data',
      [],
      { blob: '\x02' },
    ],
    [
      'a file of .include changes',
      { 'v.s': '.byte 1\n' },
      '__asm__(".data\\ndata:\\n.include \\"v.s\\"\\n.text");\nextern char data;\n#define N data',
      [],
      { 'v.s': '.byte 2\n' },
    ],
  ])('%s', (_, files, head, flags, later) => {
    const box = new Sandbox({ ...files, 'a.c': main(head, 'N') }, { DEFUSE_SPLIT });
    expect(printed(box, flags)).toBe('1');
    box.write(later);
    expect(printed(box, flags)).toBe('2');
  });
});

test('an edit that keeps size and mtime', () => {
  const box = new Sandbox({ 'h.h': '#define N 1', 'a.c': main('#include "h.h"', 'N') });
  box.exec('touch', '-d', '2020-01-01', 'h.h');
  expect(printed(box)).toBe('1');
  box.write({ 'h.h': '#define N 2' });
  box.exec('touch', '-d', '2020-01-01', 'h.h');
  expect(printed(box)).toBe('2');
});

test('a header that another file has read, and that then changed', async () => {
  const box = new Sandbox({ 'h.h': '#define N 1', 'b.c': '#include "h.h"\n', 'a.c': main('#include "h.h"', 'N') });
  box.exec('touch', '-d', '2020-01-01', 'h.h');
  await delay(50);
  box.launch([CLANG, '-O2', '-c', 'b.c']);
  for (const value of [2, 1]) {
    box.write({ 'h.h': `#define N ${value}` });
    box.exec('touch', '-d', '2020-01-01', 'h.h');
    expect(printed(box)).toBe(`${value}`);
  }
});

test('a link that is pointed elsewhere, and a header that goes', () => {
  const box = new Sandbox({
    'v1/h.h': '#define N 1',
    'v2/h.h': '#define N 2',
    'last/h.h': '#define N 3',
    'a.c': main('#include <h.h>', 'N'),
  });
  const flags = ['-Icurrent', '-Ilast'];
  for (const version of [1, 2]) {
    symlinkSync(`v${version}`, box.path('link'));
    renameSync(box.path('link'), box.path('current'));
    expect(printed(box, flags)).toBe(`${version}`);
  }
  rmSync(box.path('v2/h.h'));
  expect(printed(box, flags)).toBe('3');
});

test('a search path from the environment', () => {
  const box = new Sandbox({ 'v1/h.h': '#define N 1', 'v2/h.h': '#define N 2', 'a.c': main('#include <h.h>', 'N') });
  for (const version of [1, 2]) expect(printed(box, [], { CPATH: `v${version}` })).toBe(`${version}`);
});

test('the clock', async () => {
  const box = new Sandbox({ 'a.c': 'int puts(const char *);\nint main(void) { puts(__DATE__ " " __TIME__); }\n' });
  const first = printed(box);
  await delay(1000);
  expect(printed(box)).not.toBe(first);
  expect(printed(box, [], { SOURCE_DATE_EPOCH: '86400' })).toBe('Jan  2 1970 00:00:00\n');
  box.write({ 'a.c': '/* __TIME__ */ int main(void) { return 0; }\n' });
  printed(box);
  expect(box.launch([CLANG, '-O2', '-c', 'a.c']).result.cached).toBe(true);
});

describe('an edit during the compile', () => {
  // The compiler waits at the pipe, after it has read the header, until the header has been replaced.
  const editedAt = (waiting) => {
    const box = new Sandbox(
      { 'h.h': '#define N 1', 'a.c': main('#include "h.h"\n#include "gate"', 'N') },
      { DEFUSE_SPLIT: 'never' },
    );
    box.exec('mkfifo', 'gate', 'second');
    box.exec('sh', '-c', `(${waiting}; echo "#define N 2" > h.h; rm gate; : > gate) > /dev/null 2>&1 &`);
    return box;
  };

  test('while the compiler runs', () => {
    const box = editedAt('exec 4>gate; mv second gate; exec 4>&-; exec 3>gate');
    expect(printed(box)).toBe('1');
    expect(printed(box)).toBe('2');
  });

  test('while the preprocessor runs', () => {
    const box = editedAt('exec 3>gate');
    expect(printed(box)).toBe('2');
    box.write({ 'h.h': '#define N 1' });
    expect(printed(box)).toBe('1');
  });
});

test('-march=native is resolved before the key is made', () => {
  const box = new Sandbox({ 'a.c': 'int f(int x) { return x + 1; }\n' });
  box.build('a.c', ['-O2', '-march=x86-64']);
  expect(box.build('a.c', ['-O2', '-march=native'])).toMatchObject({ mode: 'functions', rebuilt: ['f'] });
});

test('-mllvm options are part of the key, and reach the workers', () => {
  const box = new Sandbox({ 'a.c': 'int f(int x) { return x + 1; }\nint g(int x) { return x * 3; }\n' });
  box.build('a.c');
  expect(box.build('a.c', ['-O2', '-mllvm', '-align-all-functions=8'])).toMatchObject({
    mode: 'functions',
    rebuilt: ['f', 'g'],
  });
  expect(box.exec('llvm-nm-19', 'a.o')).toMatch(/0100 T g/);
});

test('a profile that changes', () => {
  const box = new Sandbox({
    'a.c':
      'int puts(const char *);\nint main(int n, char **v) { if (n > 1) puts("many"); else puts(v[0]), puts(v[0]); }\n',
  });
  box.exec(CLANG, '-O2', '-fprofile-instr-generate', 'a.c', '-o', 'trainer');
  const objects = [[], ['argument']].map((args) => {
    box.exec(box.path('trainer'), ...args);
    box.exec('llvm-profdata-19', 'merge', 'default.profraw', '-o', 'a.profdata');
    const compile = ['-O2', '-fprofile-instr-use=a.profdata', '-c', 'a.c'];
    box.exec(CLANG, ...compile, '-o', 'clang.o');
    box.launch([CLANG, ...compile]);
    expect(box.read('a.o')).toEqual(box.read('clang.o'));
    return box.read('a.o');
  });
  expect(objects[0]).not.toEqual(objects[1]);
});

test('another compiler under the same name', () => {
  const box = new Sandbox({ 'a.c': main('', '__clang_major__') });
  for (const release of [14, 22]) {
    box.exec('sh', '-c', `ln -sf "$(command -v clang-${release})" clang`);
    expect(box.launch(['./clang', '-O2', '-c', 'a.c']).result.mode).toBe('functions');
    expect(box.output(CLANG, 'a.o')).toBe(`${release}`);
  }
});
