/** Writing outputs so that a reader sees the old file or the new one, and temporary files that do not stay. */
import { chmodSync, closeSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describeSystemError, UserError } from './errors';
import { statOf, type Environment } from './paths';

const SCRATCH = /\/defuse-\d+-[a-z0-9]{10}(?:\/|$)/;

function uniqueName(): string {
  return `${process.pid}-${Math.random().toString(36).slice(2, 12).padEnd(10, '0')}`;
}

export interface WriteOptions {
  /** That of the process for which the file is written, where it is another than this one. */
  readonly umask?: number;
  /** Writes into the file that the path leads to, in place of replacing the path. */
  readonly followsLinks?: boolean;
}

export function writeOutput(
  path: string,
  bytes: Uint8Array | string,
  { umask, followsLinks }: WriteOptions = {},
): void {
  const temporary = join(dirname(path), `.${basename(path).slice(0, 60)}.${uniqueName()}.tmp`);
  const before = statOf(path);
  // A device such as /dev/null must be written to, not replaced.
  const written = followsLinks || before?.isFile() === false ? path : temporary;
  try {
    writeFileSync(written, bytes);
    if (umask !== undefined && (written === temporary || !before)) chmodSync(written, 0o666 & ~umask);
    if (written === temporary) renameSync(temporary, path);
  } catch (error) {
    if (statOf(temporary)) rmSync(temporary, { force: true });
    throw new UserError(`cannot write '${path}': ${describeSystemError(error)}`);
  }
}

export function contentOf(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

/** Whether the path is a scratch file or lies in a scratch folder, in any process. */
export function isScratch(path: string): boolean {
  return SCRATCH.test(path);
}

function makeScratch(env: Environment, kind: 'folder' | 'file'): string {
  const parent = env['TMPDIR'] || env['TMP'] || env['TEMP'] || '/tmp';
  const path = join(parent, `defuse-${uniqueName()}`);
  try {
    if (kind === 'folder') mkdirSync(path, { mode: 0o700 });
    else closeSync(openSync(path, 'wx', 0o600));
  } catch (error) {
    throw new UserError(`cannot make a ${kind} in '${parent}': ${describeSystemError(error)}`);
  }
  return path;
}

/** Runs `work` with a private folder that is removed afterwards. */
export async function withScratch<Result>(
  env: Environment,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = makeScratch(env, 'folder');
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The same with empty private files, each of which costs the disk a tenth of what a folder does. */
export async function withScratchFiles<Result>(
  env: Environment,
  count: number,
  work: (paths: readonly string[]) => Promise<Result>,
): Promise<Result> {
  const paths: string[] = [];
  try {
    while (paths.length < count) paths.push(makeScratch(env, 'file'));
    return await work(paths);
  } finally {
    for (const path of paths) rmSync(path, { force: true });
  }
}
