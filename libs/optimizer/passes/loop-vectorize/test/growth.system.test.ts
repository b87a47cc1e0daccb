/** Effort is counted, not timed: each question to the IR or to a loop costs 1, and a list that it gives its length. */
import { Expression, Loop } from '@defuse/analysis';
import { BasicBlock, Instruction, IrFunction, type Pass, parseModule, runPass, runPassOnText, Value } from '@defuse/ir';
import { amxLower } from '@defuse/amx-lowering';
import { tailPredication } from '@defuse/tail-predication';
import { loopVectorize } from '../src';

function workOf(pass: Pass, source: string, parameters = {}): { work: number; remarks: string[] } {
  const fn = parseModule(source).getFunction('f')!;
  fn.materialise();
  let work = 0;
  const restorers = [Value, Instruction, BasicBlock, IrFunction, Loop, Expression].flatMap(({ prototype }) =>
    Object.entries(Object.getOwnPropertyDescriptors(prototype)).map(([name, original]) => {
      const slot = original.get ? 'get' : 'value';
      function counted(this: unknown, ...args: unknown[]) {
        const result = original[slot].apply(this, args);
        const list = name === 'splitBefore' ? result.instructions : result;
        work += 1 + (Array.isArray(list) ? list.length : 0);
        return result;
      }
      if (name !== 'constructor') Object.defineProperty(prototype, name, { ...original, [slot]: counted });
      return () => Object.defineProperty(prototype, name, original);
    }),
  );
  try {
    const { remarks } = runPass(pass, fn, { parameters });
    return { work, remarks: remarks.map(({ message }) => message) };
  } finally {
    restorers.forEach((restore) => restore());
  }
}

function expectLinear(pass: Pass, source: (size: number) => string, remark: RegExp, parameters = {}, size = 16): void {
  const [small, large] = [size, 8 * size].map((count) => workOf(pass, source(count), parameters));
  expect(large.remarks.filter((message) => !remark.test(message))).toEqual([]);
  expect(large.remarks).not.toEqual([]);
  expect(large.work / small.work).toBeLessThan(9.5);
}

const repeat = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join('\n');

/** Loops one after another, whose headers are unnamed as clang leaves them. `#` is the number of the loop. */
const manyLoops =
  (body: string, target = 'x86_64-pc-linux-gnu') =>
  (count: number) => `target triple = "${target}"
define void @f(ptr noalias %p, i32 %n) {
e0:
${repeat(count, (k) =>
  `br label %#
#:
  %i# = phi i32 [ 0, %e# ], [ %j#, %latch# ]
  %q# = getelementptr inbounds i32, ptr %p, i32 %i#
  %v# = load i32, ptr %q#
  ${body}
  br label %latch#
latch#:
  %j# = add nuw nsw i32 %i#, 1
  %c# = icmp slt i32 %j#, %n
  br i1 %c#, label %#, label %e${k + 1}
e${k + 1}:`.replaceAll('#', `${k}`),
)}
  ret void
}`;

const increment = '%w# = add i32 %v#, 3\n  store i32 %w#, ptr %q#';

describe('eight times the loops cost eight times the work', () => {
  test.each([[{}], [{ width: 4, 'fold-tail': true }]])('vectorized with %j', (parameters) =>
    expectLinear(loopVectorize, manyLoops(increment), /\d vectorized/, parameters),
  );

  test('searches whose results are all used at the end', () => {
    const source = (count: number) =>
      manyLoops('%hit# = icmp eq i32 %v#, 0\nbr i1 %hit#, label %after#, label %on#\non#:')(count)
        .replace(/%after(\d+)/g, (_, k) => `%e${Number(k) + 1}`)
        .replace('noalias', 'dereferenceable(4096)')
        .replace('ret void', `${repeat(count, (k) => `store i32 %i${k}, ptr %p`)}\nret void`);
    expectLinear(loopVectorize, source, /reads ahead/);
  });

  test('refused', () => expectLinear(loopVectorize, manyLoops('store volatile i32 0, ptr %q#'), /volatile/));

  test('predicated', () => {
    const source = (count: number) =>
      manyLoops(increment, 'thumbv8.1m.main-none-eabi')(count).replace(/^/, 'target datalayout = "e-p:32:32"\n');
    const folded = (count: number) => runPassOnText(loopVectorize, source(count), { width: 4, 'fold-tail': true }).text;
    expectLinear(tailPredication, folded, /predicated with/);
  });
});

