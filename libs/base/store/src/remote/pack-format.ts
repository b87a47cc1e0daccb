/** A pack holds many entries in one blob. A pack list says which packs the builds of one file have used. */
import type { StoreEntry } from '@defuse/graph';
import { isKey } from '../local-store';

export interface Pack {
  readonly namespace: string;
  readonly digest: string;
  /** Before compression. */
  readonly bytes: number;
  readonly keys: readonly string[];
  /** Whether the latest build used it, which makes it worth fetching before anything is asked for. */
  readonly current: boolean;
}

const entryHeaderSize = 36;

export function encodePack(entries: readonly StoreEntry[]): Buffer {
  return Buffer.concat(
    entries.flatMap(({ key, value }) => {
      const header = Buffer.allocUnsafe(entryHeaderSize);
      header.write(key, 'hex');
      header.writeUInt32BE(value.length, 32);
      return [header, value];
    }),
  );
}

/** The values are views of `pack`. */
export function decodePack(pack: Buffer): Map<string, Buffer> {
  const entries = new Map<string, Buffer>();
  for (let offset = 0; offset + entryHeaderSize <= pack.length;) {
    const start = offset + entryHeaderSize;
    const end = start + pack.readUInt32BE(offset + 32);
    if (end <= pack.length) entries.set(pack.toString('hex', offset, offset + 32), pack.subarray(start, end));
    offset = end;
  }
  return entries;
}

export function encodePackList(packs: readonly Pack[]): Buffer {
  return Buffer.from(JSON.stringify(packs));
}

function isPack(pack: Partial<Pack> | null): pack is Pack {
  const hasKeys = Array.isArray(pack?.keys) && pack.keys.every((key) => typeof key === 'string');
  return hasKeys && isKey(String(pack.digest)) && typeof pack.namespace === 'string' && typeof pack.bytes === 'number';
}

export function decodePackList(list: Buffer): Pack[] {
  try {
    return (JSON.parse(list.toString()) as Partial<Pack>[]).filter(isPack);
  } catch {
    return [];
  }
}
