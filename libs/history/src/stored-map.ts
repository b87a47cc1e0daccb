/**
 * A large map in the store that is cheap to write again after a small change. Its items are spread over buckets,
 * each stored under the hash of its members' versions, so an old map stays readable beside the new one.
 */
import type { BuildStore } from '@defuse/cache';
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
  return items <= 256 ? 1 : items <= 2048 ? 8 : items <= 16_384 ? 64 : 512;
}

/** FNV-1a, over the end of a name: mangled names are long, and begin alike. */
function bucketOf(name: string, count: number): number {
  let hash = 0x811c9dc5 ^ name.length;
  for (let at = Math.max(0, name.length - 48); at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return (hash >>> 8) % count;
}

/** `valueOf` is asked only for the members of buckets that the store lacks. */
export async function writeStoredMap<Item extends MapItem, Value>(
  store: BuildStore,
  kind: string,
  items: readonly Item[],
  valueOf: (item: Item) => Value | Promise<Value>,
): Promise<BucketKeys> {
  const buckets = Array.from({ length: bucketCount(items.length) }, (): Item[] => []);
  for (const item of items) buckets[bucketOf(item.name, buckets.length)].push(item);
  const keys = buckets.map((members) => keyOf('bucket 1', kind, members.map(({ name, version }) => `${name}\t${version}`).sort().join('\n')));
  const absent = new Set(store.retain(keys));
  for (const [index, key] of keys.entries()) {
    if (!absent.has(key)) continue;
    const pairs: [string, Value][] = [];
    for (const item of buckets[index]) pairs.push([item.name, await valueOf(item)]);
    await store.local.put([{ key, value: Buffer.from(JSON.stringify(pairs)) }]);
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
    return new Map((await Promise.all(this.keys.map((_, index) => this.bucket(index)))).flatMap((bucket) => [...bucket]));
  }

  private bucket(index: number): Promise<Map<string, Value>> {
    return (this.buckets[index] ??= this.store.get([this.keys[index]]).then(([stored]) => new Map(stored ? JSON.parse(stored.toString()) : [])));
  }
}
