/** What the files of one configuration read and write, in the terms of an Nx workspace. */
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import { createRequest, identityOfPasses, Services, type Request } from '@defuse/compile';
import { keyOf } from '@defuse/graph';
import { footprintOf, footprintOfLink, loadPipelines, outputOf, resolveProject, type Link } from '@defuse/project';
import { CODE_IDENTITY, inParallel, isUserFacing } from '@defuse/sys';

/** Paths are relative to the workspace's root, sorted, and lie inside it. */
export interface ProjectScan {
  readonly config: string;
  /** The files that it reads, and the places where it expects headers that do not exist yet. */
  readonly usedPaths: readonly string[];
  /** Those files that it reads which git does not ignore. They are the same before and after generating any. */
  readonly trackedFiles: readonly string[];
  /** The names of the headers that it cannot find. They are either deleted or yet to be generated. */
  readonly missingNames: readonly string[];
  /** Whether it reads files that git ignores, or waits for some. */
  readonly readsGenerated: boolean;
  /** Empty if they are not known, or if Nx could not restore them all. */
  readonly outputs: readonly string[];
  readonly link?: { readonly type: Link['type']; readonly output: string };
}

interface Traced extends Pick<ProjectScan, 'link'> {
  readonly reads: readonly string[];
  readonly awaits: readonly string[];
  readonly outputs: readonly string[];
  readonly identity?: string;
}

function isInside(path: string): boolean {
  return path !== '..' && !path.startsWith('../');
}

/**
 * A configuration that cannot be read has no inputs or outputs. Its build says why, and other projects still work.
 * The identity covers the libraries that it uses by their sources, unless `skipUses` is set.
 */
async function traceProject(
  workspaceRoot: string,
  { config, skipUses }: { readonly config: string; readonly skipUses: boolean },
  request: Request,
  services: Services,
): Promise<Traced> {
  const root = realpathSync(workspaceRoot);
  const inWorkspace = (paths: readonly string[]) =>
    [...new Set(paths.map((path) => relative(root, path) || '.'))].sort();
  // A header that is reached through a link belongs to the project that really holds it.
  const real = (paths: readonly string[]) =>
    [...new Set(paths)].map((path) => (existsSync(path) ? realpathSync.native(path) : path));
  try {
    const { inputs } = services.scopeFor(request);
    const project = await resolveProject({ cwd: root, config, skipUses }, inputs);
    const { targets, links, ownLink } = project;
    const pipelines = targets.map(await loadPipelines(project, inputs));
    const compiles = await inParallel(targets, services.settings.jobs, (each) => footprintOf(each, request, services));
    const linked = await inParallel(links, services.settings.jobs, (each) => footprintOfLink(each, request, services));
    const traces = [...compiles, ...linked];
    const own = [...compiles.filter((_, at) => !targets[at].libraryPasses), ...(ownLink ? linked.slice(-1) : [])];
    const outputs = inWorkspace(own.flatMap(({ writes }) => writes));
    const passes = pipelines.map((pipeline) => identityOfPasses(pipeline).join());
    const files = traces.map(({ identity, writes }) => identity && `${identity} ${relative(root, writes[0])}`);
    const plugins = [...new Set(pipelines)].flatMap((pipeline) => pipeline.files);
    return {
      link: ownLink && { type: ownLink.type, output: relative(root, outputOf(ownLink)) },
      reads: inWorkspace(real([...project.sources, ...plugins, ...traces.flatMap(({ reads }) => reads)])).filter(
        isInside,
      ),
      awaits: inWorkspace(real(traces.flatMap(({ awaits }) => awaits))).filter(isInside),
      outputs: outputs.every(isInside) ? outputs : [],
      identity: files.every(Boolean)
        ? keyOf(CODE_IDENTITY, services.settings.split, ...passes, files.join())
        : undefined,
    };
  } catch (error) {
    if (!isUserFacing(error)) throw error;
    return { reads: [config], awaits: [], outputs: [] };
  }
}

async function withServices<Result>(work: (request: Request, services: Services) => Promise<Result>): Promise<Result> {
  const request = createRequest({ cwd: process.cwd(), env: process.env });
  const services = new Services({ env: request.env, warn: () => undefined });
  try {
    return await work(request, services);
  } finally {
    await services.close();
  }
}

function ignoredByGit(workspaceRoot: string, paths: readonly string[]): Set<string> {
  const options = { cwd: workspaceRoot, input: paths.join('\0'), encoding: 'utf8', maxBuffer: Infinity } as const;
  return new Set(spawnSync('git', ['check-ignore', '--stdin', '-z'], options).stdout?.split('\0'));
}

export async function scanProjects(workspaceRoot: string, configs: readonly string[]): Promise<ProjectScan[]> {
  if (configs.length === 0) return [];
  const traced = await withServices((request, services) =>
    inParallel(configs, 2, (config) => traceProject(workspaceRoot, { config, skipUses: true }, request, services)),
  );
  const ignored = ignoredByGit(workspaceRoot, [...new Set(traced.flatMap(({ reads }) => reads))]);
  return traced.map(({ reads, awaits, outputs, link }, index) => {
    const ownReads = reads.filter((path) => !/(?:^|\/)node_modules\//.test(path));
    return {
      config: configs[index],
      usedPaths: [...reads, ...awaits],
      trackedFiles: ownReads.filter((path) => !ignored.has(path)),
      missingNames: [
        ...new Set(awaits.filter((path) => !existsSync(resolve(workspaceRoot, path))).map((path) => basename(path))),
      ],
      readsGenerated: awaits.length > 0 || ownReads.some((path) => ignored.has(path)),
      outputs,
      link,
    };
  });
}

export function digestOfOutputs(outputs: readonly string[]): string {
  return keyOf(...outputs).slice(0, 12);
}

/**
 * The runtime input of a build target, which Nx runs in the workspace's root. Where a hit could be wrong, it prints
 * what it never printed before. That includes outputs that Nx was not told of, such as those of newly generated sources.
 */
export async function printInputs([config, declaredOutputs] = process.argv.slice(1)): Promise<void> {
  const { identity, outputs } = await withServices((request, services) =>
    traceProject(resolve('.'), { config, skipUses: false }, request, services),
  );
  console.log(identity && digestOfOutputs(outputs) === declaredOutputs ? identity : randomUUID());
}
