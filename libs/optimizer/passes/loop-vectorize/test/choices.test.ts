/** What searches, selections and minima need, and the remark where they lack it. */
import { checkRefinement } from '@defuse/interpreter';
import { parseModule, runPassOnText } from '@defuse/ir';
import { loopVectorize } from '../src';

interface Parts {
  phis?: string;
  body: string;
  /** An i32. */
  result?: string;
  readable?: string;
  attributes?: string;
}

/** `%x` is `b[i]`. A branch to `%found` returns `i`. */
function loop({ phis = '', body, result = '-1', readable = 'dereferenceable(160)', attributes = '' }: Parts): string {
  return `
define i32 @f(ptr %a, ptr ${readable} %b, i32 %n, i32 %k) ${attributes} {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  ${phis}
  %from = getelementptr inbounds i32, ptr %b, i32 %i
  %to = getelementptr inbounds i32, ptr %a, i32 %i
  %x = load i32, ptr %from, align 4
  ${body}
  br label %latch
latch:
  %next = add nuw nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 ${result}
found:
  ret i32 %i
}
declare i32 @llvm.smin.i32(i32, i32)
declare float @llvm.maxnum.f32(float, float)
declare float @llvm.maximum.f32(float, float)
declare i32 @pure(i32) readnone nounwind willreturn`;
}

function vectorized(parts: Parts, parameters: object = {}): { text: string; remark: string } {
  const { text, module, remarks } = runPassOnText(loopVectorize, loop(parts), { width: 4, ...parameters });
  expect(remarks).toMatchObject([{ kind: 'applied' }]);
  const checked = checkRefinement(parseModule(loop(parts)).getFunction('f')!, module.getFunction('f')!, {
    inputs: 24,
    maxSteps: 3000,
  });
  expect(checked).toMatchObject({ verdict: 'passed' });
  return { text, remark: remarks[0].message };
}

function expectRefusal(cause: string, parts: Parts, parameters: object = { width: 4 }): void {
  const { changed, remarks } = runPassOnText(loopVectorize, loop(parts), parameters);
  expect(remarks).toMatchObject([{ kind: 'missed', message: expect.stringContaining(cause) }]);
  expect(changed).toEqual([]);
}

const leaveIf = (value: string): string =>
  `%hit = icmp eq i32 ${value}, %k\n  br i1 %hit, label %found, label %rest\nrest:`;
const carried = (name: string, type = 'i32', start = '7'): string =>
  `%${name} = phi ${type} [ ${start}, %entry ], [ %${name}.next, %latch ]\n`;

describe('a search', () => {
  test('tests its exits first, and keeps its remainder', () => {
    const { text, remark } = vectorized({ body: leaveIf('%x') }, { 'fold-tail': true });
    expect(text).toMatch(/vector\.body:[^]*freeze <4 x i1>[^]*vector\.continue:[^]*vector\.early\.exit:/);
    expect(remark).toContain('reads ahead of its exit, tail not folded because its trip count is unknown');
  });

  test('stores only after that, and checks that the stores miss what it has read ahead', () => {
    const { text } = vectorized({ body: `store i32 %x, ptr %to\n${leaveIf('%x')}` });
    expect(text).toMatch(/vector\.memcheck:[^]*vector\.continue:[^:]*store <4 x i32>/);
  });

  test('may update in place what it has read', () => {
    expect(vectorized({ body: `${leaveIf('%x')}\nstore i32 0, ptr %from` }).text).not.toContain('vector.memcheck');
  });

  test('hoists no load from behind its exit', () => {
    const { text } = vectorized({
      phis: carried('s'),
      body: `${leaveIf('%x')}\n%y = load i32, ptr %a\n%s.next = add i32 %s, %y`,
      result: '%s.next',
    });
    expect(text).toMatch(/vector\.continue:[^:]*load i32, ptr %a/);
  });

  test('promises no alignment for a load that the source may never reach', () => {
    const second =
      '%at = getelementptr i8, ptr %from, i32 2\n%y = load i32, ptr %at, align 4\n%stop = icmp eq i32 %y, 0\nbr i1 %stop, label %found, label %on\non:';
    expect(vectorized({ body: `${leaveIf('%x')}\n${second}` }, { interleave: 1 }).text).toMatch(
      /load <4 x i32>, ptr %\w+, align 1\n/,
    );
  });

  test.each<[string, Parts]>([
    ['%from is in an object of unknown size', { body: leaveIf('%x'), readable: '' }],
    ['%from is in an object of unknown size', { body: leaveIf('%x'), readable: 'dereferenceable_or_null(160)' }],
    [
      '%at does not move by a constant step',
      { body: `%at = getelementptr i32, ptr %b, i32 %x\n%y = load i32, ptr %at\n${leaveIf('%y')}` },
    ],
    ['a sanitizer would see', { body: leaveIf('%x'), attributes: 'sanitize_address' }],
    ['%y (udiv), which may trap', { body: `%y = udiv i32 9, %x\n${leaveIf('%y')}` }],
    ['%y (call), which may trap', { body: `%y = call i32 @pure(i32 %x)\n${leaveIf('%y')}` }],
    [
      'touch the same memory',
      { body: `%at = getelementptr i32, ptr %from, i32 1\nstore i32 0, ptr %at\n${leaveIf('%x')}` },
    ],
    ['touch the same memory', { body: `store i32 %k, ptr %from\n%y = load i32, ptr %from\n${leaveIf('%y')}` }],
    ['a branch depends on it', { phis: carried('s'), body: `%s.next = add i32 %s, %x\n${leaveIf('%s.next')}` }],
    [
      'stores or masks a running total',
      { phis: carried('s'), body: `${leaveIf('%x')}\n%s.next = add i32 %s, %x\nstore i32 %s.next, ptr %a` },
    ],
  ])('is refused where %s', expectRefusal);

  test('with no limit at all is vectorized only on request', () => {
    const source = loop({ body: `%square = mul i32 %i, %i\n${leaveIf('%square')}` }).replace(
      'icmp slt i32 %next, %n',
      'icmp ne i32 %square, %n',
    );
    const [chosen, forced] = [{}, { width: 4 }].map(
      (parameters) => runPassOnText(loopVectorize, source, parameters).remarks[0].message,
    );
    expect(chosen).toContain('nothing suggests that it runs long');
    expect(forced).toContain('vectorized: width 4');
  });
});

