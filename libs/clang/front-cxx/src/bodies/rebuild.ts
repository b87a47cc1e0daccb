/** The short path for C++, top to bottom. It does no I/O of its own. */
import { Doubt } from '@defuse/c-source';
import type { IndexedModule } from '@defuse/debug-info';
import { together } from '@defuse/sys';
import { displayName } from '@defuse/units';
import type { Instantiation } from '../trace';
import type { Blanked } from './blank';
import { checkInstances, completionsOf, mayNeed } from './classes';
import { tableAfter } from './debug-table';
import { diagnosticsAfter } from './diagnostics';
import type { Edit, Version } from './edit';
import { checkMade, instancesAfter, type Instances } from './instances';
import { withBaseVariants, type Leanness } from './lean';
import { mergeModules, TooNarrow } from './merge';
import { withPlacesMoved } from './moved-places';
import type { Dialect } from './order';
import { withCompleteReferences } from './references';
import { Selection, type Side } from './selection';
import { SymbolGraph } from './symbol-graph';
import { checkEnd, checkFields, checkMovable, checkOperands } from './unseen';

/** One build of a C++ file, as a later one needs it. */
export interface Snapshot extends Version, IndexedModule {
  /** With one byte to a character. */
  readonly diagnostics: string;
  readonly classes: readonly string[];
  /** Absent where they are not known. */
  readonly instances?: Instances;
}

export interface Compiled extends IndexedModule {
  readonly diagnostics: Buffer;
  readonly classes: readonly string[];
  /** Present where the compile was traced. */
  readonly made?: readonly Instantiation[];
}

export interface Compiler extends Dialect {
  /** The source as diagnostics spell it, with one byte to a character. */
  readonly path: string;
  /** Present where a compile can be lean. */
  readonly leanness?: Leanness;
  /**
   * A traced compile with this text in the place of the file's. With `mend` it is lean, and that is applied to its IR.
   * Those that run at one time agree in that. Throws `Doubt`.
   */
  compile(blanked: Blanked, side: Side, mend?: (ir: string) => string): Promise<Compiled>;
}

const MOST_ROUNDS = { lean: 2, usual: 4 };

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
    this.selection = new Selection(
      SymbolGraph.of(old.module),
      versions,
      edit,
      compiler.hasExceptions,
      old.instances?.unlisted,
    );
    if (this.selection.templates.length > 0 && !old.instances)
      throw new Doubt("the instances of the file's templates are not known");
  }

  async run(): Promise<Snapshot> {
    const { leanness } = this.compiler;
    try {
      if (leanness) return await this.runRounds(leanness);
    } catch (error) {
      if (!(error instanceof Doubt)) throw error;
    }
    return this.runRounds();
  }

  private async runRounds(leanness?: Leanness): Promise<Snapshot> {
    const { selection, compiler } = this;
    const mend = leanness && ((ir: string): string => withBaseVariants(ir, SymbolGraph.of(this.old.module)));
    for (let round = 1; ; round++) {
      if (selection.isTooWide(!!compiler.leanness)) throw new Doubt('the edit reaches too many functions');
      const compile = (side: Side): Promise<Compiled> => compiler.compile(selection.text(side), side, mend);
      const [before, after] = await together(compile('before'), compile('after'));
      if (selection.lackedAny([before.module, after.module])) continue;
      const modules = [moved(before, this.edit).module, after.module];
      const [was, is] = withCompleteReferences(this.old.module, modules, (name) => selection.owns(name));
      try {
        return this.apply({ ...before, module: was }, { ...after, module: is }, leanness);
      } catch (error) {
        if (!(error instanceof TooNarrow)) throw error;
        const { ordered = [], isIncomplete } = error.needs;
        const isWider = selection.widen({ ...error.needs, isIncomplete: isIncomplete && !leanness });
        const lacks = (name: string): boolean => !SymbolGraph.of(was).globals.get(name)?.definition;
        const isInVain = leanness && ordered.some(([, callees]) => callees.some(lacks));
        if (!isWider || isInVain || round >= MOST_ROUNDS[leanness ? 'lean' : 'usual']) throw error;
      }
    }
  }

  private apply(before: Compiled, after: Compiled, leanness?: Leanness): Snapshot {
    const { old, now, edit, compiler } = this;
    const instances = this.instancesAfter(before, after);
    const merged = mergeModules([old.module, before.module, after.module], this.selection, compiler, leanness);
    // Debug information says itself which functions lie on the edited lines.
    this.selection.checkCompiled(old.debug ? undefined : merged.renewed);
    const completions = completionsOf(before.made ?? [], after.made ?? []);
    const needs = (partial: Compiled, side: Side): Set<string> =>
      mayNeed(partial.classes, partial.module, this.selection.code(side));
    const debug =
      old.debug &&
      tableAfter(old, merged, { before, after }, edit, {
        path: compiler.path,
        text: now.text,
        lacksInstances: !!leanness,
        completions,
        was: needs(before, 'before'),
        is: needs(after, 'after'),
      });
    checkInstances(before.classes, after.classes, completions, merged.module);
    return {
      ...now,
      module: merged.module,
      debug,
      diagnostics: diagnosticsAfter(old.diagnostics, before.diagnostics, after.diagnostics, compiler.path, edit),
      classes: [...new Set([...old.classes, ...after.classes])],
      instances,
    };
  }

  private instancesAfter(before: Compiled, after: Compiled): Instances | undefined {
    const { old, now, edit, selection } = this;
    if (!old.instances) return undefined;
    const { names, unlisted } = old.instances;
    if (selection.templates.length === 0) {
      const edited = edit.pairs.flatMap((pair) => (pair.isEdited && pair.after ? pair.after.head : []));
      return { names, unlisted: [...new Set([...unlisted, ...edited])] };
    }
    const functions = selection.instances.filter(
      (name) => !SymbolGraph.of(before.module).globals.get(name)?.definition,
    );
    if (functions.length > 0)
      throw new TooNarrow(`it is unclear which body asks for ${displayName(functions[0])}`, {
        functions,
        isIncomplete: true,
      });
    checkMade(old.instances, selection.templates, before.made ?? []);
    return instancesAfter(now.outline, after.made ?? [], names);
  }
}

/** What a compile of the whole new text would give. Throws `Doubt` where that is not sure. */
export function rebuild(old: Snapshot, now: Version, edit: Edit, compiler: Compiler): Promise<Snapshot> {
  checkMovable(old.module, edit, compiler.path);
  checkEnd(old.text, now.text);
  if (old.debug) checkOperands(edit);
  checkFields(old.diagnostics, old.outline.fieldUses, now.outline.fieldUses);
  return new Rebuilder(moved(old, edit), now, edit, compiler).run();
}
