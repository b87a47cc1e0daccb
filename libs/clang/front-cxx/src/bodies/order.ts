/** An edit that changes what a body names changes when clang emits that, and all that it leads to. Mostly that does not show. */
import { Doubt } from '@defuse/c-source';
import { displayName, hasLastingAssembly, isLocal, type Global } from '@defuse/units';
import { isAnonymous, isDeferred, referencesOf, type Graphs, type SymbolGraph } from './symbol-graph';
import { orderedCalls } from './unwinding';

export interface Dialect {
  readonly hasExceptions: boolean;
  /** Each function numbers its own unnamed types, and not the file. */
  readonly numbersLocally: boolean;
}

const UNNAMED_TYPE = /\d\$_\d/;
const UNNAMED_OUTSIDE_FUNCTIONS = /(?<!E(?:N[KVRO]*)?\d*)\d\$_\d|^"_Z[^Z]*\d\$_\d/;

/** LLVM numbers these as they come, such as `.ref.tmp.2`. */
export function isNumbered(global: Global): boolean {
  return isLocal(global) && !isAnonymous(global.name) && !/^"?_Z[^.]*$/.test(global.name);
}

/** What one of the lists has alone, and all from their first difference on if the rest changed places. */
function displaced(was: readonly string[], is: readonly string[]): string[] {
  const [old, now] = [new Set(was), new Set(is)];
  const [stayed, staying] = [was.filter((name) => now.has(name)), is.filter((name) => old.has(name))];
  const first = stayed.findIndex((name, at) => name !== staying[at]);
  return [
    ...was.filter((name) => !now.has(name)),
    ...is.filter((name) => !old.has(name)),
    ...(first < 0 ? [] : stayed.slice(first)),
  ];
}

/** A use such as `(void)&f` leaves no code, and shows only in what the partial compiles emit, and when. */
function displacedUnseen({ whole, merged, before, after }: Graphs, seen: readonly string[]): Set<string> {
  const known = new Set([before, after].flatMap((graph) => [...graph.closureOf(seen)]));
  const waitsIn = (graph: SymbolGraph) => (name: string) => isDeferred(graph.globals.get(name)) && !isAnonymous(name);
  const unknownIn = (graph: SymbolGraph): string[] =>
    [...graph.globals.keys()].filter(waitsIn(graph)).filter((name) => !known.has(name));
  const names = displaced(unknownIn(before), unknownIn(after));
  return new Set([whole, merged].flatMap((graph) => [...graph.closureOf(names, waitsIn(graph))]));
}

/** Throws where the new order may show in the object. `changed` are the definitions of `whole` that `merged` replaces. */
export function checkOrder(graphs: Graphs, changed: readonly string[], dialect: Dialect): void {
  const { whole, merged } = graphs;
  const deferredIn = (graph: SymbolGraph, name: string): string[] =>
    referencesOf(graph.globals.get(name)).filter((each) => {
      const global = graph.globals.get(each);
      return each !== name && !isAnonymous(each) && (isDeferred(global) || global?.placed);
    });
  const seen = changed.map((name) => displaced(deferredIn(whole, name), deferredIn(merged, name)));
  const moves = changed.flatMap((name, at) => {
    const global = (merged.globals.get(name) ?? whole.globals.get(name)) as Global;
    // What code above has named already keeps its turn.
    const earliest = isDeferred(global) || !whole.globals.has(name) ? 0 : whole.placeOf(name);
    const mayMove = (each: string): boolean => {
      const named = merged.globals.get(each) ?? whole.globals.get(each);
      if (named?.placed) return true;
      return isDeferred(named) && !isAnonymous(each) && !(named?.traits && whole.placeOf(each) < earliest);
    };
    const moved = new Set([...whole.closureOf(seen[at], mayMove), ...merged.closureOf(seen[at], mayMove)]);
    return moved.size > 0 ? [{ cause: name, moved }] : [];
  });
  const unseen = displacedUnseen(graphs, seen.flat());
  if (unseen.size > 0) moves.push({ cause: '', moved: unseen });
  if (moves.length === 0) return;
  const initialised = new Set(referencesOf(merged.globals.get('llvm.global_ctors')));
  const hasAssembly = hasLastingAssembly(merged.module);
  const numbersByFile =
    !dialect.numbersLocally || [...merged.globals.keys()].some((name) => UNNAMED_OUTSIDE_FUNCTIONS.test(name));
  const isNew = (name: string): boolean => moves.length === 1 && !whole.globals.has(name);
  // A function that only one other names comes right after that one, wherever that is.
  const staysInOrder = (caller: string, callee: string): boolean =>
    (isNew(caller) && isNew(callee)) ||
    [whole, merged].every((graph) => graph.usersOf(callee).every(({ name }) => name === caller));
  const decidesLandingPads = (global: Global): boolean => {
    // The partial compiles show what a function's own edit does to its calls, but not what another's does.
    const causes = moves.filter(({ moved }) => moved.has(global.name)).map(({ cause }) => cause);
    const isShown = ({ name }: Global): boolean => causes.every((cause) => cause === name);
    const callers = merged.usersOf(global.name).filter((user) => isDeferred(user) && !isShown(user));
    return [global, ...callers].some((caller) =>
      orderedCalls(merged, caller).some(
        ({ callee }) => (caller === global || callee === global.name) && !staysInOrder(caller.name, callee),
      ),
    );
  };
  for (const name of new Set(moves.flatMap(({ moved }) => [...moved]))) {
    const global = merged.globals.get(name);
    const { placed, traits } = global ?? (whole.globals.get(name) as Global);
    const doubt = (what: string): Doubt => new Doubt(`the edit moves ${displayName(name)}, which may change ${what}`);
    if (placed || (hasAssembly && traits?.assembly.length)) throw doubt('the order of a section');
    if (initialised.has(name) || /^"?_ZT[HW]/.test(name)) throw doubt('the order of initialisation');
    if ((numbersByFile && UNNAMED_TYPE.test(name)) || (global && isNumbered(global)))
      throw doubt('how symbols are numbered');
    if (dialect.hasExceptions && global?.traits && decidesLandingPads(global))
      throw doubt('which calls have landing pads');
  }
}
