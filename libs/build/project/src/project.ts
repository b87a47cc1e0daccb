/** Turns the arguments of `build` into what to compile and what to link. */
import { basename, dirname, extname, resolve } from 'node:path';
import type { Inputs } from '@defuse/inputs';
import type { PipelineRequest } from '@defuse/plugins';
import { UserError } from '@defuse/sys';
import { databasePath } from './compile-commands';
import { findConfig, type Config } from './config';
import { checkOutputs, configuredTargets, databaseTargets, listedTargets, outDirOf } from './file-targets';
import type { BuildOptions, FileTarget } from './file-targets';
import { linkTargetOf, type LinkTarget } from './link-target';
import type { ObjectList } from './made-objects';
import { loadConfigs, withInheritedFlags, type ConfigNode } from './used-configs';

export type { BuildOptions, FileTarget };

export interface Project {
  readonly targets: readonly FileTarget[];
  readonly passes: PipelineRequest;
  /** Each comes after those that it uses. */
  readonly links: readonly LinkTarget[];
  /** That of the configuration itself, which is also the last of `links`. */
  readonly ownLink?: LinkTarget;
  readonly objectLists: readonly ObjectList[];
  /** The files that it was read from. */
  readonly sources: readonly string[];
}

function passesOf(folder: string, config: Config, options: BuildOptions, cwd: string): PipelineRequest {
  const plugins = [
    ...(config.plugins ?? []).map((path) => resolve(folder, path)),
    ...(options.plugins ?? []).map((path) => resolve(cwd, path)),
  ];
  const { remarks, check } = options;
  return { passes: options.passes ?? [config.passes ?? []].flat().join(), plugins, cwd, remarks, check };
}

/** The files that the command line names. A configuration only lends them its settings. */
async function namedProject(
  node: ConfigNode | undefined,
  options: BuildOptions,
  cwd: string,
  inputs: Inputs,
): Promise<Project> {
  const [config, folder] = node ? [withInheritedFlags(node), dirname(node.path)] : [{} as Config, cwd];
  const named =
    options.project === undefined ? config.project && resolve(folder, config.project) : resolve(cwd, options.project);
  const database = named && databasePath(named, inputs);
  const targets = database
    ? await databaseTargets(database, options, config, cwd, inputs)
    : listedTargets(cwd, options.files ?? [], options, config);
  if (targets.length === 0) throw new UserError(`${database}: there is no file to build`);
  const sources = [
    ...(node ? [node, ...node.used] : []).flatMap((each) => each.sources),
    ...(database ? [database] : []),
  ];
  return { targets, passes: passesOf(folder, config, options, cwd), links: [], objectLists: [], sources };
}

/** The files of a configuration, after those of the libraries that it uses. */
async function configuredProject(root: ConfigNode, given: BuildOptions, cwd: string, inputs: Inputs): Promise<Project> {
  const [targets, sources, objectLists]: [FileTarget[], string[], ObjectList[]] = [[], [], []];
  const links = new Map<ConfigNode, LinkTarget>();
  for (const node of [root, ...root.used].reverse()) {
    const [config, folder] = [withInheritedFlags(node), dirname(node.path)];
    const options = node === root ? given : { ...given, output: undefined };
    const database = config.project && databasePath(resolve(folder, config.project), inputs);
    const listed = config.files ? await configuredTargets(folder, config, options, cwd, inputs) : [];
    const own = checkOutputs([
      ...listed,
      ...(database ? await databaseTargets(database, options, config, cwd, inputs) : []),
    ]);
    const onlyPassesOn = !config.files && !config.link && (config.publicIncludes || config.uses);
    if (own.length === 0 && !onlyPassesOn) throw new UserError(`${database || node.path}: there is no file to build`);
    sources.push(...node.sources, ...(database ? [database] : []));
    const outDir = outDirOf(config, options, cwd);
    if (config.link && options.emit !== 'll') {
      const compileFlags = [...(node.config.flags ?? []), ...(options.flags ?? [])];
      const compiler = options.cc ?? config.cc ?? own[0].compiler;
      links.set(node, linkTargetOf(node, config.link, { outDir, compiler, compileFlags, targets: own }, links));
    }
    if (node !== root && options.skipUses) continue;
    const libraryPasses = node === root ? undefined : passesOf(folder, config, options, cwd);
    for (const target of own) targets.push(libraryPasses ? { ...target, libraryPasses } : target);
    if (listed.length === 0) continue;
    const name = `.${basename(node.path, extname(node.path))}.${options.emit ?? 'obj'}-list`;
    objectLists.push({ path: resolve(folder, outDir, name), objects: own.map(outputOf) });
  }
  const ownLink = links.get(root);
  return {
    targets,
    passes: passesOf(dirname(root.path), root.config, given, cwd),
    links: [...links.values()].filter((link) => link === ownLink || !given.skipUses),
    ownLink,
    objectLists,
    sources,
  };
}

/** An absolute path. */
export function outputOf({ cwd, output }: Pick<FileTarget, 'cwd' | 'output'>): string {
  return resolve(cwd, output);
}

function checkLinks({ targets, links, sources }: Project): void {
  const taken = new Set([...sources, ...targets.flatMap((each) => [resolve(each.cwd, each.input), outputOf(each)])]);
  for (const path of links.map(outputOf)) {
    if (taken.has(path)) throw new UserError(`linking '${path}' would overwrite another file of the build`);
    taken.add(path);
  }
}

/** `given.cwd` is absolute. All that the list of files rests on is recorded in `inputs`, also where it throws. */
export async function resolveProject(given: BuildOptions & { readonly cwd: string }, inputs: Inputs): Promise<Project> {
  const { cwd } = given;
  const options = { ...given, cc: given.cc?.includes('/') ? resolve(cwd, given.cc) : given.cc };
  const needsConfig = !options.files?.length && options.project === undefined;
  const configPath =
    options.config === undefined ? (needsConfig ? findConfig(cwd, inputs) : undefined) : resolve(cwd, options.config);
  if (needsConfig && !configPath)
    throw new UserError(
      'nothing to build: name a file, give -p compile_commands.json, or add a defuse.config.ts, .js or .json',
    );
  const root = configPath ? await loadConfigs(configPath, inputs) : undefined;
  const project =
    root && needsConfig
      ? await configuredProject(root, options, cwd, inputs)
      : await namedProject(root, options, cwd, inputs);
  checkLinks(project);
  const { prove } = options;
  const targets = prove ? project.targets.map((target) => ({ ...target, prove })) : project.targets;
  return { ...project, targets: checkOutputs(targets) };
}
