import { readFileSync } from 'node:fs';
import { type CheckResult, checkRefinement } from '@defuse/interpreter';
import { type IrFunction, parseModule } from '@defuse/ir';
import { hasLlvmTests, llvmTestFiles, runOk } from '@defuse/testing';

const prelude = `
  @g = global i32 0
  declare void @effect(i32)
  declare i32 @pure(i32) memory(none)
  declare void @fill(ptr)
  declare i32 @abs(i32)
  declare void @llvm.assume(i1)
  declare i32 @llvm.made.up(i32) memory(none)
  declare float @llvm.fmuladd.f32(float, float, float)
  declare float @llvm.fma.f32(float, float, float)`;

/** The bodies' lines are separated by `;`, and their result is `%r`. */
function check(signature: string, before: string, after: string, layout = ''): CheckResult {
  const [type] = signature.split(' (');
  const parse = (body: string): IrFunction => {
    const end = /\bret /.test(body) ? '' : type === 'void' ? 'ret void' : `ret ${type} %r`;
    const text = `target datalayout = "${layout}"${prelude}\ndefine ${signature.replace(' (', ' @f(')} {\n${body.replaceAll(';', '\n')}\n${end}\n}`;
    return parseModule(text).getFunction('f') as IrFunction;
  };
  return checkRefinement(parse(before), parse(after));
}

const [loadP, storeQ] = ['%r = load i32, ptr %p', 'store i32 7, ptr %q'];
const floats = 'float (float %a, float %b, float %c)';
const sum = (flags: string, [x, y, z]: string): string =>
  `%t = fadd ${flags} float %${x}, %${y}; %r = fadd ${flags} float %t, %${z}`;

/** In each row the second body refines the first, and the first does not refine the second. */
const oneWay: [string, string, string, string][] = [
  ['dropping nsw', 'i8 (i8 %x)', '%r = add nsw i8 %x, 1', '%r = add i8 %x, 1'],
  ['dropping exact', 'i8 (i8 %x)', '%r = lshr exact i8 %x, 1', '%r = lshr i8 %x, 1'],
  ['dropping nnan', floats, '%r = fadd nnan float %a, %b', '%r = fadd float %a, %b'],
  ['dropping nsz', floats, '%r = fmul nsz float %a, %b', '%r = fmul float %a, %b'],
  [
    'dropping inbounds',
    'ptr (ptr %p)',
    '%r = getelementptr inbounds i8, ptr null, i64 1',
    '%r = getelementptr i8, ptr null, i64 1',
  ],
  [
    'poison to undef',
    '<2 x i8> (i8 %x)',
    '%r = insertelement <2 x i8> poison, i8 %x, i32 0',
    '%r = insertelement <2 x i8> undef, i8 %x, i32 0',
  ],
  ['undef to a value', 'i8 (i8 %x)', 'ret i8 undef', 'ret i8 3'],
  ['undef to its extension', 'i16 (i8 %x)', 'ret i16 undef', '%r = zext i8 undef to i16'],
  ['adding a freeze', 'i8 (i8 %x)', 'ret i8 %x', '%r = freeze i8 %x'],
  ['freezing undef', 'i8 (i8 %x)', 'ret i8 undef', '%r = freeze i8 undef'],
  ['and to select', 'i1 (i1 %a, i1 %b)', '%r = and i1 %a, %b', '%r = select i1 %a, i1 %b, i1 false'],
  ['two uses to one', 'i8 (i8 %x)', '%r = add i8 %x, %x', '%r = shl i8 %x, 1'],
  ['dropping a division', 'i8 (i8 %x, i8 %y)', '%d = udiv i8 %x, %y; ret i8 %x', 'ret i8 %x'],
  ['dropping a NaN-quieting product', floats, '%r = fmul float %a, 1.0', 'ret float %a'],
  [
    'narrowing a load',
    'i32 (ptr %p)',
    '%v = load <4 x i32>, ptr %p, align 4; %r = extractelement <4 x i32> %v, i32 0',
    loadP,
  ],
  ['lowering an alignment', 'i32 (ptr %p)', `${loadP}, align 16`, `${loadP}, align 4`],
  [
    'using an assumption',
    'i8 (i8 %x)',
    '%c = icmp ult i8 %x, 4; call void @llvm.assume(i1 %c); %r = and i8 %x, 3',
    'ret i8 %x',
  ],
];

