/** The part of the history that a hit does not write, and so does not load. */
import type { BuildStore } from '@defuse/store';
import { recordWork, type JournalEntry, type Work } from '@defuse/history';
import { CODE_IDENTITY, VERSION } from './version';

export function recordCompile(
  store: BuildStore,
  entry: JournalEntry,
  work: Work,
  args: readonly string[],
): Promise<JournalEntry> {
  return recordWork(store, entry, { ...work, args, defuse: { name: VERSION, identity: CODE_IDENTITY } });
}
