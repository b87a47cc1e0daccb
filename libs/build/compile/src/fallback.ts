/** Why a file is compiled whole. */
import type { Clang, Toolchain } from '@defuse/driver';
import { MergeError } from '@defuse/elf';
import { Unsplittable } from '@defuse/units';
import { JobFailure } from '@defuse/workers';

export interface Fallback {
  readonly reason: string;
  /** The next build may go better, so this one's object is not kept. */
  readonly isTransient?: boolean;
  /** How the user can mend it. It is shown once for each cache. */
  readonly advice?: string;
  /** Is shown every time. */
  readonly warning?: string;
}

export function libraryAdvice(major: number): string {
  return `install the shared libLLVM ${major} (on Debian: apt install llvm-${major}), or name it in DEFUSE_LIBLLVM`;
}

/** The fallback that an error of the function-level build calls for. Any other error is thrown again. */
export function fallbackFor(error: unknown, { invocation }: Clang, { major }: Toolchain): Fallback {
  if (error instanceof Unsplittable) return { reason: error.message };
  if (error instanceof MergeError) return { reason: `the parts could not be merged: ${error.message}` };
  if (!(error instanceof JobFailure)) throw error;
  const { kind, subject, message } = error;
  // The real compiler gives these with their file and line.
  if (kind === 'diagnostic') return { reason: 'the back end has diagnostics' };
  if (kind === 'rejected') return { reason: `LLVM rejected the unit of ${subject}: ${message}` };
  if (kind === 'unavailable') {
    const advice = `libLLVM cannot be used (${message}), so files are compiled whole; ${libraryAdvice(major)}`;
    return { reason: 'libLLVM cannot be used', isTransient: true, advice };
  }
  const reason = `a worker ${kind === 'hang' ? 'hung' : 'crashed'} on ${subject} (${message})`;
  return { reason, isTransient: true, warning: `${invocation.input}: ${reason}; compiling the file whole` };
}
