import { setImmediate as nextTurn } from 'node:timers/promises';
import { loadPasses, type Outcome, type Request, type Services } from '@defuse/compile';
import { absolute, inParallel, statOf } from '@defuse/sys';
import { buildTarget } from './build-target';
import type { FileTarget, Project } from './project';

export interface BuildListener {
  onProgress?(target: FileTarget, done: number, total: number): void;
  onOutcome?(outcome: Outcome): void;
}

/** Builds every file, on one worker pool. A file that fails does not stop the others. */
export async function buildProject(
  project: Project,
  request: Request,
  services: Services,
  listener: BuildListener = {},
): Promise<Outcome[]> {
  const { recorder, background, settings } = services;
  const pipeline = await loadPasses(project.passes, services.scopeFor(request).inputs);
  recorder.beginBuild();
  const { targets } = project;
  // The largest files go first, so that the build does not end on one.
  const isQueued = settings.jobs > 1 && targets.length > settings.jobs;
  const sizes = targets.map(({ cwd, input }) => (isQueued && statOf(absolute(cwd, input))?.size) || 0);
  const order = [...targets.keys()].sort((left, right) => sizes[right] - sizes[left]);
  const outcomes: Outcome[] = [];
  await inParallel(order, settings.jobs, async (index) => {
    const target = targets[index];
    const onProgress = (done: number, total: number): void => listener.onProgress?.(target, done, total);
    const { work, reads: _reads, ...outcome } = await buildTarget(target, { pipeline, onProgress }, request, services);
    recorder.record(outcome.result, { ...outcome, cwd: target.cwd, args: target.args, work });
    listener.onOutcome?.(outcome);
    // The next file's compiler starts first.
    background.start(() => nextTurn().then(() => background.settle()));
    outcomes[index] = outcome;
  });
  return outcomes;
}
