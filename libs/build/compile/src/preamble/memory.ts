/** A C++ file's preamble, kept in memory by the watcher and in the store for every other process. */
import { hash } from 'node:crypto';
import { keyOf, type Store } from '@defuse/graph';
import type { Inputs } from '../inputs';
import { Indexer } from './indexer';

export interface Preamble {
  readonly text: string;
  /** The file's headers. It is dropped when one is saved. */
  readonly headers: Inputs;
  /** Why it was tried and cannot be used. */
  readonly refusal?: string;
  /** The key of the precompiled header. Absent until the file is compiled a second time. */
  readonly plain?: string;
  /** A header whose templates are instantiated, and the state of the file for which that was shown to be right. */
  readonly instantiated?: { readonly key: string; readonly declarations: string; readonly definitions: string };
  readonly respelled?: readonly string[];
  /** The file has had warnings in colour, which only a run without it prints as usual. */
  readonly hasColour?: boolean;
  /** Some warning could be lost with it. */
  readonly hidesWarnings?: boolean;
}

export class PreambleMemory {
  isPreparing = false;
  readonly indexer: Indexer;
  private preamble?: Preamble;
  private loaded?: { readonly key: string; readonly bytes: Buffer };
  private readonly key: string;

  /** `identity` covers the file, the compiler and the flags. */
  constructor(
    readonly identity: string,
    private readonly store: Store,
  ) {
    this.key = keyOf('preamble', identity);
    this.indexer = new Indexer(identity);
  }

  async recall(): Promise<Preamble | undefined> {
    if (this.preamble) return this.preamble;
    const [stored] = await this.store.get([this.key]);
    return (this.preamble ??= stored && (JSON.parse(stored.toString()) as Preamble));
  }

  keep(preamble: Preamble): Promise<void> {
    this.preamble = preamble;
    return this.store.put([{ key: this.key, value: Buffer.from(JSON.stringify(preamble)) }]);
  }

  /** Undefined if the store has lost it. */
  async readHeader(key: string): Promise<Buffer | undefined> {
    if (this.loaded?.key !== key) {
      const [bytes] = await this.store.get([key]);
      this.loaded = bytes && { key, bytes };
    }
    return this.loaded?.bytes;
  }

  async writeHeader(bytes: Buffer): Promise<string> {
    const key = keyOf('precompiled header', hash('sha256', bytes));
    this.loaded = { key, bytes };
    await this.store.put([{ key, value: bytes, isHot: true }]);
    return key;
  }
}
