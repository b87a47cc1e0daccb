/**
 * Ninja takes an object that is newer than its own record for dirty. So one that was current keeps its time when the
 * same command makes it again, though its bytes may be others where Ninja ran the compiler without Defuse.
 */
import { utimesSync, type Stats } from 'node:fs';
import { filesIn, type Reads } from '@defuse/inputs';
import { statOf } from '@defuse/sys';

/** A time is set through a float, which must not round up. */
const ROUNDING_MS = 0.01;

/** `before` describes the object as it was before the compile. */
export function keepTimeIfCurrent(object: string, before: Stats | undefined, reads: Reads): void {
  if (!before?.isFile() || statOf(object)?.mtimeMs === before.mtimeMs) return;
  if (reads.volatile.some((why) => why === 'untraced' || why === 'changed')) return;
  const kept = before.mtimeMs - ROUNDING_MS;
  for (const [path, hash] of filesIn(reads)) if (hash !== '' && (statOf(path)?.ctimeMs ?? Infinity) >= kept) return;
  try {
    utimesSync(object, before.atime, kept / 1000);
  } catch {
    // Ninja then only builds it again.
  }
}
