/** What the list, the map and the panel all say of a row. A state is also the name of its colour. */
import type { FileRow, FunctionRow, RowState } from '@defuse/explain';
import { formatDuration } from '@defuse/wording';

export const STATES: Readonly<Record<RowState, string>> = {
  hit: 'hit',
  compiled: 'compiled earlier',
  rebuilt: 'rebuilt by the last edit',
  failed: 'its file fails',
};

export function labelOf({ name, demangled }: Pick<FunctionRow, 'name' | 'demangled'>): string {
  return demangled ?? name;
}

export function costOf({ ms, isWithinCallers }: Pick<FunctionRow, 'ms' | 'isWithinCallers'>): string {
  return isWithinCallers ? 'compiled within its callers' : `${formatDuration(ms)} to compile`;
}

/** A function's file, or for a file what kind it is. */
export function whereOf({ isFile, state }: FunctionRow, { input, isWhole, uncached }: FileRow): string {
  if (!isFile) return input;
  if (state === 'failed') return 'failed';
  return uncached ? 'never cached' : isWhole ? 'whole file' : 'file';
}
