/** The part of the history that a hit does not write, and so does not load. */
import { stripVTControlCharacters } from 'node:util';
import { recordWork, writeDiagnostics, type JournalEntry, type Work } from '@defuse/history';
import type { BuildStore } from '@defuse/store';
import { CODE_IDENTITY, VERSION } from '@defuse/sys';

export function recordCompile(
  store: BuildStore,
  entry: JournalEntry & { readonly compile: string },
  work: Work,
  args: readonly string[],
): Promise<JournalEntry> {
  return recordWork(store, entry, { ...work, args, defuse: { name: VERSION, identity: CODE_IDENTITY } });
}

export function recordFailure(store: BuildStore, entry: JournalEntry, diagnostics: Buffer): Promise<void> {
  return writeDiagnostics(store.local, entry, stripVTControlCharacters(diagnostics.toString()));
}
