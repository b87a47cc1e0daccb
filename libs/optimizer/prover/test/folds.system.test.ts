/** The prover and the built-in folds, each as a test of the other, with the interpreter as a third opinion. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineFold, runFolds } from '@defuse/analysis';
import { checkRefinement } from '@defuse/interpreter';
import { constantInt, definePass, m, parseModule, runPassOnText } from '@defuse/ir';
import { Random } from '@defuse/testing';
import { foldPasses } from '../../../../tools/differential/folds-check';
import { ProofChecker, prove } from '../../../../tools/differential/proofs-check';

/** The cases beside a pass's own test, which asserts that each of its folds fires in one. */
function casesOf(pass) {
  const folder = join(__dirname, '../../passes', pass.name, 'test');
  return readdirSync(folder)
    .filter((name) => name.endsWith('.ll'))
    .flatMap((name) => readFileSync(join(folder, name), 'utf8').split(/\n\n+(?=;)/))
    .map((text) => ({ text, folds: [...text.matchAll(/^; fires (.*)$/gm)].map(([, fold]) => fold) }))
    .filter(({ folds }) => folds.length > 0);
}

describe.each(foldPasses.map((pass) => [pass.name, pass]))('%s', (_, pass) => {
  const cases = casesOf(pass);

  test.each([...new Set(cases.flatMap(({ folds }) => folds))])('%s has a proved example', async (fold) => {
    const verdicts = [];
    for (const { text } of cases.filter(({ folds }) => folds.includes(fold))) {
      const [after] = runPassOnText(pass, text).module.definedFunctions;
      verdicts.push((await prove(parseModule(text).definedFunctions[0], after, 2)).verdict);
      if (verdicts.at(-1) !== 'unknown') break;
    }
    expect(verdicts.at(-1)).toBe('proved');
  });
});

test('the folds with their output changed at random are refuted wherever the interpreter refutes them', async () => {
  const [checker, random] = [new ProofChecker(), new Random(1)];
  const [vectorFolds] = foldPasses;
  for (const { text } of casesOf(vectorFolds).filter((one) => !/vscale|float|double/.test(one.text)))
    await checker.checkMutants(text, runPassOnText(vectorFolds, text).text, random);
  expect(checker.faults).toEqual([]);
  expect(checker.counts.get('wrong mutant: counter-example')).toBeGreaterThan(10);
  expect(checker.counts.get('wrong mutant: unknown')).toBeUndefined();
});

test('a fold that is wrong for one 64-bit value passes the random check, and is refuted', async () => {
  const wrong = defineFold({
    name: 'wrong',
    pattern: m.compare('predicate', m.mul(m.any(), m.int()), m.int()),
    rewrite: ({ root }) => constantInt(root.type, 0),
  });
  const text = `define i1 @f(i64 %x) {
    %m = mul i64 %x, 7
    %r = icmp eq i64 %m, 1000000000000000001
    ret i1 %r
  }`;
  const pass = definePass({ name: 'wrong', run: (fn, context) => runFolds(fn, context, () => [wrong]) });
  const [[before], [after]] = [parseModule(text), runPassOnText(pass, text).module].map((one) => one.definedFunctions);
  expect(checkRefinement(before, after).verdict).toBe('passed');
  const { counterExample } = await prove(before, after);
  expect(BigInt.asUintN(64, 7n * BigInt(/%x = i64 (\S+)/.exec(counterExample)[1]))).toBe(1000000000000000001n);
});

test('single operations give what they give in the interpreter', async () => {
  const [checker, random] = [new ProofChecker(), new Random(2)];
  for (let done = 0; done < 80; done++) await checker.checkOperation(random);
  expect(checker.faults).toEqual([]);
  expect(checker.counts.get('wrong operation: counter-example')).toBeGreaterThan(50);
});

test('random functions, folded rightly and wrongly', async () => {
  const [checker, random] = [new ProofChecker(), new Random(3)];
  for (let done = 0; done < 8; done++) await checker.checkRandomFunction(random);
  expect(checker.faults).toEqual([]);
  expect(checker.counts.get('fold: proved')).toBeGreaterThan(2);
});
