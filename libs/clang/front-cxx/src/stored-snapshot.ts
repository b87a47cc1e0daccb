/** What a C++ file's builds leave for the short path of later ones, and how that is stored. */
import { keyOf, putBlob, type Hint, type HintFormat, type LocalTier, type Store } from '@defuse/graph';
import type { Reads } from '@defuse/inputs';
import type { Compiled, Snapshot } from './bodies/rebuild';

/** A build of all bodies. */
export interface Anchor {
  readonly snapshot: Snapshot;
  /** All that it read but the file itself. */
  readonly headers: Reads;
  readonly sources: readonly string[];
  /** With one byte to a character. */
  readonly dependencies?: string;
}

/** Only the anchor is stored. A new process compiles all bodies that have changed since. */
export interface Builds {
  readonly anchor: Anchor;
  /** The file before its last run of edits to the same functions. Compared with that, taking an edit back loses nothing. */
  readonly base: Snapshot;
  readonly latest: Snapshot;
  /** The partial compiles of the base, by their texts. */
  readonly partials: ReadonlyMap<string, Compiled>;
}

export function buildsFrom(anchor: Anchor): Builds {
  return { anchor, base: anchor.snapshot, latest: anchor.snapshot, partials: new Map() };
}

const BYTES = { global: 6000, entry: 400 };

class Format implements HintFormat<Builds, string> {
  private stored?: { readonly anchor: Anchor; readonly key: string };

  sizeOf({ anchor, partials }: Builds): number {
    return [anchor.snapshot, ...partials.values()].reduce(
      (sum, { module, debug }) =>
        sum + module.globals.length * BYTES.global + (debug?.entries.length ?? 0) * BYTES.entry,
      0,
    );
  }

  async write({ anchor }: Builds, store: LocalTier): Promise<string> {
    if (this.stored?.anchor !== anchor)
      this.stored = { anchor, key: await putBlob(store, Buffer.from(JSON.stringify(anchor)), true) };
    return this.stored.key;
  }

  async read(key: string, store: Store): Promise<Builds | undefined> {
    const [stored] = await store.get([key]);
    if (!stored) return undefined;
    this.stored = { anchor: JSON.parse(stored.toString()) as Anchor, key };
    return buildsFrom(this.stored.anchor);
  }
}

export function buildsHintOf(identity: string): Hint<Builds> {
  return { key: keyOf('previous C++ builds', identity), format: () => new Format() };
}
