import { type Input, runFunction, type RunOptions, type RunResult } from '@defuse/interpreter';
import { arrayType, i32, type IrFunction, parseModule } from '@defuse/ir';

function run(text: string, args: Input[] = [], options?: RunOptions): RunResult {
  return runFunction(parseModule(text).getFunction('f') as IrFunction, args, options);
}

/** The result of `body`, whose lines are separated by `;`, or the reason why there is none. */
function evaluate(type: string, body: string, prelude = '', options?: RunOptions): unknown {
  const result = run(
    `${prelude}\ndefine ${type} @f() {\n${body.replaceAll(';', '\n')}\nret ${type} %r\n}`,
    [],
    options,
  );
  return result.outcome === 'returned' ? result.value : `${result.outcome}: ${result.reason}`;
}

describe('poison and undef', () => {
  test.each([
    ['i8', '%r = add nsw i8 127, 1', 'poison'],
    ['i8', '%r = add nuw i8 127, 1', 128n],
    ['i1', '%m = call nnan float @llvm.minnum.f32(float 0.0, float -0.0); %r = fcmp oeq float %m, 0.0', 1n],
    ['i8', '%r = sub nuw i8 1, 2', 'poison'],
    ['i8', '%r = sub nsw i8 1, 2', 255n],
    ['i8', '%r = mul nsw i8 -128, -1', 'poison'],
    ['i8', '%r = shl nsw i8 64, 1', 'poison'],
    ['i8', '%r = shl nsw i8 -64, 1', 128n],
    ['i8', '%r = shl i8 1, 8', 'poison'],
    ['i8', '%r = lshr exact i8 3, 1', 'poison'],
    ['i8', '%r = sdiv exact i8 -7, 2', 'poison'],
    ['i8', '%r = or disjoint i8 3, 1', 'poison'],
    ['i16', '%r = zext nneg i8 -1 to i16', 'poison'],
    ['i8', '%r = trunc nsw i16 128 to i8', 'poison'],
    ['i1', '%r = icmp samesign ult i8 -1, 1', 'poison'],
    ['i8', '%r = fptoui float 256.0 to i8', 'poison'],
    ['i8', '%r = fptoui float -0.5 to i8', 0n],
    ['float', '%r = fdiv ninf float 1.0, 0.0', 'poison'],
    ['float', '%r = fdiv nnan float 0.0, 0.0', 'poison'],
    ['float', '%r = fdiv float 0.0, 0.0', NaN],
    ['i1', '%n = fdiv float 0.0, 0.0; %r = fcmp uno float %n, 1.0', 1n],
    ['bfloat', '%r = fadd bfloat 256.0, 3.0', 260],
    ['i8', '%r = and i8 poison, 0', 'poison'],
    ['i8', '%r = and i8 undef, 0', 0n],
    ['i8', '%r = xor i8 undef, undef', 'undef'],
    ['i16', '%w = zext i8 undef to i16; %r = lshr i16 %w, 8', 0n],
    ['i8', '%r = select i1 true, i8 1, i8 poison', 1n],
    ['i8', '%r = select i1 undef, i8 4, i8 4', 4n],
    ['i8', '%p = freeze i8 poison; %r = or i8 %p, -1', 255n],
    ['i8', '%r = extractelement <2 x i8> <i8 1, i8 2>, i32 2', 'poison'],
    [
      '<2 x i8>',
      '%r = shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> undef, <2 x i32> <i32 3, i32 poison>',
      ['undef', 'poison'],
    ],
    ['<2 x i16>', '%r = bitcast <4 x i8> <i8 1, i8 poison, i8 1, i8 2> to <2 x i16>', ['poison', 0x201n]],
    ['i8', '%p = alloca i8; %r = load i8, ptr %p', 'undef'],
    [
      '<2 x i8>',
      '%p = alloca i16; store <2 x i8> <i8 poison, i8 7>, ptr %p; %r = load <2 x i8>, ptr %p',
      ['poison', 7n],
    ],
    ['ptr', '%p = alloca i32; %r = getelementptr inbounds i8, ptr %p, i64 5', 'poison'],
  ])('%s: %s', (type, body, expected) => expect(evaluate(type, body)).toEqual(expected));
});

test.each([
  ['%r = udiv i8 1, 0', 'division by zero'],
  ['%r = udiv i8 1, undef', 'division by poison or undef'],
  ['%r = srem i8 -128, -1', 'signed division overflows'],
  ['br i1 poison, label %a, label %a; a: %r = add i8 0, 0', 'poison as a branch condition'],
  ['br i1 undef, label %a, label %a; a: %r = add i8 0, 0', 'undef as a branch condition'],
  ['%r = load i8, ptr null', 'a read at null'],
  ['%p = alloca i8; %q = getelementptr i8, ptr %p, i64 1; %r = load i8, ptr %q', 'a read of 1 bytes at offset 1'],
  ['%p = alloca i64, align 4; %r = load i8, ptr %p, align 8', 'not aligned to 8 bytes'],
  ['%p = alloca i8; %r = load i8, ptr %p, !noundef !{}', 'noundef'],
  ['store i8 1, ptr @constant; %r = add i8 0, 0', 'a write to the constant @constant'],
  ['%p = call ptr @dangling(); %r = load i8, ptr %p', 'whose function has returned'],
  ['call void @llvm.assume(i1 false); %r = add i8 0, 0', 'an assumption is false'],
])('%s is undefined', (body, reason) => {
  const prelude =
    '@constant = constant i8 0\ndeclare void @llvm.assume(i1)\ndefine ptr @dangling() {\n%p = alloca i8\nret ptr %p\n}';
  expect(evaluate('i8', body, prelude)).toMatch(new RegExp(`^undefined-behaviour: .*${reason}`));
});