describe('eight times the body costs eight times the work', () => {
  const oneLoop = (body: string) => manyLoops(body)(1);
  const test0 = (k: number) => `%t${k} = icmp eq i32 %v0, ${k}`;

  test.each<[string, (size: number) => string]>([
    [
      'conditions in a row',
      (size) => `%s0 = add i32 %v0, 0
        ${repeat(
          size,
          (k) => `br label %if${k}\nif${k}:\n${test0(k)}\nbr i1 %t${k}, label %then${k}, label %join${k}
        then${k}:\nbr label %join${k}\njoin${k}:\n%s${k + 1} = phi i32 [ %s${k}, %if${k} ], [ 7, %then${k} ]`,
        )}
        store i32 %s${size}, ptr %q0`,
    ],
    [
      'nested conditions',
      (size) => `${repeat(size, (k) => `${test0(k)}\nbr i1 %t${k}, label %latch0, label %in${k}\nin${k}:`)}
        store i32 0, ptr %q0`,
    ],
    [
      'a switch',
      (size) => `switch i32 %v0, label %latch0 [ ${repeat(size, (k) => `i32 ${k}, label %case${k}`)} ]
        ${repeat(size, (k) => `case${k}:\nbr label %join`)}
        join:\n%s = phi i32 ${repeat(size, (k) => `${k ? ',' : ''} [ ${3 * k}, %case${k} ]`)}
        store i32 %s, ptr %q0`,
    ],
  ])('%s', (_, body) => expectLinear(loopVectorize, (size) => oneLoop(body(size)), /\d vectorized/, { width: 4 }));

  const sums = (size: number) =>
    oneLoop(repeat(size, (k) => `%next${k} = add i32 %sum${k}, %v0`)).replace(
      '%q0 =',
      `${repeat(size, (k) => `%sum${k} = phi i32 [ 0, %e0 ], [ %next${k}, %latch0 ]`)}\n%q0 =`,
    );

  test('reductions', () => expectLinear(loopVectorize, sums, /\d vectorized/, { width: 4 }));

  test('past a limit, the loop is refused', () => {
    expectLinear(loopVectorize, sums, /more than 256 carried values/, {}, 260);
    const stores = (size: number) => oneLoop(repeat(size, () => 'store i32 0, ptr %q0'));
    expectLinear(loopVectorize, stores, /more than 256 loads and stores/, {}, 260);
  });
});

test('eight times the tile operations in one block cost eight times the work', () => {
  const source = (count: number) => `define void @f(ptr %p, i16 %rows, i16 %bytes) {
  ${repeat(
    count,
    (k) => `%t${k} = call x86_amx @llvm.x86.tileloadd64.internal(i16 %rows, i16 %bytes, ptr %p, i64 64)
  call void @llvm.x86.tilestored64.internal(i16 %rows, i16 %bytes, ptr %p, i64 128, x86_amx %t${k})
  call void @llvm.x86.tilezero(i8 0)`,
  )}
  ret void
}
declare x86_amx @llvm.x86.tileloadd64.internal(i16, i16, ptr, i64)
declare void @llvm.x86.tilestored64.internal(i16, i16, ptr, i64, x86_amx)
declare void @llvm.x86.tilezero(i8)`;
  expectLinear(amxLower, source, /lowered/, {}, 100);
});
