import { posix } from 'node:path';
import type { Tree } from '@nx/devkit';
import { passSource, passTestSource } from './pass-template';
import { name as pluginName } from './plugin';

/** `nx add defuse-build` runs this. */
export async function initGenerator(tree: Tree): Promise<void> {
  // What @nx/devkit exports, taken from Nx itself: a new workspace has only the latter.
  const { readNxJson, updateNxJson } = await import('nx/src/devkit-exports');
  const nxJson = readNxJson(tree) ?? {};
  const plugins = nxJson.plugins ?? [];
  if (plugins.some((entry) => (typeof entry === 'string' ? entry : entry.plugin) === pluginName)) return;
  const options = { buildTargetName: 'build', watchTargetName: 'watch', runTargetName: 'run' };
  if (!tree.exists('nx.json')) tree.write('nx.json', '{}\n');
  updateNxJson(tree, { ...nxJson, plugins: [...plugins, { plugin: pluginName, options }] });
}

export interface PassOptions {
  readonly name: string;
  /** Relative to the workspace's root. */
  readonly directory?: string;
}

export function passGenerator(tree: Tree, { name, directory = `passes/${name}` }: PassOptions): () => void {
  if (!/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(name)) {
    throw new Error(`'${name}' is not a pass name: use lower-case words joined by '-', such as shift-multiplies`);
  }
  const [pass, test, project] = [`${name}.ts`, `${name}.test.mjs`, 'project.json'].map((file) =>
    posix.join(directory, file),
  );
  const existing = [pass, test].find((path) => tree.exists(path));
  if (existing) throw new Error(`${existing} already exists`);

  const isNewFolder = tree.children(directory).length === 0;
  tree.write(pass, passSource(name));
  tree.write(test, passTestSource(name));
  if (isNewFolder) {
    const targets = { test: { command: 'node --test', options: { cwd: '{projectRoot}' }, cache: true } };
    tree.write(project, `${JSON.stringify({ name, projectType: 'library', targets }, null, 2)}\n`);
  }
  return () => {
    console.log(`Test it: ${isNewFolder ? `nx test ${name}` : `node --test ${test}`}`);
    console.log(`Use it: in a defuse.config, add the path of ${pass} to "plugins" and ${name} to "passes"`);
  };
}
