import { Builder, type CallInst, constantInt, i32, type Instruction, voidType } from '@defuse/ir';
import { assumptions, valueFacts } from '../src';
import { type Subject, subjectOf } from './subject';

function withBody(body: string): Subject {
  return subjectOf(`
    define void @f(i32 %x, i32 %y, float %real, ptr %p, i1 %flag) {
      ${body.replaceAll('assume ', 'call void @llvm.assume(i1 ').replace(/(@llvm.assume\(i1 [%\w]+)/g, '$1)')}
      ret void
    }
    declare void @llvm.assume(i1)
    declare void @unknown()
    declare void @harmless() nounwind willreturn`);
}

test.each([
  ['the condition', 'assume %flag', 'flag'],
  ["a compare's operands", '%c = icmp sgt i32 %x, %y  assume %c', 'x y c'],
  ["a float compare's operands", '%c = fcmp ogt float %real, 1.0  assume %c', 'real c'],
  ['a negated condition', '%c = xor i1 %flag, true  assume %c', 'flag c'],
  ['what lies under a not', '%n = xor i32 %x, -1  %c = icmp sgt i32 %n, 4  assume %c', 'x n c'],
  ['what lies under a bitcast', '%n = bitcast float %real to i32  %c = icmp sgt i32 %n, 4  assume %c', 'real n c'],
  [
    'what lies under a ptrtoint',
    '%n = ptrtoint ptr %p to i32  %a = and i32 %n, 7  %c = icmp eq i32 %a, 0  assume %c',
    'p n a c',
  ],
  ...['and', 'or', 'xor'].map((opcode) => [
    `an equal ${opcode}'s operands`,
    `%n = ${opcode} i32 %x, %y  %c = icmp eq i32 4, %n  assume %c`,
    'x y n c',
  ]),
  ...['shl', 'lshr', 'ashr'].map((opcode) => [
    `an equal ${opcode}'s value`,
    `%n = ${opcode} i32 %x, 2  %c = icmp eq i32 %n, 4  assume %c`,
    'x n c',
  ]),
  ['the value in a range check', '%n = add i32 %x, 5  %c = icmp ult i32 %n, 9  assume %c', 'x n c'],
  ['the arguments of bundles', 'assume true [ "align"(ptr %p, i32 %y), "ignore"(i32 %x) ]', 'y p'],
  ['no operand of an unequal and', '%n = and i32 %x, %y  %c = icmp ne i32 %n, 4  assume %c', 'n c'],
  ['no value shifted by a variable', '%n = shl i32 %x, %y  %c = icmp eq i32 %n, 4  assume %c', 'n c'],
  ['no operand of a signed range check', '%n = add i32 %x, 5  %c = icmp slt i32 %n, 9  assume %c', 'n c'],
])('an assume affects %s', (_what, body, expected) => {
  const { fn, analyses } = withBody(body);
  const affected = [...fn.args, ...fn.instructions].filter(
    (value) => analyses.get(assumptions).assumesAbout(value).length > 0,
  );
  expect(affected.map(({ name }) => name).join(' ')).toBe(expected);
});

const bound = '%c = icmp ult i32 %x, 8';
const point = '%point = mul i32 %x, 3';

function largestAtPoint({ analyses, value }: Subject, name = 'x'): bigint {
  return analyses.get(valueFacts).range(value(name), value('point')).unsignedMax;
}

test.each([
  ['before the point', true, `${bound} assume %c  call void @unknown() ${point}`],
  ['in a dominating block', true, `${bound} assume %c  br label %next  next: ${point}`],
  ['soon after the point', true, `${bound} ${point} call void @harmless() assume %c`],
  ['after a call that may not return', false, `${bound} ${point} call void @unknown() assume %c`],
  [
    'on one path to the point',
    false,
    `${bound} br i1 %flag, label %side, label %join  side: assume %c  br label %join  join: ${point}`,
  ],
  [
    'in a later block',
    false,
    `${bound} ${point} br i1 %flag, label %side, label %join  side: assume %c  br label %join  join:`,
  ],
  ['of the point itself', false, '%point = icmp ult i32 %x, 8  assume %point'],
])('an assume %s counts: %s', (_where, counts, body) => {
  expect(largestAtPoint(withBody(body))).toBe(counts ? 7n : 0xffff_ffffn);
});

test.each([
  ['%n = and i32 %x, 15  %c = icmp eq i32 %n, 4', { zeros: 11n, ones: 4n }],
  ['%n = or i32 %x, 1  %c = icmp eq i32 %n, 7', { unsignedMin: 6n, unsignedMax: 7n }],
  ['%n = xor i32 %x, 1  %c = icmp eq i32 %n, 7', { unsignedMin: 6n, unsignedMax: 6n }],
  ['%n = lshr i32 %x, 4  %c = icmp eq i32 %n, 1', { unsignedMin: 16n, unsignedMax: 31n }],
  ['%n = add i32 %x, 5  %c = icmp ult i32 %n, 9', { signedMin: -5n, signedMax: 3n }],
  ['%n = icmp slt i32 %x, 0  %c = xor i1 %n, true', { zeros: 0x8000_0000n }],
])('%s gives its facts', (condition, expected) => {
  const { analyses, value } = withBody(`${condition} assume %c ${point}`);
  expect(analyses.get(valueFacts).knownBits(value('x'), value('point'))).toMatchObject(expected);
});

describe('as the function changes', () => {
  let subject: Subject;
  let assume: CallInst;

  beforeEach(() => {
    subject = withBody(`${bound} assume %c ${point}`);
    assume = subject.value('c').next as CallInst;
    expect(largestAtPoint(subject)).toBe(7n);
  });

  test('an erased assume says nothing', () => {
    assume.erase();
    expect(largestAtPoint(subject)).toBe(0xffff_ffffn);
  });

  test('a changed condition is read as it now stands', () => {
    subject.value('c').setOperand(1, constantInt(i32, 100));
    expect(largestAtPoint(subject)).toBe(99n);
    subject.value('c').setOperand(0, subject.value('y'));
    expect(largestAtPoint(subject)).toBe(0xffff_ffffn);
    subject.analyses.get(assumptions).refresh(subject.value('c'));
    expect(largestAtPoint(subject, 'y')).toBe(99n);
  });

  test('an added assume counts', () => {
    const builder = Builder.before(subject.value<Instruction>('point'));
    const added = builder.intrinsic('llvm.assume', [], voidType, [builder.icmp('ult', subject.value('y'), 3)]);
    subject.analyses.get(assumptions).refresh(added);
    expect(largestAtPoint(subject, 'y')).toBe(2n);
  });
});
