import { readPragmas } from '../src/pragmas';
import { statementsOf, tokensOf } from '../src/statements';

/** Lines that begin with a word are pragmas. */
const read = (lines: string): ReturnType<typeof readPragmas> =>
  readPragmas(statementsOf(tokensOf(lines.replace(/^(?=[A-Za-z])/gm, '#pragma '))));

test.each([
  'GCC visibility push(default)\nGCC visibility push(hidden)\nGCC visibility pop\nGCC visibility pop',
  'clang diagnostic pop\nGCC diagnostic push\nGCC diagnostic ignored "-Wall"\nclang diagnostic pop',
  'pack(push)\npack(2)\npack(pop)\npack(4)\npack()\npack(push, WIDTH)\npack(pop)',
  'clang attribute ns.push(__attribute__((cold)), apply_to = function)\nclang attribute ns.pop',
  'clang optimize off\nclang optimize off\nclang optimize on\nms_struct on\nms_struct reset',
  'float_control(precise, on, push)\nSTDC FP_CONTRACT OFF\nfloat_control(pop)',
  ' namespace n { template <class T> T f(T x) {\nclang fp contract(fast)\nGCC unroll 4\nomp simd\n } }',
  ' const char *text = R"(\n#pragma weak x\n)";',
])('a preamble can hold %j', (lines) => {
  expect(read(lines)).toEqual({ leavesSeverity: false });
});

test.each([
  [
    'GCC visibility push(hidden)\nGCC visibility push(default)\nGCC visibility pop',
    'leave #pragma GCC visibility open',
  ],
  ['clang diagnostic pop\nclang diagnostic push', 'leave #pragma diagnostic open'],
  ['pack(2)\npack(push, 1)\npack()\npack(pop)', 'leave #pragma pack(n) open'],
  [' void f() {\npack(push, 1)\n }', 'leave #pragma pack open'],
  ['pack(push, name, 1)\npack(pop, name)', 'lose #pragma pack'],
  ['clang optimize off', 'leave #pragma clang optimize open'],
  ['clang section data="a"', 'lose #pragma clang section'],
  [' namespace n __attribute__((visibility("default"))) {\nSTDC FP_CONTRACT OFF\n }', 'lose #pragma STDC FP_CONTRACT'],
  ['float_control(push)\nclang fp eval_method(double)\nfloat_control(pop)', 'lose #pragma clang fp'],
  ['weak a = b', 'lose #pragma weak'],
  ['redefine_extname a b', 'lose #pragma redefine_extname'],
  ['clang of_a_later_release', 'lose #pragma clang of_a_later_release'],
])('%j rules a preamble out', (lines, reason) => {
  expect(read(lines)).toContain(reason);
});

test('a severity that stays set is noted', () => {
  expect(read('GCC diagnostic error "-Wunused"')).toEqual({ leavesSeverity: true });
});
