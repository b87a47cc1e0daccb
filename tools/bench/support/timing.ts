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

/** By nearest rank. `share` is between 0 and 1. */
export function percentile(values: readonly number[], share: number): number {
  return [...values].sort((left, right) => left - right)[Math.max(0, Math.ceil(values.length * share) - 1)];
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

function busySeconds(): number {
  const [user, nice, system] = readFileSync('/proc/stat', 'latin1').split(/\s+/, 4).slice(1).map(Number);
  return (user + nice + system) / TICKS_PER_SECOND;
}

/** People type between builds, so a server has time for what it does after one. Gives up on a busy machine. */
export function untilMachineIdle(): void {
  const pause = new Int32Array(new SharedArrayBuffer(4));
  for (let [tries, before] = [0, -1]; tries < 200 && busySeconds() - before > 0.025; tries++) {
    before = busySeconds();
    Atomics.wait(pause, 0, 0, 100);
  }
}

/** Its CPU time is the whole machine's until that is idle again, since a server is nobody's child. */
export function timedOnMachine(program: string, args: readonly string[], options: SpawnSyncOptions = {}): Timed {
  const before = busySeconds();
  const result = timed(program, args, options);
  untilMachineIdle();
  return { ...result, cpu: busySeconds() - before };
}

/** The median for each of several that take turns, so that a drift of the machine's speed meets all alike. */
export function medianInTurns<Each>(rounds: number, all: readonly Each[], measure: (each: Each) => number): number[] {
  const results = Array.from({ length: rounds }, () => all.map(measure));
  return all.map((_, at) => median(results.map((round) => round[at])));
}

/** A shell runs them in series, since starting a program from Node costs as much as a hit. */
export function medianOfHits(
  launchers: readonly { launcher: string; env: NodeJS.ProcessEnv }[],
  command: readonly string[],
  cwd: string,
): number[] {
  const script = 'for _ in $(seq 40); do "$@" || exit; done';
  return medianInTurns(
    9,
    launchers,
    ({ launcher, env }) => timed('sh', ['-c', script, 'sh', launcher, ...command], { cwd, env }).wall / 40,
  );
}
