/**
 * A large map in the store that is cheap to write again after a small change. Its items are spread over buckets,
 * each stored under the hash of its members' versions, so an old map stays readable beside the new one.
 */
import type { BuildStore } from '@defuse/store';
import { keyOf, type Store } from '@defuse/graph';

/** The keys of the buckets. */
export type BucketKeys = readonly string[];

export interface MapItem {
  readonly name: string;
  /** Differs whenever the value does. */
  readonly version: string;
}

/** The count changes in large steps, since a new one moves every item. */
function bucketCount(items: number): number {
  return items <= 256 ? 1 : items <= 2048 ? 16 : items <= 16_384 ? 128 : 512;
}

/** FNV-1a, over ever sparser characters from the end: mangled names are long, and begin alike. */
function bucketOf(name: string, count: number): number {
  let hash = 0x811c9dc5 ^ name.length;
  for (let back = 1; back <= name.length; back += 1 + (back >> 2))
    hash = Math.imul(hash ^ name.charCodeAt(name.length - back), 0x01000193);
  return (hash >>> 8) % count;
}

/** `valueOf` is asked only for the members of buckets that the store lacks. The items' order counts as content. */
export async function writeStoredMap<Item extends MapItem, Value>(
  store: BuildStore,
  kind: string,
  items: readonly Item[],
  valueOf: (item: Item) => Value | Promise<Value>,
): Promise<BucketKeys> {
  const buckets = Array.from({ length: bucketCount(items.length) }, (): Item[] => []);
  const contents = buckets.map(() => '');
  for (const item of items) {
    const bucket = bucketOf(item.name, buckets.length);
    buckets[bucket].push(item);
    contents[bucket] += `${item.name}\t${item.version}\n`;
  }
  const keys = contents.map((content) => keyOf('bucket 1', kind, content));
  const absent = new Set(store.retain(keys));
  for (const [index, key] of keys.entries()) {
    if (!absent.has(key)) continue;
    const pairs: [string, Value][] = [];
    for (const item of buckets[index]) pairs.push([item.name, await valueOf(item)]);
    await store.local.put([{ key, value: Buffer.from(JSON.stringify(pairs)), kind }]);
  }
  return keys;
}

/** Reads each bucket once, when it is first needed. An evicted bucket counts as empty. */
export class StoredMap<Value> {
  private readonly buckets: Promise<Map<string, Value>>[] = [];

  constructor(
    private readonly store: Store,
    private readonly keys: BucketKeys = [],
  ) {}

  async get(name: string): Promise<Value | undefined> {
    return this.keys.length === 0 ? undefined : (await this.bucket(bucketOf(name, this.keys.length))).get(name);
  }

  async all(): Promise<Map<string, Value>> {
    return new Map(
      (await Promise.all(this.keys.map((_, index) => this.bucket(index)))).flatMap((bucket) => [...bucket]),
    );
  }

  private bucket(index: number): Promise<Map<string, Value>> {
    return (this.buckets[index] ??= this.store
      .get([this.keys[index]])
      .then(([stored]) => new Map(stored ? JSON.parse(stored.toString()) : [])));
  }
}
