/** Counts each result for `cache stats`, appends it to the report file, and writes the history that `explain` reads. */
import { appendFileSync } from 'node:fs';
import { keyOf } from '@defuse/graph';
import { Journal, type JournalEntry } from '@defuse/history';
import type { BuildStore } from '@defuse/store';
import { absolute } from '@defuse/sys';
import type { Background } from './background';
import type { BuildResult, Outcome } from './result';

/** What a result line does not say of its compile. */
export interface Origin extends Partial<Pick<Outcome, 'work' | 'compile' | 'diagnostics'>> {
  readonly cwd: string;
  readonly args?: readonly string[];
  /** The output is a temporary file on its way to the linker. */
  readonly links?: boolean;
}

export function uniqueName(): string {
  return Math.random().toString(36).slice(2);
}

export class Recorder {
  /** Marks the files of the build under way. A launcher has none. */
  build?: string;

  constructor(
    private readonly store: BuildStore,
    private readonly background: Background,
    private readonly report: string | undefined,
    private readonly warn: (message: string) => void,
    /** The process for which the builds are recorded. */
    private readonly pid = process.pid,
  ) {}

  beginBuild(): void {
    this.build = `${process.pid}-${uniqueName()}`;
  }

  /** With `origin`, the result joins the history. */
  record(result: BuildResult, origin?: Origin): void {
    const { store } = this;
    if (origin) this.background.defer(this.prepare(result, origin));
    store.count(`mode:${result.mode}`);
    if (result.cached) store.count('hit');
    if (result.reason) store.count(`${result.mode}:${result.reason}`);
    if (result.ok && result.rebuilt && result.functions !== null) {
      store.count('functions:rebuilt', result.rebuilt.length);
      store.count('functions:reused', result.functions - result.rebuilt.length);
    }
    if (this.report === undefined) return;
    try {
      appendFileSync(this.report, `${JSON.stringify(result)}\n`);
    } catch (error) {
      this.warn(`cannot append to DEFUSE_REPORT: ${(error as Error).message}`);
    }
  }

  /** Notes the time now, and returns the writing, which can wait until the result is out. */
  private prepare(result: BuildResult, origin: Origin): () => Promise<void> {
    const { cwd, args = [], links, work, compile, diagnostics } = origin;
    const { store, build } = this;
    const { input, output, ok, mode, reason, error, cached, functions, rebuilt, ms } = result;
    const file = keyOf(absolute(cwd, input), links ? '' : absolute(cwd, output)).slice(0, 16);
    const counts = { functions, rebuilt: rebuilt && rebuilt.length, endedAt: Date.now(), ms };
    const entry: JournalEntry = {
      build,
      process: this.pid,
      file,
      compile,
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
      const journal = new Journal(store.directory);
      if (work) {
        const named = { ...entry, compile: compile ?? uniqueName() };
        return journal.append(await (await import('./record-work')).recordCompile(store, named, work, args));
      }
      if (!ok && diagnostics?.length) await (await import('./record-work')).recordFailure(store, entry, diagnostics);
      journal.append(entry);
    };
  }
}
