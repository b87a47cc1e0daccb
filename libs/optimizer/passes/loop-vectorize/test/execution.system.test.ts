import { fuzzLoops } from '../../../../../tools/differential/loops';
import { allShapes, compareExitValues } from '../../../../../tools/differential/loops-exit-values';
import { exitCases } from '../../../../../tools/differential/loops/exit-cases';

const names = Object.keys(exitCases);

describe('values used after a vectorized loop, interpreted and native', () => {
  // Each case takes every eleventh shape, so that between them they take all.
  test.each(names)('%s', (name) => {
    const shapes = allShapes.filter((_, index) => (index + names.indexOf(name)) % 11 === 0);
    const { interpreted, native } = compareExitValues(name, shapes);
    expect([...interpreted.failures, ...native.failures]).toEqual([]);
    expect(Math.min(interpreted.compared, native.compared)).toBeGreaterThan(10 * shapes.length);
  });
});

test('random loops give the same results when vectorized', () => {
  const { vectorized, searches, selections, predicated, interpreted, native } = fuzzLoops(1, 200);
  expect([...interpreted.failures, ...native.failures]).toEqual([]);
  expect(vectorized).toBeGreaterThan(120);
  expect(Math.min(searches, selections)).toBeGreaterThan(15);
  expect(predicated).toBeGreaterThan(0);
  expect(interpreted.compared).toBeGreaterThan(5 * vectorized);
  expect(native.compared).toBeGreaterThan(30);
});
