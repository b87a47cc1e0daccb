import type { BuildStore } from '@defuse/store';
import type { ModuleReport } from '@defuse/runner';
import { basisOf, compareBases, type Given } from './basis';
import { noteGraph, type GraphWork } from './graph-notes';
import { noteIr } from './ir-notes';
import type { JournalEntry } from './journal';
import { readNotes, writeNotes } from './notes';

/** What a compile that was no hit knows of itself. With neither `graph` nor `ir`, the file was compiled whole. */
export interface Work extends Omit<Given, 'args' | 'defuse'> {
  readonly graph?: GraphWork;
  readonly ir?: ModuleReport;
}

/** Replaces the file's notes, and returns its entry with the figures that they give. */
export async function recordWork(store: BuildStore, entry: JournalEntry, work: Work & Given): Promise<JournalEntry> {
  const { file, endedAt, ms } = entry;
  const before = await readNotes(store.local, file);
  const basis = basisOf(work);
  const notes = { endedAt, basis, changes: before ? compareBases(before.basis, basis) : null };
  const noted = work.graph ? await noteGraph(store, work.graph) : work.ir && (await noteIr(store, work.ir, before));
  if (!noted) {
    await writeNotes(store.local, file, notes);
    return { ...entry, costMs: ms, savedMs: 0 };
  }
  const { steps, stagesMs, ...rest } = noted;
  await writeNotes(store.local, file, { ...notes, ...rest, mapsBefore: before?.maps }, steps);
  const savedMs = Math.max(0, Math.round(stagesMs - steps.reduce((sum, { run }) => sum + (run?.ms ?? 0), 0)));
  return { ...entry, costMs: ms + savedMs, savedMs };
}
