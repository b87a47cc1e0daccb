import type { ElfObject } from '@defuse/elf';
import { keyOf, type NodeRecord, type Store } from '@defuse/graph';
import type { Inputs } from './inputs';
import type { PreambleMemory } from './preamble/memory';
import type { Memory } from './short-path/memory';
import { CODE_IDENTITY } from './version';

/** What the last build of one file leaves for the next. The watcher keeps it in memory, the launcher in the store. */
export class FileState {
  inputs?: Inputs;
  /** The parts of the last object, parsed, by key. */
  objects = new Map<string, ElfObject>();
  /** For C, what the short path starts from. */
  lastBuild?: Memory;
  /** For C++. */
  preamble?: PreambleMemory;
  private records?: readonly NodeRecord[];
  private readonly key: string;

  /** `name` tells the file, and its output, from all others on this machine. */
  constructor(readonly name: string) {
    this.key = keyOf('records', CODE_IDENTITY, name);
  }

  async loadRecords(store: Store): Promise<readonly NodeRecord[]> {
    if (this.records) return this.records;
    const [stored] = await store.get([this.key]);
    return (this.records ??= stored ? (JSON.parse(stored.toString()) as NodeRecord[]) : []);
  }

  setRecords(records: readonly NodeRecord[]): void {
    this.records = records;
  }

  async saveRecords(store: Store): Promise<void> {
    if (this.records) await store.put([{ key: this.key, value: Buffer.from(JSON.stringify(this.records)) }]);
  }
}
