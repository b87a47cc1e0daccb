/**
 * Compares the code, sections, notes, attributes and significant addresses of a split object with plain clang's, under
 * many sets of back-end options. Usage: npx tsx tools/differential/back-end.ts [CASE] [RELEASE]
 */
import { removeScratchFolders } from '@defuse/testing';
import { CASES } from './back-end/cases';
import { compareWithClang } from './back-end/compare';

async function main([picked = '', only]: readonly string[]): Promise<void> {
  for (const { name, flags, since } of CASES.filter((each) => each.name.includes(picked))) {
    for (const release of (only ? [Number(only)] : [14, 19, 22]).filter((each) => each >= since)) {
      const { reason, ours, clangs } = await compareWithClang(`clang-${release}`, flags);
      const differences = [
        ...(reason ? [`not split: ${reason}`] : []),
        ...clangs.filter((line) => !ours.includes(line)).map((line) => `- ${line}`),
        ...ours.filter((line) => !clangs.includes(line)).map((line) => `+ ${line}`),
      ];
      console.log([`${name}, clang ${release}: ${differences.length} differences`, ...differences].join('\n  '));
      if (differences.length > 0) process.exitCode = 1;
    }
  }
}

void main(process.argv.slice(2)).finally(removeScratchFolders);
