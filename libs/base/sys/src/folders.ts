import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';

/** Makes a folder and its missing parents, or throws the true cause. */
export function makeFolders(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    // Node's recursive `mkdir` reports a read-only disk as a missing file. A plain one tells them apart.
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    let outermost = path;
    while (dirname(outermost) !== outermost && !existsSync(dirname(outermost))) outermost = dirname(outermost);
    mkdirSync(outermost);
    mkdirSync(path, { recursive: true });
  }
}
