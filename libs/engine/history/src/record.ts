import type { BuildStore } from '@defuse/store';
import type { ModuleReport } from '@defuse/runner';
import { basisOf, compareBases, type Given } from './basis';
import { noteGraph, type GraphWork, type WorkNotes } from './graph-notes';
import { noteIr } from './ir-notes';
import type { JournalEntry } from './journal';
import { readLastNotes, writeNotes, type Notes } from './notes';
import { estimateBackEndMs } from './plain-clang';

/** What a compile that was no hit knows of itself. With neither `graph` nor `ir`, the file was compiled whole. */
export interface Work extends Omit<Given, 'args' | 'defuse'>, Pick<JournalEntry, 'uncached'> {
  readonly graph?: GraphWork;
  readonly ir?: ModuleReport;
  /** The longest run of the compiler. */
  readonly compilerMs?: number;
  /** The front end read only a part of the file, or of its headers. */
  readonly isShortened?: boolean;
}

/** Stages are timed by a clock that stands still while the machine sleeps, and the journal by one that does not. */
function onWallClock(noted: WorkNotes): WorkNotes {
  const lag = Date.now() - Math.floor(performance.timeOrigin + performance.now());
  return {
    ...noted,
    stagesBeganAt: noted.stagesBeganAt && noted.stagesBeganAt + lag,
    steps: noted.steps.map((step) =>
      step.run ? { ...step, run: { ...step.run, endedAt: step.run.endedAt + lag } } : step,
    ),
  };
}

/** Writes the compile's notes, and returns its entry with the figures that they give. */
export async function recordWork(
  store: BuildStore,
  given: JournalEntry & { readonly compile: string },
  work: Work & Given,
): Promise<JournalEntry> {
  const { file, compile, endedAt, ms } = given;
  const { graph, ir, compilerMs, isShortened, uncached } = work;
  const entry = { ...given, uncached };
  const before = await readLastNotes(store.local, file);
  const basis = basisOf(work);
  const notes: Notes = {
    compile,
    follows: before?.compile,
    endedAt,
    basis,
    changes: before ? compareBases(before.basis, basis) : null,
  };
  const noted = graph ? await noteGraph(store, graph) : ir && (await noteIr(store, ir, before));
  if (!noted) {
    await writeNotes(store.local, file, notes);
    const isMeasured = work.passes.length === 0 || undefined;
    return { ...entry, costMs: ms, savedMs: 0, clangMs: compilerMs && Math.round(compilerMs), isMeasured };
  }
  const { steps, stagesMs, ...rest } = onWallClock(noted);
  const frontEndMs = (isShortened && before?.frontEndMs) || compilerMs;
  await writeNotes(store.local, file, { ...notes, ...rest, frontEndMs, mapsBefore: before?.maps }, steps);
  const savedMs = Math.max(0, Math.round(stagesMs - steps.reduce((sum, { run }) => sum + (run?.ms ?? 0), 0)));
  const clangMs = graph && Math.round((frontEndMs ?? 0) + estimateBackEndMs(graph.graph.records));
  return { ...entry, costMs: ms + savedMs, savedMs, clangMs };
}
