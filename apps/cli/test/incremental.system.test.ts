import { Random } from '@defuse/testing';
import { CLANG, Sandbox } from './harness';

const SOURCE = `#include <stdio.h>
struct point { int x, y; };
static const int table[4] = {1, 2, 3, 4};
const char *first(void) { return "first"; }
static int twice(int value) { return value * 2; }
int uses_twice(int value) { int local = twice(value); return local + 1; }
int also_uses_twice(int value) { return twice(value) - 3; }
__attribute__((noinline)) int opaque(int value) { return value * value + 7; }
int calls_opaque(int value) { return opaque(value) + 1; }
int lookup(int index) { return table[index & 3]; }
int point_y(struct point *p) { return p->y; }
int counter(void) { { static int calls; calls += 2; } static int calls; return ++calls; }
void greet(void) { printf("hello %d\\n", 3); }
`;
const ALL = [
  'also_uses_twice',
  'calls_opaque',
  'counter',
  'first',
  'greet',
  'lookup',
  'opaque',
  'point_y',
  'twice',
  'uses_twice',
];

describe('the exact set of rebuilt functions', () => {
  const box = new Sandbox({ 'a.c': SOURCE });

  test('a first build compiles all, and a second none', () => {
    expect(box.build('a.c')).toMatchObject({
      input: 'a.c',
      output: 'a.o',
      ok: true,
      mode: 'functions',
      functions: 10,
      rebuilt: ALL,
    });
    expect(box.build('a.c')).toMatchObject({ mode: 'functions', functions: 10, rebuilt: [], cached: true });
    expect(box.exec('llvm-nm-19', 'a.o')).not.toMatch(/ twice$/m);
  });

  const moved = 'int lookup(int index) { return table[index & 3]; }\n';
  test.each([
    ['a comment', [['#include', '/* note */\n#include']], []],
    ['a renamed local', [['int local = twice(value); return local', 'int other = twice(value); return other']], []],
    [
      'a moved function',
      [
        [moved, ''],
        ['const char *first', `${moved}const char *first`],
      ],
      [],
    ],
    ['a new string at the top', [['return "first";', 'puts("new"); return "first";']], ['first']],
    ['an inlined callee', [['value * 2', 'value * 5']], ['also_uses_twice', 'twice', 'uses_twice']],
    ['a callee that is not inlined', [['value + 7', 'value + 9']], ['opaque']],
    [
      "a callee's inferred attributes",
      [['{ return value * value', '{ puts("v"); return value * value']],
      ['calls_opaque', 'opaque'],
    ],
    ['a callee that simplifies to what it was', [['value * 2', 'value + value + 0 * value']], ['twice']],
    ['a constant table', [['{1, 2, 3, 4}', '{1, 2, 3, 5}']], ['lookup']],
    ['a struct layout', [['int x, y;', 'int x, w, y;']], ['point_y']],
    ['a new function', [['void greet', 'int added(void) { return 4; }\nvoid greet']], ['added']],
  ])('%s', (_, edits, rebuilt) => {
    box.write({ 'a.c': SOURCE });
    box.build('a.c');
    for (const [before, after] of edits) box.edit('a.c', before, after);
    expect(box.build('a.c')).toMatchObject({ mode: 'functions', rebuilt });
    expect(box.read('a.o')).toEqual(box.cleanBuild('a.c'));
  });

  test('a macro flag reaches only its users, and a back-end flag all that it shapes', () => {
    box.write({ 'a.c': SOURCE.replace('value + 7', 'value + STEP') });
    box.build('a.c', ['-O2', '-DSTEP=7']);
    expect(box.build('a.c', ['-O2', '-DSTEP=11', '-Wall']).rebuilt).toEqual(['opaque']);
    for (const flag of ['-O3', '-fno-vectorize', '-ffunction-sections']) {
      expect(box.build('a.c', ['-O2', '-DSTEP=7', flag]).rebuilt).toEqual(ALL);
    }
  });
});

describe.each(['clang-14', 'clang-22'])('with %s', (cc) => {
  test('renumbered strings, attributes, metadata and types rebuild one function', () => {
    const box = new Sandbox({
      'a.c': `${SOURCE}struct { long a; struct point *p; } one;\nlong get(void) { return one.a + one.p->x; }\n`,
    });
    box.build('a.c', ['-O2'], { cc });
    box.edit(
      'a.c',
      'const char *first',
      '__attribute__((cold)) double top(void *p) { puts("top"); return ((struct { double d; } *)p)->d; }\nconst char *first',
    );
    expect(box.build('a.c', ['-O2'], { cc }).rebuilt).toEqual(['top']);
    expect(box.read('a.o')).toEqual(box.cleanBuild('a.c', ['-O2'], { cc }));
  });
});

