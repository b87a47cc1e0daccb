/**
 * Applies an edit to the whole file's module. Two partial compiles show the edit: one of the old bodies and one of the
 * new. Whatever differs between them must have come out of the first as it is in the whole file.
 */
import { Doubt } from '@defuse/c-source';
import { displayName, hasLastingAssembly, identityOfGlobal, isDiscardable } from '@defuse/units';
import type { Global, Module, SharedEntry } from '@defuse/units';
import { numberOfStub } from './blank';
import { checkLean, type Leanness } from './lean';
import { checkOrder, isNumbered, type Dialect } from './order';
import { INCOMPLETE_REFERENCE } from './references';
import { isAnonymous, isDeferred, isEager, referencesOf, SymbolGraph } from './symbol-graph';
import { pathOf } from './symbols';
import { checkDeferred, emittedAhead, isNounwind, type Precedence } from './unwinding';

/** What two more partial compiles would need to settle a doubt. */
export interface Needs {
  /** The numbers of stubs that should be bodies. */
  readonly stubs?: readonly number[];
  /** Some other body should lead to each of these, or spell each of these. */
  readonly functions?: readonly string[];
  readonly words?: readonly string[];
  /** The body that names each of these first decides how it is declared. */
  readonly declared?: readonly string[];
  /** The code of these may change, though they were not edited. */
  readonly callers?: readonly string[];
  /** Each of these should be emitted after those callees, as it was in the whole file. */
  readonly ordered?: readonly (readonly [name: string, callees: readonly string[]])[];
  /** A definition that was left out may have instantiated a class. */
  readonly isIncomplete?: boolean;
}

export class TooNarrow extends Doubt {
  constructor(
    reason: string,
    readonly needs: Needs,
  ) {
    super(reason);
  }
}

/** What the partial compiles were given. */
export interface Coverage extends Precedence {
  /** Whether the symbol may belong to a body whose code may change. */
  owns(name: string): boolean;
  /** Of the other bodies, the one that names the symbol first: it is `earlier` than those, or else `shown` or `hidden`. */
  firstUserOf(name: string): 'earlier' | 'shown' | 'hidden';
}

export interface Merged {
  readonly module: Module;
  /** The definitions that are new or have changed. */
  readonly renewed: ReadonlySet<string>;
}

const isSame = (left: Global, right: Global): boolean => identityOfGlobal(left) === identityOfGlobal(right);
const isStub = (global: Global): boolean => numberOfStub(global) !== undefined;
const typesIn = ({ declaration }: Global): string => declaration.shared.filter((id) => id[0] === 't').join();

/** No builtin stands for these. */
const UNVARYING = /^"?(?:_Z|llvm\.|__cxa_|__gxx_)/;

function incompleteCalls(global: Global | undefined): string[] {
  const text = global?.definition?.text ?? '';
  const lines = INCOMPLETE_REFERENCE.test(text) ? text.split('\n') : [];
  return lines.filter((line) => INCOMPLETE_REFERENCE.test(line)).map((line) => line.replace(/[%§¶]\d+/g, ''));
}

function sharedFor(fresh: Iterable<Global>, whole: Module, after: Module): Module['shared'] {
  const added: Record<string, SharedEntry> = {};
  const add = (id: string): void => {
    if (id in whole.shared || id in added) return;
    added[id] = structuredClone(after.shared[id]);
    added[id].shared.forEach(add);
  };
  for (const { declaration, definition } of fresh) [...declaration.shared, ...(definition?.shared ?? [])].forEach(add);
  return Object.keys(added).length === 0 ? whole.shared : { ...whole.shared, ...added };
}

class Merge {
  private readonly fresh = new Map<string, Global>();
  private readonly dropped = new Set<string>();

  constructor(
    private readonly whole: SymbolGraph,
    private readonly before: SymbolGraph,
    private readonly after: SymbolGraph,
    private readonly coverage: Coverage,
    private readonly dialect: Dialect,
    private readonly leanness?: Leanness,
  ) {}

