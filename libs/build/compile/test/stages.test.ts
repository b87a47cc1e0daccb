import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runOk } from '@defuse/testing';
import { writeFiles } from '../../../../tools/harness/command';
import { CLANG, inProcess } from './harness';

const ARGS = ['-O2', '-c', 'a.c'];
const SOURCE = `static int inlined(int x) { return x > 9 ? x * 3 : x - 1; }
__attribute__((noinline)) int called(int x) { return x + 2 + 3; }
int top(int x) { return inlined(x) + called(x); }
int apart(int x) { return x ^ 7; }
`;

test('an edit runs the stages of the functions that it reaches, and stops at a result that is the same', async () => {
  const { requestIn, takeRan, compile } = inProcess();
  const request = requestIn({ 'a.c': SOURCE });
  let text = SOURCE;
  const stagesAfter = async (before, after) => {
    writeFiles(request.cwd, { 'a.c': (text = text.replace(before, after)) });
    expect(await compile(request, ARGS)).toBe(0);
    return (await takeRan()).filter((name) => /^(?:object|simplify|generate|warning|printed)/.test(name)).sort();
  };
  const each = (stage, ...names) => names.map((name) => `${stage} ${name}`.trim());
  expect(await stagesAfter('', '')).toEqual([
    ...each('generate', '', 'apart', 'called', 'top'),
    'object',
    ...each('simplify', 'apart', 'called', 'inlined', 'top'),
  ]);
  expect(await compile(request, ARGS)).toBe(0);
  expect(await takeRan()).toEqual([]);
  expect(await stagesAfter('^ 7', '^ 8')).toEqual(['generate apart', 'object', 'simplify apart']);
  expect(await stagesAfter('* 3', '* 5')).toEqual(['generate top', 'object', ...each('simplify', 'inlined', 'top')]);
  expect(await stagesAfter('2 + 3', '1 + 4')).toEqual(['object', 'simplify called']);
  expect(await stagesAfter('int apart', '/* Why. */ int apart')).toEqual(['object']);
});

test('requests with different folders, variables and compilers run at once', async () => {
  const { requestIn, takeRan, compile } = inProcess();
  const files = (own) => ({
    'a.c': `#include <n.h>\nint printf(const char *, ...);\nint main(void) { printf("${own} %d %d", N, __GNUC__ > 4 ? 0 : MAJOR); }`,
    'one/n.h': '#define N 1\n#define MAJOR __clang_major__',
    'two/n.h': '#define N 2\n#define MAJOR __clang_major__',
    'gnu/n.h': '#define N 3\n#define MAJOR 0',
  });
  const requests = ['one', 'two', 'gnu'].map((CPATH) => requestIn(files(CPATH), { CPATH }));
  const compilers = [CLANG, '/usr/bin/clang-14', '/usr/bin/gcc'];
  expect(await Promise.all(requests.map((request, at) => compile(request, ARGS, compilers[at])))).toEqual([0, 0, 0]);
  const printed = requests.map(({ cwd }) => (runOk(CLANG, ['a.o'], { cwd }), runOk('./a.out', [], { cwd })));
  expect(printed).toEqual(['one 1 19', 'two 2 14', 'gnu 3 0']);
  expect((await takeRan()).filter((name) => /^(?:warning|printed)/.test(name))).toEqual([]);
});

test('two files at once compile a function that they share once', async () => {
  const { requestIn, takeRan, compile } = inProcess();
  const requests = ['f', 'g'].map((name) => requestIn({ 'a.c': `${SOURCE}int ${name}(void) { return 1; }` }));
  await Promise.all(requests.map((request) => compile(request, ARGS)));
  expect((await takeRan()).filter((name) => /^generate \w/.test(name)).sort()).toEqual(
    ['apart', 'called', 'f', 'g', 'top'].map((name) => `generate ${name}`),
  );
});

test('a cancelled request writes nothing', async () => {
  const { requestIn, compile } = inProcess();
  const cancel = new AbortController();
  const request = requestIn({ 'a.c': SOURCE }, {}, { signal: cancel.signal });
  const compiling = compile(request, ARGS);
  cancel.abort(new Error('cancelled'));
  await expect(compiling).rejects.toThrow('cancelled');
  expect(existsSync(join(request.cwd, 'a.o'))).toBe(false);
});
