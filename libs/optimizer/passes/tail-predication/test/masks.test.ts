import { checkRefinement, runFunction } from '@defuse/interpreter';
import { parseModule, runPassOnText } from '@defuse/ir';
import { hasLlvmTests, llvmTestFiles, runOk } from '@defuse/testing';
import { readFileSync } from 'node:fs';
import { predicationCoverage } from '../../../../../tools/bench/loop-coverage';
import { tailPredication } from '../src';

const olderSpelling = `
define void @fill(ptr %out, i32 %n, <4 x i32> %other) {
entry:
  %empty = icmp eq i32 %n, 0
  br i1 %empty, label %exit, label %before
before:
  %below = sub i32 %n, 1
  %repeats = lshr i32 %below, 2
  %trips = add i32 %repeats, 1
  %last = add i32 %n, -1
  %last.lane = insertelement <4 x i32> poison, i32 %last, i32 0
  %lasts = shufflevector <4 x i32> %last.lane, <4 x i32> poison, <4 x i32> zeroinitializer
  %start = call i32 @llvm.start.loop.iterations.i32(i32 %trips)
  br label %loop
loop:
  %index = phi i32 [ 0, %before ], [ %index.next, %loop ]
  %left = phi i32 [ %start, %before ], [ %left.next, %loop ]
  %shifted = add i32 %index, 1
  %index.lane = insertelement <4 x i32> undef, i32 %index, i32 0
  %indices = shufflevector <4 x i32> %index.lane, <4 x i32> undef, <4 x i32> zeroinitializer
  %lanes = add <4 x i32> %indices, <i32 0, i32 1, i32 2, i32 3>
  %mask = icmp ule <4 x i32> %lanes, %lasts
  %to = getelementptr i32, ptr %out, i32 %index
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %other, ptr %to, i32 4, <4 x i1> %mask)
  %index.next = add i32 %index, 4
  %left.next = call i32 @llvm.loop.decrement.reg.i32(i32 %left, i32 1)
  %more = icmp ne i32 %left.next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
declare i32 @llvm.start.loop.iterations.i32(i32)
declare i32 @llvm.loop.decrement.reg.i32(i32, i32)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)`;

/** Without hardware-loop intrinsics. */
function withIntrinsic(lanes: number): string {
  const [element, vector] = [`i${128 / lanes}`, `v${lanes}i${128 / lanes}`];
  return `
define void @fill(ptr %out, i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  %padded = add i32 %n, ${lanes - 1}
  %end = and i32 %padded, -${lanes}
  br i1 %any, label %loop, label %exit
loop:
  %index = phi i32 [ 0, %entry ], [ %index.next, %loop ]
  %mask = call <${lanes} x i1> @llvm.get.active.lane.mask.v${lanes}i1.i32(i32 %index, i32 %n)
  %to = getelementptr ${element}, ptr %out, i32 %index
  call void @llvm.masked.store.${vector}.p0(<${lanes} x ${element}> zeroinitializer, ptr %to, i32 1, <${lanes} x i1> %mask)
  %index.next = add i32 %index, ${lanes}
  %done = icmp eq i32 %index.next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
declare <${lanes} x i1> @llvm.get.active.lane.mask.v${lanes}i1.i32(i32, i32)
declare void @llvm.masked.store.${vector}.p0(<${lanes} x ${element}>, ptr, i32, <${lanes} x i1>)`;
}

function edited(source: string, from: string, to: string): string {
  expect(source.split(from)).toHaveLength(2);
  return source.replace(from, to);
}

function predicated(source: string) {
  const result = runPassOnText(tailPredication, source);
  const after = result.module.getFunction('fill')!;
  expect(result.changed).toEqual(['fill']);
  expect(
    checkRefinement(parseModule(source).getFunction('fill')!, after, { inputs: 16, maxSteps: 3000 }),
  ).toMatchObject({ verdict: 'passed' });
  runOk('llvm-as-19', ['-o', '/dev/null'], { input: result.text });
  return { text: result.text, after };
}

function expectUntouched(source: string, cause: string): void {
  const { text, remarks } = runPassOnText(tailPredication, source);
  expect(remarks).toMatchObject([{ kind: 'missed', message: expect.stringContaining(cause) }]);
  expect(text).toBe(runPassOnText({ ...tailPredication, run: () => 'nothing' }, source).text);
}

