import { checkRefinement } from '@defuse/interpreter';
import { definePass, m, parseModule, type PassResult, runPassOnText } from '@defuse/ir';
import { Random } from '@defuse/testing';
import { constantFolding, defineFold, type Fold, identityOperand, refuse, runFolds } from '../src';

function fold(text: string, ...folds: Fold[]): PassResult {
  return runPassOnText(definePass({ name: 'folds', run: (fn, context) => runFolds(fn, context, () => folds) }), text);
}

const sum = 'define i32 @f(i32 %x, i32 %y) {\n%a = mul i32 %x, 1\n%r = add i32 %a, %y\nret i32 %r\n}';
const anySum = m.add(m.any('x'), m.any('y'));

test.each([
  defineFold({ name: 'undoes itself', pattern: anySum, rewrite: ({ x, y }, { builder }) => builder.add(y, x) }),
  defineFold({
    name: 'grows without end',
    pattern: anySum,
    rewrite: ({ x, y }, { builder }) => builder.add(builder.add(x, y), 0),
  }),
  defineFold({ name: 'changes nothing', pattern: anySum, rewrite: ({ root }) => root }),
])('the driver ends on a fold that $name, with right code and a remark', (endless) => {
  const { remarks, module } = fold(sum, endless);
  expect(remarks.at(-1)).toMatchObject({ kind: 'missed', message: expect.stringContaining('stopped early') });
  expect(checkRefinement(parseModule(sum).definedFunctions[0], module.definedFunctions[0], { inputs: 4 }).verdict).toBe(
    'passed',
  );
});

test('a refusal is remarked once, about the code that remains', () => {
  const refusing = defineFold({
    name: 'never',
    pattern: m.binary(m.any(), m.any()),
    guard: () => refuse('no reason'),
    rewrite: ({ root }) => root,
  });
  expect(fold(sum, refusing, identityOperand).remarks.map(({ kind, message }) => `${kind}: ${message}`)).toEqual([
    'applied: identity-operand: mul %a',
    'missed: never: add %r: no reason',
  ]);
});

test('an assumption follows a value that a fold replaces', () => {
  const needlessMask = defineFold({
    name: 'needless-mask',
    pattern: m.and(m.any('x'), m.specificInt(7)),
    guard: ({ root, x }, { facts }) => facts.range(x, root).unsignedMax <= 7n,
    rewrite: ({ x }) => x,
  });
  const { text } = fold(
    `define i32 @f(i32 %x) {
      %early = and i32 %x, 7
      call void @g(i32 %early)
      %same = add i32 %x, 0
      %small = icmp ult i32 %same, 8
      call void @llvm.assume(i1 %small)
      %late = and i32 %x, 7
      ret i32 %late
    }
    declare void @g(i32)
    declare void @llvm.assume(i1)`,
    needlessMask,
    identityOperand,
  );
  expect(text).toContain('%early = and');
  expect(text).toContain('ret i32 %x');
});

test('folded constants agree with the interpreter', () => {
  const random = new Random(2);
  const integers = ['0', '1', '-1', '2', '7', '8', '-128', '127', 'undef', 'poison'];
  const floats = [
    '0.0',
    '-0.0',
    '1.0',
    '-2.5',
    '3.0',
    '300.0',
    '0x3FB99999A0000000',
    '0x47EFFFFFE0000000',
    '0x7FF0000000000000',
    '0x7FF8000000000000',
    'undef',
  ];
  const kinds = [
    {
      type: 'i8',
      values: integers,
      operators: 'add sub mul udiv sdiv urem srem shl lshr ashr and or xor'.split(' '),
      result: 'i8',
    },
    {
      type: 'i8',
      values: integers,
      operators: 'eq ne ult ule ugt uge slt sle sgt sge'.split(' ').map((name) => `icmp ${name}`),
      result: 'i1',
    },
    { type: 'float', values: floats, operators: 'fadd fsub fmul fdiv frem'.split(' '), result: 'float' },
    {
      type: 'float',
      values: floats,
      operators: 'oeq one olt oge ord uno ueq une ugt ule'.split(' ').map((name) => `fcmp ${name}`),
      result: 'i1',
    },
  ];
  const casts = [
    ...[
      ['zext', 'i70'],
      ['sext', 'i70'],
      ['trunc', 'i3'],
      ['sitofp', 'half'],
      ['uitofp', 'double'],
    ].map((cast) => ['i8', ...cast]),
    ...[
      ['fptosi', 'i8'],
      ['fptoui', 'i8'],
      ['fptrunc', 'half'],
      ['fpext', 'double'],
      ['bitcast', 'i32'],
    ].map((cast) => ['float', ...cast]),
  ];
  const functions = Array.from({ length: 900 }, (_, index) => {
    const { type, values, operators, result } = random.pick(kinds);
    const [, cast, to] = random.pick(casts.filter(([from]) => from === type));
    const [returned, operation] = random.chance(0.25)
      ? [to, `${cast} ${type} ${random.pick(values)} to ${to}`]
      : [result, `${random.pick(operators)} ${type} ${random.pick(values)}, ${random.pick(values)}`];
    return `define ${returned} @f${index}() {\n%r = ${operation}\nret ${returned} %r\n}`;
  });
  const { module, changed } = fold(functions.join('\n'), constantFolding);
  expect(changed.length).toBeGreaterThan(850);
  const verdicts = parseModule(functions.join('\n')).definedFunctions.map((before, index) =>
    checkRefinement(before, module.definedFunctions[index], { inputs: 2 }),
  );
  expect(functions.filter((_, index) => verdicts[index].verdict === 'counter-example')).toEqual([]);
  expect(verdicts.filter(({ verdict }) => verdict === 'passed').length).toBeGreaterThan(800);
});
