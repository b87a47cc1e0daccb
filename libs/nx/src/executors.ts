import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join, resolve } from 'node:path';
import type { ExecutorContext } from '@nx/devkit';

export interface BuildOptions {
  /** Relative to the project's root. */
  readonly config?: string;
  readonly json?: boolean;
  readonly remarks?: boolean;
  readonly check?: boolean;
  readonly skipUses?: boolean;
}

export interface WatchOptions extends BuildOptions {
  readonly exec?: string;
  readonly run?: boolean;
  readonly args?: readonly string[];
}

export interface Outcome {
  readonly success: boolean;
}

const endingSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs the command beside this bundle, so that a task prints and behaves exactly as `defuse` does. */
async function runDefuse(command: string, options: WatchOptions, context: ExecutorContext): Promise<Outcome> {
  const root = resolve(context.root, context.projectsConfigurations.projects[context.projectName ?? '']?.root ?? '.');
  const config = options.config && resolve(root, options.config);
  const args = [
    ...(config ? ['--config', config] : []),
    ...(['json', 'remarks', 'check', 'run'] as const).flatMap((name) => (options[name] ? `--${name}` : [])),
    ...(options.skipUses ? ['--skip-uses'] : []),
    ...(options.args ?? []).map((arg) => `--arg=${arg}`),
    ...(options.exec ? ['--exec', options.exec] : []),
  ];
  const child = spawn(process.execPath, [join(__dirname, 'defuse.js'), command, ...args], {
    cwd: config ? dirname(config) : root,
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  const forward = (signal: NodeJS.Signals) => child.kill(signal);
  const stop = () => child.kill();
  for (const signal of endingSignals) process.on(signal, forward);
  process.on('exit', stop);
  try {
    const [status] = await once(child, 'exit');
    return { success: status === 0 };
  } finally {
    for (const signal of endingSignals) process.off(signal, forward);
    process.off('exit', stop);
  }
}

export function buildExecutor(options: BuildOptions, context: ExecutorContext): Promise<Outcome> {
  return runDefuse('build', options, context);
}

export function watchExecutor(options: WatchOptions, context: ExecutorContext): Promise<Outcome> {
  return runDefuse('watch', options, context);
}