describe('the older spelling of the mask', () => {
  test('becomes vctp of a phi that counts the elements down', () => {
    const { text } = predicated(olderSpelling);
    expect(text).toContain('%elements = phi i32 [ %n, %before ], [ %elements.next, %loop ]');
    expect(text).toContain('%mask = call <4 x i1> @llvm.arm.mve.vctp32(i32 %elements)');
    expect(text).toContain('%elements.next = sub i32 %elements, 4');
    expect(text).not.toMatch(/icmp ule|shufflevector/);
  });

  test.each([
    ['i32 %last, i32 0', 'i32 %last, i32 1', 'inserts at lane 1'],
    ['insertelement <4 x i32> poison', 'insertelement <4 x i32> %other', 'a defined base vector'],
    ['%last.lane, <4 x i32> poison', '%last.lane, <4 x i32> %other', 'a defined second operand'],
    ['add i32 %n, -1', 'add i32 %n, -2', 'the element count - 2'],
    ['undef, i32 %index,', 'undef, i32 %shifted,', "%shifted, which is not the loop's index"],
    ['icmp ule', 'icmp ult', 'ult, not ule'],
    ['<i32 0, i32 1, i32 2, i32 3>', '<i32 1, i32 2, i32 3, i32 4>', 'offsets are <1, 2, 3, 4>'],
    ['<i32 0, i32 1, i32 2, i32 3>', '%other', 'offsets are not constant'],
    ['add i32 %index, 4', 'add i32 %index, 5', 'steps by 5, not by the lane count 4'],
  ])('the near miss with `%s` as `%s` stays untouched', (from, to, cause) => {
    expectUntouched(edited(olderSpelling, from, to), cause);
  });

  test('needs a count of at least 1', () => {
    expectUntouched(edited(olderSpelling, 'icmp eq i32 %n, 0', 'icmp eq i32 %n, 7'), 'the element count may be 0');
  });
});

describe('llvm.get.active.lane.mask', () => {
  test.each([2, 4, 8, 16])('with %i lanes clears exactly the elements asked for', (lanes) => {
    const { text, after } = predicated(withIntrinsic(lanes));
    expect(text).toContain(`@llvm.arm.mve.vctp${128 / lanes}(i32 %elements)`);
    for (let n = 0; n <= 2 * lanes + 1; n++) {
      const memory = new Uint8Array(64).fill(1);
      expect(runFunction(after, [memory, n]).outcome).toBe('returned');
      expect(memory.indexOf(1)).toBe((n * 16) / lanes);
    }
  });

  test.each([
    ['%padded = add i32 %n, 3', '%padded = add i32 %n, 7', 'does not provably agree'],
    ['(i32 %index, i32 %n)', '(i32 %index, i32 %index)', 'the element count changes in the loop'],
    ['(i32 %index, i32 %n)', '(i32 %n, i32 %n)', "not the loop's index"],
    ['icmp eq i32 %index.next, %end', 'icmp eq i32 %n, %end', 'its iteration count is unknown'],
    ['define', 'target triple = "x86_64-unknown-linux-gnu"\ndefine', 'the target has no MVE'],
  ])('with `%s` as `%s` stays untouched', (from, to, cause) => {
    expectUntouched(edited(withIntrinsic(4), from, to), cause);
  });

  test('stays untouched where no predicate has its lane count', () => {
    expectUntouched(withIntrinsic(32), 'no MVE predicate has 32 lanes');
  });
});

(hasLlvmTests ? describe : describe.skip)("LLVM's regression files (skipped without them)", () => {
  test('we predicate at least 90% of the loops that LLVM does', () => {
    const { peer, both } = predicationCoverage();
    expect(peer).toBeGreaterThan(50);
    expect(both / peer).toBeGreaterThanOrEqual(0.9);
  });

  test('none of the loops that LLVM must refuse is changed', () => {
    const files = llvmTestFiles('mve').filter(({ name }) => name.endsWith('/tail-pred-pattern-fail.ll'));
    expect(files).toHaveLength(2);
    for (const { path } of files) {
      const { changed, remarks, module } = runPassOnText(tailPredication, readFileSync(path, 'utf8'));
      expect(changed).toEqual([]);
      expect(remarks).toHaveLength(module.definedFunctions.length);
    }
  });
});
