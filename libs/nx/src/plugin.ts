import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type {
  CreateDependencies,
  CreateNodesContext,
  CreateNodesResultV2,
  CreateNodesV2,
  ProjectType,
  RawProjectGraphDependency,
} from '@nx/devkit';
import { inferTargets, packageName, type PluginOptions } from './inferred-targets';
import { type ProjectScan, scanProjects } from './project-scan';

export const name = `${packageName}/nx`;

/** Nx asks for nodes and then for dependencies, and both come from one scan. */
const latestScans = new Map<string, ProjectScan>();

/** The innermost of `roots` that holds the path. */
function rootHolding(path: string, roots: ReadonlySet<string> | ReadonlyMap<string, unknown>): string | undefined {
  for (let folder = path; ; folder = posix.dirname(folder)) {
    if (roots.has(folder)) return folder;
    if (folder === '.') return undefined;
  }
}

function rootsUsedBy(scan: ProjectScan, roots: ReadonlyMap<string, unknown>): Set<string> {
  return new Set(scan.usedPaths.flatMap((path) => rootHolding(path, roots) ?? []));
}

function rootsOnCycles(scans: ReadonlyMap<string, ProjectScan>): Set<string> {
  const edges = new Map(
    [...scans].map(([root, scan]) => [root, [...rootsUsedBy(scan, scans)].filter((to) => to !== root)]),
  );
  const reachesItself = (root: string) => {
    const reached = new Set(edges.get(root));
    for (const from of reached) for (const to of edges.get(from) ?? []) reached.add(to);
    return reached.has(root);
  };
  return new Set([...scans.keys()].filter(reachesItself));
}

/** Undefined where the project names itself. Otherwise its folder's name, or its whole path if that is ambiguous. */
function nameOf(root: string, roots: readonly string[], workspaceRoot: string): string | undefined {
  if (['project.json', 'package.json'].some((file) => existsSync(join(workspaceRoot, root, file)))) return undefined;
  const name = posix.basename(root === '.' ? workspaceRoot : root);
  return roots.some((other) => other !== root && posix.basename(other) === name) ? root.replaceAll('/', '-') : name;
}

const extensionsByPrecedence = ['.ts', '.js', '.json'];

export const createNodesV2: CreateNodesV2<PluginOptions> = [
  '**/defuse.config.{ts,js,json}',
  async (
    configs: readonly string[],
    options: PluginOptions = {},
    { workspaceRoot }: CreateNodesContext,
  ): Promise<CreateNodesResultV2> => {
    const rank = (config: string) => extensionsByPrecedence.indexOf(posix.extname(config));
    const configOfRoot = new Map(
      configs.toSorted((a, b) => rank(b) - rank(a)).map((file) => [posix.dirname(file), file]),
    );
    const scanned = await scanProjects(workspaceRoot, [...configOfRoot.values()]);
    const scans = new Map(scanned.map((scan) => [posix.dirname(scan.config), scan]));
    latestScans.clear();
    for (const scan of scans.values()) latestScans.set(scan.config, scan);

    const roots = [...scans.keys()].sort();
    const onCycles = rootsOnCycles(scans);
    return roots.map((root) => {
      const scan = scans.get(root) as ProjectScan;
      const name = nameOf(root, roots, workspaceRoot);
      const projectType: ProjectType | undefined =
        scan.link && (scan.link.type === 'executable' ? 'application' : 'library');
      const targets = inferTargets(scan, onCycles.has(root), options);
      const project = { ...(name && { name }), ...(projectType && { projectType }), targets };
      return [scan.config, { projects: { [root]: project } }] as const;
    });
  },
];

export const createDependencies: CreateDependencies<PluginOptions> = async (_options, { projects, workspaceRoot }) => {
  const configs = Object.entries(projects).flatMap(([source, { root, targets = {} }]) =>
    Object.values(targets)
      .filter(({ executor, options }) => executor === `${packageName}:build` && typeof options?.config === 'string')
      .map(({ options }) => ({ source, root, config: posix.join(root, options.config) })),
  );
  const nameOfRoot = new Map(Object.entries(projects).map(([name, { root }]) => [root, name]));
  // A project at the workspace's root holds every loose file, so depending on it would make all changes matter.
  if (!configs.some(({ root }) => root === '.')) nameOfRoot.delete('.');

  const dependencies: RawProjectGraphDependency[] = [];
  for (const { source, config } of configs) {
    const scan = latestScans.get(config) ?? (await scanProjects(workspaceRoot, [config]))[0];
    for (const root of rootsUsedBy(scan, nameOfRoot)) {
      const target = nameOfRoot.get(root) as string;
      // Nx remembers a `static` dependency until its source file changes, but a header elsewhere can end this one.
      if (target !== source) dependencies.push({ source, target, type: 'implicit' } as RawProjectGraphDependency);
    }
  }
  return dependencies;
};
