/** Reads and checks `defuse.config.{ts,js,json}`. */
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { statOf } from '@defuse/sys';
import { faultAt, readJson, type JsonPath } from './json-file';
import { UserError } from './result';
import { suggestion } from './suggest';

export interface ConfigFile {
  readonly input: string;
  readonly output?: string;
  /** After the configuration's own. */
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
}

type Check = readonly [expected: string, holds: (value: unknown) => boolean];

const TEXT: Check = ['a string', (value) => typeof value === 'string' && value !== ''];
const TEXTS: Check = [
  'a list of strings',
  (value) => Array.isArray(value) && value.every((item) => typeof item === 'string'),
];
const CONFIG_KEYS: Record<keyof Config | '$schema', Check> = {
  $schema: TEXT,
  cc: TEXT,
  flags: TEXTS,
  passes: ['a string or a list of strings', (value) => typeof value === 'string' || TEXTS[1](value)],
  plugins: TEXTS,
  outDir: TEXT,
  project: TEXT,
  files: ['a list', Array.isArray],
};
const FILE_KEYS: Record<keyof ConfigFile, Check> = { input: TEXT, output: TEXT, flags: TEXTS };

type Fault = readonly [at: JsonPath, cause: string];

function faultOfObject(value: unknown, keys: Record<string, Check>, at: JsonPath): Fault | undefined {
  const prefix = at.length === 0 ? '' : `files[${at[1]}]: `;
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    return [at, `${prefix}expected ${prefix && 'a path or '}an object`];
  for (const [key, item] of Object.entries(value)) {
    if (!Object.hasOwn(keys, key))
      return [[...at, key], `${prefix}unknown key '${key}'${suggestion(key, Object.keys(keys))}`];
    if (item !== undefined && !keys[key][1](item)) return [[...at, key], `${prefix}'${key}' must be ${keys[key][0]}`];
  }
  return undefined;
}

function faultOfFile(file: string | ConfigFile, index: number): Fault | undefined {
  const at = ['files', index];
  if (typeof file === 'string') return file === '' ? [at, `files[${index}] is empty`] : undefined;
  return (
    faultOfObject(file, FILE_KEYS, at) ??
    (file.input === undefined ? [at, `files[${index}]: 'input' is missing`] : undefined)
  );
}

export function findConfig(folder: string): string | undefined {
  return ['ts', 'js', 'json']
    .map((extension) => join(folder, `defuse.config.${extension}`))
    .find((path) => statOf(path));
}

async function evaluate(path: string): Promise<{ value: unknown; sources: string[] }> {
  const { build } = await import('esbuild');
  const folder = dirname(path);
  try {
    const { outputFiles, metafile } = await build({
      entryPoints: [path],
      absWorkingDir: folder,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'cjs',
      write: false,
      metafile: true,
      logLevel: 'silent',
      define: {
        'import.meta.dirname': JSON.stringify(folder),
        'import.meta.filename': JSON.stringify(path),
        'import.meta.url': JSON.stringify(pathToFileURL(path)),
      },
    });
    const module: { exports: { default?: unknown } } = { exports: {} };
    const load = createRequire(path);
    // The package need not be installed beside a configuration that only wants its types checked.
    const require = (name: string): unknown =>
      name === 'defuse-build' ? { defineConfig: (config: Config) => config } : load(name);
    new Function('module', 'exports', 'require', '__dirname', '__filename', outputFiles[0].text)(
      module,
      module.exports,
      require,
      folder,
      path,
    );
    return {
      value: await (module.exports.default ?? module.exports),
      sources: Object.keys(metafile.inputs).map((input) => resolve(folder, input)),
    };
  } catch (error) {
    const [first] =
      (error as { errors?: { text: string; location?: { file: string; line: number; column: number } }[] }).errors ??
      [];
    const where = first?.location
      ? `${resolve(folder, first.location.file)}:${first.location.line}:${first.location.column + 1}`
      : path;
    throw new UserError(
      `${where}: ${first?.text ?? (error instanceof Error ? error.message.split('\n')[0] : String(error))}`,
    );
  }
}

/** `sources` are the files that it was read from. */
export async function loadConfig(path: string): Promise<{ config: Config; sources: readonly string[] }> {
  if (!statOf(path)?.isFile()) throw new UserError(`cannot read '${path}': no such file`);
  const isJson = /\.json$/i.test(path);
  const { value, sources } = isJson ? { value: await readJson(path), sources: [path] } : await evaluate(path);
  const config = value as Config;
  const fault = faultOfObject(value, CONFIG_KEYS, []) ?? config.files?.map(faultOfFile).find(Boolean);
  if (fault) throw isJson ? await faultAt(path, ...fault) : new UserError(`${path}: ${fault[1]}`);
  return { config: config.cc?.includes('/') ? { ...config, cc: resolve(dirname(path), config.cc) } : config, sources };
}
