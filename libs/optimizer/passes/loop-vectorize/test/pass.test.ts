import { checkRefinement } from '@defuse/interpreter';
import { parseModule, runPassOnText } from '@defuse/ir';
import { runOk } from '@defuse/testing';
import { exitCases } from '../../../../../tools/differential/loops/exit-cases';
import { loopVectorize } from '../src';

interface Parts {
  body?: string;
  phis?: string;
  bound?: string;
  attributes?: string;
  hints?: string[];
  /** The rest of the module. */
  rest?: string;
  /** Returned as a float. */
  result?: string;
}

const copy = 'store i32 %loaded, ptr %to';

/** `%loaded` is `b[i]`, and `%to` is `&a[i]`. */
function loop({
  body = copy,
  phis = '',
  bound = '%n',
  attributes = '',
  hints = [],
  rest = '',
  result = '0.0',
}: Parts): string {
  return `
define float @f(ptr %a, ptr %b, i64 %n, i64 %x) ${attributes} {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  ${phis}
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  %loaded = load i32, ptr %from, align 4
  ${body}
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, ${bound}
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret float ${result}
}
${rest}
!0 = distinct !{${['!0', ...hints.map((hint) => `!{!"llvm.loop.${hint.replace(/,|$/, '"$&')}}`)].join(', ')}}`;
}

const onlyIf = (body: string): string => `%positive = icmp sgt i32 %loaded, 0
  br i1 %positive, label %then, label %join
then:
  ${body}
  br label %join
join:`;

const floatLoop = (step: string): Parts => ({
  phis: '%total = phi float [ 1.0, %entry ], [ %total.next, %latch ]',
  body: `%number = sitofp i32 %loaded to float\n  %total.next = ${step}`,
  result: '%total.next',
  rest: 'declare float @llvm.minimum.f32(float, float)',
});

const readsBehind = (distance: number): Parts => ({
  body: `%behind = getelementptr i32, ptr %from, i64 ${distance}\n  store i32 %loaded, ptr %behind`,
});

const avx2 = { attributes: '"target-features"="+avx2"', rest: 'target triple = "x86_64-unknown-linux-gnu"' };

/** The output, which must refine the input, and the remarks. */
function vectorized(source: string, parameters = {}): { text: string; remark: string } {
  const { text, module, remarks } = runPassOnText(loopVectorize, source, parameters);
  expect(remarks.at(-1)).toMatchObject({ kind: 'applied' });
  const checked = checkRefinement(parseModule(source).getFunction('f')!, module.getFunction('f')!, {
    inputs: 12,
    maxSteps: 3000,
  });
  expect(checked).toMatchObject({ verdict: 'passed' });
  runOk('llvm-as-19', ['-o', '/dev/null'], { input: text });
  return { text, remark: remarks.map(({ message }) => message).join('\n') };
}

function expectRefusal(source: string, cause: string, parameters: object = { width: 4 }): void {
  const { text, remarks } = runPassOnText(loopVectorize, source, parameters);
  expect(remarks).toMatchObject([{ kind: 'missed', message: expect.stringContaining(cause) }]);
  expect(text).toBe(runPassOnText({ ...loopVectorize, run: () => 'nothing' }, source).text);
}

describe('the skeleton', () => {
  test('has its checks, the vector loop and the scalar remainder', () => {
    const { text } = vectorized(loop({}), { width: 4, interleave: 1 });
    const labels = [
      'entry',
      'vector.memcheck',
      'vector.ph',
      'vector.body',
      'middle.block',
      'scalar.ph',
      'loop',
      'latch',
      'exit',
    ];
    expect(text.match(/^[\w.]+(?=:)/gm)).toEqual(labels);
    expect(text).toMatch(/%min\.iters\.check = [^]*load <4 x i32>[^]*%bc\.resume\.val = phi/);
  });

  test('has no overlap check for noalias arrays, and with a folded tail no scalar loop', () => {
    const { text } = vectorized(loop({}).replace('ptr %a,', 'ptr noalias %a,'), { width: 4, 'fold-tail': true });
    expect(text.match(/^[\w.]+(?=:)/gm)).toEqual(['entry', 'vector.ph', 'vector.body', 'middle.block', 'exit']);
    expect(text).toMatch(/call .*llvm\.masked\.load[^]*call .*llvm\.masked\.store/);
  });

  test('gives the value before the step as ind.escape, folded for a constant count', () => {
    expect(vectorized(exitCases['the counter, before and after its step'], { width: 4 }).text).toMatch(
      /%ind\.escape = sub i64 %n\.vec, 1/,
    );
    const { text } = vectorized(exitCases['a constant count'], { width: 4 });
    expect(text).toContain('%v.lcssa = phi i32 [ %v, %latch ], [ 2, %middle.block ]');
    expect(text).toContain('%v.next.lcssa = phi i32 [ %v.next, %latch ], [ 0, %middle.block ]');
  });

  test('is not vectorized again', () => {
    const { changed, remarks } = runPassOnText(loopVectorize, vectorized(loop({}), { width: 4 }).text, { width: 4 });
    expect(changed).toEqual([]);
    expect(remarks.map(({ message }) => message.endsWith('it is vectorized already'))).toEqual([true, true]);
  });

  test('is built for a loop with two entries and two latches', () => {
    const source = `define void @f(ptr %a, i32 %n, i1 %late) {
entry:
  br i1 %late, label %other, label %loop
other:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 2, %other ], [ %next, %body ], [ %next, %clear ]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %at = getelementptr i32, ptr %a, i32 %i
  %value = load i32, ptr %at
  %positive = icmp sgt i32 %value, 0
  br i1 %positive, label %loop, label %clear
clear:
  store i32 0, ptr %at
  br label %loop
exit:
  ret void
}`;
    expect(vectorized(source, { width: 4, 'fold-tail': true }).remark).toContain('tail folded');
  });
});

describe('a loop that is left alone gets a remark with the cause', () => {
  test.each<[string, Parts]>([
    ['it calls @g, which may have side effects', { body: 'call void @g()', rest: 'declare void @g()' }],
    ['it has a volatile or atomic store', { body: 'store volatile i32 %loaded, ptr %to' }],
    ['which cannot be a vector', { body: 'store <2 x i16> zeroinitializer, ptr %to' }],
    ['its trip count is unknown', { body: '%limit = zext i32 %loaded to i64', bound: '%limit' }],
    ['touch the same memory 1 iteration apart', readsBehind(1)],
    ['the bounds of one are unknown', { body: '%at = getelementptr i32, ptr %a, i32 %loaded\n  store i32 0, ptr %at' }],
    [
      'is not a step of a reduction',
      { phis: '%h = phi i32 [ 1, %entry ], [ %h.next, %latch ]', body: '%h.next = lshr i32 %h, %loaded' },
    ],
    [
      'a constant expression that may trap',
      {
        body: onlyIf('store i32 udiv (i32 1, i32 ptrtoint (ptr @g to i32)), ptr %to'),
        rest: '@g = extern_weak global i8',
      },
    ],
    ['the function is noimplicitfloat', { attributes: 'noimplicitfloat' }],
    ['its llvm.loop hints forbid it', { hints: ['vectorize.enable, i1 false'] }],
    ['its llvm.loop hints forbid it', { hints: ['vectorize.width, i32 1'] }],
    ['its llvm.loop hints forbid it', { hints: ['disable_nonforced'] }],
  ])('%s', (cause, parts) => expectRefusal(loop(parts), cause));

  test.each<[string, Parts]>([
    ['it would not be faster', { ...avx2, body: '%quotient = udiv i32 7, %loaded\n  store i32 %quotient, ptr %to' }],
    ['it runs at most 5 times', { bound: '5' }],
    ['optimised for size', { attributes: 'optsize' }],
    ['the target has no vector registers', { rest: 'target triple = "thumbv7m-none-eabi"' }],
  ])('%s, unless the width is forced', (cause, parts) => {
    expectRefusal(loop(parts), cause, {});
    expect(vectorized(loop(parts), { width: 4 }).remark).toContain('width 4');
  });
});

describe('floating point is reordered only where the flags allow it, whatever is forced', () => {
  test.each([
    ['fadd FLAGS float %total, %number', 'nnan ninf nsz arcp contract afn', 'reassoc'],
    ['fmul FLAGS float %total, %number', '', 'reassoc'],
    ['fadd FLAGS float %total, 2.0', 'nnan nsz', 'reassoc'],
    ['call FLAGS float @llvm.minimum.f32(float %total, float %number)', 'reassoc', 'nnan nsz'],
  ])('%s', (step, tooFew, enough) => {
    const source = (flags: string): string =>
      loop({ ...floatLoop(step.replace('FLAGS', flags)), hints: ['vectorize.enable, i1 true'] });
    expectRefusal(source(tooFew), `needs the ${enough.replace(' ', ' and ')} flag`);
    expect(vectorized(source(enough), { width: 4 }).text).toContain('<4 x float>');
  });
});

describe('the width and the interleave count', () => {
  test('follow the target', () => {
    expect(vectorized(loop(avx2)).remark).toContain('width 8, interleave 4');
    expect(vectorized(loop({ rest: avx2.rest })).remark).toContain('width 4, interleave 2');
  });

  test('come from hints before parameters', () => {
    const hints = ['vectorize.width, i32 2', 'interleave.count, i32 3', 'vectorize.predicate.enable, i1 true'];
    expect(vectorized(loop({ hints }), { width: 8 }).remark).toContain('width 2, interleave 3, tail folded');
  });

  test('stay below the distance of a dependence', () => {
    expect(vectorized(loop(readsBehind(3)), { width: 8 }).remark).toMatch(
      /width 2, .*narrower than asked because .* 3 iterations apart/,
    );
  });

  test('may be 1 and more than 1', () => {
    const { text } = vectorized(loop({}), { width: 1, interleave: 3 });
    expect(text.match(/store i32/g)).toHaveLength(4);
    expect(text).not.toContain(' x i32>');
  });
});

test('hints for the loops that follow are passed on', () => {
  const source = loop({
    hints: ['vectorize.followup_all, !1'],
    rest: '!1 = distinct !{!1, !{!"llvm.loop.unroll.count", i32 2}}',
  });
  const { text } = vectorized(source, { width: 4 });
  expect(text).toContain('llvm.loop.unroll.count');
  expect(text).not.toContain('llvm.loop.unroll.runtime.disable');
});

describe('nothing that can trap runs on more lanes than before', () => {
  const lookUp = (bound: string): string =>
    loop({
      bound,
      body: onlyIf(
        '%at = getelementptr i32, ptr @table, i64 %i\n  %found = load i32, ptr %at, align 4\n  store i32 %found, ptr %to',
      ),
      rest: '@table = global [32 x i32] zeroinitializer, align 4',
    });

  test('a conditional load is masked unless it stays within its object', () => {
    expect(vectorized(lookUp('32'), { width: 4 }).text).not.toContain('llvm.masked.load');
    expect(vectorized(lookUp('33'), { width: 4 }).text).toContain('llvm.masked.load');
  });

  test('a conditional division gets a harmless divisor', () => {
    const body = onlyIf('%quotient = sdiv i32 1000, %loaded\n  store i32 %quotient, ptr %to');
    expect(vectorized(loop({ body }), { width: 4 }).text).toContain('%safe.divisor');
  });
});

test("an induction's first value is defined even where its step is poison", () => {
  const phis = '%v = phi i64 [ 3, %entry ], [ %v.next, %latch ]';
  const body = '%v.next = add i64 %v, %step\n  %low = trunc i64 %v to i32\n  store i32 %low, ptr %to';
  const source = loop({ phis, body }).replace('entry:', 'entry:\n  %step = shl i64 1, %x');
  expect(vectorized(source, { width: 4, 'fold-tail': true }).text).toContain('freeze i64 %step');
});

test('at width 1, a load that a recurrence moves above a store is checked for overlap', () => {
  const source = loop({
    phis: '%previous = phi i32 [ 0, %entry ], [ %later, %latch ]',
    body: '%at = getelementptr [2 x i32], ptr %a, i64 %i\n  store i32 %previous, ptr %at\n  %later = load i32, ptr %from',
  });
  expect(vectorized(source, { width: 1, interleave: 2 }).text).toContain('vector.memcheck');
});
