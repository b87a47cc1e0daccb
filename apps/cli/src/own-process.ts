/** The one place where this process becomes a request: its folder, variables, descriptors and signals. */
import { readdirSync, readlinkSync } from 'node:fs';
import { createRequest, Services, type Request, type ServiceOptions } from '@defuse/compile';
import { runProgram, statOf } from '@defuse/sys';

const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Those above 2 that were open at the start, such as make's jobserver. Node's own pipes are among them, harmlessly. */
function openDescriptors(): number[] {
  const isPassedOn = (name: string): boolean => {
    try {
      return Number(name) > 2 && !readlinkSync(`/proc/self/fd/${name}`).startsWith('anon_inode');
    } catch {
      return false;
    }
  };
  return statOf('/proc/self/fd') ? readdirSync('/proc/self/fd').filter(isPassedOn).map(Number) : [];
}

export const inheritedDescriptors: readonly number[] = openDescriptors();

/** Asking the stream loads Node's code for terminals, which a pipe or the null device can be spared. */
function writesToTerminal(): boolean {
  const stats = statOf('/dev/stderr');
  return !!stats?.isCharacterDevice() && stats.rdev !== statOf('/dev/null')?.rdev && process.stderr.isTTY;
}

export function printWarning(message: string): void {
  process.stderr.write(`defuse: warning: ${message}\n`);
}

export function ownRequest(signal?: AbortSignal, args?: readonly string[]): Request {
  return createRequest(
    {
      cwd: process.cwd(),
      env: process.env,
      isTerminal: writesToTerminal(),
      signal,
      run: (program, args, options) => runProgram(program, args, { ...options, descriptors: inheritedDescriptors }),
    },
    args,
  );
}

export async function withServices<Result>(
  request: Request,
  options: Partial<ServiceOptions>,
  work: (services: Services) => Promise<Result>,
): Promise<Result> {
  const services = new Services({ env: request.env, warn: printWarning, ...options });
  request.signal?.addEventListener('abort', () => services.background.abandon());
  try {
    return await work(services);
  } finally {
    await services.close();
  }
}

/** A signal cancels the work, with its name as the reason. Once all is tidied up, the process dies of it. */
export async function untilSignalled(work: (signal: AbortSignal) => Promise<number>): Promise<number> {
  const cancel = new AbortController();
  const listener = (name: NodeJS.Signals): void => cancel.abort(name);
  for (const name of ENDING_SIGNALS) process.once(name, listener);
  try {
    return await work(cancel.signal);
  } finally {
    for (const name of ENDING_SIGNALS) process.off(name, listener);
    if (cancel.signal.aborted) process.kill(process.pid, cancel.signal.reason as NodeJS.Signals);
  }
}