describe('a kept value', () => {
  const keep = (value: string): Parts => ({
    phis: carried('last'),
    body: `%is = icmp sgt i32 %x, %k\n%last.next = select i1 %is, i32 ${value}, i32 %last`,
    result: '%last.next',
  });

  test('needs lanes unless it is an induction', () => {
    expect(vectorized(keep('%x')).text).toContain('%vec.kept');
    expect(vectorized(keep('%i')).text).not.toContain('%vec.kept');
  });

  test('is right with a folded tail, unless an earlier one is used', () => {
    expect(vectorized(keep('%x'), { 'fold-tail': true }).remark).toContain('tail folded');
    expect(vectorized({ ...keep('%x'), result: '%last' }, { 'fold-tail': true }).remark).toContain(
      'as it was before the last iteration',
    );
  });

  test('is refused where the loop uses it', () =>
    expectRefusal('%last is carried between iterations', {
      ...keep('%x'),
      body: `${keep('%x').body}\nstore i32 %last.next, ptr %to`,
    }));
});

describe('a minimum with its index', () => {
  const parts = (more = '', test = '%less'): Parts => ({
    phis: carried('least') + carried('at'),
    body: `%less = icmp slt i32 %x, %least
  %least.next = call i32 @llvm.smin.i32(i32 %x, i32 %least)
  ${more}
  %at.next = select i1 ${test}, i32 %i, i32 %at`,
    result: '%at.next',
  });

  test('takes the first of equal values, or after <= the last', () => {
    expect(vectorized(parts()).text).toContain('llvm.vector.reduce.umin');
    expect(vectorized({ ...parts(), body: parts().body.replace('slt', 'sle') }).text).toContain(
      'llvm.vector.reduce.umax',
    );
  });

  test('drops samesign, which the lanes may not keep', () => {
    const { text } = vectorized({ ...parts(), body: parts().body.replace('slt', 'samesign ult') });
    expect(text).toMatch(/icmp ult <4 x i32>/);
  });

  test.each<[string, Parts]>([
    ['replaced under another condition', parts('%other = icmp ult i32 %x, %least', '%other')],
    ['replaced under another condition', parts('%odd = trunc i32 %x to i1\n%both = and i1 %odd, %less', '%both')],
    ["the loop's store uses a value that is not final yet", parts('store i32 %least.next, ptr %to')],
    ['a branch depends on it', parts('br i1 %less, label %then, label %join\nthen:\nbr label %join\njoin:')],
    [
      '%count depends on it without being replaced',
      {
        ...parts('%one = zext i1 %less to i32\n%count.next = add i32 %count, %one'),
        phis: parts().phis + carried('count'),
      },
    ],
  ])('is refused where %s', expectRefusal);
});

describe('a floating maximum without fast-math', () => {
  const maximum = (step: string, start = '0.0'): Parts => ({
    phis: carried('most', 'float', start),
    body: `%y = bitcast i32 %x to float\n${step}`,
  });
  const call = (name: string): string => `%most.next = call float @llvm.${name}.f32(float %most, float %y)`;

  test('tests its total for NaN only where the start may be one', () => {
    const body = (start: string): string =>
      /vector\.body:[^:]*/.exec(vectorized(maximum(call('maxnum'), start)).text)![0];
    expect(body('0.0')).not.toContain('fcmp uno');
    expect(body('0x7FF8000000000000')).toContain('fcmp uno');
  });

  test.each<[string, Parts]>([
    [
      'lets a NaN replace it',
      maximum('%keeps = fcmp ogt float %most, %y\n%most.next = select i1 %keeps, float %most, float %y'),
    ],
    ['needs the nnan and nsz flags', maximum(call('maximum'))],
  ])('is refused where it %s', expectRefusal);
});

test('a total that is cut to its low bits leaves its last iteration to the scalar loop', () => {
  const masked = (mask: number): Parts => ({
    phis: carried('s'),
    body: `%low = and i32 %s, ${mask}\n%s.next = add i32 %low, %x`,
    result: '%s.next',
  });
  expect(vectorized(masked(255), { 'fold-tail': true }).remark).toContain(
    'tail not folded because it masks a running total',
  );
  expectRefusal('mixes different operations', masked(254));
});

test('on AVX2 a count that needs several registers is the number of bits in a mask', () => {
  const source = loop({
    phis: carried('count'),
    body: '%is = icmp eq i32 %x, %k\n%one = zext i1 %is to i32\n%count.next = add i32 %count, %one',
    attributes: '"target-features"="+avx2"',
  });
  const at = (width: number): string =>
    runPassOnText(loopVectorize, `target triple = "x86_64-pc-linux-gnu"\n${source}`, { width }).text;
  expect(at(16)).toContain('llvm.ctpop.i16');
  expect(at(8)).not.toContain('llvm.ctpop');
});
