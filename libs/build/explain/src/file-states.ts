/** The journal, read as the story of each file: which state every entry left it in, and which it is in now. */
import type { JournalEntry } from '@defuse/history';

export interface Entry extends JournalEntry {
  /** The file's last good entry before this one. */
  readonly previous?: JournalEntry;
  /** The entry whose compile made the output, where the journal still has it. */
  readonly madeBy?: JournalEntry;
  /** It gave the file a new output, or brought back another than the last. */
  readonly isArrival: boolean;
  readonly endsFailure: boolean;
}

export interface FileState {
  readonly latest: Entry;
  /** The entry with which its present output came. Absent for a file that has only ever failed. */
  readonly arrival?: Entry;
}

/** Whether it did more than find the file as it was. */
export function isEdit({ cached, isArrival, previous, endsFailure }: Entry): boolean {
  return !cached || endsFailure || (isArrival && previous !== undefined);
}

/** Lines are appended some time after their compiles end, so it is the clock that gives their order. */
export function followFiles(journal: readonly JournalEntry[]): { entries: Entry[]; states: FileState[] } {
  const states = new Map<string, FileState & { good?: JournalEntry }>();
  const compiles = new Map<string, JournalEntry>();
  const follow = (line: JournalEntry): Entry => {
    const { file, compile, ok, cached, costMs, ms } = line;
    const { latest, arrival, good: previous } = states.get(file) ?? {};
    // A hit of version 0.1 names no compile, and is taken for one on the file's last.
    if (costMs !== undefined) compiles.set(compile ?? file, line);
    const madeBy = ok && line.mode !== 'passthrough' ? compiles.get(compile ?? file) : undefined;
    const entry: Entry = {
      ...line,
      ...(cached && { savedMs: Math.max(0, (madeBy?.costMs ?? 0) - ms) }),
      previous,
      madeBy,
      isArrival: ok && (!cached || !previous || (compile !== undefined && compile !== previous.compile)),
      endsFailure: ok && latest?.ok === false,
    };
    states.set(file, { latest: entry, arrival: entry.isArrival ? entry : arrival, good: ok ? line : previous });
    return entry;
  };
  const entries = journal.toSorted((left, right) => left.endedAt - right.endedAt).map(follow);
  return { entries, states: [...states.values()] };
}
