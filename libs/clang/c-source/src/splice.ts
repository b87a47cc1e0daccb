/** Puts the functions of a blanked compile into the last build's module, and works out what clang would have emitted. */
import { assemblyWords, hasLastingAssembly, identityOfGlobal, isDiscardable, isLocal, symbolName } from '@defuse/units';
import type { Global, Module, SharedEntry } from '@defuse/units';
import { isStub, KEEP } from './blank';
import { Doubt } from './doubt';

const isAnonymous = (name: string): boolean => name.startsWith('.c.');

/** The function that a variable is a static local, a label table or a table of checks of. */
function ownerOf(global: Global): string | undefined {
  if (global.kind !== 'variable' || !isLocal(global) || isAnonymous(global.name)) return undefined;
  const { name, labelsOf } = global;
  const dot = name.indexOf('.');
  if (name[0] === '.' || name[0] === '"')
    throw new Doubt(`${name} is numbered by its place among the file's other objects`);
  return labelsOf ?? (dot < 0 ? undefined : name.slice(0, dot));
}

/** The globals of a module, and what keeps each in it. */
export class Reach {
  readonly globals = new Map<string, Global>();
  /** What the exported definitions lead to through the IR. Clang also emits what `(void)f` and the like name. */
  readonly named = new Set<string>();
  /** Names that something leads to, and that have no global. */
  readonly missing = new Set<string>();
  private readonly locals = new Map<string, string[]>();

  constructor(globals: readonly Global[], roots: readonly string[]) {
    const start = [...roots];
    for (const global of globals) {
      this.globals.set(global.name, global);
      const owner = ownerOf(global);
      if (owner !== undefined) this.locals.set(owner, [...(this.locals.get(owner) ?? []), global.name]);
      if (global.definition && !isDiscardable(global)) start.push(global.name);
    }
    this.extend(this.named, start);
  }

  static of(module: Module): Reach {
    return new Reach(module.globals, module.trailer.references);
  }

  extend(reached: Set<string>, pending: string[]): Set<string> {
    for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
      if (reached.has(name)) continue;
      reached.add(name);
      const global = this.globals.get(name);
      if (!global) this.missing.add(name);
      for (const next of global?.definition?.references ?? []) if (!reached.has(next)) pending.push(next);
      if (global?.traits) pending.push(...(this.locals.get(name) ?? []));
    }
    return reached;
  }

  /** The functions and file-scope variables that clang emitted although the IR does not lead to them. */
  orphans(): string[] {
    const unnamed = [...this.globals.values()].filter(({ name, definition }) => definition && !this.named.has(name));
    if (unnamed.some(({ name, definition }) => isAnonymous(name) && !definition?.references.every(isAnonymous))) {
      throw new Doubt('an unused constant names other definitions');
    }
    return unnamed
      .filter((global) => !isAnonymous(global.name) && ownerOf(global) === undefined)
      .map(({ name }) => name);
  }
}

export interface Spliced {
  readonly module: Module;
  readonly reach: Reach;
  /** The functions whose true bodies the blanked compile emitted. */
  readonly compiled: ReadonlySet<string>;
  /** The functions and file-scope variables that the module no longer defines. */
  readonly dropped: readonly string[];
}

/**
 * `changed` are the names that may differ from the last build. Whatever else both modules hold must be the same,
 * which checks the short path's reasoning in every build. `rewritten` stand in for the last build's globals.
 * The result is whole only if `reach.missing` is empty.
 */
