/** Whether a file is built function by function. The choice comes before any work, and but for `edited` rests on the input alone. */
import { ignoreCompileError, type Clang, type Toolchain } from '@defuse/driver';
import { keyOf, plainHint, type Hint } from '@defuse/graph';
import type { Inputs } from '@defuse/inputs';
import type { Pipeline } from '@defuse/plugins';
import { statOf } from '@defuse/sys';
import { Unsplittable } from '@defuse/units';
import { isElf, sanitizerObstacle, SUPPORTED_LLVM, targetObstacle } from '@defuse/workers';
import { LRUCache } from 'lru-cache';
import { libraryAdvice, type Fallback } from './fallback';
import { readSettings, type Split } from './settings';

export interface SplitDecision {
  /** Absent where the file is split. */
  readonly fallback?: Fallback;
  /** Is shown what the front end really included, and throws `Unsplittable` if the decision rested on other files. */
  confirm?(sources: readonly string[]): void;
}

/**
 * Under `auto`, a file is split if it and its headers hold this many branch and loop statements, or an optimised IR
 * file this many bytes. Below that, clang takes about 0.2 s, and an edit could not be much faster.
 */
const WORTH_SPLITTING = { branches: 140, unoptimisedBranches: 800, bytes: 60_000 };
const BRANCH = /\((?<=(?<![#\w]|#[ \t]+)(?:if|for|while|switch) ?\()/g;
const SMALL = { reason: 'the file is small' };
const EDITED = 'edited';
const LANGUAGES = new Set(['c', 'c++', 'cpp-output', 'c++-cpp-output', 'ir']);

function mendable(reason: string, how: string): Fallback {
  return { reason, advice: `${reason}, so files are compiled whole; to rebuild only what changed, ${how}` };
}

/** What rules splitting out whatever the file holds. */
function obstacleOf(
  { invocation }: Clang,
  toolchain: Toolchain,
  pipeline: Pipeline,
  split: Split,
): Fallback | undefined {
  const { major } = toolchain;
  if (split === 'never') return { reason: 'DEFUSE_SPLIT is never' };
  if (invocation.action !== '-emit-obj') return { reason: 'the output is no object' };
  if (!LANGUAGES.has(invocation.language)) return { reason: `the language is ${invocation.language}` };
  // A unit holds neither the source's names nor its lines.
  const reader = pipeline.stages.find(
    ({ step }) => step?.pass.readsNames || (step?.pass.readsDebugInfo && invocation.hasDebugInfo),
  );
  if (reader)
    return { reason: `the pass ${reader.name} reads ${reader.step?.pass.readsNames ? 'names' : 'debug information'}` };
  if (!isElf(invocation.value('-triple') ?? ''))
    return mendable('the target does not use ELF', 'use clang 14 to 22 for an ELF target, as on Linux');
  if (major < SUPPORTED_LLVM.oldest || major > SUPPORTED_LLVM.newest)
    return mendable(
      `clang ${major} is not supported`,
      'install clang 14 to 22 (on Debian: apt install clang-19 llvm-19)',
    );
  if (!toolchain.library) return mendable('no libLLVM was found', libraryAdvice(major));
  if (invocation.isSanitized && pipeline.stages.length > 0)
    return { reason: 'sanitizers must run before listed passes' };
  const reason = targetObstacle(invocation) ?? sanitizerObstacle(invocation, major) ?? invocation.obstacle;
  return reason === undefined ? undefined : { reason };
}

/** By the hash of a file's bytes. A project's files share most of their headers. */
const branchCounts = new LRUCache<string, number>({ max: 20_000 });

function branchesIn(path: string, { disk }: Inputs): number {
  const known = branchCounts.get(disk.file(path).value);
  if (known !== undefined) return known;
  const { observation, content } = disk.read(path);
  const text = content?.toString('latin1') ?? '';
  let count = 0;
  for (BRANCH.lastIndex = 0; count < WORTH_SPLITTING.unoptimisedBranches && BRANCH.test(text);) count++;
  branchCounts.set(observation.value, count);
  return count;
}

/** The compiler has read these files too, which is recorded, so they are only counted here. */
function isHeavy({ invocation, scope }: Clang, sources: readonly string[]): boolean {
  let lacking = invocation.level === '0' ? WORTH_SPLITTING.unoptimisedBranches : WORTH_SPLITTING.branches;
  return sources.some((path) => (lacking -= branchesIn(path, scope.inputs)) <= 0);
}

/** Whether a file's last build was by function. Its next one is then most likely of an edit. */
export function wasSplitHintOf(name: string): Hint<boolean> {
  return plainHint(keyOf('was split', name));
}

/** Under `DEFUSE_SPLIT=edited`: whether the source has never been seen with other bytes. */
export async function isUnedited({ scope, sourcePath, stdin }: Clang): Promise<boolean> {
  if (readSettings(scope.inputs.env).split !== 'edited') return false;
  if (stdin) return true;
  const [hint, hash] = [plainHint<string>(keyOf('first seen', sourcePath)), scope.inputs.hashOf(sourcePath)];
  const first = await scope.recall(hint);
  if (first !== hash && first !== EDITED) scope.keep(hint, first === undefined ? hash : EDITED);
  return (first ?? hash) === hash;
}

/** `known` are the file's sources, where the preprocessor has already run. */
export async function decideSplit(
  clang: Clang,
  toolchain: Toolchain,
  pipeline: Pipeline,
  { wasSplit, isUnedited }: { readonly wasSplit: boolean; readonly isUnedited: boolean },
  known?: readonly string[],
): Promise<SplitDecision> {
  const { invocation, scope, sourcePath } = clang;
  const { split } = readSettings(scope.inputs.env);
  const obstacle = obstacleOf(clang, toolchain, pipeline, split);
  if (obstacle) return { fallback: obstacle };
  if (isUnedited) return { fallback: { reason: 'the file has not been edited' } };
  if (split !== 'auto' || pipeline.stages.length > 0) return {};
  if (clang.stdin) return { fallback: { reason: 'the source is standard input' } };
  if (invocation.language === 'ir') {
    // There is no front end to spare.
    if (invocation.level === '0') return { fallback: { reason: 'unoptimised code compiles faster whole' } };
    return (statOf(sourcePath)?.size ?? 0) < WORTH_SPLITTING.bytes ? { fallback: SMALL } : {};
  }
  if (isHeavy(clang, [sourcePath])) return {};

  // An edit should not wait for the preprocessor, and few edits take away the headers that made a file heavy.
  const confirm = (sources: readonly string[]): void => {
    if (!isHeavy(clang, sources)) throw new Unsplittable(SMALL.reason);
  };
  if (!known && wasSplit) return { confirm };
  const sources = known ?? (await clang.runOnSource('-Eonly').catch(ignoreCompileError))?.sources;
  return sources && isHeavy(clang, sources) ? {} : { fallback: SMALL };
}
