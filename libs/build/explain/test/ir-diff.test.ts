import { differenceOf } from '../src/ir-diff';

const fn = (...lines) =>
  ['define i32 @f(i32 %0, i32 %1) {', ...lines.map((line) => (line.endsWith(':') ? line : `  ${line}`)), '}'].join(
    '\n',
  );
const changed = (before, after) => differenceOf(before, after).filter((line) => /^[-+]/.test(line));

test('a new instruction does not show the renumbering of values and blocks after it', () => {
  const before = fn('%3 = add i32 %0, %1', 'br label %4', '4:', '%5 = mul i32 %3, %3', 'ret i32 %5');
  const after = fn(
    '%3 = call i32 @g()',
    '%4 = add i32 %0, %1',
    'br label %5',
    '5:',
    '%6 = mul i32 %4, %4',
    'ret i32 %6',
  );
  expect(changed(before, after)).toEqual(['+  %3 = call i32 @g()']);
});

test('swapped operands show, though the lines have one shape', () => {
  expect(changed(fn('%3 = sub i32 %0, %1', 'ret i32 %3'), fn('%3 = sub i32 %1, %0', 'ret i32 %3'))).toEqual([
    '-  %3 = sub i32 %0, %1',
    '+  %3 = sub i32 %1, %0',
  ]);
});

test('a number in a string is no value', () => {
  expect(changed('@s = constant [3 x i8] c"%1\\00"', '@s = constant [3 x i8] c"%2\\00"')).toHaveLength(2);
});

test('unchanged stretches are left out', () => {
  const body = (first, last) =>
    fn(
      `store i32 ${first}, ptr @a`,
      ...Array.from({ length: 20 }, (_, at) => `store i32 ${at}, ptr @b`),
      `ret i32 ${last}`,
    );
  const lines = differenceOf(body(1, 1), body(2, 2));
  expect([lines.length, lines.filter((line) => line === '…').length]).toEqual([11, 1]);
  expect(differenceOf(body(1, 1), body(1, 1))).toEqual([]);
});
