/**
 * A new file can change a compile that never read it: it may hide a header further down the search path, or turn
 * `__has_include` true. So for every folder that a search could look in, we note which of the sought names it has.
 */
import { readdirSync } from 'node:fs';
import { signatureOf, statOf } from '@defuse/sys';

export interface FolderState {
  readonly path: string;
  /** While it holds, the folder need not be listed again. Empty if it was changing. */
  readonly signature: string;
  /** An index into `Folders.sought`. */
  readonly sought: number;
  /** The sought names that it has, or null if there is no such folder. */
  readonly present: string | null;
}

export interface Folders {
  readonly sought: readonly (readonly string[])[];
  readonly states: readonly FolderState[];
}

/** The names sought in a folder, each with those sought below it. */
type Tree = Map<string, Tree>;

function list(path: string, sought: ReadonlySet<string> | Tree): string[] | null {
  try {
    return readdirSync(path)
      .filter((name) => sought.has(name))
      .sort();
  } catch {
    return null;
  }
}

/** `isNew` says whether a path came or changed during the compile. If a sought one did, `settled` is false. */
export function noteFolders(
  roots: readonly string[],
  spellings: Iterable<string>,
  isNew: (path: string) => boolean,
): Folders & { settled: boolean } {
  const top: Tree = new Map();
  for (const spelling of spellings) {
    let tree = top;
    for (const name of spelling.split('/')) {
      if (name !== '' && name !== '.') tree = tree.get(name) ?? (tree.set(name, new Map()).get(name) as Tree);
    }
  }
  const numbers = new Map<Tree, number>();
  const states: FolderState[] = [];
  let settled = true;
  const visit = (path: string, tree: Tree): void => {
    if (!numbers.has(tree)) numbers.set(tree, numbers.size);
    const signature = signatureOf(statOf(path));
    const present = signature === '' ? null : list(path, tree);
    const changing = isNew(path);
    states.push({
      path,
      signature: changing ? '' : signature,
      sought: numbers.get(tree) as number,
      present: present && present.join('/'),
    });
    for (const name of present ? [...present, ...(tree.has('..') ? ['..'] : [])] : []) {
      const below = tree.get(name) as Tree;
      if (below.size > 0) visit(`${path}/${name}`, below);
      else if (changing && isNew(`${path}/${name}`)) settled = false;
    }
  };
  for (const root of new Set(roots)) visit(root, top);
  return { sought: [...numbers.keys()].map((tree) => [...tree.keys()]), states, settled };
}

export function foldersHold({ sought, states }: Folders): boolean {
  return states.every((state) => {
    const signature = signatureOf(statOf(state.path));
    if (signature === '') return state.present === null;
    return (
      signature === state.signature ||
      (list(state.path, new Set(sought[state.sought]))?.join('/') ?? null) === state.present
    );
  });
}
