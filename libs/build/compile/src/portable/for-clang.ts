/** The portable record of one `clang -cc1`. */
import { basename, dirname } from 'node:path';
import { ignoreCompileError, type Clang, type Invocation, type Toolchain, type Transcript } from '@defuse/driver';
import type { Pipeline } from '@defuse/plugins';
import type { BuildStore } from '@defuse/store';
import { identityOfPasses } from '../passes';
import { isPresentation, presentationOf } from '../product';
import { readSettings } from '../settings';
import type { Recipe } from './key';
import { PortableRecord } from './record';

/** Their whole effect shows in the preprocessor's output, in the dependency file, or in the rest of the recipe. */
const FINDS_OR_NAMES_FILES =
  /^-(?:[IDU].*|i(?:quote|system|dirafter|sysroot|nclude|macros)|(?:internal|internal-externc|c|cxx)-isystem|resource-dir|M[PV]|sys-header-deps|dumpdir|f(?:debug|coverage)-compilation-dir=.*|f(?:debug|coverage|macro)-prefix-map=.*)$/;

/** What of one command of clang's driver lies beyond its identity. */
export function recipeOf(invocation: Invocation, cwd: string): Omit<Recipe, 'identity' | 'spent'> {
  const mapsCoverage = invocation.has('-fcoverage-mapping');
  const isPlain =
    invocation.action === '-emit-obj' &&
    !invocation.has('-fopenmp') &&
    !invocation.isSanitized &&
    invocation.obstacle === undefined;
  const folder = invocation.value('-fdebug-compilation-dir') ?? cwd;
  return {
    cwd,
    language: invocation.language,
    debug: invocation.hasDebugInfo ? { folder, maps: invocation.values('-fdebug-prefix-map') } : undefined,
    macroMaps: invocation.values('-fmacro-prefix-map'),
    isPlain,
    // DWARF 5 holds each file's checksum, and a coverage map its comments.
    mindsLayout: invocation.hasDebugInfo || mapsCoverage ? 'all' : 'none',
    recordsMacros: mapsCoverage || invocation.has('-debug-info-macro'),
  };
}

/** These are compressed or hashed in the object, where a path cannot be seen. */
export function hiddenPathsOf(invocation: Invocation, cwd: string): string[] {
  if (!invocation.has('-fcoverage-mapping')) return [];
  return [invocation.value('-fcoverage-compilation-dir') ?? cwd, ...invocation.values('-fcoverage-prefix-map')];
}

export function foldersOfCompiler(program: string): string[] {
  return ['/usr', '/lib', '/etc', dirname(dirname(program))];
}

/** Undefined where the preprocessor fails, or cannot stand for the input. */
export async function preprocess(
  clang: Clang,
  toolchain: Toolchain,
  pipeline: Pipeline,
  store: BuildStore,
): Promise<(Pick<Transcript, 'sources' | 'dependencies'> & { record?: PortableRecord }) | undefined> {
  const { invocation, cwd, scope } = clang;
  const isKnown = !invocation.hasUnknownOption && !invocation.has('-include-pch');
  if (clang.stdin || !isKnown || !['c', 'c++'].includes(invocation.language)) return undefined;
  const run = await clang.runOnSource('-E', ['-dD']).catch(ignoreCompileError);
  if (!run) return undefined;
  const { split, frontEnd } = readSettings(scope.inputs.env);
  const flags = invocation.flags((option) => !FINDS_OR_NAMES_FILES.test(option.name) && !isPresentation(option));
  const compiler = [
    toolchain.identity,
    split,
    frontEnd,
    invocation.action,
    invocation.language,
    basename(invocation.input),
  ];
  const identity = [compiler, identityOfPasses(pipeline), flags, hiddenPathsOf(invocation, cwd)];
  const surroundings = {
    output: invocation.output,
    presentation: presentationOf(invocation),
    macros: invocation.flags(({ name }) => /^-[DU]/.test(name)),
    compilerFolders: foldersOfCompiler(toolchain.program),
    isSilent: async () =>
      (await clang.runOnSource('-fsyntax-only').catch(ignoreCompileError))?.diagnostics.length === 0,
  };
  const record = await PortableRecord.of(
    run,
    { ...recipeOf(invocation, cwd), identity, spent: [] },
    surroundings,
    scope.inputs,
    store,
  );
  return { record, sources: run.sources, dependencies: run.dependencies };
}
