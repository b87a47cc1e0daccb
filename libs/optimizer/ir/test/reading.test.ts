import { readFileSync } from 'node:fs';
import {
  Builder,
  definePass,
  functionType,
  i32,
  parseModule,
  poison,
  printModule,
  runPassOnText,
  vectorType,
  voidType,
} from '@defuse/ir';
import { Random } from '@defuse/testing';
import { sample } from '../../../../tools/differential/ir/compiled';
import {
  assemble,
  roundTripFaults,
  throughLibrary,
  throughPipeline,
} from '../../../../tools/differential/ir/round-trip';

const syntax = readFileSync(sample('syntax.ll'), 'utf8');

it('rare syntax comes back the same', async () => {
  expect(await roundTripFaults(syntax, 19)).toEqual([]);
});

describe.each([
  ['the library', throughLibrary],
  ['the pipeline', throughPipeline],
])('%s gives one result for a file saved', (_, through) => {
  it.each([
    ['with CRLF', Buffer.from(syntax.replaceAll('\n', '\r\n'))],
    ['with CR', Buffer.from(syntax.replaceAll('\n', '\r'))],
    ['with a byte-order mark', Buffer.from(`\ufeff${syntax}`)],
    ['as UTF-16', Buffer.from(`\ufeff${syntax}`, 'utf16le')],
    ['with no last newline', Buffer.from(syntax.trimEnd())],
  ])('%s', async (_form, bytes) => {
    expect(await through(bytes)).toBe(await through(syntax));
  });
});

describe('names', () => {
  it('are decoded, and one name may have several spellings', () => {
    const [fn] = parseModule(
      'define i8 @"größe"(i8 %"\\61") {\n"ü 1":\n  %"7" = call i8 @"gr\\C3\\B6\\C3\\9Fe"(i8 %a)\n  ret i8 %"7"\n}',
    ).functions;
    const [call] = fn.instructions;
    expect([fn.name, fn.entry.name, call.name]).toEqual(['größe', 'ü 1', '7']);
    expect(call.operands[0]).toBe(fn.args[0]);
    expect(call.operands[1]).toBe(fn);
  });

  it('keep bytes that are not UTF-8', async () => {
    const text = Buffer.from('; café\n@"é" = global [1 x i8] c"ÿ"\ndefine ptr @f() {\n  ret ptr @"é"\n}\n', 'latin1');
    expect(await roundTripFaults(text, 19)).toEqual([]);
  });

  it('may look like keywords, types or the placeholders of a unit', async () => {
    const text = `%a = type { i8 }
@"$$g0$" = global i8 0
@define = private constant [7 x i8] c"%$$1$!0"
define ptr @"}"(%a %a, i8 %"$$0$", i8 %"~1") {
define:
  %ptr = extractvalue %a %a, 0
  store i8 %"$$0$", ptr @"$$g0$"
  store i8 %"~1", ptr @"$$g0$"
  call void asm "# %~0 #0 !0 $$0$ \\0A~1:", ""()
  br label %"; {"
"; {":
  ret ptr @define
}
`;
    expect(await roundTripFaults(text, 19)).toEqual([]);
  });
});

describe('numbers', () => {
  const random = new Random(5);
  const hex = (digits: number) =>
    Array.from({ length: digits }, () => random.pick([...'0000FFF123456789ABCDE'])).join('');

  it('integers are exact at any width', async () => {
    const [global] = parseModule('@g = global i129 -340282366920938463463374607431768211455').variables;
    expect(global.initializer).toMatchObject({ value: 2n ** 128n + 1n });
    const lines = [1, 7, 53, 54, 64, 65, 128, 1000].flatMap((bits) =>
      [0, 1, 2].map((at) => `@g${bits}.${at} = global i${bits} ${BigInt.asIntN(bits, BigInt(`0x${hex(250)}`))}`),
    );
    expect(await roundTripFaults(lines.join('\n'), 19)).toEqual([]);
  });

  it('floats are kept bit for bit, NaN payloads and subnormals too', async () => {
    const makers = [
      () => `half 0xH${hex(4)}`,
      () => `bfloat 0xR${hex(4)}`,
      () => `double 0x${hex(16)}`,
      () => `double 0x7FF${hex(13)}`,
      () =>
        `float 0x${random.pick(['7FF', 'FFF', '3F0', 'C7E', '381'])}${hex(5)}${random.pick([...'02468ACE'])}0000000`,
      () => `x86_fp80 0xK${hex(20)}`,
      () => `fp128 0xL${hex(32)}`,
      () => `ppc_fp128 0xM${hex(32)}`,
      () => `double ${((random.next() - 0.5) * 10 ** random.between(-320, 300)).toExponential(random.between(1, 20))}`,
    ];
    const values = [
      'float 0x36A0000000000000',
      'half 0x3E70000000000000',
      'double -0.0',
      ...Array.from({ length: 600 }, () => random.pick(makers)()),
    ];
    expect(await roundTripFaults(values.map((value, at) => `@g${at} = global ${value}`).join('\n'), 19)).toEqual([]);
  });
});

