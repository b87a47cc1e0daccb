import { readFileSync } from 'node:fs';
import { amxLower } from '@defuse/amx-lowering';
import { checkRefinement } from '@defuse/interpreter';
import { type IrFunction, parseModule, runPassOnText } from '@defuse/ir';
import { hasLlvmTests, llvmTestFiles, runOk } from '@defuse/testing';

const declarations = `
  declare x86_amx @llvm.x86.tileloadd64.internal(i16, i16, ptr, i64)
  declare void @llvm.x86.tilestored64.internal(i16, i16, ptr, i64, x86_amx)
  declare x86_amx @llvm.x86.tdpbssd.internal(i16, i16, i16, x86_amx, x86_amx, x86_amx)
  declare x86_amx @llvm.x86.tmmultf32ps.internal(i16, i16, i16, x86_amx, x86_amx, x86_amx)
  declare x86_amx @llvm.x86.cast.vector.to.tile.v6i32(<6 x i32>)
  declare x86_amx @llvm.x86.cast.vector.to.tile.v8i8(<8 x i8>)
  declare x86_amx @llvm.x86.cast.vector.to.tile.v512i32(<512 x i32>)
  declare <6 x i32> @llvm.x86.cast.tile.to.vector.v6i32(x86_amx)
  declare void @llvm.x86.tilezero(i8)
  declare void @llvm.x86.tdpbf8ps(i8, i8, i8)`;

function lower(body: string, scalar = false): string {
  return runPassOnText(
    amxLower,
    `${declarations}\ndefine void @kernel(ptr %in, ptr %out, i1 %yes) {\nentry:\n${body}\nret void\n}`,
    { scalar },
  ).text;
}

/** The first eight dwords that the body leaves at `%out`, given the dwords 1, 2, 3, ... at `%in`. */
function execute(body: string, scalar: boolean): string {
  const indices = [0, 1, 2, 3, 4, 5, 6, 7];
  const main = `
    @in = global [16 x i32] [${Array.from({ length: 16 }, (_, index) => `i32 ${index + 1}`).join(', ')}]
    @out = global [256 x i32] zeroinitializer
    @format = constant [24 x i8] c"${indices.map(() => '%d').join(' ')}\\00"
    declare i32 @printf(ptr, ...)
    define i32 @main() {
      call void @kernel(ptr @in, ptr @out, i1 true)
      ${indices.map((index) => `%v${index} = load i32, ptr getelementptr (i32, ptr @out, i32 ${index})`).join('\n')}
      call i32 (ptr, ...) @printf(ptr @format, ${indices.map((index) => `i32 %v${index}`).join(', ')})
      ret i32 0
    }`;
  return runOk('lli-19', ['-O0', '-'], { input: lower(body, scalar) + main });
}

const load = (name: string, stride: number): string =>
  `%${name} = call x86_amx @llvm.x86.tileloadd64.internal(i16 2, i16 12, ptr %in, i64 ${stride})`;
const store = (name: string, stride = 12): string =>
  `call void @llvm.x86.tilestored64.internal(i16 2, i16 12, ptr %out, i64 ${stride}, x86_amx %${name})`;
const packed =
  '%packed = call x86_amx @llvm.x86.cast.vector.to.tile.v6i32(<6 x i32> <i32 10, i32 20, i32 30, i32 40, i32 50, i32 60>)';

describe.each([false, true])('with scalar %s', (scalar) => {
  test.each([
    ['a small vector takes the stride of its user', `${packed}\n${store('packed', 16)}`, '10 20 30 0 40 50 60 0'],
    [
      'a small vector takes the stride of its source, through a select',
      `${load('a', 16)}\n${load('b', 20)}\n%t = select i1 %yes, x86_amx %b, x86_amx %a
       %v = call <6 x i32> @llvm.x86.cast.tile.to.vector.v6i32(x86_amx %t)\nstore <6 x i32> %v, ptr %out, align 4`,
      '1 2 3 6 7 8 0 0',
    ],
    [
      'each operand of a product is unpacked by its own shape',
      `${packed}\n%a = call x86_amx @llvm.x86.cast.vector.to.tile.v8i8(<8 x i8> <i8 1, i8 0, i8 0, i8 0, i8 -1, i8 0, i8 0, i8 0>)
       %t = call x86_amx @llvm.x86.tdpbssd.internal(i16 2, i16 12, i16 4, x86_amx %packed, x86_amx %a, x86_amx %packed)\n${store('t')}`,
      '20 40 60 30 30 30 0 0',
    ],
    [
      'phis that swap a packed and a whole tile keep both',
      `${packed}\n${load('whole', 16)}\nbr label %loop
       loop:
         %a = phi x86_amx [%whole, %entry], [%b, %loop]
         %b = phi x86_amx [%packed, %entry], [%a, %loop]
         %again = phi i1 [true, %entry], [false, %loop]
         br i1 %again, label %loop, label %exit
       exit:\n${store('a', 16)}\n${store('b', 0)}`,
      '5 6 7 0 40 50 60 0',
    ],
    [
      'a tile goes through memory',
      `${load('a', 16)}\n%slot = alloca x86_amx\nstore x86_amx %a, ptr %slot\n%b = load x86_amx, ptr %slot\n${store('b')}`,
      '1 2 3 5 6 7 0 0',
    ],
  ])('%s', (_, body, expected) => expect(execute(body, scalar)).toBe(expected));
});

