export interface StoreEntry {
  /** 64 hexadecimal digits. */
  readonly key: string;
  readonly value: Uint8Array;
  /** Every build of a file reads it, so a store should not spend time on making it small. */
  readonly isHot?: boolean;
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
