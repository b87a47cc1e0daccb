import { availableParallelism } from 'node:os';
import { UserError, type Environment } from '@defuse/sys';

export type Split = 'auto' | 'always' | 'edited' | 'never';

export interface Settings {
  readonly split: Split;
  /** Under `full`, no build leans on the last one's front end or plans. */
  readonly frontEnd: 'auto' | 'full';
  readonly jobs: number;
  readonly jobTimeoutMs: number;
  /** The file to which result lines are appended. */
  readonly report?: string;
  /** Paths below it are given to the compiler as relative ones. */
  readonly baseFolder?: string;
}

function positive(env: Environment, name: string, pattern: RegExp): number | undefined {
  const text = env[name]?.trim();
  if (!text) return undefined;
  if (!pattern.test(text) || Number(text) <= 0)
    throw new UserError(`${name} is '${text}', but must be a number above 0`);
  return Number(text);
}

export function isOn(env: Environment, name: string): boolean {
  return !!env[name] && env[name] !== '0';
}

/** Whether the launcher only runs the compiler. */
export function isDisabled(env: Environment): boolean {
  return isOn(env, 'DEFUSE_DISABLE');
}

export function jobTimeoutMsOf(env: Environment): number {
  return Math.min(2 ** 31 - 1, (positive(env, 'DEFUSE_JOB_TIMEOUT', /^\d+(?:\.\d+)?$/) ?? 600) * 1000);
}

export function readSettings(env: Environment): Settings {
  const split = env['DEFUSE_SPLIT'] || 'auto';
  if (split !== 'auto' && split !== 'always' && split !== 'edited' && split !== 'never') {
    throw new UserError(`DEFUSE_SPLIT is '${split}', but must be auto, always, edited or never`);
  }
  const frontEnd = env['DEFUSE_FRONT_END'] || 'auto';
  if (frontEnd !== 'auto' && frontEnd !== 'full')
    throw new UserError(`DEFUSE_FRONT_END is '${frontEnd}', but must be auto or full`);
  const baseFolder = env['DEFUSE_BASE_DIR'] || undefined;
  if (baseFolder?.startsWith('/') === false)
    throw new UserError(`DEFUSE_BASE_DIR is '${baseFolder}', but must be an absolute path`);
  return {
    baseFolder,
    split,
    frontEnd,
    jobs: positive(env, 'DEFUSE_JOBS', /^\d+$/) ?? availableParallelism(),
    jobTimeoutMs: jobTimeoutMsOf(env),
    report: env['DEFUSE_REPORT'] || undefined,
  };
}
