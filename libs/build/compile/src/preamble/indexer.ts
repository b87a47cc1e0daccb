/** Indexes what clang writes on top of a preamble, with the help of what it wrote the last time. */
import type { IndexedModule } from '@defuse/debug-info';
import { keyOf } from '@defuse/graph';
import { IndexMemo } from '@defuse/units';
import type { Compilation } from '../compilation';
import { indexIr } from '../translation';

/** The stored text is replaced once it fails to cover this share of a module. */
const OUTDATED = 0.1;

export class Indexer {
  private memo?: IndexMemo;
  private readonly key: string;

  constructor(identity: string) {
    this.key = keyOf('earlier IR', identity);
  }

  /** A new process indexes an earlier build's text while it waits for clang, which leaves little to do afterwards. */
  async rehearse({ context }: Compilation): Promise<void> {
    const [stored] = this.memo ? [] : await context.store.local.get([this.key]);
    if (stored) indexIr(stored.toString('latin1'), (this.memo ??= new IndexMemo()));
  }

  async index(ir: string, { context, invocation }: Compilation): Promise<IndexedModule> {
    // With debug information, an edit renumbers the metadata of every later function.
    if (invocation.hasDebugInfo) return indexIr(ir);
    const indexed = indexIr(ir, (this.memo ??= new IndexMemo()));
    if (!context.resident && this.memo.missed > OUTDATED)
      await context.store.local.put([{ key: this.key, value: Buffer.from(ir, 'latin1'), isHot: true }]);
    return indexed;
  }
}
