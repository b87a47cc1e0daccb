/** Reads and checks `defuse.config.{ts,js,json}`. */
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { statOf } from '@defuse/llvm';
import { readJson } from './json-file';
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
const TEXTS: Check = ['a list of strings', (value) => Array.isArray(value) && value.every((item) => typeof item === 'string')];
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

function checkObject(value: unknown, keys: Record<string, Check>, where: string): void {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw new UserError(`${where}: expected an object`);
  for (const [key, item] of Object.entries(value)) {
    if (!Object.hasOwn(keys, key)) throw new UserError(`${where}: unknown key '${key}'${suggestion(key, Object.keys(keys))}`);
    if (item !== undefined && !keys[key][1](item)) throw new UserError(`${where}: '${key}' must be ${keys[key][0]}`);
  }
}

export function findConfig(folder: string): string | undefined {
  return ['ts', 'js', 'json'].map((extension) => join(folder, `defuse.config.${extension}`)).find((path) => statOf(path));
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
      define: { 'import.meta.dirname': JSON.stringify(folder), 'import.meta.filename': JSON.stringify(path) },
    });
    const module: { exports: { default?: unknown } } = { exports: {} };
    const load = createRequire(path);
    // The package need not be installed beside a configuration that only wants its types checked.
    const require = (name: string): unknown => (name === 'defuse-build' ? { defineConfig: (config: Config) => config } : load(name));
    new Function('module', 'exports', 'require', '__dirname', '__filename', outputFiles[0].text)(module, module.exports, require, folder, path);
    return { value: await (module.exports.default ?? module.exports), sources: Object.keys(metafile.inputs).map((input) => resolve(folder, input)) };
  } catch (error) {
    const [first] = (error as { errors?: { text: string; location?: { file: string; line: number; column: number } }[] }).errors ?? [];
    const where = first?.location ? `${resolve(folder, first.location.file)}:${first.location.line}:${first.location.column + 1}` : path;
    throw new UserError(`${where}: ${first?.text ?? (error instanceof Error ? error.message.split('\n')[0] : String(error))}`);
  }
}

/** `sources` are the files that it was read from. */
export async function loadConfig(path: string): Promise<{ config: Config; sources: readonly string[] }> {
  const { value, sources } = path.endsWith('.json') ? { value: await readJson(path), sources: [path] } : await evaluate(path);
  checkObject(value, CONFIG_KEYS, path);
  const config = value as Config;
  config.files?.forEach((file, index) => {
    if (typeof file === 'string') return;
    checkObject(file, FILE_KEYS, `${path}: files[${index}]`);
    if (file.input === undefined) throw new UserError(`${path}: files[${index}]: 'input' is missing`);
  });
  return { config, sources };
}
