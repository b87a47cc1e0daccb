/**
 * Long lists in the store, cut into runs at places that their own items choose. After an edit most runs hold the
 * very items that were loaded, so saving costs as much as the edit and not as much as the file.
 */
import { hash } from 'node:crypto';
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { keyOf, type Store, type StoreEntry } from '@defuse/graph';

export interface ListFormat<Item> {
  /** Whether a run begins with this item. It must depend on the item alone. */
  begins(item: Item): boolean;
  /** A run is one or more entries of the store. */
  encode(items: readonly Item[]): Buffer[];
  decode(entries: readonly Buffer[]): Item[];
}

/** The keys of each run. */
export type Shelved = readonly (readonly string[])[];

interface Run<Item> {
  readonly items: readonly Item[];
  readonly keys: readonly string[];
}

const RUN_LENGTH = 64;

/** True for about one name in `RUN_LENGTH`. */
export function beginsRun(name: string): boolean {
  let sum = name.length;
  for (let at = Math.max(0, name.length - 32); at < name.length; at++)
    sum = (Math.imul(sum, 31) + name.charCodeAt(at)) | 0;
  return (Math.imul(sum, 0x9e3779b1) >>> 16) % RUN_LENGTH === 0;
}

export function jsonList<Item>(nameOf: (item: Item) => string): ListFormat<Item> {
  return {
    begins: (item) => beginsRun(nameOf(item)),
    encode: (items) => [Buffer.from(JSON.stringify(items))],
    decode: ([entry]) => JSON.parse(entry.toString()) as Item[],
  };
}

/** A long text in each item that few builds read. */
export interface Bulk<Item> {
  /** The text, and the item without it. */
  split(item: Item): [text: string | undefined, rest: unknown];
  /** The object that the text is a field of, if the item has one. */
  holderOf(item: Item): object | undefined;
  readonly field: string;
}

/** This many texts are compressed together. */
const BLOCK_LENGTH = 4;

/** Like `jsonList`, but each item's long text stays compressed until it is read. */
export function bulkyList<Item>(nameOf: (item: Item) => string, bulk: Bulk<Item>): ListFormat<Item> {
  return {
    begins: (item) => beginsRun(nameOf(item)),
    encode(items) {
      const parts = items.map((item) => bulk.split(item));
      const blocks: Buffer[] = [];
      for (let start = 0; start < parts.length; start += BLOCK_LENGTH) {
        const texts = JSON.stringify(parts.slice(start, start + BLOCK_LENGTH).map(([text]) => text));
        blocks.push(deflateRawSync(texts, { level: constants.Z_BEST_SPEED, memLevel: 6 }));
      }
      return [
        Buffer.from(JSON.stringify([parts.map(([, rest]) => rest), blocks.map(({ length }) => length)])),
        Buffer.concat(blocks),
      ];
    },
    decode([light, heavy]) {
      const [items, lengths] = JSON.parse(light.toString()) as [Item[], number[]];
      const blocks: string[][] = [];
      const inflate = (block: number): string[] => {
        const start = lengths.slice(0, block).reduce((sum, length) => sum + length, 0);
        return JSON.parse(inflateRawSync(heavy.subarray(start, start + lengths[block])).toString()) as string[];
      };
      items.forEach((item, index) => {
        const [holder, block] = [bulk.holderOf(item), Math.floor(index / BLOCK_LENGTH)];
        const get = (): string => (blocks[block] ??= inflate(block))[index % BLOCK_LENGTH];
        if (holder) Object.defineProperty(holder, bulk.field, { get, enumerable: true });
      });
      return items;
    },
  };
}

export class Shelf<Item> {
  /** The runs that the store is known to hold, by their first items. */
  private runs = new Map<Item, Run<Item>>();

  constructor(private readonly format: ListFormat<Item>) {}

  /** Undefined if the store has lost a run. */
  async load(store: Store, shelved: Shelved): Promise<Item[] | undefined> {
    const entries = await store.get(shelved.flat());
    if (entries.includes(undefined)) return undefined;
    const runs = shelved.map((keys) => ({
      keys,
      items: this.format.decode(entries.splice(0, keys.length) as Buffer[]),
    }));
    this.runs = new Map(runs.map((run) => [run.items[0], run]));
    return runs.flatMap(({ items }) => items);
  }

  async save(store: Store, list: readonly Item[]): Promise<Shelved> {
    const runs: Run<Item>[] = [];
    const fresh: StoreEntry[] = [];
    for (let start = 0, end = 1; start < list.length; start = end++) {
      while (end < list.length && !this.format.begins(list[end])) end++;
      const items = list.slice(start, end);
      const known = this.runs.get(items[0]);
      if (known?.items.length === items.length && known.items.every((item, index) => item === items[index])) {
        runs.push({ items, keys: known.keys });
        continue;
      }
      const entries = this.format.encode(items).map((value) => ({ key: keyOf('run', hash('sha256', value)), value }));
      fresh.push(...entries);
      runs.push({ items, keys: entries.map(({ key }) => key) });
    }
    this.runs = new Map(runs.map((run) => [run.items[0], run]));
    await store.put(fresh);
    return runs.map(({ keys }) => keys);
  }
}
