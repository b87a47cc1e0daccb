const COLOUR = /\x1b\[[\d;]*m/g; // eslint-disable-line no-control-regex

/** The compiler refused the input, and `diagnostics` says why. */
export class CompileError extends Error {
  constructor(
    readonly diagnostics: Buffer,
    /** Null where it crashed. */
    readonly status: number | null,
    /** The dependency file, which clang writes in spite of most errors. */
    readonly dependencies?: Buffer,
    readonly printed?: Buffer,
  ) {
    const lines = diagnostics.toString().replace(COLOUR, '').split('\n');
    const ending = status === null ? 'the compiler crashed' : `the compiler ended with status ${status}`;
    super(lines.find((line) => /error(?: \w+)?:/i.test(line)) ?? ending);
  }
}

/** For `catch`, where a refusal only means that there is no result. */
export function ignoreCompileError(error: unknown): undefined {
  if (error instanceof CompileError) return undefined;
  throw error;
}
