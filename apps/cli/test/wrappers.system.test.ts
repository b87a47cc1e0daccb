/** Short C++ functions are compiled within their callers, and have no units of their own. */
import { Sandbox } from './harness';

const CXX = { cc: 'clang++-19' };
const HEADER = `#include <stdio.h>
struct Box {
  int value;
  int get() const { return value + 1; }
  int forward() const { return get(); }
};
`;
const MAIN = `#include "box.h"
extern "C" {
__attribute__((noinline)) int direct(const Box &box) { return box.get(); }
__attribute__((noinline)) int nested(const Box &box) { return box.forward() * 2; }
__attribute__((noinline)) int apart(const Box &box) { return box.value; }
}
int main() { Box box{10}; printf("%d %d %d", direct(box), nested(box), apart(box)); }
`;

function printed(box, flags = ['-O2'], options = CXX) {
  const result = box.build('a.cpp', flags, options);
  expect(result.mode).toBe('functions');
  return { ...result, output: box.output(options.cc, 'a.o') };
}

test.each(['clang++-14', 'clang++-19', 'clang++-22'])('with %s, an edit reaches just the callers', (cc) => {
  const box = new Sandbox({ 'a.cpp': MAIN, 'box.h': HEADER });
  expect(printed(box, ['-O2'], { cc }).output).toBe('11 22 10');
  expect(box.exec('llvm-nm-19', 'a.o')).not.toContain('Box');
  box.edit('box.h', 'value + 1', 'value + 2');
  const { output, rebuilt } = printed(box, ['-O2'], { cc });
  expect(output).toBe('12 24 10');
  // Newer releases infer more of a result, which its caller is then told.
  expect(rebuilt.filter((name) => name !== 'main')).toEqual(['_ZNK3Box3getEv', 'direct', 'nested']);
  expect(box.read('a.o')).toEqual(box.cleanBuild('a.cpp', ['-O2'], { cc }));
});

test('the watcher sees a function become a wrapper, and cease to be one', async () => {
  const box = new Sandbox({ 'a.cpp': MAIN, 'box.h': HEADER });
  const watcher = box.start(['watch', 'a.cpp', '-o', 'a.o', '--cc', CXX.cc, '--json', '--', '-O2']);
  await watcher.next();
  const long = 'printf("<") + printf("=") + printf("> ") + value';
  for (const [before, after, output] of [
    ['value + 1', long, '<=> <=> 14 28 10'],
    [long, 'value + 3', '13 26 10'],
  ]) {
    box.edit('box.h', before, after);
    expect(await watcher.next()).toMatchObject({ ok: true });
    expect(box.output(CXX.cc, 'a.o')).toBe(output);
    expect(box.read('a.o')).toEqual(box.cleanBuild('a.cpp', ['-O2'], CXX));
  }
});

test('a wrapper whose address is taken is emitted, and is one function in all files', () => {
  const header = 'inline int same(int x) { return x; }\nusing F = int (*)(int);\nF other();\n';
  const box = new Sandbox({
    'a.cpp': `${header}#include <stdio.h>\nint main() { printf("%d %d", other() == same, other()(4) + same(3)); }`,
    'b.cpp': `${header}F other() { return same; }`,
  });
  for (const source of ['a.cpp', 'b.cpp']) box.build(source, ['-O2'], CXX);
  expect(box.output(CXX.cc, 'a.o', 'b.o')).toBe('1 7');
});

test('a large stack slot does not move into a caller that recurses', () => {
  const box = new Sandbox({
    'a.cpp': `#include <stdio.h>
      __attribute__((noinline)) void fill(char *bytes) { *(volatile char *)bytes = 1; }
      inline void scratch() { char bytes[100000]; fill(bytes); }
      int depth(int n) { if (n == 0) return 0; scratch(); volatile int below = depth(n - 1); return below + 1; }
      int main() { printf("%d", depth(10000)); }`,
  });
  expect(printed(box).output).toBe('10000');
});

(process.arch === 'x64' ? test : test.skip)('code for other processor features stays out of its caller', () => {
  const box = new Sandbox({
    'a.cpp': `__attribute__((target("popcnt"))) inline int bits(unsigned x) { return __builtin_popcount(x); }
      extern "C" int caller(unsigned x) { return bits(x) + 1; }`,
  });
  box.build('a.cpp', ['-O2'], CXX);
  expect(box.exec('llvm-objdump-19', '-dr', '--disassemble-symbols=caller', 'a.o')).toContain('_Z4bitsj');
});

test('a very long chain and a cycle of wrappers', () => {
  const links = Array.from({ length: 4000 }, (_, n) => `inline int f${n + 1}(int x) { return f${n}(x); }\n`);
  const box = new Sandbox({
    'a.cpp': `#include <stdio.h>
      inline int odd(int n);
      inline int even(int n) { return n ? odd(n - 1) : 1; }
      inline int odd(int n) { return n ? even(n - 1) : 0; }
      inline int f0(int x) { return x + 1; }
      ${links.join('')}int main(int count, char **) { printf("%d %d", f4000(count), even(count + 8)); }`,
  });
  expect(printed(box).output).toBe('2 0');
});

test('an exception passes through wrappers, and their destructors run', () => {
  const box = new Sandbox({
    'a.cpp': `#include <stdio.h>
      struct Noisy { ~Noisy() { putchar('d'); } };
      __attribute__((noinline)) void fail() { throw 7; }
      inline void inner() { fail(); }
      inline void outer() { Noisy noisy; inner(); }
      int main() { try { outer(); } catch (int n) { printf("%d", n); } }`,
  });
  expect(printed(box, ['-O2', '-g']).output).toBe('d7');
});
