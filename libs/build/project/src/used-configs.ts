/** Follows `uses` from one configuration to all those whose headers and libraries it gets. */
import { dirname, relative, resolve } from 'node:path';
import type { Inputs } from '@defuse/inputs';
import { realPathOf, UserError } from '@defuse/sys';
import { faultInConfigAt, findConfig, loadConfig, type Config } from './config';

export interface ConfigNode {
  readonly path: string;
  readonly config: Config;
  /** The files that it was read from. */
  readonly sources: readonly string[];
  /** All that it uses, directly or not. Each comes before those that it uses, as a linker wants them. */
  readonly used: readonly ConfigNode[];
}

/** The real one, since that is where `..` starts from for the compiler. */
export function folderOf({ path }: Pick<ConfigNode, 'path'>): string {
  return realPathOf(dirname(path)) ?? dirname(path);
}

/** A library that several use comes after the last of them. */
function inLinkOrder(direct: readonly ConfigNode[]): ConfigNode[] {
  return [...new Set(direct.flatMap((node) => [node, ...node.used]).reverse())].reverse();
}

function obstacleToUse({ link, files, project }: Config): string | undefined {
  if (link?.type === 'executable') return 'makes an executable, and only a library can be used';
  return !link && (files?.length || project)
    ? "makes no library: give it a 'link' that is static or shared"
    : undefined;
}

export function loadConfigs(root: string, inputs: Inputs): Promise<ConfigNode> {
  const loaded = new Map<string, ConfigNode>();
  const shown = (path: string): string => relative(folderOf({ path: root }), folderOf({ path })) || '.';
  const load = async (path: string, users: readonly string[]): Promise<ConfigNode> => {
    const { config, sources } = await loadConfig(path, inputs);
    const chain = [...users, resolve(folderOf({ path }), relative(dirname(path), path))];
    const direct: ConfigNode[] = [];
    for (const [index, name] of (config.uses ?? []).entries()) {
      const fault = (cause: string): UserError =>
        faultInConfigAt(path, ['uses', index], `uses '${name}', which ${cause}`);
      const named = resolve(folderOf({ path }), name);
      if (inputs.kindOf(named) !== 'folder') throw fault('is no folder');
      const found = findConfig(inputs.realPathOf(named) ?? named, inputs);
      if (!found) throw fault('has no defuse.config.ts, .js or .json');
      if (chain.includes(found)) {
        const cycle = [...chain.slice(chain.indexOf(found)), found].map(shown);
        throw fault(`closes a cycle: ${cycle.join(' → ')}`);
      }
      const node = loaded.get(found) ?? (await load(found, chain));
      const obstacle = obstacleToUse(node.config);
      if (obstacle) throw fault(obstacle);
      loaded.set(found, node);
      direct.push(node);
    }
    return { path, config, sources, used: inLinkOrder(direct) };
  };
  return load(root, []);
}

/** The configuration, with the flags that its `link`, its `publicIncludes` and those of all that it uses call for. */
export function withInheritedFlags(node: ConfigNode): Config {
  const { config, used } = node;
  const includes = [node, ...used].flatMap((each) =>
    (each.config.publicIncludes ?? []).map((path) =>
      path.startsWith('/') ? path : relative(folderOf(node), resolve(folderOf(each), path)) || '.',
    ),
  );
  // A static library may end up in a shared one, and is built without knowing its users.
  const isLibrary = config.link !== undefined && config.link.type !== 'executable';
  const flags = [...(isLibrary ? ['-fPIC'] : []), ...(config.flags ?? []), ...includes.map((path) => `-I${path}`)];
  return { ...config, flags };
}
