/**
 * With exceptions, clang marks a function `nounwind` once it has emitted it and found nothing that throws. Calls that
 * it emits later need no landing pad. So a function's code depends on which of its callees came before it.
 */
import { Doubt } from '@defuse/c-source';
import { displayName, SHARED, type Fragment, type Global, type Module } from '@defuse/units';
import { callSitesIn, type CallSite } from './calls';
import { isDeferred, isEager, referencesOf, type Graphs, type SymbolGraph } from './symbol-graph';

interface Call extends CallSite {
  /** The callee's declaration allows it to throw. */
  readonly mayThrow: boolean;
}

/** What the partial compiles were made to emit before all other deferred functions. */
export interface Precedence {
  /** In their order. */
  emittedFirst(side: 'after'): readonly string[];
  /** Those of them that precede the function in the whole file too. */
  aheadOf(name: string): readonly string[];
}

const CALL_ATTRIBUTES = new RegExp(`\\) #${SHARED}(\\d+)(?:,|$)`);

const saysNounwind = ({ shared }: Module, id: string | undefined): boolean =>
  id !== undefined && / nounwind /.test(shared[id].text.split('"')[0]);

/** The id of the function's own attribute group. */
export const attributesOf = ({ declaration }: Global): string | undefined =>
  declaration.shared.find((id) => id[0] === 'a');

export function isNounwind({ module }: SymbolGraph, global: Global): boolean {
  return saysNounwind(module, attributesOf(global));
}

function callsOf({ module }: SymbolGraph, { text, shared }: Fragment): Call[] {
  return callSitesIn(text).map((site) => ({
    ...site,
    mayThrow: !saysNounwind(module, shared[Number(CALL_ATTRIBUTES.exec(site.instruction)?.[1])]),
  }));
}

/** The calls whose form depends on whether the callee was emitted first. */
export function orderedCalls(graph: SymbolGraph, { traits, definition }: Global, marks: SymbolGraph = graph): Call[] {
  const isMarked = (name: string): boolean => {
    const callee = marks.globals.get(name);
    return callee?.traits !== undefined && isDeferred(callee) && isNounwind(marks, callee);
  };
  if (!traits || !definition?.references.some(isMarked)) return [];
  return callsOf(graph, definition).filter(({ callee, mayThrow }) => mayThrow && isMarked(callee));
}

/** What keeps the function from being marked: its callees that may throw, and the empty name for anything else. */
export function throwersIn(graph: SymbolGraph, definition: Fragment): string[] {
  const calls = callsOf(graph, definition).filter(({ mayThrow, callee }) => mayThrow && !callee.startsWith('llvm.'));
  const names = calls.map(({ callee, isInvoke }) => (isInvoke ? '' : callee));
  return definition.text.includes('\n  resume ') ? [...names, ''] : names;
}

const invokedBy = (graph: SymbolGraph, global: Global, marks: SymbolGraph): Set<string> =>
  new Set(orderedCalls(graph, global, marks).flatMap(({ callee, isInvoke }) => (isInvoke ? callee : [])));

/**
 * What the whole file is known to have emitted ahead of a function, in order: the callees that needed a landing pad only
 * in the partial compile, and those without which they would not have been marked.
 */
export function emittedAhead(whole: SymbolGraph, partial: SymbolGraph, name: string): string[] {
  const padded = invokedBy(partial, partial.globals.get(name) as Global, whole);
  const [order, seen] = [[] as string[], new Set([name])];
  const visit = (caller: Global): void => {
    const invoked = invokedBy(whole, caller, whole);
    for (const { callee } of orderedCalls(whole, caller)) {
      if (seen.has(callee) || invoked.has(callee) || (caller.name === name && !padded.has(callee))) continue;
      seen.add(callee);
      visit(whole.globals.get(callee) as Global);
      order.push(callee);
    }
  };
  visit(whole.globals.get(name) as Global);
  return order;
}

/**
 * Throws unless a deferred function has in the partial compile the code that it would have in the whole file. Its old
 * body is known to have. `merged` says which callees end up marked.
 */
export function checkDeferred(name: string, { whole, merged, before, after }: Graphs, precedence: Precedence): void {
  const [old, now] = [before.globals.get(name), after.globals.get(name)] as Required<Global>[];
  const calls = orderedCalls(after, now, merged);
  if (calls.length === 0) return;
  // The same calls between the same ends of lifetimes lie within the same cleanups.
  const spell = (graph: SymbolGraph, { definition }: Required<Global>): string =>
    callsOf(graph, definition)
      .flatMap(({ callee, isInvoke }) => (callee.startsWith('llvm.') ? [] : `${isInvoke} ${callee}`))
      .join();
  const [wasInvoked, isInvoked] = [invokedBy(before, old, merged), invokedBy(after, now, merged)];
  const roots = after.module.globals.filter(isEager);
  const scaffolding = after.module.globals.filter((each) => !after.globals.has(each.name));
  const [first, ahead] = [precedence.emittedFirst('after'), precedence.aheadOf(name)];
  const earlier = after.closureOf(
    first.includes(name) ? first.slice(0, first.indexOf(name)) : [...roots, ...scaffolding].flatMap(referencesOf),
    (each) => each !== name,
  );
  const ordered = new Set(calls.map(({ callee }) => callee));
  const surelyThrows = (graph: SymbolGraph, { definition }: Required<Global>, marks: SymbolGraph): boolean =>
    definition.text.includes('\n  resume ') ||
    callsOf(graph, definition).some(({ callee, isInvoke, mayThrow }) => {
      const global = marks.globals.get(callee);
      return mayThrow && !isInvoke && !(global && isNounwind(marks, global));
    });
  // Otherwise the order decides whether the function is marked itself, and does so as before if it has the same calls.
  const uncaught = (graph: SymbolGraph, global: Global): string =>
    [
      ...new Set(orderedCalls(graph, global, merged).flatMap(({ callee, isInvoke }) => (isInvoke ? [] : callee))),
    ].join();
  const isMarkSure =
    surelyThrows(after, now, merged) ||
    uncaught(after, now) === '' ||
    (!surelyThrows(before, old, whole) && uncaught(before, old) === uncaught(after, now));
  if (isMarkSure && spell(before, old) === spell(after, now)) return;
  // A callee that only this function leads to comes after it here, so a plain call of it shows that it has no cleanup.
  const unsure = [...ordered].find((callee) =>
    isInvoked.has(callee)
      ? !wasInvoked.has(callee) && merged.usersOf(callee).length > 1
      : earlier.has(callee) && !ahead.includes(callee),
  );
  if (unsure !== undefined || !isMarkSure)
    throw new Doubt(
      `whether ${displayName(unsure ?? calls[0].callee)} may throw depends on the order of the functions`,
    );
}
