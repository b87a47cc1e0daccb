/** Where in the file system a change to what a query read would show. */
import { basename, dirname } from 'node:path';
import type { Reads } from '@defuse/inputs';
import { realPathOf } from '@defuse/sys';

/** By real path: the names in each folder that matter, or `all`. */
export type Places = ReadonlyMap<string, ReadonlySet<string> | 'all'>;

/** The rest, such as the compiler's own files, changes seldom, and is left to polling. */
export function placesOf({ observations }: Reads): Places {
  const places = new Map<string, Set<string> | 'all'>();
  const reals = new Map<string, string | undefined>();
  const add = (folder: string, names: readonly string[] | 'all'): void => {
    if (!reals.has(folder)) reals.set(folder, realPathOf(folder));
    const real = reals.get(folder);
    if (real === undefined) return;
    const known = places.get(real) ?? new Set<string>();
    if (known !== 'all' && names !== 'all') for (const name of names) known.add(name);
    places.set(real, names === 'all' ? names : known);
  };
  for (const { kind, name, value } of observations) {
    if (kind === 'absent') add(name, value.split('/'));
    else if (kind === 'names') add(name, 'all');
    else if (kind === 'file' || (kind === 'kind' && value !== 'folder'))
      for (const path of [name, realPathOf(name) ?? name]) add(dirname(path), [basename(path)]);
  }
  return places;
}

/** `path` is a file in a watched folder, or that folder. */
export function concerns(places: Places, path: string): boolean {
  const names = places.get(dirname(path));
  return names === 'all' || !!names?.has(basename(path)) || places.has(path);
}

/** The watcher's variables never change, though `PWD` is another for each folder. */
export function withoutVariables(reads: Reads): Reads {
  return { ...reads, observations: reads.observations.filter(({ kind }) => kind !== 'variable') };
}
