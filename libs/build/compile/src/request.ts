/** All that a compile takes from the process that asks for it. Nothing below the apps reads any of this by itself. */
import { dirname, resolve } from 'node:path';
import { absolute, realPathOf, runProgram, type Environment, type RunProgram } from '@defuse/sys';
import { readSettingsFiles, variablesOf, withheldNotice } from './settings-files/files';

export interface Request {
  readonly cwd: string;
  /** With what the settings files add. */
  readonly env: Environment;
  /** Says which of a project's settings were ignored. */
  readonly notice?: string;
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

export function withAbsolutePaths(env: Environment, cwd: string): Environment {
  const named = ['DEFUSE_CACHE_DIR', 'DEFUSE_REPORT', 'TMPDIR'].flatMap((name) =>
    env[name] ? [[name, absolute(cwd, env[name])]] : [],
  );
  return { ...env, ...Object.fromEntries(named) };
}

const SOURCE = /^[^-].*\.(?:c|cc|cp|cpp|cxx|c\+\+|C|cppm|S|s|ll)$/;

/** A build folder may lie outside its project, so a source among a compiler's `args` also leads to the settings. */
export function createRequest(
  given: Pick<Request, 'cwd' | 'env'> & Partial<Request>,
  args: readonly string[] = [],
): Request {
  const source = args.findLast((arg) => SOURCE.test(arg));
  const files = readSettingsFiles(given.env, [given.cwd, ...(source ? [dirname(resolve(given.cwd, source))] : [])]);
  const env = withAbsolutePaths(withFolder({ ...given.env, ...variablesOf(files) }, given.cwd), given.cwd);
  return { isTerminal: false, run: runProgram, ...given, env, notice: withheldNotice(files) };
}

/** The same request, for a command that runs in another folder. */
export function inFolder(request: Request, cwd: string): Request {
  return cwd === request.cwd ? request : { ...request, cwd, env: withFolder(request.env, cwd) };
}
