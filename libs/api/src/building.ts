import { defer, filter, map, switchMap, type Observable } from 'rxjs';
import { BuildContext, buildProject, resolveProject } from '@defuse/compile';
import type {
  BuildOptions as ProjectOptions,
  BuildResult as ResultLine,
  Config,
  ConfigFile,
  Outcome,
} from '@defuse/compile';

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

/**
 * Builds once, and gives one result for each input, in order. A file that does not compile is a result with
 * `ok: false`. It rejects only where the options, the configuration or a plugin cannot be read.
 */
export async function build(options: BuildOptions = {}): Promise<BuildResult[]> {
  const context = new BuildContext({ env: { ...process.env, ...options.env } });
  try {
    return (await buildProject(await resolveProject(options), context)).map(resultOf);
  } finally {
    await context.close();
  }
}

/** Builds on subscription and after every save, with one result for each file built. Unsubscribe to stop. */
export function watch(options: BuildOptions = {}): Observable<BuildResult> {
  return defer(() => import('@defuse/watch')).pipe(
    switchMap(({ watchProject }) => watchProject(options, { env: { ...process.env, ...options.env } })),
    filter((event) => event.type === 'outcome'),
    map(({ outcome }) => resultOf(outcome)),
  );
}

/** Gives a `defuse.config.ts` its types. */
export function defineConfig(config: Config): Config {
  return config;
}
