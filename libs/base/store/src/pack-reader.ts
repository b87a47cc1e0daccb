import { existsSync, rmSync, utimesSync } from 'node:fs';
import type { StoreEntry } from '@defuse/graph';
import { attempt } from './attempt';
import { readBlock, readTable, type Block, type Place } from './pack-file';
import type { PackIndex } from './pack-index';

/** Of decompressed blocks. */
const mostBytesHeld = 32 << 20;

export function packPath(root: string, pack: string): string {
  return `${root}/${pack[0]}/${pack}.pack`;
}

/** Finds entries in packs. Those that were written together are mostly read together, so it keeps what it has opened. */
export class PackReader {
  private readonly places = new Map<string, Place>();
  private readonly opened = new Map<string, ReadonlyMap<string, Place>>();
  /** The least recently used stands first. */
  private readonly blocks = new Map<Block, Buffer>();
  private bytesHeld = 0;

  constructor(
    private readonly root: string,
    private readonly index: PackIndex,
    /** Is given what was still sound in a pack that had to go. */
    private readonly onDamage: (saved: readonly StoreEntry[]) => void,
  ) {}

  /** Marks the packs as used. What it finds may still prove damaged. */
  locate(keys: readonly string[]): (Place | undefined)[] {
    const present = new Map<string, boolean>();
    const placeOf = (key: string): Place | undefined => {
      const place = this.places.get(key);
      if (!place) return undefined;
      const { pack } = place.block;
      if (!present.has(pack)) present.set(pack, this.touch(pack));
      return present.get(pack) ? place : undefined;
    };
    const unknown = keys.filter((key) => !placeOf(key));
    for (const pack of new Set(this.index.find(unknown))) if (pack) this.open(pack);
    return keys.map(placeOf);
  }

  read(keys: readonly string[]): (Buffer | undefined)[] {
    const places = this.locate(keys);
    const wanted = new Map<Block, number[]>();
    places.forEach((place, at) => place && (wanted.get(place.block)?.push(at) ?? wanted.set(place.block, [at])));
    const values = Array<Buffer | undefined>(keys.length).fill(undefined);
    for (const [block, positions] of wanted) {
      const bytes = this.bytesOf(block);
      for (const at of positions) {
        const { start, end } = places[at] as Place;
        // A copy, since a view would keep the whole block alive.
        values[at] = bytes && Buffer.from(bytes.subarray(start, end));
      }
    }
    return values;
  }

  release(): void {
    for (const held of [this.places, this.opened, this.blocks]) held.clear();
    this.bytesHeld = 0;
  }

  private touch(pack: string): boolean {
    const [path, now] = [packPath(this.root, pack), Date.now() / 1000];
    if (attempt(() => utimesSync(path, now, now)) || existsSync(path)) return true;
    this.forget(pack);
    return false;
  }

  private open(pack: string): void {
    const table = this.opened.get(pack) ?? this.checked(pack, (path) => readTable(path, pack));
    if (!table) return;
    this.opened.set(pack, table);
    for (const [key, place] of table) this.places.set(key, place);
  }

  private forget(pack: string): void {
    for (const [key, place] of this.opened.get(pack) ?? []) if (this.places.get(key) === place) this.places.delete(key);
    this.opened.delete(pack);
  }

  private bytesOf(block: Block): Buffer | undefined {
    const bytes = this.blocks.get(block) ?? this.checked(block.pack, (path) => readBlock(path, block));
    if (!bytes) return undefined;
    if (!this.blocks.delete(block)) this.bytesHeld += bytes.length;
    for (const [oldest, { length }] of this.blocks) {
      if (this.bytesHeld <= mostBytesHeld) break;
      this.blocks.delete(oldest);
      this.bytesHeld -= length;
    }
    this.blocks.set(block, bytes);
    return bytes;
  }

  /** A damaged pack is removed, so that nobody takes its entries for present. */
  private checked<Value>(pack: string, read: (path: string) => Value | undefined): Value | undefined {
    const path = packPath(this.root, pack);
    // Asking first is six times cheaper than the exception of a failed open.
    if (!existsSync(path)) return undefined;
    try {
      const value = read(path);
      if (value) return value;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EISDIR') return undefined;
    }
    const saved: StoreEntry[] = [];
    attempt(() => this.salvage(pack, saved));
    this.forget(pack);
    this.onDamage(attempt(() => rmSync(path, { recursive: true })) ? saved : []);
    return undefined;
  }

  private salvage(pack: string, saved: StoreEntry[]): void {
    let [last, bytes]: [Block?, Buffer?] = [];
    for (const [key, { block, start, end }] of this.opened.get(pack) ?? []) {
      if (block !== last) bytes = readBlock(packPath(this.root, pack), (last = block));
      if (bytes) saved.push({ key, value: bytes.subarray(start, end), kind: `${pack} ${block.number}` });
    }
  }
}
