import { setImmediate as nextTurn } from 'node:timers/promises';
import { loadPasses, type Outcome, type Request, type Services } from '@defuse/compile';
import type { Inputs } from '@defuse/inputs';
import type { Pipeline } from '@defuse/plugins';
import { absolute, inParallel, isUserFacing, statOf } from '@defuse/sys';
import { buildTarget } from './build-target';
import type { LinkOutcome, LinkResult } from './link';
import { sweepObjects } from './made-objects';
import { outputOf, type FileTarget, type Project } from './project';

export interface BuildListener {
  onProgress?(target: FileTarget, done: number, total: number): void;
  onOutcome?(outcome: Outcome): void;
  readonly onLink?: (result: LinkResult) => void;
}

/** Gives the passes for each of the project's files. */
export type Pipelines = (target: FileTarget) => Pipeline;

export async function loadPipelines({ passes, targets }: Project, inputs: Inputs): Promise<Pipelines> {
  const loaded = new Map<string, Pipeline>();
  for (const request of new Set([passes, ...targets.flatMap(({ libraryPasses }) => libraryPasses ?? [])])) {
    const key = JSON.stringify(request);
    if (!loaded.has(key)) loaded.set(key, await loadPasses(request, inputs));
  }
  return ({ libraryPasses = passes }) => loaded.get(JSON.stringify(libraryPasses)) as Pipeline;
}

/** Builds every file, on one worker pool. A file that fails does not stop the others. */
export async function buildProject(
  project: Project,
  request: Request,
  services: Services,
  listener: BuildListener = {},
): Promise<Outcome[]> {
  const { recorder, background, settings } = services;
  const pipelineOf = await loadPipelines(project, services.scopeFor(request).inputs);
  recorder.beginBuild();
  const { targets } = project;
  // The largest files go first, so that the build does not end on one.
  const isQueued = settings.jobs > 1 && targets.length > settings.jobs;
  const sizes = targets.map(({ cwd, input }) => (isQueued && statOf(absolute(cwd, input))?.size) || 0);
  const order = [...targets.keys()].sort((left, right) => sizes[right] - sizes[left]);
  const outcomes: Outcome[] = [];
  await inParallel(order, settings.jobs, async (index) => {
    const target = targets[index];
    const pipeline = pipelineOf(target);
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

/** What follows the compiles: the objects of removed sources go, and the rest are linked. */
export async function finishProject(
  { links, objectLists }: Project,
  compiled: { readonly built: readonly FileTarget[]; readonly failed: readonly FileTarget[] },
  request: Request,
  services: Services,
  onLink?: (result: LinkResult) => void,
): Promise<LinkOutcome[]> {
  const [built, { inputs }] = [new Set(compiled.built.map(outputOf)), services.scopeFor(request)];
  try {
    for (const list of objectLists) sweepObjects(list, built, inputs);
  } catch (error) {
    if (!isUserFacing(error)) throw error;
    services.warn(error.message);
  }
  if (links.length === 0) return [];
  return (await import('./link')).linkAll(links, compiled.failed.map(outputOf), request, services, onLink);
}

/** `buildProject`, and then `finishProject`. */
export async function buildAndLink(
  project: Project,
  request: Request,
  services: Services,
  listener: BuildListener = {},
): Promise<{ outcomes: Outcome[]; links: LinkResult[] }> {
  const outcomes = await buildProject(project, request, services, listener);
  const [built, failed] = [true, false].map((ok) => project.targets.filter((_, at) => outcomes[at].result.ok === ok));
  const links = await finishProject(project, { built, failed }, request, services, listener.onLink);
  return { outcomes, links: links.map(({ result }) => result) };
}
