import { spawn, type SpawnOptions, type SpawnSyncOptions } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { runOk } from '@defuse/testing';
import { residentBytes } from './memory';

export interface Timed {
  /** In seconds. */
  readonly wall: number;
  /** In seconds: the program and all the processes that it waited for. */
  readonly cpu: number;
  readonly stdout: string;
}

const TICKS_PER_SECOND = 100;

export function cpuOfEndedChildren(): number {
  const fields = readFileSync('/proc/self/stat', 'latin1')
    .replace(/^.*\) /, '')
    .split(' ');
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND;
}

/** Runs a program that must succeed. */
export function timed(program: string, args: readonly string[], options: SpawnSyncOptions = {}): Timed {
  const [cpuBefore, began] = [cpuOfEndedChildren(), performance.now()];
  const stdout = runOk(program, args, options);
  return { wall: (performance.now() - began) / 1000, cpu: cpuOfEndedChildren() - cpuBefore, stdout };
}

/** Like `timed`, with the peak of the memory that all its processes hold together, sampled ten times a second. */
export async function timedWithMemory(
  program: string,
  args: readonly string[],
  options: SpawnOptions = {},
): Promise<Timed & { peakBytes: number }> {
  const [cpuBefore, began] = [cpuOfEndedChildren(), performance.now()];
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'inherit'] });
  let [stdout, peakBytes] = ['', 0];
  child.stdout.on('data', (chunk: Buffer) => (stdout += chunk.toString()));
  const sampling = setInterval(() => (peakBytes = Math.max(peakBytes, residentBytes(child.pid as number))), 100);
  const [status] = await once(child, 'close').finally(() => clearInterval(sampling));
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${status}`);
  return { wall: (performance.now() - began) / 1000, cpu: cpuOfEndedChildren() - cpuBefore, stdout, peakBytes };
}

/** By nearest rank. `share` is between 0 and 1. */
export function percentile(values: readonly number[], share: number): number {
  return [...values].sort((left, right) => left - right)[Math.max(0, Math.ceil(values.length * share) - 1)];
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

/** The median wall time of `count` runs, in seconds. */
export function medianWall(count: number, measure: () => Timed): number {
  return median(Array.from({ length: count }, () => measure().wall));
}
