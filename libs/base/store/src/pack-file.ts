/** Many entries in one file: a table, and then blocks that are compressed and checked one by one. */
import { randomBytes } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { StoreEntry } from '@defuse/graph';
import { decodeEntry, encodeBlock, encodeTable } from './entry-format';

/** Reading one entry costs its whole block, a few milliseconds. Smaller blocks would repeat more of each other. */
const blockBytes = 2 << 20;

/** Packs of this many entries come from cold builds, and are most of a cache. An edit writes fewer, and waits for them. */
const manyEntries = 40;

const keySize = 32;
const lengthSize = 4;

/** A pack's name is 12 random digits, and then 4 that count its entries, so that measuring a folder opens no file. */
export const mostEntriesInPack = 0xffff;

export function entriesInPack(name: string): number {
  return parseInt(name.slice(12), 16);
}

export interface Block {
  readonly pack: string;
  readonly number: number;
  readonly offset: number;
  readonly length: number;
}

/** Where a value lies in its block, once that is decompressed. */
export interface Place {
  readonly block: Block;
  readonly start: number;
  readonly end: number;
}

function lengthBytes(length: number): Buffer {
  const bytes = Buffer.allocUnsafe(lengthSize);
  bytes.writeUInt32BE(length);
  return bytes;
}

/** A block holds one kind: those compress best together, and a reader of one kind need not pay for the others. */
function groupIntoBlocks(entries: readonly StoreEntry[]): StoreEntry[][] {
  const blocks: StoreEntry[][] = [];
  const open = new Map<string | undefined, { members: StoreEntry[]; bytes: number }>();
  for (const entry of entries) {
    let block = open.get(entry.kind);
    if (!block || block.bytes >= blockBytes) {
      open.set(entry.kind, (block = { members: [], bytes: 0 }));
      blocks.push(block.members);
    }
    block.members.push(entry);
    block.bytes += entry.value.length;
  }
  return blocks;
}

export function encodePackFile(entries: readonly StoreEntry[]): { name: string; bytes: Buffer } {
  const name = randomBytes(6).toString('hex') + entries.length.toString(16).padStart(4, '0');
  const rows: Buffer[] = [];
  const blocks = groupIntoBlocks(entries).map((members, number) => {
    const values = Buffer.concat(members.map(({ value }) => value));
    const block = encodeBlock(`${name} ${number}`, values, entries.length >= manyEntries);
    rows.push(lengthBytes(block.length), lengthBytes(members.length));
    for (const { key, value } of members) rows.push(Buffer.from(key, 'hex'), lengthBytes(value.length));
    return block;
  });
  const table = encodeTable(name, Buffer.concat(rows));
  return { name, bytes: Buffer.concat([lengthBytes(table.length), table, ...blocks]) };
}

/** Shorter than asked for where the file is. */
function readRange(path: string, offset: number, length: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(Math.min(length, fstatSync(file).size));
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offset));
  } finally {
    closeSync(file);
  }
}

/** Undefined if it is damaged. Throws if the file cannot be read. */
export function readTable(path: string, pack: string): Map<string, Place> | undefined {
  const head = readRange(path, 0, lengthSize);
  const table = head.length === lengthSize && decodeEntry(pack, readRange(path, lengthSize, head.readUInt32BE()));
  if (!table) return undefined;
  const places = new Map<string, Place>();
  let offset = lengthSize + head.readUInt32BE();
  for (let at = 0, number = 0; at < table.length; number++) {
    const block = { pack, number, offset, length: table.readUInt32BE(at) };
    let count = table.readUInt32BE(at + lengthSize);
    at += 2 * lengthSize;
    for (let start = 0; count-- > 0; at += keySize + lengthSize) {
      const end = start + table.readUInt32BE(at + keySize);
      places.set(table.toString('hex', at, at + keySize), { block, start, end });
      start = end;
    }
    offset += block.length;
  }
  return places;
}

/** Undefined if it is damaged. Throws if the file cannot be read. */
export function readBlock(path: string, { pack, number, offset, length }: Block): Buffer | undefined {
  return decodeEntry(`${pack} ${number}`, readRange(path, offset, length));
}