describe.each(oneWay)('%s', (_, signature, loose, strict) => {
  test('passes', () => expect(check(signature, loose, strict)).toMatchObject({ verdict: 'passed' }));
  test('is caught in reverse', () => expect(check(signature, strict, loose).verdict).toBe('counter-example'));
});

test.each([
  ['reassociation under reassoc', floats, sum('reassoc nsz', 'abc'), sum('reassoc nsz', 'bca')],
  ['a reciprocal under arcp', floats, '%r = fdiv arcp float %a, 4.0', '%r = fmul arcp float %a, 0.25'],
  [
    'commuting with NaNs',
    'i32 (float %a, float %b)',
    '%s = fadd float %a, %b; %r = bitcast float %s to i32',
    '%s = fadd float %b, %a; %r = bitcast float %s to i32',
  ],
  [
    'fusing fmuladd',
    floats,
    '%r = call float @llvm.fmuladd.f32(float %a, float %b, float %c)',
    '%r = call float @llvm.fma.f32(float %a, float %b, float %c)',
  ],
  ['a value for a frozen poison', 'i8 (i8 %x)', '%p = freeze i8 poison; %r = add i8 %p, 1', 'ret i8 9'],
  ['reordering noalias accesses', 'i32 (ptr noalias %p, ptr %q)', `${storeQ}; ${loadP}`, `${loadP}; ${storeQ}`],
  [
    'a load within dereferenceable bytes',
    'i32 (ptr dereferenceable(16) %p)',
    loadP,
    '%v = load <4 x i32>, ptr %p, align 4; %r = extractelement <4 x i32> %v, i32 0',
  ],
  [
    'merging pure calls',
    'i32 (i32 noundef %x)',
    '%a = call i32 @pure(i32 %x); %b = call i32 @pure(i32 %x); %r = sub i32 %a, %b',
    'ret i32 0',
  ],
  [
    'removing a local',
    'i32 (i32 %x)',
    '%u = alloca i64; %p = alloca i32; call void @fill(ptr %p); %r = load i32, ptr %p',
    `%p = alloca i32; call void @fill(ptr %p); ${loadP}`,
  ],
  [
    'keeping a private local across a call',
    'i32 (i32 %x)',
    `%p = alloca i32; store i32 %x, ptr %p; call void @effect(i32 1); ${loadP}`,
    'call void @effect(i32 1); ret i32 %x',
  ],
])('%s is no false alarm', (_, signature, before, after) =>
  expect(check(signature, before, after)).toMatchObject({ verdict: 'passed' }),
);