test('an IR input ignores value names and numbering', () => {
  const box = new Sandbox({
    'a.ll':
      'define i32 @f(i32 %x) {\nentry:\n  %sum = add i32 %x, 1 ; note\n  ret i32 %sum\n}\ndefine i32 @g() { ret i32 2 }\n',
  });
  expect(box.build('a.ll')).toMatchObject({ mode: 'functions', rebuilt: ['f', 'g'] });
  box.write({
    'a.ll': 'define i32 @g() { ret i32 3 }\ndefine i32 @f(i32 %y) {\n  %total = add i32 %y, 1\n  ret i32 %total\n}\n',
  });
  expect(box.build('a.ll').rebuilt).toEqual(['g']);
  box.exec('llvm-as-19', 'a.ll', '-o', 'b.bc');
  expect(box.build('b.bc')).toMatchObject({ mode: 'functions', rebuilt: [] });
});

/** A program as a list of functions, each of which may call any other while `depth` lasts. */
function printProgram(functions, constants) {
  const heads = functions.map(
    ({ name, isStatic }) => `${isStatic ? 'static ' : ''}unsigned ${name}(unsigned x, int depth)`,
  );
  const bodies = functions.map(({ statements }, index) => `${heads[index]} {\n${statements.join('\n')}\nreturn x;\n}`);
  const calls = functions.filter(({ name }) => name < 'f3').map(({ name }) => `printf("%u\\n", ${name}(argc, 3));`);
  return `#include <stdio.h>\nstatic const unsigned table[] = {${constants}};\nstatic unsigned state;
${heads.join(';\n')};\n${bodies.join('\n')}\nint main(int argc, char **argv) {\n${calls.join('\n')}\n}\n`;
}

test.each([1, 2])('random edits give the bytes of a clean build and the output of clang (seed %i)', (seed) => {
  const random = new Random(seed);
  const functions = [];
  const constants = [3, 5, 7, 11];
  const statement = () =>
    random.pick([
      () => `x = x * ${random.between(3, 99)} + 1;`,
      () => `if (depth > 0) x += ${random.pick(functions).name}(${random.pick(['x', '7'])}, depth - 1);`,
      () => `x ^= ${JSON.stringify(`text ${random.between(0, 9)}`)}[x % 6];`,
      () => 'x += table[x & 3];',
      () => (random.chance(0.5) ? 'if (state) x++;' : 'state += x;'),
      () => `for (unsigned i = 0; i < (x & 15); i++) x += i >> ${random.between(0, 3)};`,
    ])();
  const addFunction = () =>
    functions.push({ name: `f${functions.length}`, isStatic: random.chance(0.7), statements: [] });
  for (let count = 0; count < 8; count++) addFunction();
  for (let count = 0; count < 30; count++) random.pick(functions).statements.push(statement());
  const box = new Sandbox();
  for (let step = 0; step < 6; step++) {
    const chosen = random.pick(functions);
    random.pick([
      () => chosen.statements.splice(random.between(0, chosen.statements.length), 0, statement()),
      () => chosen.statements.splice(random.between(0, chosen.statements.length), 1, statement()),
      () => (chosen.isStatic = !chosen.isStatic),
      () => (constants[random.between(0, 3)] += 2),
      () => functions.reverse(),
      () => addFunction(),
    ])();
    box.write({ 'a.c': printProgram(functions, constants) });
    expect(box.build('a.c', ['-O2', '-w'], { env: { DEFUSE_JOBS: '3' } }).mode).toBe('functions');
    expect(box.read('a.o')).toEqual(box.cleanBuild('a.c', ['-O2', '-w'], { env: { DEFUSE_JOBS: '1' } }));
    expect(box.output(CLANG, 'a.o')).toBe(box.output(CLANG, '-O2', '-w', 'a.c'));
  }
});

test('verify passes on a sound cache', () => {
  const box = new Sandbox({ 'a.c': SOURCE });
  box.build('a.c');
  const ran = box.defuse(['verify', 'a.c', '--cc', CLANG, '--json', '--', '-O2']);
  expect(ran.status).toBe(0);
  expect(JSON.parse(ran.stdout)).toMatchObject({ ok: true, verified: true });
});

test('verify fails where two builds differ', () => {
  const box = new Sandbox({
    'a.c': 'int f(void) { return STAMP; }\n',
    cc: `#!/bin/sh\nexec ${CLANG} -DSTAMP=$$ "$@"\n`,
  });
  box.exec('chmod', '+x', 'cc');
  const ran = box.defuse(['verify', 'a.c', '--cc', './cc', '--', '-O2']);
  expect(ran.status).toBe(1);
  expect(ran.stderr).toMatch(/differs from a clean one at byte \d+/);
});
