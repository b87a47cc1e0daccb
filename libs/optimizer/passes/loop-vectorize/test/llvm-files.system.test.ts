import { hasLlvmTests, llvmTestFiles } from '@defuse/testing';
import { vectorizerCoverage } from '../../../../../tools/bench/loop-coverage';

(hasLlvmTests ? describe : describe.skip)("LLVM's regression files at width 4 (skipped without them)", () => {
  test("we vectorize at least 97% of the loops that LLVM does, and LLVM's verifier accepts the output", () => {
    const { peer, both } = vectorizerCoverage();
    expect(peer).toBeGreaterThan(200);
    expect(both / peer).toBeGreaterThanOrEqual(0.97);
  });

  test('we vectorize every loop of iv_outside_user.ll that LLVM does', () => {
    const { peer, misses } = vectorizerCoverage(
      llvmTestFiles('loop-vectorize').filter(({ name }) => name.endsWith('/iv_outside_user.ll')),
    );
    expect(peer).toBeGreaterThan(10);
    expect(misses).toEqual([]);
  });
});
