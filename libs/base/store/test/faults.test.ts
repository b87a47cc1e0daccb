/** A quick share of tools/differential/faults.ts. */
import { Random, removeScratchFolders } from '@defuse/testing';
import { canMount, FAULTS } from '../../../../tools/differential/faults/scenarios';
import { Oracle } from '../../../../tools/differential/faults/subject';

let oracle: Oracle;
beforeAll(async () => (oracle = await Oracle.make()));
afterAll(removeScratchFolders);

for (const { name, provoke, share, needsMounts } of FAULTS) {
  const isSkipped = needsMounts && !canMount();
  const seeds = Array.from({ length: share >= 0.1 ? 3 : 1 }, (_, index) => index + 1);
  (isSkipped ? test.skip : test).each(seeds)(
    `${name}, seed %i${isSkipped ? ' (unshare cannot mount here)' : ''}`,
    async (seed) => {
      await expect(provoke(oracle, new Random(seed))).resolves.toEqual(expect.any(String));
    },
  );
}
