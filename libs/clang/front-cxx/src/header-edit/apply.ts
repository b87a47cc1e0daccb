/** Applies an edit of a header to one file's last build. The probes have not seen what follows the header there. */
import { posix } from 'node:path';
import { Doubt, wordsOf } from '@defuse/c-source';
import { definesClass, type IndexedModule } from '@defuse/debug-info';
import { displayName, identityOfGlobal, type Module } from '@defuse/units';
import { mayNeed } from '../bodies/classes';
import { tableAfter } from '../bodies/debug-table';
import { diagnosticsAfter } from '../bodies/diagnostics';
import type { Edit } from '../bodies/edit';
import { mergeModules, type Merged } from '../bodies/merge';
import type { Dialect } from '../bodies/order';
import { ASKS_FOR_LINE, type Body } from '../bodies/outline';
import { leavesNoTrace, type Side } from '../bodies/selection';
import { isAnonymous, isEager, referencesOf, SymbolGraph } from '../bodies/symbol-graph';
import { mayBelongTo, mayStandFor, pathOf } from '../bodies/symbols';
import { checkFields, checkMovable, checkOperands } from '../bodies/unseen';
import type { Build } from '../builds';
import { UNUSED_FIELD } from '../warnings';
import type { Context } from './context';
import type { Texts } from './hunk';
import { withMarks } from './marks';
import type { Finding } from './probe';

