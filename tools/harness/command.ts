/** Runs the bundled command without blocking, so that servers and proxies in this process keep serving. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '@defuse/store';
import type { BuildResult } from '@defuse/compile';
import { defuseCommand, type Ran, scratchFolder, TEST_SETTINGS } from '@defuse/testing';

/** The process's own, without its Defuse settings: a test must never reach the developer's cache or servers. */
export function environmentWith(env: Environment): Environment {
  return {
    ...Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^(?:DEFUSE|CCACHE|NX|NODE_EXTRA_CA)_/.test(name)),
    ),
    ...TEST_SETTINGS,
    ...env,
  };
}

export interface Started {
  readonly child: ChildProcess;
  readonly ended: Promise<Ran & { readonly ms: number }>;
  /** Resolves once its standard output has matched this many times. */
  printed(pattern: RegExp, times?: number): Promise<void>;
}

/** With `detached`, it leads a process group, which can be signalled as a whole. */
export function start(command: readonly string[], cwd: string, env: Environment, detached = false): Started {
  const began = performance.now();
  const child = spawn(command[0], command.slice(1), {
    cwd,
    env: environmentWith(env),
    stdio: ['ignore', 'pipe', 'pipe'],
    detached,
  });
  let [stdout, stderr] = ['', ''];
  child.stdout.on('data', (chunk) => (stdout += chunk));
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const ended = once(child, 'close').then(([status]) => ({ status, stdout, stderr, ms: performance.now() - began }));
  const printed = async (pattern: RegExp, times = 1) => {
    while ((stdout.match(new RegExp(pattern, 'g'))?.length ?? 0) < times) {
      const outcome = await Promise.race([once(child.stdout, 'data'), ended]);
      if ('status' in outcome)
        throw new Error(`${command.join(' ')} ended without printing ${pattern}:\n${stdout}${stderr}`);
    }
  };
  return { child, ended, printed };
}

export function killGroup({ child }: Started, signal: NodeJS.Signals = 'SIGKILL'): void {
  try {
    process.kill(-(child.pid as number), signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

export const defuse = (...args: string[]): string[] => [process.execPath, defuseCommand, ...args];

/** `defuse build`, which must succeed. Unless `env` names a cache, it starts from an empty one. */
export async function buildIn(cwd: string, args: readonly string[], env: Environment = {}) {
  const settings = { DEFUSE_SPLIT: 'always', DEFUSE_CACHE_DIR: scratchFolder(), ...env };
  const { status, stdout, stderr, ms } = await start(
    defuse('build', '--json', '--cc', 'clang-19', ...args),
    cwd,
    settings,
  ).ended;
  if (status !== 0) throw new Error(`defuse build ${args.join(' ')} ended with ${status}:\n${stderr}`);
  const results = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as BuildResult);
  return { ...results[0], results, stderr, ms, cache: settings.DEFUSE_CACHE_DIR };
}

export async function countersOf(cache: string): Promise<Record<string, number>> {
  return JSON.parse((await start(defuse('cache', 'stats', '--json'), '.', { DEFUSE_CACHE_DIR: cache }).ended).stdout)
    .counters;
}

export function writeFiles(folder: string, files: Readonly<Record<string, string | Buffer>>): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** A C file of `count` functions, `f0` onwards, each with a loop and a call to an earlier one. */
export function manyFunctions(count: number, salt = 0): string {
  const body = (index: number) => `__attribute__((noinline)) unsigned f${index}(const unsigned *p, unsigned n) {
  unsigned sum = ${index + salt};
  for (unsigned i = 0; i < n; i++) sum += p[i] * ${2 * index + 3} ^ (p[i] >> ${index % 31});
  return ${index === 0 ? 'sum' : `sum + f${index >> 1}(p, n / 2)`};
}\n`;
  return Array.from({ length: count }, (_, index) => body(index)).join('');
}
