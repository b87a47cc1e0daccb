/** The nodes and the parts of a file's last build. In the store they lie in a few long runs, which are quick to read. */
import type { BuildStore } from '@defuse/store';
import { readElf, type ElfObject } from '@defuse/elf';
import { keyOf, type NodeRecord, type Store } from '@defuse/graph';
import type { Part, ObjectPart } from '@defuse/stages';
import { beginsRun, bulkyList, Shelf, type ListFormat, type Shelved } from './shelf';
import { CODE_IDENTITY } from './version';

interface KeptPart {
  readonly key: string;
  readonly bytes: Buffer;
  readonly object: ElfObject;
}

interface Head {
  readonly records: Shelved;
  readonly parts: Shelved;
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
  begins: ({ key }) => beginsRun(key),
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

export class LastGraph {
  private records?: readonly NodeRecord[];
  private parts = new Map<string, KeptPart>();
  private retainedAt?: number;
  private readonly shelves = { records: new Shelf(RECORDS), parts: new Shelf(PARTS) };
  private readonly key: string;

  constructor(name: string) {
    this.key = keyOf('last graph', CODE_IDENTITY, name);
  }

  async recall(store: Store): Promise<readonly NodeRecord[]> {
    if (this.records) return this.records;
    const [stored] = await store.get([this.key]);
    if (!stored) return (this.records ??= []);
    const head = JSON.parse(stored.toString()) as Head;
    this.retainedAt = head.retainedAt;
    for (const part of (await this.shelves.parts.load(store, head.parts)) ?? []) this.parts.set(part.key, part);
    const records = await this.shelves.records.load(store, head.records);
    return (this.records ??= records ?? []);
  }

  /** Takes a build's nodes in place of the last one's, and returns its parts as objects. */
  async advance(records: readonly NodeRecord[], parts: readonly Part[]): Promise<ObjectPart[]> {
    const fresh = parts.filter(({ node }) => !this.parts.has(node.key));
    const bytes = await Promise.all(fresh.map(({ node }) => node.bytes()));
    const known = this.parts;
    fresh.forEach(({ node: { key } }, at) => known.set(key, { key, bytes: bytes[at], object: readElf(bytes[at]) }));
    this.records = records;
    this.parts = new Map();
    return parts.map(({ owner, node: { key } }) => {
      const part = known.get(key) as KeptPart;
      this.parts.set(key, part);
      return { owner, object: part.object };
    });
  }

  async save(store: BuildStore): Promise<void> {
    const { records = [], parts, shelves } = this;
    // A first build has just read or written all of its entries.
    this.retainedAt ??= Date.now();
    if (Math.abs(Date.now() - this.retainedAt) > RETAIN_EVERY_MS) {
      store.retain(records.map(({ key }) => key));
      this.retainedAt = Date.now();
    }
    const inOrder = records.toSorted(
      (left, right) => compare(left.subject, right.subject) || compare(left.stage, right.stage),
    );
    const head: Head = {
      records: await shelves.records.save(store.local, inOrder),
      parts: await shelves.parts.save(
        store.local,
        inOrder.flatMap(({ key }) => parts.get(key) ?? []),
      ),
      retainedAt: this.retainedAt,
    };
    await store.local.put([{ key: this.key, value: Buffer.from(JSON.stringify(head)) }]);
  }
}
