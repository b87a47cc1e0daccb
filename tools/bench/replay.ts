/**
 * Replays real patches through a project's own build tool, with its own flags and default settings, beside ccache.
 * Usage: npx tsx tools/bench/replay.ts [libxml2] [poppler] [redis] [ninja] [--configuration NAME]… [--edited] [--header]
 * `--edited` adds a row for DEFUSE_SPLIT=edited. `--header` has three edits of a header in place of the steps.
 */
import { parseArgs } from 'node:util';
import type { BuildResult } from '@defuse/compile';
import { removeScratchFolders, runOk } from '@defuse/testing';
import { formatBytes } from '@defuse/wording';
import { Checkout } from './replay/checkout';
import { PROJECTS, type Configuration } from './replay/projects';
import { headerSteps, patchesOf, seededEdits } from './replay/steps';
import { Contestant, reportingDefuse } from './support/contestants';
import { printTable, seconds, times } from './support/table';

const { values, positionals } = parseArgs({
  options: {
    configuration: { type: 'string', multiple: true },
    edited: { type: 'boolean' },
    header: { type: 'boolean' },
  },
  allowPositionals: true,
});
const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

/** Why a compile was not one of changed functions after a short front end. */
function detourOf({ mode, reason, cached, frontEnd, frontEndReason }: BuildResult): string | undefined {
  if (cached || reason === 'nothing is compiled') return undefined;
  if (mode !== 'functions') return `whole: ${reason}`;
  return frontEnd === 'full' ? `full front end: ${frontEndReason}` : 'by function, with a short front end or preamble';
}

function tally(results: readonly BuildResult[]): string {
  const counts = new Map<string, number>();
  for (const detour of results.flatMap((result) => detourOf(result) ?? []))
    counts.set(detour, (counts.get(detour) ?? 0) + 1);
  return [...counts]
    .sort((left, right) => right[1] - left[1])
    .map(([why, count]) => `  ${count} × ${why}`)
    .join('\n');
}

function replay(name: string, configuration: Configuration, contestants: readonly Contestant[]): string[][] {
  const project = PROJECTS[name];
  const checkouts = contestants.map((contestant) => new Checkout(project, contestant, configuration));
  const [peer, own] = checkouts;
  // ccache does not trust a file that was written a moment ago.
  runOk('sleep', ['1']);
  const cold = checkouts.map((checkout) => ({ ...checkout.build(), bytes: checkout.contestant.cacheBytes() }));
  const coldEnded = Date.now();
  own.contestant.takeResults();

  const [walls, results] = [checkouts.map((): number[] => []), [] as BuildResult[]];
  const steps = project.edited ? seededEdits(project.edited, own.tree) : patchesOf(project).replayed;
  for (const step of values.header ? headerSteps(project.headerEdit) : steps) {
    const timings = checkouts.map((checkout) => (step.apply(checkout.tree.source), checkout.build()));
    const compiled = own.contestant.takeResults().filter(({ reason }) => reason !== 'nothing is compiled');
    if (compiled.length === 0) continue;
    timings.forEach(({ wall }, at) => walls[at].push(wall));
    results.push(...compiled);
    console.error(`${step.name}: ${timings.map(({ wall }) => seconds(wall)).join(', ')}\n${tally(compiled)}`);
  }

  const recompiled = own.objects(coldEnded);
  const expected = project.use(peer.tree);
  if (checkouts.some(({ tree }) => project.use(tree) !== expected)) throw new Error(`${name} behaves differently`);
  own.compareWithCleanBuild(recompiled);
  console.log(`${name}, ${configuration}: the replay's ${results.length} compiles\n${tally(results)}\n`);

  const beside = (theirs: number, ours: number, format = seconds): string =>
    `${format(theirs)} / ${format(ours)} (${times(ours / theirs)})`;
  return checkouts.slice(1).map((_, index) => {
    const [theirs, ours, at] = [walls[0], walls[index + 1], index + 1];
    const worst = ours.reduce(
      (found, wall, step) => (wall / theirs[step] > ours[found] / theirs[found] ? step : found),
      0,
    );
    return [
      `${name}, ${configuration}${index > 0 ? ', `edited`' : ''}`,
      beside(cold[0].wall, cold[at].wall),
      beside(cold[0].cpu, cold[at].cpu),
      beside(cold[0].bytes, cold[at].bytes, formatBytes),
      `${ours.length}`,
      beside(sum(theirs), sum(ours)),
      beside(theirs[worst], ours[worst]),
    ];
  });
}

const rows: string[][] = [];
for (const name of positionals.length > 0 ? positionals : Object.keys(PROJECTS))
  for (const configuration of (values.configuration ?? ['RelWithDebInfo', 'Debug']) as Configuration[]) {
    const edited = values.edited ? [new Contestant('Defuse', { DEFUSE_SPLIT: 'edited' })] : [];
    const contestants = [new Contestant('ccache'), reportingDefuse(), ...edited];
    try {
      rows.push(...replay(name, configuration, contestants));
    } finally {
      for (const contestant of contestants) contestant.stop();
      removeScratchFolders();
    }
  }
printTable(['ccache / Defuse', 'Cold', 'Cold, CPU', 'Cache', 'Steps', 'All steps', 'Worst step'], rows);
