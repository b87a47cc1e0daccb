/** Writing outputs so that a reader sees the old file or the new one, and temporary files that do not stay. */
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { statOf } from '@defuse/sys';
import { UserError } from './result';

let counter = 0;

function uniqueName(): string {
  return `${process.pid}-${++counter}-${Math.random().toString(36).slice(2, 10)}`;
}

export function writeOutput(path: string, bytes: Uint8Array | string): void {
  const temporary = join(dirname(path), `.${basename(path).slice(0, 60)}.${uniqueName()}.tmp`);
  // A device such as /dev/null must be written to, not replaced.
  const inPlace = statOf(path)?.isFile() === false;
  try {
    writeFileSync(inPlace ? path : temporary, bytes);
    if (!inPlace) renameSync(temporary, path);
  } catch (error) {
    if (statOf(temporary)) rmSync(temporary, { force: true });
    throw new UserError(`cannot write '${path}': ${describeSystemError(error)}`);
  }
}

/** `ENOENT: no such file or directory, open 'x'` becomes `no such file or directory`. */
export function describeSystemError(error: unknown): string {
  return (error as Error).message.replace(/^E[A-Z]+: ([^,]*),.*$/s, '$1');
}

/** Runs `work` with a private folder that is removed afterwards. */
export async function withScratch<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = join(tmpdir(), `defuse-${uniqueName()}`);
  try {
    mkdirSync(folder, { mode: 0o700 });
  } catch (error) {
    throw new UserError(`cannot make a folder in '${tmpdir()}': ${describeSystemError(error)}`);
  }
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
