import type * as ChildProcesses from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Standby } from '@defuse/driver';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface RunOptions {
  readonly cwd?: string;
  readonly env?: Environment;
  readonly input?: Uint8Array | string;
  readonly signal?: AbortSignal;
  /** It may have the program started already. */
  readonly standby?: Standby;
}

export interface Finished {
  /** Null where a signal ended it. */
  readonly status: number | null;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

/** It takes milliseconds to load, and a hit starts no process. */
export function childProcesses(): typeof ChildProcesses {
  return process.getBuiltinModule('node:child_process');
}

/** Runs a program and gathers its output. Rejects only if it cannot start, or on `signal`. */
export function runProgram(program: string, args: readonly string[], options: RunOptions = {}): Promise<Finished> {
  return new Promise((settle, reject) => {
    const { cwd, env, input, signal, standby } = options;
    signal?.throwIfAborted();
    const child =
      standby?.take(program, args, cwd) ??
      childProcesses().spawn(program, args, {
        cwd,
        env,
        stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      });
    const abort = (): void => {
      child.kill();
      reject(signal?.reason as Error);
    };
    signal?.addEventListener('abort', abort, { once: true });
    const [stdout, stderr]: Buffer[][] = [[], []];
    child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
    // A program that fails early closes its input, and its status tells the rest.
    child.stdin?.on('error', () => undefined).end(input);
    child.on('error', reject);
    child.on('close', (status) => {
      signal?.removeEventListener('abort', abort);
      settle({ status, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) });
    });
  });
}

/** Every executable file that a shell would consider for this name, best first. Links are not followed. */
export function findExecutables(name: string, env: Environment, cwd: string): string[] {
  const folders = name.includes('/') ? [''] : (env['PATH'] ?? '').split(delimiter);
  return folders
    .map((folder) => resolve(cwd, folder, name))
    .filter((path) => {
      try {
        if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}