export function splice(
  previous: Module,
  old: Reach,
  partial: Module,
  changed: ReadonlySet<string>,
  rewritten: ReadonlyMap<string, Global>,
): Spliced {
  const frame = ({ header, trailer, sourceFileName }: Module): string => header.hash + trailer.hash + sourceFileName;
  if (frame(previous) !== frame(partial)) throw new Doubt("the module's flags or assembly changed");
  const fresh = new Map<string, Global>();
  const compiled = new Set<string>();
  const emitted: string[] = [];
  const stubs = new Set<string | undefined>(partial.globals.filter(isStub).map(({ name }) => name));
  for (const global of partial.globals) {
    const { name } = global;
    // A stub may check its parameters.
    if (name === KEEP || stubs.has(ownerOf(global))) continue;
    const before = rewritten.get(name) ?? old.globals.get(name);
    if (global.definition) emitted.push(name);
    if (isStub(global)) {
      if (before?.definition && before.linkage !== global.linkage) throw new Doubt(`the linkage of ${name} changed`);
      continue;
    }
    if (global.traits) compiled.add(name);
    const isSame = before !== undefined && identityOfGlobal(before) === identityOfGlobal(global);
    if (before && !isSame && !changed.has(ownerOf(global) ?? name))
      throw new Doubt(`${name} compiles differently, though it was not edited`);
    // The copy lets go of the IR text that the strings were cut from.
    fresh.set(name, isSame ? before : structuredClone(global));
  }
  const pool: Global[] = [];
  for (const global of previous.globals) {
    const replacement = fresh.get(global.name) ?? rewritten.get(global.name);
    if (replacement || !changed.has(ownerOf(global) ?? global.name)) pool.push(replacement ?? global);
  }
  for (const [name, global] of new Map([...rewritten, ...fresh])) if (!old.globals.has(name)) pool.push(global);

  const reach = new Reach(pool, previous.trailer.references);
  const live = reach.extend(new Set(reach.named), emitted);
  const globals = pool.filter(({ name }) => live.has(name));
  for (const { name } of pool) if (!live.has(name)) reach.globals.delete(name);
  const isDropped = (global: Global): boolean =>
    global.definition !== undefined &&
    !live.has(global.name) &&
    !isAnonymous(global.name) &&
    ownerOf(global) === undefined;
  const module = { ...previous, globals, shared: sharedFor(globals, previous, partial, fresh) };
  return { module, reach, compiled, dropped: previous.globals.filter(isDropped).map(({ name }) => name) };
}

function sharedFor(
  globals: readonly Global[],
  previous: Module,
  partial: Module,
  fresh: ReadonlyMap<string, Global>,
): Module['shared'] {
  const idsOf = ({ declaration, definition }: Global): string[] => [
    ...declaration.shared,
    ...(definition?.shared ?? []),
  ];
  if ([...fresh.values()].flatMap(idsOf).every((id) => id in previous.shared)) return previous.shared;
  const shared: Record<string, SharedEntry> = {};
  const add = (id: string): void => {
    if (id in shared) return;
    shared[id] = previous.shared[id] ?? structuredClone(partial.shared[id]);
    shared[id].shared.forEach(add);
  };
  for (const { shared: ids } of [previous.header, previous.trailer]) ids.forEach(add);
  for (const { declaration, definition } of globals) {
    declaration.shared.forEach(add);
    definition?.shared.forEach(add);
  }
  return shared;
}

/** The globals whose place in the module shows in the object, with all that lead to one. */
function orderedGlobals(module: Module): Set<string> {
  const words = hasLastingAssembly(module) ? assemblyWords(module) : undefined;
  const isOrdered = ({ name, placed, traits, definition }: Global): boolean =>
    (placed && definition !== undefined) ||
    (words !== undefined && ((traits?.assembly.length ?? 0) > 0 || words.has(symbolName(name))));
  const ordered = new Set(module.globals.filter(isOrdered).map(({ name }) => name));
  if (ordered.size < (words ? 1 : 2)) return new Set();
  for (let size = 0; size < ordered.size;) {
    size = ordered.size;
    for (const { name, definition } of module.globals)
      if (definition?.references.some((next) => ordered.has(next))) ordered.add(name);
  }
  return ordered;
}

/**
 * Clang orders globals by their first use, and the splice keeps the old order. That is the same where each changed
 * function leads to the ordered globals by at most one name, as it did before.
 */
export function checkOrder(
  previous: Module,
  old: Reach,
  { module, reach }: Spliced,
  changed: ReadonlySet<string>,
  moved: ReadonlySet<string>,
): void {
  const [before, after] = [orderedGlobals(previous), orderedGlobals(module)];
  if (before.size + after.size === 0) return;
  const keepsOrder = (name: string): boolean => {
    const [was, is] = [old, reach].map(
      ({ globals }) =>
        globals.get(name)?.definition?.references.filter((next) => next !== name && after.has(next)) ?? [],
    );
    const hasOrderedLocal = [...after].some((other) => other.startsWith(`${name}.`));
    return is.length <= 1 && was.join() === is.join() && !hasOrderedLocal && !(moved.has(name) && after.has(name));
  };
  const isSameSet = before.size === after.size && [...after].every((name) => before.has(name) && reach.named.has(name));
  if (!isSameSet || ![...changed].every(keepsOrder))
    throw new Doubt('the edit may reorder definitions in a named section or in assembly');
}
