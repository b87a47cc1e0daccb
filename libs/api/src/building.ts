import { resolve } from 'node:path';
import { defer, filter, map, switchMap, type Observable } from 'rxjs';
import {
  createRequest,
  Services,
  withAbsolutePaths,
  type BuildResult as ResultLine,
  type Outcome,
  type Request,
} from '@defuse/compile';
import {
  buildProject,
  resolveProject,
  type BuildOptions as ProjectOptions,
  type Config,
  type ConfigFile,
} from '@defuse/project';

export type { Config, ConfigFile };

export interface BuildOptions extends ProjectOptions {
  /** Variables such as `DEFUSE_CACHE_DIR`, laid over the process's own. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

export interface BuildResult extends ResultLine {
  /** The compiler's warnings and errors. */
  readonly diagnostics: string;
}

function resultOf({ result, diagnostics }: Outcome): BuildResult {
  return { ...result, diagnostics: diagnostics.toString() };
}

function requestOf({ cwd = '.', env }: BuildOptions): Request {
  return createRequest({ cwd: resolve(cwd), env: withAbsolutePaths({ ...process.env, ...env }, process.cwd()) });
}

function warn(message: string): void {
  process.stderr.write(`defuse: warning: ${message}\n`);
}

/**
 * Builds once, and gives one result for each input, in order. A file that does not compile is a result with
 * `ok: false`. It rejects only where the options, the configuration or a plugin cannot be read.
 */
export async function build(options: BuildOptions = {}): Promise<BuildResult[]> {
  const request = requestOf(options);
  const services = new Services({ env: request.env, warn });
  try {
    const project = await resolveProject({ ...options, cwd: request.cwd }, services.scopeFor(request).inputs);
    return (await buildProject(project, request, services)).map(resultOf);
  } finally {
    await services.close();
  }
}

/** Builds on subscription and after every save, with one result for each file built. Unsubscribe to stop. */
export function watch(options: BuildOptions = {}): Observable<BuildResult> {
  return defer(() => import('@defuse/watch')).pipe(
    switchMap(({ watchProject }) => watchProject(options, requestOf(options), warn)),
    filter((event) => event.type === 'outcome'),
    map(({ outcome }) => resultOf(outcome)),
  );
}

/** Gives a `defuse.config.ts` its types. */
export function defineConfig(config: Config): Config {
  return config;
}
