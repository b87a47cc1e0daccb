import { setImmediate as nextTurn } from 'node:timers/promises';
import { statOf } from '@defuse/sys';
import { buildTarget, stateFor } from './build-target';
import { loadPasses, type BuildContext } from './context';
import { absolute } from './inputs';
import type { FileTarget, Project } from './project';
import type { Outcome } from './result';

export interface BuildListener {
  onProgress?(target: FileTarget, done: number, total: number): void;
  onOutcome?(outcome: Outcome): void;
}

/** Maps items to results in order, with at most `limit` at work. */
export async function inParallel<Item, Result>(
  items: readonly Item[],
  limit: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  const drain = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, drain));
  return results;
}

/** Builds every file, on one worker pool. A file that fails does not stop the others. */
export async function buildProject(
  project: Project,
  context: BuildContext,
  listener: BuildListener = {},
): Promise<Outcome[]> {
  const pipeline = await loadPasses(project.passes);
  context.recorder.beginBuild();
  const { targets } = project;
  const { jobs } = context.settings;
  // The largest files go first, so that the build does not end on one.
  const isQueued = jobs > 1 && targets.length > jobs;
  const sizes = targets.map(({ cwd, input }) => (isQueued && statOf(absolute(cwd, input))?.size) || 0);
  const order = [...targets.keys()].sort((left, right) => sizes[right] - sizes[left]);
  const outcomes: Outcome[] = [];
  await inParallel(order, jobs, async (index) => {
    const target = targets[index];
    const onProgress = (done: number, total: number): void => listener.onProgress?.(target, done, total);
    const outcome = await buildTarget(target, context, { pipeline, state: stateFor(target), onProgress });
    context.record(outcome.result, { cwd: target.cwd, args: target.args, work: outcome.work });
    listener.onOutcome?.(outcome);
    // The next file's compiler starts first.
    context.inBackground(() => nextTurn().then(() => context.settle()));
    outcomes[index] = outcome;
  });
  return outcomes;
}
