/**
 * After an edit to a C++ file, nearly every function is printed as before. One whose text is the same, and whose
 * names and numbers still stand for the same things, is not indexed again.
 */
import { parseCopy, type Entity } from './entity';
import type { Global } from './model';

interface Entry {
  readonly text: string;
  readonly entity: Entity;
  indexed?: Indexed;
}

interface Indexed {
  readonly global: Global;
  /** The names and numbers in its text. */
  readonly tokens: readonly string[];
  readonly meanings: readonly string[];
}

export class IndexMemo {
  /** The share of the last module's text that had to be indexed. */
  missed = 0;
  private entries = new Map<Entity, Entry>();
  private length = 0;

  /** Begins a module, and forgets all that it does not hold. */
  parse(texts: readonly string[]): Entity[] {
    const last = new Map([...this.entries.values()].map((entry) => [entry.text, entry]));
    [this.entries, this.length, this.missed] = [new Map(), 0, 0];
    return texts.map((slice) => {
      const entry = last.get(slice) ?? parseCopy(slice);
      this.entries.set(entry.entity, entry);
      this.length += slice.length;
      return entry.entity;
    });
  }

  /** `index` adds every token on whose meaning its result depends. */
  globalFor(entity: Entity, meaningOf: (token: string) => string, index: (tokens: Set<string>) => Global): Global {
    const entry = this.entries.get(entity) as Entry;
    const { indexed } = entry;
    if (indexed?.tokens.every((token, at) => meaningOf(token) === indexed.meanings[at])) return indexed.global;
    const met = new Set<string>();
    const [global, tokens] = [index(met), [...met]];
    entry.indexed = { global, tokens, meanings: tokens.map(meaningOf) };
    this.missed += entry.text.length / this.length;
    return global;
  }
}
