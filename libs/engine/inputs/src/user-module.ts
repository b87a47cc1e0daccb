/** Loads a configuration or a plugin, in TypeScript or JavaScript. Nothing is kept, so loading again sees every edit. */
import { Console } from 'node:console';
import { hash } from 'node:crypto';
import { SourceMap } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import type { BuildFailure, Message, Plugin } from 'esbuild';
import type { Inputs } from './inputs';

export interface SourcePlace {
  readonly path: string;
  readonly line: number;
  readonly column: number;
  readonly lineText?: string;
}

/** The source could not be bundled. */
export class SourceFaults extends Error {
  constructor(readonly faults: readonly { readonly text: string; readonly place?: SourcePlace }[]) {
    super(faults[0].text);
  }
}

export interface UserModule {
  /** Of its code and all that it imports. It is the same in any checkout. */
  readonly digest: string;
  readonly files: readonly string[];
  /** Runs it and returns its exports. `require` serves what was not bundled. */
  evaluate(require: (specifier: string) => unknown): Record<string, unknown>;
  /** Where in its source an error was thrown. */
  placeOf(error: unknown): SourcePlace | undefined;
}

const ENDINGS = ['', '.ts', '.js', '.json', '/index.ts', '/index.js'];

/** Notes each file before esbuild reads it, and each file whose coming would change what an import finds. */
function recordingIn(inputs: Inputs): Plugin {
  return {
    name: 'inputs',
    setup(build) {
      build.onLoad({ filter: /./ }, ({ path }) => void inputs.hashOf(path));
      build.onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
        for (const ending of ENDINGS) inputs.kindOf(resolve(resolveDir, path.replace(/\.js$/, '')) + ending);
        return undefined;
      });
    },
  };
}

/** `external` are the packages that are left to `require`: those named, or all. Throws `SourceFaults`. */
export async function bundleUserModule(
  path: string,
  external: readonly string[] | 'all',
  inputs: Inputs,
): Promise<UserModule> {
  const folder = dirname(path);
  const { build } = await import('esbuild');
  const faultOf = ({ text, location }: Message): SourceFaults['faults'][number] => ({
    text,
    place: location ? { ...location, path: resolve(folder, location.file), column: location.column + 1 } : undefined,
  });
  const { outputFiles, metafile } = await build({
    entryPoints: [path],
    absWorkingDir: folder,
    outfile: 'bundle.js',
    bundle: true,
    write: false,
    metafile: true,
    sourcemap: 'external',
    sourcesContent: false,
    format: 'cjs',
    platform: 'node',
    target: 'node20',
    ...(external === 'all' ? { packages: 'external' } : { external: [...external] }),
    define: {
      'import.meta.url': '__fileUrl',
      'import.meta.filename': '__filename',
      'import.meta.dirname': '__dirname',
    },
    plugins: [recordingIn(inputs)],
    logLevel: 'silent',
  }).catch((error: BuildFailure) => {
    throw error.errors ? new SourceFaults(error.errors.map(faultOf)) : error;
  });
  const [code, map] = ['.js', '.js.map'].map(
    (ending) => outputFiles.find((file) => file.path.endsWith(ending))?.text ?? '',
  );
  const digest = hash('sha256', code);
  const filename = `user-${digest.slice(0, 12)}.js`;
  return {
    digest,
    files: Object.keys(metafile.inputs).map((file) => resolve(folder, file)),
    evaluate(require) {
      const module = { exports: {} };
      const scope = {
        module,
        exports: module.exports,
        require,
        __filename: path,
        __dirname: folder,
        __fileUrl: pathToFileURL(path).href,
      };
      // Standard output may be carrying IR, an object or result lines.
      // eslint-disable-next-line no-restricted-properties -- users' code is given the process, as it is in any tool
      const contextExtensions = [{ console: new Console(process.stderr) }];
      compileFunction(code, Object.keys(scope), { filename, contextExtensions })(...Object.values(scope));
      return module.exports;
    },
    placeOf(error) {
      const frame = new RegExp(`${filename}:(\\d+):(\\d+)`).exec((error as Partial<Error> | undefined)?.stack ?? '');
      const origin = frame && new SourceMap(JSON.parse(map)).findEntry(Number(frame[1]) - 1, Number(frame[2]) - 1);
      if (!origin || !('originalSource' in origin)) return undefined;
      return {
        path: resolve(folder, origin.originalSource),
        line: origin.originalLine + 1,
        column: origin.originalColumn + 1,
      };
    },
  };
}
