import type { Work } from '@defuse/history';

/** What one build did for one input. It is also the line that `--json` prints. */
export interface BuildResult {
  readonly input: string;
  readonly output: string;
  readonly ok: boolean;
  readonly mode: 'functions' | 'whole-file' | 'passthrough';
  /** Why the file was not built function by function. */
  readonly reason?: string;
  /** How many functions the input defines. Null outside `functions` mode. */
  readonly functions: number | null;
  /** The sorted IR names of the functions for which some stage missed every cache. Null outside `functions` mode. */
  readonly rebuilt: readonly string[] | null;
  /** True where no input had changed, and the whole output came from the cache. */
  readonly cached?: boolean;
  /** Which front end read the source, where one ran for a function-level build. */
  readonly frontEnd?: 'short' | 'preamble' | 'full';
  /** Why that one. */
  readonly frontEndReason?: string;
  readonly error?: string;
  readonly ms: number;
}

/** A result, with what the command, the watcher and the reports need beside it. */
export interface Outcome {
  readonly result: BuildResult;
  /** What the compiler printed, or printed when the cached output was made. */
  readonly diagnostics: Buffer;
  readonly status: number;
  /** What it wrote to standard output. */
  readonly printed?: Buffer;
  /** The failure is no verdict of the compiler's, such as a file that Defuse could not write. */
  readonly isOwnError?: boolean;
  /** Names the compile that made the output, now or earlier. */
  readonly compile?: string;
  /** Where something was compiled. */
  readonly work?: Work;
}