  run(): Merged {
    const { whole, before, after, fresh, dialect } = this;
    const frame = ({ module: { header, trailer } }: SymbolGraph): string => header.hash + trailer.hash;
    if (frame(whole) !== frame(before) || frame(whole) !== frame(after))
      throw new Doubt("the module's flags or assembly changed");
    this.takeChanged();
    const changed = [...fresh.keys()];
    this.takeAdded();
    this.dropRemoved();
    const merged = this.assemble();
    if (this.leanness) checkLean({ whole, merged, before, after }, this.leanness, dialect.hasExceptions);
    this.checkUses(merged);
    const eager = [...fresh.keys(), ...this.dropped].filter((name) =>
      isEager(fresh.get(name) ?? whole.globals.get(name)),
    );
    checkOrder({ whole, merged, before, after }, [...new Set([...changed, ...eager])], dialect);
    if (dialect.hasExceptions) this.checkUnwinding(changed, merged);
    return { module: merged.module, renewed: new Set([...fresh.keys()].filter((name) => fresh.get(name)?.definition)) };
  }

  private takeChanged(): void {
    const { whole, before, after, dialect } = this;
    const disordered: string[] = [];
    // A declaration that differs explains why its callers do.
    const all = [...after.globals.values()];
    for (const global of [
      ...all.filter(({ definition }) => !definition),
      ...all.filter(({ definition }) => definition),
    ]) {
      const { name } = global;
      const [old, known] = [before.globals.get(name), whole.globals.get(name)];
      if (!old) continue;
      if (isSame(old, global)) {
        // Its lines may have moved, and those that are taken from here must fit the code that stays.
        const isBody = global.traits && !isStub(global) && pathOf(name) && this.coverage.owns(name);
        if (isBody && known && !isSame(old, known)) disordered.push(name);
        continue;
      }
      const isRedeclared = !global.definition && typesIn(old) === typesIn(global);
      if (isRedeclared && this.coverage.firstUserOf(name) === 'earlier') {
        // With exceptions a call depends on its callee's declaration, so the body that makes that must be there.
        if (!dialect.hasExceptions) continue;
        throw new TooNarrow(`${displayName(name)} is declared differently among the other bodies`, {
          declared: [name],
        });
      }
      if (isRedeclared) {
        this.needFirstUser(name);
        this.checkFirstUser(name);
      }
      if (
        !known ||
        isStub(global) ||
        !(global.definition ? this.coverage.owns(name) : isRedeclared && !known.definition)
      )
        throw new Doubt(`${displayName(name)} compiles differently, though it was not edited`);
      if (!isSame(old, known)) disordered.push(name);
      this.fresh.set(name, global);
    }
    if (disordered.length === 0) return;
    const reason = `the code of ${displayName(disordered[0])} depends on the other bodies`;
    if (!dialect.hasExceptions) throw new TooNarrow(reason, { isIncomplete: true });
    const ordered = disordered
      .filter((name) => isDeferred(whole.globals.get(name)))
      .map((name) => [name, emittedAhead(whole, before, name)] as const);
    throw new TooNarrow(reason, { ordered, stubs: this.misleadingStubs(), isIncomplete: true });
  }

  /** A function is declared as its first call spells it: `__builtin_printf` cannot throw, and `printf` may. */
  private needFirstUser(name: string): void {
    if (this.coverage.firstUserOf(name) === 'hidden')
      throw new TooNarrow(`${displayName(name)} may be declared differently among the other bodies`, {
        declared: [name],
      });
  }

  /** Among deferred functions, the partial compiles have an order of their own. */
  private checkFirstUser(name: string): void {
    const { whole, after, coverage } = this;
    const others = whole.usersOf(name).filter((user) => !coverage.owns(user.name));
    if (others.length > 0 && after.usersOf(name).every(isDeferred))
      throw new Doubt(`how ${displayName(name)} is declared depends on the order of the functions`);
  }

