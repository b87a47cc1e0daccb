/** Time saved or lost. The only yardstick is what plain clang takes for the same input. */
import type { Entry } from './file-states';

export interface AgainstClang {
  /** What plain clang takes for the files that can be compared. */
  readonly clangMs: number;
  /** Negative where Defuse was the slower. */
  readonly savedMs: number;
  /** False only where clang itself ran on each of those files, and was timed, in this very build. */
  readonly isEstimate: boolean;
  /** How many they are. A failure, a passed-on command and a run from IR to IR have no yardstick. */
  readonly files: number;
}

/** Added up file by file. Null if none can be compared. */
export function againstClang(entries: readonly Entry[]): AgainstClang | null {
  const total = { clangMs: 0, savedMs: 0, isEstimate: false, files: 0 };
  for (const { madeBy, ms, isMeasured } of entries) {
    if (madeBy?.clangMs === undefined) continue;
    total.clangMs += madeBy.clangMs;
    total.savedMs += madeBy.clangMs - ms;
    total.isEstimate ||= !isMeasured;
    total.files++;
  }
  return total.files > 0 ? total : null;
}
