import { existsSync } from 'node:fs';
import { scratchFolder } from '@defuse/testing';
import { Sandbox, until } from './harness';

const withoutLlvm = () => ({ PATH: scratchFolder() });
const patient = ['--proof-timeout', '170'];
const unary = (name, body, type = 'i32') =>
  `define ${type} @${name}(${type} noundef %x) {\n${body}\nret ${type} %r\n}\n`;
const linesOf = ({ stdout }) =>
  Object.fromEntries(
    stdout
      .trim()
      .split('\n')
      .map(JSON.parse)
      .map((line) => [line.function, line]),
  );

test('refines gives each function a verdict, by name, and caches it', () => {
  const count =
    'br label %l\nl:\n%r = phi i32 [ 0, %0 ], [ %n, %l ]\n%n = add i32 %r, 1\n%c = icmp ult i32 %r, %x\nbr i1 %c, label %l, label %e\ne:';
  const common = unary('same', '%r = udiv i32 7, %x') + unary('callee', '%r = add i32 %x, 1');
  const before = [
    '@table = constant i32 1\n',
    unary('right', '%r = mul i32 %x, 4'),
    unary('wrong', '%r = add i32 %x, 1'),
    unary('loop', count),
    unary('inlined', '%r = call i32 @callee(i32 %x)'),
    unary('wide', '%r = fadd x86_fp80 %x, %x', 'x86_fp80'),
    unary('gone', '%r = add i32 %x, 0'),
    unary('reads', '%r = load i32, ptr @table'),
    common,
  ].join('');
  const after = (shift) =>
    [
      `@table = constant i32 2\n${common}`,
      unary('reads', '%r = load i32, ptr @table'),
      unary('wide', '%r = fadd x86_fp80 %x, %x\n%unused = add i8 1, 1', 'x86_fp80'),
      unary('inlined', '%r = add i32 1, %x'),
      unary('loop', '%r = add i32 %x, 0'),
      unary('wrong', '%r = add nsw i32 %x, 1'),
      unary('right', shift),
    ].join('');
  const box = new Sandbox({ 'a.ll': before, 'b.ll': after('%r = shl i32 %x, 2') }, withoutLlvm());
  const refines = (...args) => box.defuse(['refines', 'a.ll', 'b.ll', '--unroll', '3', ...patient, ...args]);
  expect(refines()).toEqual({
    status: 1,
    stderr: '',
    stdout: `@right: proved
@wrong: counter-example: the result differs
  with %x = i32 2147483647
  before: returns i32 -2147483648
  after:  returns i32 poison
@loop: proved up to 3 iterations
@inlined: proved
@wide: unknown: arithmetic on x86_fp80 is not supported
@gone: unknown: the new module does not define it
@reads: counter-example: the result differs
  with %x = i32 0
  before: returns i32 1
  after:  returns i32 2
@same: proved
@callee: proved
4 proved, 1 proved up to 3 iterations, 2 counter-examples, 2 unknown (6 tried anew)
`,
  });
  box.write({ 'b.ll': `; moved\n\n${after('%d = add i32 %x, %x\n%r = add i32 %d, %d')}` });
  const again = linesOf(refines('--json'));
  expect(Object.keys(again).filter((name) => again[name].fresh)).toEqual(['right']);
  expect(again).toMatchObject({
    right: { verdict: 'proved' },
    loop: { iterations: 3 },
    wrong: { verdict: 'counter-example' },
  });
});

test('a proof that runs out of time is unknown, and the next one still runs', () => {
  const hard = (body) => `define i64 @hard(i64 noundef %a, i64 noundef %b, i64 noundef %c) {\n${body}\nret i64 %r\n}\n`;
  const box = new Sandbox(
    {
      'a.ll':
        hard('%p = mul i64 %a, %b\n%q = udiv i64 %p, %c\n%m = mul i64 %q, %c\n%r = sub i64 %p, %m') +
        unary('easy', '%r = add i32 %x, 0'),
      'b.ll': hard('%p = mul i64 %a, %b\n%r = urem i64 %p, %c') + unary('easy', '%r = or i32 %x, 0'),
    },
    { ...withoutLlvm(), DEFUSE_JOBS: '1' },
  );
  const ran = box.defuse(['refines', 'a.ll', 'b.ll', '--proof-timeout', '2', '--json']);
  expect(ran.status).toBe(0);
  expect(linesOf(ran)).toMatchObject({
    hard: { verdict: 'unknown', reason: 'out of time after 2 s' },
    easy: { verdict: 'proved' },
  });
});