const KEEPS = /^llvm\.(?:compiler\.)?used$/;
const ALIAS = /\btypedef\b([^;{]*?)(\w+)\s*;|\busing\s+(\w+)\s*=([^;]*);/g;
const SIDES = ['before', 'after'] as const;
const NO_DIAGNOSTICS = Buffer.alloc(0);

const spells = (text: string, word: string): boolean => new RegExp(`\\b${word.replaceAll('$', '\\$&')}\\b`).test(text);

/** The words, and those that typedefs and aliases of these names spell. */
function withAliased(words: readonly string[], text: string): string {
  const all = new Set(words);
  const aliases = words.length === 0 ? [] : [...text.matchAll(ALIAS)];
  for (const word of all) {
    for (const [, defined, name, alias, type] of aliases)
      if ((name ?? alias) === word) for (const each of wordsOf(defined ?? type)) all.add(each);
  }
  return [...all].join(' ');
}

class Application {
  private readonly whole: SymbolGraph;

  constructor(
    private readonly old: Build,
    private readonly finding: Finding,
    private readonly context: Context,
    private readonly texts: Texts,
    private readonly dialect: Dialect & { readonly warnsOfFields: boolean },
  ) {
    this.whole = SymbolGraph.of(old.module);
  }

  run(): Build {
    const { old, finding, context, texts } = this;
    const { edit, probes, outlines } = finding;
    checkFields(old.diagnostics, outlines.before.fieldUses, outlines.after.fieldUses);
    this.checkNames();
    if (old.debug) checkOperands(edit);
    const partials = this.isEmitted() ? this.partials() : undefined;
    if (!partials || finding.declarations) this.checkEager();
    const merged = partials ? this.merge(partials) : { module: old.module, renewed: new Set<string>() };
    const [was, is] = SIDES.map((side) => this.needsOf(side));
    const file = { path: context.path, isHeader: true, text: texts.after, lacksInstances: true, was, is };
    const debug = old.debug && tableAfter(old, merged, partials, edit, file);
    const isTruncated = (name: string): boolean =>
      finding.truncated.some((each) => posix.basename(each) === posix.basename(name));
    if (
      debug?.files
        .slice(old.debug?.files.length)
        .some(({ name }) => isTruncated(Buffer.from(name, 'latin1').toString()))
    )
      throw new Doubt('the edit is the first to describe something of a file that includes the header');
    return {
      ...old,
      module: merged.module,
      debug,
      diagnostics: diagnosticsAfter(
        old.diagnostics,
        probes.before.diagnostics,
        probes.after.diagnostics,
        context.path,
        edit,
      ),
      classes: [...new Set([...old.classes, ...probes.after.classes])],
    };
  }

  /** Of what came or went. */
  private checkNames(): void {
    const { old, context } = this;
    const { edit, declarations, probes } = this.finding;
    const helpers = edit.pairs.flatMap((pair) =>
      pair.before && pair.after ? [] : SIDES.flatMap((side) => (pair[side] ? { side, body: pair[side] } : [])),
    );
    const lone = helpers.find(
      ({ side, body }) => !probes[side].module.globals.some(({ name }) => mayStandFor(body, pathOf(name))),
    );
    if (lone) throw new Doubt(`no edited body calls ${lone.body.name}`);
    const names = [
      ...helpers.map(({ body }) => body.name),
      ...SIDES.flatMap((side) => declarations?.[side].names ?? []),
    ];
    const used = names.find((name) => spells(context.others, name));
    if (used !== undefined) throw new Doubt(`the file spells ${used}`);
    if (!declarations) return;
    const { before, after } = declarations;
    // A field is warned of once all members of its class are defined, and none of them uses it.
    if (UNUSED_FIELD.test(old.diagnostics) || (this.dialect.warnsOfFields && before.owners.length + before.bodies > 0))
      throw new Doubt('the edit may change which private fields are unused');
    const { debug } = old;
    if (!debug || debug.unit.linesOnly) return;
    const owner = [...before.owners, ...after.owners].find((name) => definesClass(debug, name));
    if (owner !== undefined) throw new Doubt(`the debug information lists the members of ${owner}`);
    if (SIDES.some((side) => declarations[side].hidesNeeds))
      throw new Doubt('it is unclear which classes a declaration needs complete');
  }

  private symbolsOf(body: Body, side: Side): string[] {
    const kept = this.finding.probes[side].module.globals.filter(({ name }) => KEEPS.test(name)).flatMap(referencesOf);
    const symbols = kept.filter((name) => mayStandFor(body, pathOf(name)));
    // The number of an unnamed type may be another in the whole file.
    if (symbols.length === 0 || symbols.some((name) => name.includes('$_'))) throw leavesNoTrace(body);
    return symbols;
  }

  /** Whether the file has code for the edited bodies. It need not have each variant of a constructor or a destructor. */
  private isEmitted(): boolean {
    const { forced, edit } = this.finding;
    const has = (name: string): boolean => this.whole.globals.has(name);
    const textOf = (body: Body | undefined, side: Side): string => this.texts[side].slice(body?.open, body?.close);
    const hasOnlyMoved = (body: Body): boolean =>
      edit.pairs.some(
        ({ before, after }) => [before, after].includes(body) && textOf(before, 'before') === textOf(after, 'after'),
      );
    const answers = SIDES.flatMap((side) =>
      forced[side].flatMap((body) => {
        const symbols = this.symbolsOf(body, side);
        const isAlone =
          forced[side].filter(({ name, owner }) => name === body.name && owner === body.owner).length === 1;
        const own = body.name === body.owner && isAlone ? [symbols.some(has)] : symbols.map(has);
        return hasOnlyMoved(body) ? own.filter(Boolean) : own;
      }),
    );
    if (answers.includes(true) && answers.includes(false))
      throw new Doubt('the file uses only some of the edited functions');
    return answers.includes(true);
  }

  private checkEager(): void {
    const [before, after] = SIDES.map((side) => {
      const { module } = this.finding.probes[side];
      const graph = SymbolGraph.of(module);
      const roots = module.globals.filter((each) => isEager(each) && !KEEPS.test(each.name)).map(({ name }) => name);
      const spelled = (name: string): string => {
        const global = graph.globals.get(name);
        return global ? `${name} ${isEager(global) ? identityOfGlobal(global) : ''}` : name;
      };
      return [module.header.hash, module.trailer.hash, ...[...graph.closureOf(roots)].map(spelled)].join();
    });
    if (before !== after) throw new Doubt('the edit changes what each file that includes the header emits');
  }

  private readonly owns = (name: string): boolean => this.finding.forced.after.some((body) => mayBelongTo(body, name));

  /** The probes, with the edited functions as the whole file would have them. */
  private partials(): Record<Side, IndexedModule> {
    const { whole, finding, owns } = this;
    const spare = new Set(
      finding.forced.after.flatMap((body) => this.symbolsOf(body, 'after')).filter((name) => !whole.globals.has(name)),
    );
    const probes = SIDES.map((side): Module => {
      const { module } = finding.probes[side];
      return { ...module, globals: module.globals.filter(({ name }) => !spare.has(name)) };
    });
    const [before, after] = withMarks(whole, probes, owns);
    return { before: { ...finding.probes.before, module: before }, after: { ...finding.probes.after, module: after } };
  }

  private merge({ before, after }: Record<Side, IndexedModule>): Merged {
    const { whole, context, owns } = this;
    const coverage = { owns, firstUserOf: () => 'hidden' as const, emittedFirst: () => [], aheadOf: () => [] };
    const merged = mergeModules([whole.module, before.module, after.module], coverage, this.dialect);
    for (const { name, definition } of SymbolGraph.of(merged.module).globals.values()) {
      if (whole.globals.has(name) || isAnonymous(name) || name.startsWith('llvm.') || (definition && owns(name)))
        continue;
      // What follows the header may define it, or change how it is instantiated.
      const word = pathOf(name)?.name ?? '';
      if (!/^\w/.test(word) || (!definition && spells(context.suffix, word)))
        throw new Doubt(`the edit is the first to use ${displayName(name)}`);
    }
    return merged;
  }

  private needsOf(side: Side): Set<string> {
    const { probes, forced, declarations } = this.finding;
    if (!this.old.debug) return new Set();
    const bodies = forced[side].map(({ open, close }) => this.texts[side].slice(open, close));
    const code = [...bodies, withAliased(declarations?.[side].needs ?? [], this.context.prefix)].join('\n');
    return mayNeed(probes[side].classes, probes[side].module, code);
  }
}

function checkPlaces({ module, diagnostics }: Build, edit: Edit, { path, suffix }: Context): void {
  checkMovable(module, edit, path);
  if (edit.forward.hasMoved() && ASKS_FOR_LINE.test(suffix))
    throw new Doubt('a template of the header may be asked for its line');
  const countOf = (name: string): number => ` ${diagnostics}`.split(`${name}:`).length;
  if (countOf(posix.basename(path)) !== countOf(path))
    throw new Doubt('the diagnostics spell the header in another way');
}

/** For an edit that changes no token. Throws `Doubt`. */
export function applyMove(old: Build, edit: Edit, context: Context, text: string): Build {
  const { path } = context;
  checkPlaces(old, edit, context);
  const file = { path, isHeader: true, text, lacksInstances: true, was: new Set<string>(), is: new Set<string>() };
  return {
    ...old,
    debug: old.debug && tableAfter(old, { module: old.module, renewed: new Set() }, undefined, edit, file),
    diagnostics: diagnosticsAfter(old.diagnostics, NO_DIAGNOSTICS, NO_DIAGNOSTICS, path, edit),
  };
}

/** Throws `Doubt`. */
export function applyFinding(...given: ConstructorParameters<typeof Application>): Build {
  const [old, { edit }, context] = given;
  checkPlaces(old, edit, context);
  return new Application(...given).run();
}
