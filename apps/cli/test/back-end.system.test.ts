/** What clang's back end makes of its options, its sections and the source's assembly must survive splitting. */
import { CASES } from '../../../tools/differential/back-end/cases';
import { compareWithClang } from '../../../tools/differential/back-end/compare';
import { CLANG, Sandbox } from './harness';

// Each case runs under one release here, and under all in tools/differential/back-end.ts.
const rounds = CASES.map(({ name, flags, since }, index) => [name, Math.max(since, [14, 22, 19][index % 3]), flags]);

test.each(rounds)("%s: clang %i's code, sections and significant addresses", async (_, release, flags) => {
  const { mode, ours, clangs } = await compareWithClang(`clang-${release}`, flags);
  expect(mode).toBe('functions');
  expect(ours).toEqual(clangs);
});

test('IR as input is not fused, as with clang, though the same function from C is', () => {
  const box = new Sandbox({
    'a.c': '#pragma STDC FP_CONTRACT OFF\ndouble f(double a, double b, double c) { return a * b + c; }',
  });
  const flags = ['-O2', '-mfma', '-ffp-contract=fast'];
  box.exec(CLANG, ...flags, '-S', '-emit-llvm', '-Xclang', '-disable-llvm-passes', 'a.c');
  const fuses = (input) => box.build(input, flags) && box.exec('llvm-objdump-19', '-d', 'a.o').includes('vfmadd');
  expect([fuses('a.c'), fuses('a.ll')]).toEqual([true, false]);
});

test('a static gets its landing pad when an edit elsewhere takes its address', async () => {
  const box = new Sandbox({
    'a.c': `int e(int);\n__attribute__((noinline)) static int s(int x) { return e(x) * 3; }
int f(int x) { return s(x) + s(x + 1); }\nvoid *g(void) { return 0; }\n`,
  });
  const pads = () => box.exec('llvm-objdump-19', '-d', 'a.o').match(/endbr64/g).length;
  const watcher = box.start(['watch', 'a.c', '-o', 'a.o', '--cc', CLANG, '--json', '--', '-O2', '-fcf-protection']);
  await watcher.next();
  expect(pads()).toBe(2);
  box.edit('a.c', 'return 0', 'return s');
  expect((await watcher.next()).rebuilt).toEqual(['g', 's']);
  expect(pads()).toBe(3);
});

test('--icf=safe folds what it folds for clang, and no function whose address is used', () => {
  const body = '(int x) { return sink(x) * 7 + 1; }';
  const define = (words, names) =>
    names.split(' ').map((name) => `__attribute__((noinline)) ${words} int ${name}${body}`);
  const box = new Sandbox({
    'a.c': [
      'int sink(int), printf(const char *, ...);',
      ...define('', 'called also_called compared stored aliased'),
      ...define('static', 'static_called static_compared'),
      ...define('__attribute__((weak))', 'weak_called weak_compared'),
      'int alias(int) __attribute__((alias("aliased")));\nint (*table[])(int) = {stored};',
      '__attribute__((noinline)) int same(void *volatile a, void *volatile b) { return a == b; }',
      `int main(int n, char **v) {
        void *all[] = {compared, static_compared, weak_compared, alias, table[0]};
        int sum = called(n) + also_called(n) + static_called(n) + weak_called(n), equal = 0;
        for (int i = 0; i < 5; i++) for (int j = 0; j < i; j++) equal += same(all[i], all[j]);
        printf("%d %d\\n", sum, equal);
      }`,
    ].join('\n'),
    'b.c': 'int sink(int x) { return x; }',
  });
  const flags = ['-O2', '-ffunction-sections'];
  const folded = (object) => {
    expect(box.output(CLANG, object, 'b.c', '-fuse-ld=lld', '-Wl,--icf=safe')).toBe('32 0\n');
    const symbols = box.exec('llvm-nm-19', '--defined-only', 'program').split('\n');
    const address = symbols.find((line) => line.endsWith(' called')).slice(0, 16);
    return symbols.filter((line) => line.startsWith(address)).map((line) => line.slice(19));
  };
  expect(box.build('a.c', flags).mode).toBe('functions');
  box.exec(CLANG, ...flags, '-c', 'a.c', '-o', 'clang.o');
  expect(folded('a.o')).toEqual(['also_called', 'called', 'static_called', 'weak_called']);
  expect(folded('clang.o')).toEqual(folded('a.o'));
});

