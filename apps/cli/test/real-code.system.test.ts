/** C++ through the launcher, function by function, with plain clang as the oracle. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Sandbox } from './harness';

const SOURCES = ['main.cpp', 'library.cpp'];

function cxxProgram(): Sandbox {
  const read = (name: string): string => readFileSync(join(__dirname, 'programs', name), 'utf8');
  return new Sandbox(Object.fromEntries([...SOURCES, 'shared.h'].map((name) => [name, read(name)])));
}

/** Our objects must also work beside clang's, whichever copy of a comdat the linker meets first. */
function expectClangsBehaviour(
  release: number,
  flags: string,
  linkFlags: string,
  runner: readonly string[] = [],
): void {
  const sandbox = cxxProgram();
  const compiler = `clang++-${release}`;
  const options = ['-std=c++20', ...flags.split(' ')];
  const printedBy = (...objects: string[]): string => {
    sandbox.exec(compiler, ...options, ...linkFlags.split(' '), '-Wl,--fatal-warnings', ...objects, '-o', 'program');
    const [program, ...args] = [...runner, './program'];
    return sandbox.exec(program, ...args);
  };
  for (const source of SOURCES) sandbox.exec(compiler, ...options, '-c', source, '-o', `${source}.o`);
  const { results, stderr } = sandbox.launch([compiler, ...options, '-c', ...SOURCES]);
  expect([stderr, ...results.map(({ mode, reason }) => reason ?? mode)]).toEqual(['', 'functions', 'functions']);
  const expected = printedBy('main.cpp.o', 'library.cpp.o');
  expect(expected).toContain('one address 1');
  expect(printedBy('main.o', 'library.o')).toBe(expected);
  expect(printedBy('main.o', 'library.cpp.o')).toBe(expected);
  expect(printedBy('main.cpp.o', 'library.o')).toBe(expected);
}

describe('comdats, exceptions, RTTI, initialisers, thread-locals, coroutines and aliases', () => {
  test.each([
    [14, '-O2 -fPIC -fvisibility=hidden', '-fuse-ld=lld'],
    [22, '-O0', '-fuse-ld=gold'],
    [22, '-O3 -ffunction-sections -fdata-sections', '-fuse-ld=lld -Wl,--gc-sections,--icf=safe'],
    [19, '-Os -fno-pie -fstack-protector-all -ffunction-sections', '-no-pie -fuse-ld=bfd -Wl,--gc-sections'],
  ])('clang %i with %s, linked with %s', (release, flags, linkFlags) =>
    expectClangsBehaviour(release, flags, linkFlags),
  );

  for (const [release, triple, flags, emulator] of [
    [22, 'aarch64-linux-gnu', '-O2 -mbranch-protection=standard', 'qemu-aarch64'],
    [19, 'arm-linux-gnueabihf', '-O2', 'qemu-arm'],
  ] as const) {
    const hasLibraries = existsSync(`/usr/${triple}/include/c++`);
    (hasLibraries ? test : test.skip)(`clang ${release} for ${triple} with ${flags} (needs its libstdc++)`, () =>
      expectClangsBehaviour(release, `--target=${triple} ${flags}`, '-fuse-ld=lld', [emulator, '-L', `/usr/${triple}`]),
    );
  }
});

test('an Arm file with constructors and debug information is split', () => {
  const sandbox = new Sandbox({ 'a.cpp': 'int start();\nint value = start();' });
  expect(sandbox.build('a.cpp', ['--target=arm-linux-gnueabihf', '-O2', '-g'])).toMatchObject({ mode: 'functions' });
  const sections = sandbox.exec('llvm-readelf-19', '--sections', '--symbols', 'a.o');
  expect(sections).toContain('.init_array');
  expect(sections).not.toContain('shadow');
});

test('a weak definition in IR made for an executable can be replaced under -fPIC', () => {
  const sandbox = new Sandbox({
    'a.ll': 'define weak dso_local i32 @f() { ret i32 1 }\ndefine i32 @main() { %r = call i32 @f()\nret i32 %r }',
    'b.c': 'int f(void) { return 0; }',
  });
  expect(sandbox.build('a.ll', ['-O2', '-fPIC'])).toMatchObject({ mode: 'functions' });
  sandbox.exec('clang-19', 'a.o', 'b.c', '-o', 'program');
  expect(sandbox.tryExec('./program', []).status).toBe(0);
});
