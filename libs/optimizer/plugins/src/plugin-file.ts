/** Bundles a plugin and evaluates it. Nothing is kept between loads, so loading again sees every edit. */
import { Console } from 'node:console';
import { realpathSync, statSync } from 'node:fs';
import { createRequire, isBuiltin, SourceMap } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import * as analysis from '@defuse/analysis';
import * as ir from '@defuse/ir';
import { defineExternalPass, digestOf, type ExternalPass, isExternalPass } from '@defuse/runner';
import type { BuildFailure, Message } from 'esbuild';

const packageName = 'defuse-build';

export interface PluginFile {
  /** For messages. */
  readonly shownName: string;
  readonly folder: string;
  /** Of its code and all that it imports. */
  readonly digest: string;
  readonly files: readonly string[];
  readonly passes: readonly (ir.Pass | ExternalPass)[];
  /** The message, and the place in the plugin's source. */
  describeError(error: unknown): string;
}

/** `files` are those whose edit may mend it. */
export class PluginError extends ir.UserError {
  constructor(
    message: string,
    readonly files: readonly string[],
  ) {
    super(message);
  }
}

function describeBuildMessage({ text, location }: Message, folder: string, cwd: string): string {
  if (!location) return text;
  const place = `${relative(cwd, resolve(folder, location.file))}:${location.line}:${location.column + 1}`;
  return `${place}: ${text}\n${location.lineText}\n${' '.repeat(location.column)}^`;
}

/** The file that holds the fault and, for an import that is missing, the files that would supply it. */
function filesNamedBy({ text, location }: Message, folder: string): string[] {
  if (!location) return [];
  const file = resolve(folder, location.file);
  const missing = /^Could not resolve "(\..*)"/.exec(text)?.[1];
  if (missing === undefined) return [file];
  const stem = resolve(dirname(file), missing.replace(/\.js$/, ''));
  return [file, ...['', '.ts', '.js', '.json', '/index.ts', '/index.js'].map((ending) => stem + ending)];
}

async function bundle(
  path: string,
  shownName: string,
  cwd: string,
): Promise<{ code: string; map: string; files: string[] }> {
  const folder = dirname(path);
  const { build } = await import('esbuild');
  try {
    const { outputFiles, metafile } = await build({
      entryPoints: [path],
      // Paths in the bundle are relative to this, so the digest is the same in any checkout.
      absWorkingDir: folder,
      outfile: 'plugin.js',
      bundle: true,
      write: false,
      metafile: true,
      sourcemap: 'external',
      sourcesContent: false,
      format: 'cjs',
      platform: 'node',
      target: 'node20',
      external: [packageName],
      define: {
        'import.meta.url': '__fileUrl',
        'import.meta.filename': '__filename',
        'import.meta.dirname': '__dirname',
      },
      logLevel: 'silent',
    });
    const output = (ending: string): string => outputFiles.find((file) => file.path.endsWith(ending))?.text ?? '';
    return {
      code: output('.js'),
      map: output('.js.map'),
      files: Object.keys(metafile.inputs).map((file) => resolve(folder, file)),
    };
  } catch (error) {
    const messages = (error as BuildFailure).errors;
    if (!messages) throw error;
    const named = messages.flatMap((message) => filesNamedBy(message, folder));
    const causes = messages.map((message) => describeBuildMessage(message, folder, cwd)).join('\n');
    throw new PluginError(`cannot load the plugin ${shownName}:\n${causes}`, [...new Set([path, ...named])]);
  }
}

/** A plugin gets the running copy's classes, whatever is installed beside it, or `instanceof` would fail. */
function requireFrom(path: string): (specifier: string) => unknown {
  return (specifier) => {
    if (specifier === packageName) return { ...ir, ...analysis, defineExternalPass };
    if (isBuiltin(specifier)) return createRequire(path)(specifier);
    throw new Error(
      `'${specifier}' is loaded at run time, where it cannot be part of the cache key: import it by a literal name`,
    );
  };
}

export async function loadPluginFile(file: string, cwd: string): Promise<PluginFile> {
  const named = resolve(cwd, file);
  const shownName = named.startsWith(cwd + sep) ? relative(cwd, named) : file;
  if (!statSync(named, { throwIfNoEntry: false })?.isFile())
    throw new PluginError(`cannot load the plugin ${shownName}: there is no such file`, [named]);
  const path = realpathSync(named);
  const folder = dirname(path);
  const { code, map, files } = await bundle(path, shownName, cwd);
  const digest = digestOf(code);
  const scriptName = `plugin-${digest.slice(0, 12)}.js`;

  const describeError = (error: unknown): string => {
    const { message = String(error), stack = '' } = (error ?? {}) as Partial<Error>;
    const frame = new RegExp(`${scriptName}:(\\d+):(\\d+)`).exec(stack);
    const origin = frame && new SourceMap(JSON.parse(map)).findEntry(Number(frame[1]) - 1, Number(frame[2]) - 1);
    if (!origin || !('originalSource' in origin)) return message;
    return `${message} (${relative(cwd, resolve(folder, origin.originalSource))}:${origin.originalLine + 1}:${origin.originalColumn + 1})`;
  };

  const module = { exports: {} as Record<string, unknown> };
  try {
    const scope = {
      module,
      exports: module.exports,
      require: requireFrom(path),
      __filename: path,
      __dirname: folder,
      __fileUrl: pathToFileURL(path).href,
    };
    // Standard output may be carrying IR, an object or result lines.
    const contextExtensions = [{ console: new Console(process.stderr) }];
    compileFunction(code, Object.keys(scope), { filename: scriptName, contextExtensions })(...Object.values(scope));
  } catch (error) {
    throw new PluginError(`the plugin ${shownName} threw while it was loaded: ${describeError(error)}`, files);
  }
  const exported: unknown[] = [module.exports, ...Object.values(module.exports ?? {})].flat();
  const passes = [...new Set(exported)].filter((value) => ir.isPass(value) || isExternalPass(value));
  if (passes.length === 0) {
    throw new PluginError(
      `the plugin ${shownName} exports no pass. Export what definePass or defineExternalPass returns.`,
      files,
    );
  }
  return { shownName, folder, digest, files, passes, describeError };
}
