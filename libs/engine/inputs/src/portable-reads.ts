/** Reads that another machine can check, in a checkout at another path. */
import type { Observation, Reads } from './reads';

/** Stands for the current folder. No recorded path begins with it. */
const HERE = '.';

/**
 * Signatures mean nothing elsewhere, so a file that was only looked at must merely exist, and one that was read keeps just
 * which others are the same file. The caller answers for the programs. A run that named a file below its folder by an
 * absolute path has recorded where that folder is, and so holds in no other.
 */
export function portableObservations({ observations }: Reads, cwd: string): Observation[] {
  const aliases = new Map<string | undefined, string>();
  return observations.flatMap(({ kind, name: path, value, signature }): Observation[] => {
    const name = path === cwd || path.startsWith(`${cwd}/`) ? HERE + path.slice(cwd.length) : path;
    if (kind === 'variable' && name === 'PWD') return [];
    if (kind === 'stamp') return [{ kind: 'kind', name, value: value && 'file' }];
    if (kind !== 'file') return [{ kind, name, value }];
    if (!aliases.has(signature)) aliases.set(signature, `#${aliases.size}`);
    return [{ kind, name, value, signature: aliases.get(signature) }];
  });
}

export function readsIn(observations: readonly Observation[], cwd: string): Reads {
  const placed = observations.map((each) =>
    each.kind !== 'variable' && each.name.startsWith(HERE) ? { ...each, name: cwd + each.name.slice(1) } : each,
  );
  return { observations: placed, volatile: [] };
}
