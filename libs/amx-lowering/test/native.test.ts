import { readFileSync } from 'node:fs';
import { removeScratchFolders } from '@defuse/testing';
import { allRight, compareWithPlainC, throughPass } from './native';

afterAll(removeScratchFolders);

const hasAvx2 = /\bavx2\b/.test(readFileSync('/proc/cpuinfo', 'utf8'));

test.each([
  [14, '-O0', false],
  [14, '-O2 -g', false],
  [19, hasAvx2 ? '-O2 -mavx2' : '-O2', false],
  [22, '-O1 -g -fPIC', false],
  [19, '-O1', true],
])('clang %i at %s, scalar %s, agrees with plain C', (release, flags, scalar) => {
  expect(compareWithPlainC(throughPass(release, flags.split(' '), scalar), release, 80)).toBe(allRight(80));
});
