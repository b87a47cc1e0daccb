import {
  castOpcodes,
  describeValue,
  Flag,
  floatBinaryOpcodes,
  integerBinaryOpcodes,
  m,
  match,
  parseModule,
  type Pattern,
  Value,
  verifyModule,
} from '@defuse/ir';

const parameters = 'i8 %a, i8 %b, i1 %c, float %f, float %g, <2 x i8> %v, <2 x i8> %w, ptr %p, i32 %n';

/** The last of these instructions. */
function last(...lines: string[]) {
  const module = parseModule(`define void @t(${parameters}) {\n${lines.join('\n')}\n  ret void\n}`);
  verifyModule(module);
  return module.functions[0].instructions.at(-2);
}

/** The captures, spelled. */
function captures(pattern: Pattern, ...lines: string[]) {
  const found = match(last(...lines), pattern);
  const spell = (captured) =>
    captured instanceof Value ? describeValue(captured) : Array.isArray(captured) ? captured.map(spell) : captured;
  return found && Object.fromEntries(Object.entries(found).map(([name, captured]) => [name, spell(captured)]));
}

const [x, y, z] = [m.any('x'), m.any('y'), m.any('z')];

describe('constants', () => {
  const operands = {
    argument: 'i8 %a',
    zero: 'i8 0',
    ones: 'i8 -1',
    five: 'i8 5',
    undef: 'i8 undef',
    poison: 'i8 poison',
    float: 'float 2.0',
    zeros: '<2 x i8> zeroinitializer',
    splat: '<2 x i8> <i8 5, i8 5>',
    splatOnes: '<2 x i8> splat (i8 -1)',
    mixed: '<2 x i8> <i8 5, i8 6>',
    partial: '<2 x i8> <i8 5, i8 undef>',
    scalable: '<vscale x 2 x i8> splat (i8 5)',
    null: 'ptr null',
    global: 'ptr @t',
  };
  const all = Object.keys(operands);

  it.each([
    ['any', m.any(), all],
    ['constant', m.constant(), all.slice(1)],
    ['int', m.int(), ['zero', 'ones', 'five', 'zeros', 'splat', 'splatOnes', 'scalable']],
    ['specificInt', m.specificInt(5), ['five', 'splat', 'scalable']],
    ['negative specificInt', m.specificInt(-1), ['ones', 'splatOnes']],
    ['float', m.float(), ['float']],
    ['lanes', m.lanes(), ['zeros', 'splat', 'splatOnes', 'mixed', 'partial']],
    ['zero', m.zero(), ['zero', 'zeros', 'null']],
    ['allOnes', m.allOnes(), ['ones', 'splatOnes']],
    ['undef', m.undef(), ['undef']],
    ['poison', m.poison(), ['poison']],
    ['undefOrPoison', m.undefOrPoison(), ['undef', 'poison']],
  ])('%s matches these and no others', (_, pattern, wanted) => {
    expect(all.filter((name) => captures(m.freeze(pattern), `%r = freeze ${operands[name]}`))).toEqual(wanted);
  });

  it("int captures a splat's scalar", () => {
    expect(captures(m.freeze(m.int('c')), `%r = freeze ${operands.splat}`)).toEqual({ c: '5' });
  });
});

describe.each([...integerBinaryOpcodes, ...floatBinaryOpcodes])('%s', (opcode) => {
  const [type, name, constant] = opcode.startsWith('f') ? ['float', '%f', '2.0'] : ['i8', '%a', '2'];
  const commutes = ['add', 'mul', 'and', 'or', 'xor', 'fadd', 'fmul'].includes(opcode);
  const [straight, swapped] = [
    `%r = ${opcode} ${type} ${name}, ${constant}`,
    `%r = ${opcode} ${type} ${constant}, ${name}`,
  ];

  it('matches its own operation, in order', () => {
    const matching = [...integerBinaryOpcodes, ...floatBinaryOpcodes].filter((other) =>
      captures(m[other](x, m.constant()), straight),
    );
    expect(matching).toEqual([opcode]);
    expect(captures(m[opcode](x, m.constant()), straight)).toEqual({ x: name });
    expect(captures(m[opcode](x, m.constant()), swapped)).toBeUndefined();
  });

  it(commutes ? 'commutes' : 'does not commute', () => {
    expect(captures(m.commuted.binary(x, m.constant()), swapped)).toEqual(commutes ? { x: name } : undefined);
    if (commutes) expect(captures(m.commuted[opcode](x, m.constant()), swapped)).toEqual({ x: name });
  });
});

it.each([
  'trunc i8 %a to i1',
  'zext i8 %a to i9',
  'sext i8 %a to i9',
  'fptrunc float %f to half',
  'fpext float %f to double',
  'fptoui float %f to i8',
  'fptosi float %f to i8',
  'uitofp i8 %a to half',
  'sitofp i8 %a to half',
  'ptrtoint ptr %p to i8',
  'inttoptr i8 %a to ptr',
  'bitcast float %f to i32',
  'addrspacecast ptr %p to ptr addrspace(1)',
])('%s matches its own cast', (line) => {
  const [opcode, , source] = line.split(' ');
  expect(castOpcodes.filter((other) => other in m && captures(m[other](x), `%r = ${line}`))).toEqual([opcode]);
  expect(captures(m.cast(x), `%r = ${line}`)).toEqual({ x: source });
});

