import { SettingError } from '@defuse/store';
import type { Work } from '@defuse/history';
import type { Inputs } from './inputs';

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
  readonly inputs?: Inputs;
  /** Where something was compiled. */
  readonly work?: Work;
}

/** Something that the user can mend. The message is complete, and no stack trace is shown. */
export class UserError extends Error {
  readonly userFacing = true;
}

export function isUserFacing(error: unknown): error is Error {
  return (
    error instanceof SettingError || (error instanceof Error && 'userFacing' in error && error.userFacing === true)
  );
}

const COLOUR = /\x1b\[[\d;]*m/g; // eslint-disable-line no-control-regex

/** The compiler refused the input, and `diagnostics` says why. */
export class CompileError extends Error {
  constructor(
    readonly diagnostics: Buffer,
    readonly status: number | null,
  ) {
    const lines = diagnostics.toString().replace(COLOUR, '').split('\n');
    const ending = status === null ? 'the compiler crashed' : `the compiler ended with status ${status}`;
    super(lines.find((line) => /error(?: \w+)?:/i.test(line)) ?? ending);
  }
}
