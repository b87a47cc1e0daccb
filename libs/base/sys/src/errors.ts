/** Something that the user can mend. The message is complete, and no stack trace is shown. */
export class UserError extends Error {
  readonly userFacing = true;
}

/** The optimizer's libraries import nothing of ours, so their errors are known by the mark and not by the class. */
export function isUserFacing(error: unknown): error is Error {
  return error instanceof Error && 'userFacing' in error && error.userFacing === true;
}

/** `ENOENT: no such file or directory, open 'x'` becomes `no such file or directory`. */
export function describeSystemError(error: unknown): string {
  return (error as Error).message.replace(/^E[A-Z]+: ([^,]*),.*$/s, '$1');
}