test('bad input and bad options are refused', () => {
  const box = new Sandbox(
    { 'a.ll': unary('f', '%r = add i32 %x, 0'), 'bad.ll': unary('f', '%r = ad i32 %x, 0'), 'empty.ll': '', 'a.c': '' },
    withoutLlvm(),
  );
  const refused = (args, status, message) =>
    expect(box.defuse(args)).toEqual({ status, stdout: '', stderr: expect.stringContaining(message) });
  refused(['refines', 'a.ll', 'bad.ll'], 1, 'bad.ll:2:6: error: ');
  refused(['refines', 'a.ll', 'none.ll'], 1, 'cannot read none.ll');
  refused(['refines', 'empty.ll', 'a.ll'], 1, 'empty.ll defines no function');
  refused(['refines', 'a.ll'], 2, 'takes two files');
  refused(['refines', 'a.ll', 'a.ll', '--unroll', '0'], 2, "--unroll takes a positive whole number, not '0'");
  refused(['opt', 'a.ll', '--unroll', '2'], 2, '--unroll goes with --prove');
  refused(['build', 'a.c', '--prove'], 1, '--prove needs a .ll file');
});

/** Turns each `mul` by 2 into a shift by 1, and each by 8 into a shift by `amount`. */
const plugin = (amount, doublesFirst = false) => `import { defineFold, definePass, m, runFolds } from 'defuse-build';
const fold = defineFold({
  name: 'shift',
  pattern: m.mul(m.any('x'), m.int('c')),
  rewrite: ({ x, c }, { builder }) => (c.value === 2n ? builder.shl(x, 1) : builder.shl(${doublesFirst ? 'builder.shl(x, 1)' : 'x'}, ${amount})),
});
export default definePass({ name: 'shifts', run: (fn, context) => runFolds(fn, context, () => [fold]) });`;
const products = unary('twice', '%r = mul i32 %x, 2') + unary('eightfold', '%r = mul i32 %x, 8');
const withPlugin = ['a.ll', '-o', 'b.ll', '--plugin', 'pass.ts', '--passes', 'shifts', '--prove', ...patient];

test('opt --prove writes nothing once a pass is refuted', () => {
  const box = new Sandbox({ 'a.ll': products, 'pass.ts': plugin(4) }, withoutLlvm());
  const { status, stderr } = box.defuse(['opt', ...withPlugin]);
  expect(status).toBe(1);
  expect(stderr).toMatch(
    /^prove: @eightfold after shifts: counter-example: [^]*\nprove: 1 proved, 1 counter-example, 0 unknown/,
  );
  expect(existsSync(box.path('b.ll'))).toBe(false);
});

test('after an edit to a pass, the watcher proves only what comes out differently', async () => {
  const box = new Sandbox({ 'a.ll': products, 'pass.ts': plugin(3) }, withoutLlvm());
  const watcher = box.start(['watch', ...withPlugin, '--json']);
  const says = (text) => until(() => watcher.stderr.includes(text), text);
  expect(await watcher.next()).toMatchObject({ ok: true });
  await says('2 proved, 0 counter-examples, 0 unknown (2 tried anew)');
  box.write({ 'pass.ts': plugin(2, true) });
  expect(await watcher.next()).toMatchObject({ ok: true, rebuilt: ['eightfold', 'twice'] });
  await says('2 proved, 0 counter-examples, 0 unknown (1 tried anew)');
  const good = box.read('b.ll');
  box.write({ 'pass.ts': plugin(2) });
  expect(await watcher.next()).toMatchObject({ ok: false });
  await says('1 proved, 1 counter-example, 0 unknown (1 tried anew)');
  expect(box.read('b.ll')).toEqual(good);
});
