import { CLANG, Sandbox, until } from './harness';

const HEADER = `static inline void clear(int *p, int n) {
  for (int i = 0; i < n; i++) p[i] = i;
}
`;
const LOOPS = `#include "größe.h"
void opaque(int);
int sum(const int *values, int count) {
  int total = 0;
  for (int i = 0; i < count; i++) total += values[i];
  return total;
}
void calls(int *p, int n) {
  clear(p, n);
    while (n--) opaque(n);
}
`;
const plugin = (body) => `import * as api from 'defuse-build';
const { Builder, m, match } = api;
export default api.definePass({ name: 'mine', run(fn, context) {
  ${body};
  return 'instructions';
} });
`;
const MINE = ['--plugin', 'p.ts', '--passes', 'mine'];
const placesIn = (text) =>
  [...text.matchAll(/^(?:\.\/)?(.*:\d+:\d+): remark: (?:loop )?(not )?vectorized/gm)]
    .map(([, place, not]) => `${place} ${!not}`)
    .sort();

test.each([
  ['always', []],
  ['always', ['-g']],
  ['never', []],
])('with DEFUSE_SPLIT=%s %j, remarks stand where clang puts them, and change no byte', (split, debug) => {
  const box = new Sandbox(
    { 'a.c': LOOPS, 'größe.h': HEADER },
    { DEFUSE_SPLIT: split, DEFUSE_PASSES: 'loop-vectorize' },
  );
  const command = [CLANG, '-O2', ...debug, '-c', 'a.c'];
  const remarks = () => box.launch(command, { DEFUSE_REMARKS: '1' });
  const clangs = () =>
    placesIn(
      box.tryExec(CLANG, [...command.slice(1), '-o', 'own.o', '-Rpass=loop-vectorize', '-Rpass-missed=loop-vectorize'])
        .stderr,
    );
  expect(box.launch(command).stderr).toBe('');
  const [quiet, first] = [box.read('a.o'), remarks()];
  expect(placesIn(first.stderr)).toEqual(['a.c:10:5 false', 'a.c:5:3 true', 'größe.h:2:3 true']);
  expect(placesIn(first.stderr)).toEqual(clangs());
  expect(first.stderr).not.toMatch(/%\d/);
  expect(box.read('a.o').equals(quiet)).toBe(true);
  expect(remarks()).toMatchObject({ stderr: first.stderr, result: { cached: true } });

  box.edit('a.c', '  int total = 0;\n', '  int total = 0;\n\n\n');
  const moved = remarks();
  expect(placesIn(moved.stderr)).toEqual(clangs());
  expect(moved.result.rebuilt).toEqual(split === 'always' ? [] : null);
});

test.each(['always', 'never'])('--check fails a file whose pass is wrong, with DEFUSE_SPLIT=%s', (split) => {
  const rewrite = (opcode) =>
    plugin(`for (const each of fn.instructions) {
      const found = match(each, m.mul(m.any('x'), m.specificInt(3)));
      if (!found) continue;
      const builder = Builder.before(each), x = builder.freeze(found.x);
      each.replaceWith(builder.${opcode}(builder.shl(x, 1), x));
    }`);
  const files = { 'a.c': 'unsigned thrice(unsigned n) { return n * 3; }\n', 'p.ts': rewrite('sub') };
  const box = new Sandbox(files, { DEFUSE_SPLIT: split });
  const build = (...more) => box.defuse(['build', 'a.c', '--cc', CLANG, ...MINE, ...more, '--', '-O2']);
  expect(build().status).toBe(0);
  expect(build('--check')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('counter-example for @thrice after mine'),
  });
  box.write({ 'p.ts': rewrite('add') });
  expect(build('--check')).toMatchObject({ status: 0, stderr: 'check: 1 passed, 0 failed, 0 not run\n' });
});

const FUNCTION = 'define i32 @f(i32 %x) {\n  %y = mul i32 %x, 3\n  ret i32 %y\n}\n';

test.each([
  [
    'Builder.before(fn.entry.first).add(fn.args[0])',
    'Builder.add(left: Value, right: Operand, name?: string), right is missing',
  ],
  ['api.constantInt(5, api.i32)', 'constantInt(type: Type, value: number | bigint), type is the number 5'],
  ['match(m.any(), fn.entry.first)', 'value is an object of another kind'],
  ["m.add('x', 'y')", "m.add(left: Pattern, right: Pattern), left is the string 'x'"],
  ["Builder.before(fn.entry.first).icmp('lt', fn.args[0], 1)", "predicate is the string 'lt'"],
  ['Builder.before(fn.entry)', 'instruction is an instance of BasicBlock'],
  ['fn.entry.first.replaceWith(api.i32)', 'replacement is an instance of IntegerType'],
])('%s is told what is wrong with it', (call, mistake) => {
  const { status, stderr } = new Sandbox({ 'a.ll': FUNCTION, 'p.ts': plugin(call) }).defuse(['opt', ...MINE, 'a.ll']);
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/^defuse: error: pass 'mine' of the plugin p.ts .*\(p.ts:4:\d+\)\n$/),
  ]);
  expect(stderr).toContain(mistake);
});

test.each([
  [
    plugin('for (;;) try { fn.instructions; } catch {}'),
    "pass 'mine' of the plugin p.ts failed on @f: it did not end within 0.5 s",
  ],
  [`for (;;);\n${plugin('')}`, 'cannot load the plugin p.ts: it did not end within 0.5 s'],
])('a plugin that loops is stopped at the time limit (%#)', (text, message) => {
  const box = new Sandbox({ 'a.ll': FUNCTION, 'p.ts': text }, { DEFUSE_JOB_TIMEOUT: '0.5' });
  const ran = box.defuse(['build', 'a.ll', '-o', 'b.ll', ...MINE]);
  expect(ran).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});

test('Ctrl-C ends a build whose plugin loops', async () => {
  const box = new Sandbox({ 'a.ll': FUNCTION, 'p.ts': plugin("require('fs').writeFileSync('began', ''); for (;;)") });
  const build = box.start(['build', 'a.ll', '-o', 'b.ll', ...MINE]);
  await until(() => box.has('began'), 'the pass');
  build.child.kill('SIGINT');
  expect([130, 'SIGINT']).toContain(await build.ended);
});