describe('a pass writes the dialect that was read', () => {
  const widen = definePass({
    name: 'widen',
    run(fn, { module }) {
      const builder = Builder.atStart(fn.entry);
      const lanes = builder.insertElement(poison(vectorType(i32, 2)), builder.load(i32, fn.args[0]), 0);
      builder.store(builder.shuffle(lanes, undefined, [0, -1]), fn.args[0]);
      builder.call(module.getOrAddFunction('seen', functionType(voidType, [module.pointerTo(i32)])), [fn.args[0]]);
      return 'instructions';
    },
  });

  it('with opaque pointers', () => {
    const { text } = runPassOnText(widen, 'define void @f(ptr %p) {\n  ret void\n}');
    expect(text).toContain('<2 x i32> <i32 0, i32 poison>');
    expect(text).toContain('declare void @seen(ptr)');
    expect(assemble(text, 22)).not.toHaveProperty('message');
  });

  it('with typed pointers', () => {
    const { text } = runPassOnText(widen, 'define void @f(i8* %p) {\n  ret void\n}');
    expect(text).toContain('bitcast i8* %p to <2 x i32>*');
    expect(assemble(text, 14)).not.toHaveProperty('message');
  });

  it('of LLVM 8, with no poison and no numbered labels', () => {
    const old = `define void @f(i8* byval) {
  br label %2

; <label>:2:                                      ; preds = %1
  %3 = load i8, i8* %0
  ret void
}
!llvm.ident = !{!0}
!0 = !{!"clang version 8.0.1 (tags/RELEASE_801/final)"}
`;
    const { text } = runPassOnText(widen, old);
    expect(text).toContain('define void @f(i8* byval) {');
    expect(text).toMatch(/br label %(\d+)\n\n; <label>:\1:\n/);
    expect(text).not.toContain('poison');
  });

  it.each([
    ['records', '    #dbg_value(i32 %y, !0, !DIExpression(), !0)', '#dbg_value(i32 %x, !0'],
    [
      'intrinsics',
      '  call void @llvm.dbg.value(metadata i32 %y, metadata !0, metadata !DIExpression()), !dbg !0',
      '@llvm.dbg.value(metadata i32 %x,',
    ],
  ])('with debug %s, which are no instructions and follow a replaced value', (_, line, wanted) => {
    const module = parseModule(`define i32 @f(i32 %x) {\n  %y = add i32 %x, 0\n${line}\n  ret i32 %y\n}\n!0 = !{}`);
    const [fn] = module.functions;
    expect(fn.instructions.map(({ opcode }) => opcode)).toEqual(['add', 'ret']);
    expect(fn.instructions[0].hasOneUse).toBe(true);
    fn.instructions[0].replaceWith(fn.args[0]);
    expect(printModule(module)).toContain(wanted);
  });
});

it('a body is parsed only when it is needed', () => {
  const module = parseModule('define void @good() {\n  ret void\n}\ndefine void @bad() {\n  frob\n}\n');
  expect(module.getFunction('good').instructions).toHaveLength(1);
  expect(printModule(module)).toContain('  frob\n');
  expect(() => module.getFunction('bad').blocks).toThrow('<input>:5:3');
});
