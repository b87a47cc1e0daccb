/**
 * Says which pack holds a key: a hash table in one file, of which a look-up reads a few hundred bytes.
 * It only gives leads, which the pack then confirms, so it needs neither checksums nor locks. Damage, or two writers
 * that take one slot in the same instant, cost a miss.
 */
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';

/** A slot is the start of a key, and then the name of a pack. A free one is all zeros. */
const prefixSize = 8;
const slotSize = 16;
const slotsPerBucket = 16;
const bucketSize = slotSize * slotsPerBucket;
const freeSlot = Buffer.alloc(slotSize);

/** A key has one bucket in each level, and lies in the first that had room. So the table grows, and nothing moves. */
const firstLevelBuckets = 64;
const growth = 4;
const levels = 9;

/** Gives the bucket at an offset. Past the table's end it is empty. */
type BucketReader = (offset: number) => Buffer;

/** The slot that has this prefix, or else the free one that it would take. */
function findSlot(prefix: Buffer, bucketAt: BucketReader): { offset: number; slot: Buffer } | undefined {
  const [high, low] = [prefix.readUInt32BE(0), prefix.readUInt32BE(4)];
  for (let level = 0, first = 0, count = firstLevelBuckets; level < levels; level++, first += count, count *= growth) {
    const offset = (first + (high % count)) * bucketSize;
    const bucket = bucketAt(offset);
    for (let step = 0; step < slotsPerBucket; step++) {
      // Keys start at different slots, so that writers seldom want the same one.
      const at = ((low + step) % slotsPerBucket) * slotSize;
      const [slotHigh, slotLow] = [bucket.readUInt32BE(at), bucket.readUInt32BE(at + 4)];
      if ((slotHigh === high && slotLow === low) || (slotHigh === 0 && slotLow === 0))
        return { offset: offset + at, slot: bucket.subarray(at, at + slotSize) };
    }
  }
  return undefined;
}

const scratch = Buffer.alloc(bucketSize);

function readerOf(file: number): BucketReader {
  return (offset) => scratch.fill(0, readSync(file, scratch, 0, bucketSize, offset));
}

function* takenSlots(table: Buffer): Generator<[slot: Buffer, offset: number]> {
  for (let offset = 0; offset + slotSize <= table.length; offset += slotSize) {
    if (table.readUInt32BE(offset) !== 0 || table.readUInt32BE(offset + 4) !== 0)
      yield [table.subarray(offset, offset + slotSize), offset];
  }
}

function tableOf(slots: Iterable<Buffer>): Buffer {
  let table = Buffer.alloc(0);
  const bucketAt: BucketReader = (offset) => {
    if (offset >= table.length) table = Buffer.concat([table], Math.max(offset + bucketSize, 2 * table.length));
    return table.subarray(offset, offset + bucketSize);
  };
  let end = 0;
  for (const slot of slots) {
    const found = findSlot(slot, bucketAt);
    if (found) end = Math.max(end, found.offset + slot.copy(found.slot));
  }
  return table.subarray(0, end);
}

export class PackIndex {
  constructor(private readonly path: string) {}

  /** The pack that last took each key. Never throws. */
  find(keys: readonly string[]): (string | undefined)[] {
    if (keys.length === 0 || !existsSync(this.path)) return [];
    try {
      return this.withFile(constants.O_RDONLY, (file) =>
        keys.map((key) => {
          const slot = findSlot(Buffer.from(key.slice(0, 2 * prefixSize), 'hex'), readerOf(file))?.slot;
          return slot && !slot.equals(freeSlot) ? slot.toString('hex', prefixSize) : undefined;
        }),
      );
    } catch {
      return [];
    }
  }

  add(keys: readonly string[], pack: string): void {
    const slots = keys.map((key) => Buffer.from(key.slice(0, 2 * prefixSize) + pack, 'hex'));
    try {
      this.write(slots);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EISDIR') throw error;
      this.remove();
      this.write(slots);
    }
  }

  /** Drops the slots of packs that are gone, and shrinks. `listPacks` is called after the table has been read. */
  compact(listPacks: () => ReadonlySet<string>, temporary: string): void {
    if (!existsSync(this.path)) return;
    this.withFile(constants.O_RDONLY, (file) => {
      const before = readFileSync(file);
      const packs = listPacks();
      if (packs.size === 0) return this.remove();
      function* live(): Generator<Buffer> {
        for (const [slot] of takenSlots(before)) if (packs.has(slot.toString('hex', prefixSize))) yield slot;
      }
      try {
        writeFileSync(temporary, tableOf(live()));
        renameSync(temporary, this.path);
      } finally {
        rmSync(temporary, { force: true });
      }
      // Builds have gone on writing to the table that was just replaced.
      const after = Buffer.alloc(fstatSync(file).size);
      readSync(file, after, 0, after.length, 0);
      const added: Buffer[] = [];
      for (const [slot, offset] of takenSlots(after))
        if (!slot.equals(before.subarray(offset, offset + slotSize))) added.push(slot);
      this.write(added);
    });
  }

  private remove(): void {
    rmSync(this.path, { force: true, recursive: true });
  }

  private write(slots: readonly Buffer[]): void {
    this.withFile(constants.O_RDWR | constants.O_CREAT, (file) => {
      for (const slot of slots) {
        const found = findSlot(slot, readerOf(file));
        if (found) writeSync(file, slot, 0, slotSize, found.offset);
      }
    });
  }

  private withFile<Result>(flags: number, use: (file: number) => Result): Result {
    const file = openSync(this.path, flags);
    try {
      return use(file);
    } finally {
      closeSync(file);
    }
  }
}
