import { accessSync, constants, realpathSync, statSync, type Stats } from 'node:fs';
import { delimiter, isAbsolute, resolve } from 'node:path';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Leaves `..` and links as they are, since the kernel does not take `a/..` for the current folder. */
export function absolute(cwd: string, path: string): string {
  return isAbsolute(path) ? path : `${cwd}/${path.replace(/^(?:\.\/+)+/, '')}`;
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export function mayAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Changes whenever the file does: a program can set a file's mtime back, but not its ctime. Empty for no file. */
export function signatureOf(stats: Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'> | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : '';
}

/** Where a shell would look for a program of this name, in order. */
export function searchPlaces(name: string, env: Environment, cwd: string): string[] {
  const folders = name.includes('/') ? [''] : (env['PATH'] ?? '').split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, name));
}

/** Every executable file that a shell would consider for this name, best first. Links are not followed. */
export function findExecutables(name: string, env: Environment, cwd: string): string[] {
  return searchPlaces(name, env, cwd).filter((path) => statOf(path)?.isFile() && mayAccess(path, constants.X_OK));
}

/** Node gives U+FFFD for each byte of an argument, a variable or a path that is not UTF-8, and cannot give it back. */
export function hasLostBytes(text: string): boolean {
  return text.includes('\ufffd');
}
