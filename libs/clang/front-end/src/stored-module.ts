/** A module and its debug table in the store. A function's text stays compressed until it is read. */
import type { DebugTable, IndexedModule } from '@defuse/debug-info';
import { bulkyList, ChunkedList, jsonList, type ChunkKeys, type LocalTier, type Store } from '@defuse/graph';
import type { Global, Module } from '@defuse/units';

export interface ModuleHead {
  readonly frame: Omit<Module, 'globals' | 'shared'>;
  readonly globals: ChunkKeys;
  readonly tables: ChunkKeys;
}

const GLOBALS = bulkyList<Global>(({ name }) => name, {
  split: (global) =>
    global.traits
      ? [global.definition?.text, { ...global, definition: { ...global.definition, text: undefined } }]
      : [undefined, global],
  holderOf: ({ traits, definition }) => traits && definition,
  field: 'text',
});

/** It remembers what it has loaded or saved, so that a later module costs only what differs. */
export class StoredModule {
  private readonly globals = new ChunkedList(GLOBALS);
  private readonly tables = new ChunkedList<Module['shared'] | DebugTable>({
    ...jsonList(() => ''),
    begins: () => true,
  });

  async save(store: LocalTier, { module, debug }: IndexedModule): Promise<ModuleHead> {
    const { globals, shared, ...frame } = module;
    const tables = await this.tables.save(store, debug ? [shared, debug] : [shared]);
    return { frame, tables, globals: await this.globals.save(store, globals) };
  }

  /** Undefined if the store has lost a part. */
  async load(store: Store, head: ModuleHead): Promise<IndexedModule | undefined> {
    const [globals, tables] = [
      await this.globals.load(store, head.globals),
      await this.tables.load(store, head.tables),
    ];
    if (!globals || !tables) return undefined;
    const [shared, debug] = tables as [Module['shared'], DebugTable?];
    return { module: { ...head.frame, globals, shared }, debug };
  }
}
