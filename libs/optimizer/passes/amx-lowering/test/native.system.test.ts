import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { allRight, amxFlags, compareWithPlainC, throughPass } from './native';

afterAll(removeScratchFolders);

const hasAvx2 = /\bavx2\b/.test(readFileSync('/proc/cpuinfo', 'utf8'));

test.each([
  [14, '-O0', false],
  [19, hasAvx2 ? '-O2 -mavx2' : '-O2', false],
  [19, '-O1', true],
])('clang %i at %s, scalar %s, agrees with plain C', (release, flags, scalar) => {
  expect(compareWithPlainC(throughPass(release, flags.split(' '), scalar), release, 80)).toBe(allRight(80));
});

test("the results are those of LLVM's scalar lowering, bit for bit", () => {
  const [source, folder] = [join(__dirname, 'products.c'), scratchFolder()];
  const [theirs, ours] = [join(folder, 'theirs'), join(folder, 'ours')];
  runOk('clang-14', ['-O0', '-mllvm', '-enable-x86-scalar-amx', ...amxFlags(14), source, '-o', theirs]);
  throughPass(19, ['-O1'])(source, `${ours}.o`);
  runOk('clang-19', [`${ours}.o`, '-o', ours]);
  const printed = runOk(ours, []);
  expect(printed).toBe(runOk(theirs, []));
  expect(new Set(printed.trim().split('\n')).size).toBe(30);
});
