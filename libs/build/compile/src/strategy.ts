/** Chooses between the function-level build and the real compiler, and gives the reason for the second. */
import { setTimeout as delay } from 'node:timers/promises';
import { MergeError } from '@defuse/elf';
import { JobFailure, isElf, SUPPORTED_LLVM, targetObstacle } from '@defuse/workers';
import { Unsplittable } from '@defuse/units';
import { runOnSource, type Compilation } from './compilation';
import type { Built } from './function-level';
import type { Inputs } from './inputs';
import { HEAVY, weightOf } from './source-scan';
import { compileWhole } from './whole-file';

/**
 * Under `auto`, a file is split if it and its headers hold this many branch and loop statements, or an IR file
 * this many bytes. Below that, clang takes about a second, and starting workers would cost more than it saves.
 */
const WORTH_SPLITTING = { weight: HEAVY, bytes: 300_000 };
const SMALL = 'the file is small';
/** A compile that was taken for small is looked at again after this long. */
const SECOND_LOOK_MS = 600;

const LANGUAGES = new Set(['c', 'c++', 'cpp-output', 'c++-cpp-output', 'ir']);

/** What rules splitting out before any work is done. Where the user can mend it, `advice` says how. */
function obstacleOf({
  invocation,
  toolchain,
  context,
  pipeline,
}: Compilation): { reason: string; advice?: string } | undefined {
  const { split } = context.settings;
  const triple = invocation.value('-triple') ?? '';
  const { major } = toolchain;
  if (split === 'never') return { reason: 'DEFUSE_SPLIT is never' };
  if (invocation.action !== '-emit-obj') return { reason: 'the output is no object' };
  if (!LANGUAGES.has(invocation.language)) return { reason: `the language is ${invocation.language}` };
  if (invocation.has('-split-dwarf-file')) return { reason: 'its debug information is split into a file of its own' };
  // A unit holds neither the source's names nor its lines.
  const reader = pipeline.stages.find(
    ({ step }) => step?.pass.readsNames || (step?.pass.readsDebugInfo && invocation.hasDebugInfo),
  );
  if (reader)
    return { reason: `the pass ${reader.name} reads ${reader.step?.pass.readsNames ? 'names' : 'debug information'}` };
  if (!isElf(triple))
    return { reason: 'the target does not use ELF', advice: 'use clang 14 to 22 for an ELF target, as on Linux' };
  if (major < SUPPORTED_LLVM.oldest || major > SUPPORTED_LLVM.newest) {
    return {
      reason: `clang ${major} is not supported`,
      advice: 'install clang 14 to 22 (on Debian: apt install clang-19 llvm-19)',
    };
  }
  if (!toolchain.library) return { reason: 'no libLLVM was found', advice: libraryAdvice(major) };
  const reason = targetObstacle(invocation);
  if (reason) return { reason };
  for (const { name, value, meaning } of invocation.options) {
    if (meaning.kind === 'whole-module') return { reason: meaning.reason };
    if (meaning.kind === 'unknown')
      return { reason: `unknown option ${name === '-mllvm' ? `-mllvm ${value}` : name.replace(/=.*/, '')}` };
  }
  const isChosen = split === 'always' || pipeline.stages.length > 0;
  return !isChosen && invocation.level === '0' ? { reason: 'unoptimised code compiles faster whole' } : undefined;
}

function libraryAdvice(major: number): string {
  return `install the shared libLLVM ${major} (on Debian: apt install llvm-${major}), or name it in DEFUSE_LIBLLVM`;
}

function isHeavy({ files }: Inputs): boolean {
  return files.reduce((sum, { weight }) => sum + weight, 0) >= WORTH_SPLITTING.weight;
}

/** Compiles whole what looks small. Undefined if its headers show that it is not. */
async function compileIfSmall(compilation: Compilation): Promise<Built | undefined> {
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, ...(compilation.signal ? [compilation.signal] : [])]);
  const whole = compileWhole({ ...compilation, signal }, SMALL);
  const secondLook = async (): Promise<Built | undefined> => {
    await delay(SECOND_LOOK_MS, undefined, { signal });
    const quiet = compilation.invocation.without(({ name }) => name === '-dependency-file');
    const preprocessed = await runOnSource({ ...compilation, invocation: quiet, signal }, '-Eonly').catch(
      () => undefined,
    );
    return preprocessed && isHeavy(preprocessed.inputs) ? undefined : whole;
  };
  try {
    const built = await Promise.race([whole, secondLook()]);
    return built && !isHeavy(built.inputs) ? built : undefined;
  } finally {
    ended.abort();
  }
}

/** The reason to compile whole that an error stands for, if it stands for one. */
async function reasonOf(error: unknown, { context, toolchain, invocation }: Compilation): Promise<string | undefined> {
  if (error instanceof Unsplittable) return error.message;
  if (error instanceof MergeError) return `the parts could not be merged: ${error.message}`;
  if (!(error instanceof JobFailure)) return undefined;
  const { kind, subject, message } = error;
  // The real compiler gives these with their file and line.
  if (kind === 'diagnostic') return 'the back end has diagnostics';
  if (kind === 'rejected') return `LLVM rejected the unit of ${subject}: ${message}`;
  if (kind === 'unavailable') {
    await context.warnOnce(
      `libLLVM cannot be used (${message}), so files are compiled whole; ${libraryAdvice(toolchain.major)}`,
    );
    return 'libLLVM cannot be used';
  }
  const reason = `a worker ${kind === 'hang' ? 'hung' : 'crashed'} on ${subject} (${message})`;
  context.warn(`${invocation.input}: ${reason}; compiling the file whole`);
  return reason;
}

/** The choice rests on the input alone. What the last build read only decides which way is tried first. */
export async function compileByStrategy(compilation: Compilation): Promise<Built> {
  const { context, invocation, pipeline, tracker, state, stdin } = compilation;
  const obstacle = obstacleOf(compilation);
  if (obstacle?.advice)
    await context.warnOnce(
      `${obstacle.reason}, so files are compiled whole; to rebuild only what changed, ${obstacle.advice}`,
    );
  if (obstacle) return compileWhole(compilation, obstacle.reason);

  let accepts: (inputs: Inputs) => boolean = () => true;
  if (context.settings.split === 'auto' && pipeline.stages.length === 0) {
    if (stdin) return compileWhole(compilation, 'the source is standard input');
    if (invocation.language === 'ir') {
      if ((tracker.mainContent?.length ?? 0) < WORTH_SPLITTING.bytes) return compileWhole(compilation, SMALL);
    } else {
      accepts = isHeavy;
      const looksHeavy = state.inputs
        ? isHeavy(state.inputs)
        : invocation.language === 'c++' || weightOf(tracker.mainText) >= WORTH_SPLITTING.weight;
      const built = looksHeavy ? undefined : await compileIfSmall(compilation);
      if (built) return built;
    }
  }
  let reason: string | undefined = SMALL;
  try {
    const { buildFunctions } = await import('./function-level');
    const built = await buildFunctions(compilation, accepts);
    if (built) return built;
  } catch (error) {
    reason = await reasonOf(error, compilation);
    if (reason === undefined) throw error;
  }
  return compileWhole(compilation, reason);
}
