import type { ElfObject } from '@defuse/elf';
import { keyOf, type NodeRecord, type Plans, type Store } from '@defuse/graph';
import type { Inputs } from './inputs';
import type { PreambleMemory } from './preamble/memory';
import { bulkyList, Shelf, type Shelved } from './shelf';
import type { Memory } from './short-path/memory';
import { CODE_IDENTITY } from './version';

const labelOf = ({ subject, stage }: NodeRecord): string => `${subject}\t${stage}`;

const RECORDS = bulkyList<NodeRecord>(labelOf, {
  split: ({ inputs, ...rest }) => [inputs, rest],
  holderOf: (record) => record,
  field: 'inputs',
});

/** What the last build of one file leaves for the next. The watcher keeps it in memory, the launcher in the store. */
export class FileState {
  inputs?: Inputs;
  /** The parts of the last object, parsed, by key. */
  objects = new Map<string, ElfObject>();
  plans?: Plans;
  /** For C, what the short path starts from. */
  lastBuild?: Memory;
  /** For C++. */
  preamble?: PreambleMemory;
  private records?: readonly NodeRecord[];
  private readonly shelf = new Shelf(RECORDS);
  private readonly key: string;

  /** `name` tells the file, and its output, from all others on this machine. */
  constructor(readonly name: string) {
    this.key = keyOf('records', CODE_IDENTITY, name);
  }

  async loadRecords(store: Store): Promise<readonly NodeRecord[]> {
    if (this.records) return this.records;
    const [stored] = await store.get([this.key]);
    const loaded = stored && (await this.shelf.load(store, JSON.parse(stored.toString()) as Shelved));
    return (this.records ??= loaded ?? []);
  }

  setRecords(records: readonly NodeRecord[]): void {
    this.records = records;
  }

  async saveRecords(store: Store): Promise<void> {
    if (!this.records) return;
    const compare = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0);
    const sorted = this.records.toSorted(
      (left, right) => compare(left.subject, right.subject) || compare(left.stage, right.stage),
    );
    await store.put([{ key: this.key, value: Buffer.from(JSON.stringify(await this.shelf.save(store, sorted))) }]);
  }
}
