/** Writes the history that `explain` and `report` read. */
import type { BuildStore } from '@defuse/store';
import { keyOf } from '@defuse/graph';
import { Journal, type JournalEntry, type Work } from '@defuse/history';
import { absolute } from './inputs';
import type { BuildResult } from './result';

/** What a result line does not say of its compile. */
export interface Origin {
  readonly cwd: string;
  readonly args?: readonly string[];
  /** The output is a temporary file on its way to the linker. */
  readonly links?: boolean;
  readonly work?: Work;
}

export class Recorder {
  /** Marks the files of the build under way. A launcher has none. */
  build?: string;

  constructor(private readonly store: BuildStore) {}

  beginBuild(): void {
    this.build = `${process.pid}-${Math.random().toString(36).slice(2, 10)}`;
  }

  /** Notes the time now, and returns the writing, which can wait until the result is out. */
  prepare(result: BuildResult, { cwd, args = [], links, work }: Origin): () => Promise<void> {
    const { store, build } = this;
    const { input, output, ok, mode, reason, error, cached, functions, rebuilt, ms } = result;
    const file = keyOf(absolute(cwd, input), links ? '' : absolute(cwd, output)).slice(0, 16);
    // Only stages need the finer clock, which takes time to load.
    const endedAt =
      work?.graph || work?.ir ? Math.round((performance.timeOrigin + performance.now()) * 100) / 100 : Date.now();
    const counts = { functions, rebuilt: rebuilt && rebuilt.length, endedAt, ms };
    const entry: JournalEntry = {
      build,
      process: process.pid,
      file,
      cwd,
      input,
      output,
      ok,
      mode,
      reason,
      error: error?.slice(0, 300),
      cached,
      ...counts,
    };
    return async () => {
      if (store.directory === '') return;
      const recorded = work ? await (await import('./record-work')).recordCompile(store, entry, work, args) : entry;
      new Journal(store.directory).append(recorded);
    };
  }
}
