/** Tells the merge of debug tables what the merge of modules has found. */
import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { mergeDebugTables, type DebugTable, type IndexedModule, type LineMap } from '@defuse/debug-info';
import { mayDescribe, mayNeed, type Completions } from './classes';
import type { Edit, Lines } from './edit';
import { TooNarrow, type Merged } from './merge';
import type { Side } from './selection';
import { isDeferred, SymbolGraph } from './symbol-graph';

export interface EditedFile {
  readonly path: string;
  readonly isHeader?: boolean;
  /** Its new text. */
  readonly text: string;
  /** The partial compiles may lack instances that the whole file makes. */
  readonly lacksInstances: boolean;
  /** The names of the classes that the old and the new code may need complete. */
  readonly was: ReadonlySet<string>;
  readonly is: ReadonlySet<string>;
  readonly completions?: Completions;
}

/** Without `partials`, no code changed. Throws `TooNarrow`. */
export function tableAfter(
  old: IndexedModule & { readonly classes: readonly string[] },
  { module, renewed }: Merged,
  partials: Readonly<Record<Side, IndexedModule>> | undefined,
  { forward, backward }: Edit,
  { path, isHeader, text, lacksInstances, was, is, completions }: EditedFile,
): DebugTable {
  const whole = old.debug as DebugTable;
  const empty = { ...whole, entries: [], routines: [], variables: [], retained: [] };
  const mapOf = (lines: Lines): LineMap => ({
    fileName: posix.basename(path),
    isHeader,
    lineOf: (line) => lines.lineOf(line),
    isEdited: (line) => lines.isEdited(line),
  });
  const table = mergeDebugTables(whole, partials?.before.debug ?? empty, partials?.after.debug ?? empty, {
    forward: mapOf(forward),
    backward: mapOf(backward),
    checksum: hash('md5', Buffer.from(text, 'latin1')),
    renewed,
    lacksInstances,
    defines: (name) => SymbolGraph.of(module).globals.get(name)?.definition !== undefined,
    hasSameCode(name) {
      const [own, kept] = [partials?.after.module ?? module, module].map(
        (each) => SymbolGraph.of(each).globals.get(name)?.definition?.hash,
      );
      return own === kept;
    },
    isDeferred: (name) => [module, old.module].some((each) => isDeferred(SymbolGraph.of(each).globals.get(name))),
    isGained: (name) => (is.has(name) && !was.has(name)) || mayDescribe(completions?.gained ?? [], name),
    isLost: (name) => (was.has(name) && !is.has(name)) || mayDescribe(completions?.lost ?? [], name),
    needed: () => mayNeed(old.classes, old.module),
  });
  if ('reason' in table) throw new TooNarrow(table.reason, table);
  return table;
}
