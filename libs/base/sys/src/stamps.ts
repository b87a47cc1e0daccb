import { statSync, type Stats } from 'node:fs';

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Changes whenever the file does: a program can set a file's mtime back, but not its ctime. Empty for no file. */
export function signatureOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : '';
}

/** Paths with their signatures, on which a remembered answer rests. */
export type Stamps = readonly (readonly [string, string])[];

export function stamp(paths: readonly string[]): Stamps {
  return [...new Set(paths)].map((path) => [path, signatureOf(statOf(path))]);
}

export function stampsHold(stamps: Stamps): boolean {
  return stamps.every(([path, signature]) => signatureOf(statOf(path)) === signature);
}