test.each([
  ['e', 0x04030201n, 0b0011n],
  ['E', 0x01020304n, 0b1100n],
])('the layout %s orders bytes and lanes', (order, word, nibble) => {
  const layout = `target datalayout = "${order}"`;
  const bytes = '<4 x i8> <i8 1, i8 2, i8 3, i8 4>';
  expect(evaluate('i32', `%r = bitcast ${bytes} to i32`, layout)).toBe(word);
  expect(evaluate('i32', `%p = alloca i32; store ${bytes}, ptr %p; %r = load i32, ptr %p`, layout)).toBe(word);
  expect(evaluate('i4', '%r = bitcast <4 x i1> <i1 1, i1 1, i1 0, i1 0> to i4', layout)).toBe(nibble);
});

test('scalable vectors have the chosen length', () => {
  const prelude =
    'declare <vscale x 2 x i8> @llvm.stepvector.nxv2i8()\ndeclare i8 @llvm.vector.reduce.add.nxv2i8(<vscale x 2 x i8>)';
  const body =
    '%s = call <vscale x 2 x i8> @llvm.stepvector.nxv2i8(); %r = call i8 @llvm.vector.reduce.add.nxv2i8(<vscale x 2 x i8> %s)';
  expect([1, 4].map((vscale) => evaluate('i8', body, prelude, { vscale }))).toEqual([1n, 28n]);
});

test('a predicated hardware loop with typed 32-bit pointers touches only its active lanes', () => {
  const text = `
    target datalayout = "e-p:32:32"
    define void @f(i32* %data, i32 %count, i32 %rounds) {
    entry:
      %start = call i32 @llvm.start.loop.iterations.i32(i32 %rounds)
      br label %loop
    loop:
      %at = phi i32* [%data, %entry], [%next, %loop]
      %left = phi i32 [%count, %entry], [%fewer, %loop]
      %round = phi i32 [%start, %entry], [%round.next, %loop]
      %mask = call <4 x i1> @llvm.arm.mve.vctp32(i32 %left)
      %vector = bitcast i32* %at to <4 x i32>*
      %old = call <4 x i32> @llvm.masked.load.v4i32.p0v4i32(<4 x i32>* %vector, i32 4, <4 x i1> %mask, <4 x i32> undef)
      %new = mul <4 x i32> %old, %old
      call void @llvm.masked.store.v4i32.p0v4i32(<4 x i32> %new, <4 x i32>* %vector, i32 4, <4 x i1> %mask)
      %next = getelementptr i32, i32* %at, i32 4
      %fewer = sub i32 %left, 4
      %round.next = call i32 @llvm.loop.decrement.reg.i32(i32 %round, i32 1)
      %again = icmp ne i32 %round.next, 0
      br i1 %again, label %loop, label %exit
    exit:
      ret void
    }
    declare i32 @llvm.start.loop.iterations.i32(i32)
    declare i32 @llvm.loop.decrement.reg.i32(i32, i32)
    declare <4 x i1> @llvm.arm.mve.vctp32(i32)
    declare <4 x i32> @llvm.masked.load.v4i32.p0v4i32(<4 x i32>*, i32, <4 x i1>, <4 x i32>)
    declare void @llvm.masked.store.v4i32.p0v4i32(<4 x i32>, <4 x i32>*, i32, <4 x i1>)`;
  const data = Int32Array.of(1, 2, 3, 4, 5, -6);
  expect(run(text, [data, 6, 2]).outcome).toBe('returned');
  expect([...data]).toEqual([1, 4, 9, 16, 25, 36]);
  expect(run(text, [data, 7, 2])).toMatchObject({
    outcome: 'undefined-behaviour',
    reason: expect.stringContaining('offset 24'),
  });
});

test('gathers and scatters skip masked lanes, and final memory can be read', () => {
  const result = run(`
    @g = global [3 x i32] [i32 10, i32 20, i32 30]
    define void @f() {
      %at = getelementptr inbounds i32, ptr @g, <3 x i64> <i64 2, i64 99, i64 0>
      %v = call <3 x i32> @llvm.masked.gather.v3i32.v3p0(<3 x ptr> %at, i32 4, <3 x i1> <i1 1, i1 0, i1 1>, <3 x i32> poison)
      %to = getelementptr i32, ptr @g, <3 x i64> <i64 0, i64 1, i64 2>
      call void @llvm.masked.scatter.v3i32.v3p0(<3 x i32> %v, <3 x ptr> %to, i32 4, <3 x i1> <i1 1, i1 1, i1 1>)
      ret void
    }
    declare <3 x i32> @llvm.masked.gather.v3i32.v3p0(<3 x ptr>, i32, <3 x i1>, <3 x i32>)
    declare void @llvm.masked.scatter.v3i32.v3p0(<3 x i32>, <3 x ptr>, i32, <3 x i1>)`);
  expect(result.outcome === 'returned' && result.read('g', arrayType(i32, 3))).toEqual([30n, 'poison', 10n]);
});

test('a run that cannot go on says why', () => {
  expect(evaluate('i8', '%r = call i8 @g()', 'declare i8 @g()')).toMatch(
    /^could-not-run: a call of @g is not supported/,
  );
  expect(evaluate('i8', '%r = call i8 @g()', 'declare i8 @g()', { externals: { g: () => 5 } })).toBe(5n);
  expect(evaluate('i8', '%r = call i8 @f()')).toMatch(/^could-not-run: it nests more than/);
  expect(run('define void @f() {\nbr label %a\na:\nbr label %a\n}', [], { maxSteps: 100 }).outcome).toBe(
    'could-not-run',
  );
});
