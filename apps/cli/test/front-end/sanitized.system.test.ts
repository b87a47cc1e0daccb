/** Edits where the places that sanitizers report could go stale. */
import { Launcher } from '../../../../tools/edits/builders';
import { Project } from './project';

const MAIN = `#include "own.h"
#define FIRST __attribute__((nonnull))
#define SECOND
int edited(int x) {
  return x + 1;
}
struct box {
  union { int whole; char part; } *inner;
};
FIRST SECOND void give(void *);
void take(void *)
  __attribute__((nonnull));
const char *place(void) {
  return __FILE__;
}
int stacked(int n) {
  char bytes[4] = {n};
  take(bytes);
  return bytes[n] + twice(n);
}
static int sized(int n, int rows[][n]) {
  return rows[1][0];
}
int opened(struct box *box, void *any) {
  give(any);
  take(any);
  return box->inner->whole + sized(2, any);
}
`;
const FILES = { 'main.c': MAIN, 'own.h': 'static inline int twice(int x) {\n  return x * 2;\n}\n' };

const EDITS = [
  ['main.c', '  return x + 1;', '  x *= 3;\n\n  return x + 1;'],
  ['main.c', 'return __FILE__;', 'return __FILE__ + 1;'],
  ['main.c', 'return __FILE__ + 1;', 'return "other";'],
  ['own.h', 'static', '\n\nstatic'],
  ['main.c', 'void take(', '// Moves the attribute.\nvoid take('],
  ['main.c', '  __attribute__((nonnull));', '      __attribute__((nonnull));'],
  ['main.c', '  union {', '    union {'],
  ['main.c', '__attribute__((nonnull))\n#define SECOND', '\n#define SECOND __attribute__((nonnull))'],
  ['main.c', '  char bytes', '\n  char bytes'],
  ['main.c', 'int edited(', '#line 500 "made.y"\nint edited('],
  ['main.c', '  x *= 3;', '  x *= 3;\n  x <<= 2;'],
  ['main.c', '#line 500', '#line 600'],
];

test.each([
  ['clang-19', '-O1 -g -fsanitize=address,undefined', undefined],
  ['clang-22', '-O0 -fsanitize=address,undefined', Launcher],
  ['clang-14', '-O2 -fsanitize=undefined', undefined],
])('%s %s compiles only the changed bodies', async (compiler, flags, kind) => {
  const project = await Project.start(FILES, flags.split(' '), { compiler, kind });
  for (const [name, before, after] of EDITS) {
    const { result } = await project.edit(name, before, after);
    const way = `${after}: ${result.frontEnd}: ${result.frontEndReason}`;
    expect(way).toMatch(after.includes('made.y') ? /: full: a #line/ : /: short: /);
  }
  await project.stop();
});

test('a line that moves the checks rebuilds no function', async () => {
  const project = await Project.start({ ...FILES, 'main.c': MAIN.replace('union {', 'union named {') }, [
    '-O1',
    '-fsanitize=undefined',
  ]);
  const { result } = await project.edit('main.c', 'int edited(', '\n\nint edited(');
  expect(result).toMatchObject({ frontEnd: 'short', rebuilt: [] });
  await project.stop();
});

test('an unnamed type that a function may take rules the short path out under -fsanitize=function', async () => {
  const project = await Project.start(FILES, ['-fsanitize=function']);
  const { result } = await project.edit('main.c', 'int edited(', 'typedef struct { int field; } *Handle;\nint edited(');
  expect(result).toMatchObject({ frontEnd: 'full', frontEndReason: expect.stringContaining('unnamed type') });
  await project.stop();
});

test("clang 14's AddressSanitizer takes the full front end", async () => {
  const project = await Project.start(FILES, ['-fsanitize=address'], { compiler: 'clang-14' });
  const { result } = await project.edit('main.c', 'x + 1', 'x + 2');
  expect(result).toMatchObject({ frontEnd: 'full', frontEndReason: expect.stringContaining('AddressSanitizer') });
  await project.stop();
});