  /** Those that the fresh functions call, and that differ from their bodies in whether they may throw. */
  private misleadingStubs(): number[] {
    const { whole, before, after } = this;
    const names = [...this.fresh.keys()].flatMap((name) =>
      [before, after].flatMap(({ globals }) => referencesOf(globals.get(name))),
    );
    return names.flatMap((name) => {
      const [graph, known] = [after.globals.has(name) ? after : before, whole.globals.get(name)];
      const global = graph.globals.get(name) as Global;
      return known && isNounwind(graph, global) !== isNounwind(whole, known) ? (numberOfStub(global) ?? []) : [];
    });
  }

  private takeAdded(): void {
    const { whole, before, after, fresh } = this;
    const stubs: number[] = [];
    for (const [name, global] of after.globals) {
      // Numbered symbols are others in the whole file, which has more of their like.
      const isPlaced = global.linkage === 'appending' || isNumbered(global);
      if (before.globals.has(name) || (whole.globals.has(name) && !isPlaced)) continue;
      if (isStub(global)) stubs.push(numberOfStub(global) as number);
      else if (global.definition && !isAnonymous(name)) fresh.set(name, global);
      if (isPlaced) throw new Doubt(`the edit adds ${displayName(name)}, whose place among its like is unknown`);
    }
    if (stubs.length > 0) throw new TooNarrow('the edit uses a function for the first time', { stubs });
    for (const global of fresh.values()) {
      for (const name of referencesOf(global)) {
        const [named, known] = [after.globals.get(name) as Global, whole.globals.get(name)];
        if (fresh.has(name)) continue;
        if (!known && (!named.definition || isAnonymous(name))) fresh.set(name, named);
        else if (!known || !this.agrees(named, known))
          throw new TooNarrow(`${displayName(name)} is declared differently among the other bodies`, {
            declared: [name],
          });
      }
    }
  }

  private agrees(named: Global, known: Global): boolean {
    if (typesIn(named) !== typesIn(known)) return false;
    // Without exceptions, a call does not depend on its callee's attributes.
    if (!named.definition && !known.definition)
      return (
        isSame(named, known) || (!this.dialect.hasExceptions && this.coverage.firstUserOf(known.name) === 'earlier')
      );
    if (this.leanness && !named.definition && known.traits && isDeferred(known)) return true;
    // Clang lends a virtual table for the optimiser's sake where the inline functions in it are emitted.
    return named.definition
      ? known.definition !== undefined
      : known.linkage === 'available_externally' && !known.traits;
  }

  private dropRemoved(): void {
    const { whole, before, after } = this;
    const annotated = after.annotated();
    const added = annotated.find((name) => !whole.annotated().includes(name));
    if (added !== undefined) throw new Doubt(`the edit is the first to use ${displayName(added)}, which is annotated`);
    const functions = before.annotated().filter((name) => !annotated.includes(name));
    for (const [name, global] of before.globals) {
      if (after.globals.has(name) || isAnonymous(name) || !whole.globals.has(name)) continue;
      if (!global.definition) {
        const mayVary =
          global.kind === 'function' && (!UNVARYING.test(name) || INCOMPLETE_REFERENCE.test(global.declaration.text));
        if (mayVary) this.needFirstUser(name);
        continue;
      }
      if (this.coverage.owns(name) && !isStub(global)) this.dropped.add(name);
      else functions.push(name);
    }
    if (functions.length > 0)
      throw new TooNarrow(`the edit may remove the last use of ${displayName(functions[0])}`, { functions });
  }

  /** Declarations and constants go with their last user. */
  private assemble(): SymbolGraph {
    const { whole, before, after, fresh, dropped } = this;
    // The copies let go of the IR text that their strings were cut from.
    const copies = structuredClone(fresh);
    const kept = whole.module.globals.flatMap((global) =>
      dropped.has(global.name) ? [] : (copies.get(global.name) ?? global),
    );
    let globals = [...kept, ...[...copies.values()].filter(({ name }) => !whole.globals.has(name))];
    const isSpare = ({ name, definition }: Global): boolean =>
      (!definition || isAnonymous(name)) && before.globals.has(name) && !after.globals.has(name);
    for (let count = Infinity; globals.length < count && globals.some(isSpare);) {
      count = globals.length;
      const used = new Set(globals.flatMap(referencesOf));
      globals = globals.filter((global) => !isSpare(global) || used.has(global.name));
    }
    return SymbolGraph.of({ ...whole.module, globals, shared: sharedFor(fresh.values(), whole.module, after.module) });
  }

