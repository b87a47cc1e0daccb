import { declarationsOf, preambleOf } from '../src/text';

test.each([
  ['// #include <no>\n#define A /* two\nlines */ 1\n#include <a//b.h>\n', '\n#define B\nint x;\n#include <late>\n'],
  ['#include "a.h"\n#if X\n#include <b>\n#endif\n', 'int x;\n'],
  ['#include "a.h"\n', '#if X\n#include <b>\nint x;\n#endif\n'],
  ['#include "a.h"\n', '#pragma pack(1)\n#include <b>\n'],
  ['', 'extern "C" {\n#include <a.h>\n}\n'],
])('the preamble is %j before %j', (preamble, rest) => {
  expect(preambleOf(preamble + rest)).toBe(preamble);
});

test('only what stands outside function bodies counts as declarations', () => {
  const text =
    'struct alignas(8) S { int get() const { return 1; } };\nOPEN(space) { int inner; }\nint f() { return R"(})"[2]; }\n';
  const counts = (before: string, after: string): boolean =>
    declarationsOf(text.replace(before, after)) !== declarationsOf(text);
  expect([counts('return 1', 'return 5'), counts('[2]', '[0]')]).toEqual([false, false]);
  expect([counts('int get', 'long get'), counts('inner', 'other'), counts('return 1;', '\n#define X\n')]).toEqual([
    true,
    true,
    true,
  ]);
});
