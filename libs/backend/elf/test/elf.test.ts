import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { MergeError, mergeObjects, readElf, writeElf } from '../src';

afterAll(removeScratchFolders);

const cwd = scratchFolder();

function compile(source, ...flags) {
  runOk('clang-19', ['-O2', '-fno-addrsig', '-c', '-o', 'part.o', '-xc++', ...flags, '-'], { cwd, input: source });
  return readElf(readFileSync(join(cwd, 'part.o')));
}

function merge(objects, promoted = []) {
  const options = { fileName: 'a.c', promoted: new Map(promoted), boundLocally: new Set(), omits: () => false };
  writeFileSync(
    join(cwd, 'merged.o'),
    writeElf(
      mergeObjects(
        objects.map((object) => ({ object })),
        options,
      ),
    ),
  );
}

test.each(['x86_64-linux-gnu', 'aarch64-linux-gnu', 'aarch64_be-linux-gnu', 'arm-linux-gnueabihf'])(
  '%s is written as it was read',
  (target) => {
    const source =
      'extern int n; int g(const char *); inline int h() { static int k; return ++k; } int f() { return g("text") + n + h(); }';
    writeFileSync(join(cwd, 'copy.o'), writeElf(compile(source, `--target=${target}`)));
    const dump = (file) => runOk('llvm-objdump-19', ['-dr', file], { cwd }).replace(file, '');
    expect(dump('copy.o')).toBe(dump('part.o'));
    expect(dump('copy.o')).toContain('_Z1gPKc');
  },
);

test('promoted symbols become local again, and other hidden ones do not', () => {
  const hidden = 'extern "C" __attribute__((visibility("hidden"))) int';
  merge(
    [
      compile(`${hidden} was_static() { return 3; }\n${hidden} stays() { return 4; }`),
      compile(`${hidden} was_static();\nint main() { return was_static() - 3; }`),
    ],
    [['was_static', 'internal']],
  );
  expect(runOk('llvm-nm-19', ['merged.o'], { cwd }).match(/\w \w+$/gm)).toEqual(['T main', 'T stays', 't was_static']);
  runOk('clang-19', ['merged.o', '-o', 'program'], { cwd });
  runOk('./program', [], { cwd });
});

test('two strong definitions are a doubt', () => {
  const part = () => compile('int f() { return 1; }');
  expect(() => merge([part(), part()])).toThrow(MergeError);
});

test('more sections than the header can count', () => {
  const functions = Array.from(
    { length: 66_000 },
    (_, n) => `.section .text.f${n},"ax"\n.globl f${n}\nf${n}: mov $${n}, %eax\nret\n`,
  );
  merge([
    compile(`${functions.join('')}.section .note.GNU-stack,""`, '-xassembler', '-Qunused-arguments'),
    compile('extern "C" int f65999();\nint main() { return f65999() != 65999; }'),
  ]);
  runOk('clang-19', ['-fuse-ld=lld', 'merged.o', '-o', 'program'], { cwd });
  runOk('./program', [], { cwd });
});