test('the scalar form is a loop nest over <256 x i32> with named blocks', () => {
  const text = lower(
    `${load('a', 16)}\n%t = call x86_amx @llvm.x86.tdpbssd.internal(i16 2, i16 12, i16 8, x86_amx %a, x86_amx %a, x86_amx %a)`,
    true,
  );
  for (const wanted of [
    'tileload.scalarize.rows.body:',
    'tileload.scalarize.cols.body:',
    'tiledpbssd.scalarize.inner.body:',
    'phi <256 x i32>',
  ]) {
    expect(text).toContain(wanted);
  }
});

test.each([
  ['call void @llvm.x86.tdpbf8ps(i8 0, i8 1, i8 2)', 'llvm.x86.tdpbf8ps has no lowering'],
  [
    `${load('a', 4)}\ncall x86_amx @llvm.x86.tmmultf32ps.internal(i16 1, i16 4, i16 4, x86_amx %a, x86_amx %a, x86_amx %a)`,
    'tmmultf32ps',
  ],
  ['call void @llvm.x86.tilezero(i8 8)', 'llvm.x86.tilezero needs constant tile numbers from 0 to 7'],
  [
    'call x86_amx @llvm.x86.cast.vector.to.tile.v512i32(<512 x i32> zeroinitializer)',
    'a cast between a tile and <512 x i32>',
  ],
  ['call void asm sideeffect "nop; tilezero %tmm0", ""()', 'tilezero %tmm0'],
  ['call void asm sideeffect ".byte 0xc4, 0xe2, 0x78, 0x49, 0xc0", ""()', 'holds a tile instruction'],
])('%s is refused by name', (body, reason) => expect(() => lower(body)).toThrow(new RegExp(`@kernel: .*${reason}`)));

test('a function without tiles is left alone', () => {
  const text = 'define void @f() {\ncall void asm sideeffect "nop # tilezero", ""()\nret void\n}';
  expect(runPassOnText(amxLower, text).changed).toEqual([]);
});

(hasLlvmTests ? describe : describe.skip)("LLVM's AMX files", () => {
  test('are refined by their lowering', () => {
    const files = llvmTestFiles('amx').filter(({ name }) => /amx-low-intrinsics|amx-type|amx-fp16/.test(name));
    const verdicts = files.flatMap(({ path, name }) => {
      const text = readFileSync(path, 'utf8');
      const { module, changed } = runPassOnText(amxLower, text);
      const original = parseModule(text);
      return changed.map((fn) => {
        const [before, after] = [original, module].map((each) => each.getFunction(fn) as IrFunction);
        return { where: `${name} @${fn}`, ...checkRefinement(before, after, { inputs: 3 }) };
      });
    });
    expect(verdicts.filter(({ verdict }) => verdict === 'counter-example')).toEqual([]);
    expect(verdicts.filter(({ verdict }) => verdict === 'passed').length).toBeGreaterThan(verdicts.length / 2);
  });

  test.each(llvmTestFiles('amx'))('$name compiles for plain x86-64', ({ path, llvm }) => {
    const original = readFileSync(path, 'utf8');
    const [rows, scalar] = [false, true].map((scalar) => runPassOnText(amxLower, original, { scalar }).text);
    for (const text of [rows, scalar])
      expect(text.replace(/^declare .*/gm, '')).not.toMatch(/x86_amx|@llvm\.x86\.(?!sse2|avx)/);
    runOk(`llvm-as-${llvm}`, ['-o', '/dev/null'], { input: scalar });
    const assembly = runOk(`llc-${llvm}`, ['-O0', '-mtriple=x86_64-unknown-linux-gnu'], { input: rows });
    expect(assembly).not.toMatch(/%tmm|^\s+(ldtilecfg|sttilecfg|tilerelease)/m);
  });
});
