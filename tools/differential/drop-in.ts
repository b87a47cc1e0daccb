/** What the testers that hold the launcher against plain clang have in common. */
import { existsSync, readFileSync } from 'node:fs';
import type { BuildResult } from '@defuse/compile';
import { runOk } from '@defuse/testing';

export function splittingEnvironment(cache: string, report: string): NodeJS.ProcessEnv {
  return { ...process.env, DEFUSE_SPLIT: 'always', DEFUSE_CACHE_DIR: cache, DEFUSE_REPORT: report };
}

export function readReport(path: string): BuildResult[] {
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
  return lines.map((line) => JSON.parse(line) as BuildResult);
}

/** One line for each object that was not built function by function. */
export function fallbacksIn(results: readonly BuildResult[]): string[] {
  return results
    .filter(({ mode, output }) => mode === 'whole-file' || (mode === 'passthrough' && output.endsWith('.o')))
    .map(({ input, reason }) => `${input} was not split: ${reason}`);
}

/** The kinds and names of what an object defines for others, but for weak definitions, which depend on inlining. */
export function strongSymbols(object: string): string {
  const lines = runOk('nm', ['--extern-only', '--defined-only', object]).split('\n');
  return lines.flatMap((line) => /^\w+ ([^VvWwu] .*)/.exec(line)?.[1] ?? []).join('\n');
}
