/** The store's first tier: decoded entries, within a bound, for as long as the entries behind them last. */
import { LRUCache } from 'lru-cache';
import type { LocalTier } from './store';

interface Held {
  readonly value: unknown;
  /** Whether the disk was seen to have it. Then its going means that the cache was cleared or pruned. */
  isOnDisk: boolean;
}

/** One compile uses fewer entries than this. */
const MOST_RECENT = 16;

export class MemoryTier {
  private readonly entries: LRUCache<string, Held>;

  constructor(private readonly maxBytes: number) {
    this.entries = new LRUCache({ maxSize: maxBytes });
  }

  /** An estimate. */
  get bytes(): number {
    return this.entries.calculatedSize;
  }

  get<Value>(key: string, disk: LocalTier): Value | undefined {
    const held = this.entries.get(key);
    if (!held) return undefined;
    const isOnDisk = disk.retain([key]).length === 0;
    if (held.isOnDisk && !isOnDisk) return void this.entries.delete(key);
    held.isOnDisk = isOnDisk;
    return held.value as Value;
  }

  set(key: string, value: unknown, bytes: number): void {
    // The file being worked on stays, however large.
    const size = Math.min(Math.ceil(bytes) + 1, Math.ceil(this.maxBytes * 0.9));
    this.entries.set(key, { value, isOnDisk: this.entries.peek(key)?.isOnDisk ?? false }, { size });
  }

  /** Drops the older two thirds, but nothing that the last compile used. Returns about how many bytes those were. */
  shrink(): number {
    const { entries, bytes } = this;
    while (this.bytes > bytes / 3 && entries.size > MOST_RECENT) entries.pop();
    return bytes - this.bytes;
  }

  /** Says that the entry has been written or read, which a full or read-only disk may not allow. */
  confirm(key: string, disk: LocalTier): void {
    const held = this.entries.peek(key);
    if (held) held.isOnDisk = disk.retain([key]).length === 0;
  }
}
