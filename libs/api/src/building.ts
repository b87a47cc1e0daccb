import { resolve } from 'node:path';
import { defer, filter, map, switchMap, tap, type Observable } from 'rxjs';
import {
  createRequest,
  Services,
  withAbsolutePaths,
  type BuildResult as ResultLine,
  type Outcome,
  type Request,
} from '@defuse/compile';
import {
  buildAndLink,
  resolveProject,
  type BuildOptions as ProjectOptions,
  type Config,
  type ConfigFile,
  type Link,
  type LinkResult,
} from '@defuse/project';

export type { Config, ConfigFile, Link, LinkResult };

export interface BuildOptions extends ProjectOptions {
  /** Variables such as `DEFUSE_CACHE_DIR`, laid over the process's own. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Is told of each link of a configuration. */
  readonly onLink?: (result: LinkResult) => void;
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

function describeFailure({ output, diagnostics }: LinkResult): string {
  return `cannot link '${output}':\n${diagnostics.trimEnd()}`;
}

function warn(message: string): void {
  process.stderr.write(`defuse: warning: ${message}\n`);
}

/**
 * Builds once, and gives one result for each input, in order. A file that does not compile is a result with
 * `ok: false`. It rejects only where the options, the configuration or a plugin cannot be read, or a link fails.
 */
export async function build(options: BuildOptions = {}): Promise<BuildResult[]> {
  const request = requestOf(options);
  const services = new Services({ env: request.env, warn });
  try {
    const project = await resolveProject({ ...options, cwd: request.cwd }, services.scopeFor(request).inputs);
    const { outcomes, links } = await buildAndLink(project, request, services, { onLink: options.onLink });
    const failed = links.find(({ ok }) => !ok);
    if (failed) throw new Error(describeFailure(failed));
    return outcomes.map(resultOf);
  } finally {
    await services.close();
  }
}

/** Builds on subscription and after every save, with one result for each file built. Unsubscribe to stop. */
export function watch(options: BuildOptions = {}): Observable<BuildResult> {
  const { onLink = (result) => result.ok || warn(describeFailure(result)) } = options;
  return defer(() => import('@defuse/watch')).pipe(
    switchMap(({ watchProject }) => watchProject(options, requestOf(options), warn)),
    tap((event) => {
      if (event.type === 'link') onLink(event.result);
      if (event.type === 'configure' && !event.result.ok)
        warn(`${event.result.tool} failed:\n${event.result.diagnostics.trimEnd()}`);
    }),
    filter((event) => event.type === 'outcome'),
    map(({ outcome }) => resultOf(outcome)),
  );
}

/** Gives a `defuse.config.ts` its types. */
export function defineConfig(config: Config): Config {
  return config;
}
