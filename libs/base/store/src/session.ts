import type { Store } from '@defuse/graph';

/** Serves the build of one file. */
export interface StoreSession extends Store {
  /** Names the entries that the build used from memory, so that a shared cache gets those too. */
  keep(keys: readonly string[]): void;
  /** Whether this looks like a fresh CI machine, on which preparing for the file's next build would be wasted. */
  isOneOff(): Promise<boolean>;
  /** Uploads what is new, and the list of what this build used. Never rejects. */
  finish(): Promise<void>;
}
