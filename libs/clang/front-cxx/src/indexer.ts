/** Indexes what clang writes on top of a preamble, with the help of what it wrote the last time. */
import type { IndexedModule } from '@defuse/debug-info';
import type { Clang } from '@defuse/driver';
import { indexIr, type Continuity } from '@defuse/front-end';
import { keyOf, putBlob, type Hint, type HintFormat, type LocalTier, type Store } from '@defuse/graph';
import { IndexMemo } from '@defuse/units';

/** The stored text is replaced once it fails to cover this share of a module. */
const OUTDATED = 0.1;

interface EarlierIr {
  readonly memo: IndexMemo;
  readonly length: number;
  /** Only until it is stored. */
  text?: string;
}

/** A new process indexes an earlier build's text while it waits for clang, which leaves little to do afterwards. */
class Format implements HintFormat<EarlierIr, string> {
  private key = '';

  sizeOf({ length }: EarlierIr): number {
    return 2 * length;
  }

  async write(earlier: EarlierIr, store: LocalTier): Promise<string> {
    const { text } = earlier;
    earlier.text = undefined;
    return text === undefined ? this.key : (this.key = await putBlob(store, Buffer.from(text, 'latin1'), true));
  }

  async read(key: string, store: Store): Promise<EarlierIr | undefined> {
    const [stored] = await store.get([(this.key = key)]);
    if (!stored) return undefined;
    const memo = new IndexMemo();
    indexIr(stored.toString('latin1'), memo);
    return { memo, length: stored.length };
  }
}

export class Indexer {
  private memo?: IndexMemo;
  private readonly hint: Hint<EarlierIr>;

  constructor(
    private readonly clang: Clang,
    private readonly continuity: Continuity,
  ) {
    this.hint = { key: keyOf('earlier IR', continuity.identity), format: () => new Format() };
  }

  async rehearse(): Promise<void> {
    this.memo ??= (await this.clang.scope.recall(this.hint))?.memo;
  }

  index(ir: string): IndexedModule {
    const memo = (this.memo ??= new IndexMemo());
    const indexed = indexIr(ir, memo);
    const text = !this.continuity.isResident && memo.missed > OUTDATED ? ir : undefined;
    this.clang.scope.keep(this.hint, { memo, length: ir.length, text });
    return indexed;
  }
}