test.each([
  ['reassociation without the flag', floats, sum('', 'abc'), sum('', 'bca')],
  ['a wrong operand under fast', floats, sum('fast', 'abc'), sum('fast', 'abb')],
  ['adding zero', floats, '%r = fadd float %a, 0.0', 'ret float %a'],
  ['a wrong bound', 'i1 (i32 %x)', '%r = icmp ult i32 %x, 123456', '%r = icmp ule i32 %x, 123456'],
  [
    'nsw kept through reassociation',
    'i8 (i8 %x)',
    '%t = add nsw i8 %x, 100; %r = add nsw i8 %t, 100',
    '%r = add nsw i8 %x, -56',
  ],
  [
    'a division of unused lanes',
    'i8 (<2 x i8> %a, <2 x i8> %b)',
    '%x = extractelement <2 x i8> %a, i32 0; %y = extractelement <2 x i8> %b, i32 0; %r = udiv i8 %x, %y',
    '%v = udiv <2 x i8> %a, %b; %r = extractelement <2 x i8> %v, i32 0',
  ],
  ['reordering accesses that may overlap', 'i32 (ptr %p, ptr %q)', `${storeQ}; ${loadP}`, `${loadP}; ${storeQ}`],
  [
    'moving a load across a call',
    'i32 (ptr %p)',
    `call void @effect(i32 1); ${loadP}`,
    `${loadP}; call void @effect(i32 1)`,
  ],
  [
    'moving a store across a call',
    'void ()',
    'store i32 1, ptr @g; call void @effect(i32 1)',
    'call void @effect(i32 1); store i32 1, ptr @g',
  ],
  ['a store of the old value', 'void (ptr %p)', loadP, `${loadP}; store i32 %r, ptr %p`],
  ['dropping a call', 'void ()', 'call void @effect(i32 1)', ''],
  ['a wrong argument', 'void (i32 %x)', 'call void @effect(i32 %x)', 'call void @effect(i32 1)'],
  ['dropping a volatile load', 'void (ptr %p)', '%r = load volatile i32, ptr %p', ''],
  [
    'a fold for vscale 1 alone',
    'i8 (<vscale x 2 x i8> %v)',
    '%r = extractelement <vscale x 2 x i8> %v, i32 2',
    'ret i8 poison',
  ],
])('%s is caught', (_, signature, before, after) =>
  expect(check(signature, before, after).verdict).toBe('counter-example'),
);

test('a fold that is right for one byte order alone is caught in the other', () => {
  const bodies = [
    '%v = bitcast i16 %x to <2 x i8>; %r = extractelement <2 x i8> %v, i32 0',
    '%r = trunc i16 %x to i8',
  ] as const;
  expect(['e', 'E'].map((layout) => check('i8 (i16 %x)', ...bodies, layout).verdict)).toEqual([
    'passed',
    'counter-example',
  ]);
});

test('a counter-example gives the input and both results', () => {
  expect(check('i8 (i8 noundef %x)', '%r = add i8 %x, 1', '%r = add nsw i8 %x, 1')).toEqual({
    verdict: 'counter-example',
    counterExample: 'the result differs\n  with %x = i8 127\n  before: returns i8 -128\n  after:  returns i8 poison',
  });
});

test.each([
  [
    '%r = udiv i32 %x, 0',
    'ret i32 1',
    /the original is undefined on the inputs tried: division by zero, in `%r = udiv i32 %x, 0`/,
  ],
  ['br label %l; l: br label %l; e: ret i32 0', 'ret i32 1', /runs for too long/],
  ['ret i32 0', 'br label %l; l: br label %l; e: ret i32 0', /in the new function, it runs for too long/],
  ['%r = call i32 @llvm.made.up(i32 %x)', 'ret i32 %x', /may depend on what @llvm.made.up does/],
  ['%r = call i32 @abs(i32 -1)', 'ret i32 1', /may depend on what @abs does/],
  ['%r = va_arg ptr null, i32', 'ret i32 1', /va_arg is not supported/],
])('%s against %s gets no verdict', (before, after, reason) =>
  expect(check('i32 (i32 %x)', before, after)).toEqual({
    verdict: 'could-not-run',
    reason: expect.stringMatching(reason),
  }),
);

(hasLlvmTests ? describe : describe.skip)("LLVM's own transformations", () => {
  test('of the vector-combine files raise no alarm', () => {
    const results = llvmTestFiles('vector-combine')
      .filter(({ llvm }) => llvm === 19)
      .flatMap(({ path, name }) => {
        const after = parseModule(runOk('opt-19', ['-S', '-passes=vector-combine', path]));
        return parseModule(readFileSync(path, 'utf8')).definedFunctions.map((fn) => ({
          name: `${name} @${fn.name}`,
          ...checkRefinement(fn, after.getFunction(fn.name) as IrFunction, { inputs: 16 }),
        }));
      });
    expect(results.filter(({ verdict }) => verdict === 'counter-example')).toEqual([]);
    expect(results.filter(({ verdict }) => verdict === 'passed').length).toBeGreaterThan(0.85 * results.length);
  });
});
