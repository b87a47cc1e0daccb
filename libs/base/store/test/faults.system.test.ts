/** A quick share of tools/differential/faults.ts, with the outcome that each fault must have. */
import { Random, removeScratchFolders } from '@defuse/testing';
import { canMount, FAULTS, type Given } from '../../../../tools/differential/faults/scenarios';
import { Oracle, Site, Violation } from '../../../../tools/differential/faults/subject';

let oracle: Oracle;
beforeAll(async () => (oracle = await Oracle.make()));
afterAll(removeScratchFolders);

const WARNED = /^a correct object and a warning$/;
const REFUSED = /^a clear error$/;
const KILLED = /^killed (?:before the object|with the object in place)$/;

const ROUNDS: Record<string, [Given, RegExp][]> = {
  'damaged entries': [
    [{ damagedShare: 1, damage: 'riddled' }, /^rebuilt$/],
    [{ damagedShare: 1, damage: 'emptied' }, /^rebuilt$/],
    // What is left may be enough.
    [{ damagedShare: 1, damage: 'truncated' }, /^(?:nothing )?rebuilt$/],
    [{ damagedShare: 0.5 }, /^(?:nothing )?rebuilt$/],
  ],
  'a full disk': [
    [{ fullFolders: ['cache'], isWarm: false }, WARNED],
    [{ fullFolders: ['out'], isWarm: false }, REFUSED],
    [{ fullFolders: ['cache', 'out', 'tmp'], isWarm: false }, REFUSED],
  ],
  'a read-only cache': [[{ isWarm: false }, WARNED]],
  'kill -9': Array(3).fill([{}, KILLED]),
  '16 builds while pruning': [[{}, /^16 correct objects$/]],
};

for (const { name, provoke, needsMounts } of FAULTS) {
  const isSkipped = needsMounts && !canMount();
  (isSkipped ? test.skip : test).each(ROUNDS[name].map((round, index) => [index + 1, ...round] as const))(
    `${name}, seed %i, %j${isSkipped ? ' (unshare cannot mount here)' : ''}`,
    async (seed, given, outcome) => {
      expect(await provoke(oracle, new Random(seed), given)).toMatch(outcome);
    },
  );
}

test('the oracle notices an object of another version', async () => {
  const site = new Site(true).edit(0);
  site.version = 1;
  await expect(oracle.build(site)).rejects.toThrow(new Violation("the object differs from a clean build's"));
});
