/** One line for each compile, appended without a lock. It is all that a cache hit writes. */
import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Volatility } from '@defuse/inputs';

export interface JournalEntry {
  /** Shared by the files of one build. A launcher knows of no other file, and has none. */
  readonly build?: string;
  readonly process: number;
  /** Tells this input and output from all others. */
  readonly file: string;
  /** Names the compile that made the output, which for a hit is an earlier one, and finds its notes. */
  readonly compile?: string;
  readonly cwd: string;
  readonly input: string;
  readonly output: string;
  readonly ok: boolean;
  readonly mode: 'functions' | 'whole-file' | 'passthrough';
  readonly reason?: string;
  readonly error?: string;
  readonly cached?: boolean;
  readonly functions: number | null;
  readonly rebuilt: number | null;
  /** In milliseconds since 1970. */
  readonly endedAt: number;
  readonly ms: number;
  /** What the compile would have taken with an empty cache. Only where something was compiled. */
  readonly costMs?: number;
  /** The part of `costMs` that the cache spared. */
  readonly savedMs?: number;
  /** What plain clang takes for this input. Only where something was compiled, and an estimate unless `isMeasured`. */
  readonly clangMs?: number;
  readonly isMeasured?: boolean;
  /** Why the output was not kept, so that the next build compiles it again. */
  readonly uncached?: Volatility;
}

/** The journal is two files of at most this size, the newer replacing the older when it is full. */
const FULL_BYTES = 2 << 20;

const REQUIRED = {
  file: 'string',
  cwd: 'string',
  input: 'string',
  output: 'string',
  ok: 'boolean',
  mode: 'string',
  endedAt: 'number',
  ms: 'number',
};

function parseEntry(line: string): JournalEntry[] {
  try {
    const entry = JSON.parse(line) as JournalEntry & Record<string, unknown>;
    return Object.entries(REQUIRED).every(([field, type]) => typeof entry[field] === type) ? [entry] : [];
  } catch {
    return [];
  }
}

export class Journal {
  readonly path: string;
  private readonly older: string;

  constructor(private readonly directory: string) {
    this.path = join(directory, 'history-v1.jsonl');
    this.older = join(directory, 'history-v1.older.jsonl');
  }

  append(entry: JournalEntry): void {
    try {
      const size = statSync(this.path, { throwIfNoEntry: false })?.size;
      if (size === undefined) mkdirSync(this.directory, { recursive: true });
      else if (size > FULL_BYTES) renameSync(this.path, this.older);
      // The line break comes first, so that a torn line spoils no other.
      appendFileSync(this.path, `\n${JSON.stringify(entry)}`);
    } catch {
      // On a full or read-only disk the build goes on, and the store gives the warning.
    }
  }

  /** Oldest first, without damaged lines. */
  read(): JournalEntry[] {
    return [this.older, this.path].flatMap((path) => {
      try {
        return readFileSync(path, 'utf8').split('\n').filter(Boolean).flatMap(parseEntry);
      } catch {
        return [];
      }
    });
  }

  clear(): void {
    for (const path of [this.older, this.path]) rmSync(path, { force: true });
  }
}
