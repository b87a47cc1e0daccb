/**
 * What the launcher costs where it can save nothing or everything, beside ccache.
 * Usage: npx tsx tools/bench/launcher.ts [hit] [configure] [meson] [gcc]
 */
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { debianSource } from '../differential/projects/sources';
import { Checkout } from './replay/checkout';
import { PROJECTS } from './replay/projects';
import { Contestant } from './support/contestants';
import { besideRow, printTable } from './support/table';
import { medianOfHits, medianInTurns, timed } from './support/timing';

const CASES: Readonly<Record<string, (contestants: readonly Contestant[]) => string[][]>> = {
  hit(contestants) {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'a.c'), '#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n');
    runOk('sleep', ['1']);
    return [besideRow('A hit, a small file', medianOfHits(contestants, ['clang-19', '-O2', '-MD', '-c', 'a.c'], cwd))];
  },
  configure(contestants) {
    const script = join(debianSource('libxml2'), 'configure');
    const configure = ({ launcher, env }: Contestant): number =>
      timed(script, [`CC=${launcher} clang-19`, '--without-python'], { cwd: scratchFolder(), env }).wall;
    return [
      besideRow("libxml2's `./configure`, the first time", contestants.map(configure)),
      besideRow("libxml2's `./configure`, again", contestants.map(configure)),
    ];
  },
  meson(contestants) {
    const setUp = ({ launcher, env }: Contestant): number =>
      timed('meson', ['setup', '-Denable_asm=false', scratchFolder(), debianSource('dav1d')], {
        env: { ...env, CC: `${launcher} clang-19` },
      }).wall;
    return [besideRow("dav1d's `meson setup`", medianInTurns(3, contestants, setUp))];
  },
  gcc(contestants) {
    const checkouts = contestants.map(
      (each) => new Checkout(PROJECTS['libxml2'], each, 'RelWithDebInfo', ['gcc', 'g++']),
    );
    runOk('sleep', ['1']);
    const build = (checkout: Checkout): number => {
      for (const path of checkout.objects()) rmSync(path);
      return checkout.build().wall;
    };
    return [
      besideRow('libxml2 with gcc, cold', checkouts.map(build)),
      besideRow('libxml2 with gcc, all hits', medianInTurns(5, checkouts, build)),
    ];
  },
};

const rows = (process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES)).flatMap((name) => {
  const contestants = [new Contestant('ccache'), new Contestant('Defuse')];
  try {
    return CASES[name](contestants);
  } finally {
    for (const contestant of contestants) contestant.stop();
    removeScratchFolders();
  }
});
printTable(['Wall time', 'ccache', 'Defuse', 'Ratio'], rows);
