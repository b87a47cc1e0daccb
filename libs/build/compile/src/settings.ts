import { availableParallelism } from 'node:os';
import { UserError, type Environment } from '@defuse/sys';

export type Split = 'auto' | 'always' | 'never';

export interface Settings {
  readonly split: Split;
  /** Under `full`, no build leans on the last one's front end or plans. */
  readonly frontEnd: 'auto' | 'full';
  readonly jobs: number;
  readonly jobTimeoutMs: number;
  /** The file to which result lines are appended. */
  readonly report?: string;
}

function positive(env: Environment, name: string, pattern: RegExp): number | undefined {
  const text = env[name]?.trim();
  if (!text) return undefined;
  if (!pattern.test(text) || Number(text) <= 0)
    throw new UserError(`${name} is '${text}', but must be a number above 0`);
  return Number(text);
}

export function readSettings(env: Environment): Settings {
  const split = env['DEFUSE_SPLIT'] || 'auto';
  if (split !== 'auto' && split !== 'always' && split !== 'never') {
    throw new UserError(`DEFUSE_SPLIT is '${split}', but must be auto, always or never`);
  }
  const frontEnd = env['DEFUSE_FRONT_END'] || 'auto';
  if (frontEnd !== 'auto' && frontEnd !== 'full')
    throw new UserError(`DEFUSE_FRONT_END is '${frontEnd}', but must be auto or full`);
  return {
    split,
    frontEnd,
    jobs: positive(env, 'DEFUSE_JOBS', /^\d+$/) ?? availableParallelism(),
    jobTimeoutMs: Math.min(2 ** 31 - 1, (positive(env, 'DEFUSE_JOB_TIMEOUT', /^\d+(?:\.\d+)?$/) ?? 600) * 1000),
    report: env['DEFUSE_REPORT'] || undefined,
  };
}
