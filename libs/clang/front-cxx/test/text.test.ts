import { preambleOf } from '../src/text';

test.each([
  ['// #include <no>\n#define A /* two\nlines */ 1\n#include <a//b.h>\n', '\n#define B\nint x;\n#include <late>\n'],
  ['#include "a.h"\n#if X\n#include <b>\n#endif\n', 'int x;\n'],
  ['#include "a.h"\n', '#if X\n#include <b>\nint x;\n#endif\n'],
  ['#include "a.h"\n', '#pragma pack(1)\n#include <b>\n'],
  ['', 'extern "C" {\n#include <a.h>\n}\n'],
])('the preamble is %j before %j', (preamble, rest) => {
  expect(preambleOf(preamble + rest)).toBe(preamble);
});
