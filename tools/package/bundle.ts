/** Bundles the package into `dist`, or into the folder after `--out`. With `--types`, also its declarations. */
import { createHash } from 'node:crypto';
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { build, transform } from 'esbuild';
import { bytecodePath, compileChunk } from '../../apps/cli/src/bytecode';
import { directImports } from './direct-imports';

const root = resolve(__dirname, '../..');
const { values } = parseArgs({ options: { out: { type: 'string' }, types: { type: 'boolean' } } });
const out = resolve(values.out ?? join(root, 'dist'));

/** These share chunks, so that a plugin and the command that loads it see the same classes. */
const ENTRIES = {
  cli: 'apps/cli/src/main.ts',
  lane: 'apps/cli/src/lane.ts',
  index: 'libs/api/src/index.ts',
  nx: 'libs/nx/src/index.ts',
};

const PLAIN_EXPORTS = "module.exports = Object.defineProperty({ ...module.exports }, '__esModule', { value: true });\n";

function filesBelow(top: string, pattern: RegExp): string[] {
  const files = readdirSync(join(root, top), { recursive: true, encoding: 'utf8' });
  return files.flatMap((file) => (pattern.test(file) ? `${top}/${file}` : [])).sort();
}

/** Any change to the code changes every key. */
function codeIdentity(): string {
  const hash = createHash('sha256');
  const files = ['libs', 'apps/cli'].flatMap((top) => filesBelow(top, /(?:^|\/)(?:src\/.*\.ts|native\/.*)$/));
  for (const file of files)
    hash.update(`${file}\0${readFileSync(join(root, file), 'utf8').replaceAll('\r\n', '\n')}\0`);
  return hash.digest('hex').slice(0, 16);
}

/**
 * The executable is a shell script and a Node program at once. Starting Node takes several times as long as a hit, so
 * the shell runs the server's client where that has been built. It starts no other process on the way.
 */
function shellLines(identity: string): string {
  const steps = [
    'while read -r DEFUSE_1 DEFUSE_2 DEFUSE_3 && [ "$DEFUSE_1" != Uid: ]; do :; done 2>/dev/null </proc/self/status',
    'DEFUSE_1=${XDG_RUNTIME_DIR:-/tmp}/defuse-$DEFUSE_2',
    `DEFUSE_2=$DEFUSE_1/client-${identity}`,
    '[ -O "$DEFUSE_1" ] && [ ! -L "$DEFUSE_1" ] && [ -O "$DEFUSE_2" ] && [ -x "$DEFUSE_2" ] && exec "$DEFUSE_2" "$0" "$@"',
    'exec node "$0" "$@"',
  ];
  return `#!/bin/sh\n':' //; ${steps.join('; ')}`;
}

async function bundle(): Promise<void> {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')) as { version: string };
  const identity = codeIdentity();
  const common = {
    absWorkingDir: root,
    bundle: true,
    packages: 'external',
    platform: 'node',
    target: 'node20',
    outdir: out,
    logLevel: 'warning',
    define: { DEFUSE_BUNDLE: JSON.stringify({ version, code: identity }) },
  } as const;
  // esbuild splits only ES modules, and Node starts CommonJS faster, so the chunks are converted afterwards.
  const { outputFiles } = await build({
    ...common,
    entryPoints: ENTRIES,
    format: 'esm',
    splitting: true,
    plugins: [directImports(root)],
    write: false,
  });
  rmSync(out, { recursive: true, force: true });
  mkdirSync(out, { recursive: true });
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: 'cjs',
      platform: 'node',
      target: 'node20',
      supported: { 'dynamic-import': false },
    });
    // Exports come out as getters, which hot loops in other chunks would call. No library exports a variable that changes.
    writeFileSync(path, `${code}${PLAIN_EXPORTS}`);
  }
  cpSync(join(root, 'libs/nx/manifests'), join(out, 'nx-manifests'), { recursive: true });
  for (const file of filesBelow('libs', /\/native\/\w+\.c$/))
    cpSync(join(root, file), join(out, 'native', basename(file)));
  writeBytecode(outputFiles.map(({ path }) => basename(path)));
  const banner = { js: shellLines(identity) };
  await build({ ...common, entryPoints: { defuse: 'apps/cli/src/boot.ts' }, format: 'cjs', banner });
  chmodSync(join(out, 'defuse.js'), 0o755);
  await build({ ...common, entryPoints: { worker: 'libs/backend/workers/src/worker/main.ts' }, format: 'cjs' });
  await build({ ...common, entryPoints: { 'proof-thread': 'libs/optimizer/prover/src/thread.ts' }, format: 'cjs' });
  await bundlePage();
  if (values.types) await writeDeclarations();
}

/** Every function is compiled, and not only those that loading a chunk calls. */
function writeBytecode(chunks: readonly string[]): void {
  setFlagsFromString('--no-lazy');
  const scripts = chunks.map((chunk) => compileChunk(join(out, chunk)));
  // The bytecode records the flags as they are when it is written.
  setFlagsFromString('--lazy');
  mkdirSync(dirname(bytecodePath(out, chunks[0])), { recursive: true });
  scripts.forEach((script, index) => writeFileSync(bytecodePath(out, chunks[index]), script.createCachedData()));
}

/** The report's script and style, which `defuse report` puts into the page. */
async function bundlePage(): Promise<void> {
  const entryPoints = ['main.ts', 'style.css'].map((file) => ({ in: `apps/report/src/${file}`, out: 'report-page' }));
  await build({
    absWorkingDir: root,
    entryPoints,
    bundle: true,
    minify: true,
    format: 'iife',
    target: 'es2022',
    outdir: out,
    logLevel: 'warning',
  });
}

async function writeDeclarations(): Promise<void> {
  const { generateDtsBundle } = await import('dts-bundle-generator');
  const entry = { filePath: join(root, ENTRIES.index), output: { noBanner: true, exportReferencedTypes: false } };
  writeFileSync(
    join(out, 'index.d.ts'),
    generateDtsBundle([entry], { preferredConfigPath: join(root, 'tsconfig.json') })[0],
  );
}

void bundle().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