  private checkUses(merged: SymbolGraph): void {
    const { whole, after, fresh } = this;
    for (const name of this.dropped)
      if (merged.usersOf(name).length > 0) throw new Doubt(`another body uses ${displayName(name)}`);
    for (const [name, global] of merged.globals) {
      if (!global.definition || isAnonymous(name) || merged.named().has(name)) continue;
      if (whole.named().has(name)) throw new Doubt(`the edit may remove the last use of ${displayName(name)}`);
      if (!whole.globals.has(name) && after.named().has(name))
        throw new Doubt(`it is unclear whether ${displayName(name)} is emitted`);
    }
    const hasForeignTable = [...merged.globals.values()].some(
      ({ name, definition }) => !definition && /^_ZTV(?!N10__cxxabiv1)/.test(name),
    );
    for (const [name, global] of fresh) {
      const known = whole.globals.get(name);
      const old = new Set(incompleteCalls(known));
      if (incompleteCalls(global).some((line) => !old.has(line)))
        throw new TooNarrow(`${displayName(name)} passes on a class that another body may have instantiated`, {
          isIncomplete: true,
        });
      const hasAssembly = [global, known].some((each) => each?.traits?.assembly.length);
      if (
        (global.placed && !known) ||
        (hasAssembly && [merged, whole].some(({ module }) => hasLastingAssembly(module)))
      )
        throw new Doubt(`the edit may reorder ${displayName(name)} in a named section or in assembly`);
      const mayBeVirtual = global.declaration.text.includes(') unnamed_addr') && !/[CD][12][EIB]/.test(name);
      if (!known && global.traits && isDiscardable(global) && mayBeVirtual && hasForeignTable)
        throw new Doubt(`with ${displayName(name)}, clang may emit a virtual table`);
    }
  }

  private checkUnwinding(changed: readonly string[], merged: SymbolGraph): void {
    const { whole, before, after, fresh } = this;
    const stubs = this.misleadingStubs();
    if (stubs.length > 0) throw new TooNarrow('it is unclear which functions may throw', { stubs });
    for (const name of changed) {
      const [global, known] = [fresh.get(name), whole.globals.get(name)] as Global[];
      if (global.kind !== 'function') continue;
      if (isDeferred(global)) checkDeferred(name, { whole, merged, before, after }, this.coverage);
      if (isNounwind(after, global) === isNounwind(whole, known)) continue;
      const reason = `the edit changes whether ${displayName(name)} may throw`;
      const callers = merged
        .usersOf(name)
        .filter(({ traits, definition }) => traits && definition?.text.includes(`@${name}(`));
      // Code that is not deferred comes before all that is, and so does not see the change.
      if (isDeferred(global) && callers.some(isDeferred)) throw new Doubt(reason);
      const isCompiled = (caller: Global): boolean => {
        const old = before.globals.get(caller.name);
        return !whole.globals.has(caller.name) || (!!old && isSame(old, whole.globals.get(caller.name) as Global));
      };
      const missing = isDeferred(global) ? [] : callers.filter((caller) => !isCompiled(caller));
      if (missing.length > 0) throw new TooNarrow(reason, { callers: missing.map((caller) => caller.name) });
      // The order may now decide whether a caller is marked, also where it came out as before.
      for (const caller of callers.filter((each) => isDeferred(each) && whole.globals.has(each.name)))
        checkDeferred(caller.name, { whole, merged, before, after }, this.coverage);
    }
  }
}

/** Throws `Doubt`. `leanness` is given where the partial compiles were lean. */
export function mergeModules(
  modules: readonly Module[],
  coverage: Coverage,
  dialect: Dialect,
  leanness?: Leanness,
): Merged {
  const [whole, before, after] = modules.map((module) => SymbolGraph.of(module));
  return new Merge(whole, before, after, coverage, dialect, leanness).run();
}
