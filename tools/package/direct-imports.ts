/**
 * Points each import from a library at the file that defines the name. esbuild makes chunks of whole files, so an
 * import through a library's index would have the launcher load all of that library at every start.
 */
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Plugin } from 'esbuild';

const LIBRARY_IMPORT = /^(import|export) \{([^}]*)\} from '@defuse\/([\w-]+)';/gm;
const PASSED_ON = /^export \{([^}]*)\} from '(\.[^']*)';/gm;

function namesIn(list: string): string[] {
  return list
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name !== '' && !name.startsWith('type '));
}

export function directImports(root: string): Plugin {
  const { paths } = (
    JSON.parse(readFileSync(join(root, 'tsconfig.base.json'), 'utf8')) as {
      compilerOptions: { paths: Record<string, string[]> };
    }
  ).compilerOptions;
  const libraries = new Map<string, Map<string, string>>();
  const originsIn = (library: string): Map<string, string> => {
    const folder = dirname(join(root, paths[`@defuse/${library}`][0]));
    const lists = [...readFileSync(join(folder, 'index.ts'), 'utf8').matchAll(PASSED_ON)];
    return new Map(lists.flatMap(([, list, file]) => namesIn(list).map((name) => [name, join(folder, file)])));
  };
  const redirect = (_: string, keyword: string, list: string, library: string): string => {
    const origins = libraries.get(library) ?? originsIn(library);
    libraries.set(library, origins);
    const sourceOf = (name: string): string => origins.get(name.split(' ')[0]) ?? `@defuse/${library}`;
    return namesIn(list)
      .map((name) => `${keyword} { ${name} } from ${JSON.stringify(sourceOf(name))};`)
      .join(' ');
  };
  return {
    name: 'direct-imports',
    setup(build) {
      build.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
        contents: readFileSync(path, 'utf8').replace(LIBRARY_IMPORT, redirect),
        loader: 'ts',
      }));
    },
  };
}
