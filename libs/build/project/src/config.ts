/** Reads and checks `defuse.config.{ts,js,json}`. */
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { bundleUserModule, SourceFaults, type Inputs } from '@defuse/inputs';
import { faultAt, readJson, UserError, type JsonPath } from '@defuse/sys';

export interface ConfigFile {
  readonly input: string;
  readonly output?: string;
  /** After the configuration's own. */
  readonly flags?: readonly string[];
}

export interface Link {
  readonly type: 'executable' | 'static' | 'shared';
  /** By default it lies in `outDir`, and is named after the configuration's folder. */
  readonly output?: string;
  /** They follow the objects, as `-lm` must. Those of a static library go to the links of its users. */
  readonly flags?: readonly string[];
}

/** Paths are relative to the configuration's folder, where the compiler also runs. */
export interface Config {
  /** The compiler. By default `clang`, or else the newest `clang-N` on the path. */
  readonly cc?: string;
  readonly flags?: readonly string[];
  /** As for `--passes`, or a list of its items. */
  readonly passes?: string | readonly string[];
  readonly plugins?: readonly string[];
  /** Where objects go, under their sources' relative paths. By default `build`. */
  readonly outDir?: string;
  /** A `compile_commands.json`, or the folder that holds one. */
  readonly project?: string;
  /** Paths, globs, or entries with settings of their own. */
  readonly files?: readonly (string | ConfigFile)[];
  /** What the objects are linked into. */
  readonly link?: Link;
  /** The folders of other configurations, whose libraries it links and whose `publicIncludes` it gets. */
  readonly uses?: readonly string[];
  /** Folders of headers, for its own files and those of all that use it. */
  readonly publicIncludes?: readonly string[];
}

export function findConfig(folder: string, inputs: Inputs): string | undefined {
  return ['ts', 'js', 'json']
    .map((extension) => join(folder, `defuse.config.${extension}`))
    .find((path) => inputs.kindOf(path));
}

async function evaluate(path: string, inputs: Inputs): Promise<{ value: unknown; sources: readonly string[] }> {
  try {
    const { evaluate: run, files } = await bundleUserModule(path, 'all', inputs);
    const load = createRequire(path);
    // The package need not be installed beside a configuration that only wants its types checked.
    const exports = run((name) =>
      name === 'defuse-build' ? { defineConfig: (config: Config) => config } : load(name),
    );
    return { value: await (exports['default'] ?? exports), sources: files };
  } catch (error) {
    const place = error instanceof SourceFaults ? error.faults[0].place : undefined;
    const where = place ? `${place.path}:${place.line}:${place.column}` : path;
    throw new UserError(`${where}: ${String((error as Partial<Error> | undefined)?.message ?? error).split('\n')[0]}`);
  }
}

const isJson = (path: string): boolean => /\.json$/i.test(path);

/** Only JSON tells where a value stands. */
export function faultInConfigAt(path: string, at: JsonPath, cause: string): UserError {
  return isJson(path) ? faultAt(path, at, cause) : new UserError(`${path}: ${cause}`);
}

/** `sources` are the files that it was read from. */
export async function loadConfig(
  path: string,
  inputs: Inputs,
): Promise<{ config: Config; sources: readonly string[] }> {
  if (inputs.kindOf(path) !== 'file') throw new UserError(`cannot read '${path}': no such file`);
  inputs.hashOf(path);
  const { value, sources } = isJson(path) ? { value: readJson(path), sources: [path] } : await evaluate(path, inputs);
  const fault = (await import('./config-schema')).faultInConfig(value);
  if (fault) throw faultInConfigAt(path, fault.at, fault.cause);
  const config = value as Config;
  return { config: config.cc?.includes('/') ? { ...config, cc: resolve(dirname(path), config.cc) } : config, sources };
}
