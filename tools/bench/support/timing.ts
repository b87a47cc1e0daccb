import type { SpawnSyncOptions } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { runOk } from '@defuse/testing';

export interface Timed {
  /** In seconds. */
  readonly wall: number;
  /** In seconds: the program and all the processes that it waited for. */
  readonly cpu: number;
  readonly stdout: string;
}

const TICKS_PER_SECOND = 100;

function cpuOfEndedChildren(): number {
  const fields = readFileSync('/proc/self/stat', 'latin1').replace(/^.*\) /, '').split(' ');
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND;
}

/** Runs a program that must succeed. */
export function timed(program: string, args: readonly string[], options: SpawnSyncOptions = {}): Timed {
  const [cpuBefore, began] = [cpuOfEndedChildren(), performance.now()];
  const stdout = runOk(program, args, options);
  return { wall: (performance.now() - began) / 1000, cpu: cpuOfEndedChildren() - cpuBefore, stdout };
}

/** By nearest rank. `share` is between 0 and 1. */
export function percentile(values: readonly number[], share: number): number {
  return [...values].sort((left, right) => left - right)[Math.max(0, Math.ceil(values.length * share) - 1)];
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

/** The median wall time of `count` runs, in seconds. */
export function medianWall(count: number, once: () => Timed): number {
  return median(Array.from({ length: count }, () => once().wall));
}
