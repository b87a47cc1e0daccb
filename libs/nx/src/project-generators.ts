/** Generators of a C or C++ application or library that builds as it is. */
import { posix } from 'node:path';
import type { Tree } from '@nx/devkit';
import type { Config, Link } from '@defuse/project';
import { initGenerator } from './generators';
import { applicationSources, librarySources, type Language } from './project-templates';

export interface ProjectOptions {
  /** A name, or a path from the workspace's root that ends in one. */
  readonly name: string;
  readonly directory?: string;
  readonly language?: Language;
  /** Libraries, by their names or their folders. */
  readonly uses?: readonly string[];
}

export interface LibraryOptions extends ProjectOptions {
  readonly type?: 'static' | 'shared';
}

const hasConfig = (tree: Tree, folder: string): boolean =>
  ['ts', 'js', 'json'].some((extension) => tree.exists(`${folder}/defuse.config.${extension}`));

/** The folders of the projects that have a `project.json` or a `package.json`, by name. */
async function rootsIn(tree: Tree): Promise<Map<string, string>> {
  const { getProjects } = await import('nx/src/devkit-exports');
  return new Map([...getProjects(tree)].map(([name, { root }]) => [name, root]));
}

async function generate(
  tree: Tree,
  options: ProjectOptions,
  type: Link['type'],
  sourcesOf: (name: string, language: Language, used: readonly string[]) => Record<string, string>,
): Promise<string> {
  const { language = 'c', uses = [] } = options;
  const [name, isProgram] = [posix.basename(options.name), type === 'executable'];
  if (!/^[A-Za-z][\w-]*$/.test(name))
    throw new Error(`'${name}' is not a project's name: use letters, digits, '-' and '_', and begin with a letter`);
  const root = posix.normalize(
    options.directory ?? (options.name.includes('/') ? options.name : `${isProgram ? 'apps' : 'libs'}/${name}`),
  );
  if (/^(?:\/|\.\.(?:\/|$))/.test(root)) throw new Error(`${root} lies outside the workspace`);
  if (tree.children(root).length > 0) throw new Error(`${root} already exists`);
  const roots = await rootsIn(tree);
  if (roots.has(name)) throw new Error(`there is already a project named ${name}, in ${roots.get(name)}`);
  const used = uses.map((library) => {
    const folder = [roots.get(library), library, `libs/${library}`].find((each) => each && hasConfig(tree, each));
    if (!folder) throw new Error(`'${library}' is neither the name nor the folder of a project with a defuse.config`);
    return folder;
  });
  const config: Config = {
    files: [`src/**/*.${language}`],
    flags: ['-O2', '-g', '-Wall', language === 'c' ? '-std=c17' : '-std=c++17'],
    ...(isProgram ? {} : { publicIncludes: ['include'] }),
    uses: used.map((folder) => posix.relative(root, folder)),
    link: { type, output: `build/${isProgram ? name : `lib${name}.${type === 'static' ? 'a' : 'so'}`}` },
  };
  // Only a library that still has its sample function can be called by the sample program.
  const samples = used.flatMap((folder) => {
    const library = [...roots].find(([, each]) => each === folder)?.[0] ?? posix.basename(folder);
    const header = `include/${library}.h`;
    return tree.read(`${folder}/${header}`, 'utf8') === librarySources(library, 'c')[header] ? library : [];
  });
  const files = {
    'defuse.config.json': `${JSON.stringify(config, null, 2)}\n`,
    'project.json': `${JSON.stringify({ name }, null, 2)}\n`,
    '.gitignore': '/build\n',
    ...sourcesOf(name, language, samples),
  };
  for (const [path, text] of Object.entries(files)) tree.write(posix.join(root, path), text);
  await initGenerator(tree);
  return name;
}

export async function applicationGenerator(tree: Tree, options: ProjectOptions): Promise<() => void> {
  const name = await generate(tree, options, 'executable', applicationSources);
  return () => console.log(`Run it: nx run ${name}:run`);
}

export async function libraryGenerator(tree: Tree, options: LibraryOptions): Promise<() => void> {
  const name = await generate(tree, options, options.type ?? 'static', librarySources);
  return () =>
    console.log(`Use it: give --uses=${name} to a generator, or add its folder to "uses" in a defuse.config`);
}
