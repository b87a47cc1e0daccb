import { join } from 'node:path';
import { Random, runOk } from '@defuse/testing';
import { compareWithLli, printedByBoth } from './lli-comparison';

test('single operations give the bytes that lli gives', () => {
  const { compared, faults } = compareWithLli(new Random(1), 400, 8);
  expect(faults).toEqual([]);
  expect(compared).toBeGreaterThan(2200);
});

test.each([
  [14, '-O0'],
  [14, '-O2'],
  [19, '-O0'],
  [19, '-O3 -mavx2'],
  [22, '-O3 -mavx2'],
])('a C program from clang %i at %s prints what it prints under lli', (release, flags) => {
  const text = runOk(`clang-${release}`, [
    ...flags.split(' '),
    '-ffp-contract=off',
    '-S',
    '-emit-llvm',
    '-o',
    '-',
    join(__dirname, 'program.c'),
  ]);
  const { ours, lli } = printedByBoth(text, release, 1_000_000);
  expect(ours).toEqual(lli());
  expect(ours).toHaveLength(4);
});
