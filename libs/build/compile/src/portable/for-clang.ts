/** The portable record of one `clang -cc1`. */
import { basename, dirname } from 'node:path';
import { ignoreCompileError, type Clang, type Invocation, type Toolchain, type Transcript } from '@defuse/driver';
import { keyOf } from '@defuse/graph';
import type { Pipeline } from '@defuse/plugins';
import { CODE_IDENTITY } from '@defuse/sys';
import { identityOfPasses } from '../passes';
import { isPresentation, presentationOf } from '../product';
import type { Services } from '../services';
import { readSettings } from '../settings';
import type { Recipe } from './key';
import { Manifest } from './manifest';
import { PortableRecord, type PortableOutputs, type Surroundings } from './record';

/** Their whole effect shows in the preprocessor's output, in the dependency file, or in the rest of the recipe. */
const FINDS_OR_NAMES_FILES =
  /^-(?:[IDU].*|i(?:quote|system|dirafter|sysroot|nclude|macros)|(?:internal|internal-externc|c|cxx)-isystem|resource-dir|M[PV]|sys-header-deps|dumpdir|f(?:debug|coverage)-compilation-dir=.*|f(?:debug|coverage|macro)-prefix-map=.*)$/;

/** The preprocessor ignores them, and the recipe has them where they reach an output. */
const NAMES_THE_FOLDER = /^-(?:dumpdir|f(?:debug|coverage)-compilation-dir=.*)$/;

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

function fullRecipeOf({ invocation, cwd, scope }: Clang, toolchain: Toolchain, pipeline: Pipeline): Recipe {
  const { split, frontEnd } = readSettings(scope.inputs.env);
  const flags = invocation.flags((option) => !FINDS_OR_NAMES_FILES.test(option.name) && !isPresentation(option));
  const { action, language, input } = invocation;
  const compiler = [toolchain.identity, split, frontEnd, action, language, basename(input)];
  const identity = [compiler, identityOfPasses(pipeline), flags, hiddenPathsOf(invocation, cwd)];
  return { ...recipeOf(invocation, cwd), identity, spent: [] };
}

function surroundingsOf(clang: Clang, toolchain: Toolchain): Surroundings {
  const { invocation } = clang;
  return {
    output: invocation.output,
    presentation: presentationOf(invocation),
    macros: invocation.flags(({ name }) => /^-[DU]/.test(name)),
    compilerFolders: foldersOfCompiler(toolchain.program),
    isSilent: async () =>
      (await clang.runOnSource('-fsyntax-only').catch(ignoreCompileError))?.diagnostics.length === 0,
  };
}

function manifestNameOf({ invocation, scope, sourcePath }: Clang, { cwd: _, ...recipe }: Recipe): string {
  const flags = invocation.flags((option) => !NAMES_THE_FOLDER.test(option.name) && !isPresentation(option));
  const given = [recipe, flags, invocation.input, scope.inputs.hashOf(sourcePath)];
  return keyOf('manifest', CODE_IDENTITY, JSON.stringify(given));
}

export interface PortableCompile extends Partial<Pick<Transcript, 'sources' | 'dependencies'>> {
  /** What an earlier compile made, here or on another machine. */
  readonly found?: PortableOutputs;
  /** Takes what this one makes. */
  readonly record?: PortableRecord;
}

/** Empty where the preprocessor fails, or cannot stand for the input. */
export async function findPortable(
  clang: Clang,
  toolchain: Toolchain,
  pipeline: Pipeline,
  { store, background }: Pick<Services, 'store' | 'background'>,
): Promise<PortableCompile> {
  const { invocation, cwd, scope } = clang;
  const isKnown = !invocation.hasUnknownOption && !invocation.has('-include-pch');
  if (clang.stdin || !isKnown || !['c', 'c++'].includes(invocation.language)) return {};
  const [recipe, surroundings] = [fullRecipeOf(clang, toolchain, pipeline), surroundingsOf(clang, toolchain)];
  const shared = await store.shared();
  const manifest = shared && (await Manifest.fetch(shared, manifestNameOf(clang, recipe), cwd));
  const known = manifest?.find(scope);
  const listed =
    known && (await new PortableRecord(known.key, known.reads, recipe, surroundings, store, shared).find());
  if (known && listed) {
    scope.inputs.include(known.reads);
    const { dependencies } = known;
    return {
      found: listed,
      dependencies: dependencies === undefined ? undefined : Buffer.from(dependencies, 'latin1'),
    };
  }

  const run = await clang.runOnSource('-E', ['-dD']).catch(ignoreCompileError);
  if (!run) return {};
  const { sources, dependencies, reads } = run;
  const record = await PortableRecord.of(run, recipe, surroundings, scope.inputs, store);
  if (record && manifest && !known)
    background.defer(() => manifest.add({ key: record.key, dependencies: dependencies?.toString('latin1') }, reads));
  const isAsked = known?.key.key === record?.key.key;
  return { found: isAsked ? undefined : await record?.find(), record, sources, dependencies };
}
