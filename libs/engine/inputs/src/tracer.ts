/** Runs a program so that what it reads is recorded. No option of a compiler lists the files that it sought in vain. */
import { join } from 'node:path';
import {
  buildNative,
  contentOf,
  runProgram,
  withScratchFiles,
  type Environment,
  type Finished,
  type NativeSetting,
  type RunOptions,
  type RunProgram,
} from '@defuse/sys';
import type { Inputs } from './inputs';
import { readTrace, type Traced } from './trace';

/** Names the file that the tracer appends to. */
export const TRACE_VARIABLE = 'DEFUSE_TRACE';

export function tracingVariables(tracer: string | undefined, trace: string, env: Environment): Record<string, string> {
  return tracer ? { LD_PRELOAD: [env['LD_PRELOAD'], tracer].filter(Boolean).join(':'), [TRACE_VARIABLE]: trace } : {};
}

/** The path of the library, or undefined where it cannot be built or loaded. */
export function findTracer(setting: NativeSetting): Promise<string | undefined> {
  const works = (path: string): Promise<boolean> =>
    withScratchFiles({ TMPDIR: join(path, '..') }, 1, async ([trace]) => {
      const variables = tracingVariables(path, trace, {});
      const { status, stderr } = await runProgram('/bin/sh', ['-c', ':'], { variables });
      return status === 0 && stderr.length === 0 && !!contentOf(trace)?.length;
    });
  return buildNative({ name: 'tracer', flags: ['-shared', '-fPIC', '-U_FORTIFY_SOURCE', '-ldl'], works }, setting);
}

export interface TracedRunOptions extends Pick<RunOptions, 'input' | 'signal'> {
  readonly cwd: string;
  readonly run: RunProgram;
  /** Without it, the reads are marked as `untraced`. */
  readonly tracer?: string;
  readonly mindsTimes?: boolean;
  readonly trustsPlugins?: boolean;
}

/** It records nothing in `inputs`: the caller knows which of the reads count. */
export function runTraced(
  program: string,
  args: readonly string[],
  { disk, env }: Inputs,
  { cwd, run, tracer = '', mindsTimes, trustsPlugins, input, signal }: TracedRunOptions,
): Promise<Finished & Traced> {
  return withScratchFiles(env, 1, async ([trace]) => {
    const variables = tracingVariables(tracer, trace, env);
    const finished = await run(program, args, { cwd, env, variables, input, signal });
    return { ...finished, ...readTrace(contentOf(trace), disk, { cwd, env, mindsTimes, trustsPlugins, tracer }) };
  });
}
