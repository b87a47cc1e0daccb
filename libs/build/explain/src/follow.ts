import { Journal } from '@defuse/history';
import { signatureOf, statOf } from '@defuse/sys';

const POLL_MS = 150;

/** Differs after every compile. */
export function revisionOf(directory: string): string {
  return signatureOf(statOf(new Journal(directory).path));
}

/** Calls `changed` once the journal has grown and come to rest. Returns what ends that. */
export function followJournal(directory: string, changed: () => void): () => void {
  let [seen, told] = [revisionOf(directory), revisionOf(directory)];
  const timer = setInterval(() => {
    const now = revisionOf(directory);
    if (now === seen && now !== told) {
      told = now;
      changed();
    }
    seen = now;
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}
