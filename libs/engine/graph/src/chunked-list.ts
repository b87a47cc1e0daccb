/**
 * Long lists in the store, cut into chunks at places that their own items choose. After an edit most chunks hold the
 * very items that were loaded, so saving costs as much as the edit and not as much as the file.
 */
import { hash } from 'node:crypto';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { keyOf, type LocalTier, type Store, type StoreEntry } from './store';

export interface ListFormat<Item> {
  /** Whether a chunk begins with this item. It must depend on the item alone. */
  begins(item: Item): boolean;
  /** A chunk is one or more entries of the store. */
  encode(items: readonly Item[]): Buffer[];
  decode(entries: readonly Buffer[]): Item[];
}

/** The keys of each chunk. */
export type ChunkKeys = readonly (readonly string[])[];

interface Chunk<Item> {
  readonly items: readonly Item[];
  readonly keys: readonly string[];
}

const CHUNK_LENGTH = 64;

/** True for about one name in `CHUNK_LENGTH`. */
export function beginsChunk(name: string): boolean {
  let sum = name.length;
  for (let at = Math.max(0, name.length - 32); at < name.length; at++)
    sum = (Math.imul(sum, 31) + name.charCodeAt(at)) | 0;
  return (Math.imul(sum, 0x9e3779b1) >>> 16) % CHUNK_LENGTH === 0;
}

/** With one byte to a character, which is read several times as fast as UTF-8. */
function toJson(value: unknown): Buffer {
  const escape = (wide: string): string => `\\u${wide.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return Buffer.from(JSON.stringify(value).replace(/[\u0100-\uffff]/g, escape), 'latin1');
}

function fromJson<Value>(bytes: Buffer): Value {
  return JSON.parse(bytes.toString('latin1')) as Value;
}

export function jsonList<Item>(nameOf: (item: Item) => string): ListFormat<Item> {
  return {
    begins: (item) => beginsChunk(nameOf(item)),
    encode: (items) => [toJson(items)],
    decode: ([entry]) => fromJson(entry),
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

/** The texts of one chunk. */
class Texts {
  private texts?: string[];

  constructor(private readonly compressed: Buffer) {}

  static compress(texts: readonly (string | undefined)[]): Buffer {
    const bytes = toJson(texts);
    const params = { [constants.BROTLI_PARAM_QUALITY]: 4, [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length };
    return brotliCompressSync(bytes, { params });
  }

  textOf(index: number): string {
    return (this.texts ??= fromJson<string[]>(brotliDecompressSync(this.compressed)))[index];
  }
}

const PLACE = Symbol('place');
type Holder = { [PLACE]?: readonly [Texts, number] };

/** All holders share one getter. With one each, no two would have the same shape, and V8 would be slow on them all. */
const LAZY_TEXT = {
  enumerable: true,
  get(this: Required<Holder>): string {
    return this[PLACE][0].textOf(this[PLACE][1]);
  },
};

/** Like `jsonList`, but each item's long text stays compressed until it is read. */
export function bulkyList<Item>(nameOf: (item: Item) => string, bulk: Bulk<Item>): ListFormat<Item> {
  return {
    begins: (item) => beginsChunk(nameOf(item)),
    encode(items) {
      const parts = items.map((item) => bulk.split(item));
      return [toJson(parts.map(([, rest]) => rest)), Texts.compress(parts.map(([text]) => text))];
    },
    decode([light, heavy]) {
      const [items, texts] = [fromJson<Item[]>(light), new Texts(heavy)];
      items.forEach((item, index) => {
        const holder: Holder | undefined = bulk.holderOf(item);
        if (holder) Object.defineProperty(holder, bulk.field, LAZY_TEXT)[PLACE] = [texts, index];
      });
      return items;
    },
  };
}

export class ChunkedList<Item> {
  /** The chunks that the store is known to hold, by their first items. */
  private chunks = new Map<Item, Chunk<Item>>();

  constructor(private readonly format: ListFormat<Item>) {}

  /** Undefined if the store has lost a chunk. */
  async load(store: Store, stored: ChunkKeys): Promise<Item[] | undefined> {
    const entries = await store.get(stored.flat());
    if (entries.includes(undefined)) return undefined;
    const chunks = stored.map((keys) => ({
      keys,
      items: this.format.decode(entries.splice(0, keys.length) as Buffer[]),
    }));
    this.chunks = new Map(chunks.map((chunk) => [chunk.items[0], chunk]));
    return chunks.flatMap(({ items }) => items);
  }

  async save(store: LocalTier, list: readonly Item[]): Promise<ChunkKeys> {
    const chunks: Chunk<Item>[] = [];
    const fresh: StoreEntry[] = [];
    for (let start = 0, end; start < list.length; start = end) {
      // An item that a known chunk holds past its start is known to begin none.
      const known = this.chunks.get(list[start]);
      for (end = start + 1; end < list.length; end++)
        if (list[end] !== known?.items[end - start] && this.format.begins(list[end])) break;
      const items = list.slice(start, end);
      if (known?.items.length === items.length && known.items.every((item, index) => item === items[index])) {
        chunks.push(known);
        continue;
      }
      const entries = this.format
        .encode(items)
        .map((value) => ({ key: keyOf('chunk', hash('sha256', value)), value, kind: 'chunk' }));
      fresh.push(...entries);
      chunks.push({ items, keys: entries.map(({ key }) => key) });
    }
    this.chunks = new Map(chunks.map((chunk) => [chunk.items[0], chunk]));
    // Files that include the same headers have many chunks in common.
    const absent = new Set(store.retain(fresh.map(({ key }) => key)));
    await store.put(fresh.filter(({ key }) => absent.has(key)));
    return chunks.map(({ keys }) => keys);
  }
}
