/** The short path for C++, top to bottom. It does no I/O of its own. */
import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { Doubt } from '@defuse/c-source';
import { mergeDebugTables, type DebugTable, type IndexedModule, type LineMap } from '@defuse/debug-info';
import { together } from '@defuse/sys';
import type { Global } from '@defuse/units';
import { keepsFieldsUsed } from '../private-fields';
import { UNUSED_FIELD } from '../warnings';
import type { Blanked } from './blank';
import { checkInstances, mayNeed } from './classes';
import { diagnosticsAfter } from './diagnostics';
import type { Edit, Lines, Version } from './edit';
import { mergeModules, TooNarrow, type Merged } from './merge';
import { withPlacesMoved } from './moved-places';
import type { Dialect } from './order';
import { withCompleteReferences } from './references';
import { Selection, type Side } from './selection';
import { isAnnotation, isDeferred, SymbolGraph } from './symbol-graph';

/** One build of a C++ file, as a later one needs it. */
export interface Snapshot extends Version, IndexedModule {
  /** With one byte to a character. */
  readonly diagnostics: string;
  readonly classes: readonly string[];
}

export interface Compiled extends IndexedModule {
  readonly diagnostics: Buffer;
  readonly classes: readonly string[];
}

export interface Compiler extends Dialect {
  /** The source as diagnostics spell it, with one byte to a character. */
  readonly path: string;
  /** With this text in the place of the file's. Throws `Doubt`. */
  compile(blanked: Blanked, side: Side): Promise<Compiled>;
}

const MOST_ROUNDS = 4;
/** Beyond both of these, two partial compiles cost more than one of the whole file. */
const MOST = { share: 0.4, bodies: 8 };

function checkMovable({ module }: Snapshot, { forward }: Edit, path: string): void {
  const isAnnotated = (global: Global): boolean =>
    isAnnotation(global) && !!global.definition?.text.includes(`${posix.basename(path)}\\00"`);
  // The lines in the list of annotated globals may go stale, since no object holds that list.
  const isInCode = ({ name }: Global): boolean => SymbolGraph.of(module).usersOf(name).length > 0;
  if (module.globals.filter(isAnnotated).some(isInCode))
    throw new Doubt('the file has annotations in its code, which hold line numbers');
  const spellsPlace = module.globals.some(
    ({ kind, definition }) =>
      kind === 'variable' && definition?.text.includes(' at ') && definition.text.includes(`${posix.basename(path)}:`),
  );
  if (spellsPlace && forward.hasMoved()) throw new Doubt('a string holds the line of an unnamed type');
}

/** The old code, as it would be on the new lines. */
function moved<Old extends IndexedModule>(old: Old, { places, forward }: Edit): Old {
  return places ? { ...old, module: withPlacesMoved(old.module, places, forward) } : old;
}

class Rebuilder {
  private readonly selection: Selection;

  constructor(
    private readonly old: Snapshot,
    private readonly now: Version,
    private readonly edit: Edit,
    private readonly compiler: Compiler,
  ) {
    const versions = { before: old, after: now };
    this.selection = new Selection(SymbolGraph.of(old.module), versions, edit, compiler.hasExceptions);
  }

  async run(): Promise<Snapshot> {
    const { selection, compiler } = this;
    for (let round = 1; ; round++) {
      if (selection.count > MOST.bodies && selection.share() > MOST.share)
        throw new Doubt('the edit reaches too many functions');
      const compile = (side: Side): Promise<Compiled> => compiler.compile(selection.text(side), side);
      const [before, after] = await together(compile('before'), compile('after'));
      if (selection.lackedAny([before.module, after.module])) continue;
      const modules = [moved(before, this.edit).module, after.module];
      const [was, is] = withCompleteReferences(this.old.module, modules, (name) => selection.owns(name));
      try {
        return this.apply({ ...before, module: was }, { ...after, module: is });
      } catch (error) {
        if (!(error instanceof TooNarrow) || round >= MOST_ROUNDS || !selection.widen(error.needs)) throw error;
      }
    }
  }

  private apply(before: Compiled, after: Compiled): Snapshot {
    const { old, now, edit, compiler } = this;

    const merged = mergeModules([old.module, before.module, after.module], this.selection, compiler);
    // Debug information says itself which functions lie on the edited lines.
    if (!old.debug) this.selection.checkCompiled(merged.renewed);
    const debug = old.debug && this.describe(old.debug, before, after, merged);
    checkInstances(before.classes, after.classes, merged.module);
    return {
      ...now,
      module: merged.module,
      debug,
      diagnostics: diagnosticsAfter(old.diagnostics, before.diagnostics, after.diagnostics, compiler.path, edit),
      classes: [...new Set([...old.classes, ...after.classes])],
    };
  }

  private describe(whole: DebugTable, before: Compiled, after: Compiled, { module, renewed }: Merged): DebugTable {
    const { old, now, edit, selection } = this;
    const mapOf = (lines: Lines): LineMap => ({
      fileName: posix.basename(this.compiler.path),
      lineOf: (line) => lines.lineOf(line),
      isEdited: (line) => lines.isEdited(line),
    });
    const was = mayNeed(before.classes, before.module, selection.code('before'));
    const is = mayNeed(after.classes, after.module, selection.code('after'));
    const table = mergeDebugTables(whole, before.debug as DebugTable, after.debug as DebugTable, {
      forward: mapOf(edit.forward),
      backward: mapOf(edit.backward),
      checksum: hash('md5', Buffer.from(now.text, 'latin1')),
      renewed,
      defines: (name) => SymbolGraph.of(module).globals.get(name)?.definition !== undefined,
      hasSameCode(name) {
        const [own, kept] = [after.module, module].map(
          (each) => SymbolGraph.of(each).globals.get(name)?.definition?.hash,
        );
        return own === kept;
      },
      isDeferred: (name) => [module, old.module].some((each) => isDeferred(SymbolGraph.of(each).globals.get(name))),
      gained: new Set([...is].filter((name) => !was.has(name))),
      lost: new Set([...was].filter((name) => !is.has(name))),
      needed: mayNeed(old.classes, old.module),
    });
    if ('reason' in table) throw new TooNarrow(table.reason, table);
    return table;
  }
}

/** What a compile of the whole new text would give. Throws `Doubt` where that is not sure. */
export function rebuild(old: Snapshot, now: Version, edit: Edit, compiler: Compiler): Promise<Snapshot> {
  checkMovable(old, edit, compiler.path);
  // The end of a partial compile's text is not the file's, so it would not draw a warning.
  if (old.text.slice(-2) !== now.text.slice(-2) && !/[^\\]\n$/.test(now.text))
    throw new Doubt('the end of the file changed');
  const [was, is] = [old.outline.fieldUses, now.outline.fieldUses];
  if (
    !keepsFieldsUsed(was, is) ||
    (UNUSED_FIELD.test(old.diagnostics) && JSON.stringify(was.open) !== JSON.stringify(is.open))
  )
    throw new Doubt('the edit may change which private fields are unused');
  return new Rebuilder(moved(old, edit), now, edit, compiler).run();
}
