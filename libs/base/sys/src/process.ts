import type { ChildProcess, StdioOptions } from 'node:child_process';
import { UserError } from './errors';
import type { Environment } from './paths';

export interface RunOptions {
  readonly cwd?: string;
  readonly env?: Environment;
  /** Laid over `env`. */
  readonly variables?: Readonly<Record<string, string>>;
  readonly input?: Uint8Array | string;
  readonly signal?: AbortSignal;
  /** After this long it is killed. */
  readonly timeoutMs?: number;
  /** It is killed once it has printed more bytes than this. */
  readonly mostOutput?: number;
  /** Descriptors of this process above 2 that it gets under the same numbers. */
  readonly descriptors?: readonly number[];
}

export interface Finished {
  /** Null where a signal ended it. */
  readonly status: number | null;
  readonly signal?: string;
  readonly isTimedOut?: boolean;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

/** Runs a program and gathers its output. Rejects only if it cannot start, or on `signal` once it has ended. */
export type RunProgram = (program: string, args: readonly string[], options?: RunOptions) => Promise<Finished>;

/** It takes milliseconds to load, and a hit starts no process. */
export function childProcesses(): typeof import('node:child_process') {
  return process.getBuiltinModule('node:child_process');
}

export function stdioWith(
  streams: readonly ('ignore' | 'pipe' | 'inherit')[],
  descriptors: readonly number[] = [],
): StdioOptions {
  const length = Math.max(2, ...descriptors) + 1;
  return Array.from({ length }, (_, at) => streams[at] ?? (descriptors.includes(at) ? at : 'ignore'));
}

/** Waits for a program whose output streams are pipes. */
export function finishOf(
  child: ChildProcess,
  { input, signal, timeoutMs, mostOutput = Infinity }: RunOptions,
): Promise<Finished> {
  return new Promise((settle, reject) => {
    const [stdout, stderr]: Buffer[][] = [[], []];
    let [isTimedOut, printed] = [false, 0];
    const end = (how: NodeJS.Signals): void => {
      child.kill(how);
      // A program that it started may hold the pipes open.
      for (const stream of [child.stdout, child.stderr]) stream?.destroy();
    };
    const abort = (): void => end('SIGTERM');
    const timer = timeoutMs && setTimeout(() => ((isTimedOut = true), end('SIGKILL')), timeoutMs);
    signal?.addEventListener('abort', abort, { once: true });
    child.stdout?.on('data', (chunk: Buffer) => {
      stdout.push(chunk);
      if ((printed += chunk.length) > mostOutput) end('SIGKILL');
    });
    child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
    // A program that fails early closes its input, and its status tells the rest.
    child.stdin?.on('error', () => undefined).end(input);
    child.on('error', (error) => reject(new UserError(`cannot run ${child.spawnfile}: ${error.message}`)));
    child.on('close', (status, ending) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      if (signal?.aborted) return reject(signal.reason as Error);
      settle({
        status,
        signal: ending ?? undefined,
        isTimedOut,
        stdout: Buffer.concat(stdout),
        stderr: Buffer.concat(stderr),
      });
    });
  });
}

export const runProgram: RunProgram = async (program, args, options = {}) => {
  const { cwd, env, variables, input, signal, descriptors } = options;
  signal?.throwIfAborted();
  const stdio = stdioWith([input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'], descriptors);
  return finishOf(childProcesses().spawn(program, args, { cwd, env: { ...env, ...variables }, stdio }), options);
};