it.each([
  ['icmp', m.icmp('is', x, y), 'icmp ult i8 %a, %b', { is: 'ult', x: '%a', y: '%b' }, 'fcmp ult float %f, %g'],
  ['fcmp', m.fcmp('is', x, y), 'fcmp ult float %f, %g', { is: 'ult', x: '%f', y: '%g' }, 'icmp ult i8 %a, %b'],
  ['compare', m.compare('is', x, m.zero()), 'icmp eq ptr %p, null', { is: 'eq', x: '%p' }, 'icmp eq ptr null, %p'],
  [
    'commuted icmp',
    m.commuted.icmp('is', x, m.int()),
    'icmp slt i8 3, %a',
    { is: 'sgt', x: '%a' },
    'icmp slt i8 %b, %a',
  ],
  ['select', m.select(x, y, m.zero()), 'select i1 %c, i8 %a, i8 0', { x: '%c', y: '%a' }, 'select i1 %c, i8 0, i8 %a'],
  ['not', m.not(x), 'xor i8 -1, %a', { x: '%a' }, 'xor i8 %a, 1'],
  ['neg', m.neg(x), 'sub i8 0, %a', { x: '%a' }, 'sub i8 %a, 0'],
  ['fneg', m.fneg(x), 'fneg float %f', { x: '%f' }, 'freeze float %f'],
  ['load', m.load(x), 'load i8, ptr %p', { x: '%p' }, 'freeze ptr %p'],
  [
    'extract',
    m.extractElement(x, m.int('at')),
    'extractelement <2 x i8> %v, i8 1',
    { x: '%v', at: '1' },
    'extractelement <2 x i8> %v, i8 %a',
  ],
  [
    'insert',
    m.insertElement(m.poison(), y, z),
    'insertelement <2 x i8> poison, i8 %a, i8 %b',
    { y: '%a', z: '%b' },
    'insertelement <2 x i8> undef, i8 %a, i8 %b',
  ],
  [
    'shuffle',
    m.shuffle(x, y, 'mask'),
    'shufflevector <2 x i8> %v, <2 x i8> %w, <3 x i32> <i32 3, i32 undef, i32 0>',
    { x: '%v', y: '%w', mask: [3, -1, 0] },
    'add <2 x i8> %v, %w',
  ],
  [
    'intrinsic',
    m.intrinsic('llvm.smax', x, m.int()),
    'call i8 @llvm.smax.i8(i8 %a, i8 1)',
    { x: '%a' },
    'call i8 @llvm.smin.i8(i8 %a, i8 1)',
  ],
  [
    'withFlags',
    m.withFlags(Flag.nsw | Flag.nuw, m.add(x, y)),
    'add nuw nsw i8 %a, 1',
    { x: '%a', y: '1' },
    'add nsw i8 %a, 1',
  ],
  ['a repeated name', m.sub(x, x), 'sub i8 %a, %a', { x: '%a' }, 'sub i8 %a, %b'],
  ['capture', m.capture('all', m.add(x, m.int())), 'add i8 %a, 1', { all: '%r', x: '%a' }, 'add i8 1, %a'],
  ['both', m.add(m.both(x, m.int()), y), 'add i8 1, %a', { x: '1', y: '%a' }, 'add i8 %a, 1'],
  [
    'where',
    m.where(m.binary(x, y), ({ type }) => type.kind === 'vector'),
    'or <2 x i8> %v, %w',
    { x: '%v', y: '%w' },
    'or i8 %a, %b',
  ],
])('%s captures, and refuses a near miss', (_, pattern, line, wanted, miss) => {
  expect(captures(pattern, `%r = ${line}`)).toEqual(wanted);
  expect(captures(pattern, `%r = ${miss}`)).toBeUndefined();
});

it('specific matches one value alone', () => {
  const store = last('store i8 %a, ptr %p');
  const [a, b] = store.fn.args;
  expect(match(store, m.store(m.specific(a), m.any()))).toEqual({});
  expect(match(store, m.store(m.specific(b), m.any()))).toBeUndefined();
});

it('oneUse counts uses, not users', () => {
  const pattern = m.mul(m.oneUse(m.instruction()), m.any());
  expect(captures(pattern, '%s = add i8 %a, 1', '%r = mul i8 %s, %b')).toEqual({});
  expect(captures(pattern, '%s = add i8 %a, 1', '%r = mul i8 %s, %s')).toBeUndefined();
});

it('an alternative that fails leaves no capture behind', () => {
  expect(captures(m.either(m.add(x, m.zero()), m.add(y, m.int())), '%r = add i8 %a, 1')).toEqual({ y: '%a' });
});

it('a commuted form is tried again when a later operand fails', () => {
  expect(captures(m.sub(m.commuted.add(x, y), x), '%s = add i8 %a, %b', '%r = sub i8 %s, %b')).toEqual({
    x: '%b',
    y: '%a',
  });
});
