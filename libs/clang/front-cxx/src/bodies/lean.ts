/**
 * A lean partial compile does not make the instances that the headers ask for, and only declares them. That is enough
 * for an edit that uses nothing of theirs which the whole file lacks.
 */
import { Doubt } from '@defuse/c-source';
import { displayName, listItems, NAME, type Global } from '@defuse/units';
import { isAnonymous, isDeferred, type Graphs, type SymbolGraph } from './symbol-graph';
import { pathOf } from './symbols';
import { orderedCalls } from './unwinding';

const DECLARED = new RegExp(`^declare .*?@(${NAME})\\(.*\\n`, 'gm');
const COMPLETE_OBJECT = /(?<=[CD])1(?=[EIB])/g;

const parametersIn = (line: string): number => listItems(line, line.indexOf('(', line.indexOf('@'))).length;

/**
 * Once clang emits an inline constructor or destructor of a class without virtual bases, the variant for a base takes
 * the place of that for a complete object. This does the same where the whole file has emitted one.
 */
export function withBaseVariants(ir: string, whole: SymbolGraph): string {
  let renamed = ir;
  for (const [line, name] of ir.matchAll(DECLARED)) {
    if (whole.globals.has(name)) continue;
    const variants = Array.from(name.matchAll(COMPLETE_OBJECT), ({ index }) =>
      whole.globals.get(`${name.slice(0, index)}2${name.slice(index + 1)}`),
    );
    const base = variants.find((each) => isDeferred(each) && each?.traits);
    if (!base || parametersIn(base.declaration.text) !== parametersIn(line)) continue;
    if (ir.includes(`@${base.name}(`)) renamed = renamed.replace(line, '');
    renamed = renamed.replace(new RegExp(`@${name.replace(/\W/g, '\\$&')}(?![\\w$.])`, 'g'), () => `@${base.name}`);
  }
  return renamed;
}

export interface Leanness {
  /** The names of the functions that the headers' classes define as friends, between spaces. */
  readonly friends: string;
}

/** A friend that a class template defines is an instance, though its symbol does not show that. */
function mayBeInstance({ name }: Global, { friends }: Leanness): boolean {
  if (/^"?(?:llvm\.|_Z[nd][wal]|_ZTVN10__cxxabiv1)/.test(name)) return false;
  const path = pathOf(name);
  return !path || !/^\w/.test(path.name) || friends.includes(` ${path.name} `);
}

/** Throws unless the instances that were not made are sure to change nothing. */
export function checkLean({ whole, merged, before, after }: Graphs, leanness: Leanness, hasExceptions: boolean): void {
  const doubt = (name: string): Doubt => new Doubt(`the edit may need ${displayName(name)} instantiated`);
  for (const [name, global] of merged.globals) {
    if (whole.globals.has(name) || isAnonymous(name)) continue;
    // Instances are emitted in the order in which they are made.
    if (global.definition ? hasExceptions && orderedCalls(merged, global).length > 0 : mayBeInstance(global, leanness))
      throw doubt(name);
  }
  // A use such as `(void)&f` leaves only a declaration here.
  for (const [graph, other] of [
    [before, after],
    [after, before],
  ]) {
    for (const [name, global] of graph.globals) {
      const isUnseen = !global.definition && !other.globals.has(name) && graph.usersOf(name).length === 0;
      if (isUnseen && mayBeInstance(global, leanness)) throw doubt(name);
    }
  }
}
