/** Why files were not built function by function, and why some are not cached at all. */
import { append } from './compiled-file';
import type { Entry } from './file-states';
import type { History } from './history';

export interface WholeFiles {
  readonly reason: string;
  /** Why these are compiled again by every build, where they are. */
  readonly uncached?: string;
  readonly inputs: readonly string[];
  /** What they took when they were compiled. */
  readonly ms: number;
}

const UNCACHED = {
  changed: 'an input changed while it was read',
  clock: 'it reads the clock, as __TIME__ does',
  untraced: "the compiler's reads could not be traced",
  unknown: 'not all that it depends on is known',
};

export function whyUncached({ ok, mode, uncached }: Entry): string | undefined {
  return ok && mode === 'passthrough' ? 'the command goes to the compiler as it is' : uncached && UNCACHED[uncached];
}

/** One group for each reason, the costliest first. */
export function wholeFilesOf(history: History, entries: readonly Entry[]): WholeFiles[] {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries)
    if (entry.ok && entry.mode !== 'functions') append(groups, `${entry.reason}\n${whyUncached(entry)}`, entry);
  return [...groups.values()]
    .map((group) => ({
      reason: group[0].reason ?? '',
      uncached: whyUncached(group[0]),
      inputs: group.map(({ input, cwd }) => history.shown(input, cwd)).sort(),
      ms: group.reduce((sum, { madeBy, ms }) => sum + (madeBy?.ms ?? ms), 0),
    }))
    .sort((left, right) => right.ms - left.ms);
}
