/** A C file's last build, kept in memory by the watcher and in the store for every other process. */
import type { Content, Definition, Outline, Snapshot } from '@defuse/c-source';
import type { DebugTable } from '@defuse/debug-info';
import { keyOf, type Store } from '@defuse/graph';
import type { Global, Module } from '@defuse/units';
import type { Inputs } from '../inputs';
import { beginsRun, bulkyList, jsonList, Shelf, type ListFormat, type Shelved } from '../shelf';

export interface LastBuild extends Snapshot {
  readonly debug?: DebugTable;
  readonly inputs: Inputs;
}

/** A build after which the next cannot take the short path. */
export interface Refusal {
  readonly reason: string;
}

/** An index into the paths or -1, three lines, and the span's ends if there is one. */
type Position = [path: number, firstLine: number, openLine: number, closeLine: number, start?: number, end?: number];

interface Head {
  readonly inputs: Inputs;
  readonly diagnostics: string;
  readonly module: Omit<Module, 'globals' | 'shared'>;
  readonly outline: Omit<Outline, 'items' | 'definitions'>;
  readonly paths: readonly string[];
  readonly positions: readonly Position[];
  /** Each text's path, and how many pieces it has. */
  readonly texts: readonly (readonly [string, number])[];
  readonly shelved: Record<'globals' | 'tables' | 'items' | 'contents' | 'pieces', Shelved>;
}

const GLOBALS = bulkyList<Global>(({ name }) => name, {
  split: (global) =>
    global.traits
      ? [global.definition?.text, { ...global, definition: { ...global.definition, text: undefined } }]
      : [undefined, global],
  holderOf: ({ traits, definition }) => traits && definition,
  field: 'text',
});

const PIECES: ListFormat<string> = {
  begins: () => true,
  encode: ([piece]) => [Buffer.from(piece, 'latin1')],
  decode: ([entry]) => [entry.toString('latin1')],
};

function piecesOf(path: string, text: string, definitions: readonly Definition[]): string[] {
  const cuts = definitions.flatMap((each) =>
    each.span && each.path === path && beginsRun(each.content.name) ? each.span.start : [],
  );
  return [0, ...cuts].map((start, index) => text.slice(start, cuts[index]));
}

export class Memory {
  private last?: LastBuild | Refusal;
  private readonly key: string;
  private readonly globals = new Shelf(GLOBALS);
  /** The module's shared entries, and its debug information if it has any. */
  private readonly tables = new Shelf<Module['shared'] | DebugTable>({ ...jsonList(() => ''), begins: () => true });
  private readonly items = new Shelf(jsonList<string>((item) => item));
  private readonly contents = new Shelf(jsonList<Content>(({ name }) => name));
  private readonly pieces = new Shelf(PIECES);

  /** `identity` covers the file, the compiler and the flags. */
  constructor(readonly identity: string) {
    this.key = keyOf('last build', identity);
  }

  async recall(store: Store): Promise<LastBuild | Refusal | undefined> {
    return (this.last ??= await this.load(store));
  }

  async keep(store: Store, last: LastBuild | Refusal): Promise<void> {
    this.last = last;
    const head = 'reason' in last ? last : await this.shelve(store, last);
    await store.put([{ key: this.key, value: Buffer.from(JSON.stringify(head)) }]);
  }

  private async shelve(store: Store, last: LastBuild): Promise<Head> {
    const { globals, shared, ...module } = last.module;
    const { items, definitions, ...outline } = last.outline;
    const paths = [...new Set(definitions.flatMap(({ path }) => path ?? []))];
    const numbers = new Map<string | undefined, number>(paths.map((path, number) => [path, number]));
    const positions = definitions.map(({ path, firstLine, openLine, closeLine, span }): Position => {
      const lines = [numbers.get(path) ?? -1, firstLine, openLine, closeLine] as const;
      return span ? [...lines, span.start, span.end] : [...lines];
    });
    const texts = [...last.texts].map(([path, text]) => [path, piecesOf(path, text, definitions)] as const);
    const shelved = {
      tables: await this.tables.save(store, last.debug ? [shared, last.debug] : [shared]),
      globals: await this.globals.save(store, globals),
      items: await this.items.save(store, items),
      contents: await this.contents.save(
        store,
        definitions.map(({ content }) => content),
      ),
      pieces: await this.pieces.save(
        store,
        texts.flatMap(([, pieces]) => pieces),
      ),
    };
    const { inputs, diagnostics } = last;
    return {
      inputs,
      diagnostics,
      module,
      outline,
      paths,
      positions,
      shelved,
      texts: texts.map(([path, { length }]) => [path, length]),
    };
  }

  private async load(store: Store): Promise<LastBuild | Refusal | undefined> {
    const [stored] = await store.get([this.key]);
    const head = stored && (JSON.parse(stored.toString()) as Head | Refusal);
    if (!head || 'reason' in head) return head;
    const { inputs, diagnostics, shelved, paths } = head;
    const globals = await this.globals.load(store, shelved.globals);
    const tables = await this.tables.load(store, shelved.tables);
    const items = await this.items.load(store, shelved.items);
    const contents = await this.contents.load(store, shelved.contents);
    const pieces = await this.pieces.load(store, shelved.pieces);
    if (!globals || !tables || !items || !contents || !pieces) return undefined;
    const [shared, debug] = tables as [Module['shared'], DebugTable?];
    const definitions = head.positions.map(([path, firstLine, openLine, closeLine, start, end], index): Definition => {
      const span = start === undefined ? undefined : { start, end: end as number };
      return { content: contents[index], path: paths[path], firstLine, openLine, closeLine, span };
    });
    const texts = new Map(head.texts.map(([path, count]) => [path, pieces.splice(0, count).join('')]));
    return {
      inputs,
      diagnostics,
      debug,
      texts,
      module: { ...head.module, globals, shared },
      outline: { ...head.outline, items, definitions },
    };
  }
}
