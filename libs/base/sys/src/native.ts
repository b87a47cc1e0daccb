/** The two small C programs that ship as source. Each is built on first use, once for each user and version. */
import { lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findExecutables, statOf, type Environment } from './paths';
import { runProgram } from './process';
import { CODE_IDENTITY } from './version';

export interface NativeProgram {
  /** Its source is `NAME.c`. */
  readonly name: string;
  readonly flags: readonly string[];
  /** Whether what was built runs here. A cross compiler's does not, nor does anything in a folder mounted `noexec`. */
  works(path: string): Promise<boolean>;
}

export interface NativeSetting {
  /** The folder of the bundle. */
  readonly installation: string;
  readonly env: Environment;
  /** Tried after the host's own. */
  readonly compiler: string;
}

/** After a failure, this long passes before another try, so that not every file of a build pays for one. */
const RETRY_MS = 10 * 60_000;

/** A folder that only this user can enter, for sockets and built programs. Undefined where there can be none. */
export function runtimeFolder(env: Environment): string | undefined {
  if (process.platform !== 'linux') return undefined;
  const uid = process.getuid?.();
  const folder = `${env['XDG_RUNTIME_DIR'] || '/tmp'}/defuse-${uid}`;
  try {
    if (!statOf(folder)) mkdirSync(folder, { mode: 0o700, recursive: true });
    const stats = lstatSync(folder);
    return stats.isDirectory() && stats.uid === uid && (stats.mode & 0o077) === 0 ? folder : undefined;
  } catch {
    return undefined;
  }
}

/** Where the program is once it has been built. The executable's first line looks there too. */
export function nativePath(name: string, env: Environment): string | undefined {
  const folder = runtimeFolder(env);
  return folder && `${folder}/${name}-${CODE_IDENTITY}`;
}

/** The path of the built program, or undefined where it cannot be built or run. */
export async function buildNative(
  program: NativeProgram,
  { installation, env, compiler }: NativeSetting,
): Promise<string | undefined> {
  const path = nativePath(program.name, env);
  if (path === undefined || statOf(path)) return path;
  const failure = `${path}.failed${compiler.replace(/\W+/g, '-').slice(-100)}`;
  if (Date.now() - (statOf(failure)?.mtimeMs ?? 0) < RETRY_MS) return undefined;
  const temporary = `${path}.${Math.random().toString(36).slice(2)}`;
  const args = [
    '-x',
    'c',
    '-O1',
    '-w',
    join(installation, 'native', `${program.name}.c`),
    ...program.flags,
    '-o',
    temporary,
  ];
  // The user's search paths and logs are meant for their own code, and a `cc` that leads back here must only compile.
  const options = {
    cwd: dirname(path),
    env: { PATH: `${env['PATH']}:/usr/bin:/bin`, DEFUSE_DISABLE: '1' },
    timeoutMs: 60_000,
  };
  try {
    for (const candidate of new Set([...findExecutables('/usr/bin/cc', env, '/'), compiler])) {
      const { status } = await runProgram(candidate, args, options);
      if (status !== 0 || !(await program.works(temporary).catch(() => false))) continue;
      renameSync(temporary, path);
      return path;
    }
    rmSync(failure, { recursive: true, force: true });
    mkdirSync(failure);
  } catch {
    // The folder is full or has gone, and the next call will try again.
  } finally {
    rmSync(temporary, { force: true });
  }
  return undefined;
}
