/** The nodes and the parts of a file's last build. The parts are the nodes' results, so they are not stored again. */
import { readElf, type ElfObject } from '@defuse/elf';
import { bulkyList, ChunkedList, keyOf, resultOf } from '@defuse/graph';
import type { ChunkKeys, GraphState, Hint, HintFormat, LocalTier, NodeRecord } from '@defuse/graph';
import { CODE_IDENTITY } from '@defuse/sys';

export interface KeptPart {
  readonly key: string;
  readonly bytes: Buffer;
  readonly object: ElfObject;
}

interface Head {
  readonly records: ChunkKeys;
  readonly retainedAt: number;
}

/** Marking thousands of entries as used takes longer than an edit's own stages, and pruning needs no finer times. */
const RETAIN_EVERY_MS = 10 * 60_000;

const RECORDS = bulkyList<NodeRecord>(({ subject, stage }) => `${subject}\t${stage}`, {
  split: ({ inputs, ...rest }) => [inputs, rest],
  holderOf: (record) => record,
  field: 'inputs',
});

const compare = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0);

export interface PreviousBuild extends GraphState {
  /** By the keys of their nodes. */
  readonly parts: ReadonlyMap<string, KeptPart>;
}

class Format implements HintFormat<PreviousBuild, Head> {
  private retainedAt?: number;
  private readonly records = new ChunkedList(RECORDS);

  sizeOf({ records, parts }: PreviousBuild): number {
    return [...parts.values()].reduce((sum, { bytes }) => sum + bytes.length + 4000, 4000 * records.length);
  }

  async read(head: Head, store: LocalTier): Promise<PreviousBuild | undefined> {
    this.retainedAt = head.retainedAt;
    const records = await this.records.load(store, head.records);
    if (!records) return undefined;
    const keys = records.flatMap(({ stage, key }) => (stage === 'generate' || stage === 'checks' ? key : []));
    const parts = new Map<string, KeptPart>();
    for (const [at, stored] of (await store.get(keys)).entries())
      if (stored) parts.set(keys[at], { key: keys[at], bytes: resultOf(stored), object: readElf(resultOf(stored)) });
    return { records, parts };
  }

  async write({ records }: PreviousBuild, store: LocalTier): Promise<Head> {
    // A first build has just read or written all of its entries.
    this.retainedAt ??= Date.now();
    if (Math.abs(Date.now() - this.retainedAt) > RETAIN_EVERY_MS) {
      store.retain(records.map(({ key }) => key));
      this.retainedAt = Date.now();
    }
    const inOrder = records.toSorted(
      (left, right) => compare(left.subject, right.subject) || compare(left.stage, right.stage),
    );
    return { records: await this.records.save(store, inOrder), retainedAt: this.retainedAt };
  }
}

/** `name` tells the file, and its output, from all others on this machine. */
export function previousBuildOf(name: string): Hint<PreviousBuild> {
  return { key: keyOf('previous graph', CODE_IDENTITY, name), format: () => new Format() };
}
