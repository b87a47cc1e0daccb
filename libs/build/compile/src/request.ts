/** All that a compile takes from the process that asks for it. Nothing below the apps reads any of this by itself. */
import { absolute, realPathOf, runProgram, type Environment, type RunProgram } from '@defuse/sys';

export interface Request {
  readonly cwd: string;
  readonly env: Environment;
  /** Where the outputs are written for another process than this one. */
  readonly umask?: number;
  /** Whether diagnostics will be shown on a terminal. */
  readonly isTerminal: boolean;
  readonly signal?: AbortSignal;
  /** Starts its compilers. */
  readonly run: RunProgram;
  /** Whether the process that asks has been stopped, as by Ctrl-Z. */
  readonly isSuspended?: () => boolean;
}

/** A compiler takes `PWD` for its folder's name only if it leads there, so all other values mean the same. */
function withFolder(env: Environment, cwd: string): Environment {
  const { PWD } = env;
  const real = realPathOf(cwd) ?? cwd;
  return { ...env, PWD: PWD?.startsWith('/') && (PWD === real || realPathOf(PWD) === real) ? PWD : real };
}

export function createRequest(given: Pick<Request, 'cwd' | 'env'> & Partial<Request>): Request {
  const env = withFolder(given.env, given.cwd) as Record<string, string | undefined>;
  for (const name of ['DEFUSE_CACHE_DIR', 'DEFUSE_REPORT', 'TMPDIR'])
    if (env[name]) env[name] = absolute(given.cwd, env[name]);
  return { isTerminal: false, run: runProgram, ...given, env };
}

/** The same request, for a command that runs in another folder. */
export function inFolder(request: Request, cwd: string): Request {
  return cwd === request.cwd ? request : { ...request, cwd, env: withFolder(request.env, cwd) };
}
