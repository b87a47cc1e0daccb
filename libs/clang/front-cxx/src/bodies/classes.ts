/**
 * A body can need a class complete and leave no function or description to show it. That reaches other code in two
 * ways: the class is described in full, and references to a template's instance are known to be dereferenceable.
 */
import { Doubt, wordsOf } from '@defuse/c-source';
import type { Module } from '@defuse/units';
import { INCOMPLETE_REFERENCE } from './references';
import { mangled, pathOfGlobal } from './symbols';

/** The unqualified name of each class that the IR lays out. A template comes once for each instance. */
export function classesIn(types: ReadonlyMap<string, string>): string[] {
  const names = [...types].flatMap(([name, layout]) =>
    layout === 'opaque' ? [] : (/(\w+)(?:<.*>)?(?:\.\d+)?"?$/.exec(name.replace(/\.base\b/, ''))?.[1] ?? []),
  );
  return structuredClone(names);
}

/** The names of all classes that may have been needed, among other words. `code` is the text that was compiled. */
export function mayNeed(classes: readonly string[], { globals }: Module, code = ''): Set<string> {
  return new Set([...classes, ...globals.flatMap((global) => pathOfGlobal(global)?.owner ?? []), ...wordsOf(code)]);
}

/** Throws if the edit may be the first or the last to instantiate a class that other code takes by reference. */
export function checkInstances(before: readonly string[], after: readonly string[], { globals }: Module): void {
  const counts = new Map<string, number>();
  for (const name of before) counts.set(name, (counts.get(name) ?? 0) - 1);
  for (const name of after) counts.set(name, (counts.get(name) ?? 0) + 1);
  for (const [name, count] of counts) {
    if (count === 0) continue;
    const instance = `${mangled(name)}I`;
    const isAffected = globals.some(({ name: symbol, declaration: { text } }) => {
      if (count < 0) return symbol.includes(instance) && text.includes(' dereferenceable(');
      const at = text.search(INCOMPLETE_REFERENCE);
      // A symbol does not spell the type that is returned.
      return at >= 0 && (symbol.includes(instance) || at < text.indexOf('@'));
    });
    if (isAffected) throw new Doubt(`the edit may change which instances of ${name} are complete`);
  }
}
