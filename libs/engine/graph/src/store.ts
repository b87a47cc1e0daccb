import { hash } from 'node:crypto';

export interface StoreEntry {
  /** 64 hexadecimal digits. */
  readonly key: string;
  readonly value: Uint8Array;
  /** Every build of a file reads it, so a store should not spend time on making it small. */
  readonly isHot?: boolean;
  /**
   * Says that any value put under this key will do, and names the entries that it resembles. A store may compress
   * those together, and hold them back from other processes for a moment: at most until an entry without a kind follows.
   */
  readonly kind?: string;
}

/**
 * Where results outlive a build. Both calls are batched, since a store may be remote.
 * Neither rejects: an entry that is absent or damaged is a miss, and a failed write is dropped.
 */
export interface Store {
  get(keys: readonly string[]): Promise<(Buffer | undefined)[]>;
  /** A later value replaces an earlier one under the same key. */
  put(entries: readonly StoreEntry[]): Promise<void>;
}

/** The store on this machine. */
export interface LocalTier extends Store {
  /** Marks entries as used without reading them, and returns the keys that have none. */
  retain(keys: readonly string[]): string[];
}

export function keyOf(...parts: readonly string[]): string {
  return hash('sha256', parts.join('\0'), 'hex');
}

/** Stores bytes under their own hash, which it returns. */
export async function putBlob(store: LocalTier, value: Uint8Array, isHot = false): Promise<string> {
  const key = keyOf('blob', hash('sha256', value));
  if (store.retain([key]).length > 0) await store.put([{ key, value, isHot }]);
  return key;
}

export async function getJson<Value>(store: Store, key: string): Promise<Value | undefined> {
  const [stored] = await store.get([key]);
  return stored && (JSON.parse(stored.toString()) as Value);
}
