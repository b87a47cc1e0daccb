import { runFunction } from '@defuse/interpreter';
import { type Instruction, primitiveBits } from '@defuse/ir';
import { Random } from '@defuse/testing';
import { cannotBePoison, cannotBeUndefOrPoison, valueFacts } from '../src';
import { subjectOf } from './subject';

const operators = [
  'add',
  'add nuw',
  'add nsw',
  'sub',
  'sub nuw',
  'sub nsw',
  'mul',
  'mul nuw',
  'mul nsw',
  'udiv',
  'sdiv',
  'urem',
  'srem',
  'shl',
  'lshr',
  'ashr',
  'and',
  'and',
  'or',
  'or',
  'xor',
];
const predicates = ['eq', 'eq', 'ne', 'ult', 'ult', 'ule', 'ugt', 'uge', 'slt', 'sle', 'sgt', 'sge'];
const intrinsics = ['umin', 'umax', 'smin', 'smax'];

/** A few operations on two 4-bit arguments, some of them under assumptions. */
function randomFunction(random: Random): string {
  const values = ['%x', '%y'];
  const operand = (): string => (random.chance(0.5) ? String(random.between(-8, 7)) : random.pick(values));
  const lines = Array.from({ length: random.between(1, 4) }, (_, index) => {
    const [name, first] = [`%v${index}`, random.pick(values.slice(-2))];
    const compare = (subject: string): string => `icmp ${random.pick(predicates)} i4 ${subject}, ${operand()}`;
    const binary = `${name} = ${random.pick(operators)} i4 ${first}, ${operand()}`;
    const line = random.pick([
      binary,
      binary,
      binary,
      binary,
      `${name} = call i4 @llvm.${random.pick(intrinsics)}.i4(i4 ${first}, i4 ${operand()})`,
      `${name}.c = ${compare(first)}  ${name} = select i1 ${name}.c, i4 ${operand()}, i4 ${operand()}`,
      `${name}.t = trunc i4 ${first} to i2  ${name} = ${random.pick(['zext', 'sext'])} i2 ${name}.t to i4`,
      `${name} = freeze i4 ${first}`,
    ]);
    values.push(name);
    return random.chance(0.35) ? `${line}  ${name}.a = ${compare(name)}  call void @llvm.assume(i1 ${name}.a)` : line;
  });
  return `define i4 @f(i4 noundef %x, i4 noundef %y) {\n${lines.join('\n')}\nret i4 ${random.pick([...values, ...values.slice(-1)])}\n}
    declare void @llvm.assume(i1)
    ${intrinsics.map((name) => `declare i4 @llvm.${name}.i4(i4, i4)`).join('\n')}`;
}

test('the facts about random functions hold on every input', () => {
  const random = new Random(3);
  let informative = 0;
  for (let round = 0; round < 700; round++) {
    const text = randomFunction(random);
    const { fn, analyses } = subjectOf(text);
    const end = fn.entry.last as Instruction;
    const facts = analyses.get(valueFacts);
    const { zeros, ones } = facts.knownBits(end.operands[0], end);
    const range = facts.range(end.operands[0], end);
    const isNeverPoison = facts.cannotBePoison(end.operands[0], end);
    if (range.unsignedMax - range.unsignedMin === 15n && range.signedMax - range.signedMin === 15n && round % 8 !== 0)
      continue;
    informative++;
    for (let input = 0; input < (fn.args[1].isUsed ? 256 : 16); input++) {
      const result = runFunction(fn, [input & 15, input >> 4]);
      if (result.outcome !== 'returned') continue;
      const { value } = result;
      const holds =
        typeof value !== 'bigint'
          ? value !== 'poison' || !isNeverPoison
          : (value & zeros) === 0n &&
            (value & ones) === ones &&
            value >= range.unsignedMin &&
            value <= range.unsignedMax &&
            BigInt.asIntN(4, value) >= range.signedMin &&
            BigInt.asIntN(4, value) <= range.signedMax;
      if (!holds) throw new Error(`x = ${input & 15}, y = ${input >> 4} gives ${value} in\n${text}`);
    }
  }
  expect(informative).toBeGreaterThan(250);
});

test.each([
  ['%r = and i32 %x, 12', 0n, 12n],
  ['%r = urem i32 %x, 10', 0n, 9n],
  ['%r = lshr i32 %x, 30', 0n, 3n],
  ['%r = or i32 %bounded, 48', 48n, 53n],
  ['%r = add i32 %bounded, 10', 12n, 15n],
  ['%r = load i32, ptr %p, !range !{i32 1, i32 3, i32 8, i32 10}', 1n, 9n],
  ['%w = zext i32 %x to i128  %r = shl i128 %w, 64', 0n, 0xffff_ffffn << 64n],
  ['%r = and <2 x i32> %v, <i32 1, i32 4>', 0n, 4n],
  ['br i1 %c, label %a, label %b  a: br label %b  b: %r = phi i32 [ 7, %0 ], [ %bounded, %a ]', 2n, 7n],
  ['%r = freeze i32 %bounded', 0n, undefined],
])('the range of %s', (body, least, greatest) => {
  const { analyses, value } = subjectOf(
    `define void @f(i32 %x, i32 range(i32 2, 6) %bounded, <2 x i32> %v, ptr %p, i1 %c) {\n${body}\nret void }`,
  );
  const unsignedMax = greatest ?? BigInt.asUintN(primitiveBits(value('r').type), -1n);
  expect(analyses.get(valueFacts).range(value('r'))).toMatchObject({ unsignedMin: least, unsignedMax });
});

test.each([
  ['add i32 %defined, 1', 'defined'],
  ['freeze i32 %x', 'defined'],
  ['shl i32 %defined, 31', 'defined'],
  ['load i32, ptr null, !noundef !{}', 'defined'],
  ['add i32 %defined, undef', 'undef'],
  ['add i32 %x, 1', 'poison'],
  ['add nsw i32 %defined, 1', 'poison'],
  ['shl i32 1, %defined', 'poison'],
  ['load i32, ptr null', 'poison'],
  ['fptosi float 1.0e10 to i32', 'poison'],
  ['extractelement <2 x i32> zeroinitializer, i32 %defined', 'poison'],
  ['insertelement <2 x i32> poison, i32 %defined, i32 0', 'poison'],
  ['shufflevector <2 x i32> zeroinitializer, <2 x i32> zeroinitializer, <2 x i32> <i32 0, i32 poison>', 'poison'],
])('%s is at worst %s', (operation, worst) => {
  const result = subjectOf(`define void @f(i32 %x, i32 noundef %defined) {\n%r = ${operation}\nret void }`).value('r');
  expect(cannotBeUndefOrPoison(result) ? 'defined' : cannotBePoison(result) ? 'undef' : 'poison').toBe(worst);
});
