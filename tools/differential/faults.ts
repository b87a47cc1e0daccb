/**
 * Damages the cache, fills the disk, kills builds and prunes under them, and compares every object with a clean build's.
 *   npx tsx tools/differential/faults.ts [COUNT] [SEED] [FAULT]
 * COUNT is the number of kills, 100 by default, and scales the other faults. FAULT picks those whose name holds it.
 */
import { Random, removeScratchFolders } from '@defuse/testing';
import { printTable } from '../bench/support/table';
import { canMount, FAULTS } from './faults/scenarios';
import { Oracle, Violation } from './faults/subject';

async function main([count = '100', seed = '1', picked = '']: readonly string[]): Promise<void> {
  const oracle = await Oracle.make();
  const rows: string[][] = [];
  for (const { name, provoke, share, needsMounts } of FAULTS.filter((fault) => fault.name.includes(picked))) {
    if (needsMounts && !canMount()) {
      rows.push([`${name}: skipped, since unshare cannot mount here`, '0']);
      continue;
    }
    const outcomes = new Map<string, number>();
    for (let round = 0; round < Math.ceil(Number(count) * share); round++) {
      const roundSeed = Number(seed) + round;
      const outcome = await provoke(oracle, new Random(roundSeed)).catch((error) => {
        if (!(error instanceof Violation)) throw error;
        console.log(`${name}, seed ${roundSeed}: ${error.message}\n`);
        process.exitCode = 1;
        return 'MISHANDLED';
      });
      outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
      removeScratchFolders();
    }
    rows.push(...[...outcomes].map(([outcome, rounds]) => [`${name}: ${outcome}`, `${rounds}`]));
  }
  printTable(['Fault and outcome', 'Rounds'], rows);
}

void main(process.argv.slice(2)).finally(removeScratchFolders);