test.each([
  ['x86_64-linux-gnu', 'qemu-x86_64', 'mov $1, %edi', 'add $2, %edi; mov $60, %eax; syscall'],
  ['aarch64-linux-gnu', 'qemu-aarch64', 'mov x0, 1', 'add x0, x0, 2; mov x8, 93; svc 0'],
  ['armv7-linux-gnueabihf', 'qemu-arm', 'mov r0, #1', 'add r0, r0, #2; mov r7, #1; svc 0'],
  ['thumbv7m-none-eabi', 'qemu-arm', 'movs r0, #1; cmp r0, #1', 'it eq; addeq r0, #2; movs r7, #1; svc 0'],
])('on %s a naked function runs on through the padding into the next', (target, emulator, first, second) => {
  const naked = (name, code) => `__attribute__((naked, aligned(64))) void ${name}(void) { __asm__("${code}"); }\n`;
  const box = new Sandbox({ 'a.c': naked('start', first) + naked('next', second) });
  expect(box.build('a.c', [`--target=${target}`, '-O2', '-fno-unwind-tables']).mode).toBe('functions');
  box.exec('ld.lld-19', '-e', 'start', 'a.o', '-o', 'program');
  expect(box.tryExec(emulator, ['program']).status).toBe(3);
});

test('the recorded command line is that of each compile', () => {
  const box = new Sandbox({ 'a.c': 'int f(void) { return 1; }' });
  for (const extra of ['-DONE', '-DTWO']) {
    const args = ['-O2', '-frecord-gcc-switches', extra, '-c', 'a.c', '-o', 'a.o'];
    const recorded = () => box.exec('llvm-readelf-19', '-p', '.GCC.command.line', 'a.o');
    expect(box.launch([CLANG, ...args]).result.mode).toBe('functions');
    const ours = recorded();
    box.exec(CLANG, ...args);
    expect(ours).toBe(recorded());
  }
});

test.each([
  ['.symver memcpy, memcpy@GLIBC_2.2.5', 'its assembly rebinds memcpy, which generated code calls'],
  ['memcpy = my_memcpy', 'its assembly rebinds memcpy, which generated code calls'],
  ['.weak other, memcpy', 'its assembly rebinds memcpy, which generated code calls'],
  ['.cfi_sections .debug_frame', 'its assembly has .cfi_sections, which governs all functions'],
  ['.symver named, named@V1', undefined],
])('file-scope assembly reaches functions that do not name it: %s', (assembly, reason) => {
  const box = new Sandbox({
    'a.c': `__asm__("${assembly}");\nstruct S { char bytes[4000]; };\nvoid copy(struct S *a, struct S *b) { *a = *b; }
void named(void);\nvoid call(void) { named(); }`,
  });
  expect(box.build('a.c').reason ?? undefined).toBe(reason);
  box.exec(CLANG, '-O2', '-c', 'a.c', '-o', 'clang.o');
  const [ours, clangs] = ['a.o', 'clang.o'].map((object) => box.exec('llvm-nm-19', '--undefined-only', object));
  expect(ours).toBe(clangs);
});

const LOOKALIKES = [
  'a, !srcloc !12 b',
  'b, !heapallocsite !3, !dbg !4 #0 !1 %2',
  'blockaddress(@main, %1)',
  'x: ; @llvm.threadlocal.address(ptr @counter) asm ',
  ' alwaysinline naked optnone ',
  'c, ptr %3, section @main( comdat($x) } = alloca [999 x i8]',
];

test.each([
  ['clang-14', '-O2'],
  [CLANG, '-O2 -g'],
  ['clang-22', '-O0 -g'],
])('text that looks like IR stays text in strings, assembly, sections and names: %s %s', (cc, flags) => {
  const pieces = LOOKALIKES.map((text, n) => {
    const inAssembly = text.replace(/[%]/g, '%%').replace('}', '%}');
    return `const char string${n}[] = "${text}";
__asm__(".data\\n.globl file${n}\\nfile${n}: .asciz \\"${text}\\"\\n.text");\nextern char file${n}[];
static int named${n} __asm__("v ${text}") = ${n};\nint placed${n} __attribute__((section("${text}"))) = ${n};
__attribute__((noinline)) static int *through${n}(void) { int *p; __asm__("mov %1, %0 # ${inAssembly}" : "=r"(p) : "r"(&named${n})); return p; }
__attribute__((noinline, section("t ${text}"))) int function${n}(void) __asm__("f ${text}");
int function${n}(void) { ++*through${n}(); return named${n}; }
const char *inside${n}(void) { const char *p; __asm__("lea 1f(%%rip), %0; jmp 2f; 1: .asciz \\"${inAssembly}\\"; 2:" : "=r"(p)); return p; }
void show${n}(void) { printf("%s|%s|%s|%s|%d\\n", string${n}, "${text}!", file${n}, inside${n}(), function${n}() + placed${n}); }`;
  });
  const calls = LOOKALIKES.map((_, n) => `show${n}();`).join(' ');
  const box = new Sandbox({
    'a.c': `int printf(const char *, ...);\n${pieces.join('\n')}\nint main(void) { ${calls} }`,
  });
  expect(box.build('a.c', flags.split(' '), { cc }).mode).toBe('functions');
  const expected = LOOKALIKES.map((text, n) => `${text}|${text}!|${text}|${text}|${2 * n + 1}\n`).join('');
  expect(box.output(cc, 'a.o')).toBe(expected);
  const sections = box.exec('llvm-readelf-19', '-SW', 'a.o');
  for (const text of LOOKALIKES) expect(sections).toContain(`] t ${text}`);
});
