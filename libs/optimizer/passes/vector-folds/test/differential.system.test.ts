/** All three fold passes, on code that was not written for them. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineFold, runFolds } from '@defuse/analysis';
import { definePass, m, poison, runPassOnText } from '@defuse/ir';
import { hasLlvmTests, llvmTestFiles, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { FoldChecker, foldPasses } from '../../../../../tools/differential/folds-check';

afterAll(removeScratchFolders);

test('random functions, on little- and big-endian targets', () => {
  const checker = new FoldChecker(12);
  checker.checkRandom(1, 600);
  expect(checker.faults).toEqual([]);
  expect(checker.checked).toBeGreaterThan(600);
});

test('random functions expose a fold that turns undef into poison', () => {
  const wrong = defineFold({
    name: 'wrong',
    pattern: m.insertElement(m.undef(), m.any('scalar'), m.any('index')),
    rewrite: ({ root, scalar, index }, { builder }) => builder.insertElement(poison(root.type), scalar, index),
  });
  const checker = new FoldChecker(12, [
    definePass({ name: 'wrong', run: (fn, context) => runFolds(fn, context, () => [wrong]) }),
  ]);
  checker.checkRandom(1, 200);
  expect(checker.faults.join('\n')).toContain('the result differs');
});

(hasLlvmTests ? test : test.skip)("LLVM's regression files (skipped where they are not beside the project)", () => {
  const checker = new FoldChecker(6);
  for (const { name, path, llvm } of llvmTestFiles()) checker.check(name, readFileSync(path, 'utf8'), llvm);
  expect(checker.faults).toEqual([]);
  expect(checker.checked).toBeGreaterThan(20 * checker.notRun.length);
});

describe.each([14, 19, 22])('the output of clang %i', (llvm) => {
  const source = join(__dirname, 'lanes.c');
  const emit = (...flags: string[]): string =>
    runOk(`clang-${llvm}`, ['-O2', '-S', '-emit-llvm', '-o', '-', ...flags, source]);
  const unfolded = (...flags: string[]): string =>
    runOk(`opt-${llvm}`, ['-S', '-passes=sroa'], { input: emit('-Xclang', '-disable-llvm-passes', ...flags) });
  const folded = (text: string): string => foldPasses.reduce((input, pass) => runPassOnText(pass, input).text, text);

  test('prints the same when it is folded', () => {
    const program = join(scratchFolder(), 'lanes');
    const printed = (input: string): string => {
      runOk(`clang-${llvm}`, ['-x', 'ir', '-', '-o', program], { input });
      return runOk(program, []);
    };
    const [early, late] = [unfolded('-g'), emit()];
    const expected = printed(late);
    expect([printed(folded(early)), printed(folded(late))]).toEqual([expected, expected]);
  });

  test('is folded alike with and without debug information', () => {
    const code = (text: string): string[][] =>
      foldPasses.map((pass) =>
        runPassOnText(pass, text).remarks.map(({ functionName, message }) => `${functionName} ${message}`),
      );
    const plain = code(unfolded());
    expect(plain.map((remarks) => remarks.length > 0)).toEqual([true, true, true]);
    expect(code(unfolded('-g'))).toEqual(plain);
  });
});
