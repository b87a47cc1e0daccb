/** The nodes and the parts of a file's last build. In the store they lie in a few long chunks, which are quick to read. */
import { readElf, type ElfObject } from '@defuse/elf';
import { beginsChunk, bulkyList, ChunkedList, keyOf } from '@defuse/graph';
import type { ChunkKeys, GraphState, Hint, HintFormat, ListFormat, LocalTier, NodeRecord } from '@defuse/graph';
import { CODE_IDENTITY } from '@defuse/sys';

export interface KeptPart {
  readonly key: string;
  readonly bytes: Buffer;
  readonly object: ElfObject;
}

interface Head {
  readonly records: ChunkKeys;
  readonly parts: ChunkKeys;
  readonly retainedAt: number;
}

/** Marking thousands of entries as used takes longer than an edit's own stages, and pruning needs no finer times. */
const RETAIN_EVERY_MS = 10 * 60_000;

const RECORDS = bulkyList<NodeRecord>(({ subject, stage }) => `${subject}\t${stage}`, {
  split: ({ inputs, ...rest }) => [inputs, rest],
  holderOf: (record) => record,
  field: 'inputs',
});

const PARTS: ListFormat<KeptPart> = {
  begins: ({ key }) => beginsChunk(key),
  encode: (parts) => [
    Buffer.from(JSON.stringify(parts.map(({ key, bytes }) => [key, bytes.length]))),
    Buffer.concat(parts.map(({ bytes }) => bytes)),
  ],
  decode([list, all]) {
    let end = 0;
    return (JSON.parse(list.toString()) as [string, number][]).map(([key, length]) => {
      const bytes = all.subarray(end, (end += length));
      return { key, bytes, object: readElf(bytes) };
    });
  },
};

const compare = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0);

export interface PreviousBuild extends GraphState {
  /** By the keys of their nodes. */
  readonly parts: ReadonlyMap<string, KeptPart>;
}

class Format implements HintFormat<PreviousBuild, Head> {
  private retainedAt?: number;
  private readonly records = new ChunkedList(RECORDS);
  private readonly parts = new ChunkedList(PARTS);

  sizeOf({ records, parts }: PreviousBuild): number {
    return [...parts.values()].reduce((sum, { bytes }) => sum + bytes.length + 4000, 4000 * records.length);
  }

  async read(head: Head, store: LocalTier): Promise<PreviousBuild | undefined> {
    this.retainedAt = head.retainedAt;
    const [parts = [], records] = [
      await this.parts.load(store, head.parts),
      await this.records.load(store, head.records),
    ];
    return records && { records, parts: new Map(parts.map((part) => [part.key, part])) };
  }

  async write({ records, parts }: PreviousBuild, store: LocalTier): Promise<Head> {
    // A first build has just read or written all of its entries.
    this.retainedAt ??= Date.now();
    if (Math.abs(Date.now() - this.retainedAt) > RETAIN_EVERY_MS) {
      store.retain(records.map(({ key }) => key));
      this.retainedAt = Date.now();
    }
    const inOrder = records.toSorted(
      (left, right) => compare(left.subject, right.subject) || compare(left.stage, right.stage),
    );
    return {
      records: await this.records.save(store, inOrder),
      parts: await this.parts.save(
        store,
        inOrder.flatMap(({ key }) => parts.get(key) ?? []),
      ),
      retainedAt: this.retainedAt,
    };
  }
}

/** `name` tells the file, and its output, from all others on this machine. */
export function previousBuildOf(name: string): Hint<PreviousBuild> {
  return { key: keyOf('previous graph', CODE_IDENTITY, name), format: () => new Format() };
}
